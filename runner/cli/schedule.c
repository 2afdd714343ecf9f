/* Ticks are counted on the server's clock, from --at or else from 1970, so that all hosts agree on them. */
#include "cli/schedule.h"

#include "base/interrupt.h"
#include "base/text.h"
#include "plan/describe.h"
#include "sql/cluster.h"

/* The wait is cut into pieces, so that it follows a clock that is set or a host that was suspended. */
#define LONGEST_SLEEP (10 * G_TIME_SPAN_SECOND)

constexpr int LONGEST_SHOWN = 300;

/* Times are microseconds since 1970. */
typedef struct {
    Cli *cli;
    FixOptions options;
    int64_t at, every; /* 0 unless given */
    int64_t skew;      /* the server's clock less this host's */
    int64_t stops;     /* how often `stop` had been typed for the plan, at the last look */
    bool is_over;
} Schedule;

static GDateTime *next_time_of_day(const char *text, GDateTime *now)
{
    g_autofree char *date = g_date_time_format(now, "%F");
    g_autofree char *full = g_strdup_printf("%sT%s", date, text);
    g_autoptr(GDateTime) today = g_date_time_new_from_iso8601(full, g_date_time_get_timezone(now));
    return today ? g_date_time_add_days(today, g_date_time_compare(today, now) < 0) : nullptr;
}

/* A schedule may count from a time that has passed, so that its service can be restarted. */
static bool read_at(Schedule *schedule, const char *text)
{
    Cli *cli = schedule->cli;
    g_autoptr(GRegex) form =
        g_regex_new("^(\\d{4}-\\d\\d-\\d\\d[T ])?(\\d\\d?):(\\d\\d)(:[\\d.]+)? ?(Z|[+-][\\d:]+)?$", 0, 0, nullptr);
    g_auto(GStrv) parts = g_regex_split(form, text, 0);
    const guint count = g_strv_length(parts);
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autoptr(GDateTime) at = nullptr;
    if (count >= 5) {
        const char *whole = arena_printf(cli->arena, "%s%s%s:%s%s%s", parts[1], parts[2][1] ? "" : "0", parts[2],
                                         parts[3], *parts[4] ? parts[4] : ":00", count > 5 ? parts[5] : "");
        at = *parts[1] ? g_date_time_new_from_iso8601(whole, g_date_time_get_timezone(now))
                       : next_time_of_day(whole, now);
    }
    if (!at) {
        error_set(&cli->error, ERROR_REFUSED, "--at: \"%s\" is not a time", text);
        return error_hint(&cli->error, "Write it as 22:00, '2027-03-01 22:00' or 2027-03-01T22:00:00+01:00.");
    }
    schedule->at = g_date_time_to_unix(at) * G_TIME_SPAN_SECOND + g_date_time_get_microsecond(at);
    if (schedule->every || g_date_time_compare(at, now) >= 0)
        return true;
    error_set(&cli->error, ERROR_REFUSED, "--at: %s is in the past", text);
    return error_hint(&cli->error, "Name a later time, or leave --at out to run now.");
}

static bool read_every(Schedule *schedule, const char *text)
{
    Cli *cli = schedule->cli;
    const Selector *selector = &schedule->options.selector;
    int64_t seconds = 0;
    if (!cli_duration(cli, "every", text, &seconds))
        return false;
    if (seconds == 0 || seconds > INT32_MAX)
        return error_set(&cli->error, ERROR_REFUSED, "--every: %s is not between a second and 68 years", text);
    if (cli->run_number || selector->thread_ids || selector->keys || selector->statuses || selector->limit)
        return error_set(&cli->error, ERROR_REFUSED,
                         "each tick of --every is a whole new run, so it cannot go with --run or a selector");
    schedule->every = seconds * G_TIME_SPAN_SECOND;
    schedule->options.staging.again = true;
    return true;
}

static const char *show_time(Arena *arena, int64_t time)
{
    g_autoptr(GDateTime) local = g_date_time_new_from_unix_local(time / G_TIME_SPAN_SECOND);
    return arena_keep(arena, g_date_time_format(local, "%F %T %Z"), g_free);
}

static bool read_clock(Schedule *schedule, const Ledger *ledger, int64_t *now, Error **error)
{
    if (!session_int(ledger->session, now, error, "SELECT %s", ledger_now(ledger)))
        return false;
    schedule->skew = *now - g_get_real_time();
    return true;
}

/* `stop` counts on the latest run, also between ticks, and whichever host made that run. */
static bool look_for_stop(Schedule *schedule, const Job *job, bool *is_stopped, Error **error)
{
    const Ledger *ledger = job->ledger;
    const int64_t before = schedule->stops;
    if (ledger->exists &&
        !session_int(ledger->session, &schedule->stops, error, "SELECT sum(stops) FROM %s WHERE name = %s", ledger->run,
                     bind_text(job->arena, job->name)))
        return false;
    *is_stopped = schedule->stops > before;
    return true;
}

static int64_t server_now(const Schedule *schedule)
{
    return g_get_real_time() + schedule->skew;
}

/* When the tick began that `time` lies in. */
static int64_t tick_of(const Schedule *schedule, int64_t time)
{
    const int64_t every = schedule->every;
    return time - ((time - schedule->at) % every + every) % every;
}

