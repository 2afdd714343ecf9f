/* Gives a job its run: finds it, or stages a new one. */
#pragma once

#include "job/job.h"
#include "source/source.h"
#include "step/fix.h"

typedef struct {
    bool again;   /* a new run, if the last one allows it */
    bool replace; /* in place of the last run, which has changed nothing */
    bool accept_changes;
    bool will_change; /* the command goes on to change rows, so someone must be there to confirm */
    int64_t tick;     /* unless 0: a run made since then, by the server's clock, stands in for a new one */
} StagingOptions;

/* Afterwards the job has its plan and its run. `*fix` is the prepared action if this call staged the run, else NULL. */
bool staging_ensure(Job *job, const StagingOptions *options, Fix **fix, Error **error);

/* Refuses now what staging_ensure would refuse for the plan's sake, writing nothing. Gives the job its plan. */
bool staging_foresee(Job *job, const StagingOptions *options, Error **error);

/* What ties a review to a plan and its keys. `keys_digest` is NULL before staging. */
const char *staging_fingerprint(Arena *arena, const Plan *plan, const char *keys_digest);
/* Refuses unless the job asks for no fingerprint, or for that of `plan` with or without its keys. */
bool staging_check_fingerprint(const Job *job, const Plan *plan, const char *keys_digest, Error **error);
/* The assignments that keep `plan` in a run's row. */
const char *staging_plan_columns(Arena *arena, const Plan *plan, const char *keys_digest);
/* Lets the role that the plan's `session` takes on use the control tables and those of run `run_id`. */
bool staging_grant(const Job *job, int64_t run_id, Error **error);
/* Creates and fills the tables of run `run_id`, to which the source's stage is assigned, and checks the action's SQL.
 */
bool staging_fill(const Job *job, Source *source, Fix *fix, int64_t run_id, Staged *staged, Error **error);
