#include "step/sync.h"

#include "source/data.h"
#include "source/difference.h"
#include "step/delete.h"
#include "step/insert.h"
#include "step/lock.h"

typedef struct {
    const Writing *writing;
    ImageSet *written;      /* its capture alone, which is what a guard of the written keys reads */
    const char *is_same;    /* a row already has its carried values */
    GPtrArray *own_numbers; /* Assignments to the data table, by which a row keeps the numbers that it has */
    Fix *deletion;          /* a plain delete of the keys that the source lacks; NULL if there is none */
    const char *has_dependants;
    bool keeps_order; /* a batch must not reorder its deletes and its writes */
} Sync;

/* The condition that a cascade would take another row of the table along with this one; NULL if there is none. */
static const char *has_dependants(const Fix *fix, const Session *session)
{
    Arena *arena = fix->arena;
    const Table *table = fix->target.table;
    const Capture own = {.schema = table->schema, .name = table->name};
    GPtrArray *keys = arena_list(arena), *cascades = arena_list(arena);
    FOR_EACH (const Column, column, fix->target.key)
        arena_add(arena, keys, "bf_child.%s", session_quote(session, arena, column->name));
    FOR_EACH (const ForeignKey, key, table->parents) {
        if (!capture_is_parent(&own, key) || key->on_delete != REFERENCE_CASCADE)
            continue;
        GPtrArray *parts = arena_list(arena);
        FOR_EACH (const char, name, key->parent_columns)
            arena_add(arena, parts, "%s.%s = bf_child.%s", table->alias, session_quote(session, arena, name),
                      session_quote(session, arena, key->child_columns->pdata[parts->len]));
        arena_add(arena, cascades,
                  "EXISTS (SELECT 1 FROM %s AS bf_child WHERE %s AND CASE WHEN %s THEN 0 ELSE 1 END = 1)", table->sql,
                  arena_join(arena, parts, " AND "), target_match(session, arena, table, fix->target.key, keys));
    }
    return cascades->len ? arena_printf(arena, "(%s)", arena_join(arena, cascades, " OR ")) : nullptr;
}

static Fix *prepare_deletion(Fix *fix, Session *session, Error **error)
{
    Arena *arena = fix->arena;
    Plan *plan = arena_struct(arena, Plan);
    *plan = *fix->plan;
    plan->action.deletion = (PlanDelete){.children = arena_list(arena)};
    Fix *deletion = arena_struct(arena, Fix);
    *deletion = *fix;
    deletion->plan = plan;
    deletion->action = &delete_action;
    deletion->match = arena_printf(arena, "%s AND " DIFFERENCE_IS_EXTRA, fix->match);
    deletion->images = image_set_new(arena, fix->images->generation);
    if (!delete_action.prepare(deletion, session, error))
        return nullptr;
    image_set_finish(deletion->images, arena);
    g_ptr_array_extend(fix->images->captures, deletion->images->captures, nullptr, nullptr);
    g_ptr_array_extend(fix->images->routes, deletion->images->routes, nullptr, nullptr);
    return deletion;
}

static GPtrArray *own_numbers(const Fix *fix, const Session *session)
{
    Arena *arena = fix->arena;
    const Table *table = fix->target.table;
    const GPtrArray *carried = fix->stage->carried;
    GPtrArray *assignments = arena_list(arena);
    for (guint i = carried->len - fix->plan->numbers->len; i < carried->len; i++) {
        const StageColumn *number = carried->pdata[i];
        const Column *column = catalog_match_column(table->columns, number->column->name);
        if (column)
            g_ptr_array_add(assignments, dialect_assignment(arena, number->work,
                                                            arena_printf(arena, "coalesce(%s, %s)",
                                                                         target_column(session, arena, table, column),
                                                                         number->work)));
    }
    return assignments;
}

