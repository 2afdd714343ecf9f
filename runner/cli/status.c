#include "report/status.h"
#include "cli/commands.h"

static bool show_all(Cli *cli)
{
    const Ledger *ledger = cli->job.ledger;
    const GPtrArray *runs = run_list(ledger, cli->arena, NULL, &cli->error);
    GPtrArray *statuses = arena_list(cli->arena);
    for (guint i = 0; runs && i < runs->len && !cli->error; i++)
        g_ptr_array_add(statuses, status_read(ledger, cli->arena, runs->pdata[i], true, &cli->error));
    if (cli->error)
        return false;
    if (!cli->json) {
        console_print("%s", status_table(statuses, cli->arena));
        return true;
    }
    json_t *list = json_array();
    FOR_EACH (const Status, status, statuses)
        json_array_append_new(list, status_json(status));
    console_print_json(list);
    return true;
}

static ExitCode status(Cli *cli)
{
    if (!cli_parse(cli, NULL))
        return cli_exit(cli);
    if (cli->words[0] && cli_open_plan(cli, SESSION_READER) && job_require_run(&cli->job, &cli->error))
        cli_show_status(cli);
    else if (!cli->words[0] && cli_connect(cli, SESSION_READER))
        show_all(cli);
    return cli_exit(cli);
}

const Command status_command = {
    "status", "[PLAN]", "Show how one run stands, or all", 0, 1, TAKES_RUN | TAKES_JSON | TAKES_SETTINGS, status};
