#include "step/restore.h"

#include "source/target.h"
#include "sql/inserting.h"
#include "sql/updating.h"
#include "step/archive.h"
#include "step/conflict.h"

/* One capture's part in a batch's backout. */
typedef struct {
    Batch *batch;
    const ImageSet *set;
    const Capture *capture;
    const Keys *keys;
} Part;

static Join join_changed(const Part *part, RowChange change)
{
    Batch *batch = part->batch;
    return capture_join(
        part->capture, batch->stage, batch->session, batch->arena,
        arena_printf(batch->arena, "%s AND bf_change = %d", keys_sql(batch->arena, part->keys, "bf_seq"), change));
}

static bool update_rows(const Part *part, const Join *join, const GPtrArray *assignments, Error **error)
{
    Session *session = part->batch->session;
    return assignments->len == 0 ||
           session_exec(session, error, "%s",
                        updating_join(session, part->batch->arena, join, assignments,
                                      catalog_has_trigger(part->capture->table, TRIGGER_UPDATE)));
}

static GPtrArray *old_values(const Capture *capture, const Session *session, Arena *arena)
{
    const Dialect *dialect = session_dialect(session);
    GPtrArray *assignments = arena_list(arena);
    FOR_EACH (const ImageColumn, image, capture->columns) {
        const char *now = target_column(session, arena, capture->table, image->column), *value = image->before;
        if (image->role == ROLE_CHANGED)
            value = arena_printf(arena, "CASE WHEN %s THEN %s ELSE %s END",
                                 dialect->same(arena, image->column, image->before, image->after), now, image->before);
        else if (image->role == ROLE_STAMP)
            value = arena_printf(arena, "CASE WHEN %s THEN %s ELSE %s END",
                                 dialect->same(arena, image->column, now, image->after), image->before, now);
        else if (image->role != ROLE_WRITTEN)
            continue;
        g_ptr_array_add(assignments,
                        dialect_assignment(arena, session_quote(session, arena, image->column->name), value));
    }
    return assignments;
}

static bool restore_updated(const Part *part, Error **error)
{
    if (!(part->capture->changes & ROW_UPDATED))
        return true;
    const Join join = join_changed(part, ROW_UPDATED);
    return update_rows(part, &join, old_values(part->capture, part->batch->session, part->batch->arena), error);
}

/* Whether `key` leads to deleted rows of the part's capture or, `distance` on from it, of a later one. */
static bool leads_ahead(const Part *part, const ForeignKey *key, guint distance)
{
    guint place = 0;
    g_ptr_array_find(part->set->captures, part->capture, &place);
    for (guint i = place + distance; i < part->set->captures->len; i++) {
        const Capture *later = part->set->captures->pdata[i];
        if (later->changes & ROW_DELETED && capture_is_parent(later, key))
            return true;
    }
    return false;
}

/* Whether the column refers to rows that may come back only after its own. It then comes back as NULL at first. */
static bool refers_ahead(const Part *part, const Column *column)
{
    FOR_EACH (const ForeignKey, key, part->capture->table->parents) {
        if (column->nullable &&
            g_ptr_array_find_with_equal_func(key->child_columns, column->name, g_str_equal, nullptr) &&
            leads_ahead(part, key, !session_dialect(part->batch->session)->checks_row_by_row))
            return true;
    }
    return false;
}

static bool restore_deleted(const Part *part, Error **error)
{
    const Capture *capture = part->capture;
    if (!(capture->changes & ROW_DELETED))
        return true;
    Session *session = part->batch->session;
    Arena *arena = part->batch->arena;
    GPtrArray *names = arena_list(arena), *values = arena_list(arena);
    FOR_EACH (const ImageColumn, image, capture->columns) {
        if (!image->column->generated) {
            arena_add(arena, names, "%s", session_quote(session, arena, image->column->name));
            arena_add(arena, values, "%s", refers_ahead(part, image->column) ? "NULL" : image->before);
        }
    }
    const Join join = join_changed(part, ROW_DELETED);
    return session_exec(session, error, "%s %s (%s) %sSELECT %s FROM %s WHERE %s%s",
                        inserting_verb(session, catalog_has_trigger(capture->table, TRIGGER_INSERT)), join.table,
                        arena_join(arena, names, ", "), session_dialect(session)->identity_override,
                        arena_join(arena, values, ", "), join.other, join.filter,
                        capture->may_be_shared ? " ORDER BY bf_round" : "");
}

