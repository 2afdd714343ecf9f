#include "sql/cluster.h"

#include "base/interrupt.h"

#define FIRST_PAUSE (10 * G_TIME_SPAN_MILLISECOND)
#define LONGEST_PAUSE G_TIME_SPAN_SECOND

static const Address *current_node(const Outage *outage)
{
    return outage->nodes->pdata[outage->node % outage->nodes->len];
}

Session *outage_connect(Outage *outage, const Session *like, SessionAccess access, Error **error)
{
    for (guint tried = 1;; tried++, outage->node++) {
        g_autoptr(Error) failure = NULL;
        Session *session = like ? session_clone(like, current_node(outage), access, &failure)
                                : session_open(current_node(outage), access, &failure);
        if (session)
            return session;
        if (failure->class != ERROR_CONNECTION || tried == outage->nodes->len) {
            error_move(error, &failure);
            return NULL;
        }
    }
}

bool outage_recover(Outage *outage, Session *session, Error **error)
{
    if (!error_is(*error, ERROR_CONNECTION))
        return false;
    if (!outage->since)
        *outage = (Outage){outage->nodes, outage->node, g_get_monotonic_time(), FIRST_PAUSE};
    if (g_get_monotonic_time() - outage->since > OUTAGE_LIMIT_SECONDS * G_TIME_SPAN_SECOND) {
        (*error)->class = ERROR_FATAL;
        error_prefix(error, "gave up after %d s", OUTAGE_LIMIT_SECONDS);
        return error_hint(error, "No work is lost. Type the same command again once the database takes writes.");
    }
    if (!interrupt_sleep(outage->pause))
        return error_set(error, ERROR_STOPPED, "stopped while reconnecting");
    outage->pause = MIN(outage->pause * 2, LONGEST_PAUSE);
    outage->node++;
    /* If this fails, the caller's next statement reports a lost connection and brings it back here. */
    if (!session_reconnect(session, current_node(outage), error) && !error_is(*error, ERROR_CONNECTION))
        return false;
    error_clear(error);
    return true;
}

void outage_end(Outage *outage)
{
    outage->since = 0;
}
