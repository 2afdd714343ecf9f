/* The table that a plan changes, and its key. */
#pragma once

#include "catalog/catalog.h"
#include "ledger/stage.h"
#include "plan/plan.h"

typedef struct {
    const Table *table; /* NULL for `each` and `batch` without one */
    GPtrArray *key;     /* its Columns */
} Target;

/* As the plan names it. */
bool target_find(Session *session, Arena *arena, const Plan *plan, Target *target, Error **error);
/* As it was staged. */
bool target_reopen(Session *session, Arena *arena, const Stage *stage, Target *target, Error **error);

/* Refuses a table whose changes could not be rolled back or told apart. */
bool target_check_table(const Table *table, Error **error);
/* Refuses a table that batchfix itself cannot safely insert into or update. */
bool target_check_writing(Session *session, const Table *table, Error **error);
/* The name of the index that finds rows by `columns`, or NULL. */
const char *target_index(const Table *table, const GPtrArray *columns);
/* For FROM: the table under its own name, to be searched by `columns` unless that is NULL. */
const char *target_from(const Session *session, Arena *arena, const Table *table, const GPtrArray *columns);
/* `table.column`, quoted. */
const char *target_column(const Session *session, Arena *arena, const Table *table, const Column *column);
/* The same for each of `columns`. */
GPtrArray *target_columns(const Session *session, Arena *arena, const Table *table, const GPtrArray *columns);
/* The condition that each of `columns` equals its item of `values`. */
const char *target_match(const Session *session, Arena *arena, const Table *table, const GPtrArray *columns,
                         const GPtrArray *values);
