#include "job/job.h"

#include <inttypes.h>

#include "base/interrupt.h"
#include "base/text.h"
#include "engine/fuse.h"
#include "source/names.h"
#include "step/capture.h"

#define DUTY_POLL (100 * G_TIME_SPAN_MILLISECOND)

void job_leave(Job *job)
{
    g_clear_pointer(&job->presence, presence_stop);
}

void job_say(const Job *job, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    job->console.say(job->console.context, message);
}

const char *job_word(const Job *job)
{
    return text_shell_word(job->arena, job->name);
}

static bool read_layouts(Job *job, Error **error)
{
    const Run *run = job->run;
    return partition_sum(job->ledger, run->id, &job->tally, error) &&
           (job->stage = stage_restore(job->ledger, job->arena, run->id, run->stage_layout, error)) &&
           (job->image_sets = image_sets_restore(job->arena, run->image_layout, error));
}

static bool note_first_look(Job *job)
{
    if (!job->has_looked && job->run) {
        job->first_run_id = job->run->id;
        job->earlier_stops = job->run->controls.stops;
    }
    job->has_looked = true;
    return true;
}

bool job_find_run(Job *job, Error **error)
{
    if (job->number)
        return job_require_run(job, error);
    return run_find(job->ledger, job->arena, job->name, 0, &job->run, error) && note_first_look(job) &&
           (!job->run || read_layouts(job, error));
}

bool job_require_run(Job *job, Error **error)
{
    return (job->run = run_require(job->ledger, job->arena, job->name, job->number, error)) && note_first_look(job) &&
           read_layouts(job, error);
}

bool job_recover(Job *job, Outage *outage, Error **error)
{
    Session *owner = job->ledger->session;
    while (outage_recover(outage, owner, error)) {
        if (cluster_check_writable(owner, error) &&
            (!job->session || job->session == owner || session_reconnect(job->session, session_address(owner), error)))
            return true;
    }
    return false;
}

bool job_refresh(Job *job, Error **error)
{
    [[maybe_unused]] g_autoptr(Fuse) fuse = fuse_light();
    Outage outage = {.nodes = job->nodes};
    while (!run_reload(job->ledger, job->arena, job->run, error) ||
           !partition_sum(job->ledger, job->run->id, &job->tally, error)) {
        if (!job_recover(job, &outage, error))
            return false;
    }
    return true;
}

bool job_require_tables(const Job *job, Error **error)
{
    if (job->run->phase != RUN_CLEANED)
        return true;
    error_set(error, ERROR_REFUSED, "run %" PRId64 " of \"%s\" was cleaned: its keys and images are gone",
              job->run->number, job->name);
    return error_hint(error, "Only its history is left, which `batchfix status %s` shows.", job_word(job));
}

bool job_require_idle(const Job *job, const Direction *allowed, Error **error)
{
    const GPtrArray *runners = runner_list(job->ledger, job->arena, job->name, error);
    for (guint i = 0; runners && i < runners->len; i++) {
        const Runner *runner = runners->pdata[i];
        if (runner->health == RUNNER_ALIVE && runner->run_id == job->run->id &&
            !(allowed && runner->direction == *allowed) &&
            !(job->presence && runner->id == presence_id(job->presence))) {
            error_set(error, ERROR_REFUSED, "\"%s\" is live: process %" PRId64 " on %s is running its %s", job->name,
                      runner->process, runner->host, direction_name(runner->direction));
            return error_hint(error, "Wait for it, or end it with `batchfix stop %s`.", job_word(job));
        }
    }
    return runners != nullptr;
}

const Plan *job_stored_plan(const Job *job, const char *const *settings, Error **error)
{
    Plan *plan = arena_keep(job->arena, plan_restore(job->run->plan_text, settings, error), (GDestroyNotify)plan_free);
    /* Staging may have found that there is no way back, as for an insert into a table without a key. */
    if (plan && g_strcmp0(job->run->backout, "none") == 0)
        plan->backout = BACKOUT_NONE;
    return plan;
}

bool job_use_plan(Job *job, const Plan *plan, Error **error)
{
    job->plan = plan;
    job->session = job->ledger->session;
    if (plan->session->len == 0)
        return true;
    job->session = arena_keep(job->arena, session_like(job->session, SESSION_WRITER), (GDestroyNotify)session_close);
    return names_set_up(job->session, plan, error);
}

bool job_join(Job *job, Error **error)
{
    return job->presence || (cluster_check_writable(job->ledger->session, error) && ledger_create(job->ledger, error) &&
                             (job->presence = presence_start(job->ledger, job->nodes, job->name, error)));
}

bool job_take_duty(Job *job, Error **error)
{
    if (!job_join(job, error))
        return false;
    for (bool is_first = true;; is_first = false) {
        g_autoptr(Arena) arena = arena_new();
        [[maybe_unused]] g_autoptr(Fuse) fuse = fuse_light();
        const Runner *holder = nullptr;
        Outage outage = {.nodes = job->nodes};
        while (!duty_take(job->ledger, arena, job->name, presence_id(job->presence), &holder, error)) {
            if (!job_recover(job, &outage, error))
                return false;
        }
        if (!holder)
            return true;
        if (is_first)
            job_say(job, "waiting for process %" PRId64 " on %s, which is staging or checking this plan",
                    holder->process, holder->host);
        if (!interrupt_sleep(DUTY_POLL))
            return error_set(error, ERROR_STOPPED, "stopped while waiting for that process");
    }
}

bool job_release_duty(Job *job, bool succeeded)
{
    [[maybe_unused]] g_autoptr(Fuse) fuse = fuse_light();
    session_rollback(job->ledger->session);
    g_autoptr(Error) failure = nullptr;
    Outage outage = {.nodes = job->nodes};
    /* A job that has failed is about to end, and its duty with it. */
    while (job->presence && !duty_release(job->ledger, job->name, presence_id(job->presence), &failure)) {
        if (!succeeded || !job_recover(job, &outage, &failure))
            break;
    }
    return succeeded;
}

bool job_begin_duty(Job *job, Error **error)
{
    return session_begin(job->ledger->session, TRANSACTION_LEDGER, error) &&
           duty_confirm(job->ledger, job->name, presence_id(job->presence), error);
}
