#include "job/validate.h"
#include "cli/commands.h"

static ExitCode validate(Cli *cli)
{
    gboolean pre = false, post = false;
    const GOptionEntry options[] = {
        FLAG_OPTION("pre", &pre, "the validations that come before the fix"),
        FLAG_OPTION("post", &post, "the validations that come after it"),
        {0},
    };
    if (!cli_parse(cli, options))
        return cli_exit(cli);
    if (pre == post)
        error_set(&cli->error, ERROR_REFUSED, "validate needs either --pre or --post");
    const Phase phase = pre ? PHASE_PRE : PHASE_POST;
    Validated validated;
    if (cli->error || !cli_open_plan(cli, SESSION_WRITER) || !validate_alone(&cli->job, phase, &validated, &cli->error))
        return cli_exit(cli);
    console_print("%s", console_results(cli->arena, phase, validated.results));
    return validated.verdict == VERDICT_PASSED ? EXIT_DONE : EXIT_CHECK_FAILED;
}

const Command validate_command = {
    "validate", "PLAN", "Run a plan's pre or post validations alone", 1, 1, TAKES_RUN | TAKES_SETTINGS, validate};
