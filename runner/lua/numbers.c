#include "lua/numbers.h"

#include <math.h>

#include "lua/sandbox.h"
#include "lua/tables.h"
#include "lua/values.h"

#define TYPE_NAME "decimal"
#define RELATIVE_DRIFT 1e-9
#define MOST_DRIFT 1e-5

constexpr int SLOW_DIGITS = 100;

typedef bool (*Operation)(const Decimal *a, const Decimal *b, Decimal *result);

void numbers_push_numeral(lua_State *lua, const char *numeral, size_t length)
{
    char *text = lua_newuserdatauv(lua, length + 1, 0);
    memcpy(text, numeral, length);
    text[length] = '\0';
    luaL_setmetatable(lua, TYPE_NAME);
}

const char *numbers_decimal_text(lua_State *lua, int index)
{
    return luaL_testudata(lua, index, TYPE_NAME);
}

static bool is_float(lua_State *lua, int index)
{
    return lua_type(lua, index) == LUA_TNUMBER && !lua_isinteger(lua, index);
}

bool numbers_read(lua_State *lua, int index, Decimal *number)
{
    if (is_float(lua, index))
        return decimal_from_double(lua_tonumber(lua, index), number);
    if (lua_isinteger(lua, index)) {
        decimal_from_integer(lua_tointeger(lua, index), number);
        return true;
    }
    if (lua_type(lua, index) == LUA_TSTRING)
        return decimal_parse(lua_tostring(lua, index), lua_rawlen(lua, index), number);
    const char *numeral = numbers_decimal_text(lua, index);
    return numeral && decimal_parse(numeral, strlen(numeral), number);
}

void numbers_check(lua_State *lua, int index, Decimal *number)
{
    if (numbers_read(lua, index, number))
        return;
    if (numbers_decimal_text(lua, index))
        sandbox_raise(lua, "a decimal has more than %d digits", DECIMAL_MAX_DIGITS);
    if (lua_isnone(lua, index))
        sandbox_raise(lua, "a number is missing");
    index = lua_absindex(lua, index);
    sandbox_raise(lua, "%s is not a number", values_describe(lua, index, sandbox_scratch(lua)));
}

static double as_double(const Decimal *number)
{
    char text[DECIMAL_TEXT_SIZE];
    decimal_format(number, text);
    return g_ascii_strtod(text, nullptr);
}

/* A sum of many floats, which is all that SQLite has for money, drifts further than its last digits. */
static bool differ_by_drift(const Decimal *a, const Decimal *b)
{
    const double left = as_double(a), difference = fabs(left - as_double(b));
    return difference <= fabs(left) * RELATIVE_DRIFT && difference <= MOST_DRIFT;
}

bool numbers_compare(lua_State *lua, int left, int right, int *order)
{
    Decimal a, b;
    if (!numbers_read(lua, left, &a) || !numbers_read(lua, right, &b))
        return false;
    if (is_float(lua, left) || is_float(lua, right)) {
        decimal_round(&a, a.scale - MAX(0, a.length - DECIMAL_FLOAT_DIGITS));
        decimal_round(&b, b.scale - MAX(0, b.length - DECIMAL_FLOAT_DIGITS));
    }
    *order = decimal_compare(&a, &b);
    if (is_float(lua, left) != is_float(lua, right) && differ_by_drift(&a, &b))
        *order = 0;
    return true;
}

static int push_result(lua_State *lua, bool fits, const Decimal *number)
{
    char text[DECIMAL_TEXT_SIZE];
    if (!fits)
        sandbox_raise(lua, "a decimal would have more than %d digits; shorten it with :round", DECIMAL_MAX_DIGITS);
    numbers_push_numeral(lua, text, decimal_format(number, text));
    return 1;
}

