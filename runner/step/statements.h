/* The user's own SQL as a step: `each`, `batch`, and `backout` statements. */
#pragma once

#include "step/fix.h"

extern const Action statements_action;

/* The step that runs a plan's `backout` statements for each COMPLETED key. `sets` are the run's ImageSets. */
bool statements_backout_step(Arena *arena, Session *session, const Plan *plan, const Stage *stage,
                             const GPtrArray *sets, Step *step, Error **error);
