#include "job/staging.h"

#include <inttypes.h>

#include "base/interrupt.h"
#include "base/text.h"
#include "job/changes.h"
#include "job/since.h"
#include "ledger/event.h"
#include "source/serials.h"
#include "source/source.h"

constexpr int FINGERPRINT_DIGITS = 32;

typedef struct {
    Source *source;
    Fix *fix;
    int64_t run_id;
    Staged staged;
} Draft;

const char *staging_fingerprint(Arena *arena, const Plan *plan, const char *keys_digest)
{
    g_autofree char *digest = plan_digest(plan);
    char *hash = g_compute_checksum_for_string(
        G_CHECKSUM_SHA256, arena_printf(arena, "%s %s", digest, keys_digest ? keys_digest : ""), -1);
    hash[FINGERPRINT_DIGITS] = '\0';
    return arena_keep(arena, hash, g_free);
}

bool staging_check_fingerprint(const Job *job, const Plan *plan, const char *keys_digest, Error **error)
{
    const char *wanted = job->fingerprint, *whole = staging_fingerprint(job->arena, plan, keys_digest);
    if (!wanted || g_ascii_strcasecmp(wanted, whole) == 0 ||
        g_ascii_strcasecmp(wanted, staging_fingerprint(job->arena, plan, nullptr)) == 0)
        return true;
    error_set(error, ERROR_REFUSED, "the fingerprint is %s, not %s", whole, wanted);
    return error_hint(error, "The plan, its validations, its parameters or its keys are not those that were reviewed. "
                             "Have its runbook reviewed again.");
}

const char *staging_plan_columns(Arena *arena, const Plan *plan, const char *keys_digest)
{
    static const char *const backouts[] = {
        [BACKOUT_AUTOMATIC] = "automatic", [BACKOUT_SQL] = "sql", [BACKOUT_NONE] = "none"};
    g_autofree char *stored = plan_store(plan);
    return arena_printf(arena, "plan_text = %s, title = %s, ticket = %s, backout = '%s', fingerprint = '%s'",
                        bind_text(arena, stored), bind_text(arena, plan->title), bind_text(arena, plan->ticket),
                        backouts[plan->backout], staging_fingerprint(arena, plan, keys_digest));
}

bool staging_grant(const Job *job, int64_t run_id, Error **error)
{
    Arena *arena = job->arena;
    Session *owner = job->ledger->session;
    const char *role_sql = session_dialect(owner)->role;
    if (!ledger_share(job->ledger, run_id, error))
        return false;
    if (!role_sql || job->session == owner)
        return true;
    g_autoptr(Rows) role = session_query(job->session, error, "SELECT %s WHERE %s <> %s", role_sql, role_sql,
                                         session_dialect(owner)->current_user);
    const GPtrArray *own = role && rows_count(role) ? stage_list(job->ledger, arena, run_id, error) : nullptr;
    if (!own)
        return role && rows_count(role) == 0;
    const char *grantee = session_quote(owner, arena, rows_text(role, 0, 0));
    GPtrArray *tables = arena_list(arena);
    FOR_EACH (const char, name, own)
        arena_add(arena, tables, "%s", session_qualify(owner, arena, job->ledger->schema, name));
    /* These two may belong to someone else, who has then granted them already. */
    session_exec(owner, nullptr, "GRANT USAGE ON SCHEMA %s TO %s", session_quote(owner, arena, job->ledger->schema),
                 grantee);
    session_exec(owner, nullptr, "GRANT SELECT, INSERT, UPDATE, DELETE ON %s, %s, %s, %s, %s TO %s",
                 job->ledger->partition, job->ledger->failure, job->ledger->cause, job->ledger->run,
                 job->ledger->sequence, grantee);
    return session_exec(owner, error, "GRANT SELECT, INSERT, UPDATE, DELETE ON %s TO %s",
                        arena_join(arena, tables, ", "), grantee);
}

/* Everything that can be refused without writing. */
static bool draft_run(Job *job, Draft *draft, Error **error)
{
    const Plan *plan = job->given ? job->given : job_stored_plan(job, job->settings, error);
    if (!plan || !job_use_plan(job, plan, error))
        return false;
    draft->source = source_open(job->arena, plan, job->session, job->links, error);
    if (draft->source && serials_check(plan, job->ledger, 0, error))
        draft->fix =
            fix_prepare(job->arena, job->session, plan, draft->source->stage, &draft->source->target, 1, error);
    return draft->fix || (error_is(*error, ERROR_REFUSED) && error_prefix(error, "%s", plan->origin));
}

