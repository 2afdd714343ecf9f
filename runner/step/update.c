#include "step/update.h"

#include "catalog/fit.h"
#include "sql/updating.h"
#include "step/computed.h"
#include "step/images.h"
#include "step/lock.h"

typedef struct {
    GPtrArray *columns;     /* that it writes */
    GPtrArray *assignments; /* for each of them */
    const Capture *capture; /* NULL without images */
    bool is_pure;
    bool has_triggers;
    bool is_computed; /* by Lua */
} Update;

static bool check_writable(const Fix *fix, const Column *column, Error **error)
{
    const Update *update = fix->details;
    const Table *table = fix->target.table;
    if (g_ptr_array_find(fix->target.key, column, nullptr)) {
        error_set(error, ERROR_REFUSED, "update changes the key column \"%s\"", column->name);
        return error_hint(error, "A key names its row before and after the fix. Choose another unique key with `key`.");
    }
    if (column->generated)
        return error_set(error, ERROR_REFUSED, "column \"%s\" is generated, so it cannot be updated", column->name);
    if (g_ptr_array_find(update->columns, column, nullptr))
        return error_set(error, ERROR_REFUSED, "update sets column \"%s\" twice", column->name);
    FOR_EACH (const ForeignKey, key, table->children) {
        if (fix->keeps_images && (key->on_update == REFERENCE_SET_NULL || key->on_update == REFERENCE_SET_DEFAULT) &&
            g_ptr_array_find_with_equal_func(key->parent_columns, column->name, g_str_equal, nullptr)) {
            error_set(error, ERROR_REFUSED,
                      "changing \"%s\" clears references in table \"%s\", which a backout would not restore",
                      column->name, key->child_table);
            return error_hint(error, "Use `batch` with a `capture` of both tables, or say backout = false.");
        }
    }
    return true;
}

static bool assign(Fix *fix, const Session *session, const char *name, const char *value, Error **error)
{
    Update *update = fix->details;
    const Column *column = catalog_column(fix->target.table, name, error);
    if (!column || !check_writable(fix, column, error))
        return false;
    if (!value)
        value = computed_assignment(fix, session, column, update->columns->len);
    update->is_pure =
        update->is_pure && scanner_is_pure(&session_dialect(session)->syntax, value) && !g_str_equal(value, "DEFAULT");
    g_ptr_array_add(update->columns, (void *)column);
    g_ptr_array_add(update->assignments,
                    dialect_assignment(fix->arena, session_quote(session, fix->arena, column->name), value));
    return true;
}

/* A server would round a parameter to suit the numeric column that it is assigned to. */
static bool check_parameter_fits(const Fix *fix, const PlanPair *pair, Error **error)
{
    const Column *column = catalog_match_column(fix->target.table->columns, pair->name);
    const char *text = g_strstrip(arena_printf(fix->arena, "%s", pair->text));
    if (!column || *text != ':' || (column->family != TYPE_INTEGER && column->family != TYPE_DECIMAL))
        return true;
    FOR_EACH (const PlanParameter, given, fix->plan->parameters) {
        Value value = given->value;
        if (g_str_equal(given->name, text + 1) && value.kind != VALUE_BOOLEAN &&
            !fit_value(fix->arena, column, &value, error)) {
            error_prefix(error, "update.%s: %s", pair->name, text);
            return error_refuse(error);
        }
    }
    return true;
}

static bool assign_all(Fix *fix, const Session *session, Error **error)
{
    const PlanAction *action = &fix->plan->action;
    const Names names = fix_names(fix, session);
    FOR_EACH (const PlanPair, pair, action->assignments) {
        const char *value =
            names_expression(&names, fix->arena, arena_printf(fix->arena, "update.%s", pair->name), pair->text, error);
        if (!value || !check_parameter_fits(fix, pair, error) ||
            !assign(fix, session, pair->name, g_ascii_strcasecmp(value, "(DEFAULT)") ? value : "DEFAULT", error))
            return false;
    }
    FOR_EACH (const char, name, action->sets) {
        if (!assign(fix, session, name, nullptr, error))
            return false;
    }
    if (action->kind != ACTION_UPDATE_CARRIED)
        return true;
    FOR_EACH (const StageColumn, carried, fix->stage->carried) {
        if (catalog_match_column(fix->target.table->columns, carried->column->name) &&
            !assign(fix, session, carried->column->name, carried->work, error))
            return false;
    }
    return ((const Update *)fix->details)->columns->len ||
           error_set(error, ERROR_REFUSED, "the source has no column of table \"%s\" beyond the key",
                     fix->target.table->name);
}

static void derive_capture(Fix *fix)
{
    Update *update = fix->details;
    const Table *table = fix->target.table;
    Capture *capture = capture_add(fix->images, fix->arena, table, fix->target.key, ROW_UPDATED, true);
    FOR_EACH (const Column, column, update->columns)
        capture_add_column(capture, fix->arena, column, update->is_computed ? ROLE_CHANGED : ROLE_WRITTEN);
    const GPtrArray *identity = catalog_identity(table);
    FOR_EACH (const Column, column, table->columns) {
        if (column->auto_updated || (identity && g_ptr_array_find((GPtrArray *)identity, column, nullptr)))
            capture_add_column(capture, fix->arena, column, column->auto_updated ? ROLE_STAMP : ROLE_CONTEXT);
    }
    capture_add_route(fix->images, fix->arena, (Route){nullptr, capture, fix->match, fix->target.key, false});
    update->capture = capture;
}

