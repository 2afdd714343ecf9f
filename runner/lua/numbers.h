/* Exact decimals in Lua. Each is a userdata that holds its numeral, so one that is only passed on costs a copy. */
#pragma once

#include <lua.h>

#include "base/decimal.h"

/* Defines `decimal`, and gives Lua's own numbers a decimal's methods: SQLite returns those for decimal columns. */
void numbers_open(lua_State *lua);
/* `numeral` is trusted. */
void numbers_push_numeral(lua_State *lua, const char *numeral, size_t length);
/* NULL unless the value is a decimal. */
const char *numbers_decimal_text(lua_State *lua, int index);
/* Reads a decimal, an integer, a finite float or a string that is a numeral. */
bool numbers_read(lua_State *lua, int index, Decimal *number);
/* The same, or raises. */
void numbers_check(lua_State *lua, int index, Decimal *number);
/* Compares by value; where one is a float, both at the digits that a float keeps. False unless both can be read. */
bool numbers_compare(lua_State *lua, int left, int right, int *order);
