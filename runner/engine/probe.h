/* One entry of a plan's `throttle`, with its own read-only connections. One thread at a time uses it. */
#pragma once

#include "plan/plan.h"
#include "sql/session.h"

/* Where probes read. All of it must outlive them. */
typedef struct {
    const Plan *plan;
    const Session *like;    /* set up for the plan */
    const GPtrArray *nodes; /* Address pointers */
    GHashTable *links;
} ProbeSite;

typedef struct Probe Probe;

Probe *probe_new(ProbeSite site, const PlanProbe *planned);
void probe_free(Probe *probe);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Probe, probe_free)

/* As in "replica_lag on link "east"". */
const char *probe_name(const Probe *probe);
/* ERROR_REFUSED if no reading can ever succeed. Runs none of the user's SQL. */
bool probe_check(Probe *probe, Error **error);
/* Connects if need be. */
bool probe_read(Probe *probe, double *value, Error **error);
