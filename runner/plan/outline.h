/* What the source of a Lua file shows, and its result does not. Each function takes source that compiles. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* Adds a message for each `{ where = "a", where = "b" }`, of which Lua keeps the last. */
void outline_repeated_fields(Arena *arena, const char *source, GPtrArray *messages);
/* The paths in calls like sql_file("a.sql"). */
GPtrArray *outline_sql_files(Arena *arena, const char *source);
/* Whether a numeral there has digits that were lost when it became the float `number`. */
bool outline_rounds_to(const char *source, double number);
/* The code without comments and layout, and without those `fields` of the returned table that are plain constants. */
const char *outline_code(Arena *arena, const char *source, const char *const *fields);
