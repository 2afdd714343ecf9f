#include "job/audit.h"
#include "base/text.h"
#include "cli/commands.h"

static json_t *audit_json(const Cli *cli, const Audit *audit)
{
    json_t *columns = json_object();
    FOR_EACH (const AuditedColumn, column, audit->columns)
        json_object_set_new(columns, column->name, json_integer(column->different));
    return json_pack("{s:s, s:s, s:I, s:I, s:I, s:I, s:o}", "name", cli->job.name, "table", audit->table, "same",
                     (json_int_t)audit->same, "different", (json_int_t)audit->different, "missing",
                     (json_int_t)audit->missing, "extra", (json_int_t)audit->extra, "columns", columns);
}

static void print_audit(const Cli *cli, const Audit *audit, int64_t drift)
{
    Arena *arena = cli->arena;
    console_print("%s  table %s  on %s", cli->job.name, audit->table,
                  address_display(session_address(cli->job.session)));
    if (drift)
        console_print("DIFFERENT: the table and its source disagree on %s", text_counted(arena, drift, "key"));
    else
        console_print("IN STEP: the table agrees with its source");
    console_print("\n  %s same   %s different   %s missing   %s extra", text_count(arena, audit->same),
                  text_count(arena, audit->different), text_count(arena, audit->missing),
                  text_count(arena, audit->extra));
    const char *gap = "\n";
    FOR_EACH (const AuditedColumn, column, audit->columns) {
        if (column->different) {
            console_print("%s  %s differs in %s", gap, column->name, text_counted(arena, column->different, "row"));
            gap = "";
        }
    }
    if (audit->columns->len == 0)
        console_print("\n  the source has only the key, so no values were compared");
}

static ExitCode audit(Cli *cli)
{
    const char *output = nullptr;
    const GOptionEntry options[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "write the keys that differ as CSV; - prints just them",
         "FILE"},
        {},
    };
    if (!cli_parse(cli, options) || !cli_open_plan(cli, SESSION_WRITER))
        return cli_exit(cli);
    const bool prints_keys = g_strcmp0(output, "-") == 0;
    g_autoptr(TextWriter) keys = prints_keys ? text_writer_to_stream(stdout, "standard output", WRITE_FOR_PEOPLE)
                                 : output    ? text_writer_open(output, WRITE_FOR_PEOPLE, &cli->error)
                                             : nullptr;
    Audit found;
    if (cli->error || !audit_run(&cli->job, keys, &found, &cli->error))
        return cli_exit(cli);
    const int64_t drift = found.different + found.missing + found.extra;
    if (!prints_keys && cli->json)
        console_print_json(audit_json(cli, &found));
    else if (!prints_keys)
        print_audit(cli, &found, drift);
    return drift ? EXIT_CHECK_FAILED : EXIT_DONE;
}

const Command audit_command = {"audit", "PLAN", "Compare a table with the plan's source, changing nothing",
                               1,       1,      TAKES_RUN | TAKES_JSON | TAKES_SETTINGS,
                               audit};
