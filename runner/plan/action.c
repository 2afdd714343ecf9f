/* A plan's action, and its way back. */
#include "plan/fields.h"

static const char *read_expression(Reader *reader, const Node *node)
{
    if (tree_is(node, VALUE_TEXT)) {
        if (!*node->value.data)
            field_refuse(reader, "The value is SQL, in which the empty string is \"''\".", "\"%s\" is empty",
                         node->path);
        return field_text(reader, node);
    }
    const Value value = field_exact_value(reader, node, "a SQL expression");
    if (value.kind == VALUE_BOOLEAN)
        return tree_is_true(node) ? "TRUE" : "FALSE";
    return value.data ? value.data : "NULL";
}

static ActionKind read_update(Reader *reader, const Node *node, PlanAction *action)
{
    if (node->kind == NODE_FUNCTION)
        return ACTION_UPDATE_LUA;
    if (tree_is_true(node))
        return ACTION_UPDATE_CARRIED;
    if (node->kind != NODE_MAP)
        field_expect(reader, node, "{ column = \"SQL expression\" }, true or a function");
    const GPtrArray *entries = field_entries(reader, node);
    FOR_EACH (const Node, entry, entries)
        plan_pairs_add(reader->arena, action->assignments, entry->name, read_expression(reader, entry));
    return ACTION_UPDATE;
}

/* Whether an action that is either `true` or a table of options is the table. */
static bool has_options(Reader *reader, const Node *node, const char *const *names)
{
    if (!node->items && !tree_is_true(node))
        field_expect(reader, node, arena_printf(reader->arena, "true or { %s = ... }", names[0]));
    return node->items && field_is_record(reader, node, names);
}

/* An item that is a table's name, or a record with `table`. Returns that name. */
static const char *read_table_of(Reader *reader, const Node *node, const char *const *names)
{
    if (tree_is(node, VALUE_TEXT))
        return field_text(reader, node);
    return field_is_record(reader, node, names) ? field_text(reader, field_require(reader, node, "table")) : nullptr;
}

static void read_deletion(Reader *reader, const Node *node, PlanDelete *deletion, bool under_archive)
{
    const Node *archive = tree_get(node, "archive");
    deletion->archive = tree_is_false(archive) ? nullptr : field_text(reader, archive);
    if (under_archive && !archive)
        field_refuse(reader, "Give it an archive of its own, or say archive = false.",
                     "\"%s\" would be deleted without an archive, though its parent has one", node->path);
    const char *table = deletion->table ? deletion->table : reader->plan->table;
    if (deletion->archive && g_strcmp0(deletion->archive, table) == 0)
        field_refuse(reader, nullptr, "table \"%s\" cannot be its own archive", table);

    const GPtrArray *children = field_items(reader, tree_get(node, "children"));
    FOR_EACH (const Node, item, children) {
        PlanDelete *child = arena_struct(reader->arena, PlanDelete);
        child->table = read_table_of(reader, item, NAMES("table", "on", "archive", "children"));
        child->on = field_text(reader, tree_get(item, "on"));
        child->children = arena_list(reader->arena);
        read_deletion(reader, item, child, under_archive || deletion->archive);
        g_ptr_array_add(deletion->children, child);
    }
}

static ActionKind read_named_action(Reader *reader, const Node *node, PlanAction *action)
{
    if (strcmp(node->name, "update") == 0)
        return read_update(reader, node, action);
    if (strcmp(node->name, "delete") == 0) {
        if (has_options(reader, node, NAMES("archive", "children")))
            read_deletion(reader, node, &action->deletion, false);
        return ACTION_DELETE;
    }
    if (strcmp(node->name, "insert") == 0) {
        action->truncate =
            has_options(reader, node, NAMES("truncate")) && field_flag(reader, tree_get(node, "truncate"), false);
        return ACTION_INSERT;
    }
    if (strcmp(node->name, "sync") == 0) {
        action->sync_deletes =
            has_options(reader, node, NAMES("delete")) && field_flag(reader, tree_get(node, "delete"), false);
        return ACTION_SYNC;
    }
    if (strcmp(node->name, "upsert") == 0) {
        if (!tree_is_true(node))
            field_expect(reader, node, "true");
        return ACTION_UPSERT;
    }
    action->statements = field_texts(reader, node);
    return strcmp(node->name, "each") == 0 ? ACTION_EACH : ACTION_BATCH;
}

static void read_way_back(Reader *reader, const Node *fields)
{
    Plan *plan = reader->plan;
    const GPtrArray *captures = field_items(reader, tree_get(fields, "capture"));
    plan->captures = arena_list(reader->arena);
    FOR_EACH (const Node, item, captures) {
        PlanCapture *capture = arena_struct(reader->arena, PlanCapture);
        capture->table = read_table_of(reader, item, NAMES("table", "on", "columns"));
        capture->on = field_text(reader, tree_get(item, "on"));
        capture->columns = field_names(reader, tree_get(item, "columns"));
        g_ptr_array_add(plan->captures, capture);
    }

    const Node *backout = tree_get(fields, "backout");
    if (tree_is_true(backout))
        field_refuse(reader, "Leave it out for the automatic backout.", "\"backout\" must be SQL or false, not true");
    if (backout)
        plan->backout = tree_is_false(backout) ? BACKOUT_NONE : BACKOUT_SQL;
    plan->backout_statements = field_texts(reader, plan->backout == BACKOUT_SQL ? backout : nullptr);
}

void read_action(Reader *reader, const Node *fields)
{
    PlanAction *action = &reader->plan->action;
    action->assignments = arena_list(reader->arena);
    action->statements = arena_list(reader->arena);
    action->deletion.children = arena_list(reader->arena);
    action->sets = field_names(reader, tree_get(fields, "sets"));

    const Node *chosen = nullptr;
    FOR_EACH (const Node, field, fields->items) {
        if (!g_strv_contains(NAMES("update", "delete", "insert", "upsert", "sync", "each", "batch"), field->name))
            continue;
        if (chosen)
            field_refuse(reader, "Split it into two plans.",
                         "a plan has one action, and this one has \"%s\" and \"%s\"", chosen->name, field->name);
        chosen = field;
    }
    if (chosen)
        action->kind = read_named_action(reader, chosen, action);
    read_way_back(reader, fields);
}
