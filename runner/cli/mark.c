#include "base/text.h"
#include "cli/commands.h"
#include "job/steer.h"

static ExitCode mark(Cli *cli)
{
    const char *as = nullptr, *reason = nullptr;
    const GOptionEntry options[] = {
        TEXT_OPTION("as", &as, "STATUS", "skipped; for IN_DOUBT keys also pending or completed"),
        TEXT_OPTION("reason", &reason, "TEXT", "why, for the history"),
        {},
    };
    if (!cli_parse(cli, options))
        return cli_exit(cli);
    KeyStatus status = KEY_SKIPPED;
    int64_t marked = 0;
    if (!as || !key_status_parse(as, &status) ||
        (status != KEY_SKIPPED && status != KEY_PENDING && status != KEY_COMPLETED))
        error_set(&cli->error, ERROR_REFUSED, "mark needs --as skipped, --as pending or --as completed");
    else if (!reason || !reason[strspn(reason, " \t\n")])
        error_set(&cli->error, ERROR_REFUSED, "mark needs --reason, which goes into the run's history");
    else if (cli_open_plan(cli, SESSION_WRITER) &&
             steer_mark(&cli->job, &cli->selector, status, reason, &marked, &cli->error))
        console_print("%s: marked %s as %s", cli->job.name, text_counted(cli->arena, marked, "key"),
                      key_status_field(status));
    return cli_exit(cli);
}

const Command mark_command = {"mark", "PLAN", "Settle keys without fixing them", 1, 1, TAKES_RUN | TAKES_SELECTOR,
                              mark};
