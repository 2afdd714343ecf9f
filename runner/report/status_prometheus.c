/* The labels leave the run's number out, so that a plan that runs every few minutes stays one series. */
#include "report/status.h"
#include "report/words.h"

typedef struct {
    Arena *arena;
    GPtrArray *lines;
    const char *metric, *plan;
} Family;

/* `label` may be NULL. A negative value is unknown, and is left out. */
static void add(const Family *family, const char *label, const char *text, double value)
{
    if (value >= 0)
        arena_add(family->arena, family->lines, "batchfix_%s{plan=\"%s\"%s} %.15g", family->metric, family->plan,
                  label ? arena_printf(family->arena, ",%s=\"%s\"", label, text) : "", value);
}

static void add_keys(const Family *family, const Status *status)
{
    for (KeyStatus each = 0; each < KEY_STATUS_COUNT; each++)
        add(family, "status", key_status_field(each), (double)status->tally.of[each]);
}

static void add_state(const Family *family, const Status *status)
{
    for (RunState each = 0; each <= STATE_REVERTED; each++)
        add(family, "state", status_state_name(each), each == status->state);
}

static void add_outcome(const Family *family, const Status *status)
{
    for (RunResult each = 0; each <= RESULT_IN_DOUBT; each++)
        add(family, "outcome", status_result_name(each), each == status->result);
}

static const char *label_text(Arena *arena, const char *text)
{
    GString *escaped = g_string_new(words_plain(arena, text));
    g_string_replace(escaped, "\\", "\\\\", 0);
    g_string_replace(escaped, "\"", "\\\"", 0);
    g_string_replace(escaped, "\n", "\\n", 0);
    return arena_keep(arena, g_string_free(escaped, false), g_free);
}

typedef struct {
    const char *name, *help;
    double value;
    void (*add_labelled)(const Family *family, const Status *status); /* in place of `value` */
} Metric;

/* Without a name past the last one. */
static Metric metric_of(const Status *status, size_t index)
{
    const Run *run = status->run;
    const Metric metrics[] = {
        {"run", "The number of the run.", (double)run->number, nullptr},
        {"state", "1 for the state that the run is in.", 0, add_state},
        {"outcome", "1 for how the run has ended.", 0, add_outcome},
        {"keys", "Staged keys by status.", 0, add_keys},
        {"keys_per_second", "Keys moved by all runners.", MAX(status->keys_per_second, 0), nullptr},
        {"eta_seconds", "Estimated time left.", (double)status->eta_seconds, nullptr},
        {"runners", "Processes at work.", status->runners->len, nullptr},
        {"waiting", "1 while every runner waits on purpose.", status->waiting_for != nullptr, nullptr},
        {"idle_seconds", "Time since the last batch.", status->idle_seconds, nullptr},
        {"finished_timestamp_seconds", "When the run ended.",
         run->finished_at ? (double)run->finished_at / G_TIME_SPAN_SECOND : -1, nullptr},
        {},
    };
    return metrics[index];
}

const char *status_prometheus(const GPtrArray *statuses, Arena *arena)
{
    GPtrArray *lines = arena_list(arena);
    for (size_t index = 0; statuses->len && metric_of(statuses->pdata[0], index).name; index++) {
        FOR_EACH (const Status, status, statuses) {
            const Metric metric = metric_of(status, index);
            const Family family = {arena, lines, metric.name, label_text(arena, status->run->name)};
            if (status == statuses->pdata[0])
                arena_add(arena, lines, "# HELP batchfix_%s %s\n# TYPE batchfix_%s gauge", metric.name, metric.help,
                          metric.name);
            if (metric.add_labelled)
                metric.add_labelled(&family, status);
            else
                add(&family, nullptr, nullptr, metric.value);
        }
    }
    return arena_join(arena, lines, "\n");
}