static bool prepare(Fix *fix, Session *session, Error **error)
{
    Update *update = fix->details = arena_struct(fix->arena, Update);
    *update = (Update){arena_list(fix->arena),
                       arena_list(fix->arena),
                       nullptr,
                       true,
                       catalog_has_trigger(fix->target.table, TRIGGER_UPDATE),
                       fix->plan->action.kind == ACTION_UPDATE_LUA};
    if (!assign_all(fix, session, error))
        return false;
    if (fix->keeps_images)
        derive_capture(fix);
    fix->mode |= update->is_pure && !update->has_triggers ? TRANSACTION_KEYED : 0;
    return true;
}

static bool create(const Fix *fix, Session *owner, Error **error)
{
    const Update *update = fix->details;
    return !update->is_computed || computed_create(fix, owner, update->columns, error);
}

static Join join_for(const Fix *fix, const Session *session, Arena *arena, const char *filter)
{
    Join join = fix_join(fix, filter);
    if (((const Update *)fix->details)->is_computed)
        join.other = computed_source(fix, session, arena);
    return join;
}

static bool verify(const Fix *fix, Session *session, Error **error)
{
    const Update *update = fix->details;
    const Join join = join_for(fix, session, fix->arena, "bf_seq < 0");
    /* EXPLAIN checks names, types and privileges, and fires no statement trigger. */
    return session_exec(session, error, "%s%s", session_dialect(session)->explain,
                        session_dialect(session)->update_join(session, fix->arena, &join, update->assignments)) ||
           error_prefix(error, "update");
}

/* Whether the after-images of the dialect's single statement are what the row then holds. */
static bool images_are_final(const Update *update, const Dialect *dialect)
{
    if (!update->capture)
        return true;
    bool has_stamps = false;
    FOR_EACH (const ImageColumn, image, update->capture->columns)
        has_stamps = has_stamps || image->role == ROLE_STAMP;
    return !update->has_triggers && (!dialect->computes_after_image || (update->is_pure && !has_stamps));
}

static bool update_with_statuses(const Fix *fix, Batch *batch, const char *filter, int64_t *updated, Error **error)
{
    const Update *update = fix->details;
    Arena *arena = batch->arena;
    GPtrArray *images = arena_list(arena), *names = stage_work_names(arena, stage_columns(fix->stage, arena));
    for (guint i = 0; update->capture && i < update->capture->columns->len; i++) {
        const ImageColumn *column = update->capture->columns->pdata[i];
        if (column->role == ROLE_KEY)
            continue;
        StagedImage *image = arena_struct(arena, StagedImage);
        *image = (StagedImage){session_quote(batch->session, arena, column->column->name), column->before,
                               column->after, nullptr};
        guint place = 0;
        if (update->is_pure && g_ptr_array_find(update->columns, column->column, &place))
            image->value = ((const Assignment *)update->assignments->pdata[place])->value;
        g_ptr_array_add(images, image);
    }
    if (update->is_computed)
        computed_add_names(arena, update->columns, names);
    const Join join = join_for(fix, batch->session, arena, filter);
    return batch_update_with_statuses(batch,
                                      &(StagedUpdate){join, .work_columns = arena_join(arena, names, ", "),
                                                      .assignments = update->assignments, .images = images,
                                                      .has_triggers = update->has_triggers},
                                      KEY_COMPLETED, update->capture ? ROW_UPDATED : ROW_NO_IMAGE, updated, error);
}

static StepOutcome update_locked(const Fix *fix, Batch *batch, const Keys *keys, bool in_one, Error **error)
{
    const Update *update = fix->details;
    const Dialect *dialect = session_dialect(batch->session);
    const char *filter = keys_sql(batch->arena, keys, "bf_seq");
    const Join join = join_for(fix, batch->session, batch->arena, filter);
    int64_t updated = 0;
    const bool changed = in_one ? update_with_statuses(fix, batch, filter, &updated, error)
                                : images_before(fix, batch, keys, nullptr, LOCK_NONE, error) &&
                                      session_change(batch->session, &updated, error, "%s",
                                                     updating_join(batch->session, batch->arena, &join,
                                                                   update->assignments, update->has_triggers));
    if (!changed || !fix_check_count(fix->target.table, keys->count, updated, error))
        return STEP_FAILED;
    const StepOutcome imaged =
        in_one && images_are_final(update, dialect) ? STEP_DONE : images_after(fix, batch, keys, error);
    if (imaged != STEP_DONE)
        return imaged;
    return in_one ? fix_guard(fix, batch, keys, error) : fix_finish(fix, batch, keys, error);
}

static StepOutcome apply(const Fix *fix, Batch *batch, Error **error)
{
    const Update *update = fix->details;
    const Dialect *dialect = session_dialect(batch->session);
    const bool in_one = dialect->staged_update && (!update->capture || !update->capture->store);
    if (in_one && fix_may_hurry(fix, batch) && update->is_pure && !update->is_computed && !update->has_triggers &&
        images_are_final(update, dialect)) {
        int64_t updated = 0;
        batch->takes_first_attempts = true;
        const bool ok = update_with_statuses(fix, batch, fix_hurried_filter(fix, batch), &updated, error);
        if (!ok || updated == batch->keys.count)
            return step_outcome(ok);
        batch->takes_first_attempts = batch->verified = false;
    }
    Keys keys;
    if (!lock_rows(fix, batch, LOCK_TO_UPDATE, &keys, error) ||
        (update->is_computed && keys.count && !computed_fill(fix, batch, update->columns, &keys, error)))
        return STEP_FAILED;
    const StepOutcome outcome = keys.count ? update_locked(fix, batch, &keys, in_one, error) : STEP_DONE;
    return outcome == STEP_DONE && update->is_computed ? step_outcome(computed_clear(fix, batch, &keys, error))
                                                       : outcome;
}

const Action update_action = {.prepare = prepare, .create = create, .verify = verify, .apply = apply};
