#include "job/export.h"

#include "base/text.h"
#include "cli/commands.h"

static bool check_usage(Cli *cli, const char *query)
{
    if (cli->words[0])
        return true;
    if (!query) {
        error_set(&cli->error, ERROR_REFUSED, "export needs a plan or --query");
        return error_hint(&cli->error, "As in `export --query 'SELECT ...'` or `export PLAN --status failed`.");
    }
    return (selector_is_empty(&cli->selector) && !cli->run_number) ||
           error_set(&cli->error, ERROR_REFUSED, "--run, --status, --keys, --thread-id and --limit need a plan");
}

static ExitCode export(Cli *cli)
{
    const char *query = nullptr, *path = nullptr;
    const GOptionEntry options[] = {
        TEXT_OPTION("query", &query, "SQL", "write this query's rows, with every value as it is"),
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, (void *)&path, "the file to write (standard output)", "FILE"},
        {},
    };
    Job *job = &cli->job;
    if (!cli_parse(cli, options) || !check_usage(cli, query) ||
        !(cli->words[0] ? cli_open_plan(cli, SESSION_READER) && job_require_run(job, &cli->error)
                        : cli_connect(cli, SESSION_READER)))
        return cli_exit(cli);
    const WriteMode mode = query ? WRITE_EXACT : WRITE_FOR_PEOPLE;
    const bool to_file = path && !g_str_equal(path, "-");
    g_autoptr(TextWriter) writer =
        to_file ? text_writer_open(path, mode, &cli->error) : text_writer_to_stream(stdout, "standard output", mode);
    if (to_file)
        cli_catch_signals(); /* so that no unfinished file stays behind */
    int64_t count = 0;
    if (writer &&
        (query ? export_query(job, query, &cli->selector, writer, &count, &cli->error)
               : export_keys(job, &cli->selector, writer, &count, &cli->error)) &&
        to_file)
        console_say(&cli->terminal, "wrote %s to %s", text_counted(cli->arena, count, "row"), path);
    return cli_exit(cli);
}

const Command export_command = {"export", "[PLAN]", "Write a query's rows, or a run's keys with their errors, as CSV",
                                0,        1,        TAKES_RUN | TAKES_SELECTOR,
                                export};
