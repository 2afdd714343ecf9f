#include "job/changes.h"

#include <inttypes.h>

#include "job/staging.h"
#include "ledger/event.h"

static bool refuse_change(const Job *job, PlanChange change, const char *description, Error **error)
{
    const bool is_untouched = tally_applied(&job->tally) == 0;
    error_set(error, ERROR_REFUSED, "%s differs from the plan that run %" PRId64 " was staged with",
              job->given ? job->given->origin : "--set", job->run->number);
    error_detail(error, "%s", description);
    return error_hint(error, "%s To go on with the stored plan, give just its name, %s.%s",
                      change == CHANGE_OF_ROWS ? "A run never takes another table, source or key."
                                               : "--accept-changes takes the change and records it.",
                      job_word(job),
                      is_untouched ? " The run has changed nothing, so `run --again` may stage anew." : "");
}

static Fix *prepare_generation(Job *job, const Target *target, int generation, Error **error)
{
    return fix_prepare(job->arena, job->session, job->plan, job->stage, target, generation, error);
}

/* Afterwards `job->image_sets` has the fix's set last. `*is_new` says that the run does not know of it yet. */
static Fix *prepare_fix(Job *job, bool force_new, bool *is_new, Error **error)
{
    Target target;
    const guint stored = job->image_sets->len;
    if (!target_reopen(job->session, job->arena, job->stage, &target, error))
        return nullptr;
    Fix *fix = prepare_generation(job, &target, (int)stored, error);
    *is_new = fix && (force_new || !image_set_equal(fix->images, job->image_sets->pdata[stored - 1]));
    if (!*is_new)
        return fix;
    fix = prepare_generation(job, &target, (int)stored + 1, error);
    if (fix)
        g_ptr_array_add(job->image_sets, fix->images);
    return fix;
}

/* With the duty, and the run read under it. `plan_columns` and `description` are NULL if only the tables changed. */
static Fix *renew(Job *job, const char *plan_columns, const char *description, Error **error)
{
    bool is_new = false;
    /* A Lua update has a table of its own, whose columns follow `sets`. */
    Fix *fix = prepare_fix(job, plan_columns && job->plan->action.kind == ACTION_UPDATE_LUA, &is_new, error);
    if (!fix || (is_new && !fix_create(fix, job->ledger->session, error)) || !staging_grant(job, job->run->id, error) ||
        !fix_verify(fix, job->session, error))
        return nullptr;
    if (!is_new && !plan_columns)
        return fix;
    const char *layout = bind_text(job->arena, image_sets_store(job->image_sets, job->arena));
    const bool recorded =
        job_begin_duty(job, error) && run_fence(job->ledger, job->run, error) &&
        run_set(job->ledger, job->run->id, error, "image_layout = %s%s", layout,
                plan_columns ? arena_printf(job->arena, ", finished_at = NULL, post = NULL, %s", plan_columns) : "") &&
        (!description || event_add(job->ledger, job->run->id, "accept-changes", description, error)) &&
        session_commit(job->ledger->session, error);
    return recorded && job_refresh(job, error) ? fix : nullptr;
}

static bool accept_change(Job *job, const Plan *stored, const Plan *given, const char *description, Error **error)
{
    if (tally_applied(&job->tally) && stored->backout != given->backout) {
        error_set(error, ERROR_REFUSED, "the way back cannot change its kind once keys are fixed");
        return error_hint(error, "Keep `backout` as it was, or back the run out and start another with --again.");
    }
    if (!job_require_tables(job, error) || !job_require_idle(job, nullptr, error) ||
        !job->console.can_confirm(job->console.context, error) || !job_use_plan(job, given, error) ||
        !job_take_duty(job, error))
        return false;
    const bool accepted =
        renew(job, staging_plan_columns(job->arena, given, job->run->keys_digest), description, error) != nullptr;
    if (accepted)
        job_say(job, "accepted these changes:\n%s", description);
    return job_release_duty(job, accepted);
}

bool changes_reconcile(Job *job, bool accept, Error **error)
{
    const Plan *stored = job_stored_plan(job, nullptr, error), *given = job->given;
    if (!stored || (!given && job->settings && !(given = job_stored_plan(job, job->settings, error))))
        return false;
    g_autofree char *description = nullptr;
    const PlanChange change = given ? plan_compare(stored, given, &description) : CHANGE_NONE;
    if (change == CHANGE_NONE)
        return staging_check_fingerprint(job, stored, job->run->keys_digest, error) && job_use_plan(job, stored, error);
    if (!accept || change == CHANGE_OF_ROWS)
        return refuse_change(job, change, description, error);
    return staging_check_fingerprint(job, given, job->run->keys_digest, error) &&
           accept_change(job, stored, given, description, error);
}

Fix *changes_open_fix(Job *job, Error **error)
{
    bool is_new = false;
    Fix *fix = prepare_fix(job, false, &is_new, error);
    if (!is_new)
        return fix && fix_verify(fix, job->session, error) ? fix : nullptr;
    const char *plan_text = job->run->plan_text;
    job->number = job->run->number;
    fix = nullptr;
    if (job_take_duty(job, error) && job_require_run(job, error)) {
        if (g_str_equal(plan_text, job->run->plan_text))
            fix = renew(job, nullptr, nullptr, error);
        else
            error_set(error, ERROR_REFUSED, "another command changed the plan of this run just now");
    }
    job_release_duty(job, true);
    return fix;
}
