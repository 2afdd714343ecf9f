#include "sql/load.h"

#include <math.h>

constexpr int MOST_MARKS = 100000;

/* The primary's position at a moment. A server's own figure for the lag stands still while replay does, or grows while
 * there is nothing to replay. The age of the oldest mark that a replica has not reached does neither. */
typedef struct {
    int64_t position, time;
} Mark;

struct LagHistory {
    GQueue unreached;
    bool has_reached_one;
};

typedef struct {
    int64_t written, replayed;
    double estimate; /* the server's own, which serves until a mark is reached; NAN if it has none */
} Positions;

LagHistory *lag_history_new(void)
{
    return g_new0(LagHistory, 1);
}

void lag_history_free(LagHistory *history)
{
    g_queue_clear_full(&history->unreached, g_free);
    g_free(history);
}

static bool measure(LagHistory *history, Positions positions, double *seconds, Error **error)
{
    const int64_t now = g_get_monotonic_time();
    GQueue *marks = &history->unreached;
    const Mark *newest = g_queue_peek_tail(marks), *oldest = nullptr;
    if ((!newest || newest->position != positions.written) && marks->length < MOST_MARKS)
        g_queue_push_tail(marks, g_memdup2(&(Mark){positions.written, now}, sizeof(Mark)));
    while ((oldest = g_queue_peek_head(marks)) && oldest->position <= positions.replayed) {
        g_free(g_queue_pop_head(marks));
        history->has_reached_one = true;
    }
    *seconds = oldest ? (double)(now - oldest->time) / G_TIME_SPAN_SECOND : 0;
    if (history->has_reached_one)
        return true;
    *seconds = fmax(*seconds, positions.estimate);
    return !isnan(positions.estimate) || error_set(error, ERROR_FATAL, "the replica is behind by an unknown time");
}

static double number_at(const Rows *rows, size_t row, size_t column)
{
    const char *text = rows_text(rows, row, column);
    return text ? g_ascii_strtod(text, nullptr) : NAN;
}

static bool lag_on_postgresql(Session *primary, Session *replica, LagHistory *history, double *seconds, Error **error)
{
    int64_t written = 0;
    if (!session_int(primary, &written, error, "SELECT pg_current_wal_flush_lsn() - '0/0'"))
        return false;
    g_autoptr(Rows) rows =
        replica ? session_query(replica, error,
                                "SELECT pg_last_wal_replay_lsn() - '0/0', extract(epoch FROM clock_timestamp() - "
                                "pg_last_xact_replay_timestamp()), 0 WHERE pg_is_in_recovery()")
                : session_query(primary, error,
                                "SELECT min(replay_lsn - '0/0'), max(extract(epoch FROM replay_lag)) FILTER (WHERE "
                                "replay_lsn IS NOT NULL), count(*) - count(state) FROM pg_stat_replication");
    if (!rows)
        return false;
    if (rows_count(rows) == 0)
        return error_set(error, ERROR_FATAL, "the link is not a streaming replica");
    if (rows_int(rows, 0, 2))
        return error_set(error, ERROR_FATAL, "this login needs the role pg_monitor to see the replicas");
    if (!rows_text(rows, 0, 0))
        return error_set(error, ERROR_FATAL, "no replica is connected");
    return measure(history, (Positions){written, rows_int(rows, 0, 0), number_at(rows, 0, 1)}, seconds, error);
}

/* -1 if the server has no such counter. */
static bool read_counter(Session *session, const char *name, int64_t *value, Error **error)
{
    g_autoptr(Rows) rows = session_query(session, error, "SHOW GLOBAL STATUS LIKE '%s'", name);
    *value = rows && rows_count(rows) ? rows_int(rows, 0, 1) : -1;
    return rows != nullptr;
}

