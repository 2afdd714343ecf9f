/* from.since: a run reads only the rows from an earlier run's greatest value on, less the overlap. */
#pragma once

#include "source/source.h"

/* The one of a query's Columns that the plan names. Refuses a type that has no order in time. */
const Column *since_column(const Source *source, const GPtrArray *offered, Error **error);
/* `query`, for `reader`, without the rows before the source's mark. */
const char *since_narrow(const Source *source, const Session *reader, const Column *column, const char *query,
                         Error **error);
/* Raises the source's mark to the greatest value at `place` in `rows`. */
bool since_note_rows(Source *source, const Rows *rows, size_t place, Error **error);
/* The same for the column `name`, of `column`'s type, of one of the run's tables. */
bool since_note_table(Source *source, const char *table, const char *name, const Column *column, Error **error);
