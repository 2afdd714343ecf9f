#include "job/fixing.h"

#include <inttypes.h>

#include "base/interrupt.h"
#include "base/text.h"
#include "engine/crew.h"
#include "job/changes.h"
#include "job/expect.h"
#include "job/preparing.h"
#include "job/summary.h"
#include "job/validate.h"
#include "job/work.h"
#include "ledger/event.h"
#include "source/data.h"
#include "source/file.h"
#include "source/rejects.h"

static bool check_may_fix(const Job *job, Error **error)
{
    const Direction fixing = DIRECTION_FIX;
    Run *latest = job->run;
    if (job->tally.of[KEY_IN_DOUBT])
        return engine_report_doubt(error);
    if (!job_require_tables(job, error) || (job->run->direction != fixing && !job_require_idle(job, &fixing, error)) ||
        (job->number && !run_find(job->ledger, job->arena, job->name, 0, &latest, error)))
        return false;
    if (latest->id == job->run->id || job->plan->repeatable)
        return true;
    error_set(error, ERROR_REFUSED, "run %" PRId64 " of \"%s\" has taken the place of run %" PRId64, latest->number,
              job->name, job->run->number);
    return error_hint(error, "Going on with both could change rows twice. Leave out --run.");
}

static bool confirm(const Job *job, const char *verb, int64_t keys, Error **error)
{
    const bool truncates = job->plan->action.truncate && !job->run->started_at;
    const char *question = arena_printf(job->arena, "%s %s?", truncates ? "Empty the table, and insert" : verb,
                                        text_counted(job->arena, keys, "key"));
    return (keys == 0 && !truncates) ||
           job->console.confirm(job->console.context, summary_of_fix(job, keys), question, error);
}

static bool check_phase(Job *job, Phase phase, Verdict *verdict, Error **error)
{
    Validated validated;
    if (!validate_phase(job, phase, &validated, error))
        return false;
    *verdict = validated.verdict;
    if (validated.verdict != VERDICT_NONE)
        job->console.validated(job->console.context, phase, validated.results);
    return validated.verdict == VERDICT_NONE ||
           (job_refresh(job, error) && job_begin_duty(job, error) && validate_record(job, phase, &validated, error) &&
            session_commit(job->ledger->session, error));
}

static bool mark_ended(const Job *job, const char *how, Error **error)
{
    return run_set(job->ledger, job->run->id, error, "finished_at = %s", ledger_now(job->ledger)) &&
           event_add(job->ledger, job->run->id, "end", how, error);
}

/* All that must hold before the first change. With the duty. */
static bool start(Job *job, const Fix *fix, int64_t keys, Error **error)
{
    Verdict pre = VERDICT_NONE;
    bool passed = expect_check_staged(job, fix, error) && check_phase(job, PHASE_PRE, &pre, error);
    if (passed && pre == VERDICT_FAILED)
        passed = error_set(error, ERROR_CHECK, "pre failed, so nothing was changed");
    if (error_is(*error, ERROR_CHECK))
        mark_ended(job, (*error)->message, nullptr);
    return passed && confirm(job, "Fix", keys, error) && job_refresh(job, error) && preparing_start(job, fix, error);
}

/* Reading the run again must not move the job on to a plan that it has not prepared. */
static bool refresh_in_epoch(Job *job, Error **error)
{
    const int64_t epoch = job->run->epoch;
    return job_refresh(job, error) &&
           (job->run->epoch == epoch || error_set(error, ERROR_REFUSED, "another command changed this run just now"));
}

static bool start_or_resume(Job *job, const Fix *fix, int64_t keys, Error **error)
{
    if (!job->run->started_at) {
        if ((keys && !job->console.can_confirm(job->console.context, error)) || !job_take_duty(job, error))
            return false;
        const bool refreshed = refresh_in_epoch(job, error);
        if (!refreshed || !job->run->started_at)
            return job_release_duty(job, refreshed && start(job, fix, keys, error)) && refresh_in_epoch(job, error);
        job_release_duty(job, true);
    }
    return confirm(job, "Fix", keys, error) && refresh_in_epoch(job, error);
}

static const char *describe_end(const Job *job)
{
    GPtrArray *parts = arena_list(job->arena);
    for (KeyStatus status = 0; status < KEY_STATUS_COUNT; status++) {
        if (job->tally.of[status] || status == KEY_COMPLETED)
            arena_add(job->arena, parts, "%s %s", text_count(job->arena, job->tally.of[status]),
                      key_status_field(status));
    }
    return arena_join(job->arena, parts, ", ");
}

