/* Lines of files that `max_bad_lines` sets aside. Each keeps a row without a key in the data table, and so becomes a
 * staged key, which is FAILED from the start. What the line held is in the table `Stage.rejected`:
 *
 *   bf_line_id, bf_d1, ...  as in the data table; the key is NULL as far as it could not be read
 *   bf_fault                what is wrong
 *   bf_values               a JSON list of the texts of stage_columns; NULL if the data table has them, or there are
 * none bf_text                 the line itself, if it could not be split */
#pragma once

#include "source/source.h"

bool rejects_create(const Stage *stage, Session *owner, Error **error);

Rows *rejects_new(const Stage *stage);
/* `row` holds bf_line_id and the values of stage_columns, which need not fit their types. */
void rejects_add(Rows *rejects, Arena *arena, const Stage *stage, const Value *row, const char *text,
                 const Error *fault);
bool rejects_insert(const Stage *stage, Session *session, const Rows *rejects, Error **error);
/* Makes the fault of one bad line too many the refusal of the input. Returns false. */
bool rejects_refuse(const Plan *plan, Error **fault, Error **error);

/* Once the files are loaded: a line that repeats the key of an earlier one is bad too. */
bool rejects_find_repeats(const Source *source, int64_t rejected, Error **error);
/* Once the keys are numbered: makes these FAILED, also in the counters of `staged`. */
bool rejects_mark(const Source *source, Staged *staged, Error **error);
/* The condition on the staging table for keys whose line could be read; NULL if all could. */
const char *rejects_exclude(const Stage *stage, Arena *arena);
