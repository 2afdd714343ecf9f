#include "engine/engine.h"

#include "base/interrupt.h"
#include "engine/halt.h"
#include "engine/thread.h"
#include "engine/throttle.h"
#include "engine/watchdog.h"
#include "engine/window.h"
#include "engine/worker.h"
#include "sql/cluster.h"

#define SUPERVISION_INTERVAL (50 * G_TIME_SPAN_MILLISECOND)
#define SIGHTING_LASTS (3 * G_TIME_SPAN_SECOND)

typedef struct {
    const Work *work;
    Crew *crew;
    guint number;
    Thread *thread;
} Hand;

typedef struct {
    const Work *work;
    Crew *crew;
    GPtrArray *hands;
    Throttle *throttle;
    Watchdog watchdog;
    int64_t began_at;
    int64_t blind_since; /* 0 while the run's controls can be read */
} Supervisor;

bool engine_report_doubt(Error **error)
{
    error_set(error, ERROR_IN_DOUBT, "keys are IN_DOUBT: the plan's SQL made changes that no rollback undoes");
    return error_hint(
        error,
        "Check their rows, settle them with `batchfix mark`, and remove the cause that `batchfix status` shows.");
}

static void run_hand(void *context)
{
    const Hand *hand = context;
    worker_run(hand->work, hand->crew, hand->number);
}

static void end_hand(Hand *hand)
{
    thread_finish(hand->thread);
    g_free(hand);
}

/* Threads beyond the wanted number end by themselves. */
static void staff(GPtrArray *hands, const Work *work, Crew *crew, guint wanted)
{
    for (guint number = 0; number < wanted; number++) {
        if (number == hands->len)
            g_ptr_array_add(hands, nullptr);
        Hand *hand = hands->pdata[number];
        if (hand && !thread_has_ended(hand->thread))
            continue;
        g_clear_pointer(&hand, end_hand);
        hand = hands->pdata[number] = g_new0(Hand, 1);
        *hand = (Hand){work, crew, .number = number};
        hand->thread = thread_start(run_hand, hand);
    }
}

/* `tune` overrides the plan. The command line overrides both, until `tune` changes that setting again. */
static Tempo choose_tempo(const Work *work, const RunControls *tuned)
{
    const Plan *plan = work->plan;
    const Pace *typed = &work->pace;
    int64_t threads = tuned->threads ? tuned->threads : plan->threads;
    double rate = tuned->rate >= 0 ? tuned->rate : plan->rate;
    if (typed->threads && tuned->thread_tunings == work->controls.thread_tunings)
        threads = typed->threads;
    if (typed->rate >= 0 && tuned->rate_tunings == work->controls.rate_tunings)
        rate = typed->rate;
    if (work->in_order || session_dialect(work->like)->single_writer)
        threads = 1;
    return (Tempo){(guint)MIN(threads, work->lanes->len),
                   (tuned->batch_ms ? tuned->batch_ms : plan->batch_ms) * G_TIME_SPAN_MILLISECOND,
                   work->is_bookkeeping ? 0 : rate};
}

static bool check_going_on(const Work *work, const Sighting *sighting, Error **error)
{
    const Tally *tally = &sighting->tally;
    if (!work->is_bookkeeping && sighting->controls.stops != work->stops)
        return error_set(error, ERROR_STOPPED, "stopped by `batchfix stop`");
    if (interrupt_requested())
        return error_set(error, ERROR_STOPPED, "stopped by a signal");
    if (work->is_bookkeeping)
        return true;
    if (sighting->is_gone)
        return error_set(error, ERROR_STOPPED, "another command has replaced this run");
    if (work->step.from != KEY_PENDING)
        return true;
    return (tally->of[KEY_IN_DOUBT] == 0 || engine_report_doubt(error)) &&
           (tally->of[KEY_FAILED] <= work->failed_before || crew_check_failures(work, tally->of[KEY_FAILED], error));
}

