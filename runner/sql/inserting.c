#include "sql/inserting.h"

#include <inttypes.h>

#include "sql/dialect.h"
#include "sql/transfer.h"

static DbProduct product_of(const Session *session)
{
    return db_product(session_db(session));
}

/* A table may declare ON CONFLICT REPLACE. Overruling that would also overrule the statements of its triggers. */
const char *inserting_verb(const Session *session, bool has_triggers)
{
    return product_of(session) == DB_SQLITE && !has_triggers ? "INSERT OR ABORT INTO" : "INSERT INTO";
}

/* INSERT ... SELECT holds the table's AUTO-INC lock until it ends, so the threads must be able to take turns. */
const char *inserting_identity_prefix(const Session *session)
{
    return product_of(session) == DB_MARIADB ? "SET STATEMENT innodb_lock_wait_timeout = 1 FOR " : "";
}

bool inserting_row_limit(Session *session, int64_t *bytes, const char **setting, Error **error)
{
    *bytes = 0;
    *setting = "max_allowed_packet";
    return (product_of(session) != DB_MARIADB && product_of(session) != DB_MYSQL) ||
           session_int(session, bytes, error, "SELECT @@max_allowed_packet - LEAST(@@max_allowed_packet DIV 2, 65536)");
}

bool inserting_defer_flush(Session *session, Error **error)
{
    return product_of(session) != DB_POSTGRESQL ||
           session_send_later(session, "SET LOCAL synchronous_commit = off", error);
}

static const char *key_list(const Session *session, Arena *arena, const NumberedInsert *insert)
{
    GPtrArray *names = arena_list(arena);
    FOR_EACH (const Column, column, insert->key)
        g_ptr_array_add(names, (void *)session_quote(session, arena, column->name));
    return arena_join(arena, names, ", ");
}

/* Records the keys of the new rows, which `from` holds in `order`. */
static const char *record_sql(const Session *session, Arena *arena, const NumberedInsert *insert, const char *from,
                              const char *order)
{
    return arena_printf(arena,
                        "INSERT INTO %s (%s, %s, %s) SELECT %" PRId64 " + row_number() OVER (%s), %s, %s FROM %s",
                        insert->record, insert->number, arena_join(arena, insert->constant_names, ", "),
                        arena_join(arena, insert->key_names, ", "), insert->first - 1, order,
                        arena_join(arena, insert->constants, ", "), key_list(session, arena, insert), from);
}

/* With one writer, the new rows are those past the last rowid. */
static bool number_by_rowid(Session *session, Arena *arena, const NumberedInsert *insert, int64_t *inserted,
                            Error **error)
{
    g_autoptr(Rows) last = session_query(session, error, "SELECT max(_rowid_) FROM %s", insert->table);
    if (!last || !session_exec(session, error, "%s", insert->insert))
        return false;
    const char *from = rows_text(last, 0, 0)
                           ? arena_printf(arena, "%s WHERE _rowid_ > %" PRId64, insert->table, rows_int(last, 0, 0))
                           : insert->table;
    return session_change(session, inserted, error, "%s", record_sql(session, arena, insert, from, "ORDER BY _rowid_"));
}

static void add_integer_column(Arena *arena, GPtrArray *columns, const char *name)
{
    Column *column = arena_struct(arena, Column);
    *column = (Column){name, "BIGINT", "bigint", TYPE_INTEGER, .precision = 64};
    g_ptr_array_add(columns, column);
}

static GPtrArray *record_columns(Arena *arena, const NumberedInsert *insert)
{
    GPtrArray *columns = arena_list(arena);
    add_integer_column(arena, columns, insert->number);
    FOR_EACH (const char, name, insert->constant_names)
        add_integer_column(arena, columns, name);
    for (guint i = 0; i < insert->key->len; i++) {
        Column *column = arena_struct(arena, Column);
        *column = *(const Column *)insert->key->pdata[i];
        column->name = insert->key_names->pdata[i];
        g_ptr_array_add(columns, column);
    }
    return columns;
}

