#include "step/images.h"

#include <inttypes.h>

#include "step/strays.h"

/* How rows are found for a capture: `from` and `filter` make its table's rows visible, and `seq` is their key's. */
typedef struct {
    const char *seq, *from, *filter;
} Finder;

static const char *join_word(const Session *session, const Route *route)
{
    return route->by ? session_dialect(session)->ordered_join : "JOIN";
}

static Finder find_by_route(const Fix *fix, const Session *session, Arena *arena, const Route *route, const Keys *keys,
                            int parent_round)
{
    const Dialect *dialect = session_dialect(session);
    const Capture *parent = route->parent;
    const char *from = fix->stage->source, *seq = parent ? "bf_p.bf_seq" : "bf_w.bf_seq";
    const char *filter = keys_sql(arena, keys, seq);
    if (parent) {
        from = dialect_table(session, arena, capture_store(parent, fix->stage, session, arena), "bf_p",
                             dialect->primary_index);
        filter = arena_printf(arena, "%s AND bf_p.bf_round = %d", filter, parent_round);
    }
    if (parent && route->is_custom) {
        from = arena_printf(arena, "%s JOIN %s ON bf_p.bf_seq = bf_w.bf_seq", fix->stage->source, from);
        filter = arena_printf(arena, "%s AND %s", filter, keys_sql(arena, keys, "bf_w.bf_seq"));
        if (!capture_route_is_by_key(route, session)) {
            GPtrArray *names = capture_key_names(parent, arena);
            for (guint i = 0; i < names->len; i++)
                names->pdata[i] = arena_printf(arena, "bf_p.%s", (const char *)names->pdata[i]);
            from = arena_printf(arena, "%s JOIN %s ON %s", from, target_from(session, arena, parent->table, nullptr),
                                target_match(session, arena, parent->table, capture_key(parent, arena), names));
        }
    }
    return (Finder){seq,
                    arena_printf(arena, "%s %s %s ON %s", from, join_word(session, route),
                                 target_from(session, arena, route->capture->table, route->by), route->on),
                    filter};
}

static guint count_routes(const ImageSet *set, const Capture *capture)
{
    guint count = 0;
    FOR_EACH (const Route, route, set->routes)
        count += route->capture == capture;
    return count;
}

/* Adds images of one side: the after side is for rows that the step inserted. */
static bool add_images(Batch *batch, const Capture *capture, Finder finder, Round *round, bool may_be_there,
                       RowLock how, Error **error)
{
    Arena *arena = batch->arena;
    Session *session = batch->session;
    const bool after = round->number < 0;
    const char *store = capture_store(capture, batch->stage, session, arena);
    GPtrArray *names = arena_list(arena), *values = arena_list(arena), *same_row = arena_list(arena);
    FOR_EACH (const ImageColumn, image, capture->columns) {
        const char *value = target_column(session, arena, capture->table, image->column);
        arena_add(arena, names, "%s", after ? image->after : image->before);
        arena_add(arena, values, "%s", value);
        if (image->role == ROLE_KEY)
            arena_add(arena, same_row, "bf_x.%s = %s", image->before, value);
    }
    if (may_be_there) {
        finder.from = arena_printf(arena, "%s LEFT JOIN %s AS bf_x ON bf_x.bf_seq = %s AND %s", finder.from, store,
                                   finder.seq, arena_join(arena, same_row, " AND "));
        finder.filter = arena_printf(arena, "%s AND bf_x.bf_seq IS NULL", finder.filter);
    }
    /* A row counts as deleted until it is found again. */
    const RowChange change = after ? ROW_INSERTED : capture->changes & ROW_DELETED;
    if (!session_change(session, &round->rows, error,
                        "INSERT INTO %s (bf_seq, bf_round, bf_change, %s) SELECT %s, %d, %d, %s FROM %s WHERE %s%s",
                        store, arena_join(arena, names, ", "), finder.seq, round->number, change,
                        arena_join(arena, values, ", "), finder.from, finder.filter,
                        how ? session_dialect(session)->lock(arena, capture->table->alias, how) : ""))
        return false;
    batch->change.images += round->rows;
    return true;
}

