#include "lua/assertions.h"

#include "base/text.h"
#include "lua/numbers.h"
#include "lua/queries.h"
#include "lua/tables.h"
#include "lua/values.h"

constexpr int MAX_DEPTH = 64;
constexpr int SHOWN_ROWS = 10;
constexpr int SHOWN_COLUMNS = 12;
constexpr int SHOWN_CELL_CHARACTERS = 40;

/* Counts an assertion that takes `count` values and then, if the user likes, a message. */
static Arena *begin(lua_State *lua, int count)
{
    suite_of(lua)->assertions++;
    if (lua_gettop(lua) < count)
        sandbox_raise(lua, "this assertion takes %d value%s", count, count == 1 ? "" : "s");
    lua_settop(lua, count + 1);
    return sandbox_scratch(lua);
}

[[noreturn]] static void fail(lua_State *lua, int message_index, const char *expected, const char *actual)
{
    const char *message = lua_tostring(lua, message_index);
    sandbox_raise(lua, "%s%sexpected %s, got %s", message ? message : "", message ? ": " : "", expected, actual);
}

/* "007" is a code, and must not pass for 7. */
static bool is_code(lua_State *lua, int index)
{
    const char *text = lua_type(lua, index) == LUA_TSTRING ? lua_tostring(lua, index) : "";
    return text[0] == '+' || (text[0] == '0' && g_ascii_isdigit(text[1])) || strpbrk(text, "eE");
}

static bool are_equal(lua_State *lua, int a, int b)
{
    const bool both_strings = lua_type(lua, a) == LUA_TSTRING && lua_type(lua, b) == LUA_TSTRING;
    int order;
    if (!both_strings && numbers_compare(lua, a, b, &order))
        return order == 0 && !is_code(lua, a) && !is_code(lua, b);
    return lua_rawequal(lua, a, b);
}

static const char *describe_key(lua_State *lua, int index, Arena *scratch)
{
    if (lua_type(lua, index) == LUA_TSTRING)
        return arena_printf(scratch, ".%s", lua_tostring(lua, index));
    return arena_printf(scratch, "[%s]", values_describe(lua, index, scratch));
}

/* Returns NULL if the two values on top of the stack are alike at every depth. Otherwise it returns the path to the
 * first difference, and leaves the two values there on top. */
static const char *find_difference(lua_State *lua, Arena *scratch, int depth)
{
    const int expected = lua_absindex(lua, -2), actual = expected + 1, keys = actual + 1, key = keys + 1;
    if (are_equal(lua, expected, actual))
        return nullptr;
    if (!lua_istable(lua, expected) || !lua_istable(lua, actual))
        return "";
    if (depth == MAX_DEPTH)
        sandbox_raise(lua, "the tables are nested more than %d deep", MAX_DEPTH);
    for (int side = expected; side <= actual; side++) {
        for (lua_Integer i = 1, count = tables_push_keys(lua, side); i <= count; i++) {
            tables_push_entry(lua, expected, keys, i);
            lua_pushvalue(lua, key);
            lua_rawget(lua, actual);
            const char *path =
                side == expected || lua_isnil(lua, -2) ? find_difference(lua, scratch, depth + 1) : nullptr;
            if (path)
                return arena_printf(scratch, "%s%s", describe_key(lua, key, scratch), path);
            lua_settop(lua, keys);
        }
        lua_settop(lua, actual);
    }
    return nullptr;
}

static int assert_equal(lua_State *lua)
{
    Arena *scratch = begin(lua, 2);
    if (lua_istable(lua, 1) && lua_istable(lua, 2) && !lua_rawequal(lua, 1, 2))
        sandbox_raise(lua, "these are two different tables; compare their contents with assert.same");
    if (!are_equal(lua, 1, 2))
        fail(lua, 3, values_describe(lua, 1, scratch), values_describe(lua, 2, scratch));
    return 0;
}

static int assert_same(lua_State *lua)
{
    Arena *scratch = begin(lua, 2);
    lua_pushvalue(lua, 1);
    lua_pushvalue(lua, 2);
    const char *path = find_difference(lua, scratch, 0);
    if (path)
        fail(lua, 3, values_describe(lua, -2, scratch),
             arena_printf(scratch, "%s%s%s", values_describe(lua, -1, scratch), *path ? " at " : "",
                          path + (*path == '.')));
    return 0;
}

static int assert_near(lua_State *lua)
{
    Arena *scratch = begin(lua, 3);
    Decimal expected, actual, tolerance, distance;
    numbers_check(lua, 1, &expected);
    numbers_check(lua, 3, &tolerance);
    if (numbers_read(lua, 2, &actual) && decimal_subtract(&expected, &actual, &distance)) {
        distance.negative = false;
        if (decimal_compare(&distance, &tolerance) <= 0)
            return 0;
    }
    fail(
        lua, 4,
        arena_printf(scratch, "%s give or take %s", values_describe(lua, 1, scratch), values_describe(lua, 3, scratch)),
        values_describe(lua, 2, scratch));
}

