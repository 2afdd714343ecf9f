#include "job/rehearse.h"

#include <inttypes.h>

#include "base/text.h"
#include "job/effects.h"
#include "job/since.h"
#include "job/staging.h"
#include "job/trial.h"
#include "plan/describe.h"
#include "source/numbering.h"
#include "source/rejects.h"
#include "source/source.h"
#include "step/restore.h"
#include "step/statements.h"

constexpr int USUAL_SAMPLE = 20;
constexpr int LARGEST_SAMPLE = 10000;

typedef struct {
    Job *job;
    Selector selector;
    Statuses statuses;
    Source *source; /* NULL on a run that is staged already */
    Fix *fix;
    bool needs_tables; /* the run does not have those of the fix's generation */
    Rehearsal *rehearsal;
} Rehearser;

static bool check_can_roll_back(const Job *job, Error **error)
{
    const Plan *plan = job->plan;
    if (plan->action.truncate) {
        error_set(error, ERROR_REFUSED, "a rehearsal cannot empty table \"%s\" and roll that back", plan->table);
        return error_hint(error, "Rehearse the plan without truncate, on an empty copy of the table.");
    }
    if ((plan->action.statements->len || plan->backout == BACKOUT_SQL) && !session_can_guard(job->session)) {
        error_set(error, ERROR_REFUSED,
                  "this server cannot keep the plan's SQL from committing, so a rehearsal might not roll back");
        return error_hint(error, "Rehearse on a copy of the database, or try a few keys with `run --limit 10`.");
    }
    return true;
}

/* A plan without a way back still takes images here, where it can, to show its values. */
static Fix *prepare(const Job *job, const Target *target, int generation, Error **error)
{
    Fix *fix = fix_prepare(job->arena, job->session, job->plan, job->stage, target, generation, error);
    if (!fix || fix->keeps_images || job->plan->action.statements->len)
        return fix;
    Plan *imaging = arena_struct(job->arena, Plan);
    *imaging = *job->plan;
    imaging->backout = BACKOUT_AUTOMATIC;
    g_autoptr(Error) ignored = nullptr;
    Fix *imaged = fix_prepare(job->arena, job->session, imaging, job->stage, target, generation, &ignored);
    return imaged ? imaged : fix;
}

static bool prepare_staged(Rehearser *rehearser, bool is_changed, Error **error)
{
    const Job *job = rehearser->job;
    const int stored = (int)job->image_sets->len;
    Target target;
    if (!job_require_idle(job, nullptr, error) ||
        !target_reopen(job->session, job->arena, job->stage, &target, error) ||
        !(rehearser->fix = prepare(job, &target, stored, error)))
        return false;
    rehearser->needs_tables =
        is_changed || !image_set_equal(rehearser->fix->images, job->image_sets->pdata[stored - 1]);
    return !rehearser->needs_tables || (rehearser->fix = prepare(job, &target, stored + 1, error));
}

static bool prepare_unstaged(Rehearser *rehearser, Error **error)
{
    Job *job = rehearser->job;
    if (!(rehearser->source = source_open(job->arena, job->plan, job->session, job->links, error)))
        return false;
    job->stage = rehearser->source->stage;
    job->tally = (Tally){};
    return (rehearser->fix = prepare(job, &rehearser->source->target, 1, error)) != nullptr;
}

static bool has_keys_left(const Rehearser *rehearser)
{
    const Job *job = rehearser->job;
    return job->run->phase == RUN_STAGED &&
           (job->tally.of[KEY_PENDING] || job->number || rehearser->statuses != STATUS_BIT(KEY_PENDING));
}

/* A corrected action is tried on the run's own keys, and nothing of it is recorded. */
static bool choose_keys_and_plan(Rehearser *rehearser, Error **error)
{
    Job *job = rehearser->job;
    if (!(job->given ? job_find_run(job, error) : job_require_run(job, error)))
        return false;
    const Plan *plan = job->given ? job->given : job_stored_plan(job, job->settings, error);
    const Plan *stored = plan && job->run ? job_stored_plan(job, nullptr, error) : plan;
    if (!stored || !job_use_plan(job, plan, error) || !check_can_roll_back(job, error))
        return false;
    g_autofree char *description = nullptr;
    const PlanChange change = job->run ? plan_compare(stored, plan, &description) : CHANGE_NONE;
    const bool is_staged = job->run && change != CHANGE_OF_ROWS && has_keys_left(rehearser);
    if (change != CHANGE_NONE)
        job_say(job, "this differs from the plan of run %" PRId64 ":\n%s", job->run->number, description);
    if (job->run && !is_staged)
        job_say(job, "rehearsing a new run, not run %" PRId64, job->run->number);
    return (is_staged ? prepare_staged(rehearser, change != CHANGE_NONE, error) : prepare_unstaged(rehearser, error)) ||
           (error_is(*error, ERROR_REFUSED) && error_prefix(error, "%s", plan->origin));
}

