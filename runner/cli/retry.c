#include "cli/commands.h"
#include "job/fixing.h"

static ExitCode retry(Cli *cli)
{
    gboolean accept_changes = false;
    const GOptionEntry options[] = {
        FLAG_OPTION("accept-changes", &accept_changes, "take a corrected action or validation"),
        TEXT_OPTION("fingerprint", &cli->job.fingerprint, "HASH", "refuse a plan or keys with any other"),
        {},
    };
    if (!cli_parse(cli, options) || !cli_open_plan(cli, SESSION_WRITER))
        return cli_exit(cli);
    cli_catch_signals();
    Outcome outcome = OUTCOME_DONE;
    fixing_retry(&cli->job, &(FixOptions){{.accept_changes = accept_changes}, cli->selector, cli->pace}, &outcome,
                 &cli->error);
    return cli_exit_after_work(cli, outcome);
}

const Command retry_command = {"retry", "PLAN", "Fix FAILED keys again; with --status, SKIPPED or REVERTED ones",
                               1,       1,      TAKES_RUN | TAKES_JSON | TAKES_SETTINGS | TAKES_SELECTOR | TAKES_PACE,
                               retry};
