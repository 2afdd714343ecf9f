/* MariaDB, alone or as a node of a Galera cluster. */
#include "sql/mariadb/statements.h"

#include <inttypes.h>

extern const Introspection mariadb_introspection;
extern const Codec mariadb_codec;

Rows *mariadb_ask_server(Db *db, Dialect *dialect, const char *question, Error **error)
{
    g_autofree char *query = g_strconcat(
        "SELECT ", question, ", @bf_mode := CONCAT(@@sql_mode, ',STRICT_ALL_TABLES'), CONNECTION_ID()", nullptr);
    Rows *server = db_query(db, query, error);
    if (!server)
        return nullptr;
    dialect->syntax.backslash_escapes = !strstr(rows_text(server, 0, 1), "NO_BACKSLASH_ESCAPES");
    /* All of a server's connections share these names. */
    g_snprintf(dialect->transaction_name, sizeof dialect->transaction_name, "batchfix%" PRId64, rows_int(server, 0, 2));
    return server;
}

static bool greet(Db *db, Dialect *dialect, SessionAccess access, Error **error)
{
    g_autoptr(Rows) server = mariadb_ask_server(db, dialect, "@@wsrep_on + 0", error);
    if (!server)
        return false;
    const bool in_cluster = rows_int(server, 0, 0);
    dialect->guards_commit = !in_cluster; /* Galera has no XA */
    g_autofree char *settings = g_strdup_printf(
        "SET SESSION sql_mode = @bf_mode, tx_isolation = 'READ-COMMITTED', tx_read_only = %d, sql_safe_updates = 0, "
        "in_predicate_conversion_threshold = 0, max_sort_length = 8192%s",
        access == SESSION_READER, in_cluster ? ", wsrep_sync_wait = 7" : "");
    return db_exec(db, settings, nullptr, error);
}

/* Users' own statements keep the server's way of assigning and of numbering a zero. */
static const char *switch_mode(Arena *arena, [[maybe_unused]] const Dialect *dialect, TransactionMode mode)
{
    const bool batch = mode & TRANSACTION_BATCH;
    return arena_printf(arena,
                        "SET SESSION innodb_lock_wait_timeout = %d, lock_wait_timeout = %d, "
                        "idle_transaction_timeout = %d, sql_mode = CONCAT(@bf_mode, '%s')",
                        batch ? 0 : 30, batch ? 1 : 60,
                        mode & (TRANSACTION_BATCH | TRANSACTION_LEDGER) ? SILENCE_LIMIT_SECONDS : 0,
                        mode & TRANSACTION_GUARDED ? "" : ",SIMULTANEOUS_ASSIGNMENT,NO_AUTO_VALUE_ON_ZERO");
}

static void begin(Arena *arena, const Dialect *dialect, TransactionMode mode, GPtrArray *statements)
{
    if (mode & TRANSACTION_SNAPSHOT) {
        arena_add(arena, statements, "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ");
        arena_add(arena, statements, "START TRANSACTION READ ONLY");
    } else if (mode & TRANSACTION_GUARDED) {
        arena_add(arena, statements, "XA START '%s'", dialect->transaction_name);
    } else {
        arena_add(arena, statements, "START TRANSACTION");
    }
}

static void end(Arena *arena, const Dialect *dialect, TransactionMode mode, bool commit, GPtrArray *statements)
{
    if (mode & TRANSACTION_GUARDED) {
        arena_add(arena, statements, "XA END '%s'", dialect->transaction_name);
        arena_add(arena, statements, commit ? "XA COMMIT '%s' ONE PHASE" : "XA ROLLBACK '%s'",
                  dialect->transaction_name);
    } else {
        arena_add(arena, statements, commit ? "COMMIT" : "ROLLBACK");
    }
}

/* Arithmetic on text is done in floating point, and a text column that is compared with a number matches loosely. */
static const char *parameter(Arena *arena, const Value *value, Usage usage)
{
    const bool is_numeral = value->kind == VALUE_INTEGER || value->kind == VALUE_DECIMAL;
    if (is_numeral && usage != USAGE_ARITHMETIC)
        return bind_text(arena, value->data);
    if (value->kind != VALUE_DECIMAL)
        return bind_value(arena, value);
    const char *point = strchr(value->data, '.');
    return arena_printf(arena, "CAST(%s AS DECIMAL(65, %zu))", bind_text(arena, value->data),
                        point ? strlen(point + 1) : 0);
}

static const char *same(Arena *arena, const Column *column, const char *a, const char *b)
{
    const bool collated = column->family == TYPE_TEXT || column->family == TYPE_ENUM || column->family == TYPE_OTHER;
    return arena_printf(arena, collated ? "(CAST(%s AS BINARY) <=> CAST(%s AS BINARY))" : "(%s <=> %s)", a, b);
}

static const char *lock([[maybe_unused]] Arena *arena, [[maybe_unused]] const char *alias, RowLock how)
{
    return how & LOCK_SKIPPING ? " FOR UPDATE SKIP LOCKED" : " FOR UPDATE";
}

static const char *use_index(Arena *arena, const char *quoted_index)
{
    return arena_printf(arena, " FORCE INDEX (%s)", quoted_index);
}

