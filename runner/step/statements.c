#include "step/statements.h"

#include <inttypes.h>

#include "sql/transfer.h"
#include "step/cascade.h"
#include "step/images.h"
#include "step/lock.h"

typedef struct {
    const Plan *plan;
    const Stage *stage;
    const char *field;
    GPtrArray *statements; /* unexpanded */
    bool per_key;
    const GPtrArray *sets; /* of a backout, whose statements see their key's images; else NULL */
} Script;

/* `columns` stand for one key's columns; NULL for a set-based script. `filter` is the condition on bf_seq for its keys.
 */
static GPtrArray *expand(const Script *script, const Session *session, Arena *arena, const GPtrArray *columns,
                         const char *filter, Error **error)
{
    ImageScope scope = {script->sets, script->stage, session, filter};
    const Names names = {.session = session,
                         .plan = script->plan,
                         .stage = columns ? script->stage : nullptr,
                         .columns = columns,
                         .batch = columns ? nullptr : stage_relation(script->stage, session, arena, filter),
                         .images = script->sets ? capture_resolve : nullptr,
                         .images_context = &scope};
    GPtrArray *expanded = arena_list(arena);
    FOR_EACH (const char, statement, script->statements) {
        const char *sql = names_expand(&names, arena, script->field, statement, error);
        if (!sql)
            return nullptr;
        g_ptr_array_add(expanded, (void *)sql);
    }
    return expanded;
}

static bool check_written_tables(Session *session, Arena *arena, const char *statement, Error **error)
{
    const GPtrArray *names = scanner_written_tables(arena, &session_dialect(session)->syntax, statement);
    FOR_EACH (const char, name, names) {
        const Table *table = catalog_find(session, arena, name, nullptr); /* it may be an alias */
        if (table && table->engine)
            return target_check_table(table, error);
    }
    return true;
}

static bool check_script(const Script *script, Session *session, Arena *arena, Error **error)
{
    const GPtrArray *columns = script->per_key ? stage_work_names(arena, stage_columns(script->stage, arena)) : nullptr;
    const GPtrArray *expanded = expand(script, session, arena, columns, "1 = 0", error);
    bool uses_batch = false;
    for (guint i = 0; expanded && i < expanded->len; i++) {
        uses_batch = uses_batch || scanner_mentions(&session_dialect(session)->syntax, expanded->pdata[i], "bf_k1");
        if (!check_written_tables(session, arena, expanded->pdata[i], error))
            return error_prefix(error, "%s", script->field);
    }
    if (!expanded || script->per_key || uses_batch)
        return expanded != nullptr;
    error_set(error, ERROR_REFUSED, "batch does not use :batch, so it would change the same rows for every batch");
    return error_hint(error, "Join its statements to :batch, the relation of the batch's keys.");
}

static bool run_all(Session *session, const GPtrArray *statements, Error **error)
{
    for (guint i = 0; statements && i < statements->len; i++) {
        if (!session_exec(session, error, "%s", (const char *)statements->pdata[i]))
            return false;
    }
    return statements != nullptr;
}

static bool loop_on_client(const Script *script, Batch *batch, const Keys *keys, const char *rest, Error **error)
{
    const GPtrArray *columns = stage_columns(script->stage, batch->arena), *types = stage_types(batch->arena, columns);
    g_autoptr(Rows) rows = transfer_select(batch->session, stage_work_names(batch->arena, columns), types, rest, error);
    for (size_t row = 0; rows && row < rows_count(rows); row++) {
        g_autoptr(Arena) arena = arena_new();
        GPtrArray *values = arena_list(arena);
        FOR_EACH (const Column, type, types)
            g_ptr_array_add(values,
                            (void *)transfer_operand(batch->session, arena, type, rows_value(rows, row, values->len)));
        const int64_t seq = keys_at(keys, script->sets ? keys->count - 1 - (int64_t)row : (int64_t)row);
        if (!run_all(
                batch->session,
                expand(script, batch->session, arena, values, arena_printf(arena, "bf_seq = %" PRId64, seq), error),
                error))
            return false;
    }
    return rows != nullptr;
}

