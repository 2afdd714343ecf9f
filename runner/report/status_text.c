#include <inttypes.h>

#include "base/text.h"
#include "report/status.h"

enum {
    BAR_WIDTH = 30,
    LONGEST_ERROR = 200,
    LONGEST_NAME = 100,
};

const char *status_bar(Arena *arena, int64_t done, int64_t total, int width)
{
    const size_t filled = (size_t)(total > 0 ? CLAMP(done, 0, total) * width / total : width);
    g_autofree char *full = g_strnfill(filled, '#'), *empty = g_strnfill((size_t)width - filled, '.');
    return arena_printf(arena, "[%s%s]", full, empty);
}

static const char *explain(const Status *status, Arena *arena)
{
    const Run *run = status->run;
    const Tally *tally = &status->tally;
    if (tally->of[KEY_IN_DOUBT])
        return "keys are IN_DOUBT; check their rows before marking them";
    if (status->waiting_for)
        return arena_printf(arena, "waiting for %s", status->waiting_for);
    switch (status->state) {
    case STATE_STAGED:
        return run->pre == VERDICT_FAILED ? "pre failed; nothing has been changed" : "nothing has been changed yet";
    case STATE_PAUSED:
        return "no batch will begin until it is resumed";
    case STATE_STALLED:
        return arena_printf(arena, "no batch for %s; another runner can safely take over",
                            text_duration(arena, status->idle_seconds));
    case STATE_STOPPED:
        return arena_printf(arena, "no runner for %s; safe to resume", text_duration(arena, status->idle_seconds));
    case STATE_FINISHED:
        if (tally->of[KEY_FAILED])
            return arena_printf(arena, "%s failed", text_counted(arena, tally->of[KEY_FAILED], "key"));
        return run->post == VERDICT_NONE ? "no key is left" : arena_printf(arena, "post %s", verdict_name(run->post));
    case STATE_REVERTED:
        return tally->of[KEY_CONFLICT] ? arena_printf(arena, "%s still fixed",
                                                      text_counted(arena, tally->of[KEY_CONFLICT], "conflicting key"))
                                       : "every fixed key is backed out";
    default:
        return status->eta_seconds < 0
                   ? "starting"
                   : arena_printf(arena, "%s keys a second, about %s left", text_count(arena, status->keys_per_second),
                                  text_duration(arena, (double)status->eta_seconds));
    }
}

static const char *counts(const Tally *tally, Arena *arena)
{
    GPtrArray *parts = arena_list(arena);
    for (KeyStatus status = KEY_COMPLETED; status <= KEY_STATUS_COUNT; status++) {
        const KeyStatus shown = status % KEY_STATUS_COUNT; /* PENDING comes last */
        if (tally->of[shown] || shown == KEY_COMPLETED)
            arena_add(arena, parts, "%s %s", text_count(arena, tally->of[shown]), key_status_field(shown));
    }
    arena_add(arena, parts, "of %s", text_count(arena, tally_total(tally)));
    return arena_join(arena, parts, "   ");
}

const char *status_text(const Status *status, Arena *arena)
{
    const Run *run = status->run;
    const Tally *tally = &status->tally;
    const int64_t total = run->direction == DIRECTION_FIX ? run->total : tally_applied(tally) + tally->of[KEY_REVERTED];
    const int64_t done = total - status_keys_left(status);
    g_autofree char *state = g_ascii_strup(status_state_name(status->state), -1);
    GPtrArray *lines = arena_list(arena);
    arena_add(arena, lines, "%s  run %" PRId64 "%s%s  on %s", run->name, run->number, run->ticket ? "  " : "",
              run->ticket ? text_line(arena, run->ticket, LONGEST_NAME) : "", status->database);
    arena_add(arena, lines, "%s: %s\n", state, explain(status, arena));
    arena_add(arena, lines, "  %s  %.1f%%", status_bar(arena, done, total, BAR_WIDTH),
              total ? (double)(done * 1000 / total) / 10 : 100.0);
    arena_add(arena, lines, "  %s%s", counts(tally, arena), status->errors->len ? "\n" : "");
    FOR_EACH (const FailureGroup, group, status->errors) {
        const char *threads =
            group->first_thread_id == group->last_thread_id
                ? arena_printf(arena, "THREAD_ID %d", group->first_thread_id)
                : arena_printf(arena, "THREAD_IDs %d to %d", group->first_thread_id, group->last_thread_id);
        arena_add(arena, lines, "  %s %s in %s   %s%s%s", text_count(arena, group->count),
                  key_status_field(group->status), threads, text_line(arena, group->message, LONGEST_ERROR),
                  group->first_key ? "   first key: " : "", group->first_key ? group->first_key : "");
    }
    if (status->next)
        arena_add(arena, lines, "\nnext: %s", status->next);
    return arena_join(arena, lines, "\n");
}

const char *status_table(const GPtrArray *statuses, Arena *arena)
{
    GPtrArray *lines = arena_list(arena);
    FOR_EACH (const Status, status, statuses)
        arena_add(arena, lines, "%-28s run %-4" PRId64 " %-10s %s", status->run->name, status->run->number,
                  status_state_name(status->state), counts(&status->tally, arena));
    return lines->len ? arena_join(arena, lines, "\n") : "no plan is staged here";
}
