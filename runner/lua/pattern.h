/* Lua matches patterns in C, where no hook can stop it, and a pattern may backtrack for years. */
#pragma once

#include <lua.h>

typedef enum {
    PATTERN_PLAIN, /* string.find without a pattern */
    PATTERN_MATCH,
    PATTERN_GMATCH,
    PATTERN_GSUB,
} PatternUse;

typedef struct {
    PatternUse use;
    const char *subject, *pattern; /* each with a zero byte after it */
    size_t subject_length, pattern_length;
    lua_Integer start, max_matches;
} Pattern;

/* Takes the steps that Lua's own search will take, but on the sandbox's clock, so it aborts where that would not end.
 * A malformed pattern is left for Lua to report. */
void pattern_rehearse(lua_State *lua, const Pattern *search);
