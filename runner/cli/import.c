#include "plan/import.h"

#include "cli/commands.h"
#include "job/fixing.h"
#include "textfile/input.h"

typedef struct {
    ImportOptions options;
    const char *name;
    const Table *table;
    gboolean again;
    GPtrArray *files, *inputs;
} Import;

/* `trim` is spelled as in a plan, or as a switch. GLib's optional values would take a file's name for one. */
static void spell_out_trim(Cli *cli)
{
    for (char **word = cli->words; *word && !g_str_equal(*word, "--"); word++) {
        if (g_str_equal(*word, "--trim") && g_strcmp0(word[1], "true") != 0 && g_strcmp0(word[1], "false") != 0)
            *word = arena_copy(cli->arena, "--trim=true");
    }
}

static bool parse(Cli *cli, Import *import)
{
    ImportOptions *own = &import->options;
    const char *max_bad_lines = nullptr, *max_deleted = nullptr;
    const GOptionEntry options[] = {
        TEXT_OPTION("table", &own->table, "TABLE", "the table to change"),
        TEXT_OPTION("mode", &own->mode, "MODE", "insert (the default), update, upsert, delete or sync"),
        TEXT_OPTION("key", &own->key, "COLUMN,...", "a unique key (the primary key)"),
        TEXT_OPTION("name", &import->name, "NAME", "of the plan (from the mode, the table and the bytes)"),
        FLAG_OPTION("again", &import->again, "start a new run: of a sync, or after a backout"),
        FLAG_OPTION("delete", &own->deletes, "with --mode sync, delete rows that are not in the files"),
        TEXT_OPTION("max-deleted", &max_deleted, "N", "change nothing if more rows would be deleted"),
        FLAG_OPTION("no-backout", &own->no_backout, "keep no images"),
        LIST_OPTION("columns", &own->columns, "OLD=NEW,...", "rename columns; OLD=false leaves one out"),
        LIST_OPTION("types", &own->types, "NAME=TYPE,...", "read columns as these types"),
        TEXT_OPTION("separator", &own->separator, "CHAR", "or `tab` (found from the header)"),
        TEXT_OPTION("quote", &own->quote, "CHAR", "or `false` if quotes are ordinary characters"),
        FLAG_OPTION("no-quote", &own->no_quote, "the same as --quote false"),
        TEXT_OPTION("header", &own->header, "BOOL", "`false` if the first line is a record"),
        FLAG_OPTION("no-header", &own->no_header, "the same as --header false"),
        TEXT_OPTION("null", &own->null, "TEXT", "what stands for NULL (an unquoted empty field)"),
        TEXT_OPTION("trim", &own->trim, "[BOOL]", "take spaces off both ends of each field"),
        TEXT_OPTION("encoding", &own->encoding, "NAME", "such as windows-1252 (UTF-8)"),
        TEXT_OPTION("date-format", &own->date_format, "FORMAT", "such as DD/MM/YYYY"),
        TEXT_OPTION("decimal", &own->decimal, "CHAR", "the decimal mark"),
        TEXT_OPTION("layout", &own->layout, "FILE", "fixed width: a CSV of column, start and length"),
        LIST_OPTION("attach", &own->attach, "COLUMN,...", "fields that name files whose bytes are the values"),
        TEXT_OPTION("max-bad-lines", &max_bad_lines, "N", "set this many aside as FAILED (0)"),
        {},
    };
    own->max_bad_lines = own->max_deleted = PLAN_UNSET;
    spell_out_trim(cli);
    return cli_parse(cli, options) &&
           cli_integer(cli, "max-bad-lines", max_bad_lines, 0, INT64_MAX, &own->max_bad_lines) &&
           cli_integer(cli, "max-deleted", max_deleted, 0, INT64_MAX, &own->max_deleted);
}

static bool give_plan(Cli *cli, const Import *import, const char *name, const GPtrArray *files)
{
    Plan *plan =
        arena_keep(cli->arena, import_plan(&import->options, name, files, &cli->error), (GDestroyNotify)plan_free);
    if (!plan)
        return false;
    plan->source.inputs = import->inputs;
    plan->origin = "import";
    cli->job.given = plan;
    cli->job.name = plan->name;
    return true;
}

static bool open_files(Cli *cli, Import *import)
{
    FOR_EACH (const char, path, import->files) {
        TextInput *input = text_input_open(path, &cli->error);
        if (!arena_keep(cli->arena, input, (GDestroyNotify)text_input_free))
            return false;
        g_ptr_array_add(import->inputs, input);
    }
    return true;
}

static bool name_plan(Cli *cli, Import *import)
{
    import->table = catalog_find(cli->job.ledger->session, cli->arena, import->options.table, &cli->error);
    if (!import->table)
        return error_refuse(&cli->error);
    if (!import->name)
        import->name = import_name(cli->arena, &import->options, import->table, import->inputs, &cli->error);
    return import->name && give_plan(cli, import, import->name, import->files);
}

/* Another path to the same bytes, or another spelling of the table, is no change: what was staged takes its place. */
static bool meet_earlier_run(Cli *cli, Import *import)
{
    Job *job = &cli->job;
    if (!job_find_run(job, &cli->error))
        return false;
    if (!job->run || import->again)
        return true;
    const Plan *stored = job_stored_plan(job, nullptr, &cli->error);
    if (!stored)
        return false;
    if (g_strcmp0(job->stage->target_schema, import->table->schema) == 0 &&
        g_strcmp0(job->stage->target_name, import->table->name) == 0)
        import->options.table = stored->table;
    const GPtrArray *files = import_files(cli->arena, stored);
    if (files->len == import->files->len && !give_plan(cli, import, import->name, files))
        return false;
    g_autofree char *description = nullptr;
    if (plan_compare(stored, job->given, &description) == CHANGE_NONE)
        return true;
    /* An import that never began, as after too low a --max-deleted, gives way to a corrected one. */
    import->again = !job->run->started_at && stored->source.kind == SOURCE_FILE;
    if (import->again)
        return give_plan(cli, import, import->name, import->files);
    error_set(&cli->error, ERROR_REFUSED, "\"%s\" has already been run with other options", job->name);
    error_detail(&cli->error, "%s", description);
    return error_hint(&cli->error, "To load the input once more, give another --name; after a backout, --again.");
}

static ExitCode run(Cli *cli)
{
    Import import = {.files = arena_list(cli->arena), .inputs = arena_list(cli->arena)};
    if (!parse(cli, &import))
        return cli_exit(cli);
    for (char **word = cli->words; *word; word++)
        g_ptr_array_add(import.files, *word);
    /* The first plan only tries the options, before standard input is waited for. */
    if (!give_plan(cli, &import, "import", import.files) || !open_files(cli, &import) ||
        !cli_connect(cli, SESSION_WRITER) || !name_plan(cli, &import) || !meet_earlier_run(cli, &import))
        return cli_exit(cli);
    cli_catch_signals();
    const FixOptions fixing = {.staging = {.again = import.again, .will_change = true}, .pace = cli->pace};
    Outcome outcome = OUTCOME_DONE;
    fixing_run(&cli->job, &fixing, &outcome, &cli->error);
    return cli_exit_after_work(cli, outcome);
}

const Command import_command = {
    "import", "FILE...", "Load files into a table, or update or delete rows from them; - is standard input",
    1,        INT32_MAX, TAKES_JSON | TAKES_PACE,
    run};
