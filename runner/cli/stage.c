#include "cli/commands.h"
#include "job/staging.h"

static ExitCode stage(Cli *cli)
{
    gboolean replace = false, again = false, accept_changes = false;
    const GOptionEntry options[] = {
        FLAG_OPTION("replace", &replace, "stage anew, in place of a run that has changed nothing"),
        FLAG_OPTION("again", &again, "stage a new run of the plan"),
        FLAG_OPTION("accept-changes", &accept_changes, "take a corrected action or validation"),
        {},
    };
    if (!cli_parse(cli, options) || !cli_open_plan(cli, SESSION_WRITER))
        return cli_exit(cli);
    cli_fail_on_signals();
    cli->terminal.yes = true; /* it changes none of the user's data */
    Fix *fix = nullptr;
    if (staging_ensure(&cli->job, &(StagingOptions){again, replace, accept_changes, false, 0}, &fix, &cli->error)) {
        if (!fix)
            console_say(&cli->terminal, "\"%s\" is staged already; --replace stages it anew", cli->job.name);
        cli_show_status(cli);
    }
    return cli_exit(cli);
}

const Command stage_command = {"stage", "PLAN", "Freeze a plan's keys in a staging table, changing no row",
                               1,       1,      TAKES_JSON | TAKES_SETTINGS,
                               stage};
