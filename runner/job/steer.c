#include "job/steer.h"

#include <inttypes.h>

#include "base/text.h"
#include "job/work.h"
#include "ledger/event.h"

/* The run that a runner is staging right now, or else the job's. */
static bool choose_run(Job *job, int64_t *run_id, Error **error)
{
    *run_id = 0;
    if (!job->number && !run_find_staging(job->ledger, job->name, run_id, error))
        return false;
    const GPtrArray *runners =
        *run_id ? runner_list(job->ledger, job->arena, job->name, error) : arena_list(job->arena);
    for (guint i = 0; runners && i < runners->len; i++) {
        const Runner *runner = runners->pdata[i];
        if (runner->health == RUNNER_ALIVE && runner->run_id == 0)
            return true;
    }
    if (!runners || !job_require_run(job, error))
        return false;
    *run_id = job->run->id;
    return true;
}

static bool steer(Job *job, const char *command, const char *assignments, const char *detail, int64_t *run_id,
                  Error **error)
{
    return cluster_check_writable(job->ledger->session, error) && choose_run(job, run_id, error) &&
           run_set(job->ledger, *run_id, error, "%s", assignments) &&
           event_add(job->ledger, *run_id, command, detail, error);
}

bool steer_run(Job *job, Steering steering, Error **error)
{
    static const struct {
        const char *command, *assignments;
    } steerings[] = {
        [STEER_PAUSE] = {"pause", "paused = 1"},
        [STEER_RESUME] = {"resume", "paused = 0"},
        [STEER_STOP] = {"stop", "paused = 0, stops = stops + 1"},
    };
    int64_t run_id = 0;
    return steer(job, steerings[steering].command, steerings[steering].assignments, nullptr, &run_id, error) &&
           (steering != STEER_STOP || runner_dismiss(job->ledger, job->name, run_id, !job->number, error));
}

bool steer_tune(Job *job, const RunControls *wanted, Error **error)
{
    Arena *arena = job->arena;
    GPtrArray *assignments = arena_list(arena);
    char rate[G_ASCII_DTOSTR_BUF_SIZE];
    if (wanted->threads)
        arena_add(arena, assignments, "threads = %" PRId64, wanted->threads);
    if (wanted->batch_ms)
        arena_add(arena, assignments, "batch_ms = %" PRId64, wanted->batch_ms);
    if (wanted->rate >= 0)
        arena_add(arena, assignments, "rate = '%s'", g_ascii_formatd(rate, sizeof rate, "%.10g", wanted->rate));
    const char *changes = arena_join(arena, assignments, ", ");
    if (wanted->threads)
        arena_add(arena, assignments, "thread_tunings = coalesce(thread_tunings, 0) + 1");
    if (wanted->rate >= 0) /* time that was reserved at the old rate is given back */
        arena_add(arena, assignments, "rate_tunings = coalesce(rate_tunings, 0) + 1, rate_clock = NULL");
    return steer(job, "tune", arena_join(arena, assignments, ", "), changes, &(int64_t){}, error);
}

bool steer_mark(Job *job, const Selector *selector, KeyStatus as, const char *reason, int64_t *marked, Error **error)
{
    Arena *arena = job->arena;
    const Statuses allowed =
        STATUS_BIT(KEY_IN_DOUBT) | (as == KEY_SKIPPED ? STATUS_BIT(KEY_PENDING) | STATUS_BIT(KEY_FAILED) : 0);
    Statuses statuses = 0;
    Selection selection;
    if (!selector_statuses(selector, allowed, allowed, &statuses, error) || !job_require_run(job, error) ||
        !job_require_tables(job, error) ||
        !selector_resolve(selector, job, statuses, nullptr, false, &selection, error))
        return false;
    if (selection.count == 0) {
        error_set(error, ERROR_REFUSED, "no selected key can be marked as %s", key_status_field(as));
        return error_hint(error, as == KEY_SKIPPED ? "Only PENDING, FAILED and IN_DOUBT keys can."
                                                   : "Only IN_DOUBT keys can.");
    }
    const char *selected = work_describe_selector(arena, selector);
    const char *detail = arena_printf(arena, "%s as %s%s%s: %s", text_counted(arena, selection.count, "key"),
                                      key_status_field(as), selected ? " by " : "", selected ? selected : "", reason);
    if (!(job->plan = job_stored_plan(job, nullptr, error)) || !job_join(job, error))
        return false;
    job->session = job->ledger->session;
    return event_add(job->ledger, job->run->id, "mark", detail, error) &&
           (as != KEY_PENDING || run_set(job->ledger, job->run->id, error, "finished_at = NULL, post = NULL")) &&
           work_move(job, &selection, statuses, as,
                     arena_printf(arena, "marked as %s: %s", key_status_field(as), reason), marked, error);
}