/* Numbers by value, and other strings, such as dates, as text. */
static bool is_at_most(lua_State *lua, int a, int b)
{
    int order;
    if (numbers_compare(lua, a, b, &order))
        return order <= 0;
    return lua_type(lua, a) == lua_type(lua, b) && lua_isstring(lua, a) && lua_compare(lua, a, b, LUA_OPLE);
}

static int assert_between(lua_State *lua)
{
    Arena *scratch = begin(lua, 3);
    if (!is_at_most(lua, 1, 3) || !is_at_most(lua, 3, 2))
        fail(lua, 4,
             arena_printf(scratch, "between %s and %s", values_describe(lua, 1, scratch),
                          values_describe(lua, 2, scratch)),
             values_describe(lua, 3, scratch));
    return 0;
}

static int assert_that(lua_State *lua, bool holds, const char *expected)
{
    Arena *scratch = begin(lua, 1);
    if (!holds)
        fail(lua, 2, expected, values_describe(lua, 1, scratch));
    return 0;
}

static int assert_true(lua_State *lua)
{
    return assert_that(lua, lua_isboolean(lua, 1) && lua_toboolean(lua, 1), "true");
}

static int assert_false(lua_State *lua)
{
    return assert_that(lua, lua_isboolean(lua, 1) && !lua_toboolean(lua, 1), "false");
}

static int assert_nil(lua_State *lua)
{
    return assert_that(lua, lua_isnil(lua, 1), "nil");
}

/* Line 0 is the heading. */
static const char *cell_text(const Rows *rows, size_t line, size_t column, Arena *arena)
{
    const char *text = line ? text_of_value(arena, rows_value(rows, line - 1, column)) : rows_name(rows, column);
    return text_line(arena, text, SHOWN_CELL_CHARACTERS);
}

static const char *draw_rows(const Rows *rows, Arena *arena)
{
    const size_t width = MIN(rows_width(rows), (size_t)SHOWN_COLUMNS);
    const size_t last_line = MIN(rows_count(rows), (size_t)SHOWN_ROWS);
    long widths[SHOWN_COLUMNS] = {};
    for (size_t line = 0; line <= last_line; line++) {
        for (size_t column = 0; column < width; column++)
            widths[column] = MAX(widths[column], g_utf8_strlen(cell_text(rows, line, column, arena), -1));
    }
    GString *drawn = g_string_new(nullptr);
    for (size_t line = 0; line <= last_line; line++) {
        g_string_append_c(drawn, '\n');
        long padding = 0;
        for (size_t column = 0; column < width; column++) {
            const char *text = cell_text(rows, line, column, arena);
            g_string_append_printf(drawn, "%*s%s", (int)padding + 2, "", text);
            padding = widths[column] - g_utf8_strlen(text, -1);
        }
    }
    return arena_keep(arena, g_string_free(drawn, false), g_free);
}

static int assert_no_rows(lua_State *lua)
{
    Arena *scratch;
    if (lua_istable(lua, 1)) { /* what db.rows gave */
        const bool empty = tables_push_keys(lua, 1) == 0;
        lua_pop(lua, 1);
        return assert_that(lua, empty, "no rows");
    }
    suite_of(lua)->assertions++;
    const Rows *rows = queries_run(lua, nullptr, SHOWN_ROWS + 1, &scratch);
    const size_t count = rows_count(rows);
    if (count > 0)
        sandbox_raise(lua, "expected no rows, got %s%s:%s", count > SHOWN_ROWS ? "more than " : "",
                      text_counted(scratch, (int64_t)MIN(count, (size_t)SHOWN_ROWS), "row"), draw_rows(rows, scratch));
    return 0;
}

/* assert(value, message). To Lua, db.null is true. */
static int assert_called(lua_State *lua)
{
    lua_remove(lua, 1);
    suite_of(lua)->assertions++;
    if (lua_toboolean(lua, 1) && !values_is_null(lua, 1))
        return lua_gettop(lua);
    lua_settop(lua, 2);
    if (lua_isnil(lua, 2))
        sandbox_raise(lua, "assertion failed: got %s", values_describe(lua, 1, sandbox_scratch(lua)));
    sandbox_raise(lua, "%s", luaL_tolstring(lua, 2, nullptr));
}

void assertions_open(lua_State *lua, Suite *suite)
{
    static const luaL_Reg functions[] = {
        {"equal", assert_equal},     {"same", assert_same},       {"near", assert_near},
        {"between", assert_between}, {"is_true", assert_true},    {"is_false", assert_false},
        {"is_nil", assert_nil},      {"no_rows", assert_no_rows}, {nullptr, nullptr}};
    static const luaL_Reg metamethods[] = {{"__call", assert_called}, {nullptr, nullptr}};
    lua_newtable(lua);
    suite_add_functions(lua, suite, functions);
    lua_pushvalue(lua, -1);
    lua_setfield(lua, -2, "are");
    tables_make_strict(lua, -1, "assert");
    lua_getmetatable(lua, -1);
    suite_add_functions(lua, suite, metamethods);
    lua_pop(lua, 1);
    lua_setglobal(lua, "assert");
}
