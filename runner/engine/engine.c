#include "engine/engine.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/interrupt.h"
#include "engine/worker.h"

#define SUPERVISION_INTERVAL (50 * G_TIME_SPAN_MILLISECOND)

typedef struct {
    const Work *work;
    Crew *crew;
    guint number;
    pthread_t thread;
    atomic_bool ended;
} Hand;

bool engine_report_doubt(Error **error)
{
    error_set(error, ERROR_IN_DOUBT, "keys are IN_DOUBT: the plan's SQL committed or rolled back on its own");
    return error_hint(error, "Check their rows, settle them with `batchfix mark`, and take the COMMIT out of the SQL.");
}

static void *run_hand(void *data)
{
    Hand *hand = data;
    worker_run(hand->work, hand->crew, hand->number);
    atomic_store(&hand->ended, true);
    return NULL;
}

static void end_hand(Hand *hand)
{
    pthread_join(hand->thread, NULL);
    g_free(hand);
}

/* Threads beyond the wanted number end by themselves. */
static void staff(GPtrArray *hands, const Work *work, Crew *crew, guint wanted)
{
    for (guint number = 0; number < wanted; number++) {
        if (number == hands->len)
            g_ptr_array_add(hands, NULL);
        Hand *hand = hands->pdata[number];
        if (hand && !atomic_load(&hand->ended))
            continue;
        g_clear_pointer(&hand, end_hand);
        hand = hands->pdata[number] = g_new0(Hand, 1);
        *hand = (Hand){work, crew, .number = number};
        if (pthread_create(&hand->thread, NULL, run_hand, hand) != 0)
            g_error("cannot start a thread");
    }
}

/* `tune` overrides the plan. The command line overrides both, until `tune` changes that setting again. */
static Tempo choose_tempo(const Work *work, const RunControls *tuned)
{
    const Plan *plan = work->plan;
    const Pace *typed = &work->pace;
    int64_t threads = tuned->threads ? tuned->threads : plan->threads;
    double rate = tuned->rate >= 0 ? tuned->rate : plan->rate;
    if (typed->threads && tuned->threads == work->controls.threads)
        threads = typed->threads;
    if (typed->rate >= 0 && tuned->rate == work->controls.rate)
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
    if (interrupt_requested())
        return error_set(error, ERROR_STOPPED, "stopped by a signal");
    if (work->is_bookkeeping)
        return true;
    if (sighting->controls.stops != work->controls.stops)
        return error_set(error, ERROR_STOPPED, "stopped by `batchfix stop`");
    if (work->step.from != KEY_PENDING)
        return true;
    return (tally->of[KEY_IN_DOUBT] == 0 || engine_report_doubt(error)) &&
           (tally->of[KEY_FAILED] <= work->failed_before || crew_check_failures(work, tally->of[KEY_FAILED], error));
}

static void supervise(const Work *work, Crew *crew, GPtrArray *hands)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Error) error = NULL;
    const Sighting sighting = presence_sighting(work->presence);
    if (!check_going_on(work, &sighting, &error)) {
        crew_stop(crew, &error);
        return;
    }
    const Tempo tempo = choose_tempo(work, &sighting.controls);
    const char *hold = sighting.controls.paused && !work->is_bookkeeping ? "resume: the run is paused" : NULL;
    crew_direct(crew, tempo, hold);
    staff(hands, work, crew, tempo.threads);

    const Progress progress = {sighting.tally, work->step.from, sighting.keys_per_second,
                               crew_waiting_for(crew, arena)};
    presence_note_waiting(work->presence, progress.waiting_for);
    if (!work->is_bookkeeping)
        work->on_progress(&progress, work->context);
}

bool engine_run(const Work *work, Tally *moved, Error **error)
{
    g_autoptr(Crew) crew = crew_new(work);
    GPtrArray *hands = g_ptr_array_new_with_free_func((GDestroyNotify)end_hand);
    do
        supervise(work, crew, hands);
    while (crew_watch(crew, SUPERVISION_INTERVAL));
    g_ptr_array_unref(hands);
    presence_note_waiting(work->presence, NULL);
    return crew_result(crew, moved, error);
}
