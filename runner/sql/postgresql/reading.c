/* Each row travels as one record's text, which the driver passes on untouched and in a single call. */
#include "sql/postgresql/reading.h"

#include <pthread.h>

#include "sql/postgresql/types.h"

constexpr int FIRST_FETCH_ROWS = 32;
constexpr int FETCH_BYTES = 2 << 20;
constexpr int MOST_FETCH_ROWS = 10000;

/* The settings that decide how values are printed are replaced for a while, and kept meanwhile under other names. */
#define WITH_SETTINGS(call)                                                                                            \
    "DO $$BEGIN PERFORM " call " FROM (VALUES ('DateStyle', 'ISO'), ('IntervalStyle', 'postgres'),"                    \
    " ('extra_float_digits', '3'), ('bytea_output', 'hex')) s (name, exact); END$$"
#define PIN_SETTINGS                                                                                                   \
    WITH_SETTINGS("set_config('batchfix.' || name, current_setting(name), true), set_config(name, exact, true)")
#define RESTORE_SETTINGS WITH_SETTINGS("set_config(name, current_setting('batchfix.' || name), true)")

#define AS_RECORDS "SELECT ROW(batchfix_query.*)::text FROM (%s) batchfix_query"

/* No function tells an expression's modifier or collation, and a replica cannot create a table to see them. But the
 * fields of an empty record keep both, and EXPLAIN prints them as in NULL::varchar(5) COLLATE "C". */
static const char *note_shape(Arena *arena, const char *query, size_t width)
{
    return arena_printf(
        arena,
        "DECLARE batchfix_shape CURSOR FOR SELECT * FROM (%s) batchfix_query (%s) WHERE false; "
        "DO $$DECLARE shape refcursor := 'batchfix_shape'; r record; plan json; BEGIN FETCH shape INTO r; CLOSE shape;"
        "  EXPLAIN (VERBOSE, FORMAT JSON) SELECT %s INTO plan;"
        "  PERFORM set_config('batchfix.casts', plan -> 0 -> 'Plan' ->> 'Output', true),"
        "          set_config('batchfix.types', ARRAY[%s]::text, true); END$$",
        query, codec_numbered(arena, "c#", width), codec_numbered(arena, "r.c#", width),
        codec_numbered(arena, "pg_typeof(r.c#)::oid", width));
}

/* Gives each column the name of its type. */
#define NOTED_ATTRIBUTES                                                                                               \
    "SELECT n, COALESCE(substring(split_part(printed, ' COLLATE ', 1) FROM 'NULL::(.*)'), ''), id, -1,"                \
    "  COALESCE(substring(printed FROM ' COLLATE (.*)')::regcollation::oid,"                                           \
    "           (SELECT typcollation FROM pg_catalog.pg_type WHERE oid = id)), false, false, false, false "            \
    "FROM ROWS FROM (json_array_elements_text(current_setting('batchfix.casts')::json),"                               \
    "                unnest(current_setting('batchfix.types')::oid[])) WITH ORDINALITY s (printed, id, n)"

static GPtrArray *describe_inside(Session *session, Arena *arena, const char *query, Error **error)
{
    g_autoptr(Rows) empty = session_query(session, error, "SELECT * FROM (%s) batchfix_query WHERE false", query);
    if (empty && rows_width(empty) == 0)
        error_set(error, ERROR_STATEMENT, "the query has no columns");
    if (!empty || rows_width(empty) == 0 ||
        !session_send_later(session, note_shape(arena, query, rows_width(empty)), error))
        return nullptr;
    GPtrArray *columns = postgresql_columns(session, arena, NOTED_ATTRIBUTES, error);
    for (guint i = 0; columns && i < columns->len; i++) {
        Column *column = columns->pdata[i];
        if (strchr(column->name, '(') && !strchr(column->type, '.'))
            postgresql_modify(arena, column, column->name);
        column->name = arena_copy(arena, rows_name(empty, i));
    }
    return columns;
}

GPtrArray *postgresql_describe(Session *session, Arena *arena, const char *query, Error **error)
{
    if (session_in_transaction(session))
        return describe_inside(session, arena, query, error);
    if (!session_begin(session, TRANSACTION_SNAPSHOT, error))
        return nullptr;
    GPtrArray *columns = describe_inside(session, arena, query, error);
    session_rollback(session);
    return columns;
}

