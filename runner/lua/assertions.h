/* The `assert` of validations. */
#pragma once

#include "lua/suite.h"

void assertions_open(lua_State *lua, Suite *suite);
