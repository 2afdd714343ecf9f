#include "cli/cli.h"

#include "report/status.h"
#include "sql/cluster.h"

static Address *parse_address(Cli *cli, const char *text, const char *link)
{
    return arena_keep(cli->arena, address_parse(text, link, &cli->error), (GDestroyNotify)address_free);
}

/* Asks for a password if that is what `addresses` lack, and connects to the first of them that answers. */
static Session *open_session(Cli *cli, const GPtrArray *addresses, SessionAccess access)
{
    Outage outage = {.nodes = addresses};
    Session *session = outage_connect(&outage, nullptr, access, &cli->error);
    const Address *asked = addresses->pdata[outage.node % addresses->len];
    const char *password =
        !session && address_wants_password(asked, cli->error) ? console_ask_password(address_display(asked)) : nullptr;
    if (!password)
        return session;
    FOR_EACH (Address, address, addresses) {
        if (address_wants_password(address, cli->error))
            address_set_password(address, password);
    }
    error_clear(&cli->error);
    return outage_connect(&outage, nullptr, access, &cli->error);
}

static bool read_link(Cli *cli, const char *option)
{
    const char *equals = strchr(option, '=');
    const char *name = arena_keep(cli->arena, g_strndup(option, equals ? (size_t)(equals - option) : 0), g_free);
    if (!equals || !g_regex_match_simple("^[\\w-]+$", name, 0, 0)) {
        error_set(&cli->error, ERROR_REFUSED, "--link needs a name and a database");
        return error_hint(&cli->error, "Write it as --link replica=postgresql://user@host/db.");
    }
    Address *address = parse_address(cli, equals + 1, name);
    if (!address)
        return error_prefix(&cli->error, "--link %s", name);
    if (!g_hash_table_insert(cli->job.links, (void *)name, address))
        return error_set(&cli->error, ERROR_REFUSED, "--link %s is given twice", name);
    /* Any password must be asked for now. Other failures matter only if the link gets used. */
    if (console_can_ask()) {
        GPtrArray *alone = arena_list(cli->arena);
        g_ptr_array_add(alone, address);
        session_close(open_session(cli, alone, SESSION_READER));
        error_clear(&cli->error);
    }
    return true;
}

bool cli_connect(Cli *cli, SessionAccess access)
{
    Job *job = &cli->job;
    const char *db = cli->db ? cli->db : g_getenv("BATCHFIX_DB");
    if (!db || !*db) {
        error_set(&cli->error, ERROR_REFUSED, "no database is named");
        return error_hint(&cli->error,
                          "Add --db, or set BATCHFIX_DB, as in postgresql://user@host/db or sqlite:app.db.");
    }
    const char *dialect = cli->dialect ? cli->dialect : g_getenv("BATCHFIX_DIALECT");
    if (dialect && *dialect && !g_str_equal(dialect, "generic")) {
        error_set(&cli->error, ERROR_REFUSED, "--dialect: \"%s\" is not \"generic\"", dialect);
        return error_hint(&cli->error, "Leave it out, and batchfix uses the database's own.");
    }
    GPtrArray *nodes = arena_list(cli->arena);
    for (char **more = cli->nodes; db; db = more ? *more++ : nullptr) {
        g_ptr_array_add(nodes, parse_address(cli, db, nullptr));
        if (cli->error)
            return false;
        if (dialect && *dialect)
            address_make_generic(nodes->pdata[nodes->len - 1]);
    }
    job->arena = cli->arena;
    job->console = console_on(&cli->terminal);
    job->nodes = nodes;
    job->links = arena_keep(cli->arena, g_hash_table_new(g_str_hash, g_str_equal), (GDestroyNotify)g_hash_table_unref);
    for (char **link = cli->links; link && *link; link++) {
        if (!read_link(cli, *link))
            return false;
    }
    Session *session = arena_keep(cli->arena, open_session(cli, nodes, access), (GDestroyNotify)session_close);
    return session && (job->ledger = ledger_open(session, cli->arena, cli->schema, &cli->error));
}

bool cli_open_plan(Cli *cli, SessionAccess access)
{
    Job *job = &cli->job;
    const char *plan = cli->words[0];
    job->name = plan;
    job->number = cli->run_number;
    job->settings = (const char *const *)cli->settings;
    if (g_str_has_suffix(plan, ".lua") || (strchr(plan, '/') && g_file_test(plan, G_FILE_TEST_EXISTS))) {
        job->given = arena_keep(cli->arena, plan_read(plan, job->settings, &cli->error), (GDestroyNotify)plan_free);
        if (!job->given)
            return false;
        job->name = job->given->name;
        FOR_EACH (const char, warning, job->given->warnings)
            console_say(&cli->terminal, "batchfix: warning: %s: %s", plan, warning);
    }
    return cli_connect(cli, access);
}

bool cli_show_status(Cli *cli)
{
    const Job *job = &cli->job;
    Status *status = status_read(job->ledger, cli->arena, job->run, !cli->run_number, &cli->error);
    const Invocation invocation = invocation_of(job, cli->db != nullptr);
    if (status)
        status_advise(status, cli->arena, &invocation);
    if (status && cli->json)
        console_print_json(status_json(status));
    else if (status)
        console_print("%s", status_text(status, cli->arena));
    return status != nullptr;
}

ExitCode cli_exit(Cli *cli)
{
    if (!cli->error)
        return EXIT_DONE;
    console_report(&cli->terminal, cli->error);
    switch (cli->error->class) {
    case ERROR_REFUSED:
        return EXIT_REFUSED;
    case ERROR_CHECK:
        return EXIT_CHECK_FAILED;
    default:
        return EXIT_ERROR;
    }
}

ExitCode cli_exit_after_work(Cli *cli, Outcome outcome)
{
    static const ExitCode codes[] = {[OUTCOME_DONE] = EXIT_DONE,
                                     [OUTCOME_KEYS_FAILED] = EXIT_KEYS_FAILED,
                                     [OUTCOME_CHECK_FAILED] = EXIT_CHECK_FAILED,
                                     [OUTCOME_WORK_LEFT] = EXIT_WORK_LEFT};
    Job *job = &cli->job;
    job_leave(job);
    console_end_progress(&cli->terminal);
    if (error_is(cli->error, ERROR_CONNECTION) && !cli->error->hint)
        error_hint(&cli->error, "No work is lost. Type the same command again.");
    if (cli->error) {
        const ExitCode code = cli_exit(cli);
        return cli->error->class == ERROR_STOPPED ? EXIT_WORK_LEFT : code;
    }
    /* The work is done whether or not this succeeds. */
    if (job->run && !(run_reload(job->ledger, cli->arena, job->run, &cli->error) && cli_show_status(cli)))
        console_report(&cli->terminal, cli->error);
    return codes[outcome];
}