static StepOutcome loop_over(const Script *script, Batch *batch, const Keys *keys, Error **error)
{
    Arena *arena = batch->arena;
    const Dialect *dialect = session_dialect(batch->session);
    const char *rest = arena_printf(arena, "FROM %s WHERE %s ORDER BY bf_seq%s", script->stage->source,
                                    keys_sql(arena, keys, "bf_seq"), script->sets ? " DESC" : "");
    const GPtrArray *names = stage_work_names(arena, stage_columns(script->stage, arena));
    GPtrArray *fields = arena_list(arena);
    FOR_EACH (const char, name, names)
        arena_add(arena, fields, "bf_key.%s", name);
    const GPtrArray *body = expand(script, batch->session, arena, fields, "bf_seq = bf_key.bf_seq", error);
    if (!body)
        return STEP_FAILED;
    const char *query = arena_printf(arena, "SELECT bf_seq, %s %s", arena_join(arena, names, ", "), rest);
    const char *loop =
        dialect->loop && !batch->memory->loops_on_client ? dialect->loop(arena, dialect, query, body) : nullptr;
    if (!loop)
        return step_outcome(loop_on_client(script, batch, keys, rest, error));
    if (session_exec(batch->session, error, "%s", loop))
        return STEP_DONE;
    if (!error_is(*error, ERROR_STATEMENT) || !session_can_guard(batch->session))
        return STEP_FAILED;
    /* Some statements work only outside a loop, and the others fail there with a plainer message. */
    batch->memory->loops_on_client = true;
    error_clear(error);
    return STEP_CAREFULLY;
}

static StepOutcome run_script(const Script *script, Batch *batch, const Keys *keys, Error **error)
{
    const StepOutcome outcome = script->per_key
                                    ? loop_over(script, batch, keys, error)
                                    : step_outcome(run_all(batch->session,
                                                           expand(script, batch->session, batch->arena, nullptr,
                                                                  keys_sql(batch->arena, keys, "bf_seq"), error),
                                                           error));
    if (outcome == STEP_FAILED && error_is(*error, ERROR_STATEMENT))
        error_prefix(error, "%s", script->field);
    return outcome;
}

/* Moves keys outside the batch's own count of what it has settled. That count goes into the counters with the doubt, as
 * a COMMIT would make those statuses last too, and comes out again with it. */
static bool move_aside(Batch *batch, const Keys *keys, KeyStatus from, KeyStatus to, const char *message, Error **error)
{
    Batch aside = *batch;
    aside.from = from;
    const int64_t sign = to == KEY_IN_DOUBT ? 1 : -1;
    aside.change = (Tally){.images = sign * batch->change.images};
    for (KeyStatus status = 0; status < KEY_STATUS_COUNT; status++)
        aside.change.of[status] = sign * batch->change.of[status];
    return batch_move(&aside, keys, to, message, error) && batch_write_counters(&aside, error);
}

/* Where the server cannot refuse a COMMIT, the keys are IN_DOUBT while the user's SQL runs. If that commits, it commits
 * this status with it, whatever then happens to this process. */
static StepOutcome run_watched(const Script *script, Batch *batch, const Keys *keys, Error **error)
{
    static const char doubt[] = "the plan's SQL ended the transaction on its own, so this key may be changed in part";
    if (session_can_guard(batch->session))
        return run_script(script, batch, keys, error);
    if (!move_aside(batch, keys, batch->from, KEY_IN_DOUBT, doubt, error) ||
        !session_exec(batch->session, error, "SAVEPOINT batchfix"))
        return STEP_FAILED;
    const StepOutcome outcome = run_script(script, batch, keys, error);
    if (outcome == STEP_FAILED && (error_is(*error, ERROR_CONTENTION) || error_is(*error, ERROR_CONNECTION)))
        return outcome;
    g_autoptr(Error) lost = nullptr;
    /* After an error, some servers take nothing but a rollback. */
    if (session_exec(batch->session, &lost, "%s SAVEPOINT batchfix", outcome == STEP_DONE ? "RELEASE" : "ROLLBACK TO"))
        return outcome == STEP_DONE ? step_outcome(move_aside(batch, keys, KEY_IN_DOUBT, batch->from, nullptr, error))
                                    : outcome;
    if (lost->class == ERROR_CONNECTION || lost->class == ERROR_CONTENTION)
        return step_outcome(error_move(error, &lost));
    error_clear(error);
    return batch_blame(batch, keys, KEY_IN_DOUBT, doubt);
}

static const char *default_on(const Fix *fix, const Session *session, const Table *table, GPtrArray **by, Error **error)
{
    *by = arena_list(fix->arena);
    FOR_EACH (const StageColumn, key, fix->stage->keys) {
        const Column *column = catalog_column(table, key->column->name, error);
        if (!column) {
            error_hint(error, "Say which of its rows belong to a key, as in on = \"account_id = :%s\".",
                       key->column->name);
            return nullptr;
        }
        g_ptr_array_add(*by, (void *)column);
    }
    return target_match(session, fix->arena, table, *by, stage_work_names(fix->arena, fix->stage->keys));
}

