/* `remember` and `recall`. A value is kept as JSON: [kind, text], or for a table ["table", key, value, key, ...]. */
#pragma once

#include "lua/suite.h"

/* Adds both to the table on top of the stack. */
void remember_open(lua_State *lua, Suite *suite);
