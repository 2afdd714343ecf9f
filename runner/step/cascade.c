#include "step/cascade.h"

constexpr int MOST_CAPTURES = 500;

static const GPtrArray *identity_of(const Fix *fix, const Table *table)
{
    const Table *target = fix->target.table;
    const GPtrArray *identity = catalog_identity(table);
    return !identity && table == target ? fix->target.key : identity;
}

static Capture *add_keyed(Fix *fix, const Table *table, RowChange changes, Error **error)
{
    const GPtrArray *identity = identity_of(fix, table);
    if (!identity) {
        error_set(error, ERROR_REFUSED, "table \"%s\" has no primary key, so its rows could not be %s", table->name,
                  fix->keeps_images ? "restored" : "followed to their children");
        error_hint(error, fix->keeps_images ? "Give it one, or say backout = false." : "Give it one.");
        return nullptr;
    }
    if (fix->images->captures->len >= MOST_CAPTURES) {
        error_set(error, ERROR_REFUSED, "the change reaches more than %d tables", MOST_CAPTURES);
        return nullptr;
    }
    return target_check_table(table, error) ? capture_add(fix->images, fix->arena, table, identity, changes, false)
                                            : nullptr;
}

static Capture *add_leaf(Fix *fix, const Table *table, Error **error)
{
    Capture *leaf = arena_struct(fix->arena, Capture);
    *leaf =
        (Capture){table->schema, table->name, table, arena_list(fix->arena), .changes = ROW_DELETED, .is_leaf = true};
    FOR_EACH (const Route, route, fix->images->routes) {
        if (capture_same_table(route->capture, leaf))
            return route->capture;
    }
    return target_check_table(table, error) ? leaf : nullptr;
}

Capture *cascade_capture(Fix *fix, const Table *table, RowChange changes, Error **error)
{
    const Capture wanted = {.schema = table->schema, .name = table->name};
    FOR_EACH (Capture, capture, fix->images->captures) {
        if (capture_same_table(capture, &wanted) && capture->changes & ROW_DELETED)
            return capture;
    }
    if (!fix->keeps_images && !identity_of(fix, table) && table->children->len == 0)
        return add_leaf(fix, table, error);
    Capture *capture = add_keyed(fix, table, changes, error);
    for (guint i = 0; capture && i < table->columns->len; i++) {
        const Column *column = table->columns->pdata[i];
        const ImageRole role = column->generated || column->identity ? ROLE_CONTEXT
                               : column->auto_updated                ? ROLE_STAMP
                                                                     : ROLE_CHANGED;
        capture_add_column(capture, fix->arena, column, role);
    }
    return capture;
}

static GPtrArray *child_columns(Arena *arena, const Table *table, const ForeignKey *key, Error **error)
{
    GPtrArray *columns = arena_list(arena);
    FOR_EACH (const char, name, key->child_columns) {
        const Column *column = catalog_column(table, name, error);
        if (!column)
            return nullptr;
        g_ptr_array_add(columns, (void *)column);
    }
    return columns;
}

bool cascade_add_route(Fix *fix, const Session *session, const Capture *parent, Capture *child, const ForeignKey *key,
                       Error **error)
{
    Arena *arena = fix->arena;
    const GPtrArray *by = child_columns(arena, child->table, key, error);
    if (!by)
        return false;
    GPtrArray *parts = arena_list(arena);
    FOR_EACH (const char, name, key->parent_columns) {
        const ImageColumn *referenced = capture_find_column(parent, name);
        if (!referenced)
            return error_set(error, ERROR_REFUSED, "cannot read column \"%s\" of table \"%s\"", name, parent->name);
        /* The parent's side comes first, since its collation is the one that the foreign key compares by. */
        arena_add(arena, parts, "bf_p.%s = %s", referenced->before,
                  target_column(session, arena, child->table, by->pdata[parts->len]));
    }
    const char *on = arena_join(arena, parts, " AND ");
    FOR_EACH (const Route, route, fix->images->routes) {
        if (route->parent == parent && route->capture == child && g_str_equal(route->on, on))
            return true;
    }
    capture_add_route(fix->images, arena,
                      (Route){parent, child, on, target_index(child->table, by) ? by : nullptr, false});
    return true;
}

