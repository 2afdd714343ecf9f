/* Runs one validation, a file or a function, and gives it `it`, `describe`, `assert`, `db`, `remember` and `run`. */
#pragma once

#include "lua/sandbox.h"
#include "lua/validation.h"

typedef struct {
    const ValidationHost *host;
    const char *phase;
    const char *file;
    const char *function_name; /* NULL for a file; a function that asserts outside `it` is a test of this name */
    /* Pushes the validation as a function. It runs before the globals of validations exist. */
    void (*push)(lua_State *lua, const void *context);
    const void *context;

    Arena *arena;
    GPtrArray *results; /* gets a ValidationResult for each test */
} Validation;

/* False only if the host could not go on. */
bool suite_run(const Validation *validation, Error **error);

/* The rest is for the functions that a validation calls, which have the suite as their first upvalue. */

typedef struct {
    const Validation *validation;
    const char *group; /* the names of the open `describe`s, each with a blank after it */
    bool in_test;
    int64_t assertions, queries, tests;
    Error *host_error;
} Suite;

Suite *suite_of(lua_State *lua);
/* Adds such functions to the table on top of the stack. */
void suite_add_functions(lua_State *lua, Suite *suite, const luaL_Reg *functions);
