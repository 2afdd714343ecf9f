/* Any database with an ODBC driver. It gets standard SQL, and is asked on connecting which optional parts it has. */
#include "odbc/standard.h"
#include "sql/generic/generic.h"

#define READ_ONLY "SET TRANSACTION READ ONLY"
#define ANY_RELATION "(SELECT 1 AS a) AS b"

static const char *lock_named(Arena *arena, const char *alias, RowLock how)
{
    return arena_printf(arena, " FOR UPDATE OF %s %s", alias, how & LOCK_SKIPPING ? "SKIP LOCKED" : "NOWAIT");
}

static const char *lock_all([[maybe_unused]] Arena *arena, [[maybe_unused]] const char *alias, RowLock how)
{
    return how & LOCK_SKIPPING ? " FOR UPDATE SKIP LOCKED" : " FOR UPDATE NOWAIT";
}

/* Transactions are then serializable, and one thread does the work. */
static const char *lock_nothing([[maybe_unused]] Arena *arena, [[maybe_unused]] const char *alias,
                                [[maybe_unused]] RowLock how)
{
    return "";
}

static bool accepts(Db *db, const char *sql)
{
    g_autoptr(Rows) rows = db_query(db, sql, nullptr);
    return rows;
}

static void choose_locking(Db *db, Arena *arena, Dialect *dialect)
{
    const char *(*const ways[])(Arena *, const char *, RowLock) = {lock_named, lock_all};
    for (size_t i = 0; dialect->single_writer && i < G_N_ELEMENTS(ways); i++) {
        if (accepts(db, arena_printf(arena, "SELECT a FROM " ANY_RELATION "%s", ways[i](arena, "b", LOCK_SKIPPING)))) {
            dialect->lock = ways[i];
            dialect->single_writer = false;
        }
    }
}

/* The widest of the types that the driver lists. */
static const char *long_type(Db *db, DbQuestion question, const char *standard)
{
    constexpr int TYPE_NAME = 0;
    constexpr int TYPE_SIZE = 2;
    g_autoptr(Rows) types = db_ask(db, question, nullptr, nullptr, nullptr, nullptr);
    size_t widest = 0;
    for (size_t row = 0; types && row < rows_count(types); row++)
        widest = rows_int(types, row, TYPE_SIZE) > rows_int(types, widest, TYPE_SIZE) ? row : widest;
    return types && rows_count(types) ? g_intern_string(rows_text(types, widest, TYPE_NAME)) : standard;
}

static bool greet(Db *db, Dialect *dialect, [[maybe_unused]] SessionAccess access, Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    const DbTraits traits = db_traits(db, arena);
    if (!traits.has_transactions || !traits.quote)
        return error_set(error, ERROR_REFUSED, "the database has no %s, which batchfix needs",
                         traits.quote ? "transactions" : "quoted names");
    dialect->quote = traits.quote;
    dialect->syntax.backtick_names = traits.quote == '`';
    dialect->syntax.backslash_escapes = accepts(db, "SELECT '\\''");
    dialect->has_schemas = accepts(db, generic_introspection.current_schema);
    dialect->introspection = dialect->has_schemas ? &generic_introspection : &generic_schemaless_introspection;
    dialect->has_information_schema =
        accepts(db, "SELECT is_generated, collation_name FROM information_schema.columns WHERE 1 = 0");
    if (accepts(db, "SELECT is_identity FROM information_schema.columns WHERE 1 = 0"))
        dialect->identity_override = "OVERRIDING SYSTEM VALUE ";
    g_autoptr(Rows) kept = db_query(db, "SELECT 1 WHERE CAST(1e-40 AS NUMERIC) > 0", nullptr);
    dialect->has_unbounded_numeric = kept && rows_count(kept);
    if (accepts(db, "SELECT CURRENT_USER"))
        dialect->current_user = "CURRENT_USER";
    if (accepts(db, "EXPLAIN SELECT 1"))
        dialect->explain = "EXPLAIN ";
    dialect->text_type = long_type(db, ASK_LONG_TEXT_TYPES, "CLOB");
    dialect->bytes_type = long_type(db, ASK_LONG_BINARY_TYPES, "BLOB");
    choose_locking(db, arena, dialect);
    if (!db_begin(db, ISOLATION_READ_COMMITTED, error))
        return false;
    dialect->read_only = accepts(db, READ_ONLY) ? READ_ONLY : nullptr;
    /* A connection that was lost meanwhile would have seemed to lack all of these. */
    return db_end(db, false, error) && db_exec(db, "SELECT a FROM " ANY_RELATION, nullptr, error);
}