static bool prepare(Fix *fix, Session *session, Error **error)
{
    Arena *arena = fix->arena;
    const Table *table = fix->target.table;
    Sync *sync = fix->details = arena_struct(arena, Sync);
    sync->is_same = difference_all_same(session, arena, table, difference_columns(fix->plan, fix->stage, table, arena));
    sync->own_numbers = own_numbers(fix, session);
    sync->keeps_order = fix->stage->ordered || data_may_need_parents(fix->plan, table);
    sync->has_dependants = has_dependants(fix, session);
    if (fix->plan->action.sync_deletes && !(sync->deletion = prepare_deletion(fix, session, error)))
        return false;
    if (!(sync->writing = writing_prepare(fix, session, ROW_INSERTED | ROW_UPDATED, error)))
        return false;
    sync->written = image_set_new(arena, fix->images->generation);
    if (fix->keeps_images)
        g_ptr_array_add(sync->written->captures, fix->images->captures->pdata[fix->images->captures->len - 1]);
    if (!sync->deletion)
        return true;
    fix->mode &= sync->deletion->mode;
    /* A backout undoes the writes before the deletes, whose unique values they may have taken. */
    GPtrArray *captures = fix->images->captures;
    if (fix->keeps_images && !sync->keeps_order)
        g_ptr_array_insert(captures, 0, g_ptr_array_steal_index(captures, captures->len - 1));
    return true;
}

static bool verify(const Fix *fix, Session *session, Error **error)
{
    return writing_verify(((const Sync *)fix->details)->writing, session, error);
}

/* The source may keep such a dependant, under another parent. As without a cascade, the key fails, and gets a further
 * turn once the others have had theirs. */
static StepOutcome check_dependants(const Fix *fix, Batch *batch, const Keys *extra, Error **error)
{
    const char *condition = ((const Sync *)fix->details)->has_dependants;
    const Join join = fix_join(fix, nullptr);
    Keys parents = keys_range(1, 0);
    if (condition && !batch_select(batch, &parents, error, "SELECT bf_seq FROM %s WHERE %s AND %s AND %s",
                                   dialect_joined(batch->session, batch->arena, &join), batch_filter(batch, extra),
                                   fix->where ? fix->where : "1 = 1", condition))
        return STEP_FAILED;
    return parents.count ? batch_blame(batch, &parents, KEY_FAILED,
                                       "23503 a foreign key would delete other rows of the table along with this one")
                         : STEP_DONE;
}

static StepOutcome delete_extra(const Fix *fix, Fix deletion, Batch *batch, const Keys *extra, Error **error)
{
    const StepOutcome checked = check_dependants(fix, batch, extra, error);
    if (checked != STEP_DONE)
        return checked;
    deletion.guard_match = fix->guard_match;
    const Keys all = batch->keys, held = batch->held;
    batch->keys = *extra;
    const StepOutcome outcome = delete_action.apply(&deletion, batch, error);
    batch->keys = all;
    batch->held = held;
    return outcome;
}

static bool keep_own_numbers(const Fix *fix, Batch *batch, const Keys *keys, Error **error)
{
    const Sync *sync = fix->details;
    if (sync->own_numbers->len == 0)
        return true;
    Arena *arena = batch->arena;
    Session *session = batch->session;
    const char *rows = arena_printf(arena, "(%s AS bf_w JOIN %s ON %s)", fix->stage->work,
                                    target_from(session, arena, fix->target.table, nullptr), fix->match);
    const Join join = {fix->stage->data,          "bf_d", nullptr, rows, "bf_d.bf_line_id = bf_w.bf_row",
                       batch_filter(batch, keys), false};
    return session_exec(session, error, "%s",
                        session_dialect(session)->update_join(session, arena, &join, sync->own_numbers));
}

/* Locks the keys' rows, and takes out of `*keys` those that the application has brought into step meanwhile. */
static bool skip_same(const Fix *fix, Batch *batch, Keys *keys, Error **error)
{
    Arena *arena = batch->arena;
    const Join join = fix_join(fix, nullptr);
    const Dialect *dialect = session_dialect(batch->session);
    g_autoptr(Rows) locked =
        session_query(batch->session, error, "%sSELECT CASE WHEN %s THEN bf_seq ELSE 0 END FROM %s WHERE %s%s",
                      dialect->skipping_prefix ? dialect->skipping_prefix : "", ((const Sync *)fix->details)->is_same,
                      dialect_joined(batch->session, arena, &join), batch_filter(batch, keys),
                      dialect->lock(arena, join.alias, LOCK_TO_UPDATE | LOCK_SKIPPING));
    if (!locked)
        return false;
    const Keys marked = keys_of_rows(arena, locked), zero = keys_range(0, 0);
    const Keys same = keys_without(arena, &marked, &zero);
    *keys = keys_without(arena, keys, &same);
    return batch_move(batch, &same, KEY_SKIPPED, "the row agrees with the source by now", error);
}

