#include "job/backout.h"
#include "cli/commands.h"

static ExitCode backout(Cli *cli)
{
    gboolean accept_changes = false;
    const GOptionEntry options[] = {FLAG_OPTION("accept-changes", &accept_changes, "take corrected backout SQL"), {}};
    if (!cli_parse(cli, options) || !cli_open_plan(cli, SESSION_WRITER))
        return cli_exit(cli);
    cli_catch_signals();
    Outcome outcome = OUTCOME_DONE;
    backout_run(&cli->job, &cli->selector, &cli->pace, accept_changes, &outcome, &cli->error);
    return cli_exit_after_work(cli, outcome);
}

const Command backout_command = {
    "backout", "PLAN", "Undo the fixed keys, leaving later changes alone",
    1,         1,      TAKES_RUN | TAKES_JSON | TAKES_SETTINGS | TAKES_SELECTOR | TAKES_PACE,
    backout};
