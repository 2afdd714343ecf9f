#include "step/insert.h"

#include "source/data.h"
#include "sql/inserting.h"
#include "step/lock.h"

static bool check_truncate(const Table *table, Error **error)
{
    FOR_EACH (const ForeignKey, key, table->children) {
        if (g_strcmp0(key->child_schema, table->schema) == 0 && g_str_equal(key->child_table, table->name))
            continue;
        error_set(error, ERROR_REFUSED, "table \"%s\" cannot be truncated, because table \"%s\" refers to it",
                  table->name, key->child_table);
        return error_hint(error, "Use sync = { delete = true }, which keeps the rows that stay.");
    }
    return true;
}

static bool prepare(Fix *fix, Session *session, Error **error)
{
    const PlanAction *action = &fix->plan->action;
    const Table *table = fix->target.table;
    if (action->truncate && !check_truncate(table, error))
        return false;
    if (fix->stage->by_line && !catalog_identity(table)) {
        /* Only the database shows that these rows could not be found again. The run and its summary must say so. */
        ((Plan *)fix->plan)->backout = BACKOUT_NONE;
        fix->keeps_images = false;
    }
    fix->details =
        writing_prepare(fix, session, ROW_INSERTED | (action->kind == ACTION_UPSERT ? ROW_UPDATED : 0), error);
    return fix->details != nullptr;
}

static bool verify(const Fix *fix, Session *session, Error **error)
{
    return writing_verify(fix->details, session, error);
}

/* The batch's PENDING keys that no earlier key of their group holds back. */
static bool take_keys(const Fix *fix, Batch *batch, Keys *keys, Error **error)
{
    Fix without_rows = *fix;
    without_rows.target.table = nullptr;
    return lock_rows(&without_rows, batch, LOCK_NONE, keys, error);
}

static StepOutcome insert_new(const Fix *fix, Batch *batch, const Keys *keys, Keys *written, Error **error)
{
    /* Looking for existing rows is left until the server has refused one. */
    const bool hurries = fix_may_hurry(fix, batch) && fix->mode & TRANSACTION_KEYED;
    Keys existing = keys_range(1, 0);
    if (!hurries && !writing_find_rows(fix->details, batch, keys, &existing, error))
        return STEP_FAILED;
    if (existing.count && fix->stage->ordered && keys->count > 1)
        return STEP_SPLIT;
    *written = keys_without(batch->arena, keys, &existing);
    const char *message = arena_printf(
        batch->arena, "23505 duplicate key: table \"%s\" already has a row with this key", fix->target.table->name);
    return step_outcome(batch_move(batch, &existing, KEY_FAILED, message, error) &&
                        writing_insert(fix->details, batch, written, error));
}

static bool select_rows(const Fix *fix, Batch *batch, const Keys *keys, const char *prefix, const char *rest,
                        Keys *found, Error **error)
{
    const Join join = fix_join(fix, nullptr);
    *found = *keys;
    return keys->count == 0 ||
           batch_select(batch, found, error, "%sSELECT bf_seq FROM %s WHERE %s%s", prefix ? prefix : "",
                        dialect_joined(batch->session, batch->arena, &join), batch_filter(batch, keys), rest);
}

StepOutcome insert_or_update(const Fix *fix, const Writing *writing, Batch *batch, const Keys *keys, Keys *written,
                             Error **error)
{
    Arena *arena = batch->arena;
    const Dialect *dialect = session_dialect(batch->session);
    const char *lock = dialect->lock(arena, fix->target.table->alias, LOCK_TO_UPDATE | LOCK_SKIPPING);
    Keys existing, locked;
    if (!writing_find_rows(writing, batch, keys, &existing, error) ||
        !select_rows(fix, batch, &existing, dialect->skipping_prefix, lock, &locked, error))
        return STEP_FAILED;
    if (locked.count < existing.count && fix->stage->ordered && keys->count > 1)
        return STEP_SPLIT;
    Keys matching = locked;
    if (fix->where &&
        !select_rows(fix, batch, &locked, nullptr, arena_printf(arena, " AND %s", fix->where), &matching, error))
        return STEP_FAILED;
    const Keys missing = keys_without(arena, keys, &existing), skipped = keys_without(arena, &locked, &matching);
    const Keys left = keys_without(arena, &existing, &matching);
    *written = keys_without(arena, keys, &left);
    return step_outcome(batch_move(batch, &skipped, KEY_SKIPPED, "the row does not match where", error) &&
                        writing_update(writing, batch, &matching, error) &&
                        writing_insert(writing, batch, &missing, error));
}

static StepOutcome apply(const Fix *fix, Batch *batch, Error **error)
{
    Keys keys, written;
    if (!take_keys(fix, batch, &keys, error))
        return STEP_FAILED;
    const StepOutcome outcome = fix->plan->action.kind == ACTION_UPSERT
                                    ? insert_or_update(fix, fix->details, batch, &keys, &written, error)
                                    : insert_new(fix, batch, &keys, &written, error);
    /* The cause may be a row that was not looked for, or that the application has added since. */
    if (outcome == STEP_FAILED && error_is(*error, ERROR_DATA) && !batch->careful) {
        error_clear(error);
        return STEP_CAREFULLY;
    }
    return outcome == STEP_DONE && written.count ? fix_finish(fix, batch, &written, error) : outcome;
}

const Action insert_action = {.prepare = prepare, .verify = verify, .apply = apply};

bool insert_advance_identities(const Fix *fix, Session *session, Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    const Table *table = fix->target.table;
    const GPtrArray *types = stage_types(arena, stage_columns(fix->stage, arena));
    const GPtrArray *names = data_names(fix->stage, arena);
    for (guint i = 0; i < types->len; i++) {
        const Column *column = catalog_match_column(table->columns, ((const Column *)types->pdata[i])->name);
        const char *greatest =
            arena_printf(arena, "SELECT max(%s) FROM %s", (const char *)names->pdata[i], fix->stage->data);
        if (column && column->identity && column->family == TYPE_INTEGER &&
            !inserting_advance_identity(session, table->sql, column, greatest, error))
            return error_prefix(error, "cannot move the sequence of column \"%s\" past the source's values",
                                column->name);
    }
    return true;
}
