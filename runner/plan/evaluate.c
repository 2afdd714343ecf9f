#include "plan/evaluate.h"

#include "lua/tables.h"
#include "lua/values.h"

typedef struct {
    PlanText *text;
    Arena *arena;
    const Node *fields;
} Evaluation;

static int read_sql_file(lua_State *lua)
{
    PlanText *text = lua_touserdata(lua, lua_upvalueindex(1));
    size_t length;
    const char *path = luaL_checklstring(lua, 1, &length);
    luaL_argcheck(lua, g_utf8_validate_len(path, length, nullptr), 1, "the path is not UTF-8 text");
    Arena *scratch = sandbox_scratch(lua);
    Error *failure = nullptr;
    const char *sql = plan_text_file(text, path, FILE_SQL, &failure);
    if (!sql) {
        arena_keep(scratch, failure, (GDestroyNotify)error_free);
        sandbox_abort(lua, "%s", failure->message);
    }
    lua_pushstring(lua, sql);
    return 1;
}

static void push_chunk(lua_State *lua, PlanText *text, const PlanPair *file)
{
    lua_pushlightuserdata(lua, text);
    lua_pushcclosure(lua, read_sql_file, 1);
    lua_setglobal(lua, "sql_file");
    sandbox_load(lua, file->name, file->text);
}

static void push_fields(lua_State *lua, PlanText *text)
{
    push_chunk(lua, text, plan_text_own(text));
    lua_call(lua, 0, 1);
    if (!lua_istable(lua, -1))
        sandbox_raise(lua, "a plan must return a table, as in return { table = \"account\", ... }");
}

static int copy_fields(lua_State *lua)
{
    Evaluation *evaluation = lua_touserdata(lua, 1);
    push_fields(lua, evaluation->text);
    evaluation->fields = tree_copy(lua, evaluation->arena);
    return 0;
}

bool evaluate_plan(PlanText *text, Error **error)
{
    /* Lua shows addresses, as in tostring({}). Two sandboxes that live at once have none in common. */
    g_autoptr(Arena) arena = arena_new();
    Evaluation evaluations[] = {{.text = text, .arena = text->arena}, {.text = text, .arena = arena}};
    for (size_t i = 0; i < G_N_ELEMENTS(evaluations); i++) {
        Sandbox *sandbox = arena_keep(arena, sandbox_new(error), (GDestroyNotify)sandbox_free);
        if (!sandbox || !sandbox_call(sandbox, copy_fields, &evaluations[i], PLAN_BUDGET_SECONDS, error))
            return error_refuse(error);
    }
    text->fields = evaluations[0].fields;
    if (strcmp(tree_text(arena, text->fields), tree_text(arena, evaluations[1].fields)) == 0)
        return true;
    error_set(error, ERROR_REFUSED, "the plan is different each time that it is read");
    return error_hint(error, "Do not turn a table or a function into text.");
}

static int compile(lua_State *lua)
{
    const PlanPair *file = lua_touserdata(lua, 1);
    sandbox_load(lua, file->name, file->text);
    return 0;
}

bool evaluate_check_syntax(const PlanPair *file, Error **error)
{
    g_autoptr(Sandbox) sandbox = sandbox_new(error);
    return (sandbox && sandbox_call(sandbox, compile, (void *)file, PLAN_BUDGET_SECONDS, error)) || error_refuse(error);
}

/* Fills the table on top of the stack, and pops it. */
static void define_params(lua_State *lua, const Plan *plan)
{
    FOR_EACH (const PlanParameter, parameter, plan->parameters) {
        lua_pushstring(lua, parameter->name);
        values_push(lua, &parameter->value);
        lua_rawset(lua, -3);
    }
    tables_make_strict(lua, -1, "params");
    lua_setglobal(lua, "params");
}

void evaluate_push_function(lua_State *lua, const Plan *plan, const char *field, lua_Integer position)
{
    push_fields(lua, plan->text);
    /* The plan's own table gets the values of --set, since a function may have it as a local. */
    lua_pushliteral(lua, "params");
    if (lua_rawget(lua, -2) != LUA_TTABLE) {
        lua_pop(lua, 1);
        lua_newtable(lua);
    }
    define_params(lua, plan);
    lua_pushstring(lua, field);
    if (lua_rawget(lua, -2) == LUA_TTABLE)
        lua_rawgeti(lua, -1, position);
}

void evaluate_push_file(lua_State *lua, const Plan *plan, const PlanPair *file)
{
    lua_newtable(lua);
    define_params(lua, plan);
    push_chunk(lua, plan->text, file);
}
