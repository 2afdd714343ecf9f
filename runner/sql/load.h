/* How hard a database is pressed: its active sessions, and how far its replicas are behind. */
#pragma once

#include "sql/session.h"

/* What earlier readings of one replica's lag have shown. */
typedef struct LagHistory LagHistory;

LagHistory *lag_history_new(void);
void lag_history_free(LagHistory *history);

/* ERROR_REFUSED where the question has no answer on this kind of database. */
bool load_active_sessions(Session *session, double *sessions, Error **error);
/* In seconds: of `replica`, or of the slowest that `primary` knows of if that is NULL. ERROR_REFUSED as above. */
bool load_replica_lag(Session *primary, Session *replica, LagHistory *history, double *seconds, Error **error);
