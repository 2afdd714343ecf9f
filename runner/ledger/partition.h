/* A row for each THREAD_ID: its range of keys, its counters, and the lock that puts its batches in single file. */
#pragma once

#include "ledger/keys.h"
#include "ledger/ledger.h"

typedef struct {
    int thread_id;
    int64_t first_seq, last_seq;
    Tally tally;
    int64_t touched_at; /* when its last batch began, or 0 */
} Partition;

/* Who wants to change a partition's keys. */
typedef struct {
    int64_t run_id;
    int64_t epoch;     /* of the run, which counts up when its plan or its direction changes */
    int64_t runner_id; /* 0 to slip in between the batches of whoever is at work */
} Claim;

/* `partitions` holds Partition pointers. */
bool partition_insert(const Ledger *ledger, int64_t run_id, const GPtrArray *partitions, Error **error);
/* Partition pointers in order of THREAD_ID. `sum`, unless NULL, gets their counters' sum. */
GPtrArray *partition_list(const Ledger *ledger, Arena *arena, int64_t run_id, Tally *sum, Error **error);
bool partition_sum(const Ledger *ledger, int64_t run_id, Tally *sum, Error **error);
/* ERROR_STOPPED if the run has left the claim's epoch, or is gone. */
bool partition_read(const Ledger *ledger, const Claim *claim, int thread_id, Tally *tally, Error **error);

/* The first statement of a batch. Not `claimed` if the epoch is over, or if another runner is at work there. */
bool partition_claim(const Ledger *ledger, const Claim *claim, int thread_id, bool *claimed, Error **error);
/* Adds to the counters, inside the batch. */
bool partition_count(const Ledger *ledger, int64_t run_id, int thread_id, const Tally *change, Error **error);
/* Lets other runners have a runner's partitions at once. */
bool partition_release(const Ledger *ledger, int64_t run_id, int64_t runner_id, Error **error);
/* True only if no batch is under way in the partition, on this node. */
bool partition_is_unlocked(const Ledger *ledger, int64_t run_id, int thread_id);
