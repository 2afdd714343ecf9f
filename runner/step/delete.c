#include "step/delete.h"

#include "step/archive.h"
#include "step/cascade.h"
#include "step/images.h"
#include "step/lock.h"

typedef struct {
    const Table *archive; /* of the target */
    bool walks;           /* each batch images its rows, to keep them or to find their children */
} Deletion;

/* Routes along every foreign key from the child to a table that is listed already. */
static bool route_by_keys(Fix *fix, const Session *session, Capture *child, bool *found, Error **error)
{
    FOR_EACH (const ForeignKey, key, child->table->parents) {
        FOR_EACH (const Capture, parent, fix->images->captures) {
            /* A reference that the server sets to NULL does not make its row a child, unless nothing else does. */
            const bool owns = key->on_delete == REFERENCE_RESTRICT || key->on_delete == REFERENCE_CASCADE;
            if (!capture_is_parent(parent, key) || (parent == child && child != fix->images->captures->pdata[0]) ||
                (!owns && *found))
                continue;
            if (!cascade_add_route(fix, session, parent, child, key, error))
                return false;
            *found = true;
        }
    }
    return true;
}

/* A table of `delete.children`, and the one in whose list it stands. */
typedef struct {
    const PlanDelete *plan;
    Capture *capture;
    const Capture *parent;
} Listed;

static bool refuse_leaf(const Capture *leaf, const char *feature, Error **error)
{
    error_set(error, ERROR_REFUSED, "table \"%s\" has no primary key, so it cannot have %s", leaf->name, feature);
    return error_hint(error, "Give it one.");
}

static bool route_child(Fix *fix, const Session *session, const Listed *child, Error **error)
{
    if (child->plan->on) {
        const Names names = fix_names(fix, session);
        const char *on = names_expression(&names, fix->arena, "delete.children.on", child->plan->on, error);
        if (!on)
            return false;
        Route route = {child->parent, child->capture, on, nullptr, true};
        /* Found from each of a parent's several rows, a row would be imaged several times. */
        if (capture_route_is_by_key(&route, session))
            route.parent = fix->images->captures->pdata[0];
        if (child->capture->is_leaf && !capture_route_is_by_key(&route, session))
            return refuse_leaf(child->capture, "an `on` that names another table", error);
        return capture_add_route(fix->images, fix->arena, route);
    }
    bool found = false;
    if (!route_by_keys(fix, session, child->capture, &found, error) || found)
        return found;
    error_set(error, ERROR_REFUSED, "no foreign key leads from \"%s\" to \"%s\"", child->capture->name,
              child->parent->name);
    return error_hint(error, "Say which rows belong to a key, as in on = \"invoice_id = :id\".");
}

static bool list_children(Fix *fix, Session *session, Capture *root, Error **error)
{
    g_autoptr(GArray) listed = g_array_new(false, false, sizeof(Listed));
    g_array_append_vals(listed, &(Listed){&fix->plan->action.deletion, root, nullptr}, 1);
    for (guint i = 0; i < listed->len; i++) {
        const Listed parent = g_array_index(listed, Listed, i);
        parent.capture->is_listed = true;
        if (parent.capture->is_leaf && (parent.plan->archive || parent.plan->children->len))
            return refuse_leaf(parent.capture, "an archive or children", error);
        if (parent.plan->archive && !archive_attach(parent.capture, session, fix->arena, parent.plan->archive, error))
            return false;
        FOR_EACH (const PlanDelete, plan, parent.plan->children) {
            const Table *table = catalog_find(session, fix->arena, plan->table, error);
            const Listed child = {plan, table ? cascade_capture(fix, table, ROW_DELETED, error) : nullptr,
                                  parent.capture};
            if (!child.capture)
                return error_prefix(error, "delete.children");
            g_array_append_val(listed, child);
        }
    }
    for (guint i = 1; i < listed->len; i++) {
        if (!route_child(fix, session, &g_array_index(listed, Listed, i), error))
            return false;
    }
    return true;
}

static bool check_archived(const Fix *fix, Error **error)
{
    FOR_EACH (const Route, route, fix->images->routes) {
        const Capture *capture = route->capture;
        if (capture->changes == ROW_DELETED && !capture->is_listed) {
            error_set(error, ERROR_REFUSED, "the delete cascades to table \"%s\", which has no archive", capture->name);
            return error_hint(error, "List it in delete.children, with an archive of its own or archive = false.");
        }
    }
    return true;
}

static bool is_keyed(const Fix *fix)
{
    FOR_EACH (const Route, route, fix->images->routes) {
        if (!route->by || catalog_has_trigger(route->capture->table, TRIGGER_DELETE))
            return false;
    }
    return !catalog_has_trigger(fix->target.table, TRIGGER_DELETE);
}

static bool prepare(Fix *fix, Session *session, Error **error)
{
    const Plan *plan = fix->plan;
    const PlanDelete *planned = &plan->action.deletion;
    Deletion *deletion = fix->details = arena_struct(fix->arena, Deletion);
    deletion->walks = fix->keeps_images || planned->children->len;
    if (deletion->walks || planned->archive || plan->expect.max_deleted != PLAN_UNSET) {
        Capture *root = cascade_capture(fix, fix->target.table, ROW_DELETED, error);
        if (!root)
            return false;
        capture_add_route(fix->images, fix->arena, (Route){nullptr, root, fix->match, fix->target.key, false});
        if (!list_children(fix, session, root, error) || !cascade_follow(fix, session, error) ||
            (root->archive && !check_archived(fix, error)))
            return false;
        deletion->archive = root->archive;
    }
    fix->mode |= is_keyed(fix) ? TRANSACTION_KEYED : 0;
    return true;
}

