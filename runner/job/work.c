#include "job/work.h"

#include <inttypes.h>

#include "engine/fuse.h"
#include "engine/throttle.h"
#include "ledger/event.h"
#include "sql/rollback.h"
#include "step/marked.h"
#include "step/move.h"

constexpr int BOOKKEEPING_LOCK_WAIT_SECONDS = 300;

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
    return words->len ? arena_join(arena, words, " ") : nullptr;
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

/* The writes of a plan's action, in short. */
static const char *sketch_writes(Arena *arena, const Plan *plan)
{
    const ActionKind kind = plan->action.kind;
    if (kind == ACTION_EACH || kind == ACTION_BATCH)
        return arena_printf(arena, "%s; %s", arena_join(arena, plan->action.statements, "; "),
                            arena_join(arena, plan->backout_statements, "; "));
    GPtrArray *writes = arena_list(arena);
    if (kind == ACTION_INSERT || kind == ACTION_UPSERT || kind == ACTION_SYNC)
        arena_add(arena, writes, "INSERT INTO %s", plan->table);
    if (kind == ACTION_DELETE || plan->action.sync_deletes)
        arena_add(arena, writes, "DELETE FROM %s", plan->table);
    if (kind != ACTION_INSERT && kind != ACTION_DELETE)
        arena_add(arena, writes, "UPDATE %s", plan->table);
    return arena_join(arena, writes, "; ");
}

bool work_check_rollback(const Job *job, Error **error)
{
    return rollback_check_reach(job->session, sketch_writes(job->arena, job->plan), error);
}

bool work_check(Job *job, Error **error)
{
    job->is_checked =
        job->is_checked || (throttle_check((ProbeSite){job->plan, job->session, job->nodes, job->links}, error) &&
                            work_check_rollback(job, error));
    return job->is_checked;
}

/* Time of the rate that runners have reserved is given back, since they may be gone. */
static bool announce(Job *job, const char *command, const Selector *selector, Error **error)
{
    [[maybe_unused]] g_autoptr(Fuse) fuse = fuse_light();
    Outage outage = {.nodes = job->nodes};
    while (!presence_attach(job->presence, job->run, error) ||
           !run_set(job->ledger, job->run->id, error, "rate_clock = NULL") ||
           !event_add(job->ledger, job->run->id, command, work_describe_selector(job->arena, selector), error)) {
        if (!job_recover(job, &outage, error))
            return false;
    }
    return true;
}

bool work_enter(Job *job, Direction direction, const char *command, const Selector *selector, Error **error)
{
    Outage outage = {.nodes = job->nodes};
    while (!work_check(job, error)) {
        if (!job_recover(job, &outage, error))
            return false;
    }
    return job_join(job, error) && (job->run->direction == direction || turn_around(job, direction, error)) &&
           announce(job, command, selector, error);
}

/* The plan's own way back needs no images if it captures none. */
static bool relies_on_images(const Plan *plan, const Step *step)
{
    return step->on_failure == KEY_CONFLICT && step->from == KEY_COMPLETED &&
           (plan->backout == BACKOUT_AUTOMATIC || plan->captures->len);
}

/* In doubt, it has. */
static bool has_marks(const Job *job)
{
    int64_t marks = 0;
    return !session_int(job->ledger->session, &marks, nullptr,
                        "SELECT count(*) FROM %s WHERE run_id = %" PRId64 " AND kind = 'mark'", job->ledger->event,
                        job->run->id) ||
           marks > 0 || job->tally.of[KEY_IN_DOUBT];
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
        .stops = job->run->id == job->first_run_id ? job->earlier_stops : 0,
        .pace = *pace,
        .step = relies_on_images(job->plan, &step) && has_marks(job) ? marked_guard_step(job->arena, step) : step,
        .lanes = selection->lanes,
        .filter = filter,
        .failed_before = job->tally.of[KEY_FAILED],
        .on_progress = job->console.progress,
        .context = job->console.context,
    };
}

bool work_await_turn(Job *job, Error **error)
{
    const Work work = work_on(job, &(Pace){}, (Step){.from = KEY_PENDING}, &(Selection){}, nullptr);
    return presence_attach(job->presence, job->run, error) && engine_await_turn(&work, error) &&
           job_refresh(job, error);
}

bool work_move(Job *job, const Selection *selection, Statuses statuses, KeyStatus to, const char *message,
               int64_t *moved, Error **error)
{
    const Pace pace = {1, -1, BOOKKEEPING_LOCK_WAIT_SECONDS};
    *moved = 0;
    for (KeyStatus from = 0; from < KEY_STATUS_COUNT; from++) {
        if (!(statuses & STATUS_BIT(from)) || from == to || job->tally.of[from] == 0)
            continue;
        Step step = move_step(job->arena, from, to, message, job->image_sets);
        if (from == KEY_IN_DOUBT && to == KEY_COMPLETED)
            step = marked_note_step(job->arena, step);
        Work work = work_on(job, &pace, step, selection, nullptr);
        work.is_bookkeeping = true;
        work.claim.runner_id = 0;
        Tally change = {};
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