static const char *parameter(Arena *arena, const Value *value, [[maybe_unused]] Usage usage)
{
    return generic_operand(arena, nullptr, value);
}

/* A collation may overlook case, accents and closing blanks. REPLACE heeds the first two, and LIKE the last. */
static const char *same(Arena *arena, const Column *column, const char *a, const char *b)
{
    const char *exactly = "";
    if (column->family == TYPE_TEXT)
        exactly = arena_printf(arena,
                               " AND ((REPLACE(%s, %s, '#') LIKE '#' AND REPLACE(%s, %s, '#') LIKE '#')"
                               " OR (REPLACE(%s, '#', '#') LIKE '' AND REPLACE(%s, '#', '#') LIKE ''))",
                               a, b, b, a, a, b);
    return arena_printf(arena, "(CASE WHEN (%s = %s%s) OR (%s IS NULL AND %s IS NULL) THEN 1 ELSE 0 END = 1)", a, b,
                        exactly, a, b);
}

static const char *matching(Arena *arena, const Join *join, const char *what)
{
    return arena_printf(arena, "(SELECT %s FROM %s WHERE %s AND %s)", what, join->other, join->on, join->filter);
}

static const char *update_join([[maybe_unused]] Session *session, Arena *arena, const Join *join,
                               const GPtrArray *assignments)
{
    GPtrArray *looked_up = arena_list(arena);
    FOR_EACH (const Assignment, assignment, assignments) {
        /* All of batchfix's own columns are named so. Outside a subquery, a value takes its column's type. */
        const bool needs_other = join->table_leads || strstr(assignment->value, "bf_");
        g_ptr_array_add(looked_up,
                        dialect_assignment(arena, assignment->column,
                                           needs_other ? matching(arena, join, assignment->value) : assignment->value));
    }
    return arena_printf(arena, "UPDATE %s AS %s SET %s WHERE %s AND EXISTS %s", join->table, join->alias,
                        dialect_assignments(arena, looked_up, ""), join->table_leads ? join->filter : "1 = 1",
                        matching(arena, join, "1"));
}

/* The alias of a table that is deleted from is its own name. */
static const char *delete_join([[maybe_unused]] Session *session, Arena *arena, const Join *join,
                               [[maybe_unused]] const char *columns)
{
    return arena_printf(arena, "DELETE FROM %s WHERE EXISTS %s", join->table, matching(arena, join, "1"));
}

const Dialect generic_dialect = {
    .name = "generic",
    .codec = &generic_codec,
    .is_generic = true,
    .single_writer = true,
    .checks_row_by_row = true,
    .name_type = "VARCHAR(200)",
    .status_type = "VARCHAR(10)",
    .message_type = "VARCHAR(1000)",
    .serial_type = "BIGINT",
    .table_options = "",
    .stage_options = "",
    .view_options = "",
    .ordered_join = "JOIN",
    .identity_override = "",
    .explain = "",
    .now = CLIENT_CLOCK,
    .current_user = "NULL",
    .session_id = "NULL",
    .greet = greet,
    .parameter = parameter,
    .same = same,
    .lock = lock_nothing,
    .update_join = update_join,
    .delete_join = delete_join,
    .fill_stage = dialect_fill_by_window,
};
