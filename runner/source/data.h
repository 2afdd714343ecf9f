/* A run's data table: bf_line_id, the keys as bf_d1 and so on, and the carried columns under their work names. */
#pragma once

#include "source/source.h"

/* The key of an insert whose source has none. Only a source of several files has the first. */
#define DATA_FILE_COLUMN "batchfix_file"
#define DATA_LINE_COLUMN "batchfix_line"

/* Whether the plan's action writes the carried columns to the target's columns of the same names. */
bool data_is_written(const Plan *plan);
/* Whether it adds rows to a table that refers to itself, so that one may need another to be there first. */
bool data_may_need_parents(const Plan *plan, const Table *table);
/* Whether the plan names a carried column other than in its action. */
bool data_is_mentioned(const Source *source, const char *name);
/* Whether `number` gives the column of that name. */
bool data_is_number(const Plan *plan, const char *name);
/* Whether the source of an insert lacks the target's key, and must offer DATA_LINE_COLUMN in its place. */
bool data_needs_lines(const Source *source, const GPtrArray *offered);
/* A column for a line's number, and one for text of any length. */
Column *data_number_column(const Session *session, Arena *arena, const char *name);
Column *data_text_column(const Session *session, Arena *arena, const char *name);

/* Gives the stage its keys and carried columns from the Columns that the source offers, and returns, in the order of
 * stage_columns, the offered Column behind each. A carried column keeps its type unless `from.types` names it or it has
 * none (TYPE_ANY), or is to be written to the target. `origin` is the session that described them, if that is another
 * kind of database; else NULL. */
GPtrArray *data_shape(Source *source, const GPtrArray *offered, const Session *origin, Error **error);

/* The table's names for the columns of stage_columns. */
GPtrArray *data_names(const Stage *stage, Arena *arena);
GPtrArray *data_key_names(const Stage *stage, Arena *arena);
/* The table's Columns under their own names. */
GPtrArray *data_columns(const Stage *stage, const Session *session, Arena *arena);
bool data_create(const Stage *stage, Session *owner, Error **error);
/* Adds rows that hold bf_line_id and then the columns of stage_columns, whose values have passed catalog/fit.h. */
bool data_insert(const Stage *stage, Session *session, const Rows *rows, Error **error);
bool data_check_keys(const Stage *stage, Session *session, Error **error);
bool data_refuse_null_key(Session *session, const char *table, const char *column, const char *name, Error **error);
/* For an action that would leave the target with no rows. Returns false. */
bool data_refuse_empty(const Source *source, Error **error);
bool data_complete(const Stage *stage, Session *owner, Error **error);
