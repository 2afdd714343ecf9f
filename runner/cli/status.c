#include "report/status.h"
#include "base/interrupt.h"
#include "cli/commands.h"
#include "cli/format.h"
#include "sql/cluster.h"

#define LOOK_INTERVAL (500 * G_TIME_SPAN_MILLISECOND)
#define START_GRACE (2 * G_TIME_SPAN_SECOND) /* for a runner that was started along with the watch */
#define LOG_INTERVAL (30 * G_TIME_SPAN_SECOND)

constexpr int USUAL_EARLIER_RUNS = 5;

typedef struct {
    Cli *cli;
    Format format;
    gboolean history;
    Invocation invocation;
} View;

/* The Status of the named run, or of every plan's latest. */
static GPtrArray *look(const View *view, Arena *arena, Error **error)
{
    const Job *job = &view->cli->job;
    GPtrArray *statuses = arena_list(arena);
    GPtrArray *runs = job->name ? arena_list(arena) : run_list(job->ledger, arena, nullptr, error);
    if (job->name)
        g_ptr_array_add(runs, run_require(job->ledger, arena, job->name, job->number, error));
    if (*error)
        return nullptr;
    FOR_EACH (const Run, run, runs) {
        Status *status = status_read(job->ledger, arena, run, !job->number, error);
        if (!status || (job->name && !status_read_past(status, job->ledger, arena,
                                                       view->history ? INT32_MAX : USUAL_EARLIER_RUNS, error)))
            return nullptr;
        status_advise(status, arena, &view->invocation);
        g_ptr_array_add(statuses, status);
    }
    return statuses;
}

static const char *screen(const View *view, Arena *arena, const GPtrArray *statuses)
{
    if (view->format == FORMAT_PROMETHEUS)
        return status_prometheus(statuses, arena);
    if (!view->cli->job.name)
        return status_table(statuses, arena);
    return (view->history ? status_history_text : status_text)(statuses->pdata[0], arena);
}

static void print(const View *view, Arena *arena, const GPtrArray *statuses)
{
    if (view->format != FORMAT_JSON) {
        console_print("%s", screen(view, arena, statuses));
    } else if (view->cli->job.name) {
        console_print_json(status_json(statuses->pdata[0]));
    } else {
        json_t *list = json_array();
        FOR_EACH (const Status, status, statuses)
            json_array_append_new(list, status_json(status));
        console_print_json(list);
    }
}

/* Until nobody is at work. A log gets a screen when a state changes, and now and then. */
static void watch(const View *view, Error **error)
{
    const bool redraws = view->format == FORMAT_TEXT && console_can_redraw();
    Outage outage = {.nodes = view->cli->job.nodes};
    const int64_t began_at = g_get_monotonic_time();
    int64_t printed_at = 0;
    guint printed_states = 0;
    bool was_attended = false;
    int drawn = 0;
    cli_fail_on_signals();
    do {
        g_autoptr(Arena) arena = arena_new();
        const GPtrArray *statuses = look(view, arena, error);
        if (!statuses && outage_recover(&outage, view->cli->job.ledger->session, error))
            continue;
        if (interrupt_requested())
            error_clear(error);
        if (!statuses)
            return;
        outage = (Outage){.nodes = outage.nodes};
        bool is_last = true;
        guint states = 1;
        FOR_EACH (const Status, status, statuses) {
            const bool may_start = status->result == RESULT_OPEN && g_get_monotonic_time() - began_at < START_GRACE;
            is_last = is_last && !status->is_attended && !may_start;
            was_attended = was_attended || status->is_attended;
            states = states * 31 + status->state;
        }
        if (redraws) {
            console_redraw(screen(view, arena, statuses), is_last, &drawn);
        } else if ((is_last && was_attended) || states != printed_states ||
                   g_get_monotonic_time() - printed_at >= LOG_INTERVAL) {
            if (printed_at && view->format == FORMAT_TEXT)
                console_print("%s", "");
            print(view, arena, statuses);
            printed_at = g_get_monotonic_time();
            printed_states = states;
        }
        if (is_last)
            return;
    } while (interrupt_sleep(LOOK_INTERVAL));
}

static bool check_options(const View *view, bool watches)
{
    Cli *cli = view->cli;
    if (!cli->words[0] && (view->history || cli->run_number))
        return error_set(&cli->error, ERROR_REFUSED, "--%s needs a plan", view->history ? "history" : "run");
    if (!watches || view->format != FORMAT_PROMETHEUS)
        return true;
    error_set(&cli->error, ERROR_REFUSED, "--watch does not go with --format prometheus");
    return error_hint(&cli->error, "Have the collector run the command each time.");
}

static ExitCode status(Cli *cli)
{
    View view = {.cli = cli};
    gboolean watches = false;
    const char *format = nullptr;
    const GOptionEntry options[] = {
        FLAG_OPTION("watch", &watches, "follow the work until it ends"),
        FLAG_OPTION("history", &view.history, "who did what, and all earlier runs"),
        TEXT_OPTION("format", &format, "FORMAT", "text, json or prometheus"),
        {},
    };
    if (!cli_parse(cli, options) || !format_choose(cli, format, FORMAT_BIT(FORMAT_PROMETHEUS), &view.format) ||
        !check_options(&view, watches) || !(cli->words[0] ? cli_open_plan : cli_connect)(cli, SESSION_READER))
        return cli_exit(cli);
    view.invocation = invocation_of(&cli->job, cli->db != nullptr);
    const GPtrArray *statuses = watches ? nullptr : look(&view, cli->arena, &cli->error);
    if (watches)
        watch(&view, &cli->error);
    else if (statuses)
        print(&view, cli->arena, statuses);
    return cli_exit(cli);
}

const Command status_command = {
    "status", "[PLAN]", "Show how one run stands, or all", 0, 1, TAKES_RUN | TAKES_JSON | TAKES_SETTINGS, status};
