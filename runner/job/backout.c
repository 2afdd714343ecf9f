#include "job/backout.h"

#include <inttypes.h>

#include "base/text.h"
#include "job/changes.h"
#include "job/summary.h"
#include "job/work.h"
#include "ledger/event.h"
#include "step/archive.h"
#include "step/images.h"
#include "step/restore.h"
#include "step/statements.h"

constexpr int SHARED_KEYS_AT_ONCE = 20000;

static bool refuse_lost_images(const Job *job, Error **error)
{
    error_set(error, ERROR_REFUSED, "images of run %" PRId64 " of \"%s\" are gone, so a backout could not be right",
              job->run->number, job->name);
    return error_hint(error, "Restore the tables batchfix_%" PRId64 "_* from a backup.", job->run->id);
}

static bool check_images_are_there(const Job *job, Error **error)
{
    Arena *arena = job->arena;
    const Stage *stage = job->stage;
    GPtrArray *counts = arena_list(arena);
    arena_add(arena, counts, "coalesce((SELECT sum(images) FROM %s WHERE run_id = %" PRId64 "), 0)",
              job->ledger->partition, job->run->id);
    FOR_EACH (const ImageSet, set, job->image_sets) {
        FOR_EACH (const Capture, capture, set->captures) {
            if (capture->store)
                arena_add(arena, counts, "(SELECT count(*) FROM %s)",
                          capture_store(capture, stage, job->session, arena));
        }
    }
    g_autoptr(Error) failure = nullptr;
    g_autoptr(Rows) rows = session_query(job->ledger->session, &failure,
                                         "SELECT %s, (SELECT count(*) FROM %s), (SELECT 1 FROM %s LIMIT 1)",
                                         arena_join(arena, counts, " - "), stage->table, stage->source);
    if (!rows && failure->class != ERROR_STATEMENT)
        return error_move(error, &failure);
    if (rows && rows_int(rows, 0, 0) <= 0 && rows_int(rows, 0, 1) == job->run->total && rows_int(rows, 0, 2))
        return true;
    refuse_lost_images(job, error);
    return failure ? error_detail(error, "%s", failure->message) : false;
}

static bool attach_captures(const Job *job, Error **error)
{
    FOR_EACH (const ImageSet, set, job->image_sets) {
        FOR_EACH (Capture, capture, set->captures) {
            if (!capture_attach(capture, job->session, job->arena, error) ||
                (capture->archive && !archive_check(capture, error)))
                return error_prefix(error, "cannot back out");
        }
    }
    return true;
}

static bool prepare_step(Job *job, Step *step, Error **error)
{
    if (!check_images_are_there(job, error))
        return false;
    if (job->plan->backout == BACKOUT_SQL)
        return statements_backout_step(job->arena, job->session, job->plan, job->stage, job->image_sets, step, error);
    if (!attach_captures(job, error))
        return false;
    *step = restore_step(job->image_sets);
    return true;
}

/* A query for the keys that changed a row which another key changed too; NULL if there can be none. */
static const char *shared_keys_sql(const Job *job)
{
    Arena *arena = job->arena;
    const char *changed = arena_printf(arena, "bf_change IN (%d, %d, %d)", ROW_UPDATED, ROW_DELETED, ROW_INSERTED);
    GPtrArray *selects = arena_list(arena);
    FOR_EACH (const ImageSet, set, job->image_sets) {
        FOR_EACH (const Capture, capture, set->captures) {
            if (capture->may_be_shared)
                arena_add(
                    arena, selects,
                    "SELECT bf_seq FROM (SELECT bf_seq, count(*) OVER (PARTITION BY %s) AS bf_users FROM (%s) AS bf_all) "
                    "AS bf_counted WHERE bf_users > 1",
                    arena_join(arena, capture_key_names(capture, arena), ", "),
                    images_of_table(set, capture, job->stage, job->session, arena, changed));
        }
    }
    return selects->len ? arena_join(arena, selects, " UNION ") : nullptr;
}

/* Such keys must be undone one by one, in the reverse of the order in which threads happened to apply them. */
static bool revert_shared(const Job *job, Work work, const Selection *selection, const char *condition, Error **error)
{
    const char *shared = job->plan->backout == BACKOUT_AUTOMATIC ? shared_keys_sql(job) : nullptr;
    for (size_t found = SHARED_KEYS_AT_ONCE; shared && found == SHARED_KEYS_AT_ONCE;) {
        g_autoptr(Arena) arena = arena_new();
        g_autoptr(Rows) rows = session_query(
            job->ledger->session, error,
            "SELECT seq, thread_id FROM (SELECT DISTINCT bf_seq FROM (%s) AS bf_any) AS bf_shared JOIN %s ON seq = bf_seq "
            "WHERE status = 'COMPLETED' AND %s AND %s ORDER BY bf_at DESC, seq DESC LIMIT %d",
            shared, job->stage->table, selection->sql, condition ? condition : "1 = 1", SHARED_KEYS_AT_ONCE);
        if (!rows)
            return false;
        GPtrArray *lanes = arena_list(arena);
        for (found = 0; found < rows_count(rows); found++) {
            Lane *lane = arena_struct(arena, Lane);
            *lane = (Lane){(int)rows_int(rows, found, 1), rows_int(rows, found, 0), rows_int(rows, found, 0)};
            g_ptr_array_add(lanes, lane);
        }
        work.lanes = lanes;
        work.in_order = true;
        if (!engine_run(&work, nullptr, error))
            return false;
    }
    return true;
}