/* Copies the field that starts at `at`, which is just past an opening quote, and returns its end. */
static const char *unquote(const char *at, GString *field)
{
    for (;;) {
        const size_t plain = strcspn(at, "\"\\");
        g_string_append_len(field, at, (gssize)plain);
        at += plain;
        if (!*at || at[0] != at[1])
            return at + (*at != '\0');
        g_string_append_c(field, *at);
        at += 2;
    }
}

static void add_record(Receiver *receiver, const char *record, GString *field)
{
    const char *at = record;
    FOR_EACH (const Column, column, receiver->columns) {
        at += *at != '\0';
        const char *text = at;
        size_t length = 0;
        if (*at == '"') {
            at = unquote(at + 1, g_string_truncate(field, 0));
            text = field->str;
            length = field->len;
        } else {
            length = strcspn(at, ",)");
            text = length ? at : nullptr;
            at += length;
        }
        const size_t prefix = text && column->family == TYPE_BYTES ? MIN(length, strlen("\\x")) : 0;
        receiver_add(receiver, column, prefix ? text + prefix : text, length - prefix);
    }
}

static bool add_records(Receiver *receiver, const Rows *records, Error **error)
{
    g_autoptr(GString) field = g_string_new(nullptr);
    for (size_t row = 0; row < rows_count(records); row++) {
        add_record(receiver, rows_text(records, row, 0), field);
        if (!receiver_end_row(receiver, error))
            return false;
    }
    return true;
}

bool postgresql_read(Session *session, Arena *arena, const Selection *selection, Receiver *receiver, Error **error)
{
    g_autoptr(Rows) records =
        session_query(session, error, PIN_SETTINGS "; " AS_RECORDS, codec_query_of(arena, selection));
    return records && (!session_in_transaction(session) || session_send_later(session, RESTORE_SETTINGS, error)) &&
           add_records(receiver, records, error);
}

typedef struct {
    Session *session;
    size_t wanted;
    Rows *records;
    Error *error;
} Fetch;

static void *run_fetch(void *context)
{
    Fetch *fetch = context;
    fetch->records = session_query(fetch->session, &fetch->error, "FETCH %zu FROM batchfix_stream", fetch->wanted);
    return nullptr;
}

/* The server makes the next rows while the receiver takes these. */
static bool fetch_all(Session *session, Receiver *receiver, Error **error)
{
    Fetch fetch = {session, FIRST_FETCH_ROWS, nullptr, nullptr};
    run_fetch(&fetch);
    while (fetch.records) {
        g_autoptr(Rows) records = g_steal_pointer(&fetch.records);
        if (rows_count(records) < fetch.wanted)
            return add_records(receiver, records, error);
        /* Growing by steps keeps a fetch small where later rows are larger than the first. */
        const size_t fitting = fetch.wanted * FETCH_BYTES / rows_bytes(records);
        fetch.wanted = CLAMP(fitting, 1, MIN(4 * fetch.wanted, MOST_FETCH_ROWS));
        pthread_t thread;
        const bool overlaps = pthread_create(&thread, nullptr, run_fetch, &fetch) == 0;
        const bool added = add_records(receiver, records, error);
        if (overlaps)
            pthread_join(thread, nullptr);
        else if (added)
            run_fetch(&fetch);
        if (!added) {
            rows_free(fetch.records);
            error_clear(&fetch.error);
            return false;
        }
    }
    return error_move(error, &fetch.error);
}

bool postgresql_stream(Session *session, Arena *arena, const char *query, Receiver *receiver, Error **error)
{
    const GPtrArray *columns = describe_inside(session, arena, query, error);
    if (!columns)
        return false;
    receiver_start(receiver, columns);
    /* A cursor is otherwise planned for its first rows. */
    const char *open = arena_printf(arena,
                                    PIN_SETTINGS "; SET LOCAL cursor_tuple_fraction = 1; "
                                                 "DECLARE batchfix_stream NO SCROLL CURSOR FOR " AS_RECORDS,
                                    query);
    const bool fetched = session_send_later(session, open, error) && fetch_all(session, receiver, error);
    return session_send_later(session, "CLOSE batchfix_stream; " RESTORE_SETTINGS, nullptr) && fetched;
}
