#include "job/work.h"

#include <inttypes.h>

#include "ledger/event.h"
#include "step/move.h"

enum {
    BOOKKEEPING_LOCK_WAIT_SECONDS = 300
};

const char *work_describe_selector(Arena *arena, const Selector *selector)
{
    GPtrArray *words = arena_list(arena);
    if (selector->thread_ids)
        arena_add(arena, words, "--thread-id %s", selector->thread_ids);
    if (selector->keys)
        arena_add(arena, words, "--keys %s", selector->keys);
    if (selector->statuses)
        arena_add(arena, words, "--status %s", selector->statuses);
    if (selector->limit)
        arena_add(arena, words, "--limit %" PRId64, selector->limit);
    return words->len ? arena_join(arena, words, " ") : NULL;
}

static bool turn_around(Job *job, Direction direction, Error **error)
{
    const int64_t epoch = job->run->epoch;
    bool ok = job_take_duty(job, error) && job_refresh(job, error);
    if (ok && job->run->direction != direction) {
        job->run->epoch = epoch; /* the fence then refuses any other change since the job read the run */
        ok = job_begin_duty(job, error) && run_fence(job->ledger, job->run, error) &&
             run_set(job->ledger, job->run->id, error, "direction = '%s', finished_at = NULL, paused = 0",
                     direction_name(direction)) &&
             session_commit(job->ledger->session, error) && job_refresh(job, error);
    }
    return job_release_duty(job, ok);
}

bool work_enter(Job *job, Direction direction, const char *command, const Selector *selector, Error **error)
{
    return job_join(job, error) && (job->run->direction == direction || turn_around(job, direction, error)) &&
           presence_attach(job->presence, job->run, &job->tally, error) &&
           event_add(job->ledger, job->run->id, command, work_describe_selector(job->arena, selector), error);
}

Work work_on(const Job *job, const Pace *pace, Step step, const Selection *selection, const char *condition)
{
    const char *filter = selection->filter && condition
                             ? arena_printf(job->arena, "%s AND %s", selection->filter, condition)
                         : condition ? condition
                                     : selection->filter;
    return (Work){
        .ledger = job->ledger,
        .like = job->session,
        .nodes = job->nodes,
        .links = job->links,
        .plan = job->plan,
        .stage = job->stage,
        .presence = job->presence,
        .claim = {job->run->id, job->run->epoch, presence_id(job->presence)},
        .controls = job->run->controls,
        .pace = *pace,
        .step = step,
        .lanes = selection->lanes,
        .filter = filter,
        .failed_before = job->tally.of[KEY_FAILED],
        .on_progress = job->console.progress,
        .context = job->console.context,
    };
}

bool work_move(Job *job, const Selection *selection, Statuses statuses, KeyStatus to, const char *message,
               int64_t *moved, Error **error)
{
    const Pace pace = {1, -1, BOOKKEEPING_LOCK_WAIT_SECONDS};
    *moved = 0;
    for (KeyStatus from = 0; from < KEY_STATUS_COUNT; from++) {
        if (!(statuses & STATUS_BIT(from)) || from == to || job->tally.of[from] == 0)
            continue;
        Work work = work_on(job, &pace, move_step(job->arena, from, to, message, job->image_sets), selection, NULL);
        work.is_bookkeeping = true;
        work.claim.runner_id = 0;
        Tally change = {0};
        const bool ok = engine_run(&work, &change, error);
        tally_add(&job->tally, &change);
        *moved += change.of[to];
        if (!ok)
            return false;
    }
    presence_note_tally(job->presence, &job->tally);
    return true;
}

bool work_settle(Job *job, bool succeeded, Error **error)
{
    if (!succeeded && (*error)->class == ERROR_REFUSED)
        (*error)->class = ERROR_FATAL; /* "refused" would promise that nothing changed */
    if (!succeeded && (*error)->class != ERROR_STOPPED)
        return false;
    if (!succeeded)
        job_say(job, "%s%s%s", (*error)->message, (*error)->hint ? "\n" : "", (*error)->hint ? (*error)->hint : "");
    error_clear(error);
    return job_refresh(job, error) && (job->tally.of[KEY_IN_DOUBT] == 0 || engine_report_doubt(error));
}