static bool add_round(Batch *batch, GPtrArray *rounds, const Capture *capture, Finder finder, bool may_be_there,
                      RowLock how, Error **error)
{
    Round *round = arena_struct(batch->arena, Round);
    *round = (Round){capture, (int)rounds->len, 0};
    if (!add_images(batch, capture, finder, round, may_be_there, how, error))
        return false;
    if (round->rows > 0)
        g_ptr_array_add(rounds, round);
    return true;
}

/* Copies one side of the rows that are there into images that exist already. */
static bool copy_side(Batch *batch, const Capture *capture, const Keys *keys, bool after, Error **error)
{
    Arena *arena = batch->arena;
    Session *session = batch->session;
    const Dialect *dialect = session_dialect(session);
    GPtrArray *assignments = arena_list(arena), *names = arena_list(arena), *unchanged = arena_list(arena);
    FOR_EACH (const ImageColumn, image, capture->columns) {
        const char *value = target_column(session, arena, capture->table, image->column);
        if (image->role == ROLE_KEY)
            arena_add(arena, names, "bf_i.%s",
                      capture->store ? image->before
                                     : ((const StageColumn *)batch->stage->keys->pdata[names->len])->stored);
        else
            g_ptr_array_add(assignments, dialect_assignment(arena, after ? image->after : image->before, value));
        if (image->role == ROLE_CHANGED || image->role == ROLE_WRITTEN)
            arena_add(arena, unchanged, "%s",
                      image->role == ROLE_WRITTEN ? "1 = 0"
                                                  : dialect->same(arena, image->column, image->before, value));
    }
    arena_add(arena, unchanged, "1 = 1");
    const char *change = arena_printf(arena, "CASE WHEN %s THEN %d ELSE %d END", arena_join(arena, unchanged, " AND "),
                                      ROW_UNTOUCHED, ROW_UPDATED);
    if (after)
        g_ptr_array_add(assignments, dialect_assignment(arena, "bf_change", change));
    const GPtrArray *key = capture_key(capture, arena);
    const Join join = {capture_store(capture, batch->stage, session, arena),
                       "bf_i",
                       dialect->primary_index,
                       target_from(session, arena, capture->table, key),
                       target_match(session, arena, capture->table, key, names),
                       keys_sql(arena, keys, capture->store ? "bf_i.bf_seq" : "bf_i.seq"),
                       true};
    return session_exec(session, error, "%s", dialect->update_join(session, arena, &join, assignments));
}

/* A capture that the plan lists may never delete, so its children are imaged only once it has been seen to. */
static bool follows_children(const Batch *batch, const Capture *parent)
{
    return parent->changes == ROW_DELETED || batch->memory->has_seen_deletes;
}

static bool add_strays(const Fix *fix, Batch *batch, const Keys *keys, GPtrArray *rounds, RowLock how, Error **error)
{
    for (guint i = 0; batch->memory->strays && i < batch->memory->strays->len; i++) {
        const Stray *stray = batch->memory->strays->pdata[i];
        const Finder finder = {arena_printf(batch->arena, "%" PRId64, stray->seq),
                               target_from(batch->session, batch->arena, stray->capture->table, nullptr), stray->match};
        if (keys_contain(keys, stray->seq) && g_ptr_array_find(fix->images->captures, stray->capture, nullptr) &&
            !add_round(batch, rounds, stray->capture, finder, true, how, error))
            return false;
    }
    return true;
}

static bool follow_routes(const Fix *fix, Batch *batch, const Keys *keys, const Round *parent, const char *filter,
                          GPtrArray *rounds, RowLock how, Error **error)
{
    FOR_EACH (const Route, route, fix->images->routes) {
        const Capture *capture = route->capture;
        if (route->parent != (parent ? parent->capture : nullptr) || capture->is_leaf ||
            (parent && parent->number > 0 && capture_route_is_by_key(route, batch->session)))
            continue;
        Finder finder = find_by_route(fix, batch->session, batch->arena, route, keys, parent ? parent->number : 0);
        finder.filter = filter ? filter : finder.filter;
        if (capture->store
                ? !add_round(batch, rounds, capture, finder, count_routes(fix->images, capture) > 1, how, error)
                : !copy_side(batch, capture, keys, false, error))
            return false;
    }
    return true;
}

