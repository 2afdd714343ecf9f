/* How a run stands, from the control tables' counters: it takes as long for five million keys as for five. */
#pragma once

#include <jansson.h>

#include "ledger/event.h"
#include "ledger/failure.h"
#include "ledger/partition.h"
#include "ledger/runner.h"
#include "report/invocation.h"

typedef enum {
    STATE_STAGED,
    STATE_RUNNING,
    STATE_PAUSED,
    STATE_STALLED,
    STATE_STOPPED,
    STATE_FINISHED,
    STATE_REVERTING,
    STATE_REVERTED,
} RunState;

/* What the command that ended the run's work exited with. */
typedef enum {
    RESULT_OPEN, /* work is left */
    RESULT_DONE,
    RESULT_CHECK_FAILED,
    RESULT_KEYS_FAILED,
    RESULT_IN_DOUBT,
} RunResult;

typedef struct {
    const Run *run;
    const Plan *plan; /* NULL if this batchfix cannot read it */
    const Stage *stage;
    const char *database;
    bool is_latest;
    RunState state;
    Tally tally;
    GPtrArray *partitions, *runners, *errors; /* Partition, Runner, FailureGroup */
    double keys_per_second;                   /* negative unless it is moving */
    int64_t eta_seconds;                      /* negative if unknown */
    double idle_seconds;                      /* since its last batch */
    const char *waiting_for;
    const char *next; /* the command to type now; NULL if there is nothing left to do */

    RunResult result;
    const char *missed;      /* the `expect` or `pre` that ended it; or NULL */
    double duration_seconds; /* of the fix; negative before it starts */
    bool is_attended;        /* some process is at work on it, or about to be */
    GPtrArray *earlier;      /* Statuses of earlier runs, the latest first; NULL unless status_read_past gave them */
    GPtrArray *events;       /* likewise */
} Status;

/* Needs only SELECT. */
Status *status_read(const Ledger *ledger, Arena *arena, const Run *run, bool is_latest, Error **error);
/* Adds the history, and up to `most_runs` earlier runs. */
bool status_read_past(Status *status, const Ledger *ledger, Arena *arena, int64_t most_runs, Error **error);
/* Words `next` so that it reaches the databases that the present command did. */
void status_advise(Status *status, Arena *arena, const Invocation *invocation);
/* What follows the state in the verdict: "no runner for 14 min; safe to resume". */
const char *status_explain(const Status *status, Arena *arena);
/* The verdict in a word or two: "done", "3 failed", "post failed". */
const char *status_outcome(const Status *status, Arena *arena);
const char *status_result_name(RunResult result);
/* Of some of the run's keys: how many it has moved in its present direction, and how many it has to. */
void status_progress(const Status *status, const Tally *tally, int64_t *done, int64_t *total);
/* Keys in trouble that the first `shown` of its errors do not account for. */
int64_t status_other_causes(const Status *status, guint shown);
/* "THREAD_IDs 3 to 5" */
const char *status_threads_of(const FailureGroup *group, Arena *arena);
const char *status_state_name(RunState state);
/* Keys that the run has yet to move in its present direction. */
int64_t status_keys_left(const Status *status);

json_t *status_json(const Status *status);
/* The screen for one run. */
const char *status_text(const Status *status, Arena *arena);
/* Who did what, when and from where. Needs status_read_past. */
const char *status_history_text(const Status *status, Arena *arena);
/* Some Statuses in Prometheus's text format. */
const char *status_prometheus(const GPtrArray *statuses, Arena *arena);
/* A line for each of some Statuses. */
const char *status_table(const GPtrArray *statuses, Arena *arena);
/* "[######....]" */
const char *status_bar(Arena *arena, int64_t done, int64_t total, int width);
