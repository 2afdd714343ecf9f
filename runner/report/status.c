#include "report/status.h"

#include "job/expect.h"
#include "report/words.h"

constexpr int STALLED_AFTER_SECONDS = 30;  /* without a commit or a reason to wait */
constexpr int GIVEN_UP_AFTER_SECONDS = 60; /* without a heartbeat */

const char *status_state_name(RunState state)
{
    static const char *const names[] = {"staged",  "running",  "paused",    "stalled",
                                        "stopped", "finished", "reverting", "reverted"};
    return names[state];
}

int64_t status_keys_left(const Status *status)
{
    return status->tally.of[status->run->direction == DIRECTION_BACKOUT ? KEY_COMPLETED : KEY_PENDING];
}

void status_progress(const Status *status, const Tally *tally, int64_t *done, int64_t *total)
{
    const bool reverts = status->run->direction == DIRECTION_BACKOUT;
    *total = reverts ? tally_applied(tally) + tally->of[KEY_REVERTED] : tally_total(tally);
    *done = *total - tally->of[reverts ? KEY_COMPLETED : KEY_PENDING];
}

int64_t status_other_causes(const Status *status, guint shown)
{
    int64_t keys = tally_troubled(&status->tally);
    for (guint i = 0; i < MIN(shown, status->errors->len); i++)
        keys -= ((const FailureGroup *)status->errors->pdata[i])->count;
    return MAX(keys, 0);
}

static bool is_moving(const Runner *runner)
{
    const bool has_committed = runner->commit_age >= 0 && runner->commit_age < STALLED_AFTER_SECONDS;
    return runner->health == RUNNER_ALIVE &&
           (has_committed || (!runner->waiting_for && runner->working_for < STALLED_AFTER_SECONDS));
}

static RunState judge(const Status *status)
{
    const Run *run = status->run;
    const bool reverts = run->direction == DIRECTION_BACKOUT, has_work = status_keys_left(status) > 0;
    /* One runner may be waiting for another that is stuck, so a wait counts only if all do. */
    bool moves = status->waiting_for != nullptr;
    FOR_EACH (const Runner, runner, status->runners)
        moves = moves || is_moving(runner) || (runner->health == RUNNER_ALIVE && !has_work);
    if (!has_work && reverts)
        return STATE_REVERTED;
    if (!has_work && run->started_at && run->finished_at && !status->tally.of[KEY_IN_DOUBT])
        return STATE_FINISHED;
    if (has_work && run->controls.paused)
        return STATE_PAUSED;
    if (moves)
        return reverts ? STATE_REVERTING : STATE_RUNNING;
    if (status->runners->len)
        return STATE_STALLED;
    return run->started_at ? STATE_STOPPED : STATE_STAGED;
}

static void read_runners(Status *status, const GPtrArray *runners)
{
    bool all_wait = true;
    FOR_EACH (Runner, runner, runners) {
        status->is_attended = status->is_attended || (runner->health == RUNNER_ALIVE && runner->run_id == 0);
        if (runner->run_id != status->run->id || runner->health == RUNNER_DEAD ||
            runner->heartbeat_age > GIVEN_UP_AFTER_SECONDS)
            continue;
        g_ptr_array_add(status->runners, runner);
        status->is_attended = true;
        if (runner->health != RUNNER_ALIVE)
            continue;
        status->keys_per_second = MAX(status->keys_per_second, 0) + (runner->waiting_for ? 0 : runner->keys_per_second);
        all_wait = all_wait && runner->waiting_for;
        status->waiting_for = all_wait ? runner->waiting_for : nullptr;
    }
}

/* In the order in which the exit code is chosen. */
static RunResult result_of(const Status *status)
{
    const Tally *tally = &status->tally;
    if (tally->of[KEY_IN_DOUBT])
        return RESULT_IN_DOUBT;
    if (status->state == STATE_REVERTED)
        return tally->of[KEY_CONFLICT] ? RESULT_KEYS_FAILED : RESULT_DONE;
    if (status->state != STATE_FINISHED)
        return status->missed ? RESULT_CHECK_FAILED : RESULT_OPEN;
    if (tally->of[KEY_FAILED])
        return RESULT_KEYS_FAILED;
    return status->missed || status->run->post == VERDICT_FAILED ? RESULT_CHECK_FAILED : RESULT_DONE;
}

