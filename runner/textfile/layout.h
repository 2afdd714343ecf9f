/* The layout of a fixed-width file. */
#pragma once

#include "base/arena.h"
#include "textfile/input.h"

/* Reads FixedField pointers from a CSV file with the columns `column`, `start` and `length`; others are ignored. */
GPtrArray *layout_load(Arena *arena, const char *path, Error **error);
GPtrArray *layout_read(Arena *arena, const TextInput *input, Error **error);
/* Refuses a layout without fields or with too many, a name given twice, and a start or length below 1. */
bool layout_check(const GPtrArray *layout, Error **error);
