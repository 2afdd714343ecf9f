#include "plan/tree.h"

#include "lua/sandbox.h"
#include "lua/tables.h"
#include "lua/values.h"

constexpr int MAX_DEPTH = 64;
constexpr int MAX_NODES = 50000;
constexpr int MAX_MEGABYTES = 8;

typedef struct {
    lua_State *lua;
    Arena *arena;
    size_t nodes, bytes;
} Copier;

static void copy_value(Copier *copier, Node *node, int depth);

static Node *new_item(Copier *copier, const Node *parent, int key)
{
    Value name;
    const bool is_position = lua_isinteger(copier->lua, key);
    if (!values_read(copier->lua, key, copier->arena, &name) || (name.kind != VALUE_TEXT && !is_position))
        sandbox_raise(copier->lua, "the plan has %s as the name of a field",
                      values_describe(copier->lua, key, copier->arena));
    Node *item = arena_struct(copier->arena, Node);
    item->name = name.data;
    item->path = is_position ? arena_printf(copier->arena, "%s[%s]", parent->path, name.data)
                             : arena_printf(copier->arena, "%s%s%s", parent->path, *parent->path ? "." : "", name.data);
    return item;
}

static void copy_table(Copier *copier, Node *node, int depth)
{
    lua_State *lua = copier->lua;
    if (depth == MAX_DEPTH)
        sandbox_raise(lua, "the plan's table holds itself, or is nested more than %d deep", MAX_DEPTH);
    const int table = lua_gettop(lua), keys = table + 1, key = keys + 1;
    node->kind = NODE_LIST;
    node->items = arena_list(copier->arena);
    for (lua_Integer i = 1, count = tables_push_keys(lua, table); i <= count; i++) {
        tables_push_entry(lua, table, keys, i);
        if (!lua_isinteger(lua, key) || lua_tointeger(lua, key) != i)
            node->kind = NODE_MAP;
        Node *item = new_item(copier, node, key);
        copy_value(copier, item, depth + 1);
        g_ptr_array_add(node->items, item);
        lua_pop(lua, 2);
    }
    lua_pop(lua, 1);
}

static void copy_value(Copier *copier, Node *node, int depth)
{
    lua_State *lua = copier->lua;
    copier->bytes += strlen(node->path) + (lua_istable(lua, -1) ? 0 : lua_rawlen(lua, -1));
    if (++copier->nodes > MAX_NODES || copier->bytes > (size_t)MAX_MEGABYTES * 1024 * 1024)
        sandbox_raise(lua, "the plan's table is too large: it may hold %d values of %d MB in all", MAX_NODES,
                      MAX_MEGABYTES);
    if (lua_istable(lua, -1))
        copy_table(copier, node, depth);
    else
        node->kind = values_read(lua, -1, copier->arena, &node->value) ? NODE_VALUE : NODE_FUNCTION;
}

const Node *tree_copy(lua_State *lua, Arena *arena)
{
    Node *root = arena_struct(arena, Node);
    root->name = root->path = "";
    copy_value(&(Copier){.lua = lua, .arena = arena}, root, 0);
    return root;
}

const Node *tree_get(const Node *node, const char *name)
{
    if (!node || !node->items)
        return nullptr;
    FOR_EACH (const Node, item, node->items) {
        if (strcmp(item->name, name) == 0)
            return item;
    }
    return nullptr;
}

bool tree_is(const Node *node, ValueKind kind)
{
    return node && node->kind == NODE_VALUE && node->value.kind == kind;
}

bool tree_is_true(const Node *node)
{
    return tree_is(node, VALUE_BOOLEAN) && node->value.data[0] == '1';
}

bool tree_is_false(const Node *node)
{
    return tree_is(node, VALUE_BOOLEAN) && !tree_is_true(node);
}

bool tree_has_function(const Node *node)
{
    if (!node->items)
        return node->kind == NODE_FUNCTION;
    FOR_EACH (const Node, item, node->items) {
        if (tree_has_function(item))
            return true;
    }
    return false;
}

GPtrArray *tree_items(Arena *arena, const Node *node)
{
    if (node && node->kind == NODE_LIST)
        return node->items;
    GPtrArray *items = arena_list(arena);
    if (node)
        g_ptr_array_add(items, (void *)node);
    return items;
}

static const char *quote(Arena *arena, const char *text, size_t length)
{
    GString *quoted = g_string_new("\"");
    for (const char *at = text; at < text + length; at++) {
        if (*at == '"' || *at == '\\')
            g_string_append_c(quoted, '\\');
        if (*at == '\n' || *at == '\0')
            g_string_append(quoted, *at ? "\\n" : "\\0");
        else
            g_string_append_c(quoted, *at);
    }
    return arena_keep(arena, g_string_free(g_string_append_c(quoted, '"'), false), g_free);
}

const char *tree_value_text(Arena *arena, const Value *value)
{
    if (value->kind == VALUE_TEXT || value->kind == VALUE_BYTES)
        return quote(arena, value->data, value->length);
    if (value->kind == VALUE_BOOLEAN)
        return value->data[0] == '1' ? "true" : "false";
    return value->data ? value->data : "db.null";
}

const char *tree_text(Arena *arena, const Node *node)
{
    if (!node || node->kind == NODE_FUNCTION)
        return node ? "a function" : "nil";
    if (node->kind == NODE_VALUE)
        return tree_value_text(arena, &node->value);
    GPtrArray *items = arena_list(arena);
    FOR_EACH (const Node, item, node->items) {
        const char *name = item->name;
        if (name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_")])
            name = arena_printf(arena, "[%s]", quote(arena, name, strlen(name)));
        if (node->kind == NODE_LIST)
            g_ptr_array_add(items, (char *)tree_text(arena, item));
        else
            arena_add(arena, items, "%s = %s", name, tree_text(arena, item));
    }
    return items->len ? arena_printf(arena, "{ %s }", arena_join(arena, items, ", ")) : "{}";
}
