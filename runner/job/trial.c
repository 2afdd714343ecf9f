#include "job/trial.h"

#include "base/interrupt.h"
#include "base/text.h"
#include "engine/sifter.h"
#include "sql/transfer.h"
#include "sql/updating.h"
#include "step/conflict.h"
#include "step/move.h"

constexpr int MOST_ROWS_SHOWN = 200;

typedef struct {
    const Job *job;
    const Trial *trial;
    Rehearsal *rehearsal;
    StepMemory memory;
    int64_t orphans;     /* before any change */
    int64_t counting_us; /* spent on counting them, which a run does not do */
} Attempt;

static Batch new_batch(Attempt *attempt, KeyStatus from, Keys keys)
{
    const Job *job = attempt->job;
    return (Batch){.ledger = ledger_on(job->ledger, job->session),
                   .session = job->session,
                   .arena = job->arena,
                   .stage = job->stage,
                   .memory = &attempt->memory,
                   .from = from,
                   .keys = keys,
                   .held = keys_range(1, 0),
                   .blames = arena_list(job->arena)};
}

/* Checks what a commit would, and defers it again. A server without this statement is let off. */
static bool check_deferred(Session *session, Error **error)
{
    g_autoptr(Error) failure = nullptr;
    if (!session_send_later(session, "SAVEPOINT batchfix_deferred", error))
        return false;
    if (!session_exec(session, &failure, "SET CONSTRAINTS ALL IMMEDIATE") && failure->class != ERROR_STATEMENT)
        return error_move(error, &failure);
    return session_exec(session, error, "ROLLBACK TO SAVEPOINT batchfix_deferred");
}

static bool count_orphans(Attempt *attempt, int64_t *orphans, Error **error)
{
    const Fix *fix = attempt->trial->fix;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    if (fix->target.table)
        g_ptr_array_add(names, (void *)fix->target.table->name);
    FOR_EACH (const Capture, capture, fix->images->captures)
        g_ptr_array_add(names, (void *)capture->table->name);
    const int64_t began_at = g_get_monotonic_time();
    const bool counted = updating_count_orphans(attempt->job->session, names, orphans, error);
    attempt->counting_us += g_get_monotonic_time() - began_at;
    return counted;
}

static bool check_orphans(Attempt *attempt, Error **error)
{
    int64_t orphans = 0;
    return count_orphans(attempt, &orphans, error) &&
           (orphans <= attempt->orphans || error_set(error, ERROR_DATA, "23503 FOREIGN KEY constraint failed"));
}

typedef struct {
    Attempt *attempt;
    const Step *step;
} Checked;

static StepOutcome apply_and_check(const Step *step, Batch *batch, Error **error)
{
    const Checked *checked = step->details;
    if (interrupt_requested())
        return step_outcome(error_set(error, ERROR_STOPPED, "stopped during the rehearsal; nothing was changed"));
    const StepOutcome outcome = checked->step->apply(checked->step, batch, error);
    if (outcome != STEP_DONE)
        return outcome;
    return step_outcome(check_deferred(batch->session, error) && check_orphans(checked->attempt, error));
}

/* Keys that are locked keep their status. */
static bool settle(Attempt *attempt, const Step *step, Keys keys, Error **error)
{
    Step checking = *step;
    checking.apply = apply_and_check;
    checking.details = &(Checked){attempt, step};
    Batch batch = new_batch(attempt, step->from, keys);
    const StepOutcome outcome = sifter_apply(&(Sifter){.sizer.size = keys.count}, &checking, &batch, error);
    if (outcome == STEP_DONE || (*error && (*error)->class != ERROR_DATA && (*error)->class != ERROR_CONTENTION))
        return outcome == STEP_DONE;
    if (!*error)
        error_set(error, ERROR_FATAL, "a key could not be undone alone");
    (*error)->class = ERROR_FATAL;
    return error_prefix(error, "the server ended the rehearsal, and rolled it back");
}

static bool keys_in(Attempt *attempt, KeyStatus status, const Keys *among, Keys *found, Error **error)
{
    Batch batch = new_batch(attempt, status, *among);
    return batch_verified_keys(&batch, found, error);
}

static bool requeue(Attempt *attempt, Error **error)
{
    static const KeyStatus settled[] = {KEY_FAILED, KEY_SKIPPED, KEY_REVERTED};
    const Job *job = attempt->job;
    for (size_t i = 0; i < G_N_ELEMENTS(settled); i++) {
        const Step step = move_step(job->arena, settled[i], KEY_PENDING, nullptr, job->image_sets);
        if (job->tally.of[settled[i]] && !settle(attempt, &step, attempt->trial->keys, error))
            return false;
    }
    return true;
}

/* The first key goes alone and is not timed, since it pays for cold caches. */
static bool fix_sample(Attempt *attempt, Error **error)
{
    const Keys *keys = &attempt->trial->keys;
    const Step step = fix_step(attempt->trial->fix);
    const Keys timed = keys_slice(keys, keys->count > 1, keys->count - (keys->count > 1));
    if (keys->count > 1 && !settle(attempt, &step, keys_slice(keys, 0, 1), error))
        return false;
    const int64_t began_at = g_get_monotonic_time() - attempt->counting_us;
    const bool settled = settle(attempt, &step, timed, error);
    attempt->rehearsal->key_seconds =
        (double)(g_get_monotonic_time() - attempt->counting_us - began_at) / G_TIME_SPAN_SECOND / (double)timed.count;
    return settled;
}

