/* A Lua state with no way to the operating system, a cap on its memory and a budget of processor time.
 *
 * Lua errors jump past `g_autoptr`. So all use of the state happens inside sandbox_call, and C memory that is needed
 * there comes from sandbox_scratch. */
#pragma once

#include <lauxlib.h>
#include <lua.h>

#include "base/arena.h"
#include "base/error.h"

constexpr int SANDBOX_MEGABYTES = 32;

/* The chunk name of built-in Lua. Messages point past it, to the user's own line. */
#define SANDBOX_BUILT_IN "=built-in"

typedef struct Sandbox Sandbox;

Sandbox *sandbox_new(Error **error);
void sandbox_free(Sandbox *sandbox);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sandbox, sandbox_free)

/* Runs `function` with `context` as its light userdata argument, for at most `seconds` of processor time. A Lua error
 * is ERROR_DATA, and running out of time ERROR_STATEMENT. */
bool sandbox_call(Sandbox *sandbox, lua_CFunction function, void *context, double seconds, Error **error);
/* What `print` was given since the last call of this or of sandbox_call; NULL if nothing. */
const char *sandbox_take_printed(Sandbox *sandbox, Arena *arena);

/* The rest is for C functions that Lua calls. */

Sandbox *sandbox_of(lua_State *lua);
/* Compiles source text and pushes it as a function. */
void sandbox_load(lua_State *lua, const char *file, const char *source);
/* Calls the function on top of the stack and pops it. Returns NULL or, for a person, why it failed. */
const char *sandbox_try(lua_State *lua, Arena *arena);
/* Raises an error that starts with the user's file and line. */
[[noreturn]] void sandbox_raise(lua_State *lua, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* The same, but no pcall can catch it, and sandbox_call gives ERROR_STATEMENT. */
[[noreturn]] void sandbox_abort(lua_State *lua, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool sandbox_aborted(lua_State *lua);
/* Aborts if the time is used up. For loops in C, which Lua's own hook does not see. */
void sandbox_check_time(lua_State *lua);
/* The time between these two does not count. Nothing between them may raise. */
void sandbox_leave(lua_State *lua);
void sandbox_return(lua_State *lua);
void sandbox_print(lua_State *lua, const char *text);
/* An arena that lasts until the running C function returns or raises. It takes a stack slot, which must stay. */
Arena *sandbox_scratch(lua_State *lua);
