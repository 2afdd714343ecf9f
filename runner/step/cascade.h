/* Derives captures from foreign keys: what else changes when a row is deleted. */
#pragma once

#include "step/fix.h"

/* The set's capture of whole rows of `table`, added if there is none. Refuses a table without a key to follow rows by.
 */
Capture *cascade_capture(Fix *fix, const Table *table, RowChange changes, Error **error);
/* Adds the route from `parent` to `child` along `key`, unless it is there. */
bool cascade_add_route(Fix *fix, const Session *session, const Capture *parent, Capture *child, const ForeignKey *key,
                       Error **error);
/* Adds captures and routes for every row that the server deletes or changes along with those of the present captures.
 */
bool cascade_follow(Fix *fix, Session *session, Error **error);
