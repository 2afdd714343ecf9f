/* `check`: what a plan would do, found out without writing. It works for a login that may only read. */
#pragma once

#include "job/job.h"
#include "source/source.h"
#include "step/fix.h"

/* Something that would surprise a DBA. */
typedef struct {
    const char *kind; /* "trigger", "cascade", "foreign_key", "index", "privilege", "backout" and so on */
    const char *text;
} Finding;

typedef enum {
    NEED_SELECT = 0, /* always */
    NEED_INSERT = 1 << 0,
    NEED_UPDATE = 1 << 1,
    NEED_DELETE = 1 << 2,
} Privileges;

/* A table that the run or its backout uses. */
typedef struct {
    const Table *table;
    Privileges privileges;
    int64_t rows; /* that a delete removes or changes in it; negative if unknown */
} Need;

typedef struct {
    Job *job;
    Source *source;
    Fix *fix;
    GPtrArray *needs; /* Need, the target first */

    int64_t count;
    bool is_exact;         /* else fewer keys may be staged: the differences, or the rows since the last run */
    int64_t deleted;       /* rows, children included; at least so many */
    const char *picked;    /* the condition for the target's rows that would be staged, or NULL if SQL cannot say */
    Rows *sample;          /* with its columns' names */
    GPtrArray *statements; /* PlanPair: what it is, and its SQL for people to read */
    GPtrArray *findings;
    int64_t bytes;      /* about what keys and images will take up */
    const char *missed; /* the `expect` that the count would miss; or NULL */
} Review;

/* The plan of the job's file, or else of its run. Finds the run if there is one and this login may see it. */
const Plan *review_find_plan(Job *job, Error **error);
/* Resolves `plan` against the database, and finds the tables that it needs. It becomes the job's plan.
 * `as_staged` takes the source's shape from the job's run, so that no file or link is needed. */
Review *review_open(Job *job, const Plan *plan, bool as_staged, Error **error);
/* Fills in the rest. A plan that cannot work is ERROR_REFUSED. A run that is staged already gives its number of `keys`,
 * so that the source is not read again; else that is negative. */
bool review_examine(Review *review, int64_t keys, Error **error);
/* "SELECT, UPDATE" */
const char *review_privileges(Arena *arena, Privileges privileges);

/* Its parts. */

void review_note(Review *review, const char *kind, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* `sql` may be NULL, and may hold bound values. */
void review_show(Review *review, const char *label, const char *sql);
Need *review_need(Review *review, const Table *table, Privileges privileges);
bool review_count(Review *review, Error **error);
bool review_try_sql(Review *review, Error **error);
void review_follow_deletes(Review *review);
void review_find_surprises(Review *review);