GPtrArray *images_before(const Fix *fix, Batch *batch, const Keys *keys, const char *filter, RowLock how, Error **error)
{
    GPtrArray *rounds = arena_list(batch->arena);
    if (!follow_routes(fix, batch, keys, nullptr, filter, rounds, how, error) ||
        !add_strays(fix, batch, keys, rounds, how, error))
        return nullptr;
    for (guint i = 0; i < rounds->len; i++) {
        const Round *round = rounds->pdata[i];
        if (follows_children(batch, round->capture) &&
            !follow_routes(fix, batch, keys, round, nullptr, rounds, how, error))
            return nullptr;
    }
    return rounds;
}

static bool has_children(const ImageSet *set, const Capture *capture)
{
    FOR_EACH (const Route, route, set->routes) {
        if (route->parent == capture)
            return true;
    }
    return capture->unfollowable != nullptr;
}

static StepOutcome notice_deletes(const Fix *fix, Batch *batch, const Capture *capture, const Keys *keys, Error **error)
{
    if (!has_children(fix->images, capture) || (follows_children(batch, capture) && !capture->unfollowable))
        return STEP_DONE;
    int64_t deleted = 0;
    if (!session_int(batch->session, &deleted, error, "SELECT count(*) FROM %s WHERE %s AND bf_change = %d",
                     capture_images(capture, fix->stage, batch->session, batch->arena),
                     keys_sql(batch->arena, keys, "bf_seq"), ROW_DELETED))
        return STEP_FAILED;
    if (deleted && capture->unfollowable) {
        error_set(error, ERROR_STATEMENT, "%s", capture->unfollowable->message);
        return step_outcome(error_hint(error, "%s", capture->unfollowable->hint));
    }
    batch->memory->has_seen_deletes |= deleted > 0;
    return deleted ? STEP_CAREFULLY : STEP_DONE;
}

static StepOutcome add_inserted(const Fix *fix, Batch *batch, const Capture *capture, const Keys *keys, Error **error)
{
    int64_t inserted = 0;
    FOR_EACH (const Route, route, fix->images->routes) {
        Round round = {capture, -1, 0};
        if (route->capture == capture && !route->parent &&
            !add_images(batch, capture, find_by_route(fix, batch->session, batch->arena, route, keys, 0), &round, true,
                        LOCK_NONE, error))
            return STEP_FAILED;
        inserted += round.rows;
    }
    return inserted ? strays_find(batch, capture, keys, error) : STEP_DONE;
}

/* A sync may follow the rows that it writes by another key than those that it deletes. */
static bool follows_alike(const Capture *a, const Capture *b, Arena *arena)
{
    const GPtrArray *one = capture_key(a, arena), *other = capture_key(b, arena);
    bool alike = capture_same_table(a, b) && one->len == other->len;
    for (guint i = 0; alike && i < one->len; i++)
        alike = g_str_equal(((const Column *)one->pdata[i])->name, ((const Column *)other->pdata[i])->name);
    return alike;
}

const char *images_of_table(const ImageSet *set, const Capture *capture, const Stage *stage, const Session *session,
                            Arena *arena, const char *filter)
{
    GPtrArray *selects = arena_list(arena);
    FOR_EACH (const Capture, other, set->captures) {
        if (!follows_alike(other, capture, arena))
            continue;
        const GPtrArray *own = capture_key_names(other, arena), *wanted = capture_key_names(capture, arena);
        GPtrArray *keys = arena_list(arena);
        FOR_EACH (const char, name, own)
            arena_add(arena, keys, "%s AS %s", name, (const char *)wanted->pdata[keys->len]);
        arena_add(arena, selects, "SELECT bf_seq, %s FROM %s WHERE %s", arena_join(arena, keys, ", "),
                  capture_images(other, stage, session, arena), filter);
    }
    return arena_join(arena, selects, " UNION ALL ");
}

