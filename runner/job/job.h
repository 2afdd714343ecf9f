/* What one command works on: a database, a plan, and one of its runs. */
#pragma once

#include "engine/engine.h"
#include "ledger/run.h"
#include "lua/validation.h"
#include "plan/plan.h"
#include "sql/cluster.h"

/* The person at the other end. */
typedef struct {
    void *context;
    void (*say)(void *context, const char *message);
    void (*progress)(const Progress *progress, void *context);
    /* `results` holds ValidationResults. */
    void (*validated)(void *context, Phase phase, const GPtrArray *results);
    /* ERROR_REFUSED if there is nobody to ask. */
    bool (*can_confirm)(void *context, Error **error);
    /* Shows `summary`, and fails unless the answer to `question` is yes. */
    bool (*confirm)(void *context, const char *summary, const char *question, Error **error);
} Console;

typedef struct {
    Arena *arena;
    Console console;
    const GPtrArray *nodes; /* Address pointers: --db, then each --node */
    GHashTable *links;      /* names to Address pointers */
    Ledger *ledger;         /* its session has no set-up, and owns what batchfix creates */

    const char *name;
    int64_t number;              /* --run; 0 for the latest */
    const Plan *given;           /* read from a file; NULL if the plan was named */
    const char *const *settings; /* --set */
    const char *fingerprint;     /* --fingerprint; or NULL */

    /* Filled as the job goes on. */
    const Plan *plan;
    Run *run;
    Tally tally;
    Stage *stage;
    GPtrArray *image_sets;
    Session *session; /* set up for the plan */
    Presence *presence;
    bool has_looked;       /* for a run */
    int64_t first_run_id;  /* what it found then, or 0 */
    int64_t earlier_stops; /* of that run: those that were not meant for this process */
    bool is_checked;       /* by work_check */
} Job;

/* How a job that moves keys ended, if not with an error. */
typedef enum {
    OUTCOME_DONE,
    OUTCOME_KEYS_FAILED,
    OUTCOME_CHECK_FAILED,
    OUTCOME_WORK_LEFT,
} Outcome;

/* Leaves the run. What is in the arena stays. */
void job_leave(Job *job);

void job_say(const Job *job, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* The plan's name as a word of a command. */
const char *job_word(const Job *job);

/* Finds the run, if there is one, with its counters, its stage and its images. */
bool job_find_run(Job *job, Error **error);
/* The same, but there must be one. */
bool job_require_run(Job *job, Error **error);
/* Reads the run and its counters again, reconnecting if that is needed. */
bool job_refresh(Job *job, Error **error);
/* Call after a failure of work that may be done twice. If that was a lost connection, gives the job's sessions new
 * ones, clears the error and returns true. `outage` starts as {.nodes = job->nodes}. */
bool job_recover(Job *job, Outage *outage, Error **error);
/* Refuses a run whose tables `clean` has dropped. */
bool job_require_tables(const Job *job, Error **error);
/* Refuses while another process moves the run's keys in a direction other than `allowed`, or at all if that is NULL. */
bool job_require_idle(const Job *job, const Direction *allowed, Error **error);

/* The run's stored plan, with `settings` on top unless they are NULL. */
const Plan *job_stored_plan(const Job *job, const char *const *settings, Error **error);
/* Makes `plan` the job's, and gives the job a session that is set up for it. */
bool job_use_plan(Job *job, const Plan *plan, Error **error);

/* Becomes a runner of the plan, creating the control tables if need be. */
bool job_join(Job *job, Error **error);
/* Joins, and waits until no other runner is staging, checking or changing the plan. */
bool job_take_duty(Job *job, Error **error);
/* Returns `succeeded`. */
bool job_release_duty(Job *job, bool succeeded);
/* Begins a transaction on the ledger that can commit only while this runner has the duty. */
bool job_begin_duty(Job *job, Error **error);
