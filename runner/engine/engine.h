/* Moves keys from one status to the next by applying a step to batches, on several threads.
 *
 * 1. A batch is one transaction on one connection. It holds the change, its images, its statuses and its counters.
 * 2. A batch begins by writing its partition's row, so the batches of a partition never overlap, on any host.
 * 3. A step changes only keys that are in its `from` status inside that transaction. So any batch may be tried again,
 *    whatever became of an earlier try, and nothing that a thread remembers matters to correctness.
 * 4. Nothing sleeps inside a batch. */
#pragma once

#include "engine/presence.h"
#include "ledger/partition.h"
#include "plan/plan.h"
#include "step/step.h"

/* A range of one partition's keys. One thread works on it at a time. */
typedef struct {
    int thread_id;
    int64_t first, last;
} Lane;

/* What the command line puts in place of the plan's settings. */
typedef struct {
    int64_t threads;           /* 0: as planned */
    double rate;               /* negative: as planned */
    int64_t lock_wait_seconds; /* before a key that stays locked fails */
} Pace;

typedef struct {
    Tally tally;    /* of the whole run */
    KeyStatus from; /* the status that is being emptied */
    double keys_per_second;
    const char *waiting_for;
} Progress;

typedef struct {
    const Ledger *ledger;
    const Session *like;    /* the threads' connections are set up like it */
    const GPtrArray *nodes; /* Address pointers */
    GHashTable *links;
    const Plan *plan;
    const Stage *stage;
    Presence *presence;
    Claim claim;
    RunControls controls; /* as they were when this process joined */
    int64_t stops;        /* the run's count of them when this process first saw it */
    Pace pace;

    Step step;
    const GPtrArray *lanes;
    const char *filter;    /* a further condition on the staging table, or NULL */
    bool in_order;         /* one thread takes the lanes in turn */
    bool is_bookkeeping;   /* it touches none of the user's rows, so it waits for no pause, rate or throttle */
    int64_t failed_before; /* keys that were FAILED at the start */

    void (*on_progress)(const Progress *progress, void *context); /* called from the calling thread */
    void *context;
} Work;

/* Returns once none of the selected keys is left, but for those that a FAILED key holds back. A signal, `stop` and
 * `max_failures` give ERROR_STOPPED. `moved`, unless NULL, gets what this call is known to have done. */
bool engine_run(const Work *work, Tally *moved, Error **error);

/* Waits until a batch could begin, for a change that is no batch. Fails as engine_run does. */
bool engine_await_turn(const Work *work, Error **error);

/* Sets the ERROR_IN_DOUBT that stops a run. Returns false. */
bool engine_report_doubt(Error **error);
