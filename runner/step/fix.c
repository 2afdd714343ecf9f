#include "step/fix.h"

#include "sql/transfer.h"
#include "step/delete.h"
#include "step/images.h"
#include "step/insert.h"
#include "step/limits.h"
#include "step/statements.h"
#include "step/sync.h"
#include "step/update.h"

static const Action *action_of(ActionKind kind)
{
    switch (kind) {
    case ACTION_UPDATE:
    case ACTION_UPDATE_CARRIED:
    case ACTION_UPDATE_LUA:
        return &update_action;
    case ACTION_DELETE:
        return &delete_action;
    case ACTION_INSERT:
    case ACTION_UPSERT:
        return &insert_action;
    case ACTION_SYNC:
        return &sync_action;
    case ACTION_EACH:
    case ACTION_BATCH:
        return &statements_action;
    default:
        return nullptr;
    }
}

Names fix_names(const Fix *fix, const Session *session)
{
    return (Names){.session = session, .plan = fix->plan, .stage = fix->stage};
}

Fix *fix_prepare(Arena *arena, Session *session, const Plan *plan, const Stage *stage, const Target *target,
                 int generation, Error **error)
{
    const Syntax *syntax = &session_dialect(session)->syntax;
    Fix *fix = arena_struct(arena, Fix);
    *fix = (Fix){arena,
                 plan,
                 stage,
                 *target,
                 action_of(plan->action.kind),
                 .where_is_pure = true,
                 .images = image_set_new(arena, generation),
                 .mode = TRANSACTION_BATCH};
    if (!fix->action) {
        error_set(error, ERROR_REFUSED, "the plan has no action");
        error_hint(error, "Add update, delete, insert, upsert, sync, each or batch. Only `audit` works without one.");
        return nullptr;
    }
    fix->keeps_images = plan->backout == BACKOUT_AUTOMATIC || plan->captures->len ||
                        (plan->guard && (strstr(plan->guard, ":before") || strstr(plan->guard, ":after")));
    if (target->table)
        fix->match = target_match(session, arena, target->table, target->key, stage_work_names(arena, stage->keys));
    if (plan->where) {
        const Names names = fix_names(fix, session);
        if (!(fix->where = names_expression(&names, arena, "where", plan->where, error)))
            return nullptr;
        fix->where_is_pure = scanner_is_pure(syntax, fix->where);
    }
    if (!fix->action->prepare(fix, session, error) || !limits_check(fix, session, error))
        return nullptr;
    if (!fix->where_is_pure || plan->guard)
        fix->mode &= ~TRANSACTION_KEYED;
    image_set_finish(fix->images, arena);
    return fix;
}

bool fix_create(const Fix *fix, Session *owner, Error **error)
{
    return image_set_create(fix->images, fix->stage, owner, error) &&
           (!fix->action->create || fix->action->create(fix, owner, error));
}

static const char *expand_guard(const Fix *fix, const Session *session, Arena *arena, const Keys *keys, Error **error)
{
    GPtrArray *sets = arena_list(arena);
    g_ptr_array_add(sets, fix->images);
    ImageScope scope = {sets, fix->stage, session, keys_sql(arena, keys, "bf_seq")};
    Names names = {.session = session, .plan = fix->plan, .images = capture_resolve, .images_context = &scope};
    names.batch = stage_relation(fix->stage, session, arena, scope.filter);
    return names_query(&names, arena, "guard", fix->plan->guard, error);
}

