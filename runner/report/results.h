/* The results of validations, for other programs. `results` holds ValidationResults. */
#pragma once

#include <jansson.h>

#include "plan/plan.h"

const char *results_tap(Arena *arena, const GPtrArray *results);
const char *results_junit(Arena *arena, const char *plan, Phase phase, const GPtrArray *results);
json_t *results_json(const char *plan, Phase phase, const GPtrArray *results);
