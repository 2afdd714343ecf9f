/* insert = true, insert = { truncate = true }, and upsert = true. */
#pragma once

#include "step/writing.h"

extern const Action insert_action;

/* Inserts those of `keys`, which must be PENDING, that have no row. Locks the others' rows, checks `where`, and updates
 * them or makes their keys SKIPPED. `written` is for fix_finish; a key whose row is locked stays PENDING. */
StepOutcome insert_or_update(const Fix *fix, const Writing *writing, Batch *batch, const Keys *keys, Keys *written,
                             Error **error);

/* Keeps the server from later giving out a number that the source brings for an identity column. */
bool insert_advance_identities(const Fix *fix, Session *session, Error **error);
