/* The hours in which a plan may work. They are those that the zone's clocks show, also when these are changed. */
#pragma once

#include "plan/plan.h"

/* NULL if `window` is open at `unix_time`, or is NULL itself. Else what a run waits for. */
const char *window_hold(const PlanWindow *window, int64_t unix_time, Arena *arena);
