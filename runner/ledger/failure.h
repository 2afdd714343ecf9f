/* The keys that are FAILED, IN_DOUBT or CONFLICT, counted by cause, so that `status` reads a few rows however many
 * they are. A partition counts a limited number of causes; keys with further ones are only in its own counters. */
#pragma once

#include "ledger/stage.h"

/* The cause of keys that no retry can help. */
#define FAILURE_BAD_LINE "a bad line was set aside"

typedef struct {
    KeyStatus status;
    int64_t count;
    int first_thread_id, last_thread_id;
    const char *cause;     /* the message without the values in it */
    const char *message;   /* of its first key */
    const char *first_key; /* NULL once the staging table is gone */
} FailureGroup;

/* Adds the keys that meet `filter`, a condition on the staging table, under the cause of `message`. This and
 * failure_remove rely on nobody else being at work in those keys' partitions. */
bool failure_add(const Ledger *ledger, const Stage *stage, const char *filter, KeyStatus status, const char *message,
                 Error **error);
bool failure_remove(const Ledger *ledger, int64_t run_id, const Keys *keys, KeyStatus status, Error **error);
/* Keeps only the counts, for a run whose keys will never move again. */
bool failure_forget_keys(const Ledger *ledger, int64_t run_id, Error **error);
/* The most frequent causes first. `stage` is NULL for a run that was cleaned. */
GPtrArray *failure_groups(const Ledger *ledger, Arena *arena, int64_t run_id, const Stage *stage, Error **error);
