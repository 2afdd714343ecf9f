#include "engine/watchdog.h"

#include "odbc/sever.h"
#include "sql/cluster.h"

#define SUSPICIOUS_AFTER (HANG_SECONDS * G_TIME_SPAN_SECOND)
#define LOOK_INTERVAL (2 * G_TIME_SPAN_SECOND)

constexpr int MOST_DOUBLINGS = 10;

/* A batch that is merely slow still holds its partition's lock on its node. */
static bool has_lost_its_batch(const Work *work, const Errand *errand)
{
    g_autoptr(Session) session = session_open(errand->node, SESSION_WRITER, nullptr);
    const Ledger ledger = ledger_on(work->ledger, session);
    return session && partition_is_unlocked(&ledger, work->claim.run_id, errand->thread_id);
}

static bool hangs(const Watchdog *watchdog, const Work *work, Crew *crew)
{
    /* Behind a load balancer the lock may be on another node. Growing patience lets such a batch through in the end. */
    const int64_t since = g_get_monotonic_time() - (SUSPICIOUS_AFTER << MIN(watchdog->strikes, MOST_DOUBLINGS));
    if (watchdog->severed_at > since)
        return false;
    if (presence_is_stuck(work->presence, since))
        return true;
    Errand errand;
    for (guint thread = 0; crew_find_errand(crew, since, &thread, &errand); thread++) {
        guint same = thread;
        if (has_lost_its_batch(work, &errand) && crew_find_errand(crew, since, &same, &errand) && same == thread)
            return true;
    }
    return false;
}

void watchdog_watch(Watchdog *watchdog, const Work *work, Crew *crew)
{
    if (session_dialect(work->like)->single_writer || g_get_monotonic_time() - watchdog->looked_at < LOOK_INTERVAL)
        return;
    if (hangs(watchdog, work, crew)) {
        sever_connections();
        watchdog->severed_at = g_get_monotonic_time();
        watchdog->strikes++;
    }
    watchdog->looked_at = g_get_monotonic_time();
}