static bool delete_leaves(const Fix *fix, Batch *batch, const Keys *keys, Error **error)
{
    FOR_EACH (const Route, route, fix->images->routes) {
        if (!route->capture->is_leaf || !route->capture->is_listed)
            continue;
        const Join join = images_join_leaf(fix, batch->session, batch->arena, route, keys);
        if (!batch_delete(batch, route->capture->table, &join, nullptr, error))
            return false;
    }
    return true;
}

/* Deletes what the plan lists, children first, and leaves the rest to the server's cascades. */
static bool delete_imaged(const Fix *fix, Batch *batch, const Keys *keys, const GPtrArray *rounds, Error **error)
{
    Arena *arena = batch->arena;
    const char *of_keys = keys_sql(arena, keys, "bf_seq");
    FOR_EACH (const Capture, capture, fix->images->captures) {
        if (capture->archive && !archive_copy_images(batch, capture, of_keys, error))
            return false;
    }
    if (!delete_leaves(fix, batch, keys, error))
        return false;
    for (guint i = fix->images->captures->len; i-- > 0;) {
        const Capture *capture = fix->images->captures->pdata[i];
        for (guint j = rounds->len; capture->is_listed && j-- > 0;) {
            const Round *round = rounds->pdata[j];
            if (round->capture != capture)
                continue;
            const Join join = capture_join(capture, batch->stage, batch->session, arena,
                                           arena_printf(arena, "%s AND bf_round = %d", of_keys, round->number));
            int64_t deleted = 0;
            if (!batch_delete(batch, capture->table, &join, &deleted, error))
                return false;
            /* A cascade may have taken some first, so what counts is that none is left. */
            int64_t left = 0;
            if (deleted != round->rows && !session_int(batch->session, &left, error, "SELECT count(*) FROM %s WHERE %s",
                                                       dialect_joined(batch->session, arena, &join), join.filter))
                return false;
            if (left)
                return fix_check_count(capture->table, round->rows, deleted, error);
        }
    }
    return true;
}

/* `filter` is NULL for keys whose rows are locked already. */
static StepOutcome delete_with_images(const Fix *fix, Batch *batch, const Keys *keys, const char *filter, Error **error)
{
    const GPtrArray *rounds = images_before(fix, batch, keys, filter, LOCK_TO_DELETE, error);
    if (!rounds)
        return STEP_FAILED;
    if (filter && (rounds->len == 0 || ((const Round *)rounds->pdata[0])->rows != keys->count))
        return STEP_CAREFULLY;
    return delete_imaged(fix, batch, keys, rounds, error) ? images_after(fix, batch, keys, error) : STEP_FAILED;
}

static StepOutcome delete_plainly(const Fix *fix, Batch *batch, const Keys *keys, const char *filter, Error **error)
{
    const Deletion *deletion = fix->details;
    const Target *target = &fix->target;
    const Join join = fix_join(fix, filter ? filter : keys_sql(batch->arena, keys, "bf_seq"));
    int64_t copied = keys->count, deleted = 0;
    if (deletion->archive && !archive_copy_rows(batch, target->table, deletion->archive, &join, &copied, error))
        return STEP_FAILED;
    if (copied == keys->count && !batch_delete(batch, target->table, &join, &deleted, error))
        return STEP_FAILED;
    if (filter && deleted != keys->count)
        return STEP_CAREFULLY;
    return step_outcome(fix_check_count(target->table, keys->count, deleted, error));
}

static StepOutcome apply(const Fix *fix, Batch *batch, Error **error)
{
    const Deletion *deletion = fix->details;
    Keys keys = batch->keys;
    const char *filter = fix_may_hurry(fix, batch) ? fix_hurried_filter(fix, batch) : nullptr;
    if (!filter && !lock_rows(fix, batch, LOCK_TO_DELETE, &keys, error))
        return STEP_FAILED;
    if (keys.count == 0)
        return STEP_DONE;
    const StepOutcome outcome =
        (deletion->walks ? delete_with_images : delete_plainly)(fix, batch, &keys, filter, error);
    return outcome == STEP_DONE ? fix_finish(fix, batch, &keys, error) : outcome;
}

const Action delete_action = {.prepare = prepare, .apply = apply};

bool delete_count_rows(const Fix *fix, const Ledger *ledger, int64_t total, int64_t *rows, Error **error)
{
    *rows = total;
    if (fix->images->routes->len <= 1)
        return true;
    g_autoptr(Arena) arena = arena_new();
    StepMemory memory = {};
    Batch batch = {
        *ledger, ledger->session, arena, fix->stage, &memory, .from = KEY_PENDING, .keys = keys_range(1, total)};
    bool ok = session_begin(batch.session, TRANSACTION_PLAIN, error) &&
              images_before(fix, &batch, &batch.keys, nullptr, LOCK_NONE, error);
    *rows = 0;
    FOR_EACH (const Capture, capture, fix->images->captures) {
        int64_t count = 0;
        ok = ok &&
             (capture->changes != ROW_DELETED ||
              session_int(batch.session, &count, error, "SELECT count(*) FROM (SELECT DISTINCT %s FROM %s) AS bf_all",
                          arena_join(arena, capture_key_names(capture, arena), ", "),
                          capture_store(capture, fix->stage, batch.session, arena)));
        *rows += count;
    }
    /* A keyless row that is reached in two ways counts twice, which errs on the safe side. */
    FOR_EACH (const Route, route, fix->images->routes) {
        int64_t count = 0;
        if (ok && route->capture->is_leaf) {
            const Join join = images_join_leaf(fix, batch.session, arena, route, &batch.keys);
            ok = session_int(batch.session, &count, error, "SELECT count(*) FROM %s WHERE %s",
                             dialect_joined(batch.session, arena, &join), join.filter);
        }
        *rows += count;
    }
    session_rollback(batch.session);
    return ok;
}
