#include "lua/values.h"

#include "base/text.h"
#include "lua/numbers.h"
#include "lua/sandbox.h"
#include "lua/tables.h"

/* Keys in the registry. */
#define NULL_VALUE "db.null"
#define ROW_METATABLE "row"

constexpr int SHOWN_CHARACTERS = 200;
constexpr int SHOWN_ITEMS = 10;
constexpr int SHOWN_DEPTH = 3;

bool values_is_null(lua_State *lua, int index)
{
    index = lua_absindex(lua, index);
    lua_getfield(lua, LUA_REGISTRYINDEX, NULL_VALUE);
    const bool is_null = lua_rawequal(lua, index, -1);
    lua_pop(lua, 1);
    return is_null;
}

void values_push(lua_State *lua, const Value *value)
{
    switch (value->kind) {
    case VALUE_NULL:
        lua_getfield(lua, LUA_REGISTRYINDEX, NULL_VALUE);
        break;
    case VALUE_INTEGER:
        lua_pushinteger(lua, g_ascii_strtoll(value->data, nullptr, 10));
        break;
    case VALUE_DECIMAL:
    case VALUE_FLOAT:
        /* PostgreSQL's numeric also has NaN and Infinity. */
        if (value->kind == VALUE_DECIMAL && !strpbrk(value->data, "NI"))
            numbers_push_numeral(lua, value->data, value->length);
        else
            lua_pushnumber(lua, g_ascii_strtod(value->data, nullptr));
        break;
    case VALUE_BOOLEAN:
        lua_pushboolean(lua, value->data[0] == '1');
        break;
    case VALUE_TEXT:
    case VALUE_BYTES:
        lua_pushlstring(lua, value->data, value->length);
        break;
    }
}

void values_push_row(lua_State *lua, const Rows *rows, size_t row, ValuePusher push)
{
    const size_t width = rows_width(rows);
    const Value *cells = rows_value(rows, row, 0);
    lua_createtable(lua, 0, (int)width);
    for (size_t column = 0; column < width; column++) {
        push(lua, &cells[column]);
        lua_setfield(lua, -2, rows_name(rows, column));
    }
    luaL_setmetatable(lua, ROW_METATABLE);
}

/* The shortest numeral that gives the same double again. */
static const char *float_text(Arena *arena, double number)
{
    static const char *const formats[] = {"%.15g", "%.16g", "%.17g"};
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (g_ascii_strtod(g_ascii_formatd(text, sizeof text, formats[i], number), nullptr) == number)
            break;
    }
    return arena_copy(arena, text);
}

static Value read_string(lua_State *lua, int index, Arena *arena)
{
    size_t length;
    const char *bytes = lua_tolstring(lua, index, &length);
    return (Value){g_utf8_validate_len(bytes, length, nullptr) ? VALUE_TEXT : VALUE_BYTES,
                   arena_keep(arena, g_memdup2(bytes, length + 1), g_free), length};
}

bool values_read(lua_State *lua, int index, Arena *arena, Value *value)
{
    switch (lua_type(lua, index)) {
    case LUA_TBOOLEAN:
        *value = value_of(VALUE_BOOLEAN, lua_toboolean(lua, index) ? "1" : "0");
        return true;
    case LUA_TNUMBER:
        *value = lua_isinteger(lua, index)
                     ? value_of(VALUE_INTEGER, arena_printf(arena, LUA_INTEGER_FMT, lua_tointeger(lua, index)))
                     : value_of(VALUE_FLOAT, float_text(arena, lua_tonumber(lua, index)));
        return true;
    case LUA_TSTRING:
        *value = read_string(lua, index, arena);
        return true;
    case LUA_TUSERDATA: /* a decimal, else db.null */
        *value = value_of(VALUE_DECIMAL, arena_copy(arena, numbers_decimal_text(lua, index)));
        return true;
    default:
        return false;
    }
}

static const char *describe(lua_State *lua, int index, Arena *arena, int depth);

