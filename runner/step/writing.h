/* Writes the staged keys' carried columns to the target, as new rows or over existing ones, and images the rows.
 * None of these changes a status: give the written keys to fix_finish. */
#pragma once

#include "step/fix.h"

typedef struct Writing Writing;

/* `changes` is ROW_INSERTED, with ROW_UPDATED if rows are also updated. If the fix keeps images, this adds a capture
 * that has no route and that only these functions fill. Sets TRANSACTION_KEYED where no trigger is in the way. */
Writing *writing_prepare(Fix *fix, Session *session, RowChange changes, Error **error);
/* For Action.verify. */
bool writing_verify(const Writing *writing, Session *session, Error **error);

/* Finds those of `keys` that have a row, without locking it. */
bool writing_find_rows(const Writing *writing, Batch *batch, const Keys *keys, Keys *found, Error **error);
/* The keys must have no rows. */
bool writing_insert(const Writing *writing, Batch *batch, const Keys *keys, Error **error);
/* The keys' rows must be locked. */
bool writing_update(const Writing *writing, Batch *batch, const Keys *keys, Error **error);