/* Sets what the insert left out, or what a trigger on it overrode. */
static bool complete_deleted(const Part *part, Error **error)
{
    const Capture *capture = part->capture;
    if (!(capture->changes & ROW_DELETED))
        return true;
    Session *session = part->batch->session;
    Arena *arena = part->batch->arena;
    const bool has_triggers = catalog_has_trigger(capture->table, TRIGGER_INSERT);
    GPtrArray *assignments = arena_list(arena), *different = arena_list(arena);
    FOR_EACH (const ImageColumn, image, capture->columns) {
        const Column *column = image->column;
        const bool may_differ = has_triggers || refers_ahead(part, column);
        if (image->role == ROLE_KEY || column->generated || column->identity || !(may_differ || column->auto_updated))
            continue;
        g_ptr_array_add(assignments,
                        dialect_assignment(arena, session_quote(session, arena, column->name), image->before));
        if (may_differ)
            arena_add(arena, different, "NOT %s",
                      session_dialect(session)->same(
                          arena, column, target_column(session, arena, capture->table, column), image->before));
    }
    Join join = join_changed(part, ROW_DELETED);
    join.filter = arena_printf(arena, "%s AND (%s)", join.filter, arena_join(arena, different, " OR "));
    /* Where triggers are only out of sight, the login may have been given no right to update. */
    int64_t differing = 0;
    return different->len == 0 || (session_int(session, &differing, error, "SELECT count(*) FROM %s WHERE %s",
                                               dialect_joined(session, arena, &join), join.filter) &&
                                   (differing == 0 || update_rows(part, &join, assignments, error)));
}

/* The condition that no row refers to an image's row. */
static const char *is_childless(const Part *part)
{
    Session *session = part->batch->session;
    Arena *arena = part->batch->arena;
    GPtrArray *conditions = arena_list(arena);
    FOR_EACH (const ForeignKey, key, part->capture->table->children) {
        GPtrArray *parts = arena_list(arena), *itself = arena_list(arena);
        FOR_EACH (const char, name, key->parent_columns) {
            const ImageColumn *referenced = capture_find_column(part->capture, name);
            const char *child = session_quote(session, arena, key->child_columns->pdata[parts->len]);
            arena_add(arena, parts, "%s = bf_child.%s", referenced ? referenced->after : "NULL", child);
            arena_add(arena, itself, "bf_child.%s = bf_child.%s", session_quote(session, arena, name), child);
        }
        if (g_strcmp0(key->child_schema, key->parent_schema) == 0 && g_str_equal(key->child_table, key->parent_table))
            arena_add(arena, parts, "CASE WHEN %s THEN 0 ELSE 1 END = 1", arena_join(arena, itself, " AND "));
        arena_add(arena, conditions, "(SELECT 1 FROM %s AS bf_child WHERE %s LIMIT 1) IS NULL",
                  session_qualify(session, arena, key->child_schema, key->child_table),
                  arena_join(arena, parts, " AND "));
    }
    return arena_join(arena, conditions, " AND ");
}

/* Deletes the inserted rows that nothing refers to, until no more become free. */
static bool remove_inserted(const Part *part, Error **error)
{
    const Capture *capture = part->capture;
    if (!(capture->changes & ROW_INSERTED))
        return true;
    Arena *arena = part->batch->arena;
    Join join = join_changed(part, ROW_INSERTED);
    const bool has_children = capture->table->children->len > 0;
    if (has_children) {
        /* DISTINCT makes it a table of its own, as a server may not read the table that it deletes from. */
        join.other = arena_printf(arena, "(SELECT DISTINCT %s FROM %s WHERE %s AND %s) AS bf_free",
                                  arena_join(arena, capture_key_names(capture, arena), ", "), join.other, join.filter,
                                  is_childless(part));
        join.filter = "1 = 1";
    }
    for (int64_t deleted = 1; deleted > 0; deleted *= has_children) {
        if (!batch_delete(part->batch, capture->table, &join, &deleted, error))
            return false;
    }
    return true;
}

/* An updated row may have taken a deleted one's unique value, so it goes first, unless it may have referred to a row
 * that is not back yet. */
static bool updates_wait(const Part *part)
{
    FOR_EACH (const ForeignKey, key, part->capture->table->parents) {
        if (leads_ahead(part, key, 0))
            return true;
    }
    return part->capture->changes == ROW_UPDATED;
}

static bool restore_rows(const Part *part, Error **error)
{
    return (updates_wait(part) || restore_updated(part, error)) && restore_deleted(part, error);
}

/* References that were cleared come back once every row is there again. */
static bool restore_references(const Part *part, Error **error)
{
    return (!updates_wait(part) || restore_updated(part, error)) && complete_deleted(part, error);
}

/* Inserted rows that only the restored ones referred to are free by now. */
static bool remove_remains(const Part *part, Error **error)
{
    return (part->capture->table->children->len == 0 || remove_inserted(part, error)) &&
           (!part->capture->archive || archive_remove(part->batch, part->capture, part->keys, error));
}