bool staging_fill(const Job *job, Source *source, Fix *fix, int64_t run_id, Staged *staged, Error **error)
{
    Session *owner = job->ledger->session;
    const GPtrArray *extras = image_set_extras(fix->images, owner, job->arena);
    return source_create(source, owner, extras, error) && fix_create(fix, owner, error) &&
           staging_grant(job, run_id, error) && source_stage(source, owner, extras, staged, error) &&
           staging_grant(job, run_id, error) && fix_verify(fix, job->session, error);
}

static bool fill_run(Job *job, Draft *draft, Error **error)
{
    stage_assign(draft->source->stage, job->ledger, job->arena, draft->run_id);
    draft->source->defers_numbers = true; /* until nothing else can refuse the run */
    const bool filled = since_find_mark(job, &draft->source->since_mark, error) &&
                        staging_fill(job, draft->source, draft->fix, draft->run_id, &draft->staged, error) &&
                        staging_check_fingerprint(job, job->plan, draft->staged.digest, error) &&
                        serials_assign(draft->source, job->ledger, draft->staged.total, NUMBERS_DRAWN, error);
    if (interrupt_requested())
        return error_set(error, ERROR_STOPPED, "stopped while staging; nothing was changed");
    return filled || (error_is(*error, ERROR_REFUSED) && error_prefix(error, "%s", job->plan->origin));
}

static bool refuse_applied(const Job *job, const StagingOptions *options, const Tally *tally, Error **error)
{
    error_set(error, ERROR_REFUSED, "run %" PRId64 " of \"%s\" has changed %s, so %s could change rows twice",
              job->run->number, job->name, text_counted(job->arena, tally_applied(tally), "key"),
              options->replace ? "--replace" : "--again");
    return error_hint(error,
                      "Back that run out first, or give the plan another name. A plan that is safe to apply again "
                      "says repeatable = true and uses --again.");
}

/* A run without keys has nothing to back out, and a schedule may make one at every tick. */
static bool is_spent(const Run *last, const StagingOptions *options)
{
    return last && last->phase == RUN_STAGED && last->total == 0 && !options->replace;
}

/* Shuts the last run's runners out, and checks once more what it has changed. */
static bool supersede(Job *job, const StagingOptions *options, Error **error)
{
    Tally tally;
    if (!run_fence(job->ledger, job->run, error) || !partition_sum(job->ledger, job->run->id, &tally, error))
        return false;
    if (tally_applied(&tally) && (options->replace || !job->plan->repeatable))
        return refuse_applied(job, options, &tally, error);
    if (is_spent(job->run, options))
        return run_set(job->ledger, job->run->id, error, "phase = 'cleaned'");
    return !options->replace || job->run->started_at || run_withdraw(job->ledger, job->run->id, error);
}

static bool publish_run(Job *job, const StagingOptions *options, const Draft *draft, Error **error)
{
    Arena *arena = job->arena;
    const Staged *staged = &draft->staged;
    GPtrArray *sets = arena_list(arena);
    g_ptr_array_add(sets, draft->fix->images);
    return job_begin_duty(job, error) && (!job->run || supersede(job, options, error)) &&
           partition_insert(job->ledger, draft->run_id, staged->partitions, error) &&
           run_set(job->ledger, draft->run_id, error,
                   "phase = 'staged', total = %" PRId64
                   ", since_mark = %s, keys_digest = %s, stage_layout = %s, image_layout = %s, %s",
                   staged->total, bind_text(arena, draft->source->since_mark), bind_text(arena, staged->digest),
                   bind_text(arena, stage_store(draft->source->stage, arena)),
                   bind_text(arena, image_sets_store(sets, arena)),
                   staging_plan_columns(arena, job->plan, staged->digest)) &&
           event_add(job->ledger, draft->run_id, "stage", text_counted(arena, staged->total, "key"), error) &&
           session_commit(job->ledger->session, error);
}

