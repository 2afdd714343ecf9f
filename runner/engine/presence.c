#include "engine/presence.h"

#include <pthread.h>

#include "base/clock.h"
#include "base/interrupt.h"
#include "engine/fuse.h"
#include "engine/thread.h"
#include "ledger/partition.h"
#include "sql/cluster.h"

#define LOOK_INTERVAL (200 * G_TIME_SPAN_MILLISECOND)
#define BEAT_INTERVAL G_TIME_SPAN_SECOND

constexpr int SAMPLES_WANTED =
    100; /* the interval between samples grows with the run, which so has a few hundred at most */

/* Keys moved since a moment. */
typedef struct {
    int64_t since, moved_before;
} Meter;

struct Presence {
    const Ledger *ledger;
    const char *name;
    int64_t id;
    Thread *thread;
    Outage outage; /* the thread's own */
    Session *session;

    pthread_mutex_t lock;
    pthread_cond_t wake;
    bool stopping;
    bool has_news;
    int64_t run_id;
    Direction direction;
    Sighting sighting;
    GPtrArray *sessions;
    char *waiting_for;
    int64_t moved, committed_at, attached_at, set_off_at, noted_at;
    int64_t visiting_since; /* 0 between visits */
    char *trouble;
    Meter speed, sample;
    int64_t last_measured; /* keys */
    char *waited_for;      /* at some time during the sample */
};

/* Measures from commit to commit, so that a run whose keys take longer than a beat has a rate too. */
static void measure_speed(Presence *presence, int64_t now)
{
    const int64_t moved = presence->moved - presence->speed.moved_before;
    const bool is_due = moved && now - presence->speed.since >= BEAT_INTERVAL;
    const int64_t span = (is_due ? presence->committed_at : now) - presence->speed.since;
    const double seconds = (double)MAX(span, 1) / G_TIME_SPAN_SECOND, latest = (double)moved / seconds;
    double *speed = &presence->sighting.keys_per_second;
    if (presence->last_measured == 0)
        *speed = latest;
    else if (is_due)
        *speed = (*speed + latest) / 2;
    else if (moved == 0) /* it falls once the next commit is long overdue */
        *speed = MIN(*speed, 2 * (double)presence->last_measured / seconds);
    if (is_due) {
        presence->speed = (Meter){presence->committed_at, presence->moved};
        presence->last_measured = moved;
    }
}

static Heartbeat compose(Presence *presence, Arena *arena)
{
    pthread_mutex_lock(&presence->lock);
    const int64_t now = g_get_monotonic_time();
    measure_speed(presence, now);
    GPtrArray *ids = arena_list(arena);
    FOR_EACH (const char, id, presence->sessions) {
        if (id)
            g_ptr_array_add(ids, (void *)id);
    }
    const Heartbeat heartbeat = {presence->run_id,
                                 presence->direction,
                                 arena_join(arena, ids, ","),
                                 arena_copy(arena, presence->waiting_for),
                                 presence->sighting.keys_per_second,
                                 now - presence->set_off_at,
                                 presence->committed_at ? now - presence->committed_at : -1};
    presence->has_news = false;
    pthread_mutex_unlock(&presence->lock);
    return heartbeat;
}

static bool record_sample(Presence *presence, const Ledger *ledger, Heartbeat heartbeat, bool is_last, Error **error)
{
    g_autofree char *waited_for = nullptr;
    pthread_mutex_lock(&presence->lock);
    const int64_t now = g_get_monotonic_time(), span = now - presence->sample.since;
    const int64_t moved = presence->moved - presence->sample.moved_before;
    const bool is_due =
        heartbeat.run_id &&
        (is_last ? moved > 0 : span >= MAX(BEAT_INTERVAL, (now - presence->attached_at) / SAMPLES_WANTED));
    if (is_due) {
        presence->sample = (Meter){now, presence->moved};
        heartbeat.waiting_for = waited_for = presence->waited_for;
        presence->waited_for = g_strdup(presence->waiting_for);
    }
    pthread_mutex_unlock(&presence->lock);
    return !is_due || runner_sample(ledger, presence->id, &heartbeat, span, moved, error);
}

