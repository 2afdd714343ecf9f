/* --thread-id, --keys, --status and --limit: which of a run's keys a command acts on. */
#pragma once

#include "job/job.h"

/* As typed; NULL and 0 where absent. */
typedef struct {
    const char *thread_ids, *keys, *statuses;
    int64_t limit;
} Selector;

/* A set of KeyStatus. */
typedef unsigned Statuses;
#define STATUS_BIT(status) (1U << (status))

typedef struct {
    GPtrArray *lanes;
    const char *filter; /* what the lanes do not say, as a condition on the staging table; or NULL */
    const char *sql;    /* the whole of it as such a condition, but for the status */
    int64_t count;
} Selection;

bool selector_is_empty(const Selector *selector);
/* The statuses that it names, which must be `allowed`, or else `usual`. */
bool selector_statuses(const Selector *selector, Statuses usual, Statuses allowed, Statuses *statuses, Error **error);
/* The condition on the staging table for `statuses`. */
const char *selector_status_sql(Arena *arena, Statuses statuses);

/* Finds the selected keys that have one of `statuses` and meet `condition`, which may be NULL. A limit takes the first
 * keys, or `backwards` the last. Refuses a THREAD_ID or a key that the run does not have. */
bool selector_resolve(const Selector *selector, const Job *job, Statuses statuses, const char *condition,
                      bool backwards, Selection *selection, Error **error);