static bool stage_run(Job *job, const StagingOptions *options, Draft *draft, Error **error)
{
    /* A run that has started keeps its history, so its replacement gets the next number. */
    const int64_t number = job->run ? job->run->number + !(options->replace && !job->run->started_at) : 1;
    const int64_t began_at = g_get_monotonic_time();
    run_sweep(job->ledger, job->name);
    /* A pause holds for the next run too, or a schedule would go on regardless. */
    const bool staged =
        run_begin(job->ledger, job->name, number, &draft->run_id, error) &&
        (!job->run || !job->run->controls.paused || run_set(job->ledger, draft->run_id, error, "paused = 1")) &&
        fill_run(job, draft, error) && publish_run(job, options, draft, error);
    session_rollback(job->ledger->session);
    if (staged && is_spent(job->run, options))
        stage_drop(job->ledger, job->run->id, nullptr); /* `clean` takes what a lock keeps from going */
    /* Without the duty, a run that is being staged may be another runner's. */
    g_autoptr(Error) lost = nullptr;
    if ((!staged || options->replace) && duty_confirm(job->ledger, job->name, presence_id(job->presence), &lost))
        run_sweep(job->ledger, job->name);
    if (!staged && error_is(lost, ERROR_STOPPED)) { /* whatever failed, that was the cause */
        run_drop_orphans(job->ledger, draft->run_id);
        return error_move(error, &lost);
    }
    if (!staged || !job_find_run(job, error))
        return false;
    job_say(job, "staged %s in %s (run %" PRId64 ", %s)", text_counted(job->arena, job->run->total, "key"),
            job->stage->name, number,
            text_duration(job->arena, (double)(g_get_monotonic_time() - began_at) / G_TIME_SPAN_SECOND));
    return true;
}

/* A run that `expect` or `pre` ended has keys PENDING too, but nothing to resume. One without such keys may still be
 * waiting for its `post`. */
static bool is_under_way(const Job *job, const StagingOptions *options)
{
    const Run *last = job->run;
    return last->direction == DIRECTION_FIX && last->phase == RUN_STAGED && !last->finished_at &&
           (job->tally.of[KEY_PENDING] || options->tick || !job_require_idle(job, nullptr, nullptr));
}

static bool wants_new_run(const Job *job, const StagingOptions *options, bool *wanted, Error **error)
{
    const Run *last = job->run;
    const Tally *tally = &job->tally;
    *wanted = !last || options->again || options->replace;
    if (!last || !*wanted)
        return true;
    const Plan *plan = job->given ? job->given : job_stored_plan(job, nullptr, error);
    if (!plan)
        return false;
    if (tally->of[KEY_IN_DOUBT])
        return engine_report_doubt(error);
    const bool repeats = plan->repeatable && !options->replace;
    if (repeats && (is_under_way(job, options) || (options->tick && last->created_at >= options->tick)))
        *wanted = false;
    else if (!repeats && tally_applied(tally))
        return refuse_applied(job, options, tally, error);
    const Direction fixing = DIRECTION_FIX;
    return !*wanted || job_require_idle(job, repeats ? &fixing : nullptr, error);
}

bool staging_foresee(Job *job, const StagingOptions *options, Error **error)
{
    bool wanted = false;
    if (!(job->given ? job_find_run(job, error) : job_require_run(job, error)) ||
        !wants_new_run(job, options, &wanted, error))
        return false;
    if (wanted || (options->accept_changes && job->given))
        return draft_run(job, &(Draft){}, error);
    return changes_reconcile(job, false, error);
}

bool staging_ensure(Job *job, const StagingOptions *options, Fix **fix, Error **error)
{
    *fix = nullptr;
    bool wanted = false;
    if (!(job->given ? job_find_run(job, error) : job_require_run(job, error)) ||
        !wants_new_run(job, options, &wanted, error))
        return false;
    if (!wanted)
        return changes_reconcile(job, options->accept_changes, error);

    const int64_t seen = job->run ? job->run->id : 0;
    Draft draft = {};
    if (!draft_run(job, &draft, error) ||
        (options->will_change && !job->console.can_confirm(job->console.context, error)) || !job_take_duty(job, error))
        return false;
    bool ok = job_find_run(job, error);
    const bool is_overtaken = ok && job->run && job->run->id != seen;
    if (ok && !is_overtaken && (ok = stage_run(job, options, &draft, error)))
        *fix = draft.fix;
    return job_release_duty(job, ok) && (!is_overtaken || changes_reconcile(job, options->accept_changes, error));
}