/* The first entry for a table narrows its capture to the columns that it names, and later ones widen it again. */
static bool choose_columns(Capture *capture, const PlanCapture *planned, Error **error)
{
    FOR_EACH (const char, name, planned->columns) {
        if (!catalog_column(capture->table, name, error))
            return false;
    }
    FOR_EACH (ImageColumn, image, capture->columns) {
        const Column *column = image->column;
        bool named = planned->columns->len == 0;
        FOR_EACH (const char, name, planned->columns)
            named = named || catalog_match_column(capture->table->columns, name) == column;
        if (image->role == ROLE_CHANGED && !named && !capture->is_listed)
            image->role = ROLE_CONTEXT;
        else if (image->role == ROLE_CONTEXT && named && !column->generated && !column->identity)
            image->role = ROLE_CHANGED;
    }
    capture->is_listed = true;
    return true;
}

static bool add_capture(Fix *fix, Session *session, const PlanCapture *planned, Error **error)
{
    const Table *table = catalog_find(session, fix->arena, planned->table, error);
    Capture *capture = table ? cascade_capture(fix, table, ROW_UPDATED | ROW_DELETED | ROW_INSERTED, error) : nullptr;
    if (!capture || !choose_columns(capture, planned, error))
        return false;
    const Names names = fix_names(fix, session);
    GPtrArray *by = nullptr;
    const char *on = planned->on ? names_expression(&names, fix->arena, "on", planned->on, error)
                                 : default_on(fix, session, capture->table, &by, error);
    return on && capture_add_route(fix->images, fix->arena,
                                   (Route){nullptr, capture, on, by && target_index(capture->table, by) ? by : nullptr,
                                           planned->on != nullptr});
}

static Script *read_script(Arena *arena, Session *session, Script script, const GPtrArray *texts, Error **error)
{
    Script *kept = arena_struct(arena, Script);
    *kept = script;
    kept->statements = names_split(session, arena, script.field, texts, error);
    return kept->statements && check_script(kept, session, arena, error) ? kept : nullptr;
}

static bool prepare(Fix *fix, Session *session, Error **error)
{
    const Plan *plan = fix->plan;
    const bool per_key = plan->action.kind == ACTION_EACH;
    fix->mode |= TRANSACTION_GUARDED;
    fix->details = read_script(fix->arena, session,
                               (Script){plan, fix->stage, per_key ? "each" : "batch", nullptr, per_key, nullptr},
                               plan->action.statements, error);
    if (!fix->details)
        return false;
    FOR_EACH (const PlanCapture, planned, plan->captures) {
        if (!add_capture(fix, session, planned, error))
            return error_prefix(error, "capture");
    }
    GPtrArray *sets = arena_list(fix->arena);
    g_ptr_array_add(sets, fix->images);
    Step backout;
    return cascade_follow(fix, session, error) &&
           (plan->backout != BACKOUT_SQL ||
            statements_backout_step(fix->arena, session, plan, fix->stage, sets, &backout, error));
}

static StepOutcome apply(const Fix *fix, Batch *batch, Error **error)
{
    Keys keys;
    /* The stronger lock keeps the application from adding children that the images would miss. */
    const RowLock how = fix->keeps_images ? LOCK_TO_DELETE : LOCK_TO_UPDATE;
    if (!lock_rows(fix, batch, how, &keys, error))
        return STEP_FAILED;
    if (keys.count == 0)
        return STEP_DONE;
    StepOutcome outcome = images_before(fix, batch, &keys, nullptr, how, error)
                              ? run_watched(fix->details, batch, &keys, error)
                              : STEP_FAILED;
    if (outcome == STEP_DONE)
        outcome = images_after(fix, batch, &keys, error);
    return outcome == STEP_DONE ? fix_finish(fix, batch, &keys, error) : outcome;
}

const Action statements_action = {.prepare = prepare, .apply = apply};

static StepOutcome apply_backout(const Step *step, Batch *batch, Error **error)
{
    Keys keys;
    if (!batch_verified_keys(batch, &keys, error))
        return STEP_FAILED;
    const StepOutcome outcome = keys.count ? run_watched(step->details, batch, &keys, error) : STEP_DONE;
    return outcome == STEP_DONE ? step_outcome(batch_move(batch, &keys, KEY_REVERTED, nullptr, error)) : outcome;
}

bool statements_backout_step(Arena *arena, Session *session, const Plan *plan, const Stage *stage,
                             const GPtrArray *sets, Step *step, Error **error)
{
    const Script *script = read_script(arena, session, (Script){plan, stage, "backout", nullptr, true, sets},
                                       plan->backout_statements, error);
    *step = (Step){apply_backout, script, TRANSACTION_BATCH | TRANSACTION_GUARDED, KEY_COMPLETED, KEY_CONFLICT, true};
    return script != nullptr;
}
