/* How a run stands, from the control tables' counters: it takes as long for five million keys as for five. */
#pragma once

#include <jansson.h>

#include "ledger/failure.h"
#include "ledger/partition.h"
#include "ledger/runner.h"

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

typedef struct {
    const Run *run;
    const Stage *stage;
    const char *database;
    bool is_latest;
    RunState state;
    Tally tally;
    GPtrArray *partitions, *runners, *errors; /* Partition, Runner, FailureGroup */
    int64_t keys_per_second;                  /* negative unless it is moving */
    int64_t eta_seconds;                      /* negative if unknown */
    double idle_seconds;                      /* since its last batch */
    const char *waiting_for;
    const char *next; /* the command to type now; NULL if there is nothing left to do */
} Status;

/* Needs only SELECT. */
Status *status_read(const Ledger *ledger, Arena *arena, const Run *run, bool is_latest, Error **error);
const char *status_state_name(RunState state);
/* Keys that the run has yet to move in its present direction. */
int64_t status_keys_left(const Status *status);

json_t *status_json(const Status *status);
/* The screen for one run. */
const char *status_text(const Status *status, Arena *arena);
/* A line for each of some Statuses. */
const char *status_table(const GPtrArray *statuses, Arena *arena);
/* "[######....]" */
const char *status_bar(Arena *arena, int64_t done, int64_t total, int width);
