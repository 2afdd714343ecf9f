#include "engine/crew.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/text.h"

#define IDLE_SLICE (20 * G_TIME_SPAN_MILLISECOND)
#define BUSY_PAUSE (100 * G_TIME_SPAN_MILLISECOND)
#define LONGEST_REVISIT_PAUSE G_TIME_SPAN_SECOND
#define DIRECTION_LASTS G_TIME_SPAN_SECOND
#define NOTICEABLE_WAIT (500 * G_TIME_SPAN_MILLISECOND)
#define SLOW_BATCH (2 * G_TIME_SPAN_SECOND) /* longer than any waits for a lock */
#define LOCKED_ROWS "rows that another transaction has locked"

struct Crew {
    const Work *work;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    Track *tracks;
    guint count, first_open;
    Tempo tempo;
    char *hold;
    int64_t held_at, directed_at;
    GArray *errands;
    bool finished;
    Error *error;
    Tally moved;
    int64_t progressed_at;
    const char *obstacle; /* the last one met since then */
    int outages;
    bool had_outage; /* since the tracks were laid */
};

static void lay_tracks(Crew *crew)
{
    const Work *work = crew->work;
    for (guint i = 0; i < crew->count; i++) {
        const Lane *lane = work->lanes->pdata[work->step.backwards && !work->in_order ? crew->count - 1 - i : i];
        crew->tracks[i] = (Track){lane->thread_id, keys_range(lane->first, lane->last), .behind = keys_range(1, 0)};
    }
    crew->first_open = 0;
    crew->had_outage = false;
}

Crew *crew_new(const Work *work)
{
    Crew *crew = g_new0(Crew, 1);
    *crew = (Crew){work, .tracks = g_new0(Track, work->lanes->len), .count = work->lanes->len,
                   .errands = g_array_new(false, true, sizeof(Errand)), .progressed_at = g_get_monotonic_time()};
    pthread_mutex_init(&crew->lock, nullptr);
    clock_init_condition(&crew->changed);
    lay_tracks(crew);
    return crew;
}

void crew_free(Crew *crew)
{
    pthread_mutex_destroy(&crew->lock);
    pthread_cond_destroy(&crew->changed);
    error_free(crew->error);
    g_array_unref(crew->errands);
    g_free(crew->tracks);
    g_free(crew->hold);
    g_free(crew);
}

void crew_direct(Crew *crew, Tempo tempo, const char *hold)
{
    pthread_mutex_lock(&crew->lock);
    crew->tempo = tempo;
    crew->held_at = crew->hold ? crew->held_at : g_get_monotonic_time();
    g_free(crew->hold);
    crew->hold = g_strdup(hold);
    crew->directed_at = g_get_monotonic_time();
    pthread_mutex_unlock(&crew->lock);
}

void crew_finish(Crew *crew)
{
    pthread_mutex_lock(&crew->lock);
    crew->finished = true;
    pthread_cond_broadcast(&crew->changed);
    pthread_mutex_unlock(&crew->lock);
}

static Errand *errand_of(Crew *crew, guint thread)
{
    g_array_set_size(crew->errands, MAX(crew->errands->len, thread + 1));
    return &g_array_index(crew->errands, Errand, thread);
}

static bool find_errand(Crew *crew, int64_t since, guint *thread)
{
    for (; *thread < crew->errands->len; ++*thread) {
        const int64_t began_at = errand_of(crew, *thread)->since;
        if (began_at && began_at <= since)
            return true;
    }
    return false;
}

bool crew_find_errand(Crew *crew, int64_t since, guint *thread, Errand *errand)
{
    pthread_mutex_lock(&crew->lock);
    const bool found = find_errand(crew, since, thread);
    if (found)
        *errand = *errand_of(crew, *thread);
    pthread_mutex_unlock(&crew->lock);
    return found;
}

static bool is_over(const Crew *crew)
{
    return crew->error || crew->finished || crew->first_open == crew->count;
}

bool crew_watch(Crew *crew, int64_t microseconds)
{
    pthread_mutex_lock(&crew->lock);
    if (!is_over(crew))
        clock_wait(&crew->changed, &crew->lock, microseconds);
    const bool goes_on = !is_over(crew);
    pthread_mutex_unlock(&crew->lock);
    return goes_on;
}

/* A batch that is still under way is work, however slow, and no wait. */
static const char *reason_to_wait(Crew *crew)
{
    const int64_t now = g_get_monotonic_time();
    if (crew->hold)
        return find_errand(crew, crew->held_at, &(guint){}) ? nullptr : crew->hold;
    if (now - crew->progressed_at <= NOTICEABLE_WAIT)
        return nullptr;
    if (crew->outages)
        return "the database to come back";
    return find_errand(crew, now - SLOW_BATCH, &(guint){}) ? nullptr : crew->obstacle;
}

const char *crew_waiting_for(Crew *crew, Arena *arena)
{
    pthread_mutex_lock(&crew->lock);
    const char *reason = arena_copy(arena, reason_to_wait(crew));
    pthread_mutex_unlock(&crew->lock);
    return reason;
}

bool crew_result(Crew *crew, Tally *moved, Error **error)
{
    if (moved)
        *moved = crew->moved;
    return !crew->error || error_move(error, &crew->error);
}

void crew_stop(Crew *crew, Error **error)
{
    pthread_mutex_lock(&crew->lock);
    if (!crew->error || (crew->error->class == ERROR_STOPPED && (*error)->class != ERROR_STOPPED))
        error_move(&crew->error, error);
    pthread_cond_broadcast(&crew->changed);
    pthread_mutex_unlock(&crew->lock);
    error_clear(error);
}