static int operate(lua_State *lua)
{
    const Operation operation = *(const Operation *)lua_touserdata(lua, lua_upvalueindex(1));
    Decimal a, b, result;
    numbers_check(lua, 1, &a);
    numbers_check(lua, 2, &b);
    if (a.length + b.length > SLOW_DIGITS)
        sandbox_check_time(lua);
    const bool succeeded = operation(&a, &b, &result);
    if (!succeeded && b.length == 0 && operation != decimal_multiply)
        sandbox_raise(lua, "division by zero");
    return push_result(lua, succeeded, &result);
}

static int make_decimal(lua_State *lua)
{
    Decimal number;
    numbers_check(lua, 1, &number);
    return push_result(lua, true, &number);
}

static int negate(lua_State *lua)
{
    Decimal number;
    numbers_check(lua, 1, &number);
    decimal_negate(&number);
    return push_result(lua, true, &number);
}

static int absolute(lua_State *lua)
{
    Decimal number;
    numbers_check(lua, 1, &number);
    number.negative = false;
    return push_result(lua, true, &number);
}

static int round_to_places(lua_State *lua)
{
    Decimal number;
    numbers_check(lua, 1, &number);
    const lua_Integer places = luaL_optinteger(lua, 2, 0);
    return push_result(lua, decimal_round(&number, (int)CLAMP(places, INT_MIN, INT_MAX)), &number);
}

static int order_of_operands(lua_State *lua)
{
    int order = 0;
    if (!numbers_compare(lua, 1, 2, &order)) {
        Decimal number;
        numbers_check(lua, 1, &number);
        numbers_check(lua, 2, &number);
    }
    return order;
}

static int is_less(lua_State *lua)
{
    lua_pushboolean(lua, order_of_operands(lua) < 0);
    return 1;
}

static int is_at_most(lua_State *lua)
{
    lua_pushboolean(lua, order_of_operands(lua) <= 0);
    return 1;
}

static int is_equal(lua_State *lua)
{
    int order;
    lua_pushboolean(lua, numbers_compare(lua, 1, 2, &order) && order == 0);
    return 1;
}

static int to_text(lua_State *lua)
{
    lua_pushstring(lua, luaL_checkudata(lua, 1, TYPE_NAME));
    return 1;
}

static int concatenate(lua_State *lua)
{
    for (int i = 1; i <= 2; i++) {
        if (!lua_isstring(lua, i) && !numbers_decimal_text(lua, i))
            sandbox_raise(lua, "cannot concatenate %s", values_describe(lua, i, sandbox_scratch(lua)));
        luaL_tolstring(lua, i, nullptr);
    }
    lua_concat(lua, 2);
    return 1;
}

void numbers_open(lua_State *lua)
{
    static const luaL_Reg methods[] = {
        {"round", round_to_places}, {"abs", absolute}, {"equals", is_equal}, {nullptr, nullptr}};
    static const luaL_Reg metamethods[] = {{"__unm", negate},  {"__lt", is_less},       {"__le", is_at_most},
                                           {"__eq", is_equal}, {"__tostring", to_text}, {"__concat", concatenate},
                                           {nullptr, nullptr}};
    static const struct {
        const char *name;
        Operation operation;
    } operators[] = {{"__add", decimal_add},    {"__sub", decimal_subtract},      {"__mul", decimal_multiply},
                     {"__div", decimal_divide}, {"__idiv", decimal_floor_divide}, {"__mod", decimal_modulo}};

    lua_pushinteger(lua, 0);
    luaL_newlib(lua, methods);
    tables_make_strict(lua, -1, "a number");
    lua_pushvalue(lua, -1);
    tables_push_fallback(lua);
    lua_setmetatable(lua, -3);

    tables_push_fallback(lua);
    luaL_setfuncs(lua, metamethods, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(operators); i++) {
        lua_pushlightuserdata(lua, (void *)&operators[i].operation);
        lua_pushcclosure(lua, operate, 1);
        lua_setfield(lua, -2, operators[i].name);
    }
    lua_pushliteral(lua, TYPE_NAME);
    lua_setfield(lua, -2, "__name");
    lua_setfield(lua, LUA_REGISTRYINDEX, TYPE_NAME);
    lua_pop(lua, 1);
    lua_register(lua, "decimal", make_decimal);
}
