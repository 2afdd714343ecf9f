/* Fixes a sample, backs it out and compares, in one transaction that is always rolled back. */
#pragma once

#include "job/selector.h"
#include "step/sample.h"

typedef enum {
    REHEARSED_RESTORED,  /* fixed, and backed out exactly */
    REHEARSED_UNCHECKED, /* fixed and backed out, with no images to compare */
    REHEARSED_FIXED,     /* under backout = false */
    REHEARSED_SKIPPED,
    REHEARSED_UNTRIED, /* locked, or held back by an earlier key of its group */
    REHEARSED_FAILED,
    REHEARSED_UNRESTORED,
    REHEARSED_RESULT_COUNT,
} RehearsedResult;

typedef struct {
    int64_t seq;
    const char *label;
    RehearsedResult result;
    const char *reason; /* NULL if all went well */
} RehearsedKey;

typedef struct {
    GPtrArray *keys; /* RehearsedKey, in order of seq */
    int64_t counts[REHEARSED_RESULT_COUNT];
    GPtrArray *rows;     /* SampleRow */
    bool has_more_rows;  /* than are shown */
    bool has_images;     /* else there are no old and new values to show */
    GPtrArray *effects;  /* sentences on what a rollback or a backout does not undo */
    int64_t total;       /* keys that a run would take */
    double key_seconds;  /* what fixing one took; 0 if none was fixed */
    double most_seconds; /* for `total` keys at the plan's pace */
} Rehearsal;

/* Takes the selected keys of the plan's run if that has any left, else keys that it stages for itself and drops again.
 */
bool rehearse_run(Job *job, const Selector *selector, Rehearsal *rehearsal, Error **error);
