#include "step/lock.h"

#include <inttypes.h>

typedef struct {
    Keys gone, changed;
} Misses;

/* Reads the target without locking it. */
static bool find_misses(const Fix *fix, Batch *batch, const Keys *keys, Misses *misses, Error **error)
{
    Arena *arena = batch->arena;
    const Target *target = &fix->target;
    const char *absent =
        arena_printf(arena, "%s IS NULL", target_column(batch->session, arena, target->table, target->key->pdata[0]));
    g_autoptr(Rows) rows =
        session_query(batch->session, error,
                      "SELECT bf_seq, CASE WHEN %s THEN 1 ELSE 0 END FROM %s LEFT JOIN %s ON %s WHERE %s AND "
                      "CASE WHEN %s THEN 1 WHEN %s THEN 0 ELSE 1 END = 1",
                      absent, fix->stage->source, target_from(batch->session, arena, target->table, target->key),
                      fix->match, batch_filter(batch, keys), absent, fix->where ? fix->where : "1 = 1");
    if (!rows)
        return false;
    GArray *gone = g_array_new(false, false, sizeof(int64_t));
    for (size_t row = 0; row < rows_count(rows); row++) {
        const int64_t seq = rows_int(rows, row, 0);
        if (rows_int(rows, row, 1))
            g_array_append_val(gone, seq);
    }
    const Keys all = keys_of_rows(arena, rows);
    misses->gone = keys_of_array(arena, gone);
    misses->changed = keys_without(arena, &all, &misses->gone);
    return true;
}

static bool skip(Batch *batch, const Misses *misses, Error **error)
{
    const Keys gone = keys_without(batch->arena, &misses->gone, &batch->held);
    const Keys changed = keys_without(batch->arena, &misses->changed, &batch->held);
    return batch_move(batch, &gone, KEY_SKIPPED, "the row is gone", error) &&
           batch_move(batch, &changed, KEY_SKIPPED, "the row no longer matches where", error);
}

/* Finds the batch's keys that follow an unsettled key of their group which is not among `going`. A key that is held
 * back stays PENDING, so of all the keys before the batch the last that was not skipped tells enough. */
static bool find_held(Batch *batch, const Keys *going, Error **error)
{
    Arena *arena = batch->arena;
    const Stage *stage = batch->stage;
    int64_t previous = 0;
    return session_int(batch->session, &previous, error,
                       "SELECT seq FROM %s WHERE seq < %" PRId64 " AND status <> 'SKIPPED' ORDER BY seq DESC LIMIT 1",
                       stage->table, batch->keys.first) &&
           batch_select(
               batch, &batch->held, error,
               "SELECT bf_seq FROM (SELECT bf_group AS bf_stuck_group, min(seq) AS bf_stuck FROM %s WHERE seq BETWEEN %" PRId64
               " AND %" PRId64
               " AND status IN ('PENDING', 'FAILED', 'IN_DOUBT') AND NOT (%s) GROUP BY bf_group) AS bf_b "
               "JOIN %s AS bf_w ON bf_group = bf_stuck_group AND bf_seq > bf_stuck WHERE %s",
               stage->table, previous, batch->keys.last, keys_sql(arena, going, "seq"), stage->work,
               batch_filter(batch, &batch->keys));
}

static bool note_held(Batch *batch, Error **error)
{
    return batch->held.count == 0 ||
           session_exec(batch->session, error,
                        "UPDATE %s SET error = 'held back by an earlier key of its group' WHERE %s AND error IS NULL",
                        batch->stage->table, keys_sql(batch->arena, &batch->held, "seq"));
}

static bool lock_matching(const Fix *fix, Batch *batch, const Keys *wanted, RowLock how, Keys *locked, Misses *misses,
                          Error **error)
{
    Arena *arena = batch->arena;
    const Dialect *dialect = session_dialect(batch->session);
    const Join join = fix_join(fix, nullptr);
    /* A `where` that reads other rows must see them as they are once the lock is held, so it gets a later statement. */
    const bool checks_where = fix->where && fix->where_is_pure;
    if (!batch_select(batch, locked, error, "%sSELECT bf_seq FROM %s WHERE %s AND %s%s",
                      dialect->skipping_prefix ? dialect->skipping_prefix : "",
                      dialect_joined(batch->session, arena, &join), batch_filter(batch, wanted),
                      checks_where ? fix->where : "1 = 1", dialect->lock(arena, join.alias, how | LOCK_SKIPPING)))
        return false;
    const Keys doubtful = fix->where_is_pure ? keys_without(arena, wanted, locked) : *wanted;
    if (doubtful.count && !find_misses(fix, batch, &doubtful, misses, error))
        return false;
    *locked = keys_without(arena, locked, &misses->changed);
    return true;
}

bool lock_rows(const Fix *fix, Batch *batch, RowLock how, Keys *ready, Error **error)
{
    Arena *arena = batch->arena;
    const bool ordered = fix->stage->ordered;
    Misses misses = {keys_range(1, 0), keys_range(1, 0)};
    if (ordered && !find_held(batch, &batch->keys, error))
        return false;
    const Keys wanted = keys_without(arena, &batch->keys, &batch->held);
    if (!fix->target.table || wanted.count == 0) {
        if (!batch_verified_keys(batch, ready, error))
            return false;
    } else if (!lock_matching(fix, batch, &wanted, how, ready, &misses, error)) {
        return false;
    } else if (ordered && ready->count + misses.gone.count + misses.changed.count < wanted.count) {
        Keys busy = keys_without(arena, &wanted, ready);
        busy = keys_without(arena, &busy, &misses.gone);
        busy = keys_without(arena, &busy, &misses.changed);
        const Keys going = keys_without(arena, &wanted, &busy);
        if (!find_held(batch, &going, error))
            return false;
    }
    *ready = keys_without(arena, ready, &batch->held);
    return note_held(batch, error) && skip(batch, &misses, error);
}
