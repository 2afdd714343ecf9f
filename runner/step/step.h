/* What one batch does to its keys. The engine supplies the transaction around it. */
#pragma once

#include "catalog/catalog.h"
#include "ledger/stage.h"
#include "plan/script.h"
#include "sql/dialect.h"

/* What steps keep from one batch to the next, for one thread. */
typedef struct {
    RowFunction *function;
    Session *witness; /* sees the database as it was before the batch */
    Arena *strays_arena;
    GPtrArray *strays; /* rows that the step moves into a capture (step/images.c) */
    bool has_seen_deletes;
    bool loops_on_client;
} StepMemory;

void step_memory_forget_strays(StepMemory *memory);
void step_memory_clear(StepMemory *memory);

typedef struct {
    Keys keys;
    KeyStatus status;
    const char *message;
} Blame;

typedef struct {
    Ledger ledger; /* on the thread's session */
    Session *session;
    Arena *arena;
    const Stage *stage;
    StepMemory *memory;
    int thread_id;
    KeyStatus from;
    Keys keys;
    bool verified; /* `keys` are known to be in `from`; else that is only likely */
    bool careful;  /* take the locks in a statement of their own */

    /* Limits batch_update_with_statuses to keys that have had no attempt. It then need not read a column that it
     * writes, which spares some servers a second pass over the staging table. */
    bool takes_first_attempts;

    int64_t moved;       /* keys that have left `from` */
    Tally change;        /* to the counters, not yet written */
    bool may_share_rows; /* with other batches, so that the order between them matters */
    Keys held;           /* by an earlier key of their group */
    GPtrArray *blames;   /* Blame, for STEP_BLAMED */
    int row_change;      /* unless 0, the bf_change that keys get as they become COMPLETED */
} Batch;

/* All but the first roll the batch back. */
typedef enum {
    STEP_DONE,      /* keys that it neither moved nor held were locked */
    STEP_FAILED,    /* see the error's class */
    STEP_CAREFULLY, /* the same keys again, in the careful form */
    STEP_SPLIT,     /* these keys touch the same rows: fewer at once */
    STEP_BLAMED,    /* some keys are at fault: record that, and go on with the others */
} StepOutcome;

typedef struct Step Step;
struct Step {
    StepOutcome (*apply)(const Step *step, Batch *batch, Error **error);
    const void *details;
    TransactionMode mode;
    KeyStatus from;
    KeyStatus on_failure;
    bool backwards; /* last key first */
};

static inline StepOutcome step_outcome(bool succeeded)
{
    return succeeded ? STEP_DONE : STEP_FAILED;
}

/* Gives those of `keys` that are still in `batch->from` another status, and `message` as their error. */
bool batch_move(Batch *batch, const Keys *keys, KeyStatus to, const char *message, Error **error);
/* Does the same, and updates the target, with the dialect's single statement. Fills in the stage and the outcome of
 * `update`. `change`, unless 0, is for bf_change. */
bool batch_update_with_statuses(Batch *batch, StagedUpdate *update, KeyStatus to, int change, int64_t *moved,
                                Error **error);
/* Sends the counters' changes. */
bool batch_write_counters(Batch *batch, Error **error);

/* The condition on the work view for `keys` that are in `batch->from`. */
const char *batch_filter(const Batch *batch, const Keys *keys);
/* The keys that a query returns. */
bool batch_select(Batch *batch, Keys *keys, Error **error, const char *format, ...) G_GNUC_PRINTF(4, 5);
/* The batch's keys that really are in `batch->from`. */
bool batch_verified_keys(Batch *batch, Keys *keys, Error **error);
/* Deletes the rows of `table` that `join` finds. */
bool batch_delete(Batch *batch, const Table *table, const Join *join, int64_t *deleted, Error **error);
/* Returns STEP_BLAMED. */
StepOutcome batch_blame(Batch *batch, const Keys *keys, KeyStatus status, const char *message);
/* Gives the keys of each Blame its status. */
bool batch_move_blamed(Batch *batch, const GPtrArray *blames, Error **error);
/* An error as the staging table keeps it: its SQLSTATE, its message and its detail. */
const char *batch_describe(Arena *arena, const Error *error);
