#include "plan/script.h"

#include <math.h>

#include "lua/library.h"
#include "lua/suite.h"
#include "lua/values.h"
#include "plan/evaluate.h"

#define ROW_BUDGET_SECONDS 2.0

typedef struct {
    const Plan *plan;
    Phase phase;
    const Node *node;
    lua_Integer position;
} ValidationPlace;

static void push_validation(lua_State *lua, const void *context)
{
    const ValidationPlace *place = context;
    if (place->node->kind == NODE_FUNCTION)
        evaluate_push_function(lua, place->plan, plan_phase_name(place->phase), place->position);
    else
        evaluate_push_file(lua, place->plan, plan_pairs_find(plan_files(place->plan), place->node->value.data));
}

GPtrArray *script_validate(const Plan *plan, Phase phase, const ValidationHost *host, Arena *arena, Error **error)
{
    GPtrArray *results = arena_list(arena);
    const GPtrArray *nodes = tree_items(arena, tree_get(plan->text->fields, plan_phase_name(phase)));
    for (guint i = 0; i < nodes->len; i++) {
        const Node *node = nodes->pdata[i];
        const Validation validation = {
            .host = host,
            .phase = plan_phase_name(phase),
            .file = plan->validations[phase]->pdata[i],
            .function_name = node->kind == NODE_FUNCTION ? node->path : nullptr,
            .push = push_validation,
            .context = &(ValidationPlace){plan, phase, node, i + 1},
            .arena = arena,
            .results = results,
        };
        if (!suite_run(&validation, error))
            return nullptr;
    }
    return results;
}

struct RowFunction {
    const Plan *plan;
    Sandbox *sandbox;
    int reference; /* of the function, in the registry */
};

typedef struct {
    const RowFunction *function;
    const Rows *rows;
    size_t row;
    Arena *arena;
    Value *values;
    bool *assigned, *skipped;
} RowCall;

static int load_row_function(lua_State *lua)
{
    RowFunction *function = lua_touserdata(lua, 1);
    evaluate_push_function(lua, function->plan, "update", 0);
    function->reference = luaL_ref(lua, LUA_REGISTRYINDEX);
    library_seed_randomly(lua);
    return 0;
}

RowFunction *row_function_new(const Plan *plan, Error **error)
{
    g_autoptr(RowFunction) function = g_new(RowFunction, 1);
    *function = (RowFunction){.plan = plan, .sandbox = sandbox_new(error)};
    if (function->sandbox &&
        sandbox_call(function->sandbox, load_row_function, function, 2 * PLAN_BUDGET_SECONDS, error))
        return g_steal_pointer(&function);
    error_refuse(error);
    return nullptr;
}

void row_function_free(RowFunction *function)
{
    if (function)
        sandbox_free(function->sandbox);
    g_free(function);
}

/* The place in `sets` of the key at `index`: the same name, else one that differs only in case. */
static guint find_set_column(lua_State *lua, int index, const RowCall *call)
{
    const GPtrArray *sets = call->function->plan->action.sets;
    const char *name = lua_type(lua, index) == LUA_TSTRING ? lua_tostring(lua, index) : "";
    guint found = sets->len;
    for (guint i = 0; i < sets->len; i++) {
        if (strcmp(name, sets->pdata[i]) == 0)
            return i;
        if (g_ascii_strcasecmp(name, sets->pdata[i]) == 0)
            found = i;
    }
    if (found == sets->len)
        sandbox_abort(lua, "the update function returned column %s, which is not in \"sets\" (%s)",
                      values_describe(lua, index, call->arena), arena_join(call->arena, sets, ", "));
    return found;
}

static int call_row_function(lua_State *lua)
{
    const RowCall *call = lua_touserdata(lua, 1);
    lua_rawgeti(lua, LUA_REGISTRYINDEX, call->function->reference);
    values_push_row(lua, call->rows, call->row, values_push);
    lua_call(lua, 1, 1);
    const int result = lua_gettop(lua);
    *call->skipped = lua_isnil(lua, result);
    if (*call->skipped)
        return 0;
    if (!lua_istable(lua, result))
        sandbox_abort(lua, "the update function must return { column = value } or nil, not %s",
                      values_describe(lua, result, call->arena));

    for (lua_pushnil(lua); lua_next(lua, result); lua_pop(lua, 1)) {
        const guint column = find_set_column(lua, -2, call);
        if (call->assigned[column])
            sandbox_abort(lua, "the update function returned column \"%s\" twice", lua_tostring(lua, -2));
        call->assigned[column] = true;
        if (!values_read(lua, -1, call->arena, &call->values[column]) ||
            (call->values[column].kind == VALUE_FLOAT && !isfinite(lua_tonumber(lua, -1))))
            sandbox_raise(lua, "the update function returned %s for column \"%s\"",
                          values_describe(lua, -1, call->arena), lua_tostring(lua, -2));
    }
    return 0;
}

bool row_function_call(RowFunction *function, const Rows *rows, size_t row, Arena *arena, Value *values, bool *assigned,
                       bool *skipped, Error **error)
{
    RowCall call = {function, rows, row, arena, values, assigned, skipped};
    for (guint i = 0; i < function->plan->action.sets->len; i++) {
        values[i] = value_of(VALUE_NULL, nullptr);
        assigned[i] = false;
    }
    *skipped = false;
    return sandbox_call(function->sandbox, call_row_function, &call, ROW_BUDGET_SECONDS, error);
}