static const char *update_join(Session *session, Arena *arena, const Join *join, const GPtrArray *assignments)
{
    return arena_printf(arena, "UPDATE %s SET %s WHERE %s", dialect_joined(session, arena, join),
                        dialect_assignments(arena, assignments, arena_printf(arena, "%s.", join->alias)), join->filter);
}

static const char *delete_join(Session *session, Arena *arena, const Join *join, [[maybe_unused]] const char *columns)
{
    return arena_printf(arena, "DELETE %s FROM %s WHERE %s", join->alias, dialect_joined(session, arena, join),
                        join->filter);
}

bool mariadb_derive_thread_id(Session *session, const StageFill *fill, int64_t total, Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    return session_exec(session, error, "ALTER TABLE %s ADD thread_id INTEGER AS (%s) VIRTUAL", fill->stage,
                        dialect_thread_id(arena, "seq", "DIV", total, fill->partitions));
}

/* Window functions go through a temporary table here, so a variable numbers the rows. */
static bool fill_stage(Session *session, const StageFill *fill, int64_t *total, Error **error)
{
    return session_exec(session, error, "SET @bf_seq = 0") &&
           session_change(session, total, error,
                          "SET STATEMENT unique_checks = 0, foreign_key_checks = 0 FOR "
                          "INSERT INTO %s (seq, %s) SELECT @bf_seq := @bf_seq + 1, %s %s ORDER BY %s",
                          fill->stage, fill->columns, fill->values, fill->rest, fill->order) &&
           mariadb_derive_thread_id(session, fill, *total, error);
}

static bool staged_update(Session *session, const StagedUpdate *update, int64_t *keys, Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    const Join *join = &update->join;
    GPtrArray *staged = arena_list(arena);
    arena_add(arena, staged, "%s", update->outcome_in_view);
    FOR_EACH (const StagedImage, image, update->images) {
        const char *old = arena_printf(arena, "%s.%s", join->alias, image->column);
        arena_add(arena, staged, "%s = %s, %s = %s", image->before, old, image->after,
                  image->value ? image->value : old);
    }
    if (!session_change(session, keys, error, "UPDATE %s SET %s, %s WHERE %s", dialect_joined(session, arena, join),
                        arena_join(arena, staged, ", "),
                        dialect_assignments(arena, update->assignments, arena_printf(arena, "%s.", join->alias)),
                        join->filter))
        return false;
    *keys /= 2; /* a row of the target and one of the staging table */
    return true;
}

static const char *loop(Arena *arena, const Dialect *dialect, const char *query, const GPtrArray *statements)
{
    static const char *const verbs[] = {"CALL",   "INSERT", "REPLACE", "UPDATE", "DELETE",
                                        "SELECT", "DO",     "SET",     nullptr};
    FOR_EACH (const char, statement, statements) {
        if (!g_strv_contains(verbs, scanner_verb(arena, &dialect->syntax, statement)))
            return nullptr;
    }
    return arena_printf(arena, "BEGIN NOT ATOMIC FOR bf_key IN (%s) DO %s; END FOR; END", query,
                        arena_join(arena, statements, "; "));
}

/* To 256 MB, unless the plan's `session` has chosen a size. */
#define RAISED(size)                                                                                                   \
    size " = CAST(IF(@@" size " = @@GLOBAL." size ", GREATEST(@@" size ", 268435456), @@" size ") AS UNSIGNED)"

const Dialect mariadb_dialect = {
    .name = "mariadb",
    .syntax = {.backslash_escapes = true, .hash_comments = true, .backtick_names = true},
    .introspection = &mariadb_introspection,
    .codec = &mariadb_codec,
    .quote = '`',
    .has_schemas = true,
    .checks_row_by_row = true,
    .computes_after_image = true,
    .reserves_images = true,
    .derives_thread_id = true,
    .name_type = "VARCHAR(200) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin",
    .text_type = "LONGTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin",
    .status_type = "ENUM(%s)",
    .message_type = "VARCHAR(1000) CHARACTER SET utf8mb4",
    .serial_type = "BIGINT",
    .primary_index = "PRIMARY",
    /* Every look-up is by primary key, and recounting a growing table would take a core from the work. */
    .table_options = " ENGINE = InnoDB STATS_AUTO_RECALC = 0",
    .stage_options = " ENGINE = InnoDB STATS_AUTO_RECALC = 0",
    .view_options = "ALGORITHM = MERGE SQL SECURITY INVOKER ",
    .ordered_join = "STRAIGHT_JOIN",
    .identity_override = "",
    .explain = "EXPLAIN ",
    .now = "TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6))",
    .current_user = "CURRENT_USER()",
    .session_id = "CONNECTION_ID()",
    .greet = greet,
    .switch_mode = switch_mode,
    .begin = begin,
    .end = end,
    .parameter = parameter,
    .same = same,
    .lock = lock,
    /* With a timeout of 0, the server rolls the whole transaction back at the first row that it should skip. */
    .skipping_prefix = "SET STATEMENT innodb_lock_wait_timeout = 1 FOR ",
    /* The default of 16 MB holds under a million keys, and on disk they take twenty times as long. */
    .make_room = "SET " RAISED("tmp_table_size") ", " RAISED("max_heap_table_size"),
    .use_index = use_index,
    .update_join = update_join,
    .delete_join = delete_join,
    .fill_stage = fill_stage,
    .staged_update = staged_update,
    .loop = loop,
};
