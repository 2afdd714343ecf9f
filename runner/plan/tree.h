/* A copy of the table that a plan returns, so that its fields can be read where no Lua error can strike. */
#pragma once

#include <lua.h>

#include "base/arena.h"
#include "base/value.h"

typedef enum {
    NODE_VALUE,
    NODE_FUNCTION,
    NODE_LIST, /* its keys are 1, 2, ... without a gap; also an empty table */
    NODE_MAP,
} NodeKind;

typedef struct {
    NodeKind kind;
    const char *name; /* its key, as text */
    const char *path; /* for messages: "delete.children[2].table" */
    Value value;
    GPtrArray *items; /* Node, in order of key; NULL unless it is a table */
} Node;

/* Copies the table on top of the stack. Raises a Lua error if it is too large or deep. */
const Node *tree_copy(lua_State *lua, Arena *arena);
/* NULL if `node` is NULL or has no such item. */
const Node *tree_get(const Node *node, const char *name);
bool tree_is(const Node *node, ValueKind kind);
bool tree_is_true(const Node *node);
bool tree_is_false(const Node *node);
bool tree_has_function(const Node *node);
/* The items of a list, or anything else as the only item; none for NULL. */
GPtrArray *tree_items(Arena *arena, const Node *node);
/* As in Lua, and such that different values give different texts. NULL gives "nil". */
const char *tree_text(Arena *arena, const Node *node);
const char *tree_value_text(Arena *arena, const Value *value);
