/* The globals that every sandbox starts with: the harmless part of Lua's own library, `decimal` and `db.null`. */
#pragma once

#include <lua.h>

int library_open(lua_State *lua);
/* Until this is called, math.random gives the same numbers each time. */
void library_seed_randomly(lua_State *lua);
