#include "lua/library.h"

#include <lualib.h>

#include "lua/numbers.h"
#include "lua/pattern.h"
#include "lua/sandbox.h"
#include "lua/tables.h"
#include "lua/values.h"

constexpr int MAX_LIST_ITEMS = 4 * 1024 * 1024; /* more than fit in the sandbox's memory */
constexpr int FIXED_SEED = 1;

static const unsigned char checks_source[] = {
#embed "../../validations/checks.lua"
};

/* A guard looks at the arguments of one of Lua's own functions, which is its upvalue, and then lets that run. */
static int call_guarded(lua_State *lua)
{
    return lua_tocfunction(lua, lua_upvalueindex(1))(lua);
}

static int guard_setmetatable(lua_State *lua)
{
    /* Lua runs finalizers with its hook off, so nothing could stop one. */
    lua_settop(lua, 2);
    lua_pushliteral(lua, "__gc");
    if (lua_istable(lua, 2) && lua_rawget(lua, 2) != LUA_TNIL)
        sandbox_raise(lua, "__gc is not available in the sandbox");
    lua_settop(lua, 2);
    return call_guarded(lua);
}

static int call_message_handler(lua_State *lua)
{
    /* The hook is also off in the handler of an error that the hook itself raised. */
    if (!sandbox_aborted(lua)) {
        lua_pushvalue(lua, lua_upvalueindex(1));
        lua_insert(lua, 1);
        lua_call(lua, lua_gettop(lua) - 1, 1);
    }
    return 1;
}

static int guard_xpcall(lua_State *lua)
{
    luaL_checktype(lua, 2, LUA_TFUNCTION);
    lua_pushvalue(lua, 2);
    lua_pushcclosure(lua, call_message_handler, 1);
    lua_replace(lua, 2);
    return call_guarded(lua);
}

static int guard_tonumber(lua_State *lua)
{
    const char *numeral = numbers_decimal_text(lua, 1);
    if (numeral) {
        lua_pushstring(lua, numeral);
        lua_replace(lua, 1);
    }
    return call_guarded(lua);
}

static int guard_rep(lua_State *lua)
{
    size_t length, separator_length;
    luaL_checklstring(lua, 1, &length);
    luaL_optlstring(lua, 3, "", &separator_length);
    if (length + separator_length > 0)
        return call_guarded(lua);
    lua_settop(lua, 1);
    return 1;
}

static int guard_pattern(lua_State *lua, PatternUse use, int start_index)
{
    Pattern search = {.use = use, .max_matches = use == PATTERN_GSUB || use == PATTERN_GMATCH ? LUA_MAXINTEGER : 1};
    search.subject = luaL_checklstring(lua, 1, &search.subject_length);
    search.pattern = luaL_checklstring(lua, 2, &search.pattern_length);
    search.start = start_index ? luaL_optinteger(lua, start_index, 1) : 1;
    if (use == PATTERN_GSUB)
        search.max_matches = luaL_optinteger(lua, 4, LUA_MAXINTEGER);
    pattern_rehearse(lua, &search);
    return call_guarded(lua);
}

static int guard_find(lua_State *lua)
{
    return guard_pattern(lua, lua_toboolean(lua, 4) ? PATTERN_PLAIN : PATTERN_MATCH, 3);
}

static int guard_match(lua_State *lua)
{
    return guard_pattern(lua, PATTERN_MATCH, 3);
}

static int guard_gmatch(lua_State *lua)
{
    return guard_pattern(lua, PATTERN_GMATCH, 3);
}

static int guard_gsub(lua_State *lua)
{
    return guard_pattern(lua, PATTERN_GSUB, 0);
}

/* A sparse table, or one with __len, can claim any length, and Lua would loop over all of it in C. */
static int guard_list(lua_State *lua)
{
    luaL_checktype(lua, 1, LUA_TTABLE);
    luaL_argcheck(lua, luaL_getmetafield(lua, 1, "__len") == LUA_TNIL, 1, "__len is not supported here");
    luaL_argcheck(lua, lua_rawlen(lua, 1) <= MAX_LIST_ITEMS, 1, "too many items");
    sandbox_check_time(lua);
    return call_guarded(lua);
}

static int guard_move(lua_State *lua)
{
    luaL_argcheck(lua, luaL_checknumber(lua, 3) - luaL_checknumber(lua, 2) <= MAX_LIST_ITEMS, 3, "too many items");
    sandbox_check_time(lua);
    return call_guarded(lua);
}

static int keep_printed(lua_State *lua)
{
    for (int i = 1, count = lua_gettop(lua); i <= count; i++) {
        sandbox_print(lua, i > 1 ? " " : "");
        sandbox_print(lua, luaL_tolstring(lua, i, nullptr));
        lua_pop(lua, 1);
    }
    sandbox_print(lua, "\n");
    return 0;
}

