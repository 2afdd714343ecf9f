#include "job/clean.h"

#include <inttypes.h>

#include "base/text.h"
#include "ledger/event.h"
#include "ledger/failure.h"
#include "ledger/partition.h"

static const char *describe_run(const Job *job)
{
    Arena *arena = job->arena;
    const Tally *tally = &job->tally;
    const int64_t open = tally->of[KEY_PENDING] + tally->of[KEY_FAILED] + tally->of[KEY_IN_DOUBT];
    return arena_printf(arena, "  %s  run %" PRId64 "  %s fixed%s", job->name, job->run->number,
                        text_counted(arena, tally_applied(tally), "key"),
                        open ? arena_printf(arena, ", %s not done", text_count(arena, open)) : "");
}

static bool confirm(const Job *job, const GPtrArray *lines, Error **error)
{
    const char *summary =
        arena_printf(job->arena,
                     "The staged keys and the saved images will be dropped, on %s:\n%s\n"
                     "Backout will be lost, and so will resume and retry. The history stays.",
                     address_display(session_address(job->ledger->session)), arena_join(job->arena, lines, "\n"));
    const char *question = arena_printf(job->arena, "Clean %s?", text_counted(job->arena, lines->len, "run"));
    return job->console.confirm(job->console.context, summary, question, error);
}

/* The run is marked first, so that no runner meets a half-dropped one. A second `clean` drops what a first has left. */
static bool drop_run(Job *job, Error **error)
{
    const Ledger *ledger = job->ledger;
    const bool marked =
        job->run->phase == RUN_CLEANED ||
        (job_take_duty(job, error) && job_require_idle(job, nullptr, error) && job_begin_duty(job, error) &&
         run_fence(ledger, job->run, error) && run_set(ledger, job->run->id, error, "phase = 'cleaned', paused = 0") &&
         event_add(ledger, job->run->id, "clean", nullptr, error) && session_commit(ledger->session, error));
    job_release_duty(job, marked);
    job_leave(job);
    if (!marked || (failure_forget_keys(ledger, job->run->id, error) && stage_drop(ledger, job->run->id, error)))
        return marked;
    error_prefix(error, "cannot drop the tables of run %" PRId64 " of \"%s\"", job->run->number, job->name);
    return error_hint(error, "Type the command again when nobody is reading them, as a login that owns them.");
}

static bool has_tables(const Job *job, const Run *run, bool *found, Error **error)
{
    const GPtrArray *tables = run->phase == RUN_CLEANED ? stage_list(job->ledger, job->arena, run->id, error) : nullptr;
    *found = !tables || tables->len > 0;
    return tables || run->phase != RUN_CLEANED;
}

static bool is_anyone_at_work(const GPtrArray *runners)
{
    FOR_EACH (const Runner, runner, runners) {
        if (runner->health == RUNNER_ALIVE)
            return true;
    }
    return false;
}

static bool sweep_plan(const Job *job, const char *name, int64_t *swept, Error **error)
{
    const GPtrArray *runners = runner_list(job->ledger, job->arena, name, error);
    if (!runners || is_anyone_at_work(runners))
        return runners != nullptr;
    Job sweeper = *job;
    sweeper.name = name;
    const bool has_duty = job_take_duty(&sweeper, error);
    if (has_duty)
        run_sweep(job->ledger, name);
    job_release_duty(&sweeper, has_duty);
    job_leave(&sweeper);
    int64_t left = 0;
    if (!has_duty || !run_find_staging(job->ledger, name, &left, error))
        return false;
    job_say(job, "%s what an unfinished staging of \"%s\" had left", left ? "could not drop" : "dropped", name);
    *swept += !left;
    return true;
}

/* Nothing can be resumed or backed out from what a killed staging has left, so this asks nobody. */
static bool sweep(const Job *job, int64_t *swept, Error **error)
{
    const GPtrArray *names = run_list_staging(job->ledger, job->arena, error);
    for (guint i = 0; names && i < names->len; i++) {
        if ((!job->name || g_str_equal(job->name, names->pdata[i])) && !sweep_plan(job, names->pdata[i], swept, error))
            return false;
    }
    return names != nullptr;
}

bool clean_run(Job *job, int64_t *cleaned, Error **error)
{
    if (!sweep(job, cleaned, error) || !job_find_run(job, error))
        return false;
    if (*cleaned && !job->run)
        return true;
    bool found = false;
    if (!job_require_run(job, error) || !job_require_idle(job, nullptr, error) ||
        !has_tables(job, job->run, &found, error))
        return false;
    GPtrArray *lines = arena_list(job->arena);
    g_ptr_array_add(lines, (void *)describe_run(job));
    *cleaned += found;
    return !found || (confirm(job, lines, error) && drop_run(job, error));
}

static bool turn_to(Job *job, Run *run, Error **error)
{
    job->name = run->name;
    job->run = run;
    return partition_sum(job->ledger, run->id, &job->tally, error);
}

static bool is_due(Job *job, Run *run, int64_t seconds, bool *due, Error **error)
{
    int64_t active_at = 0;
    if (!session_int(job->ledger->session, &active_at, error,
                     "SELECT max(happened_at) FROM %s WHERE run_id = %" PRId64 " AND kind <> 'clean'",
                     job->ledger->event, run->id))
        return false;
    *due = (run->read_at - MAX(active_at, run->created_at)) / G_TIME_SPAN_SECOND >= seconds;
    if (!*due || run->phase == RUN_CLEANED)
        return !*due || has_tables(job, run, due, error);
    g_autoptr(Error) live = nullptr;
    if (!turn_to(job, run, error) || (!job_require_idle(job, nullptr, &live) && live->class != ERROR_REFUSED))
        return live ? error_move(error, &live) : false;
    *due = !live && (!run->started_at || run->finished_at) && !job->tally.of[KEY_IN_DOUBT];
    if (!*due)
        job_say(job, "keeping run %" PRId64 " of \"%s\", which %s", run->number, run->name,
                live ? "is live" : "has work left");
    return true;
}

/* Of the job's plan, or of all. */
static GPtrArray *list_runs(Job *job, Error **error)
{
    if (job->name)
        return job_require_run(job, error) ? run_list(job->ledger, job->arena, job->name, error) : nullptr;
    const GPtrArray *latest = run_list(job->ledger, job->arena, nullptr, error);
    GPtrArray *all = arena_list(job->arena);
    for (guint i = 0; latest && i < latest->len; i++) {
        GPtrArray *runs = run_list(job->ledger, job->arena, ((const Run *)latest->pdata[i])->name, error);
        if (!runs)
            return nullptr;
        g_ptr_array_extend(all, runs, nullptr, nullptr);
    }
    return latest ? all : nullptr;
}

bool clean_older(Job *job, int64_t seconds, int64_t *cleaned, Error **error)
{
    const GPtrArray *runs = list_runs(job, error);
    GPtrArray *chosen = arena_list(job->arena), *lines = arena_list(job->arena);
    if (!runs || !sweep(job, cleaned, error))
        return false;
    FOR_EACH (Run, run, runs) {
        bool due = false;
        if (!is_due(job, run, seconds, &due, error) || (due && !turn_to(job, run, error)))
            return false;
        if (due) {
            g_ptr_array_add(chosen, run);
            g_ptr_array_add(lines, (void *)describe_run(job));
        }
    }
    if (chosen->len && !confirm(job, lines, error))
        return false;
    FOR_EACH (Run, run, chosen) {
        if (!turn_to(job, run, error) || !drop_run(job, error))
            return false;
        ++*cleaned;
    }
    return true;
}