/* Finds what `expect` missed, and how long the fix took. The counters alone tell neither. */
static bool read_ending(Status *status, const Ledger *ledger, Arena *arena, Error **error)
{
    const Run *run = status->run;
    int64_t ended_at = run->read_at - (status->runners->len ? 0 : (int64_t)(status->idle_seconds * G_TIME_SPAN_SECOND));
    ended_at = run->finished_at ? run->finished_at : ended_at;
    if (status->state == STATE_FINISHED && status->plan)
        status->missed = expect_missed_at_end(arena, status->plan, &status->tally);
    const bool was_refused = !run->started_at && run->finished_at;
    if (was_refused || run->direction == DIRECTION_BACKOUT) {
        const GPtrArray *events = event_list(ledger, arena, run->id, error);
        if (!events)
            return false;
        FOR_EACH (const Event, event, events) {
            if (g_str_equal(event->kind, "backout"))
                break;
            ended_at = event->happened_at;
            if (was_refused && g_str_equal(event->kind, "end"))
                status->missed = event->detail;
            else if (g_str_equal(event->kind, "pre") && run->pre == VERDICT_PASSED)
                status->missed = status->missed && g_str_has_prefix(status->missed, "pre ") ? nullptr : status->missed;
        }
    }
    status->duration_seconds = run->started_at ? (double)MAX(ended_at - run->started_at, 0) / G_TIME_SPAN_SECOND : -1;
    return true;
}

Status *status_read(const Ledger *ledger, Arena *arena, const Run *run, bool is_latest, Error **error)
{
    Status *status = arena_struct(arena, Status);
    *status =
        (Status){.run = run,
                 .plan = arena_keep(arena, plan_restore(run->plan_text, nullptr, nullptr), (GDestroyNotify)plan_free),
                 .stage = stage_restore(ledger, arena, run->id, run->stage_layout, error),
                 .database = address_display(session_address(ledger->session)),
                 .is_latest = is_latest,
                 .runners = arena_list(arena),
                 .errors = arena_list(arena),
                 .keys_per_second = -1};
    const GPtrArray *runners = status->stage ? runner_list(ledger, arena, run->name, error) : nullptr;
    if (!runners || !(status->partitions = partition_list(ledger, arena, run->id, &status->tally, error)))
        return nullptr;
    if (tally_troubled(&status->tally) &&
        !(status->errors =
              failure_groups(ledger, arena, run->id, run->phase == RUN_CLEANED ? nullptr : status->stage, error)))
        return nullptr;
    read_runners(status, runners);
    int64_t touched_at = MAX(run->created_at, run->started_at);
    FOR_EACH (const Partition, partition, status->partitions)
        touched_at = MAX(touched_at, partition->touched_at);
    status->idle_seconds = (double)MAX(run->read_at - touched_at, 0) / G_TIME_SPAN_SECOND;
    status->state = judge(status);
    if (status->state != STATE_RUNNING && status->state != STATE_REVERTING)
        status->keys_per_second = -1;
    status->eta_seconds =
        status->keys_per_second > 0 ? (int64_t)((double)status_keys_left(status) / status->keys_per_second) : -1;
    if (!read_ending(status, ledger, arena, error))
        return nullptr;
    status->result = result_of(status);
    const char *schema =
        ledger->is_elsewhere ? arena_printf(arena, " --schema %s", words_shell(arena, ledger->schema)) : "";
    status_advise(status, arena, &(Invocation){schema, nullptr});
    return status;
}

bool status_read_past(Status *status, const Ledger *ledger, Arena *arena, int64_t most_runs, Error **error)
{
    status->earlier = arena_list(arena);
    for (int64_t number = status->run->number - 1; number > 0 && status->earlier->len < most_runs; number--) {
        Run *run = nullptr;
        if (!run_find(ledger, arena, status->run->name, number, &run, error))
            return false;
        Status *earlier = run ? status_read(ledger, arena, run, false, error) : nullptr;
        if (run && !earlier)
            return false;
        if (earlier)
            g_ptr_array_add(status->earlier, earlier);
    }
    return (status->events = event_list(ledger, arena, status->run->id, error)) != nullptr;
}
