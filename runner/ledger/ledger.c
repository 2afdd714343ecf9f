#include "ledger/ledger.h"

#include <inttypes.h>

#include "catalog/catalog.h"
#include "sql/access.h"
#include "sql/dialect.h"

#define FORMAT_TABLE "batchfix_format"

static bool read_format(Ledger *ledger, Arena *arena, Error **error)
{
    const char *schema = ledger->schema ? ledger->schema : catalog_current_schema(ledger->session, arena, error);
    GPtrArray *found = schema ? catalog_list(ledger->session, arena, schema, FORMAT_TABLE, error) : nullptr;
    int64_t version = 0;
    if (!found || (g_ptr_array_find_with_equal_func(found, FORMAT_TABLE, g_str_equal, nullptr) &&
                   !session_int(ledger->session, &version, error, "SELECT version FROM %s", ledger->format)))
        return false;
    if (version > LEDGER_FORMAT) {
        error_set(error, ERROR_REFUSED,
                  "the control tables have format %" PRId64 ", newer than this batchfix knows (%d)", version,
                  LEDGER_FORMAT);
        return error_hint(error, "Upgrade batchfix on this host.");
    }
    ledger->exists = version > 0;
    return true;
}

Ledger *ledger_open(Session *session, Arena *arena, const char *schema, Error **error)
{
    const bool is_elsewhere = schema && session_dialect(session)->has_schemas;
    if (!session_dialect(session)->has_schemas) {
        if (schema && !g_str_equal(schema, "main")) {
            error_set(error, ERROR_REFUSED, "--schema %s: this database has no schemas", schema);
            error_hint(error, "Leave --schema out.");
            return nullptr;
        }
        schema = nullptr;
    } else if (!schema && !(schema = catalog_current_schema(session, arena, error))) {
        return nullptr;
    }
    Ledger *ledger = arena_struct(arena, Ledger);
    *ledger = (Ledger){
        .session = session,
        .schema = schema,
        .is_elsewhere = is_elsewhere,
        .format = session_qualify(session, arena, schema, FORMAT_TABLE),
        .plan = session_qualify(session, arena, schema, "batchfix_plan"),
        .run = session_qualify(session, arena, schema, "batchfix_run"),
        .partition = session_qualify(session, arena, schema, "batchfix_partition"),
        .failure = session_qualify(session, arena, schema, "batchfix_failure"),
        .cause = session_qualify(session, arena, schema, "batchfix_cause"),
        .runner = session_qualify(session, arena, schema, "batchfix_runner"),
        .event = session_qualify(session, arena, schema, "batchfix_event"),
        .sample = session_qualify(session, arena, schema, "batchfix_sample"),
        .sequence = session_qualify(session, arena, schema, "batchfix_sequence"),
    };
    if (read_format(ledger, arena, error))
        return ledger;
    if (!error_is(*error, ERROR_STATEMENT))
        return nullptr;
    /* A login that may not read them can still check a plan. Any other command fails at its first query. */
    error_clear(error);
    ledger->exists = true;
    return ledger;
}

GPtrArray *ledger_tables(const Ledger *ledger, Arena *arena)
{
    const char *const names[] = {ledger->plan,   ledger->run,   ledger->partition, ledger->failure,  ledger->cause,
                                 ledger->runner, ledger->event, ledger->sample,    ledger->sequence, ledger->format};
    GPtrArray *tables = arena_list(arena);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        arena_add(arena, tables, "%s", names[i]);
    return tables;
}

