/* The writable nodes of one database, and the way back to one of them after a connection is lost. */
#pragma once

#include "sql/session.h"

enum {
    OUTAGE_LIMIT_SECONDS = 60
};

/* One thread's attempts to get going again. Starts as {.nodes, .node}. */
typedef struct {
    const GPtrArray *nodes; /* Address pointers */
    guint node;
    int64_t since; /* 0 while all is well */
    int64_t pause;
} Outage;

/* A session on the outage's node, else on the first other one that answers, set up like `like` unless that is NULL. */
Session *outage_connect(Outage *outage, const Session *like, SessionAccess access, Error **error);

/* Call with an ERROR_CONNECTION in `*error`. Waits a little, moves `session` to the next node, and clears the error so
 * that the caller tries its work again. Keeps the error once the trouble has lasted OUTAGE_LIMIT_SECONDS. */
bool outage_recover(Outage *outage, Session *session, Error **error);

/* Call when work has succeeded: a node that answers may still be read-only. */
void outage_end(Outage *outage);
