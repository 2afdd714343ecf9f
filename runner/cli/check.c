#include "report/check.h"
#include "cli/commands.h"

static ExitCode check(Cli *cli)
{
    if (!cli_parse(cli, nullptr) || !cli_open_plan(cli, SESSION_READER))
        return cli_exit(cli);
    cli_fail_on_signals();
    const Plan *plan = review_find_plan(&cli->job, &cli->error);
    Review *review = plan ? review_open(&cli->job, plan, false, &cli->error) : nullptr;
    if (!review || !review_examine(review, -1, &cli->error))
        return cli_exit(cli);
    if (cli->json)
        console_print_json(check_json(review));
    else
        console_print("%s", check_text(review));
    if (review->missed)
        error_set(&cli->error, ERROR_CHECK, "%s", review->missed);
    return cli_exit(cli);
}

const Command check_command = {"check", "PLAN", "Show what a plan would touch, writing nothing",
                               1,       1,      TAKES_RUN | TAKES_JSON | TAKES_SETTINGS,
                               check};