/* In the order of ledger_tables. NAME and TEXT stand for the dialect's types. */
static const char *const definitions[] = {
    "name NAME NOT NULL, holder_id BIGINT, PRIMARY KEY (name)",

    "id BIGINT NOT NULL, name NAME NOT NULL, number INTEGER NOT NULL, phase VARCHAR(10) NOT NULL, "
    "direction VARCHAR(10) NOT NULL, epoch INTEGER NOT NULL, paused INTEGER NOT NULL, stops INTEGER NOT NULL, "
    "threads INTEGER, batch_ms INTEGER, rate VARCHAR(40), rate_clock BIGINT, thread_tunings INTEGER, rate_tunings INTEGER, total BIGINT, "
    "created_at BIGINT NOT NULL, started_at BIGINT, finished_at BIGINT, pre VARCHAR(10), post VARCHAR(10), "
    "backout VARCHAR(10), fingerprint VARCHAR(64), keys_digest TEXT, title TEXT, ticket TEXT, since_mark TEXT, "
    "plan_text TEXT, stage_layout TEXT, image_layout TEXT, remembered TEXT, pre_results TEXT, post_results TEXT, "
    "PRIMARY KEY (id), UNIQUE (name, number, id)",

    "run_id BIGINT NOT NULL, thread_id INTEGER NOT NULL, epoch INTEGER NOT NULL, first_seq BIGINT NOT NULL, "
    "last_seq BIGINT NOT NULL, pending BIGINT NOT NULL, completed BIGINT NOT NULL, skipped BIGINT NOT NULL, "
    "failed BIGINT NOT NULL, in_doubt BIGINT NOT NULL, reverted BIGINT NOT NULL, conflict BIGINT NOT NULL, "
    "images BIGINT NOT NULL, runner_id BIGINT, touched_at BIGINT, PRIMARY KEY (run_id, thread_id)",

    "run_id BIGINT NOT NULL, seq BIGINT NOT NULL, thread_id INTEGER NOT NULL, status VARCHAR(10) NOT NULL, "
    "cause NAME NOT NULL, PRIMARY KEY (run_id, seq)",

    "run_id BIGINT NOT NULL, thread_id INTEGER NOT NULL, status VARCHAR(10) NOT NULL, cause NAME NOT NULL, "
    "total BIGINT NOT NULL, first_seq BIGINT NOT NULL, PRIMARY KEY (run_id, thread_id, status, cause)",

    "id BIGINT NOT NULL, name NAME NOT NULL, run_id BIGINT, direction VARCHAR(10), host NAME NOT NULL, "
    "process BIGINT NOT NULL, machine NAME NOT NULL, birth NAME NOT NULL, sessions TEXT, waiting_for TEXT, "
    "keys_per_hour BIGINT NOT NULL, started_at BIGINT NOT NULL, set_off_at BIGINT, heartbeat_at BIGINT NOT NULL, committed_at BIGINT, dismissed INTEGER, "
    "PRIMARY KEY (id)",

    "run_id BIGINT NOT NULL, id BIGINT NOT NULL, happened_at BIGINT NOT NULL, kind VARCHAR(20) NOT NULL, detail TEXT, "
    "host NAME NOT NULL, os_user NAME NOT NULL, db_user NAME, PRIMARY KEY (run_id, id)",

    "run_id BIGINT NOT NULL, ended_at BIGINT NOT NULL, runner_id BIGINT NOT NULL, began_at BIGINT NOT NULL, "
    "direction VARCHAR(10) NOT NULL, moved BIGINT NOT NULL, waiting_for TEXT, PRIMARY KEY (run_id, ended_at, runner_id)",

    "name NAME NOT NULL, format NAME NOT NULL, start_value BIGINT NOT NULL, max_value BIGINT NOT NULL, "
    "resets VARCHAR(10) NOT NULL, period INTEGER NOT NULL, next_value BIGINT NOT NULL, PRIMARY KEY (name)",

    "id INTEGER NOT NULL, version INTEGER NOT NULL, last_id BIGINT NOT NULL, PRIMARY KEY (id)",
};

GPtrArray *ledger_definitions(const Ledger *ledger, Arena *arena)
{
    const Dialect *dialect = session_dialect(ledger->session);
    const GPtrArray *tables = ledger_tables(ledger, arena);
    GPtrArray *statements = arena_list(arena);
    for (guint i = 0; i < tables->len; i++) {
        g_autoptr(GString) columns = g_string_new(definitions[i]);
        g_string_replace(columns, "TEXT", dialect->text_type, 0);
        g_string_replace(columns, "NAME", dialect->name_type, 0);
        arena_add(arena, statements, "CREATE TABLE IF NOT EXISTS %s (%s)%s", (const char *)tables->pdata[i],
                  columns->str, dialect->table_options);
    }
    /* Last, because this row says that the rest is there. */
    arena_add(arena, statements, "INSERT INTO %s (id, version, last_id) VALUES (1, %d, 0)", ledger->format,
              LEDGER_FORMAT);
    return statements;
}

static bool run_definitions(const Ledger *ledger, Arena *arena, Error **error)
{
    const GPtrArray *statements = ledger_definitions(ledger, arena);
    bool ok = session_begin(ledger->session, TRANSACTION_LEDGER, error);
    for (guint i = 0; ok && i < statements->len; i++)
        ok = session_send_later(ledger->session, statements->pdata[i], error);
    return session_finish(ledger->session, ok, error);
}

bool ledger_create(Ledger *ledger, Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Error) failure = nullptr;
    ledger->exists = ledger->exists || run_definitions(ledger, arena, &failure);
    /* Another process may have been quicker. */
    if (!ledger->exists && failure->class != ERROR_CONNECTION && !read_format(ledger, arena, error))
        return false;
    if (ledger->exists)
        return true;
    error_move(error, &failure);
    error_prefix(error, "cannot create the control tables");
    if (error_is(*error, ERROR_STATEMENT))
        error_hint(error, "Name a schema in which this login may create tables with --schema, or have a DBA run what "
                          "`batchfix init --print` shows.");
    return false;
}

bool ledger_share(const Ledger *ledger, int64_t run_id, Error **error)
{
    g_autofree char *prefix = g_strdup_printf("batchfix_%" PRId64 "_", run_id);
    return access_share(ledger->session, ledger->schema, prefix, ledger->run, error) ||
           error_prefix(error, "cannot open the run's tables to other operators and readers");
}

bool ledger_next_id(const Ledger *ledger, int64_t *id, Error **error)
{
    /* Compare and set, with no transaction that a frozen process could leave open. */
    for (int64_t taken = 0; taken != 1;) {
        if (!session_int(ledger->session, id, error, "SELECT last_id + 1 FROM %s", ledger->format) ||
            !session_change(ledger->session, &taken, error,
                            "UPDATE %s SET last_id = %" PRId64 " WHERE last_id < %" PRId64, ledger->format, *id, *id))
            return false;
    }
    return true;
}

const char *ledger_now(const Ledger *ledger)
{
    return session_dialect(ledger->session)->now;
}