static int require_built_in(lua_State *lua)
{
    if (strcmp(luaL_checkstring(lua, 1), "checks") != 0)
        sandbox_raise(lua, "cannot require \"%s\": the sandbox has only \"checks\"", lua_tostring(lua, 1));
    if (luaL_loadbufferx(lua, (const char *)checks_source, sizeof checks_source, SANDBOX_BUILT_IN, "t") != LUA_OK)
        return lua_error(lua);
    lua_call(lua, 0, 1);
    tables_make_strict(lua, -1, "checks");
    return 1;
}

static const char *const withheld_globals[] = {
    "collectgarbage", "coroutine", "debug", "dofile", "io", "load", "loadfile", "os", "package", "warn", nullptr,
};

static int refuse_global(lua_State *lua)
{
    static const char *const of_validations[] = {"describe", "it", "recall", "remember", "run", nullptr};
    const char *name = luaL_tolstring(lua, 2, nullptr);
    if (g_strv_contains(withheld_globals, name))
        sandbox_raise(lua, "\"%s\" is not available in the sandbox", name);
    if (g_strv_contains(of_validations, name))
        sandbox_raise(lua, "\"%s\" exists only in validations", name);
    if (strcmp(name, "params") == 0)
        sandbox_raise(lua, "\"params\" exists only in the plan's functions; in SQL, write :name");
    sandbox_raise(lua, "\"%s\" is not defined%s", name, tables_suggest(lua, 1, name));
}

static void seed(lua_State *lua, lua_Integer number)
{
    lua_getfield(lua, LUA_REGISTRYINDEX, "randomseed");
    lua_pushinteger(lua, number);
    lua_call(lua, 1, 0);
}

void library_seed_randomly(lua_State *lua)
{
    seed(lua, (lua_Integer)((uint64_t)g_random_int() << 32 | g_random_int()));
}

static int seed_as_told(lua_State *lua)
{
    if (!lua_isnoneornil(lua, 1))
        seed(lua, luaL_checkinteger(lua, 1));
    return 0;
}

static void open_guarded(lua_State *lua, const char *name, lua_CFunction open, const luaL_Reg *guards)
{
    luaL_requiref(lua, name, open, true);
    for (; guards && guards->name; guards++) {
        lua_getfield(lua, -1, guards->name);
        lua_pushcclosure(lua, guards->func, 1);
        lua_setfield(lua, -2, guards->name);
    }
}

int library_open(lua_State *lua)
{
    static const luaL_Reg base[] = {{"setmetatable", guard_setmetatable},
                                    {"xpcall", guard_xpcall},
                                    {"tonumber", guard_tonumber},
                                    {nullptr, nullptr}};
    static const luaL_Reg string[] = {{"rep", guard_rep},       {"find", guard_find}, {"match", guard_match},
                                      {"gmatch", guard_gmatch}, {"gsub", guard_gsub}, {nullptr, nullptr}};
    static const luaL_Reg table[] = {
        {"insert", guard_list}, {"remove", guard_list}, {"sort", guard_list}, {"move", guard_move}, {nullptr, nullptr}};
    static const luaL_Reg own[] = {{"print", keep_printed},
                                   {"require", require_built_in},
                                   {"pairs", tables_pairs},
                                   {"next", tables_next},
                                   {nullptr, nullptr}};

    open_guarded(lua, LUA_UTF8LIBNAME, luaopen_utf8, nullptr);
    open_guarded(lua, LUA_TABLIBNAME, luaopen_table, table);
    open_guarded(lua, LUA_STRLIBNAME, luaopen_string, string);
    lua_pushnil(lua);
    lua_setfield(lua, -2, "dump");

    open_guarded(lua, LUA_MATHLIBNAME, luaopen_math, nullptr);
    lua_getfield(lua, -1, "randomseed");
    lua_setfield(lua, LUA_REGISTRYINDEX, "randomseed");
    lua_pushcfunction(lua, seed_as_told);
    lua_setfield(lua, -2, "randomseed");
    seed(lua, FIXED_SEED);

    open_guarded(lua, LUA_GNAME, luaopen_base, base);
    luaL_setfuncs(lua, own, 0);
    for (const char *const *name = withheld_globals; *name; name++) {
        lua_pushnil(lua);
        lua_setfield(lua, -2, *name);
    }
    lua_pushcfunction(lua, refuse_global);
    tables_push_fallback(lua);
    lua_setmetatable(lua, -2);

    numbers_open(lua);
    values_open(lua);
    return 0;
}