/* A capture of just the columns that `key` sets to NULL or to their default. */
static Capture *capture_references(Fix *fix, const Table *table, const ForeignKey *key, Error **error)
{
    const GPtrArray *columns = child_columns(fix->arena, table, key, error);
    Capture *capture = columns ? add_keyed(fix, table, ROW_UPDATED, error) : nullptr;
    if (!capture)
        return nullptr;
    FOR_EACH (const Column, column, columns)
        capture_add_column(capture, fix->arena, column, ROLE_WRITTEN);
    FOR_EACH (const Column, column, table->columns) {
        if (column->auto_updated)
            capture_add_column(capture, fix->arena, column, ROLE_STAMP);
    }
    return capture;
}

static const Table *read_child(Fix *fix, Session *session, const ForeignKey *key, Error **error)
{
    const Capture wanted = {.schema = key->child_schema, .name = key->child_table};
    FOR_EACH (const Capture, capture, fix->images->captures) {
        if (capture_same_table(capture, &wanted))
            return capture->table;
    }
    return catalog_read(session, fix->arena, key->child_schema, key->child_table, error);
}

/* A plan's own SQL may never delete from a captured table, so it is refused only once it does. */
static void refuse_later(Fix *fix, Capture *parent, Error **error)
{
    parent->unfollowable = arena_keep(fix->arena, g_steal_pointer(error), (GDestroyNotify)error_free);
}

static bool follow_key(Fix *fix, Session *session, Capture *parent, const ForeignKey *key, Error **error)
{
    const bool only_deletes = parent->changes == ROW_DELETED;
    const Table *table = read_child(fix, session, key, error);
    if (!table)
        return false;
    if (!only_deletes && !identity_of(fix, table)) {
        error_set(error, ERROR_REFUSED,
                  "deletes from \"%s\" cascade to table \"%s\", which has no primary key to image by", parent->name,
                  table->name);
        error_hint(error, "Give it one, or say backout = false.");
        refuse_later(fix, parent, error);
        return true;
    }
    if (!fix->keeps_images && key->on_delete != REFERENCE_CASCADE)
        return true;
    Capture *child = only_deletes && key->on_delete != REFERENCE_CASCADE
                         ? capture_references(fix, table, key, error)
                         : cascade_capture(fix, table, parent->changes & ~ROW_INSERTED, error);
    return child && cascade_add_route(fix, session, parent, child, key, error);
}

/* A login that may read a whole schema sees every foreign key within it. Such a login is told that a table there is
 * missing, where any other is only denied; this also holds for rights that come from a role or a pattern. */
static bool check_children_show(const Fix *fix, Session *session, const Table *table, Error **error)
{
    g_autoptr(Error) answer = nullptr;
    if (!table->children_hidden ||
        session_exec(session, &answer, "SELECT 1 FROM %s",
                     session_qualify(session, fix->arena, table->schema, "batchfix_no_such_table")) ||
        g_str_equal(answer->sqlstate, "42S02"))
        return true;
    if (answer->class == ERROR_CONNECTION)
        return error_move(error, &answer);
    error_set(error, ERROR_REFUSED,
              "this login cannot see all tables that may refer to \"%s\", so a cascade could go unimaged", table->name);
    return error_hint(error, "Grant it SELECT on all of schema \"%s\", or say backout = false.", table->schema);
}

bool cascade_follow(Fix *fix, Session *session, Error **error)
{
    /* The list grows while it is walked. */
    for (guint i = 0; i < fix->images->captures->len; i++) {
        Capture *parent = fix->images->captures->pdata[i];
        if (!(parent->changes & ROW_DELETED))
            continue;
        if (fix->keeps_images && !check_children_show(fix, session, parent->table, error)) {
            if (parent->changes == ROW_DELETED || !error_is(*error, ERROR_REFUSED))
                return false;
            refuse_later(fix, parent, error);
        }
        FOR_EACH (const ForeignKey, key, parent->table->children) {
            if (key->on_delete != REFERENCE_RESTRICT && !follow_key(fix, session, parent, key, error))
                return error_prefix(error, "a delete from \"%s\" reaches \"%s\"", parent->name, key->child_table);
        }
    }
    return true;
}