static bool look(Presence *presence, const Ledger *ledger, int64_t run_id, Error **error)
{
    RunControls controls;
    Tally tally;
    const int64_t looked_at = g_get_monotonic_time();
    const bool is_read =
        run_read_controls(ledger, run_id, &controls, error) && partition_sum(ledger, run_id, &tally, error);
    pthread_mutex_lock(&presence->lock);
    Sighting *sighting = &presence->sighting;
    if (run_id == presence->run_id && looked_at > sighting->seen_at) {
        sighting->is_gone = error_is(*error, ERROR_STOPPED);
        if (is_read)
            *sighting = (Sighting){controls, looked_at > presence->noted_at ? tally : sighting->tally,
                                   sighting->keys_per_second, looked_at, false};
    }
    pthread_mutex_unlock(&presence->lock);
    return is_read;
}

static bool visit(Presence *presence, int64_t run_id, bool beats, Error **error)
{
    const bool is_new = !presence->session;
    if (is_new && !(presence->session = outage_connect(&presence->outage, nullptr, SESSION_WRITER, error)))
        return false;
    if ((is_new || beats) && !cluster_check_writable(presence->session, error))
        return false;
    g_autoptr(Arena) arena = arena_new();
    const Ledger ledger = ledger_on(presence->ledger, presence->session);
    bool is_dismissed = false;
    if (!runner_is_dismissed(&ledger, presence->id, &is_dismissed, error) ||
        (run_id && !look(presence, &ledger, run_id, error)))
        return false;
    if (is_dismissed) /* after the look, which tells the engine why */
        interrupt_request();
    if (!beats)
        return true;
    const Heartbeat heartbeat = compose(presence, arena);
    return runner_beat(&ledger, presence->name, presence->id, &heartbeat, error) &&
           record_sample(presence, &ledger, heartbeat, false, error);
}

/* Never gives up: the threads that do the work decide when an outage has lasted too long. */
static void keep_present(void *data)
{
    Presence *presence = data;
    int64_t beaten_at = g_get_monotonic_time();
    pthread_mutex_lock(&presence->lock);
    while (!presence->stopping) {
        clock_wait(&presence->wake, &presence->lock, LOOK_INTERVAL);
        const int64_t run_id = presence->run_id;
        const bool beats = presence->has_news || g_get_monotonic_time() - beaten_at >= BEAT_INTERVAL;
        if (presence->stopping)
            break;
        presence->visiting_since = g_get_monotonic_time();
        pthread_mutex_unlock(&presence->lock);
        g_autoptr(Error) error = nullptr;
        if (visit(presence, run_id, beats, &error)) {
            beaten_at = beats ? g_get_monotonic_time() : beaten_at;
        } else if (error->class == ERROR_CONNECTION) {
            g_clear_pointer(&presence->session, session_close);
            presence->outage.node++;
        }
        pthread_mutex_lock(&presence->lock);
        presence->visiting_since = 0;
        g_free(presence->trouble);
        presence->trouble = error ? g_strdup(error->message) : nullptr;
    }
    pthread_mutex_unlock(&presence->lock);
}

Presence *presence_start(const Ledger *ledger, const GPtrArray *nodes, const char *name, Error **error)
{
    int64_t id = 0;
    if (!runner_join(ledger, name, &id, error))
        return nullptr;
    Presence *presence = g_new0(Presence, 1);
    *presence = (Presence){ledger, name, id, .outage.nodes = nodes, .sessions = g_ptr_array_new_with_free_func(g_free)};
    pthread_mutex_init(&presence->lock, nullptr);
    clock_init_condition(&presence->wake);
    presence->thread = thread_start(keep_present, presence);
    return presence;
}

