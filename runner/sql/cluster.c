#include "sql/cluster.h"

#include "base/interrupt.h"

#define FIRST_PAUSE (10 * G_TIME_SPAN_MILLISECOND)
#define LONGEST_PAUSE G_TIME_SPAN_SECOND

static const Address *current_node(const Outage *outage)
{
    return outage->nodes->pdata[outage->node % outage->nodes->len];
}

static const char *read_only_condition(DbProduct product)
{
    if (product == DB_POSTGRESQL)
        return "pg_is_in_recovery() OR current_setting('default_transaction_read_only') = 'on'";
    return product == DB_MARIADB || product == DB_MYSQL ? "@@global.read_only" : nullptr;
}

bool cluster_check_writable(Session *session, Error **error)
{
    const char *address = address_display(session_address(session));
    if (!session_db(session))
        return error_set(error, ERROR_CONNECTION, "cannot reach %s", address);
    const char *condition = read_only_condition(db_product(session_db(session)));
    int64_t is_read_only = 0;
    if (condition && !session_int(session, &is_read_only, error, "SELECT CASE WHEN %s THEN 1 ELSE 0 END", condition))
        return false;
    if (!is_read_only)
        return true;
    error_set(error, ERROR_CONNECTION, "%s is read-only", address);
    return error_hint(error, "Name the primary with --db or --node.");
}

Session *outage_connect(Outage *outage, const Session *like, SessionAccess access, Error **error)
{
    g_autoptr(Session) fallback = nullptr;
    g_autoptr(Error) failure = nullptr;
    for (guint tried = 0; tried < outage->nodes->len; tried++, outage->node++) {
        error_clear(&failure);
        g_autoptr(Session) session = like ? session_clone(like, current_node(outage), access, &failure)
                                          : session_open(current_node(outage), access, &failure);
        if (session && (outage->nodes->len == 1 || cluster_check_writable(session, nullptr)))
            return g_steal_pointer(&session);
        if (!session && failure->class != ERROR_CONNECTION) {
            error_move(error, &failure);
            return nullptr;
        }
        fallback = fallback ? fallback : g_steal_pointer(&session);
    }
    if (!fallback)
        error_move(error, &failure);
    return g_steal_pointer(&fallback);
}

static bool wait_for_next_node(Outage *outage, Error **error)
{
    if (g_get_monotonic_time() - outage->since > OUTAGE_LIMIT_SECONDS * G_TIME_SPAN_SECOND)
        return outage_give_up(error);
    if (!interrupt_sleep(outage->pause))
        return error_set(error, ERROR_STOPPED, "stopped while reconnecting");
    outage->pause = MIN(outage->pause * 2, LONGEST_PAUSE);
    outage->node++;
    return true;
}

bool outage_give_up(Error **error)
{
    (*error)->class = ERROR_FATAL;
    error_prefix(error, "gave up after %d s", OUTAGE_LIMIT_SECONDS);
    return error_hint(error, "No work is lost. Type the same command again once the database takes writes.");
}

bool outage_try_next(Outage *outage, Session *session, Error **error)
{
    if (!error_is(*error, ERROR_CONNECTION))
        return false;
    if (!outage->since)
        *outage = (Outage){outage->nodes, outage->node, g_get_monotonic_time(), FIRST_PAUSE};
    if (!wait_for_next_node(outage, error))
        return false;
    error_clear(error);
    return session_reconnect(session, current_node(outage), error);
}

bool outage_recover(Outage *outage, Session *session, Error **error)
{
    while (error_is(*error, ERROR_CONNECTION)) {
        if (outage_try_next(outage, session, error))
            return true;
    }
    return false;
}

void outage_end(Outage *outage)
{
    outage->since = 0;
}
