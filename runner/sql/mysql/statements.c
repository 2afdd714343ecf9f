/* MySQL 8 and later: where it departs from MariaDB. */
#include "sql/mariadb/statements.h"

extern const Codec mysql_codec;

static bool greet(Db *db, Dialect *dialect, SessionAccess access, Error **error)
{
    g_autoptr(Rows) server = mariadb_ask_server(db, dialect, "@@version", error);
    if (!server)
        return false;
    if (g_ascii_strtoll(rows_text(server, 0, 0), nullptr, 10) < 8)
        return error_set(error, ERROR_REFUSED, "MySQL %s is too old: batchfix needs 8 or later",
                         rows_text(server, 0, 0));
    /* Lets procedures use temporary tables in an XA transaction. It takes a privilege, and old releases lack it. */
    db_exec(db, "SET SESSION xa_detach_on_prepare = 0", nullptr, nullptr);
    g_autofree char *settings = g_strdup_printf(
        "SET SESSION sql_mode = @bf_mode, transaction_isolation = 'READ-COMMITTED', transaction_read_only = %d, "
        "sql_safe_updates = 0, max_sort_length = 8192, @bf_idle = @@wait_timeout",
        access == SESSION_READER);
    return db_exec(db, settings, nullptr, error);
}

/* A second is the shortest wait there is, so the statements below take their locks with NOWAIT first. */
static const char *switch_mode(Arena *arena, [[maybe_unused]] const Dialect *dialect, TransactionMode mode)
{
    const bool batch = mode & TRANSACTION_BATCH;
    return arena_printf(
        arena, "SET SESSION innodb_lock_wait_timeout = %d, lock_wait_timeout = %d, sql_mode = CONCAT(@bf_mode, '%s')",
        batch ? 1 : 30, batch ? 1 : 60, mode & TRANSACTION_GUARDED ? "" : ",NO_AUTO_VALUE_ON_ZERO");
}

/* The only limit on silence is the connection's, so it holds just as long as the transaction does. */
static void begin(Arena *arena, const Dialect *dialect, TransactionMode mode, GPtrArray *statements)
{
    if (mode & (TRANSACTION_BATCH | TRANSACTION_LEDGER))
        arena_add(arena, statements, "SET SESSION wait_timeout = %d, @bf_warning = 0", SILENCE_LIMIT_SECONDS);
    mariadb_dialect.begin(arena, dialect, mode, statements);
}

static void end(Arena *arena, const Dialect *dialect, TransactionMode mode, bool commit, GPtrArray *statements)
{
    mariadb_dialect.end(arena, dialect, mode, commit, statements);
    if (!commit)
        arena_add(arena, statements, "%s", dialect->keep_warning);
    if (mode & (TRANSACTION_BATCH | TRANSACTION_LEDGER))
        arena_add(arena, statements, "SET SESSION wait_timeout = @bf_idle");
}

static const char *lock(Arena *arena, const char *alias, RowLock how)
{
    return arena_printf(arena, " FOR UPDATE OF %s %s", alias, how & LOCK_SKIPPING ? "SKIP LOCKED" : "NOWAIT");
}

static const char *lock_joined(const Session *session, Arena *arena, const Join *join)
{
    return arena_printf(arena, "SELECT COUNT(*) FROM %s WHERE %s%s", dialect_joined(session, arena, join), join->filter,
                        lock(arena, join->alias, LOCK_TO_UPDATE));
}

/* A subquery may read the table that is being updated only from inside a derived table. */
static GPtrArray *shield_subqueries(const Session *session, Arena *arena, const GPtrArray *assignments)
{
    GPtrArray *shielded = arena_list(arena);
    FOR_EACH (const Assignment, assignment, assignments) {
        const char *value = assignment->value;
        if (scanner_mentions(&session_dialect(session)->syntax, value, "SELECT"))
            value = arena_printf(arena, "(SELECT bf_new FROM (SELECT %s AS bf_new) AS bf_shield)", value);
        g_ptr_array_add(shielded, dialect_assignment(arena, assignment->column, value));
    }
    return shielded;
}

/* Only in the first table of a join does an assignment see those before it. The others' new values are all computed
 * before any is stored, and a join to a target has the index that makes dialect_joined put it last. */
static const char *update_join(Session *session, Arena *arena, const Join *join, const GPtrArray *assignments)
{
    return mariadb_dialect.update_join(session, arena, join, shield_subqueries(session, arena, assignments));
}

static bool staged_update(Session *session, const StagedUpdate *update, int64_t *keys, Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    StagedUpdate adapted = *update;
    adapted.assignments = shield_subqueries(session, arena, update->assignments);
    return session_exec(session, error, "%s", lock_joined(session, arena, &update->join)) &&
           mariadb_dialect.staged_update(session, &adapted, keys, error);
}

static const char *delete_join(Session *session, Arena *arena, const Join *join, [[maybe_unused]] const char *columns)
{
    return arena_printf(arena, "DELETE %s FROM (%s) AS bf_locked STRAIGHT_JOIN %s WHERE %s", join->alias,
                        lock_joined(session, arena, join), dialect_joined(session, arena, join), join->filter);
}

static bool fill_stage(Session *session, const StageFill *fill, int64_t *total, Error **error)
{
    return session_change(session, total, error,
                          "INSERT INTO %s (seq, %s) SELECT row_number() OVER (ORDER BY %s), %s %s", fill->stage,
                          fill->columns, fill->order, fill->values, fill->rest) &&
           mariadb_derive_thread_id(session, fill, *total, error);
}

Dialect mysql_dialect(void)
{
    Dialect dialect = mariadb_dialect;
    dialect.name = "mysql";
    dialect.codec = &mysql_codec;
    dialect.guards_commit = true;
    dialect.name_type = "VARCHAR(200) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin";
    dialect.greet = greet;
    dialect.switch_mode = switch_mode;
    dialect.begin = begin;
    dialect.end = end;
    /* The driver cannot read MySQL's SHOW WARNINGS. */
    dialect.keep_warning = "GET DIAGNOSTICS CONDITION 1 @bf_warning = MYSQL_ERRNO";
    dialect.lock = lock;
    dialect.skipping_prefix = nullptr;
    dialect.update_join = update_join;
    dialect.delete_join = delete_join;
    dialect.fill_stage = fill_stage;
    dialect.staged_update = staged_update;
    dialect.loop = nullptr; /* it has compound statements only in stored programs */
    return dialect;
}
