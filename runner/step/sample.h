/* Some of the rows that a run changed, with their old and new values, read from its images. */
#pragma once

#include "step/capture.h"

typedef struct {
    const char *column;
    /* As a person reads them, on one line and cut short. NULL on the side where the row does not exist. */
    const char *before, *after;
} SampleValue;

typedef struct {
    int64_t seq; /* of the staged key that changed it */
    const char *table;
    const char *key; /* the row's own: "invoice_id=7, line=2" */
    RowChange change;
    GPtrArray *values; /* SampleValue; of an updated row, only those that differ */
} SampleRow;

/* "updated", "deleted" or "inserted". */
const char *sample_change_name(RowChange change);

/* Up to `most` SampleRows in order of seq, from the ImageSets `sets`, whose captures need no tables. They are those of
 * `keys`, or if that is NULL of the run's first keys, backed out or not. */
GPtrArray *sample_read(Session *session, Arena *arena, const Stage *stage, const GPtrArray *sets, const Keys *keys,
                       int64_t most, Error **error);
