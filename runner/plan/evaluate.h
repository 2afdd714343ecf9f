/* Runs a plan's own file in a sandbox. */
#pragma once

#include "lua/sandbox.h"
#include "plan/text.h"

#define PLAN_BUDGET_SECONDS 1.5

/* Sets the text's `fields`, reading the SQL files that the plan asks for. */
bool evaluate_plan(PlanText *text, Error **error);
/* Whether a file of the plan compiles. */
bool evaluate_check_syntax(const PlanPair *file, Error **error);

/* These two run inside sandbox_call, and define `params` and `sql_file`. */

/* Evaluates the plan again, and pushes the function that is `field` or, if that is a list, its item `position`. */
void evaluate_push_function(lua_State *lua, const Plan *plan, const char *field, lua_Integer position);
void evaluate_push_file(lua_State *lua, const Plan *plan, const PlanPair *file);
