#include "lua/tables.h"

#include <stdlib.h>

#include "base/text.h"
#include "lua/sandbox.h"

constexpr int MAX_SUGGESTED_FROM = 5000;

typedef enum {
    RANK_NUMBER,
    RANK_STRING,
    RANK_BOOLEAN,
    RANK_OTHER,
} Rank;

typedef struct {
    const char *text;
    double number;
    lua_Integer whole; /* an integer's exact value, a string's length, a boolean, or an address */
    Rank rank;
    int position;
} Key;

static Key read_key(lua_State *lua, int index)
{
    switch (lua_type(lua, index)) {
    case LUA_TNUMBER:
        return (Key){.rank = RANK_NUMBER, .number = lua_tonumber(lua, index), .whole = lua_tointeger(lua, index)};
    case LUA_TSTRING:
        return (Key){.rank = RANK_STRING, .text = lua_tostring(lua, index), .whole = (int)lua_rawlen(lua, index)};
    case LUA_TBOOLEAN:
        return (Key){.rank = RANK_BOOLEAN, .whole = lua_toboolean(lua, index)};
    default:
        return (Key){.rank = RANK_OTHER, .whole = (lua_Integer)(intptr_t)lua_topointer(lua, index)};
    }
}

static int compare_keys(const void *left, const void *right)
{
    const Key *a = left, *b = right;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    if (a->number != b->number)
        return a->number < b->number ? -1 : 1;
    const int order = a->text && b->text ? memcmp(a->text, b->text, (size_t)MIN(a->whole, b->whole)) : 0;
    return order ? order : (a->whole > b->whole) - (a->whole < b->whole);
}

lua_Integer tables_push_keys(lua_State *lua, int index)
{
    index = lua_absindex(lua, index);
    luaL_checkstack(lua, LUA_MINSTACK, nullptr);
    int count = 0;
    lua_newtable(lua);
    const int unsorted = lua_gettop(lua);
    for (lua_pushnil(lua); lua_next(lua, index); lua_pop(lua, 1)) {
        lua_pushvalue(lua, -2);
        lua_rawseti(lua, unsorted, ++count);
    }

    Key *keys = lua_newuserdatauv(lua, (size_t)count * sizeof *keys, 0);
    for (int i = 0; i < count; i++) {
        lua_rawgeti(lua, unsorted, i + 1);
        keys[i] = read_key(lua, -1);
        keys[i].position = i + 1;
        lua_pop(lua, 1);
    }
    qsort(keys, (size_t)count, sizeof *keys, compare_keys);

    lua_createtable(lua, count, 0);
    for (int i = 0; i < count; i++) {
        lua_rawgeti(lua, unsorted, keys[i].position);
        lua_rawseti(lua, -2, i + 1);
    }
    lua_replace(lua, unsorted);
    lua_pop(lua, 1);
    sandbox_check_time(lua);
    return count;
}

void tables_push_entry(lua_State *lua, int table, int keys, lua_Integer position)
{
    lua_rawgeti(lua, keys, position);
    lua_pushvalue(lua, -1);
    lua_rawget(lua, table);
}

/* Upvalues: the table, its keys, and how many of them were visited. */
static int visit_next(lua_State *lua)
{
    const lua_Integer count = (lua_Integer)lua_rawlen(lua, lua_upvalueindex(2));
    for (lua_Integer position = lua_tointeger(lua, lua_upvalueindex(3)) + 1; position <= count; position++) {
        lua_pushinteger(lua, position);
        lua_replace(lua, lua_upvalueindex(3));
        tables_push_entry(lua, lua_upvalueindex(1), lua_upvalueindex(2), position);
        if (!lua_isnil(lua, -1))
            return 2;
        lua_pop(lua, 2);
    }
    return 0;
}

int tables_pairs(lua_State *lua)
{
    luaL_checktype(lua, 1, LUA_TTABLE);
    const bool has_own = luaL_getmetafield(lua, 1, "__pairs") != LUA_TNIL;
    lua_pushvalue(lua, 1);
    if (has_own) {
        lua_call(lua, 1, 3);
        return 3;
    }
    tables_push_keys(lua, 1);
    lua_pushinteger(lua, 0);
    lua_pushcclosure(lua, visit_next, 3);
    lua_pushvalue(lua, 1);
    lua_pushnil(lua);
    return 3;
}

int tables_next(lua_State *lua)
{
    enum {
        TABLE = 1,
        PREVIOUS,
        LEAST
    };
    luaL_checktype(lua, TABLE, LUA_TTABLE);
    lua_settop(lua, PREVIOUS);
    lua_pushnil(lua);
    const Key previous = read_key(lua, PREVIOUS);
    for (lua_pushnil(lua); lua_next(lua, TABLE); lua_pop(lua, 1)) {
        const Key key = read_key(lua, -2), least = read_key(lua, LEAST);
        if ((lua_isnil(lua, PREVIOUS) || compare_keys(&key, &previous) > 0) &&
            (lua_isnil(lua, LEAST) || compare_keys(&key, &least) < 0))
            lua_copy(lua, -2, LEAST);
    }
    sandbox_check_time(lua);
    lua_pushvalue(lua, LEAST);
    lua_rawget(lua, TABLE);
    return lua_isnil(lua, LEAST) ? 1 : 2;
}

const char *tables_suggest(lua_State *lua, int index, const char *name)
{
    index = lua_absindex(lua, index);
    Arena *arena = sandbox_scratch(lua);
    GPtrArray *names = arena_list(arena);
    const lua_Integer count = tables_push_keys(lua, index);
    for (lua_Integer i = 1; i <= MIN(count, MAX_SUGGESTED_FROM); i++) {
        if (lua_rawgeti(lua, -1, i) == LUA_TSTRING)
            g_ptr_array_add(names, (char *)lua_tostring(lua, -1));
        lua_pop(lua, 1);
    }
    const char *nearest = text_nearest(name, names);
    lua_pop(lua, 1);
    return nearest ? arena_printf(arena, "; did you mean \"%s\"?", nearest) : "";
}

void tables_push_fallback(lua_State *lua)
{
    lua_createtable(lua, 0, 2);
    lua_insert(lua, -2);
    lua_setfield(lua, -2, "__index");
    lua_pushboolean(lua, false);
    lua_setfield(lua, -2, "__metatable");
}

static int refuse_name(lua_State *lua)
{
    if (lua_type(lua, 2) != LUA_TSTRING)
        return 0;
    const char *name = lua_tostring(lua, 2);
    sandbox_raise(lua, "%s has no \"%s\"%s", lua_tostring(lua, lua_upvalueindex(1)), name,
                  tables_suggest(lua, 1, name));
}

void tables_make_strict(lua_State *lua, int index, const char *owner)
{
    index = lua_absindex(lua, index);
    lua_pushstring(lua, owner);
    lua_pushcclosure(lua, refuse_name, 1);
    tables_push_fallback(lua);
    lua_setmetatable(lua, index);
}