static bool confirm(const Rehearser *rehearser, Error **error)
{
    const Job *job = rehearser->job;
    Arena *arena = job->arena;
    GPtrArray *lines = arena_list(arena);
    arena_add(arena, lines, "%s  on %s", job->name, address_display(session_address(job->session)));
    arena_add(arena, lines, "  action    %s", describe_action(arena, job->plan));
    arena_add(arena, lines, "  backout   %s", describe_backout(job->plan));
    for (guint i = 0; i < rehearser->rehearsal->effects->len; i++)
        arena_add(arena, lines, "  note      %s", (const char *)rehearser->rehearsal->effects->pdata[i]);
    const char *question = arena_printf(arena, "Lock and change up to %s for a moment, and roll back?",
                                        text_counted(arena, rehearser->selector.limit, "key"));
    return job->console.confirm(job->console.context, arena_join(arena, lines, "\n"), question, error);
}

static bool select_keys(const Rehearser *rehearser, Keys *keys, Error **error)
{
    const Job *job = rehearser->job;
    Selection selection;
    const char *readable = rejects_exclude(job->stage, job->arena);
    if (!selector_resolve(&rehearser->selector, job, rehearser->statuses, readable, false, &selection, error))
        return false;
    g_autoptr(Rows) rows = session_query(job->ledger->session, error,
                                         "SELECT seq FROM %s WHERE %s AND %s AND %s ORDER BY seq LIMIT %" PRId64,
                                         job->stage->table, selection.sql, readable ? readable : "1 = 1",
                                         selector_status_sql(job->arena, rehearser->statuses), selection.count);
    if (rows)
        *keys = keys_of_rows(job->arena, rows);
    return rows != nullptr;
}

static bool try_keys(const Rehearser *rehearser, Keys keys, Error **error)
{
    const Job *job = rehearser->job;
    GPtrArray *sets = arena_list(job->arena);
    g_ptr_array_add(sets, rehearser->fix->images);
    Step backout = restore_step(sets);
    if (job->plan->backout == BACKOUT_SQL &&
        !statements_backout_step(job->arena, job->session, job->plan, job->stage, sets, &backout, error))
        return false;
    const Trial trial = {rehearser->fix, job->plan->backout == BACKOUT_NONE ? nullptr : &backout, keys};
    return keys.count == 0 || trial_run(job, &trial, rehearser->rehearsal, error);
}

static void drop_tables_beyond(const Job *job, const GPtrArray *kept)
{
    const GPtrArray *names = stage_list(job->ledger, job->arena, job->run->id, nullptr);
    for (guint i = 0; names && i < names->len; i++) {
        if (!g_ptr_array_find_with_equal_func((GPtrArray *)kept, names->pdata[i], g_str_equal, nullptr))
            session_exec(job->ledger->session, nullptr, "DROP TABLE %s",
                         session_qualify(job->session, job->arena, job->ledger->schema, names->pdata[i]));
    }
}

static bool rehearse_staged(const Rehearser *rehearser, Error **error)
{
    Job *job = rehearser->job;
    const int64_t epoch = job->run->epoch;
    const GPtrArray *kept =
        job_refresh(job, error) ? stage_list(job->ledger, job->arena, job->run->id, error) : nullptr;
    if (!kept)
        return false;
    if (job->run->epoch != epoch)
        return error_set(error, ERROR_REFUSED, "another command changed this run just now");
    for (KeyStatus status = 0; status < KEY_STATUS_COUNT; status++)
        rehearser->rehearsal->total += rehearser->statuses & STATUS_BIT(status) ? job->tally.of[status] : 0;
    Keys keys;
    const bool ok = (!rehearser->needs_tables || (fix_create(rehearser->fix, job->ledger->session, error) &&
                                                  staging_grant(job, job->run->id, error))) &&
                    fix_verify(rehearser->fix, job->session, error) && select_keys(rehearser, &keys, error) &&
                    try_keys(rehearser, keys, error);
    if (rehearser->needs_tables)
        drop_tables_beyond(job, kept);
    return ok;
}