void presence_stop(Presence *presence)
{
    if (!presence)
        return;
    pthread_mutex_lock(&presence->lock);
    presence->stopping = true;
    pthread_cond_signal(&presence->wake);
    pthread_mutex_unlock(&presence->lock);
    thread_finish(presence->thread);

    /* What fails here expires by itself. */
    [[maybe_unused]] g_autoptr(Fuse) fuse = fuse_light();
    g_autoptr(Arena) arena = arena_new();
    record_sample(presence, presence->ledger, compose(presence, arena), true, nullptr);
    if (presence->run_id)
        partition_release(presence->ledger, presence->run_id, presence->id, nullptr);
    runner_leave(presence->ledger, presence->id, nullptr);

    session_close(presence->session);
    pthread_mutex_destroy(&presence->lock);
    pthread_cond_destroy(&presence->wake);
    g_ptr_array_unref(presence->sessions);
    g_free(presence->waiting_for);
    g_free(presence->waited_for);
    g_free(presence->trouble);
    g_free(presence);
}

int64_t presence_id(const Presence *presence)
{
    return presence->id;
}

bool presence_attach(Presence *presence, const Run *run, Error **error)
{
    pthread_mutex_lock(&presence->lock);
    presence->run_id = run->id;
    presence->direction = run->direction;
    presence->sighting = (Sighting){.controls = run->controls};
    presence->attached_at = presence->set_off_at = g_get_monotonic_time();
    presence->last_measured = 0;
    presence->speed = presence->sample = (Meter){presence->attached_at, presence->moved};
    pthread_mutex_unlock(&presence->lock);
    g_autoptr(Arena) arena = arena_new();
    const Heartbeat heartbeat = compose(presence, arena);
    return look(presence, presence->ledger, run->id, error) &&
           runner_beat(presence->ledger, presence->name, presence->id, &heartbeat, error);
}

Sighting presence_sighting(Presence *presence)
{
    pthread_mutex_lock(&presence->lock);
    const Sighting sighting = presence->sighting;
    pthread_mutex_unlock(&presence->lock);
    return sighting;
}

const char *presence_trouble(Presence *presence, Arena *arena)
{
    pthread_mutex_lock(&presence->lock);
    const char *trouble = arena_copy(arena, presence->trouble);
    pthread_mutex_unlock(&presence->lock);
    return trouble;
}

bool presence_is_stuck(Presence *presence, int64_t since)
{
    pthread_mutex_lock(&presence->lock);
    const bool is_stuck = presence->visiting_since && presence->visiting_since < since;
    pthread_mutex_unlock(&presence->lock);
    return is_stuck;
}

void presence_note_tally(Presence *presence, const Tally *tally)
{
    pthread_mutex_lock(&presence->lock);
    presence->sighting.tally = *tally;
    presence->noted_at = g_get_monotonic_time();
    pthread_mutex_unlock(&presence->lock);
}

void presence_note_commit(Presence *presence, int64_t keys)
{
    pthread_mutex_lock(&presence->lock);
    presence->has_news = presence->has_news || presence->committed_at == 0;
    presence->moved += keys;
    presence->committed_at = g_get_monotonic_time();
    pthread_mutex_unlock(&presence->lock);
}

void presence_note_waiting(Presence *presence, const char *reason)
{
    pthread_mutex_lock(&presence->lock);
    if (g_strcmp0(reason, presence->waiting_for) != 0) {
        g_free(presence->waiting_for);
        presence->waiting_for = g_strdup(reason);
        presence->set_off_at = g_get_monotonic_time();
        presence->has_news = true;
    }
    if (!presence->waited_for)
        presence->waited_for = g_strdup(reason);
    pthread_mutex_unlock(&presence->lock);
}

void presence_note_session(Presence *presence, guint thread, const char *id)
{
    pthread_mutex_lock(&presence->lock);
    if (thread >= presence->sessions->len)
        g_ptr_array_set_size(presence->sessions, (gint)thread + 1);
    g_free(presence->sessions->pdata[thread]);
    presence->sessions->pdata[thread] = g_strdup(id);
    presence->has_news = true;
    pthread_mutex_unlock(&presence->lock);
}
