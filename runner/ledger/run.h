/* A row for each run of a plan. */
#pragma once

#include "ledger/ledger.h"

typedef enum {
    RUN_STAGING, /* seen by nobody but its stager */
    RUN_STAGED,
    RUN_CLEANED,
} RunPhase;

typedef enum {
    DIRECTION_FIX,
    DIRECTION_BACKOUT,
} Direction;

typedef enum {
    VERDICT_NONE,
    VERDICT_PASSED,
    VERDICT_FAILED,
} Verdict;

/* What `pause`, `resume`, `stop` and `tune` set. */
typedef struct {
    bool paused;
    int64_t stops;                        /* how often `stop` was typed: a runner stops when this changes */
    int64_t threads, batch_ms;            /* 0 unless tuned */
    double rate;                          /* negative unless tuned */
    int64_t thread_tunings, rate_tunings; /* how often `tune` has set these, be it to the value that they had */
} RunControls;

typedef struct {
    int64_t id;
    const char *name;
    int64_t number;
    RunPhase phase;
    Direction direction;
    int64_t epoch;
    RunControls controls;
    int64_t total;
    int64_t created_at, started_at, finished_at; /* 0 until then */
    int64_t read_at;                             /* the server's clock when this was read */
    Verdict pre, post;
    const char *backout; /* "automatic", "sql" or "none" */
    const char *fingerprint, *keys_digest;
    const char *title, *ticket;
    const char *since_mark;
    const char *plan_text, *stage_layout, *image_layout, *remembered;
    const char *pre_results, *post_results; /* JSON */
} Run;

const char *direction_name(Direction direction);
const char *verdict_name(Verdict verdict); /* NULL for VERDICT_NONE */

/* Run `number` of a plan, or its latest if that is 0. `*run` is NULL if there is none. */
bool run_find(const Ledger *ledger, Arena *arena, const char *name, int64_t number, Run **run, Error **error);
/* The same, but a missing one is ERROR_REFUSED, with the near names. */
Run *run_require(const Ledger *ledger, Arena *arena, const char *name, int64_t number, Error **error);
/* Every run of a plan, or the latest run of every plan if `name` is NULL; oldest first. */
GPtrArray *run_list(const Ledger *ledger, Arena *arena, const char *name, Error **error);
bool run_reload(const Ledger *ledger, Arena *arena, Run *run, Error **error);
bool run_read_controls(const Ledger *ledger, int64_t run_id, RunControls *controls, Error **error);

/* The newest run of a plan that is in RUN_STAGING; 0 if there is none. */
bool run_find_staging(const Ledger *ledger, const char *name, int64_t *run_id, Error **error);
/* The names of the plans that have such a run. */
GPtrArray *run_list_staging(const Ledger *ledger, Arena *arena, Error **error);

/* Adds a run in RUN_STAGING and gives its id. */
bool run_begin(const Ledger *ledger, const char *name, int64_t number, int64_t *run_id, Error **error);
/* `format` gives the assignments. ERROR_STOPPED if the run is gone. */
bool run_set(const Ledger *ledger, int64_t run_id, Error **error, const char *format, ...) G_GNUC_PRINTF(4, 5);
/* Ends the epoch of `run`, as it was read, so that runners who joined in it can begin no further batch. Waits for the
 * batches under way. Call it inside a transaction. */
bool run_fence(const Ledger *ledger, Run *run, Error **error);
/* Deletes a run's counters and history and hides it, inside a transaction. run_sweep drops the rest. */
bool run_withdraw(const Ledger *ledger, int64_t run_id, Error **error);
/* Removes what is left of a plan's runs that are in RUN_STAGING, as far as no lock is in the way. Only the holder of
 * the plan's duty may call it. */
void run_sweep(const Ledger *ledger, const char *name);
/* Drops the tables that a stager made after a sweep had removed its run. */
void run_drop_orphans(const Ledger *ledger, int64_t run_id);

/* Reserves `microseconds` of the run's rate, and says how long to wait before using them. */
bool run_reserve_rate(const Ledger *ledger, int64_t run_id, int64_t microseconds, int64_t *wait, Error **error);
