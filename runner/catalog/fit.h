/* Keeps a server from cutting, rounding or coercing a value silently. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/value.h"
#include "sql/column.h"

/* Checks that `column` holds `*value` exactly, and gives the value the kind and form that suit the column: the text
 * "42" becomes an integer, "\x00ff" bytes, "true" a boolean. NULL always fits. A value that does not is ERROR_DATA,
 * with its SQLSTATE and a message that shows the value and the type but not the column's name. Allocates only to change
 * the form. */
bool fit_value(Arena *arena, const Column *column, Value *value, Error **error);
