/* A plan's action, resolved against the database: the step that moves keys from PENDING to COMPLETED. */
#pragma once

#include "source/names.h"
#include "source/target.h"
#include "sql/dialect.h"
#include "step/capture.h"
#include "step/step.h"

typedef struct Fix Fix;

typedef struct {
    /* Checks the action, and adds to the fix its details and the captures that it derives. Writes nothing. */
    bool (*prepare)(Fix *fix, Session *session, Error **error);
    /* If set, creates tables that the action needs beyond those for images. */
    bool (*create)(const Fix *fix, Session *owner, Error **error);
    /* If set, tries the action's SQL on no rows, once the staging table is there. */
    bool (*verify)(const Fix *fix, Session *session, Error **error);
    StepOutcome (*apply)(const Fix *fix, Batch *batch, Error **error);
} Action;

/* Does not change once prepared, so threads share it. */
struct Fix {
    Arena *arena;
    const Plan *plan;
    const Stage *stage;
    Target target;
    const Action *action;
    void *details; /* the action's own */

    const char *where;  /* in parentheses; NULL if there is none */
    bool where_is_pure; /* it depends on the row alone */
    const char *match;  /* a row of the target is a staged key's row */
    const char *guard_match;

    ImageSet *images;
    bool keeps_images; /* else any captures only serve within a batch */
    TransactionMode mode;
};

/* Lives in `arena`. */
Fix *fix_prepare(Arena *arena, Session *session, const Plan *plan, const Stage *stage, const Target *target,
                 int generation, Error **error);
/* Creates the tables that its generation needs. */
bool fix_create(const Fix *fix, Session *owner, Error **error);
/* Refuses SQL that can never work, as far as that shows without changing a row. Needs the run's tables. */
bool fix_verify(Fix *fix, Session *session, Error **error);
Step fix_step(const Fix *fix);

/* For actions. */

/* The names that stand for parameters and for the columns of `Stage.source`. */
Names fix_names(const Fix *fix, const Session *session);
/* The target, joined to the staged keys that meet `filter`. */
Join fix_join(const Fix *fix, const char *filter);
/* Whether a batch may skip taking its locks in a statement of their own. */
bool fix_may_hurry(const Fix *fix, const Batch *batch);
/* The condition for the batch's keys whose rows still match `where`. */
const char *fix_hurried_filter(const Fix *fix, const Batch *batch);
/* Fails unless a statement changed as many rows as it was meant to. */
bool fix_check_count(const Table *table, int64_t meant, int64_t changed, Error **error);
/* After the change and its after-images: runs the guard, and completes the keys. */
StepOutcome fix_finish(const Fix *fix, Batch *batch, const Keys *keys, Error **error);
/* The same for keys whose status is written already. */
StepOutcome fix_guard(const Fix *fix, Batch *batch, const Keys *keys, Error **error);
