/* The Lua that a plan runs later: its validations and its `update` function. Each has a sandbox of its own. */
#pragma once

#include "lua/validation.h"
#include "plan/plan.h"

/* Runs the validations of one phase and returns a ValidationResult for each test. A failing test is a result, not an
 * error; an error means that the host could not go on. */
GPtrArray *script_validate(const Plan *plan, Phase phase, const ValidationHost *host, Arena *arena, Error **error);

/* A plan's `update` function, for one thread. */
typedef struct RowFunction RowFunction;

RowFunction *row_function_new(const Plan *plan, Error **error);
void row_function_free(RowFunction *function);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RowFunction, row_function_free)

/* Calls it with row `row` of `rows`. `values` and `assigned` have an item for each name of the plan's `sets`; the
 * values live in `arena`. `skipped` says that it returned nil. A Lua error is ERROR_DATA, and so costs one key; a
 * column outside `sets`, a result that is no table, or a loop without end is ERROR_STATEMENT. */
bool row_function_call(RowFunction *function, const Rows *rows, size_t row, Arena *arena, Value *values, bool *assigned,
                       bool *skipped, Error **error);