/* One key's conflict may be another's doing: a parent that is not back yet, a unique value that is not free yet. So
 * conflicts get another pass for as long as a pass reverts something. */
static bool revert(Job *job, const Pace *pace, Step step, const Selection *selection, Statuses statuses, Error **error)
{
    const char *condition = statuses & STATUS_BIT(KEY_COMPLETED) ? nullptr : WORK_REQUEUED;
    const RunControls joined = job->run->controls;
    for (bool takes_conflicts = statuses & STATUS_BIT(KEY_CONFLICT);; condition = WORK_REQUEUED) {
        const int64_t reverted = job->tally.of[KEY_REVERTED];
        int64_t requeued = 0;
        if (takes_conflicts && !work_move(job, selection, STATUS_BIT(KEY_CONFLICT), KEY_COMPLETED,
                                          "to be backed out again", &requeued, error))
            return false;
        Work work = work_on(job, pace, step, selection, condition);
        work.controls = joined;
        if (!revert_shared(job, work, selection, condition, error) || !engine_run(&work, nullptr, error) ||
            !job_refresh(job, error))
            return false;
        if (!takes_conflicts || job->tally.of[KEY_CONFLICT] == 0 || job->tally.of[KEY_REVERTED] == reverted ||
            job->run->epoch != work.claim.epoch)
            return true;
    }
}

/* Another runner may have put conflicts back to try them again. They are no reason to end with work left. */
static bool revert_with_others(Job *job, const Pace *pace, Step step, const Selection *selection, bool takes_all,
                               Statuses statuses, Error **error)
{
    const int64_t epoch = job->run->epoch;
    bool ok = revert(job, pace, step, selection, statuses, error);
    while (ok && takes_all && job->tally.of[KEY_COMPLETED] && job->run->epoch == epoch)
        ok = revert(job, pace, step, selection, STATUS_BIT(KEY_COMPLETED), error);
    return ok || work_settle(job, false, error);
}

static bool record_end(const Job *job, Error **error)
{
    const Tally *tally = &job->tally;
    const char *how =
        arena_printf(job->arena, "%s reverted, %s conflict", text_count(job->arena, tally->of[KEY_REVERTED]),
                     text_count(job->arena, tally->of[KEY_CONFLICT]));
    return tally->of[KEY_COMPLETED] || job->run->direction != DIRECTION_BACKOUT ||
           (run_set(job->ledger, job->run->id, error, "finished_at = %s", ledger_now(job->ledger)) &&
            event_add(job->ledger, job->run->id, "end", how, error));
}

static bool back_out(Job *job, const Selector *selector, const Pace *pace, Statuses statuses, Error **error)
{
    Step step;
    Selection selection;
    if (!prepare_step(job, &step, error) ||
        !selector_resolve(selector, job, statuses, nullptr, true, &selection, error))
        return false;
    if (selection.count == 0) {
        job_say(job, "no selected key is there to back out");
        return true;
    }
    const char *question = arena_printf(job->arena, "Back out %s?", text_counted(job->arena, selection.count, "key"));
    return job->console.confirm(job->console.context, summary_of_backout(job, selection.count), question, error) &&
           work_enter(job, DIRECTION_BACKOUT, "backout", selector, error) &&
           revert_with_others(job, pace, step, &selection, !work_describe_selector(job->arena, selector), statuses,
                              error) &&
           record_end(job, error);
}

bool backout_run(Job *job, const Selector *selector, const Pace *pace, bool accept_changes, Outcome *outcome,
                 Error **error)
{
    const Statuses fixed = STATUS_BIT(KEY_COMPLETED) | STATUS_BIT(KEY_CONFLICT);
    const Direction backwards = DIRECTION_BACKOUT;
    Statuses statuses = 0;
    if (!selector_statuses(selector, fixed, fixed, &statuses, error) || !job_require_run(job, error) ||
        !changes_reconcile(job, accept_changes, error))
        return false;
    if (job->plan->backout == BACKOUT_NONE) {
        error_set(error, ERROR_REFUSED, "plan \"%s\" says backout = false, so it kept no way back", job->name);
        return error_hint(error, "Restore the rows from a backup. Their keys are in %s.", job->stage->name);
    }
    if (!job_require_tables(job, error) || !job_require_idle(job, &backwards, error))
        return false;
    const Tally *tally = &job->tally;
    if (tally->of[KEY_COMPLETED] + tally->of[KEY_CONFLICT] == 0)
        job_say(job, "no key of run %" PRId64 " is fixed, so there is nothing to back out", job->run->number);
    else if (!back_out(job, selector, pace, statuses, error))
        return false;
    *outcome = tally->of[KEY_CONFLICT]    ? OUTCOME_KEYS_FAILED
               : tally->of[KEY_COMPLETED] ? OUTCOME_WORK_LEFT
                                          : OUTCOME_DONE;
    return tally->of[KEY_IN_DOUBT] == 0 || engine_report_doubt(error);
}