/* Where the sample is just the first rows that match, the others need only be counted. */
static bool narrow_source(const Rehearser *rehearser, Error **error)
{
    Source *source = rehearser->source;
    const Selector *selector = &rehearser->selector;
    Arena *arena = source->arena;
    if (source->stage->has_data || numbering_is_custom(source->plan) || selector->keys || selector->thread_ids)
        return true;
    const Table *table = source->target.table;
    const char *key = arena_join(arena, target_columns(source->session, arena, table, source->target.key), ", ");
    const char *rest =
        arena_printf(arena, "FROM %s WHERE %s", target_from(source->session, arena, table, nullptr), source->where);
    source->where =
        arena_printf(arena, "(%s) IN (SELECT * FROM (SELECT %s %s ORDER BY %s LIMIT %" PRId64 ") AS bf_first)", key,
                     key, rest, key, selector->limit);
    return session_int(source->session, &rehearser->rehearsal->total, error, "SELECT count(*) %s", rest) ||
           error_refuse(error);
}

static bool stage_sample(const Rehearser *rehearser, Run *run, Keys *keys, Error **error)
{
    Job *job = rehearser->job;
    Session *owner = job->ledger->session;
    Staged staged;
    stage_assign(job->stage, job->ledger, job->arena, run->id);
    if (!since_find_mark(job, &rehearser->source->since_mark, error) || !narrow_source(rehearser, error) ||
        !staging_fill(job, rehearser->source, rehearser->fix, run->id, &staged, error))
        return false;
    run->total = staged.total;
    rehearser->rehearsal->total = MAX(rehearser->rehearsal->total, staged.total);
    /* Only the selector needs the partitions, so they are never committed. */
    const bool ok = session_begin(owner, TRANSACTION_LEDGER, error) &&
                    partition_insert(job->ledger, run->id, staged.partitions, error) &&
                    select_keys(rehearser, keys, error);
    session_rollback(owner);
    return ok;
}

/* Its run never leaves RUN_STAGING, so nobody sees it, and after a kill the plan's next staging removes it. */
static bool rehearse_unstaged(const Rehearser *rehearser, Error **error)
{
    Job *job = rehearser->job;
    Keys keys;
    job->run = arena_struct(job->arena, Run);
    run_sweep(job->ledger, job->name);
    const bool ok = run_begin(job->ledger, job->name, 0, &job->run->id, error) &&
                    stage_sample(rehearser, job->run, &keys, error) && try_keys(rehearser, keys, error);
    if (duty_confirm(job->ledger, job->name, presence_id(job->presence), nullptr))
        run_sweep(job->ledger, job->name);
    job->run = nullptr;
    return ok;
}

static void estimate(const Job *job, Rehearsal *rehearsal)
{
    const Plan *plan = job->plan;
    const double threads = session_dialect(job->session)->single_writer ? 1 : (double)plan->threads;
    const double pace = MAX(rehearsal->key_seconds / threads, plan->rate > 0 ? 1 / plan->rate : 0);
    rehearsal->most_seconds = pace * (double)rehearsal->total;
}

bool rehearse_run(Job *job, const Selector *selector, Rehearsal *rehearsal, Error **error)
{
    const Statuses allowed =
        STATUS_BIT(KEY_PENDING) | STATUS_BIT(KEY_FAILED) | STATUS_BIT(KEY_SKIPPED) | STATUS_BIT(KEY_REVERTED);
    Rehearser rehearser = {job, *selector, .rehearsal = rehearsal};
    *rehearsal = (Rehearsal){.keys = arena_list(job->arena), .rows = arena_list(job->arena)};
    if (selector->limit > LARGEST_SAMPLE) {
        error_set(error, ERROR_REFUSED, "a rehearsal takes at most %s, since it holds all their locks at once",
                  text_counted(job->arena, LARGEST_SAMPLE, "key"));
        return error_hint(error, "Lower --limit.");
    }
    if (!selector->limit)
        rehearser.selector.limit = selector->keys ? LARGEST_SAMPLE : USUAL_SAMPLE;
    if (!selector_statuses(selector, STATUS_BIT(KEY_PENDING), allowed, &rehearser.statuses, error) ||
        !choose_keys_and_plan(&rehearser, error))
        return false;
    rehearsal->effects = effects_list(rehearser.fix, job->session, job->arena);
    rehearsal->has_images = rehearser.fix->images->captures->len > 0;
    if (!confirm(&rehearser, error) || !job_take_duty(job, error))
        return false;
    const bool ok = (rehearser.source ? rehearse_unstaged : rehearse_staged)(&rehearser, error);
    estimate(job, rehearsal);
    return job_release_duty(job, ok);
}
