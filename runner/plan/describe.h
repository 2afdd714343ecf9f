/* A plan in a few words, for confirmations and documents. */
#pragma once

#include "plan/plan.h"

const char *describe_action(Arena *arena, const Plan *plan);
const char *describe_backout(const Plan *plan);
