#include <inttypes.h>

#include "base/text.h"
#include "report/status.h"
#include "report/words.h"

constexpr int BAR_WIDTH = 30;
constexpr int THREAD_BAR_WIDTH = 8;
constexpr int THREADS_IN_A_LINE = 4;
constexpr int LONGEST_ERROR = 300;
constexpr int LONGEST_TICKET = 40;
constexpr int LONGEST_HOST = 22;
constexpr int NAME_COLUMNS = 20;
constexpr int MOST_CAUSES = 5;

const char *status_bar(Arena *arena, int64_t done, int64_t total, int width)
{
    const size_t filled = (size_t)(total > 0 ? CLAMP(done, 0, total) * width / total : width);
    g_autofree char *full = g_strnfill(filled, '#'), *empty = g_strnfill((size_t)width - filled, '.');
    return arena_printf(arena, "[%s%s]", full, empty);
}

static void add_gap(GPtrArray *lines)
{
    g_ptr_array_add(lines, (void *)"");
}

static void add_heading(const Status *status, Arena *arena, GPtrArray *lines)
{
    const Run *run = status->run;
    g_autofree char *state = g_ascii_strup(status_state_name(status->state), -1);
    words_fold(arena, lines, "",
               arena_printf(arena, "%s  run %" PRId64 "%s%s  on %s", run->name, run->number, run->ticket ? "  " : "",
                            words_cut(arena, run->ticket, LONGEST_TICKET), status->database));
    words_fold(arena, lines, arena_printf(arena, "%s: ", state), status_explain(status, arena));
    add_gap(lines);
    if (run->title)
        arena_add(arena, lines, "  %s", words_cut(arena, run->title, SCREEN_COLUMNS - 2));
}

static void add_totals(const Status *status, Arena *arena, GPtrArray *lines)
{
    int64_t done = 0, total = 0;
    status_progress(status, &status->tally, &done, &total);
    const int64_t permille = total ? done * 1000 / total : 1000;
    arena_add(arena, lines, "  %s  %.1f%%%s", status_bar(arena, done, total, BAR_WIDTH), (double)permille / 10,
              status->run->direction == DIRECTION_BACKOUT ? " of the backout" : "");
    GPtrArray *parts = arena_list(arena);
    for (KeyStatus each = KEY_COMPLETED; each <= KEY_STATUS_COUNT; each++) {
        const KeyStatus shown = each % KEY_STATUS_COUNT; /* PENDING comes last */
        if (status->tally.of[shown] || shown == KEY_COMPLETED)
            arena_add(arena, parts, "%s %s", text_count(arena, status->tally.of[shown]), key_status_field(shown));
    }
    arena_add(arena, parts, "of %s", text_count(arena, tally_total(&status->tally)));
    words_fold(arena, lines, "  ", arena_join(arena, parts, "   "));
    if (status->run->phase == RUN_CLEANED)
        arena_add(arena, lines, "  cleaned: its keys and images are gone, so there is no way back");
    else if (g_strcmp0(status->run->backout, "none") == 0)
        arena_add(arena, lines, "  backout = false: there is no way back");
}

static void add_threads(const Status *status, Arena *arena, GPtrArray *lines)
{
    GPtrArray *cells = arena_list(arena);
    bool any_trouble = false;
    FOR_EACH (const Partition, partition, status->partitions) {
        const Tally *tally = &partition->tally;
        const bool has_trouble = tally_troubled(tally) > 0;
        int64_t done = 0, total = 0;
        status_progress(status, tally, &done, &total);
        arena_add(arena, cells, "%4d %s%4s%c", partition->thread_id, status_bar(arena, done, total, THREAD_BAR_WIDTH),
                  total ? arena_printf(arena, "%" PRId64 "%%", done * 100 / total) : "-", has_trouble ? '!' : ' ');
        any_trouble = any_trouble || has_trouble;
    }
    if (cells->len)
        arena_add(arena, lines, "\n  by THREAD_ID%s", any_trouble ? " (! has errors)" : "");
    for (guint first = 0; first < cells->len; first += THREADS_IN_A_LINE) {
        const char *line = "";
        for (guint i = first; i < MIN(first + THREADS_IN_A_LINE, cells->len); i++)
            line = arena_printf(arena, "%s%s", line, (const char *)cells->pdata[i]);
        g_ptr_array_add(lines, g_strchomp(arena_copy(arena, line)));
    }
}

static void add_runners(const Status *status, Arena *arena, GPtrArray *lines)
{
    if (status->runners->len)
        add_gap(lines);
    FOR_EACH (const Runner, runner, status->runners) {
        const char *doing = runner->commit_age < 0
                                ? "no commit yet"
                                : arena_printf(arena, "last commit %s ago", text_duration(arena, runner->commit_age));
        if (runner->health != RUNNER_ALIVE)
            doing = arena_printf(arena, "SILENT for %s", text_duration(arena, runner->heartbeat_age));
        else if (runner->waiting_for)
            doing = g_strcmp0(runner->waiting_for, status->waiting_for) == 0
                        ? "waiting"
                        : arena_printf(arena, "waiting for %s", runner->waiting_for);
        const bool has_sessions = runner->sessions && *runner->sessions;
        words_fold(arena, lines, "  runner ",
                   arena_printf(arena, "%s pid %" PRId64 "   %s%s%s", words_cut(arena, runner->host, LONGEST_HOST),
                                runner->process, doing, has_sessions ? "   sessions " : "",
                                has_sessions ? runner->sessions : ""));
    }
}

