/* The writable nodes of one database, and the way back to one of them after a connection is lost. */
#pragma once

#include "sql/dialect.h"

constexpr int OUTAGE_LIMIT_SECONDS = 60;
constexpr int HANG_SECONDS =
    SILENCE_LIMIT_SECONDS + 2; /* by when the server has ended a silent connection's transaction */

/* One thread's attempts to get going again. Starts as {.nodes, .node}. */
typedef struct {
    const GPtrArray *nodes; /* Address pointers */
    guint node;
    int64_t since; /* 0 while all is well */
    int64_t pause;
} Outage;

/* ERROR_CONNECTION on a standby or a server that is set to read only. What it shows may be out of date, and MariaDB
 * would take a superuser's writes all the same. */
bool cluster_check_writable(Session *session, Error **error);

/* A session on the first node from the outage's on that takes writes, else on the first that answers. It is set up like
 * `like` unless that is NULL. */
Session *outage_connect(Outage *outage, const Session *like, SessionAccess access, Error **error);

/* Call with an ERROR_CONNECTION in `*error`. Moves `session` to the next node that answers, and clears the error so
 * that the caller tries its work again. Gives up once the trouble has lasted OUTAGE_LIMIT_SECONDS. */
bool outage_recover(Outage *outage, Session *session, Error **error);
/* One attempt of that. The error stays an ERROR_CONNECTION while another is due. */
bool outage_try_next(Outage *outage, Session *session, Error **error);
/* Turns the last error of an outage into the one that ends the command. Returns false. */
bool outage_give_up(Error **error);

/* Call when work has succeeded: a node that answers may still be read-only. */
void outage_end(Outage *outage);
