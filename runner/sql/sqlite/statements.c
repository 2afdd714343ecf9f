/* SQLite. A write transaction locks the whole database, so no row needs a lock of its own. */
#include <inttypes.h>

#include "sql/dialect.h"
#include "sql/updating.h"

extern const Introspection sqlite_introspection;
extern const Codec sqlite_codec;

static bool greet(Db *db, [[maybe_unused]] Dialect *dialect, SessionAccess access, Error **error)
{
    return access != SESSION_READER || db_exec(db, "PRAGMA query_only = ON", nullptr, error);
}

/* Writing changed pages to the file before COMMIT would lock readers out for the rest of a batch. */
static const char *switch_mode(Arena *arena, [[maybe_unused]] const Dialect *dialect, TransactionMode mode)
{
    return arena_printf(arena, "PRAGMA cache_spill = %s", mode & TRANSACTION_BATCH ? "OFF" : "ON");
}

static void begin(Arena *arena, [[maybe_unused]] const Dialect *dialect, TransactionMode mode, GPtrArray *statements)
{
    arena_add(arena, statements, mode & TRANSACTION_SNAPSHOT ? "BEGIN" : "BEGIN IMMEDIATE");
}

static void end(Arena *arena, [[maybe_unused]] const Dialect *dialect, [[maybe_unused]] TransactionMode mode,
                bool commit, GPtrArray *statements)
{
    arena_add(arena, statements, commit ? "COMMIT" : "ROLLBACK");
}

/* Bare text never equals a computed number; text with the affinity of a cast does. */
static const char *parameter(Arena *arena, const Value *value, [[maybe_unused]] Usage usage)
{
    if (value->kind == VALUE_DECIMAL)
        return arena_printf(arena, "(%s + 0)", bind_text(arena, value->data));
    const char *bound = bind_value(arena, value);
    return value->kind == VALUE_TEXT ? arena_printf(arena, "CAST(%s AS TEXT)", bound) : bound;
}

static const char *same(Arena *arena, [[maybe_unused]] const Column *column, const char *a, const char *b)
{
    return arena_printf(arena, "(%s IS %s COLLATE BINARY AND typeof(%s) = typeof(%s))", a, b, a, b);
}

static const char *lock([[maybe_unused]] Arena *arena, [[maybe_unused]] const char *alias, [[maybe_unused]] RowLock how)
{
    return "";
}

static const char *delete_join(Session *session, Arena *arena, const Join *join, const char *columns)
{
    /* Only a table with a primary key can lack a rowid. */
    columns = columns ? columns : arena_printf(arena, "%s._rowid_", join->alias);
    return arena_printf(arena, "DELETE FROM %s AS %s WHERE (%s) IN (SELECT %s FROM %s WHERE %s)", join->table,
                        join->alias, columns, columns, dialect_joined(session, arena, join), join->filter);
}

/* Window functions are slow here, and new rows number themselves. A generated THREAD_ID would shut applications with
 * an older SQLite out of the whole file. */
static bool fill_stage(Session *session, const StageFill *fill, int64_t *total, Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    return session_change(session, total, error, "INSERT INTO %s (thread_id, %s) SELECT 0, %s %s ORDER BY %s",
                          fill->stage, fill->columns, fill->values, fill->rest, fill->order) &&
           session_exec(session, error, "UPDATE %s SET thread_id = %s", fill->stage,
                        dialect_thread_id(arena, "seq", "/", *total, fill->partitions));
}

/* One statement changes one table. The first marks its keys with the time, by which the second finds them. */
static bool staged_update(Session *session, const StagedUpdate *update, int64_t *keys, Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    Join join = update->join;
    const char *mark = arena_printf(arena, "bf_at = %" PRId64, g_get_real_time());
    GPtrArray *sides = arena_list(arena), *copies = arena_list(arena);
    FOR_EACH (const StagedImage, image, update->images) {
        const char *old = arena_printf(arena, "%s.%s", join.alias, image->column);
        const guint n = sides->len;
        arena_add(arena, sides, ", %s AS bf_was%u, %s AS bf_is%u", old, n, image->value ? image->value : old, n);
        arena_add(arena, copies, ", %s = bf_was%u, %s = bf_is%u", image->before, n, image->after, n);
    }
    int64_t marked = 0;
    if (!session_change(session, &marked, error,
                        "UPDATE %s SET %s, %s%s FROM (SELECT bf_seq%s FROM %s WHERE %s) WHERE seq = bf_seq",
                        update->stage, update->outcome, mark, arena_join(arena, copies, ""),
                        arena_join(arena, sides, ""), dialect_joined(session, arena, &join), join.filter))
        return false;
    join.filter = arena_printf(arena, "%s AND %s", update->keys, mark);
    return session_change(session, keys, error, "%s",
                          updating_join(session, arena, &join, update->assignments, update->has_triggers)) &&
           (*keys == marked || error_set(error, ERROR_DATA, "a trigger kept the row from changing"));
}

const Dialect sqlite_dialect = {
    .name = "sqlite",
    .syntax = {.backtick_names = true, .bracket_names = true},
    .introspection = &sqlite_introspection,
    .codec = &sqlite_codec,
    /* A name in double quotes that matches no column would be taken as a string. */
    .quote = '`',
    .single_writer = true,
    .guards_commit = true, /* it has no procedures, and the user's own COMMIT is refused with the plan */
    .computes_after_image = true,
    .reserves_images = true,
    .name_type = "TEXT",
    .text_type = "TEXT",
    .status_type = "TEXT",
    .message_type = "TEXT",
    .serial_type = "INTEGER",
    .table_options = "",
    .stage_options = "",
    .view_options = "",
    .ordered_join = "CROSS JOIN",
    .identity_override = "",
    .explain = "EXPLAIN ",
    .now = "(CAST(round((julianday('now') - 2440587.5) * 86400000) AS INTEGER) * 1000)",
    .current_user = "NULL",
    .session_id = "NULL",
    .greet = greet,
    .switch_mode = switch_mode,
    .begin = begin,
    .end = end,
    .parameter = parameter,
    .same = same,
    .lock = lock,
    .update_join = dialect_update_from,
    .delete_join = delete_join,
    .fill_stage = fill_stage,
    .staged_update = staged_update,
};