/* A guard's rows name keys by the key's own column names or, if it has just as many columns, by position. */
static bool verify_guard(Fix *fix, Session *session, Error **error)
{
    Arena *arena = fix->arena;
    const Keys none = keys_range(1, 0);
    const char *guard = expand_guard(fix, session, arena, &none, error);
    const GPtrArray *columns = guard ? transfer_describe(session, arena, guard, error) : nullptr;
    if (!columns)
        return guard ? error_prefix(error, "guard") : false;
    GPtrArray *parts = arena_list(arena);
    FOR_EACH (const StageColumn, key, fix->stage->keys) {
        const Column *column = catalog_match_column(columns, key->column->name);
        if (!column && columns->len == fix->stage->keys->len)
            column = columns->pdata[parts->len];
        if (!column) {
            error_set(error, ERROR_REFUSED, "guard does not return the key column \"%s\"", key->column->name);
            return error_hint(error, "Make it select the keys that must not be committed.");
        }
        arena_add(arena, parts, "bf_g.%s = %s", session_quote(session, arena, column->name), key->work);
    }
    fix->guard_match = arena_join(arena, parts, " AND ");
    return session_exec(session, error, "SELECT 1 FROM %s AS bf_w JOIN (%s) AS bf_g ON %s LIMIT 0", fix->stage->work,
                        guard, fix->guard_match) ||
           error_prefix(error, "guard");
}

bool fix_verify(Fix *fix, Session *session, Error **error)
{
    if (fix->where && fix->target.table && fix->stage->has_data) {
        const Join join = fix_join(fix, nullptr);
        if (!session_exec(session, error, "SELECT 1 FROM %s WHERE %s LIMIT 0",
                          dialect_joined(session, fix->arena, &join), fix->where)) {
            error_prefix(error, "where");
            return error_refuse(error);
        }
    }
    return ((!fix->action->verify || fix->action->verify(fix, session, error)) && images_verify(fix, session, error) &&
            (!fix->plan->guard || verify_guard(fix, session, error))) ||
           error_refuse(error);
}

static StepOutcome apply(const Step *step, Batch *batch, Error **error)
{
    const Fix *fix = step->details;
    return fix->action->apply(fix, batch, error);
}

Step fix_step(const Fix *fix)
{
    return (Step){apply, fix, fix->mode, KEY_PENDING, KEY_FAILED, false};
}

Join fix_join(const Fix *fix, const char *filter)
{
    const Table *table = fix->target.table;
    return (Join){table->sql, table->alias, target_index(table, fix->target.key), fix->stage->source, fix->match,
                  filter,     false};
}

bool fix_may_hurry(const Fix *fix, const Batch *batch)
{
    return !batch->careful && !session_dialect(batch->session)->is_generic && fix->where_is_pure &&
           !fix->stage->ordered && !fix->plan->guard;
}

const char *fix_hurried_filter(const Fix *fix, const Batch *batch)
{
    const char *filter = batch_filter(batch, &batch->keys);
    return fix->where ? arena_printf(batch->arena, "%s AND %s", filter, fix->where) : filter;
}

bool fix_check_count(const Table *table, int64_t meant, int64_t changed, Error **error)
{
    return changed == meant ||
           error_set(error, ERROR_DATA, "a trigger, rule or policy of table \"%s\" kept the row from changing",
                     table->name);
}

StepOutcome fix_guard(const Fix *fix, Batch *batch, const Keys *keys, Error **error)
{
    if (!fix->plan->guard)
        return STEP_DONE;
    const char *guard = expand_guard(fix, batch->session, batch->arena, keys, error);
    Keys caught;
    if (!guard || !batch_select(batch, &caught, error, "SELECT bf_seq FROM %s AS bf_w JOIN (%s) AS bf_g ON %s WHERE %s",
                                fix->stage->work, guard, fix->guard_match, keys_sql(batch->arena, keys, "bf_seq")))
        return STEP_FAILED;
    if (caught.count == 0)
        return STEP_DONE;
    /* In an ordered group, the keys after the first that is caught are held back, not at fault. */
    if (fix->stage->ordered && keys->count > 1)
        return STEP_SPLIT;
    return batch_blame(batch, &caught, KEY_FAILED, "the guard returned this key");
}

StepOutcome fix_finish(const Fix *fix, Batch *batch, const Keys *keys, Error **error)
{
    const StepOutcome guarded = fix_guard(fix, batch, keys, error);
    if (guarded != STEP_DONE)
        return guarded;
    return step_outcome((fix->keeps_images || images_clear(fix->images, batch, keys, error)) &&
                        batch_move(batch, keys, KEY_COMPLETED, nullptr, error));
}
