/* The JSON in which a run keeps the shape of its tables. Part of the stored format. */
#pragma once

#include <jansson.h>

#include "base/arena.h"
#include "base/error.h"
#include "sql/column.h"

/* The result lives in `arena`. Text that is not JSON is ERROR_FATAL. */
const json_t *layout_parse(Arena *arena, const char *text, Error **error);
/* Takes over `json`. */
const char *layout_text(Arena *arena, json_t *json);
const char *layout_string(const json_t *object, const char *field);

json_t *layout_of_column(const Column *column);
Column *layout_to_column(Arena *arena, const json_t *json);
