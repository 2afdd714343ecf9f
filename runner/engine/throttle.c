#include "engine/throttle.h"

#include "base/clock.h"
#include "base/redact.h"
#include "base/text.h"
#include "engine/thread.h"
#include "odbc/sever.h"

#define INTERVAL (250 * G_TIME_SPAN_MILLISECOND)
#define LONGEST_WAIT (5 * G_TIME_SPAN_SECOND)
#define STALE_AFTER (2 * G_TIME_SPAN_SECOND)
#define HUNG_AFTER (60 * G_TIME_SPAN_SECOND)

constexpr int LONGEST_CAUSE = 200;

struct Throttle {
    const Plan *plan;
    GPtrArray *probes;
    Thread *thread;

    pthread_mutex_t lock;
    pthread_cond_t wake;
    bool stopping;
    char *hold;
    int64_t read_at, severed_at;
};

bool throttle_check(ProbeSite site, Error **error)
{
    FOR_EACH (const PlanProbe, planned, site.plan->throttle) {
        g_autoptr(Probe) probe = probe_new(site, planned);
        g_autoptr(Error) failure = nullptr;
        if (!probe_check(probe, &failure) && failure->class == ERROR_REFUSED) {
            error_move(error, &failure);
            return error_prefix(error, "throttle");
        }
    }
    return true;
}

/* Why to wait, or NULL. `*wait` is the time until the next reading, which grows with the backlog. */
static char *read_probes(const Throttle *throttle, int64_t *wait)
{
    g_autoptr(Arena) arena = arena_new();
    *wait = INTERVAL;
    for (guint i = 0; i < throttle->probes->len; i++) {
        Probe *probe = throttle->probes->pdata[i];
        const double max = ((const PlanProbe *)throttle->plan->throttle->pdata[i])->max;
        g_autoptr(Error) failure = nullptr;
        double value = 0;
        if (!probe_read(probe, &value, &failure)) {
            *wait = G_TIME_SPAN_SECOND;
            return g_strdup_printf("the throttle: %s cannot be read: %s", probe_name(probe),
                                   text_line(arena, redact(arena, failure->message), LONGEST_CAUSE));
        }
        if (value > max) {
            *wait = (int64_t)CLAMP(INTERVAL * value / (max > 0 ? max : 1), INTERVAL, LONGEST_WAIT);
            return g_strdup_printf("the throttle: %s is over its limit of %.10g", probe_name(probe), max);
        }
    }
    return nullptr;
}

static void keep_reading(void *context)
{
    Throttle *throttle = context;
    for (bool goes_on = true; goes_on;) {
        int64_t wait = 0;
        char *hold = read_probes(throttle, &wait);
        pthread_mutex_lock(&throttle->lock);
        g_free(throttle->hold);
        throttle->hold = hold;
        throttle->read_at = g_get_monotonic_time();
        if (!throttle->stopping)
            clock_wait(&throttle->wake, &throttle->lock, wait);
        goes_on = !throttle->stopping;
        pthread_mutex_unlock(&throttle->lock);
    }
}

Throttle *throttle_start(ProbeSite site)
{
    if (site.plan->throttle->len == 0)
        return nullptr;
    Throttle *throttle = g_new(Throttle, 1);
    *throttle = (Throttle){site.plan, g_ptr_array_new_with_free_func((GDestroyNotify)probe_free),
                           .hold = g_strdup("the throttle's first reading"), .read_at = g_get_monotonic_time()};
    FOR_EACH (const PlanProbe, planned, site.plan->throttle)
        g_ptr_array_add(throttle->probes, probe_new(site, planned));
    pthread_mutex_init(&throttle->lock, nullptr);
    clock_init_condition(&throttle->wake);
    throttle->thread = thread_start(keep_reading, throttle);
    return throttle;
}

void throttle_stop(Throttle *throttle)
{
    if (!throttle)
        return;
    pthread_mutex_lock(&throttle->lock);
    throttle->stopping = true;
    pthread_cond_signal(&throttle->wake);
    pthread_mutex_unlock(&throttle->lock);
    thread_finish(throttle->thread);
    pthread_mutex_destroy(&throttle->lock);
    pthread_cond_destroy(&throttle->wake);
    g_ptr_array_unref(throttle->probes);
    g_free(throttle->hold);
    g_free(throttle);
}

const char *throttle_hold(Throttle *throttle, Arena *arena)
{
    if (!throttle)
        return nullptr;
    pthread_mutex_lock(&throttle->lock);
    const int64_t now = g_get_monotonic_time();
    const char *hold = arena_copy(arena, throttle->hold);
    if (!hold && now - throttle->read_at > STALE_AFTER)
        hold = "the throttle: a probe has not answered";
    if (now - MAX(throttle->read_at, throttle->severed_at) > HUNG_AFTER) {
        throttle->severed_at = now;
        sever_connections();
    }
    pthread_mutex_unlock(&throttle->lock);
    return hold;
}
