/* Bound values inside composed SQL. A token stands in the text for its value, so that fragments stay plain strings;
 * just before a statement is sent, each token becomes a `?` and its value a bound parameter. */
#pragma once

#include "base/arena.h"
#include "base/value.h"

/* A token is this byte, then only letters and digits, then BIND_CLOSE. sql/scanner.h refuses both in users' SQL. */
#define BIND_OPEN '\x01'
#define BIND_CLOSE '\x02'

const char *bind_value(Arena *arena, const Value *value);
const char *bind_text(Arena *arena, const char *text); /* NULL binds NULL */

/* Splits `sql` at its tokens: `pieces` (strings) gets one item more than `values` (Value pointers). */
void bind_split(Arena *arena, const char *sql, GPtrArray *pieces, GPtrArray *values);
/* `sql` for people to read, with its values shown as literals. Never sent to a database. */
const char *bind_display(Arena *arena, const char *sql);
