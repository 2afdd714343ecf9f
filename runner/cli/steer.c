/* pause, resume and stop. */
#include "job/steer.h"
#include "cli/commands.h"

static ExitCode steer(Cli *cli, Steering steering, const char *effect)
{
    if (cli_parse(cli, nullptr) && cli_open_plan(cli, SESSION_WRITER) && steer_run(&cli->job, steering, &cli->error))
        console_print("%s: %s", cli->job.name, effect);
    return cli_exit(cli);
}

static ExitCode pause_run(Cli *cli)
{
    return steer(cli, STEER_PAUSE, "paused; its runners end their batches and wait for `resume`");
}

static ExitCode resume_run(Cli *cli)
{
    return steer(cli, STEER_RESUME, "resumed; if it has no runner, `run` starts one");
}

static ExitCode stop_run(Cli *cli)
{
    return steer(cli, STEER_STOP, "stopped; its runners end their batches and exit, and `run` takes the work up again");
}

const Command pause_command = {"pause", "PLAN", "Make every runner wait after its batch", 1, 1, TAKES_RUN, pause_run};
const Command resume_command = {"resume", "PLAN", "End a pause", 1, 1, TAKES_RUN, resume_run};
const Command stop_command = {"stop", "PLAN", "Make every runner exit after its batch", 1, 1, TAKES_RUN, stop_run};
