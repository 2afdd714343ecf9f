/* A run's standing in words, and what to do about it. */
#include <inttypes.h>

#include "base/text.h"
#include "report/status.h"
#include "report/words.h"

constexpr int JUST_NOW_SECONDS = 10;

const char *status_result_name(RunResult result)
{
    static const char *const names[] = {"open", "done", "check_failed", "keys_failed", "in_doubt"};
    return names[result];
}

const char *status_threads_of(const FailureGroup *group, Arena *arena)
{
    return group->first_thread_id == group->last_thread_id
               ? arena_printf(arena, "THREAD_ID %d", group->first_thread_id)
               : arena_printf(arena, "THREAD_IDs %d to %d", group->first_thread_id, group->last_thread_id);
}

static bool has_too_many_failures(const Status *status)
{
    return status->plan && status->run->direction == DIRECTION_FIX && status->plan->max_failures != PLAN_UNSET &&
           status->tally.of[KEY_FAILED] > status->plan->max_failures;
}

static const char *explain_finished(const Status *status, Arena *arena)
{
    const Tally *tally = &status->tally;
    GPtrArray *parts = arena_list(arena);
    if (tally->of[KEY_FAILED])
        arena_add(arena, parts, "%s failed", text_counted(arena, tally->of[KEY_FAILED], "key"));
    if (status->missed)
        arena_add(arena, parts, "%s", status->missed);
    if (status->result == RESULT_DONE)
        arena_add(arena, parts, "%s fixed in %s", text_counted(arena, tally->of[KEY_COMPLETED], "key"),
                  text_duration(arena, status->duration_seconds));
    if (tally->of[KEY_REVERTED])
        arena_add(arena, parts, "%s backed out and not fixed again",
                  text_counted(arena, tally->of[KEY_REVERTED], "key"));
    if (status->run->post != VERDICT_NONE)
        arena_add(arena, parts, "post %s", verdict_name(status->run->post));
    if (status->run->controls.paused)
        arena_add(arena, parts, "paused, so further work waits for `resume`");
    return arena_join(arena, parts, "; ");
}

static const char *explain_stopped(const Status *status, Arena *arena)
{
    if (status->run->phase == RUN_CLEANED)
        return "it was cleaned before its end, and cannot be resumed";
    if (has_too_many_failures(status))
        return "more keys have failed than max_failures allows";
    const char *since = status->idle_seconds < JUST_NOW_SECONDS
                            ? "work is left"
                            : arena_printf(arena, "no runner for %s", text_duration(arena, status->idle_seconds));
    return arena_printf(arena, "%s; safe to resume%s", since,
                        status->run->direction == DIRECTION_BACKOUT ? " the backout" : "");
}

static const char *explain_moving(const Status *status, Arena *arena)
{
    if (status_keys_left(status) == 0)
        return "no key is left; checking the result";
    if (status->waiting_for)
        return arena_printf(arena, "waiting for %s", status->waiting_for);
    if (status->eta_seconds < 0)
        return arena_printf(arena, "the last batch began %s ago", text_duration(arena, status->idle_seconds));
    return arena_printf(arena, "%s keys a second, about %s left", words_rate(arena, status->keys_per_second),
                        text_duration(arena, (double)status->eta_seconds));
}

const char *status_explain(const Status *status, Arena *arena)
{
    const int64_t conflicts = status->tally.of[KEY_CONFLICT];
    if (status->result == RESULT_IN_DOUBT)
        return "keys are IN_DOUBT; check their rows before marking them";
    switch (status->state) {
    case STATE_STAGED:
        if (status->missed)
            return status->missed;
        return status->run->pre == VERDICT_FAILED ? "pre failed; nothing has been changed"
                                                  : "nothing has been changed yet";
    case STATE_PAUSED:
        return "no batch will begin until it is resumed";
    case STATE_STALLED:
        return arena_printf(arena, "no batch for %s; another runner can safely take over",
                            text_duration(arena, status->idle_seconds));
    case STATE_STOPPED:
        return explain_stopped(status, arena);
    case STATE_FINISHED:
        return explain_finished(status, arena);
    case STATE_REVERTED:
        return conflicts ? arena_printf(arena, "%s still fixed", text_counted(arena, conflicts, "conflicting key"))
                         : "every fixed key is backed out";
    default:
        return explain_moving(status, arena);
    }
}

