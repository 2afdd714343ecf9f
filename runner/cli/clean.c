#include "job/clean.h"
#include "base/text.h"
#include "cli/commands.h"

static bool check_options(Cli *cli, const char *older_than)
{
    if (older_than && cli->run_number)
        return error_set(&cli->error, ERROR_REFUSED, "--run and --older-than contradict each other");
    if (older_than || cli->words[0])
        return true;
    error_set(&cli->error, ERROR_REFUSED, "clean needs a plan or --older-than");
    return error_hint(&cli->error, "Write it as `batchfix clean PLAN` or `batchfix clean --older-than 30d`.");
}

static ExitCode clean(Cli *cli)
{
    const char *older_than = nullptr;
    const GOptionEntry options[] = {
        TEXT_OPTION("older-than", &older_than, "TIME", "every ended run that is this old, as in 30d"),
        {},
    };
    int64_t seconds = 0, cleaned = 0;
    if (cli_parse(cli, options) && check_options(cli, older_than) &&
        cli_duration(cli, "older-than", older_than, &seconds) &&
        (cli->words[0] ? cli_open_plan : cli_connect)(cli, SESSION_WRITER) &&
        (older_than ? clean_older(&cli->job, seconds, &cleaned, &cli->error)
                    : clean_run(&cli->job, &cleaned, &cli->error)))
        console_print("%s", cleaned ? arena_printf(cli->arena, "cleaned %s", text_counted(cli->arena, cleaned, "run"))
                                    : "nothing to clean");
    return cli_exit(cli);
}

const Command clean_command = {"clean", "[PLAN]", "Drop a run's keys and images, and with them its backout",
                               0,       1,        TAKES_RUN | TAKES_SETTINGS,
                               clean};