static bool awaits_post(const Job *job)
{
    const Run *run = job->run;
    return job->tally.of[KEY_PENDING] == 0 && !run->finished_at && run->direction == DIRECTION_FIX &&
           run->phase == RUN_STAGED;
}

/* Runs `post`, unless another runner has, and says how the run stands. */
static bool conclude(Job *job, Outcome *outcome, Error **error)
{
    if (awaits_post(job)) {
        if (interrupt_requested())
            return error_set(error, ERROR_STOPPED, "stopped before post; `batchfix run %s` runs it", job_word(job));
        Verdict post = VERDICT_NONE;
        const bool ended = job_take_duty(job, error) && job_refresh(job, error) &&
                           (!awaits_post(job) ||
                            (check_phase(job, PHASE_POST, &post, error) && mark_ended(job, describe_end(job), error)));
        if (!job_release_duty(job, ended) || !job_refresh(job, error))
            return false;
    }
    const Tally *tally = &job->tally;
    const char *missed = tally->of[KEY_PENDING] ? nullptr : expect_missed_at_end(job->arena, job->plan, tally);
    if (missed)
        job_say(job, "%s", missed);
    *outcome = tally->of[KEY_FAILED]                        ? OUTCOME_KEYS_FAILED
               : tally->of[KEY_PENDING]                     ? OUTCOME_WORK_LEFT
               : missed || job->run->post == VERDICT_FAILED ? OUTCOME_CHECK_FAILED
                                                            : OUTCOME_DONE;
    return true;
}

static bool is_import(const Job *job)
{
    return job->given && job->given->source.inputs;
}

/* `consequence` is what that means for the command. */
static bool refuse_backed_out(const Job *job, const char *consequence, Error **error)
{
    const bool in_part = tally_applied(&job->tally) > 0;
    error_set(error, ERROR_REFUSED, "run %" PRId64 " of \"%s\" was backed out%s, and %s", job->run->number, job->name,
              in_part ? " in part" : "", consequence);
    return error_hint(
        error, "`batchfix retry %s --status reverted` applies the reverted keys again, and %s.", job_word(job),
        in_part ? arena_printf(job->arena, "`batchfix backout %s` reverts the rest", job_word(job))
                : arena_printf(job->arena, "`%s --again` stages anew", is_import(job) ? "import" : "run"));
}

static bool report_finished(Job *job, Outcome *outcome, Error **error)
{
    if (job->tally.of[KEY_IN_DOUBT])
        return engine_report_doubt(error);
    if (job->run->direction == DIRECTION_BACKOUT)
        return refuse_backed_out(job, "`run` applies no reverted key", error);
    if (job->run->finished_at)
        job_say(job, "run %" PRId64 " of \"%s\" has already finished; nothing was changed%s", job->run->number,
                job->name, is_import(job) ? ". Another --name loads the same bytes again" : "");
    return conclude(job, outcome, error);
}

static void tell_of_files(const Job *job)
{
    FOR_EACH (const StageFile, file, job->stage->files) {
        if (file->title_rows)
            job_say(job, "%s: passed over %s above the header", file->name,
                    text_counted(job->arena, file->title_rows, "row"));
    }
    if (job->stage->has_rejects && job->tally.of[KEY_FAILED])
        job_say(job, "set %s aside as FAILED; `batchfix export %s --status failed` gives them back",
                text_counted(job->arena, job->tally.of[KEY_FAILED], "bad line"), job_word(job));
}

/* A run goes on with the values that it has staged, but that must not pass for having loaded other ones. */
static bool check_files(const Job *job, Error **error)
{
    const char *changed = nullptr;
    if (!job->given || !file_find_changed(&job->given->source, job->stage, &changed, error) || !changed)
        return !*error;
    if (!is_import(job) && job->tally.of[KEY_PENDING]) {
        job_say(job, "warning: %s has changed since it was staged; this run uses the staged values", changed);
        return true;
    }
    error_set(error, ERROR_REFUSED, "%s has changed since run %" PRId64 " of \"%s\" staged it, and was not loaded",
              is_import(job) ? "the input" : changed, job->run->number, job->name);
    return error_hint(error, is_import(job)
                                 ? "To load it, give another --name, or none."
                                 : "To load it, give the plan another name, or say repeatable = true and use --again.");
}

