/* Reads the names of types, for the dialects. */
#pragma once

#include "base/arena.h"
#include "sql/column.h"

/* What a type is like when it has no modifiers. */
typedef struct {
    const char *name;
    TypeFamily family;
    int64_t size; /* the Column's precision for a number, its scale for a time, else its length */
    ColumnTrait traits;
} KnownType;

/* The entry with this name; `types` ends in one without a name, which stands for all others. */
const KnownType *declaration_look_up(const KnownType *types, const char *name);
/* A nullable column of `type`, whose modifiers, as in "numeric(12,2)", take the place of `known`'s size. */
Column *declaration_column(Arena *arena, const char *name, const char *type, const KnownType *known);
/* `type` without such modifiers. */
const char *declaration_bare(Arena *arena, const char *type);
/* The strings of a list such as "('a','it''s')", in which backslashes escape. */
GPtrArray *declaration_labels(Arena *arena, const char *list);
/* Whether `text` has the shape of a type, with no constraint, default or other SQL. */
bool declaration_is_type(const char *text);
