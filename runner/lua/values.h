/* A database's values in Lua, and back. */
#pragma once

#include <lua.h>

#include "base/arena.h"
#include "base/rows.h"

typedef void (*ValuePusher)(lua_State *lua, const Value *value);

/* Defines `db`, with only `db.null`. */
void values_open(lua_State *lua);
bool values_is_null(lua_State *lua, int index);

void values_push(lua_State *lua, const Value *value);
/* Pushes a table of the row's columns. Reading a name that it lacks is an error. */
void values_push_row(lua_State *lua, const Rows *rows, size_t row, ValuePusher push);
/* False for nil, a table and a function. A string is VALUE_BYTES unless it is UTF-8 without a zero byte. */
bool values_read(lua_State *lua, int index, Arena *arena, Value *value);
/* Any Lua value as a message shows it: short, and on one line. */
const char *values_describe(lua_State *lua, int index, Arena *arena);