/* A row that came before its parent has failed. Such keys get further turns for as long as that helps. */
static bool retry_orphans(Job *job, const Fix *fix, const Pace *pace, const Selection *selection, Error **error)
{
    const char *readable = rejects_exclude(job->stage, job->arena);
    Selection orphans = *selection;
    orphans.filter = arena_printf(job->arena, "lower(error) LIKE '%%foreign key%%' AND %s AND %s",
                                  readable ? readable : "1 = 1", selection->filter ? selection->filter : "1 = 1");
    for (Tally change = {.of[KEY_COMPLETED] = 1}; change.of[KEY_COMPLETED] > 0;) {
        int64_t requeued = 0;
        if (!refresh_in_epoch(job, error) ||
            !work_move(job, &orphans, STATUS_BIT(KEY_FAILED), KEY_PENDING, "to be tried again", &requeued, error))
            return false;
        const Work work = work_on(job, pace, fix_step(fix), selection, WORK_REQUEUED);
        change = (Tally){};
        if (requeued && !engine_run(&work, &change, error))
            return false;
    }
    return true;
}

bool fixing_run(Job *job, const FixOptions *options, Outcome *outcome, Error **error)
{
    Statuses statuses = 0;
    Fix *fix = nullptr;
    if (!selector_statuses(&options->selector, STATUS_BIT(KEY_PENDING), STATUS_BIT(KEY_PENDING), &statuses, error))
        return error_hint(error, "`run` takes PENDING keys. `batchfix retry` takes failed, skipped and reverted ones.");
    if (!staging_ensure(job, &options->staging, &fix, error) || (!fix && !check_files(job, error)))
        return false;
    if (!job->run->started_at)
        tell_of_files(job);
    if (job->run->started_at && job->tally.of[KEY_PENDING] == 0)
        return report_finished(job, outcome, error);
    Selection selection;
    if (!check_may_fix(job, error) || !work_check(job, error) || (!fix && !(fix = changes_open_fix(job, error))) ||
        !selector_resolve(&options->selector, job, statuses, nullptr, false, &selection, error) ||
        !start_or_resume(job, fix, selection.count, error) ||
        !work_enter(job, DIRECTION_FIX, "run", &options->selector, error))
        return false;
    const Work work = work_on(job, &options->pace, fix_step(fix), &selection, nullptr);
    const bool done = crew_check_failures(&work, work.failed_before, error) && engine_run(&work, nullptr, error) &&
                      (!data_may_need_parents(job->plan, fix->target.table) ||
                       retry_orphans(job, fix, &options->pace, &selection, error));
    return work_settle(job, done, error) && conclude(job, outcome, error);
}

bool fixing_retry(Job *job, const FixOptions *options, Outcome *outcome, Error **error)
{
    const Statuses allowed = STATUS_BIT(KEY_FAILED) | STATUS_BIT(KEY_SKIPPED) | STATUS_BIT(KEY_REVERTED);
    Statuses statuses = 0;
    if (!selector_statuses(&options->selector, STATUS_BIT(KEY_FAILED), allowed, &statuses, error) ||
        !job_require_run(job, error) || !changes_reconcile(job, options->staging.accept_changes, error) ||
        !check_may_fix(job, error))
        return false;
    if (!job->run->started_at) {
        error_set(error, ERROR_REFUSED, "run %" PRId64 " of \"%s\" has not started, so there is nothing to retry",
                  job->run->number, job->name);
        return error_hint(error, "Start it with `batchfix run %s`.", job_word(job));
    }
    /* PENDING keys count too if an earlier retry put them back, or a failed key held them back. */
    const char *readable = rejects_exclude(job->stage, job->arena);
    const char *condition =
        arena_printf(job->arena, "(status <> 'PENDING' OR " WORK_REQUEUED ") AND %s", readable ? readable : "1 = 1");
    const Fix *fix = changes_open_fix(job, error);
    Selection selection;
    if (!fix || !selector_resolve(&options->selector, job, statuses | STATUS_BIT(KEY_PENDING), condition, false,
                                  &selection, error))
        return false;
    if (readable)
        selection.filter =
            arena_printf(job->arena, "%s AND %s", readable, selection.filter ? selection.filter : "1 = 1");
    if (selection.count == 0 && job->run->direction == DIRECTION_BACKOUT)
        return refuse_backed_out(job, "no selected key is there to retry", error);
    if (selection.count == 0)
        job_say(job, "no selected key is there to retry%s",
                readable ? "; a bad line must be corrected and loaded again" : "");
    if (!confirm(job, "Retry", selection.count, error) || !refresh_in_epoch(job, error) ||
        !work_enter(job, DIRECTION_FIX, "retry", &options->selector, error) ||
        !run_set(job->ledger, job->run->id, error, "finished_at = NULL, post = NULL"))
        return false;
    int64_t requeued = 0;
    bool done = work_move(job, &selection, statuses, KEY_PENDING, "to be tried again", &requeued, error);
    const Work work = work_on(job, &options->pace, fix_step(fix), &selection, WORK_REQUEUED);
    done = done && engine_run(&work, nullptr, error);
    return work_settle(job, done, error) && conclude(job, outcome, error);
}
