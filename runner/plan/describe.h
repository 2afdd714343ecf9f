/* A plan in a few words, for confirmations and documents. */
#pragma once

#include "plan/plan.h"

const char *describe_action(Arena *arena, const Plan *plan);
const char *describe_backout(const Plan *plan);
const char *describe_source(Arena *arena, const Plan *plan);
/* These are empty if the plan has none. */
const char *describe_parameters(Arena *arena, const Plan *plan);
const char *describe_expect(Arena *arena, const Plan *plan);
const char *describe_pace(Arena *arena, const Plan *plan);
