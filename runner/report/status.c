#include "report/status.h"

#include <inttypes.h>

#include "base/text.h"

enum {
    STALLED_AFTER_SECONDS = 30, /* without a commit or a reason to wait */
    GIVEN_UP_AFTER_SECONDS = 60 /* without a heartbeat */
};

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

static bool is_moving(const Runner *runner)
{
    const double quiet = runner->commit_age < 0 ? runner->age : runner->commit_age;
    return runner->health == RUNNER_ALIVE && (quiet < STALLED_AFTER_SECONDS || runner->waiting_for);
}

static RunState judge(const Status *status)
{
    const Run *run = status->run;
    const bool reverts = run->direction == DIRECTION_BACKOUT, has_work = status_keys_left(status) > 0;
    bool moves = false;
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

static const char *next_verb(const Status *status, const char **options)
{
    const Run *run = status->run;
    const Tally *tally = &status->tally;
    const bool reverts = run->direction == DIRECTION_BACKOUT;
    *options = "";
    if (run->phase == RUN_CLEANED)
        return NULL;
    if (tally->of[KEY_IN_DOUBT]) {
        *options = " --status in_doubt --as completed --reason 'checked by hand'";
        return "mark";
    }
    switch (status->state) {
    case STATE_PAUSED:
        return "resume";
    case STATE_RUNNING:
    case STATE_REVERTING:
        *options = " --watch";
        return "status";
    case STATE_REVERTED:
        return tally->of[KEY_CONFLICT] ? "backout" : NULL;
    case STATE_FINISHED:
        if (tally->of[KEY_FAILED] || run->post != VERDICT_FAILED)
            return tally->of[KEY_FAILED] ? "retry" : NULL;
        *options = " --post";
        return "validate";
    default:
        return reverts ? "backout" : "run";
    }
}

static void read_runners(Status *status, const GPtrArray *runners)
{
    bool all_wait = true;
    FOR_EACH (Runner, runner, runners) {
        if (runner->run_id != status->run->id || runner->health == RUNNER_DEAD ||
            runner->heartbeat_age > GIVEN_UP_AFTER_SECONDS)
            continue;
        g_ptr_array_add(status->runners, runner);
        if (runner->health != RUNNER_ALIVE)
            continue;
        status->keys_per_second = MAX(status->keys_per_second, 0) + (runner->waiting_for ? 0 : runner->keys_per_second);
        all_wait = all_wait && runner->waiting_for;
        status->waiting_for = all_wait ? runner->waiting_for : NULL;
    }
}

Status *status_read(const Ledger *ledger, Arena *arena, const Run *run, bool is_latest, Error **error)
{
    Status *status = arena_struct(arena, Status);
    *status = (Status){run,
                       stage_restore(ledger, arena, run->id, run->stage_layout, error),
                       address_display(session_address(ledger->session)),
                       is_latest,
                       .runners = arena_list(arena),
                       .errors = arena_list(arena),
                       .keys_per_second = -1};
    const GPtrArray *runners = status->stage ? runner_list(ledger, arena, run->name, error) : NULL;
    if (!runners || !(status->partitions = partition_list(ledger, arena, run->id, &status->tally, error)))
        return NULL;
    const Tally *tally = &status->tally;
    if (tally->of[KEY_FAILED] + tally->of[KEY_IN_DOUBT] + tally->of[KEY_CONFLICT] &&
        !(status->errors =
              failure_groups(ledger, arena, run->id, run->phase == RUN_CLEANED ? NULL : status->stage, error)))
        return NULL;
    read_runners(status, runners);
    int64_t touched_at = MAX(run->created_at, run->started_at);
    FOR_EACH (const Partition, partition, status->partitions)
        touched_at = MAX(touched_at, partition->touched_at);
    status->idle_seconds = (double)MAX(run->read_at - touched_at, 0) / G_TIME_SPAN_SECOND;
    status->eta_seconds = status->keys_per_second > 0 ? status_keys_left(status) / status->keys_per_second : -1;
    status->state = judge(status);
    const char *options = NULL, *verb = next_verb(status, &options);
    if (verb)
        status->next = arena_printf(
            arena, "batchfix %s %s%s%s%s", verb, text_shell_word(arena, run->name),
            is_latest ? "" : arena_printf(arena, " --run %" PRId64, run->number),
            ledger->is_elsewhere ? arena_printf(arena, " --schema %s", text_shell_word(arena, ledger->schema)) : "",
            options);
    return status;
}