/* A key that breaks a constraint on its own may be waiting for a unique value that a row to be deleted still holds. */
static bool awaits_deletes(const Fix *fix, Batch *batch, bool *awaits, Error **error)
{
    int64_t pending = 0;
    const bool may =
        ((const Sync *)fix->details)->deletion && batch->careful && batch->keys.count == 1 && !fix->stage->ordered;
    if (may && !session_int(batch->session, &pending, error,
                            "SELECT 1 FROM %s WHERE status = 'PENDING' AND " DIFFERENCE_IS_EXTRA " LIMIT 1",
                            fix->stage->table))
        return false;
    *awaits = pending;
    return true;
}

static bool is_duplicate(const Error *error)
{
    return g_str_equal(error->sqlstate, "23505") || g_str_equal(error->sqlstate, "23000");
}

static StepOutcome write_rows(const Fix *fix, Batch *batch, Keys keys, Error **error)
{
    const Sync *sync = fix->details;
    bool awaits = false;
    if (!skip_same(fix, batch, &keys, error) || !awaits_deletes(fix, batch, &awaits, error))
        return STEP_FAILED;
    if (keys.count == 0)
        return STEP_DONE;
    Keys written;
    const StepOutcome outcome = keep_own_numbers(fix, batch, &keys, error)
                                    ? insert_or_update(fix, sync->writing, batch, &keys, &written, error)
                                    : STEP_FAILED;
    /* The application may have added a row since it was looked for. */
    if (outcome == STEP_FAILED && error_is(*error, ERROR_DATA) && !batch->careful) {
        error_clear(error);
        return STEP_CAREFULLY;
    }
    if (outcome == STEP_FAILED && awaits && is_duplicate(*error))
        (*error)->class = ERROR_CONTENTION; /* which puts the key off to the end */
    Fix writes = *fix;
    writes.images = sync->written;
    return outcome == STEP_DONE && written.count ? fix_finish(&writes, batch, &written, error) : outcome;
}

/* Deletes go first, since they free unique values. */
static StepOutcome apply(const Fix *fix, Batch *batch, Error **error)
{
    const Sync *sync = fix->details;
    Fix without_rows = *fix;
    without_rows.target.table = nullptr;
    Keys keys, extra = keys_range(1, 0);
    if (!lock_rows(&without_rows, batch, LOCK_NONE, &keys, error) ||
        (sync->deletion && keys.count &&
         !batch_select(batch, &extra, error, "SELECT bf_seq FROM %s AS bf_w WHERE %s AND " DIFFERENCE_IS_EXTRA,
                       fix->stage->work, batch_filter(batch, &keys))))
        return STEP_FAILED;
    if (sync->keeps_order && extra.count && keys.count > 1)
        return STEP_SPLIT;
    const StepOutcome outcome =
        sync->deletion && extra.count ? delete_extra(fix, *sync->deletion, batch, &extra, error) : STEP_DONE;
    keys = keys_without(batch->arena, &keys, &extra);
    return outcome == STEP_DONE && keys.count ? write_rows(fix, batch, keys, error) : outcome;
}

const Action sync_action = {.prepare = prepare, .verify = verify, .apply = apply};

bool sync_count_deletes(const Fix *fix, const Ledger *ledger, int64_t total, int64_t *keys, int64_t *rows,
                        Error **error)
{
    const Fix *deletion = ((const Sync *)fix->details)->deletion;
    *keys = 0;
    if (deletion && !session_int(ledger->session, keys, error, "SELECT count(*) FROM %s WHERE " DIFFERENCE_IS_EXTRA,
                                 fix->stage->table))
        return false;
    *rows = *keys;
    return *keys == 0 || deletion->images->routes->len <= 1 || delete_count_rows(deletion, ledger, total, rows, error);
}
