#include "cli/commands.h"
#include "job/steer.h"

constexpr int MOST_BATCH_MS = 60000;

static ExitCode tune(Cli *cli)
{
    const char *threads = nullptr, *rate = nullptr, *batch_ms = nullptr;
    const GOptionEntry options[] = {
        TEXT_OPTION("threads", &threads, "N", "connections of each runner"),
        TEXT_OPTION("rate", &rate, "N", "keys a second over all runners; 0 for no limit"),
        TEXT_OPTION("batch-ms", &batch_ms, "N", "how long a batch should hold its locks"),
        {},
    };
    RunControls wanted = {.rate = -1};
    if (!cli_parse(cli, options) || !cli_integer(cli, "threads", threads, 1, MOST_THREADS, &wanted.threads) ||
        !cli_rate(cli, rate, &wanted.rate) ||
        !cli_integer(cli, "batch-ms", batch_ms, 1, MOST_BATCH_MS, &wanted.batch_ms))
        return cli_exit(cli);
    if (!threads && !rate && !batch_ms)
        error_set(&cli->error, ERROR_REFUSED, "tune needs --threads, --rate or --batch-ms");
    else if (cli_open_plan(cli, SESSION_WRITER) && steer_tune(&cli->job, &wanted, &cli->error))
        console_print("%s: tuned", cli->job.name);
    return cli_exit(cli);
}

const Command tune_command = {"tune", "PLAN", "Change the pace of a live run", 1, 1, TAKES_RUN, tune};
