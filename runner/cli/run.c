#include "cli/commands.h"
#include "cli/schedule.h"

static ExitCode run(Cli *cli)
{
    gboolean again = false, accept_changes = false;
    const char *at = nullptr, *every = nullptr;
    const GOptionEntry options[] = {
        FLAG_OPTION("again", &again, "start a new run of the plan"),
        FLAG_OPTION("accept-changes", &accept_changes, "take a corrected action or validation"),
        TEXT_OPTION("fingerprint", &cli->job.fingerprint, "HASH", "refuse a plan or keys with any other"),
        TEXT_OPTION("at", &at, "TIME", "wait until then, as in 22:00 or '2027-03-01 22:00'"),
        TEXT_OPTION("every", &every, "TIME", "start a new run at this interval, as in 15m"),
        {},
    };
    if (!cli_parse(cli, options))
        return cli_exit(cli);
    if (again && cli->run_number)
        error_set(&cli->error, ERROR_REFUSED, "--again starts a new run, so it cannot go with --run");
    const FixOptions fixing = {
        {.again = again, .accept_changes = accept_changes, .will_change = true}, cli->selector, cli->pace};
    if (!cli->error && (at || every))
        return schedule_run(cli, at, every, &fixing);
    if (cli->error || !cli_open_plan(cli, SESSION_WRITER))
        return cli_exit(cli);
    cli_catch_signals();
    Outcome outcome = OUTCOME_DONE;
    fixing_run(&cli->job, &fixing, &outcome, &cli->error);
    return cli_exit_after_work(cli, outcome);
}

const Command run_command = {"run", "PLAN", "Stage a plan, check it and fix its keys; also resumes or joins a run",
                             1,     1,      TAKES_RUN | TAKES_JSON | TAKES_SETTINGS | TAKES_SELECTOR | TAKES_PACE,
                             run};
