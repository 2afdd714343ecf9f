/* Tables whose keys come in the same order on every host, and tables that refuse a misspelt name. */
#pragma once

#include <lua.h>

/* Pushes a list of the table's keys: numbers, strings and booleans, each ascending, then any others. */
lua_Integer tables_push_keys(lua_State *lua, int index);
/* Pushes key number `position` of such a list, and the table's value for it. Both indexes are absolute. */
void tables_push_entry(lua_State *lua, int table, int keys, lua_Integer position);
/* `pairs` and `next` in that order. */
int tables_pairs(lua_State *lua);
int tables_next(lua_State *lua);

/* Turns the function on top of the stack into a locked metatable that has it as __index. */
void tables_push_fallback(lua_State *lua);
/* Makes reading an absent name an error: `<owner> has no "name"`. */
void tables_make_strict(lua_State *lua, int index, const char *owner);
/* The end of a message about a name that the table lacks: its nearest key, or "". Takes a stack slot. */
const char *tables_suggest(lua_State *lua, int index, const char *name);