static bool lag_on_galera(Session *node, LagHistory *history, double *seconds, Error **error)
{
    constexpr int SYNCED = 4;
    int64_t queued = 0, applied = 0, state = 0;
    if (!read_counter(node, "wsrep_local_state", &state, error) ||
        !read_counter(node, "wsrep_local_recv_queue", &queued, error) ||
        !read_counter(node, "wsrep_last_committed", &applied, error))
        return false;
    return state == SYNCED ? measure(history, (Positions){applied + queued, applied, NAN}, seconds, error)
                           : error_set(error, ERROR_FATAL, "the node is not in step with its cluster");
}

static bool slowest_channel(const Rows *channels, double *seconds, Error **error)
{
    size_t column = 0;
    while (column < rows_width(channels) && !g_str_has_prefix(rows_name(channels, column), "Seconds_Behind_"))
        column++;
    *seconds = 0;
    for (size_t row = 0; row < rows_count(channels); row++) {
        if (column == rows_width(channels) || !rows_text(channels, row, column))
            return error_set(error, ERROR_FATAL, "replication is stopped");
        *seconds = fmax(*seconds, number_at(channels, row, column));
    }
    return true;
}

static bool lag_on_mariadb(Session *primary, Session *replica, LagHistory *history, double *seconds, Error **error)
{
    Session *node = replica ? replica : primary;
    int64_t cluster_state = -1;
    if (!read_counter(node, "wsrep_local_state", &cluster_state, error))
        return false;
    if (replica) {
        g_autoptr(Rows) channels = session_query(
            replica, error, "SHOW %s STATUS", db_product(session_db(replica)) == DB_MYSQL ? "REPLICA" : "ALL SLAVES");
        if (!channels || rows_count(channels))
            return channels && slowest_channel(channels, seconds, error);
    }
    if (cluster_state >= 0)
        return lag_on_galera(node, history, seconds, error);
    if (replica)
        return error_set(error, ERROR_FATAL, "the link is not a replica");
    error_set(error, ERROR_REFUSED,
              "replica_lag needs a link here, because this server does not know its replicas' lag");
    return error_hint(error, "Write { replica_lag = 2, link = \"replica\" }, and add --link replica=DB.");
}

static bool refuse_probe(const char *probe, Error **error)
{
    error_set(error, ERROR_REFUSED, "%s cannot be read on this kind of database", probe);
    return error_hint(error, "Write a probe of your own, as { query = \"SELECT ...\", max = 5 }.");
}

static bool speaks_mysql(const Session *session)
{
    return db_product(session_db(session)) == DB_MARIADB || db_product(session_db(session)) == DB_MYSQL;
}

static bool is_postgresql(const Session *session)
{
    return db_product(session_db(session)) == DB_POSTGRESQL;
}

bool load_replica_lag(Session *primary, Session *replica, LagHistory *history, double *seconds, Error **error)
{
    if (speaks_mysql(replica ? replica : primary))
        return lag_on_mariadb(primary, replica, history, seconds, error);
    if (is_postgresql(primary) && (!replica || is_postgresql(replica)))
        return lag_on_postgresql(primary, replica, history, seconds, error);
    return refuse_probe("replica_lag", error);
}

bool load_active_sessions(Session *session, double *sessions, Error **error)
{
    if (speaks_mysql(session)) {
        int64_t running = 0;
        const bool is_read = read_counter(session, "Threads_running", &running, error);
        *sessions = (double)(running - 1); /* this one */
        return is_read;
    }
    if (!is_postgresql(session))
        return refuse_probe("active_sessions", error);
    g_autoptr(Rows) rows = session_query(
        session, error,
        "SELECT count(*) FILTER (WHERE state = 'active' AND backend_type = 'client backend' AND application_name <> "
        "'batchfix'), count(*) FILTER (WHERE query = '<insufficient privilege>') FROM pg_stat_activity "
        "WHERE datid IS NOT NULL AND usesysid IS NOT NULL");
    if (!rows)
        return false;
    *sessions = number_at(rows, 0, 0);
    return rows_int(rows, 0, 1) == 0 ||
           error_set(error, ERROR_FATAL, "this login needs the role pg_monitor to see other sessions");
}