const char *status_outcome(const Status *status, Arena *arena)
{
    const bool reverts = status->run->direction == DIRECTION_BACKOUT;
    const KeyStatus bad = reverts ? KEY_CONFLICT : KEY_FAILED;
    int64_t done = 0, total = 0;
    switch (status->result) {
    case RESULT_DONE:
        return reverts ? "backed out" : "done";
    case RESULT_IN_DOUBT:
        return "keys in doubt";
    case RESULT_KEYS_FAILED:
        return arena_printf(arena, "%s %s", text_count(arena, status->tally.of[bad]), key_status_field(bad));
    case RESULT_CHECK_FAILED:
        if (!status->run->started_at && status->run->pre == VERDICT_FAILED)
            return "pre failed";
        return status->missed ? "expect missed" : "post failed";
    default:
        status_progress(status, &status->tally, &done, &total);
        return status->run->started_at ? arena_printf(arena, "at %" PRId64 "%%", total ? done * 100 / total : 100)
                                       : "not started";
    }
}

typedef struct {
    const char *verb, *options;
    bool uses_links;
} Advice;

static Advice advise_failed_check(const Status *status)
{
    if (status->run->started_at)
        return status->run->post == VERDICT_FAILED ? (Advice){"validate", " --post", true}
                                                   : (Advice){"export", " --status skipped -o skipped.csv", false};
    return status->run->pre == VERDICT_FAILED ? (Advice){"validate", " --pre", true} : (Advice){"check", "", true};
}

static bool has_only_bad_lines(const Status *status)
{
    const FailureGroup *group = status->errors->len ? status->errors->pdata[0] : nullptr;
    return group && group->count == status->tally.of[KEY_FAILED] && g_str_equal(group->cause, FAILURE_BAD_LINE);
}

static Advice choose_advice(const Status *status)
{
    const bool reverts = status->run->direction == DIRECTION_BACKOUT;
    if (status->run->phase == RUN_CLEANED || status->result == RESULT_DONE)
        return (Advice){};
    if (status->result == RESULT_IN_DOUBT)
        return (Advice){"mark", " --status in_doubt --as completed --reason 'checked by hand'", false};
    if (status->result == RESULT_CHECK_FAILED)
        return advise_failed_check(status);
    if (status->state == STATE_PAUSED)
        return (Advice){"resume", "", false};
    if (status->state == STATE_RUNNING || status->state == STATE_REVERTING)
        return (Advice){"status", " --watch", false};
    if (reverts)
        return (Advice){"backout", "", true};
    if (status->state == STATE_FINISHED && has_only_bad_lines(status))
        return (Advice){"export", " --status failed -o rejected.csv", false};
    /* `run` cannot take the keys that a failed one holds back. */
    const bool is_held = status->stage && status->stage->ordered && status->tally.of[KEY_FAILED];
    return (Advice){status->state == STATE_FINISHED || is_held || has_too_many_failures(status) ? "retry" : "run", "",
                    true};
}

void status_advise(Status *status, Arena *arena, const Invocation *invocation)
{
    const Advice advice = choose_advice(status);
    if (!advice.verb)
        return;
    const bool checks = g_str_equal(advice.verb, "check");
    const char *options = arena_printf(
        arena, "%s%s%s%s", status->is_latest ? "" : arena_printf(arena, " --run %" PRId64, status->run->number),
        advice.options, invocation->options,
        advice.uses_links ? invocation_links(invocation, arena, status->plan, checks) : "");
    status->next = invocation_command(arena, advice.verb, status->run->name, options);
}
