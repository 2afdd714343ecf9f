#include "sql/dialect.h"

#include <inttypes.h>

Assignment *dialect_assignment(Arena *arena, const char *column, const char *value)
{
    Assignment *assignment = arena_struct(arena, Assignment);
    *assignment = (Assignment){column, value};
    return assignment;
}

const char *dialect_assignments(Arena *arena, const GPtrArray *assignments, const char *prefix)
{
    GPtrArray *parts = arena_list(arena);
    FOR_EACH (const Assignment, assignment, assignments)
        arena_add(arena, parts, "%s%s = %s", prefix, assignment->column, assignment->value);
    return arena_join(arena, parts, ", ");
}

const char *dialect_table(const Session *session, Arena *arena, const char *table, const char *alias, const char *index)
{
    const Dialect *dialect = session_dialect(session);
    const char *hint =
        index && dialect->use_index ? dialect->use_index(arena, session_quote(session, arena, index)) : "";
    return arena_printf(arena, "%s AS %s%s", table, alias, hint);
}

const char *dialect_joined(const Session *session, Arena *arena, const Join *join)
{
    const char *table = dialect_table(session, arena, join->table, join->alias, join->index);
    return arena_printf(arena, "%s %s %s ON %s", join->table_leads ? table : join->other,
                        join->index ? session_dialect(session)->ordered_join : "JOIN",
                        join->table_leads ? join->other : table, join->on);
}

const char *dialect_update_from([[maybe_unused]] Session *session, Arena *arena, const Join *join,
                                const GPtrArray *assignments)
{
    return arena_printf(arena, "UPDATE %s AS %s SET %s FROM %s WHERE %s AND %s", join->table, join->alias,
                        dialect_assignments(arena, assignments, ""), join->other, join->on, join->filter);
}

const char *dialect_thread_id(Arena *arena, const char *seq, const char *divide, int64_t total, int64_t partitions)
{
    const int64_t shorter = total / partitions, longer_runs = total % partitions;
    return arena_printf(
        arena, "CASE WHEN %s <= %" PRId64 " THEN (%s - 1) %s %" PRId64 " ELSE (%s - %" PRId64 ") %s %" PRId64 " END",
        seq, longer_runs * (shorter + 1), seq, divide, shorter + 1, seq, longer_runs + 1, divide, MAX(shorter, 1));
}

bool dialect_fill_by_window(Session *session, const StageFill *fill, int64_t *total, Error **error)
{
    return session_change(session, total, error,
                          "INSERT INTO %s (seq, thread_id, %s) "
                          "SELECT row_number() OVER (ORDER BY %s), ntile(%" PRId64 ") OVER (ORDER BY %s) - 1, %s %s",
                          fill->stage, fill->columns, fill->order, fill->partitions, fill->order, fill->values,
                          fill->rest);
}
