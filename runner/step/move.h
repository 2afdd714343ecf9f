/* A step that only changes statuses: for `retry`, `mark`, and another try at a CONFLICT. */
#pragma once

#include "step/step.h"

/* The moved keys get `message` as their error. If they become PENDING, their images in the ImageSets `sets` are
 * dropped. */
Step move_step(Arena *arena, KeyStatus from, KeyStatus to, const char *message, const GPtrArray *sets);