/* Where RETURNING can answer only to the client. */
static bool number_on_client(Session *session, Arena *arena, const NumberedInsert *insert, int64_t *inserted,
                             Error **error)
{
    g_autoptr(Rows) keys =
        session_query(session, error, "%s RETURNING %s", insert->insert, key_list(session, arena, insert));
    if (!keys)
        return false;
    const GPtrArray *columns = record_columns(arena, insert);
    g_autoptr(Rows) records = rows_new();
    FOR_EACH (const Column, column, columns)
        rows_add_column(records, column->name);
    *inserted = (int64_t)rows_count(keys);
    for (int64_t row = 0; row < *inserted; row++) {
        rows_add_value(records, value_of(VALUE_INTEGER, arena_printf(arena, "%" PRId64, insert->first + row)));
        FOR_EACH (const char, constant, insert->constants)
            rows_add_value(records, value_of(VALUE_INTEGER, constant));
        for (size_t i = 0; i < rows_width(keys); i++)
            rows_add_value(records, *rows_value(keys, (size_t)row, i));
    }
    return transfer_insert(session, insert->record, columns, records, error);
}

/* The numbers of one statement's rows need not be adjacent, and only the first is told. */
static bool number_one_row(Session *session, Arena *arena, const NumberedInsert *insert, int64_t *inserted,
                           Error **error)
{
    const char *from =
        arena_printf(arena, "(SELECT LAST_INSERT_ID() AS %s) AS bf_new", key_list(session, arena, insert));
    return session_change(session, inserted, error, "%s", insert->insert) &&
           session_exec(session, error, "%s", record_sql(session, arena, insert, from, ""));
}

bool inserting_numbers_singly(const Session *session)
{
    return product_of(session) == DB_MYSQL;
}

bool inserting_numbered(Session *session, const NumberedInsert *insert, int64_t *inserted, Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    switch (product_of(session)) {
    case DB_SQLITE:
        return number_by_rowid(session, arena, insert, inserted, error);
    case DB_POSTGRESQL:
        return session_change(session, inserted, error, "WITH bf_new AS (%s RETURNING %s) %s", insert->insert,
                              key_list(session, arena, insert), record_sql(session, arena, insert, "bf_new", ""));
    case DB_MYSQL:
        return number_one_row(session, arena, insert, inserted, error);
    default:
        return number_on_client(session, arena, insert, inserted, error);
    }
}

bool inserting_can_number(Session *session, const char *table, const GPtrArray *key, Error **error)
{
    const DbProduct product = product_of(session);
    if (product == DB_POSTGRESQL || product == DB_MARIADB ||
        (product == DB_MYSQL && key->len == 1 && ((const Column *)key->pdata[0])->identity) ||
        (product == DB_SQLITE && session_exec(session, nullptr, "SELECT _rowid_ FROM %s LIMIT 0", table)))
        return true;
    error_set(error, ERROR_REFUSED, "this database cannot tell which keys it gives to new rows of %s", table);
    return error_hint(error, "A backout needs them. Put the key in the source, name another unique key of the source "
                             "with `key`, or say backout = false (--no-backout).");
}

/* Standard SQL cannot move a sequence on, so the given values must lie where it has been already. */
static bool check_identity_stays(Session *session, const char *table, const Column *column, const char *greatest,
                                 Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    int64_t is_beyond = 0;
    if (!session_int(session, &is_beyond, error, "SELECT 1 WHERE (%s) > (SELECT COALESCE(MAX(%s), 0) FROM %s)",
                     greatest, session_quote(session, arena, column->name), table))
        return false;
    if (!is_beyond)
        return true;
    error_set(error, ERROR_REFUSED, "standard SQL has no way to, so later inserts would meet these rows");
    return error_hint(error, "Leave that column out of the source, or use the database's own dialect if it has one.");
}

/* The other databases do this by themselves. */
bool inserting_advance_identity(Session *session, const char *table, const Column *column, const char *greatest,
                                Error **error)
{
    if (product_of(session) == DB_OTHER)
        return check_identity_stays(session, table, column, greatest, error);
    if (product_of(session) != DB_POSTGRESQL)
        return true;
    g_autoptr(Arena) arena = arena_new();
    return session_exec(session, error,
                        "SELECT setval(seqrelid, CAST(least(bf_top, seqmax) AS bigint)) FROM pg_catalog.pg_sequence, "
                        "(%s) AS bf_q (bf_top) WHERE CASE WHEN bf_top IS NULL OR seqincrement < 0 OR seqrelid IS "
                        "DISTINCT FROM CAST(pg_get_serial_sequence(%s, %s) AS regclass) THEN false WHEN bf_top <= "
                        "pg_sequence_last_value(seqrelid) THEN false ELSE bf_top >= nextval(seqrelid) END",
                        greatest, bind_text(arena, table), bind_text(arena, column->name));
}

bool inserting_truncate(Session *session, const char *table, Error **error)
{
    return session_exec(session, error, "%s %s",
                        session_dialect(session)->single_writer ? "DELETE FROM" : "TRUNCATE TABLE", table);
}