static void add_errors(const Status *status, Arena *arena, GPtrArray *lines)
{
    const int64_t unshown = status_other_causes(status, MOST_CAUSES);
    if (tally_troubled(&status->tally))
        add_gap(lines);
    for (guint i = 0; i < MIN(status->errors->len, MOST_CAUSES); i++) {
        const FailureGroup *group = status->errors->pdata[i];
        words_fold(arena, lines, "  ",
                   arena_printf(arena, "%s %s in %s%s%s", text_count(arena, group->count),
                                key_status_field(group->status), status_threads_of(group, arena),
                                group->first_key ? "   first key: " : "", group->first_key ? group->first_key : ""));
        words_fold(arena, lines, "    ", words_cut(arena, group->message, LONGEST_ERROR));
    }
    if (unshown)
        arena_add(arena, lines, "  and %s for other causes", text_counted(arena, unshown, "key"));
}

static const char *short_time(Arena *arena, int64_t moment)
{
    return arena_printf(arena, "%.16s", words_time(arena, moment));
}

static void add_earlier_runs(const Status *status, Arena *arena, GPtrArray *lines)
{
#define RUN_LINE "  %7s  %-16s %11s %11s %11s  %s"
    if (!status->earlier || status->earlier->len == 0)
        return;
    add_gap(lines);
    arena_add(arena, lines, RUN_LINE, "earlier", "staged (UTC)", "keys", "completed", "took", "outcome");
    FOR_EACH (const Status, earlier, status->earlier)
        arena_add(arena, lines, RUN_LINE, arena_printf(arena, "run %" PRId64, earlier->run->number),
                  short_time(arena, earlier->run->created_at), text_count(arena, earlier->run->total),
                  text_count(arena, earlier->tally.of[KEY_COMPLETED]),
                  earlier->duration_seconds < 0 ? "-" : text_duration(arena, earlier->duration_seconds),
                  status_outcome(earlier, arena));
}

const char *status_text(const Status *status, Arena *arena)
{
    GPtrArray *lines = arena_list(arena);
    add_heading(status, arena, lines);
    add_totals(status, arena, lines);
    add_threads(status, arena, lines);
    add_runners(status, arena, lines);
    add_errors(status, arena, lines);
    add_earlier_runs(status, arena, lines);
    if (status->next)
        arena_add(arena, lines, "\nnext: %s", status->next);
    return arena_join(arena, lines, "\n");
}

const char *status_history_text(const Status *status, Arena *arena)
{
    GPtrArray *lines = arena_list(arena);
    add_heading(status, arena, lines);
    arena_add(arena, lines, "  history (UTC)");
    FOR_EACH (const Event, event, status->events) {
        const char *when = arena_printf(arena, "  %s  ", words_time(arena, event->happened_at));
        words_fold(arena, lines, when,
                   arena_printf(arena, "%s  by %s on %s%s%s", event->kind, event->os_user, event->host,
                                event->db_user ? " as " : "", event->db_user ? event->db_user : ""));
        words_fold(arena, lines, arena_printf(arena, "%*s", (int)strlen(when) + 2, ""), event->detail);
    }
    add_earlier_runs(status, arena, lines);
    return arena_join(arena, lines, "\n");
}

const char *status_table(const GPtrArray *statuses, Arena *arena)
{
#define PLAN_LINE "%s %3s %-9s %10s %9s %-10s %s"
    if (statuses->len == 0)
        return "no plan is staged here";
    GPtrArray *lines = arena_list(arena);
    arena_add(arena, lines, PLAN_LINE, words_padded(arena, "plan", NAME_COLUMNS), "run", "state", "keys", "took",
              "staged", "outcome");
    FOR_EACH (const Status, status, statuses) {
        const Run *run = status->run;
        /* A name is there to be typed, so a long one gets a line of its own. */
        const bool fits = g_str_equal(words_cut(arena, run->name, NAME_COLUMNS), run->name);
        if (!fits)
            words_fold(arena, lines, "", run->name);
        const char *line = arena_printf(
            arena, PLAN_LINE, words_padded(arena, fits ? run->name : "", NAME_COLUMNS),
            arena_printf(arena, "%" PRId64, run->number), status_state_name(status->state),
            text_count(arena, run->total),
            status->duration_seconds < 0 ? "-" : text_duration(arena, status->duration_seconds),
            arena_printf(arena, "%.10s", words_time(arena, run->created_at)), status_outcome(status, arena));
        g_ptr_array_add(lines, (void *)words_cut(arena, line, SCREEN_COLUMNS));
    }
    return arena_join(arena, lines, "\n");
}