Tempo crew_tempo(Crew *crew)
{
    pthread_mutex_lock(&crew->lock);
    const Tempo tempo = crew->tempo;
    pthread_mutex_unlock(&crew->lock);
    return tempo;
}

static bool is_dismissed(const Crew *crew, guint thread)
{
    return is_over(crew) || thread >= crew->tempo.threads || interrupt_requested();
}

/* Lanes that have had no pass yet come first. Threads start far apart, since the scan of one lane may lock the first
 * staged row of the next. */
static Track *choose_track(Crew *crew, guint thread)
{
    const int64_t now = g_get_monotonic_time();
    Track *revisit = nullptr;
    const guint start = MAX(crew->count * thread / crew->tempo.threads, crew->first_open);
    for (guint i = 0; i < crew->count; i++) {
        Track *track = &crew->tracks[(start + i) % crew->count];
        const bool is_ready = !track->done && !track->taken && track->not_before <= now;
        if (is_ready && track->revisits == 0)
            return track;
        if (is_ready && (!revisit || track->not_before < revisit->not_before))
            revisit = track;
        if (crew->work->in_order && !track->done)
            break;
    }
    return revisit;
}

Track *crew_take(Crew *crew, guint thread)
{
    Track *track = nullptr;
    pthread_mutex_lock(&crew->lock);
    while (!is_dismissed(crew, thread) && !(track = choose_track(crew, thread)))
        clock_wait(&crew->changed, &crew->lock, IDLE_SLICE);
    if (track)
        track->taken = true;
    pthread_mutex_unlock(&crew->lock);
    return track;
}

void crew_return(Crew *crew, Track *track, bool busy)
{
    const int64_t now = g_get_monotonic_time();
    pthread_mutex_lock(&crew->lock);
    track->taken = false;
    if (busy) {
        track->not_before = now + BUSY_PAUSE;
        crew->obstacle = "a lock that another runner or writer holds";
    } else if (track->ahead.count <= 0 && track->has_locked) {
        *track = (Track){track->thread_id,
                         track->behind,
                         keys_range(1, 0),
                         false,
                         track->revisits + 1,
                         track->stuck_since,
                         .not_before = now + MIN(IDLE_SLICE << MIN(track->revisits, 10), LONGEST_REVISIT_PAUSE)};
        crew->obstacle = LOCKED_ROWS;
    } else {
        track->done = track->ahead.count <= 0;
    }
    while (crew->first_open < crew->count && crew->tracks[crew->first_open].done)
        crew->first_open++;
    /* A failover may have lost commits, whose keys are then to do again. */
    if (crew->first_open == crew->count && crew->had_outage)
        lay_tracks(crew);
    if (is_over(crew))
        pthread_cond_broadcast(&crew->changed);
    pthread_mutex_unlock(&crew->lock);
}

bool crew_pass(Crew *crew, guint thread, int64_t microseconds)
{
    const int64_t until = g_get_monotonic_time() + microseconds;
    pthread_mutex_lock(&crew->lock);
    const double rate = crew->tempo.rate;
    while (!is_dismissed(crew, thread)) {
        const int64_t left = crew->tempo.rate == rate ? until - g_get_monotonic_time() : 0;
        if (left <= 0 && !crew->hold && g_get_monotonic_time() - crew->directed_at < DIRECTION_LASTS)
            break;
        if (left > NOTICEABLE_WAIT)
            crew->obstacle = "the rate limit";
        clock_wait(&crew->changed, &crew->lock, left > 0 ? MIN(left, IDLE_SLICE) : IDLE_SLICE);
    }
    const bool may_pass = !is_dismissed(crew, thread);
    errand_of(crew, thread)->since = may_pass ? g_get_monotonic_time() : 0;
    pthread_mutex_unlock(&crew->lock);
    return may_pass;
}

void crew_count(Crew *crew, const Tally *change, int64_t keys)
{
    pthread_mutex_lock(&crew->lock);
    tally_add(&crew->moved, change);
    if (keys > 0) {
        crew->progressed_at = g_get_monotonic_time();
        crew->obstacle = nullptr;
    }
    const int64_t failed = crew->work->failed_before + crew->moved.of[KEY_FAILED];
    pthread_mutex_unlock(&crew->lock);
    g_autoptr(Error) error = nullptr;
    if (change->of[KEY_FAILED] > 0 && !crew_check_failures(crew->work, failed, &error))
        crew_stop(crew, &error);
}

bool crew_check_failures(const Work *work, int64_t failed, Error **error)
{
    const int64_t most = work->plan->max_failures;
    if (most == PLAN_UNSET || failed <= most)
        return true;
    g_autoptr(Arena) arena = arena_new();
    error_set(error, ERROR_STOPPED, "%s FAILED, and max_failures is %s", text_counted(arena, failed, "key"),
              text_count(arena, most));
    return error_hint(error, "Remove the cause and `retry` them, or `mark` them as skipped. Then `run` goes on.");
}

void crew_note_errand(Crew *crew, guint thread, Errand errand)
{
    pthread_mutex_lock(&crew->lock);
    *errand_of(crew, thread) = errand;
    pthread_mutex_unlock(&crew->lock);
}

void crew_note_lock(Crew *crew)
{
    pthread_mutex_lock(&crew->lock);
    crew->obstacle = LOCKED_ROWS;
    pthread_mutex_unlock(&crew->lock);
}

void crew_note_outage(Crew *crew, bool is_out)
{
    pthread_mutex_lock(&crew->lock);
    crew->outages += is_out ? 1 : -1;
    crew->had_outage = true;
    pthread_mutex_unlock(&crew->lock);
}
