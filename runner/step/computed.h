/* The values that a Lua update computes. They pass through a table of the run, so that the update itself is the same
 * set-based statement as any other. `columns` are those of the plan's `sets`. */
#pragma once

#include "step/fix.h"

bool computed_create(const Fix *fix, Session *owner, const GPtrArray *columns, Error **error);
/* For FROM: the staged keys with their values. */
const char *computed_source(const Fix *fix, const Session *session, Arena *arena);
/* What column number `place` is set to. */
const char *computed_assignment(const Fix *fix, const Session *session, const Column *column, guint place);
/* Adds the names that those expressions use. */
void computed_add_names(Arena *arena, const GPtrArray *columns, GPtrArray *names);

/* Calls the function for each of the locked `keys`, and takes out those that it skips or fails. */
bool computed_fill(const Fix *fix, Batch *batch, const GPtrArray *columns, Keys *keys, Error **error);
bool computed_clear(const Fix *fix, Batch *batch, const Keys *keys, Error **error);
