/* Compares rows with their images, for a backout. */
#pragma once

#include "step/capture.h"
#include "step/step.h"

/* The condition that an updated row still holds what the fix wrote. */
const char *conflict_still_fixed(const Capture *capture, const Session *session, Arena *arena);

/* Locks the rows of a capture, makes the keys whose rows have changed since the fix CONFLICT, and takes them out of
 * `keys`. */
bool conflict_find(Batch *batch, const Capture *capture, Keys *keys, Error **error);

/* After a backout: adds Blames for the keys with a row that is not as its before-image has it. It overlooks times that
 * the server or a trigger maintains and, unless the rows were `undisturbed` since the fix, columns that the plan does
 * not write. */
bool conflict_find_unrestored(Batch *batch, const Capture *capture, const Keys *keys, bool undisturbed, Error **error);
