/* How a source's rows differ from the target's. `audit` counts that, and `sync` stages it. */
#pragma once

#include "source/source.h"

/* Of a sync's staged keys, those whose row the source lacks. */
#define DIFFERENCE_IS_EXTRA "bf_row < 0"

/* A column that both sides have. */
typedef struct {
    const Column *column; /* the target's */
    const char *value;    /* the carried column's work name */
} Compared;

/* SQL for a comparison. The source's columns have the names of a data table. */
typedef struct {
    const char *rows;       /* for FROM, before an alias: the source */
    const char *keys;       /* its key columns, as a list */
    const char *joined;     /* for FROM: the source as bf_s, each row with the target's if there is one */
    const char *is_missing; /* conditions on `joined` */
    const char *is_same;
    const char *target;   /* for FROM */
    const char *in_scope; /* `where`, for a row of the target that has no carried values */
    const char *extra;    /* FROM ... WHERE ... for the target's rows in scope that the source lacks */
    GPtrArray *compared;  /* Compared */
} Comparison;

/* Whether the plan's source is compared with its table, so that carried columns take the table's types. */
bool difference_applies(const Plan *plan);
/* Refuses a carried column that the table lacks and the plan has no other use for. */
bool difference_check_columns(const Source *source, Error **error);

/* The Compared columns of a stage. Numbers and generated columns are not among them. */
GPtrArray *difference_columns(const Plan *plan, const Stage *stage, const Table *table, Arena *arena);
/* The condition that a row of `table` has the carried value, as the column's type sees it. Never NULL. */
const char *difference_same(const Session *session, Arena *arena, const Table *table, const Compared *compared);
/* The same for all of `compared`. */
const char *difference_all_same(const Session *session, Arena *arena, const Table *table, const GPtrArray *compared);

/* A relation of the source's rows if they can be compared where they are, else NULL. */
const char *difference_in_place(const Source *source);
/* `rows` is that relation, or a table that the source was loaded into. */
bool difference_compare(const Source *source, const char *rows, Comparison *comparison, Error **error);
/* Refuses a key that is NULL or comes twice. */
bool difference_count_keys(const Source *source, const Comparison *comparison, int64_t *count, Error **error);

/* Creates the table that difference_load needs beyond the data table. */
bool difference_create(const Source *source, Session *owner, Error **error);
/* Fills the data table with the differences alone. */
bool difference_load(Source *source, Session *owner, Error **error);