static const char *describe_table(lua_State *lua, int index, Arena *arena, int depth)
{
    GPtrArray *items = arena_list(arena);
    const lua_Integer count = tables_push_keys(lua, index), shown = depth < SHOWN_DEPTH ? MIN(count, SHOWN_ITEMS) : 0;
    const int keys = lua_gettop(lua);
    for (lua_Integer i = 1; i <= shown; i++) {
        tables_push_entry(lua, index, keys, i);
        const char *value = describe(lua, keys + 2, arena, depth + 1);
        if (lua_type(lua, -2) == LUA_TSTRING)
            arena_add(arena, items, "%.*s = %s", SHOWN_CHARACTERS, lua_tostring(lua, -2), value);
        else if (lua_isinteger(lua, -2) && lua_tointeger(lua, -2) == i)
            arena_add(arena, items, "%s", value);
        else
            arena_add(arena, items, "[%s] = %s", describe(lua, keys + 1, arena, SHOWN_DEPTH), value);
        lua_pop(lua, 2);
    }
    if (shown < count)
        arena_add(arena, items, "...");
    lua_pop(lua, 1);
    return count ? arena_printf(arena, "{ %s }", arena_join(arena, items, ", ")) : "{}";
}

static const char *describe(lua_State *lua, int index, Arena *arena, int depth)
{
    g_autoptr(Arena) own = nullptr;
    Value value = {};
    if (lua_istable(lua, index))
        return describe_table(lua, index, arena, depth);
    if (lua_isboolean(lua, index))
        return lua_toboolean(lua, index) ? "true" : "false";
    if (lua_isnoneornil(lua, index) || lua_isfunction(lua, index))
        return lua_isfunction(lua, index) ? "a function" : "nil";
    if (lua_isuserdata(lua, index))
        return values_is_null(lua, index) ? "db.null" : arena_copy(arena, numbers_decimal_text(lua, index));

    own = arena_new(); /* a string may be long, and nothing raises from here on */
    values_read(lua, index, own, &value);
    value.length = MIN(value.length, (size_t)SHOWN_CHARACTERS);
    const char *text = text_line(own, text_of_value(own, &value), SHOWN_CHARACTERS);
    return value.kind == VALUE_TEXT ? arena_printf(arena, "\"%s\"", text) : arena_copy(arena, text);
}

const char *values_describe(lua_State *lua, int index, Arena *arena)
{
    return describe(lua, lua_absindex(lua, index), arena, 0);
}

/* Engines differ in the case that they give a name. */
static int find_column(lua_State *lua)
{
    if (lua_type(lua, 2) != LUA_TSTRING)
        sandbox_raise(lua, "a row's columns are read by name, as in row.id");
    const char *name = lua_tostring(lua, 2);
    int matches = 0;
    lua_pushnil(lua);
    for (lua_pushnil(lua); lua_next(lua, 1); lua_pop(lua, 1)) {
        if (lua_type(lua, -2) == LUA_TSTRING && g_ascii_strcasecmp(lua_tostring(lua, -2), name) == 0) {
            lua_copy(lua, -1, 3);
            matches++;
        }
    }
    if (matches != 1)
        sandbox_raise(lua, "the row has no column \"%s\"%s", name, tables_suggest(lua, 1, name));
    return 1;
}

static int name_null(lua_State *lua)
{
    lua_pushliteral(lua, "NULL");
    return 1;
}

void values_open(lua_State *lua)
{
    lua_pushcfunction(lua, find_column);
    tables_push_fallback(lua);
    lua_setfield(lua, LUA_REGISTRYINDEX, ROW_METATABLE);

    lua_newtable(lua);
    lua_newuserdatauv(lua, 0, 0);
    lua_pushnil(lua);
    tables_push_fallback(lua);
    lua_pushcfunction(lua, name_null);
    lua_setfield(lua, -2, "__tostring");
    lua_pushliteral(lua, "db.null");
    lua_setfield(lua, -2, "__name");
    lua_setmetatable(lua, -2);
    lua_pushvalue(lua, -1);
    lua_setfield(lua, LUA_REGISTRYINDEX, NULL_VALUE);
    lua_setfield(lua, -2, "null");
    tables_make_strict(lua, -1, "outside validations, db");
    lua_pushvalue(lua, -1);
    lua_setfield(lua, LUA_REGISTRYINDEX, "db");
    lua_setglobal(lua, "db");
}