static StepOutcome check_restored(const Part *part, Error **error)
{
    const Capture *capture = part->capture;
    Batch *batch = part->batch;
    Keys stuck;
    if (capture->changes & ROW_INSERTED && capture->table->children->len) {
        const Join join = join_changed(part, ROW_INSERTED);
        if (!batch_select(batch, &stuck, error, "SELECT DISTINCT bf_seq FROM %s WHERE %s",
                          dialect_joined(batch->session, batch->arena, &join), join.filter))
            return STEP_FAILED;
        if (stuck.count)
            return batch_blame(
                batch, &stuck, KEY_CONFLICT,
                arena_printf(batch->arena, "a row that the fix added to \"%s\" has gained children", capture->name));
    }
    if (!catalog_has_trigger(capture->table, TRIGGER_INSERT | TRIGGER_UPDATE | TRIGGER_DELETE))
        return STEP_DONE;
    if (!conflict_find_unrestored(batch, capture, part->keys, false, error))
        return STEP_FAILED;
    return batch->blames->len ? STEP_BLAMED : STEP_DONE;
}

static StepOutcome restore_set(Batch *batch, const ImageSet *set, const Keys *keys, Error **error)
{
    static const struct {
        bool (*run)(const Part *part, Error **error);
        bool children_first;
    } passes[] = {{remove_inserted, true}, {restore_rows, false}, {restore_references, false}, {remove_remains, true}};
    const guint count = set->captures->len;
    for (size_t pass = 0; pass < G_N_ELEMENTS(passes); pass++) {
        for (guint i = 0; i < count; i++) {
            const Part part = {batch, set, set->captures->pdata[passes[pass].children_first ? count - 1 - i : i], keys};
            if (!passes[pass].run(&part, error))
                return STEP_FAILED;
        }
    }
    StepOutcome outcome = STEP_DONE;
    for (guint i = 0; outcome == STEP_DONE && i < count; i++)
        outcome = check_restored(&(Part){batch, set, set->captures->pdata[i], keys}, error);
    return outcome;
}

/* The run's only capture, if it is an update's in the staging table and no trigger can interfere. */
static const Capture *plain_update(const GPtrArray *sets)
{
    const ImageSet *set = sets->pdata[0];
    const Capture *capture = sets->len == 1 && set->captures->len == 1 ? set->captures->pdata[0] : nullptr;
    return capture && !capture->store && capture->changes == ROW_UPDATED &&
                   !catalog_has_trigger(capture->table, TRIGGER_UPDATE)
               ? capture
               : nullptr;
}

static bool restore_with_statuses(Batch *batch, const Capture *capture, Error **error)
{
    Arena *arena = batch->arena;
    GPtrArray *names = arena_list(arena);
    FOR_EACH (const ImageColumn, image, capture->columns)
        arena_add(arena, names, image->role == ROLE_KEY ? "%s" : "%s, %s", image->before, image->after);
    const char *filter = arena_printf(arena, "%s AND %s", batch_filter(batch, &batch->keys),
                                      conflict_still_fixed(capture, batch->session, arena));
    StagedUpdate update = {capture_join(capture, batch->stage, batch->session, arena, filter),
                           .work_columns = arena_join(arena, names, ", "),
                           .assignments = old_values(capture, batch->session, arena), .images = arena_list(arena)};
    int64_t restored = 0;
    return batch_update_with_statuses(batch, &update, KEY_REVERTED, ROW_NO_IMAGE, &restored, error);
}

static StepOutcome apply(const Step *step, Batch *batch, Error **error)
{
    const GPtrArray *sets = step->details;
    const Capture *plain = session_dialect(batch->session)->staged_update ? plain_update(sets) : nullptr;
    if (plain && !restore_with_statuses(batch, plain, error))
        return STEP_FAILED;
    if (batch->moved == batch->keys.count)
        return STEP_DONE;
    batch->verified = batch->verified && batch->moved == 0;
    Keys keys;
    if (!batch_verified_keys(batch, &keys, error))
        return STEP_FAILED;
    FOR_EACH (const ImageSet, set, sets) {
        FOR_EACH (const Capture, capture, set->captures) {
            if (keys.count && !conflict_find(batch, capture, &keys, error))
                return STEP_FAILED;
        }
    }
    StepOutcome outcome = STEP_DONE;
    for (guint i = sets->len; keys.count && outcome == STEP_DONE && i-- > 0;)
        outcome = restore_set(batch, sets->pdata[i], &keys, error);
    return outcome == STEP_DONE ? step_outcome(batch_move(batch, &keys, KEY_REVERTED, nullptr, error)) : outcome;
}

Step restore_step(const GPtrArray *sets)
{
    bool is_keyed = true;
    FOR_EACH (const ImageSet, set, sets) {
        FOR_EACH (const Capture, capture, set->captures)
            is_keyed = is_keyed && !capture->archive &&
                       !(capture->changes & ROW_INSERTED && capture->table->children->len) &&
                       !catalog_has_trigger(capture->table, TRIGGER_INSERT | TRIGGER_UPDATE | TRIGGER_DELETE);
    }
    return (Step){apply,         sets,         TRANSACTION_BATCH | (is_keyed ? TRANSACTION_KEYED : 0),
                  KEY_COMPLETED, KEY_CONFLICT, true};
}
