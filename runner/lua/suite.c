#include "lua/suite.h"

#include "base/text.h"
#include "lua/assertions.h"
#include "lua/library.h"
#include "lua/queries.h"
#include "lua/remember.h"
#include "lua/tables.h"

constexpr int BUDGET_SECONDS = 5;
constexpr int MAX_TESTS = 2000;
constexpr int MAX_NAME_CHARACTERS = 300;

Suite *suite_of(lua_State *lua)
{
    return lua_touserdata(lua, lua_upvalueindex(1));
}

void suite_add_functions(lua_State *lua, Suite *suite, const luaL_Reg *functions)
{
    lua_pushlightuserdata(lua, suite);
    luaL_setfuncs(lua, functions, 1);
}

static void add_result(Suite *suite, const char *name, const char *failure, const char *printed, int64_t started)
{
    Arena *arena = suite->validation->arena;
    ValidationResult *result = arena_struct(arena, ValidationResult);
    *result = (ValidationResult){
        .name = arena_copy(arena, name),
        .file = arena_copy(arena, suite->validation->file),
        .passed = !failure,
        .message =
            failure && printed ? arena_printf(arena, "%s\nprinted: %s", failure, printed) : arena_copy(arena, failure),
        .seconds = (double)(g_get_monotonic_time() - started) / G_USEC_PER_SEC,
    };
    g_ptr_array_add(suite->validation->results, result);
    suite->tests++;
}

/* Checks the arguments of `it` or `describe`, and returns the whole name. */
static const char *begin_block(lua_State *lua, Suite *suite, Arena **scratch)
{
    const char *name = luaL_checkstring(lua, 1);
    luaL_checktype(lua, 2, LUA_TFUNCTION);
    if (suite->in_test)
        sandbox_raise(lua, "a test cannot hold another; group tests with describe");
    if (suite->tests >= MAX_TESTS)
        sandbox_abort(lua, "a validation may have at most %d tests", MAX_TESTS);
    *scratch = sandbox_scratch(lua);
    lua_pushvalue(lua, 2);
    return text_line(*scratch, arena_printf(*scratch, "%s%s", suite->group, name), MAX_NAME_CHARACTERS);
}

static int end_block(lua_State *lua, const char *name, const char *failure, Arena *scratch, int64_t started)
{
    add_result(suite_of(lua), name, failure, sandbox_take_printed(sandbox_of(lua), scratch), started);
    return 0;
}

static int run_test(lua_State *lua)
{
    Suite *suite = suite_of(lua);
    Arena *scratch;
    const int64_t started = g_get_monotonic_time(), assertions_outside = suite->assertions;
    const char *name = begin_block(lua, suite, &scratch);
    suite->in_test = true;
    const char *failure = sandbox_try(lua, scratch);
    suite->in_test = false;
    if (!failure && suite->assertions == assertions_outside)
        failure = "the test has no assertion, so it checks nothing";
    suite->assertions = assertions_outside;
    return end_block(lua, name, failure, scratch, started);
}

static int run_group(lua_State *lua)
{
    Suite *suite = suite_of(lua);
    Arena *scratch;
    const int64_t started = g_get_monotonic_time();
    const char *name = begin_block(lua, suite, &scratch), *outer = suite->group;
    suite->group = arena_printf(scratch, "%s ", name);
    const char *failure = sandbox_try(lua, scratch);
    suite->group = outer;
    return failure && !sandbox_aborted(lua) ? end_block(lua, name, failure, scratch, started) : 0;
}

static void define_run(lua_State *lua, const Validation *validation)
{
    const ValidationHost *host = validation->host;
    const struct {
        const char *name;
        int64_t count;
    } counts[] = {
        {"total", host->total}, {"completed", host->completed}, {"skipped", host->skipped}, {"failed", host->failed}};
    lua_newtable(lua);
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
        lua_pushinteger(lua, counts[i].count);
        lua_setfield(lua, -2, counts[i].name);
    }
    lua_pushstring(lua, host->stage_table);
    lua_setfield(lua, -2, "stage_table");
    lua_pushstring(lua, validation->phase);
    lua_setfield(lua, -2, "phase");
    tables_make_strict(lua, -1, host->stage_table ? "run" : "before staging, run");
    lua_setglobal(lua, "run");
}

/* An abort fails the running test, and then each block around it. It is reported once. */
static bool last_result_says(const Suite *suite, const char *failure)
{
    const GPtrArray *results = suite->validation->results;
    const ValidationResult *last = suite->tests ? results->pdata[results->len - 1] : nullptr;
    return last && last->message && g_str_has_prefix(last->message, failure);
}

static int run_validation(lua_State *lua)
{
    static const luaL_Reg functions[] = {{"it", run_test}, {"describe", run_group}, {nullptr, nullptr}};
    Suite *suite = lua_touserdata(lua, 1);
    const Validation *validation = suite->validation;
    const int64_t started = g_get_monotonic_time();
    Arena *scratch = sandbox_scratch(lua);
    validation->push(lua, validation->context);

    lua_pushglobaltable(lua);
    suite_add_functions(lua, suite, functions);
    remember_open(lua, suite);
    lua_pop(lua, 1);
    assertions_open(lua, suite);
    queries_open(lua, suite);
    define_run(lua, validation);
    library_seed_randomly(lua);

    const char *failure = sandbox_try(lua, scratch), *name = validation->function_name;
    if (failure && sandbox_aborted(lua) && last_result_says(suite, failure))
        return 0;
    const bool is_test = name && suite->assertions > 0;
    if (!failure && !is_test && suite->tests == 0)
        failure = name ? "the function has no assertion and no test, so it checks nothing"
                       : "the file has no test; write it(\"name\", function() ... end)";
    if (failure || is_test)
        add_result(suite, name ? name : validation->file, failure, sandbox_take_printed(sandbox_of(lua), scratch),
                   started);
    return 0;
}

bool suite_run(const Validation *validation, Error **error)
{
    g_autoptr(Sandbox) sandbox = sandbox_new(error);
    g_autoptr(Error) failure = nullptr;
    Suite suite = {.validation = validation, .group = ""};
    const int64_t started = g_get_monotonic_time();
    if (!sandbox)
        return false;
    if (!sandbox_call(sandbox, run_validation, &suite, BUDGET_SECONDS, &failure) &&
        !last_result_says(&suite, failure->message))
        add_result(&suite, validation->file, failure->message, nullptr, started);
    return suite.host_error ? error_move(error, &suite.host_error) : true;
}