static bool read_rows(const Attempt *attempt, const Keys *fixed, Error **error)
{
    const Job *job = attempt->job;
    Rehearsal *rehearsal = attempt->rehearsal;
    GPtrArray *sets = arena_list(job->arena);
    g_ptr_array_add(sets, attempt->trial->fix->images);
    if (!(rehearsal->rows = sample_read(job->session, job->arena, job->stage, sets, fixed, MOST_ROWS_SHOWN + 1, error)))
        return false;
    rehearsal->has_more_rows = rehearsal->rows->len > MOST_ROWS_SHOWN;
    g_ptr_array_set_size(rehearsal->rows, (gint)MIN(rehearsal->rows->len, MOST_ROWS_SHOWN));
    return true;
}

static bool revert_and_compare(Attempt *attempt, Keys keys, Error **error)
{
    Keys reverted;
    if (!settle(attempt, attempt->trial->backout, keys, error) ||
        !keys_in(attempt, KEY_REVERTED, &keys, &reverted, error))
        return false;
    Batch batch = new_batch(attempt, KEY_REVERTED, reverted);
    FOR_EACH (const Capture, capture, attempt->trial->fix->images->captures) {
        if (!conflict_find_unrestored(&batch, capture, &reverted, true, error))
            return false;
    }
    return batch_move_blamed(&batch, batch.blames, error);
}

/* Where keys can share a row, a key's before-image holds only until the next key is undone. */
static bool back_out_sample(Attempt *attempt, const Keys *fixed, Error **error)
{
    int64_t size = fixed->count;
    FOR_EACH (const Capture, capture, attempt->trial->fix->images->captures)
        size = capture->may_be_shared ? 1 : size;
    for (int64_t end = fixed->count; end > 0; end -= size) {
        if (!revert_and_compare(attempt, keys_slice(fixed, end - size, size), error))
            return false;
    }
    return true;
}

static void judge(const Attempt *attempt, KeyStatus status, RehearsedKey *key)
{
    static const RehearsedResult results[KEY_STATUS_COUNT] = {
        [KEY_PENDING] = REHEARSED_UNTRIED,    [KEY_COMPLETED] = REHEARSED_FIXED, [KEY_SKIPPED] = REHEARSED_SKIPPED,
        [KEY_FAILED] = REHEARSED_FAILED,      [KEY_IN_DOUBT] = REHEARSED_FAILED, [KEY_REVERTED] = REHEARSED_RESTORED,
        [KEY_CONFLICT] = REHEARSED_UNRESTORED};
    key->result = status == KEY_COMPLETED && attempt->trial->backout ? REHEARSED_UNTRIED : results[status];
    if (key->result == REHEARSED_RESTORED && !attempt->rehearsal->has_images)
        key->result = REHEARSED_UNCHECKED;
    if (key->result == REHEARSED_UNTRIED && !key->reason)
        key->reason = "another transaction has locked a row";
    attempt->rehearsal->counts[key->result]++;
}

static bool read_results(const Attempt *attempt, Error **error)
{
    const Job *job = attempt->job;
    Arena *arena = job->arena;
    const char *rest = arena_printf(arena, "FROM %s WHERE %s ORDER BY bf_seq", job->stage->source,
                                    keys_sql(arena, &attempt->trial->keys, "bf_seq"));
    g_autoptr(Rows) statuses = session_query(job->session, error, "SELECT bf_seq, bf_status, bf_error %s", rest);
    g_autoptr(Rows) labels = statuses ? transfer_select(job->session, stage_work_names(arena, job->stage->keys),
                                                        stage_types(arena, job->stage->keys), rest, error)
                                      : nullptr;
    for (size_t row = 0; labels && row < rows_count(labels); row++) {
        RehearsedKey *key = arena_struct(arena, RehearsedKey);
        *key = (RehearsedKey){.seq = rows_int(statuses, row, 0),
                              .label = stage_label_values(job->stage, arena, rows_value(labels, row, 0)),
                              .reason = arena_copy(arena, rows_text(statuses, row, 2))};
        KeyStatus status = KEY_PENDING;
        key_status_parse(rows_text(statuses, row, 1), &status);
        judge(attempt, status, key);
        g_ptr_array_add(attempt->rehearsal->keys, key);
    }
    return labels != nullptr;
}

static TransactionMode mode_of(const Trial *trial)
{
    const TransactionMode fixing = trial->fix->mode, backing_out = trial->backout ? trial->backout->mode : fixing;
    return ((fixing | backing_out) & ~TRANSACTION_KEYED) | (fixing & backing_out);
}

bool trial_run(const Job *job, const Trial *trial, Rehearsal *rehearsal, Error **error)
{
    Attempt attempt = {job, trial, rehearsal, {}, 0, 0};
    Keys fixed = keys_range(1, 0);
    const bool ok = session_begin(job->session, mode_of(trial), error) &&
                    count_orphans(&attempt, &attempt.orphans, error) && requeue(&attempt, error) &&
                    fix_sample(&attempt, error) && keys_in(&attempt, KEY_COMPLETED, &trial->keys, &fixed, error) &&
                    read_rows(&attempt, &fixed, error) &&
                    (!trial->backout || back_out_sample(&attempt, &fixed, error)) && read_results(&attempt, error);
    session_rollback(job->session);
    step_memory_clear(&attempt.memory);
    if (fixed.count == 0)
        rehearsal->key_seconds = 0;
    return ok;
}