/* Images are taken for a whole batch, so they could not tell apart what two keys did to one row. */
static StepOutcome check_overlap(const Fix *fix, Batch *batch, const Capture *capture, const Keys *keys, Error **error)
{
    Arena *arena = batch->arena;
    int64_t shared = 0;
    batch->may_share_rows = batch->may_share_rows || capture->may_be_shared;
    if (keys->count > 1 && capture->may_be_shared &&
        !session_int(
            batch->session, &shared, error,
            "SELECT 1 FROM (%s) AS bf_all GROUP BY %s HAVING min(bf_seq) <> max(bf_seq) LIMIT 1",
            images_of_table(fix->images, capture, fix->stage, batch->session, arena, keys_sql(arena, keys, "bf_seq")),
            arena_join(arena, capture_key_names(capture, arena), ", ")))
        return STEP_FAILED;
    return shared ? STEP_SPLIT : STEP_DONE;
}

StepOutcome images_after(const Fix *fix, Batch *batch, const Keys *keys, Error **error)
{
    StepOutcome outcome = STEP_DONE;
    for (guint i = 0; outcome == STEP_DONE && i < fix->images->captures->len; i++) {
        const Capture *capture = fix->images->captures->pdata[i];
        if (capture->changes & ROW_UPDATED)
            outcome = step_outcome(copy_side(batch, capture, keys, true, error));
        if (outcome == STEP_DONE && capture->changes & ROW_DELETED)
            outcome = notice_deletes(fix, batch, capture, keys, error);
        if (outcome == STEP_DONE && capture->changes & ROW_INSERTED)
            outcome = add_inserted(fix, batch, capture, keys, error);
        if (outcome == STEP_DONE)
            outcome = check_overlap(fix, batch, capture, keys, error);
    }
    return outcome;
}

bool images_clear(const ImageSet *set, Batch *batch, const Keys *keys, Error **error)
{
    Arena *arena = batch->arena;
    FOR_EACH (const Capture, capture, set->captures) {
        const char *store = capture_store(capture, batch->stage, batch->session, arena);
        int64_t removed = 0;
        if (capture->store ? !session_change(batch->session, &removed, error, "DELETE FROM %s WHERE %s", store,
                                             keys_sql(arena, keys, "bf_seq"))
                           : !session_exec(batch->session, error, "UPDATE %s SET bf_change = %d WHERE %s", store,
                                           ROW_NO_IMAGE, keys_sql(arena, keys, "seq")))
            return false;
        batch->change.images -= removed;
    }
    return true;
}

Join images_join_leaf(const Fix *fix, const Session *session, Arena *arena, const Route *route, const Keys *keys)
{
    const Table *table = route->capture->table;
    const char *parents = dialect_table(session, arena, capture_store(route->parent, fix->stage, session, arena),
                                        "bf_p", session_dialect(session)->primary_index);
    return (Join){table->sql,
                  table->alias,
                  route->by ? target_index(table, route->by) : nullptr,
                  route->is_custom
                      ? arena_printf(arena, "%s JOIN %s ON bf_p.bf_seq = bf_w.bf_seq AND bf_p.bf_round = 0",
                                     fix->stage->source, parents)
                      : parents,
                  route->on,
                  keys_sql(arena, keys, "bf_p.bf_seq"),
                  false};
}

/* The tables that batchfix's own statements insert into or update, in the fix or in its backout. */
static bool check_written_tables(const Fix *fix, Session *session, Error **error)
{
    const bool writes_target = fix->plan->action.statements->len == 0 && fix->plan->action.kind != ACTION_DELETE;
    if (writes_target && !target_check_writing(session, fix->target.table, error))
        return false;
    FOR_EACH (const Capture, capture, fix->images->captures) {
        if ((fix->plan->backout == BACKOUT_AUTOMATIC && !target_check_writing(session, capture->table, error)) ||
            (capture->archive && !target_check_writing(session, capture->archive, error)))
            return false;
    }
    return true;
}

bool images_verify(const Fix *fix, Session *session, Error **error)
{
    if (!check_written_tables(fix, session, error))
        return false;
    const Keys none = keys_range(1, 0);
    FOR_EACH (const Route, route, fix->images->routes) {
        if (!route->capture->store && !route->capture->is_leaf)
            continue;
        const Finder finder = find_by_route(fix, session, fix->arena, route, &none, 0);
        if (!session_exec(session, error, "SELECT 1 FROM %s WHERE %s LIMIT 0", finder.from, finder.filter))
            return error_prefix(error, "cannot image table \"%s\"", route->capture->name);
    }
    return true;
}