static const char *summarise(const Schedule *schedule, const Plan *plan)
{
    Arena *arena = schedule->cli->arena;
    const char *const facts[][2] = {{"title", plan->title},
                                    {"table", plan->table},
                                    {"where", plan->where},
                                    {"action", describe_action(arena, plan)},
                                    {"backout", describe_backout(plan)}};
    GPtrArray *lines = arena_list(arena);
    arena_add(arena, lines, "%s  on %s", plan->name,
              address_display(session_address(schedule->cli->job.ledger->session)));
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++) {
        if (facts[i][1])
            arena_add(arena, lines, "  %-9s %s", facts[i][0], text_line(arena, facts[i][1], LONGEST_SHOWN));
    }
    FOR_EACH (const PlanParameter, parameter, plan->parameters)
        arena_add(arena, lines, "  %-9s %s=%s", "param", parameter->name,
                  text_line(arena, text_of_value(arena, &parameter->value), LONGEST_SHOWN));
    return arena_join(arena, lines, "\n");
}

/* Whatever can be refused is refused now, while someone is there to see it. */
static bool confirm(Schedule *schedule, const char *every)
{
    Cli *cli = schedule->cli;
    g_autoptr(Arena) arena = arena_new();
    Job job = cli->job;
    job.arena = arena;
    int64_t now = 0;
    bool was_stopped_before = false;
    if (!staging_foresee(&job, &schedule->options.staging, &cli->error) ||
        !look_for_stop(schedule, &job, &was_stopped_before, &cli->error) ||
        !read_clock(schedule, job.ledger, &now, &cli->error))
        return false;
    if (every && !job.plan->repeatable) {
        error_set(&cli->error, ERROR_REFUSED, "--every needs a plan that says repeatable = true");
        return error_hint(&cli->error, "Say so only if applying the plan to the same rows again does no harm.");
    }
    const char *question =
        arena_printf(arena, "Run it%s%s%s%s without asking again?", every ? " every " : "", every ? every : "",
                     !schedule->at ? ""
                     : every       ? " from "
                                   : " at ",
                     schedule->at ? show_time(arena, schedule->at) : "");
    if (!job.console.confirm(job.console.context, summarise(schedule, job.plan), question, &cli->error))
        return false;
    cli->terminal.yes = true;
    return true;
}

static bool wait_until(const Schedule *schedule, int64_t due)
{
    g_autoptr(Arena) arena = arena_new();
    if (due > server_now(schedule))
        console_say(&schedule->cli->terminal, "waiting until %s", show_time(arena, due));
    for (int64_t left; (left = due - server_now(schedule)) > 0;) {
        if (!interrupt_sleep(MIN(left, LONGEST_SLEEP)))
            return false;
    }
    return !interrupt_requested();
}

/* The connection may have been closed during the wait. */
static bool wake_up(Schedule *schedule, Cli *tick, int64_t *now)
{
    Job *job = &tick->job;
    Session *session = job->ledger->session;
    Outage outage = {.nodes = job->nodes};
    while (!read_clock(schedule, job->ledger, now, &tick->error)) {
        if (!error_is(tick->error, ERROR_CONNECTION) || !outage_recover(&outage, session, &tick->error))
            return false;
    }
    return (job->ledger = ledger_open(session, tick->arena, tick->schema, &tick->error)) != nullptr;
}

/* Leaves `*code` alone if another host has made this tick's run. */
static void run_tick(Schedule *schedule, int64_t due, ExitCode *code)
{
    g_autoptr(Arena) arena = arena_new();
    Cli tick = *schedule->cli;
    tick.arena = tick.job.arena = arena;
    tick.job.console = console_on(&tick.terminal);
    FixOptions options = schedule->options;
    Outcome outcome = OUTCOME_DONE;
    Run *last = nullptr;
    int64_t now = 0;
    if (wake_up(schedule, &tick, &now) && look_for_stop(schedule, &tick.job, &schedule->is_over, &tick.error) &&
        run_find(tick.job.ledger, arena, tick.job.name, 0, &last, &tick.error)) {
        if (schedule->is_over) {
            console_say(&tick.terminal, "stopped by `batchfix stop`; no further run starts");
            *code = EXIT_WORK_LEFT;
            return;
        }
        if (schedule->every)
            options.staging.tick = tick_of(schedule, MAX(now, due));
        if (schedule->every && last && last->finished_at && last->created_at >= options.staging.tick) {
            console_say(&tick.terminal, "the tick of %s has had its run", show_time(arena, options.staging.tick));
            return;
        }
        fixing_run(&tick.job, &options, &outcome, &tick.error);
    }
    *code = cli_exit_after_work(&tick, outcome);
    if (*code == EXIT_REFUSED)
        schedule->is_over = true;
    else if (tick.job.ledger)
        look_for_stop(schedule, &tick.job, &schedule->is_over, nullptr); /* or else the next tick does */
    error_free(tick.error);
}

ExitCode schedule_run(Cli *cli, const char *at, const char *every, const FixOptions *options)
{
    Schedule schedule = {.cli = cli, .options = *options};
    if ((every && !read_every(&schedule, every)) || (at && !read_at(&schedule, at)) ||
        !cli_open_plan(cli, SESSION_WRITER))
        return cli_exit(cli);
    cli_catch_signals();
    if (!confirm(&schedule, every))
        return cli_exit(cli);
    ExitCode code = EXIT_WORK_LEFT;
    for (int64_t due = schedule.at; wait_until(&schedule, due);) {
        const int64_t began = server_now(&schedule);
        run_tick(&schedule, due, &code);
        if (!every || schedule.is_over)
            return code;
        /* Ticks that passed during a long run are left out. */
        due = tick_of(&schedule, MAX(MAX(began, due), server_now(&schedule))) + schedule.every;
    }
    console_say(&cli->terminal, "stopped; no further run starts");
    return code;
}