/* A runner that cannot read the controls would miss a `pause`. With a single writer, nobody can write one meanwhile. */
static bool check_sight(Supervisor *supervisor, const Sighting *sighting, Error **error)
{
    const Work *work = supervisor->work;
    const int64_t now = g_get_monotonic_time();
    if (work->is_bookkeeping || session_dialect(work->like)->single_writer || now - sighting->seen_at < SIGHTING_LASTS)
        supervisor->blind_since = 0;
    else if (!supervisor->blind_since)
        supervisor->blind_since = now;
    if (!supervisor->blind_since || now - supervisor->blind_since < OUTAGE_LIMIT_SECONDS * G_TIME_SPAN_SECOND)
        return true;
    g_autoptr(Arena) arena = arena_new();
    const char *trouble = presence_trouble(work->presence, arena);
    error_set(error, ERROR_CONNECTION, "%s", trouble ? trouble : "the database does not answer");
    return outage_give_up(error);
}

static const char *choose_hold(Supervisor *supervisor, const Sighting *sighting, Arena *arena)
{
    if (supervisor->work->is_bookkeeping)
        return nullptr;
    if (supervisor->blind_since)
        return "the database to come back";
    if (sighting->controls.paused)
        return "resume: the run is paused";
    const char *closed = window_hold(supervisor->work->plan->window, g_get_real_time() / G_TIME_SPAN_SECOND, arena);
    return closed ? closed : throttle_hold(supervisor->throttle, arena);
}

static void show_progress(const Work *work, const Sighting *sighting, const char *waiting_for)
{
    presence_note_waiting(work->presence, waiting_for);
    if (!work->is_bookkeeping)
        work->on_progress(&(Progress){sighting->tally, work->step.from, sighting->keys_per_second, waiting_for},
                          work->context);
}

static void supervise(Supervisor *supervisor)
{
    const Work *work = supervisor->work;
    Crew *crew = supervisor->crew;
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Error) error = nullptr;
    watchdog_watch(&supervisor->watchdog, work, crew);
    const Sighting sighting = presence_sighting(work->presence);
    if (!check_going_on(work, &sighting, &error) || !check_sight(supervisor, &sighting, &error)) {
        crew_stop(crew, &error);
        return;
    }
    const Tempo tempo = choose_tempo(work, &sighting.controls);
    const char *hold = choose_hold(supervisor, &sighting, arena);
    if (hold && sighting.seen_at > supervisor->began_at && sighting.tally.of[work->step.from] == 0) {
        crew_finish(crew); /* nothing is left to wait for */
        return;
    }
    crew_direct(crew, tempo, hold);
    staff(supervisor->hands, work, crew, tempo.threads);
    show_progress(work, &sighting, crew_waiting_for(crew, arena));
}

/* A batch under way may take as long as it needs. */
static void await_batches(Supervisor *supervisor)
{
    Errand errand;
    for (guint thread = 0; crew_find_errand(supervisor->crew, INT64_MAX, &thread, &errand); thread = 0) {
        watchdog_watch(&supervisor->watchdog, supervisor->work, supervisor->crew);
        g_usleep(G_TIME_SPAN_MILLISECOND);
    }
}

static Throttle *start_throttle(const Work *work)
{
    return work->is_bookkeeping ? nullptr
                                : throttle_start((ProbeSite){work->plan, work->like, work->nodes, work->links});
}

bool engine_await_turn(const Work *work, Error **error)
{
    g_autoptr(Throttle) throttle = start_throttle(work);
    Supervisor supervisor = {work, .throttle = throttle};
    for (;; g_usleep(SUPERVISION_INTERVAL)) {
        g_autoptr(Arena) arena = arena_new();
        const Sighting sighting = presence_sighting(work->presence);
        const bool goes_on = check_going_on(work, &sighting, error) && check_sight(&supervisor, &sighting, error);
        const char *hold = goes_on ? choose_hold(&supervisor, &sighting, arena) : nullptr;
        show_progress(work, &sighting, hold);
        if (!hold)
            return goes_on;
    }
}

bool engine_run(const Work *work, Tally *moved, Error **error)
{
    halt_shelter(true);
    g_autoptr(Crew) crew = crew_new(work);
    g_autoptr(Throttle) throttle = start_throttle(work);
    Supervisor supervisor = {work, crew, g_ptr_array_new_with_free_func((GDestroyNotify)end_hand), throttle,
                             .began_at = g_get_monotonic_time()};
    do
        supervise(&supervisor);
    while (crew_watch(crew, SUPERVISION_INTERVAL));
    await_batches(&supervisor);
    g_ptr_array_unref(supervisor.hands);
    halt_shelter(false);
    presence_note_waiting(work->presence, nullptr);
    return crew_result(crew, moved, error);
}
