/* Finds tables by name and reads them. */
#include "catalog/catalog.h"

#include "base/text.h"
#include "sql/dialect.h"
#include "sql/introspection.h"

static const Introspection *introspection_of(const Session *session)
{
    return session_dialect(session)->introspection;
}

static const Column *column_named(const Table *table, const char *name)
{
    FOR_EACH (const Column, column, table->columns) {
        if (g_strcmp0(column->name, name) == 0)
            return column;
    }
    return nullptr;
}

static bool read_indexes(Session *session, Arena *arena, Table *table, Error **error)
{
    g_autoptr(Rows) rows =
        introspection_of(session)->indexes(session, arena, (TableName){table->schema, table->name}, error);
    table->indexes = arena_list(arena);
    Index *index = nullptr;
    bool plain = true;
    for (size_t row = 0; rows && row < rows_count(rows); row++) {
        if (!index || strcmp(index->name, rows_text(rows, row, INDEX_NAME)) != 0) {
            index = arena_struct(arena, Index);
            *index = (Index){arena_copy(arena, rows_text(rows, row, INDEX_NAME)), arena_list(arena),
                             rows_int(rows, row, INDEX_UNIQUE), rows_int(rows, row, INDEX_PRIMARY)};
            g_ptr_array_add(table->indexes, index);
            plain = true;
        }
        const Column *column = column_named(table, rows_text(rows, row, INDEX_COLUMN));
        plain = plain && column;
        if (plain)
            g_ptr_array_add(index->columns, (void *)column);
        else
            index->unique = false;
    }
    return rows;
}

static ReferenceAction action_named(const char *words)
{
    if (strcmp(words, "CASCADE") == 0)
        return REFERENCE_CASCADE;
    if (strcmp(words, "SET NULL") == 0)
        return REFERENCE_SET_NULL;
    return strcmp(words, "SET DEFAULT") == 0 ? REFERENCE_SET_DEFAULT : REFERENCE_RESTRICT;
}

static ForeignKey *start_foreign_key(Arena *arena, const Value *row)
{
    ForeignKey *key = arena_struct(arena, ForeignKey);
    *key = (ForeignKey){
        .name = arena_copy(arena, row[REFERENCE_NAME].data),
        .child_schema = arena_copy(arena, row[REFERENCE_CHILD_SCHEMA].data),
        .child_table = arena_copy(arena, row[REFERENCE_CHILD_TABLE].data),
        .parent_schema = arena_copy(arena, row[REFERENCE_PARENT_SCHEMA].data),
        .parent_table = arena_copy(arena, row[REFERENCE_PARENT_TABLE].data),
        .child_columns = arena_list(arena),
        .parent_columns = arena_list(arena),
        .on_delete = action_named(row[REFERENCE_ON_DELETE].data),
        .on_update = action_named(row[REFERENCE_ON_UPDATE].data),
    };
    return key;
}

static bool read_foreign_keys(Session *session, Arena *arena, Table *table, Error **error)
{
    g_autoptr(Rows) rows = introspection_of(session)->references(
        session, arena, (TableName){table->schema, table->name}, &table->children_hidden, error);
    table->parents = arena_list(arena);
    table->children = arena_list(arena);
    ForeignKey *key = nullptr;
    for (size_t row = 0; rows && row < rows_count(rows); row++) {
        if (!key || rows_int(rows, row, REFERENCE_POSITION) == 1) {
            key = start_foreign_key(arena, rows_value(rows, row, 0));
            g_ptr_array_add(rows_int(rows, row, REFERENCE_INCOMING) ? table->children : table->parents, key);
        }
        g_ptr_array_add(key->child_columns, arena_copy(arena, rows_text(rows, row, REFERENCE_CHILD_COLUMN)));
        g_ptr_array_add(key->parent_columns, arena_copy(arena, rows_text(rows, row, REFERENCE_PARENT_COLUMN)));
    }
    return rows;
}

static bool read_triggers(Session *session, Arena *arena, Table *table, Error **error)
{
    g_autoptr(Rows) rows = introspection_of(session)->triggers(session, arena, (TableName){table->schema, table->name},
                                                               &table->triggers_hidden, error);
    table->triggers = arena_list(arena);
    for (size_t row = 0; rows && row < rows_count(rows); row++) {
        const char *events = rows_text(rows, row, FIRING_EVENTS);
        Trigger *trigger = arena_struct(arena, Trigger);
        trigger->name = arena_copy(arena, rows_text(rows, row, FIRING_NAME));
        trigger->events = (strstr(events, "INSERT") ? TRIGGER_INSERT : 0) |
                          (strstr(events, "UPDATE") ? TRIGGER_UPDATE : 0) |
                          (strstr(events, "DELETE") ? TRIGGER_DELETE : 0);
        g_ptr_array_add(table->triggers, trigger);
    }
    return rows;
}

/* Leaves `*found` NULL if there is no such table. */
static bool read_table(Session *session, Arena *arena, TableName name, Table **found, Error **error)
{
    g_autoptr(Rows) rows = introspection_of(session)->locate(session, arena, name, error);
    if (!rows || rows_count(rows) == 0)
        return rows;
    Table *table = *found = arena_struct(arena, Table);
    table->schema = arena_copy(arena, rows_text(rows, 0, LOCATED_SCHEMA));
    table->name = arena_copy(arena, rows_text(rows, 0, LOCATED_NAME));
    table->sql = session_qualify(session, arena, table->schema, table->name);
    table->alias = session_quote(session, arena, table->name);
    table->is_view = rows_int(rows, 0, LOCATED_IS_VIEW);
    table->has_heirs = rows_int(rows, 0, LOCATED_HAS_HEIRS);
    table->engine = arena_copy(arena, rows_text(rows, 0, LOCATED_ENGINE));
    table->estimated_rows = rows_text(rows, 0, LOCATED_ROWS) ? rows_int(rows, 0, LOCATED_ROWS) : -1;
    table->columns = introspection_of(session)->columns(session, arena, (TableName){table->schema, table->name}, error);
    return table->columns && read_indexes(session, arena, table, error) &&
           read_foreign_keys(session, arena, table, error) && read_triggers(session, arena, table, error);
}

static void refuse_missing(Session *session, Arena *arena, TableName name, Error **error)
{
    const GPtrArray *others = catalog_list(session, arena, name.schema, "", nullptr);
    if (name.schema)
        error_set(error, ERROR_REFUSED, "table \"%s\" is not in schema \"%s\"", name.name, name.schema);
    else
        error_set(error, ERROR_REFUSED, "table \"%s\" does not exist", name.name);
    if (others && text_nearest(name.name, others))
        text_suggest(error, name.name, others);
    else
        error_hint(error, "Check the name and its schema, and that this login has privileges on the table.");
}

Table *catalog_read(Session *session, Arena *arena, const char *schema, const char *name, Error **error)
{
    Table *table = nullptr;
    if (!read_table(session, arena, (TableName){schema, name}, &table, error))
        return nullptr;
    if (!table)
        refuse_missing(session, arena, (TableName){schema, name}, error);
    return table;
}

typedef struct {
    const char *exact;
    const char *folded; /* the same if it was quoted */
} NamePart;

/* Reads a quoted name, or a bare one up to any of `stops`, and moves past it. */
static NamePart read_part(const Session *session, Arena *arena, const char **at, const char *stops)
{
    const char close = (char)(**at == '[' ? ']' : **at);
    if (**at && strchr("\"`[", **at)) {
        g_autoptr(GString) name = g_string_new(nullptr);
        const char *next = *at + 1;
        for (; *next && (*next != close || next[1] == close); next += *next == close ? 2 : 1)
            g_string_append_c(name, *next);
        if (*next && (!next[1] || strchr(stops, next[1]))) {
            *at = next + 1;
            const char *unquoted = arena_copy(arena, name->str);
            return (NamePart){unquoted, unquoted};
        }
    }
    const char *bare = arena_printf(arena, "%.*s", (int)strcspn(*at, stops), *at);
    *at += strlen(bare);
    const Introspection *introspection = introspection_of(session);
    return (NamePart){bare, introspection->fold ? arena_keep(arena, introspection->fold(bare, -1), g_free) : bare};
}

static bool is_repeat(const TableName *readings, size_t index)
{
    for (size_t i = 0; i < index; i++) {
        if (g_strcmp0(readings[i].schema, readings[index].schema) == 0 &&
            strcmp(readings[i].name, readings[index].name) == 0)
            return true;
    }
    return false;
}

Table *catalog_find(Session *session, Arena *arena, const char *written, Error **error)
{
    const char *at = written;
    NamePart schema = {nullptr, nullptr};
    NamePart name = read_part(session, arena, &at, ".");
    if (*at == '.') {
        at++;
        schema = name;
        name = read_part(session, arena, &at, "");
    }
    const TableName readings[] = {
        {nullptr, written},          {schema.exact, name.exact},   {schema.exact, name.folded},
        {schema.folded, name.exact}, {schema.folded, name.folded},
    };
    Table *table = nullptr;
    for (size_t i = 0; !table && i < G_N_ELEMENTS(readings); i++) {
        if (!is_repeat(readings, i) && !read_table(session, arena, readings[i], &table, error))
            return nullptr;
    }
    if (!table)
        refuse_missing(session, arena, readings[1], error);
    return table;
}

GPtrArray *catalog_list(Session *session, Arena *arena, const char *schema, const char *prefix, Error **error)
{
    g_autoptr(Rows) rows = introspection_of(session)->list(session, arena, schema, error);
    if (!rows)
        return nullptr;
    GPtrArray *names = arena_list(arena);
    for (size_t row = 0; row < rows_count(rows); row++) {
        if (g_str_has_prefix(rows_text(rows, row, 0), prefix))
            g_ptr_array_add(names, arena_copy(arena, rows_text(rows, row, 0)));
    }
    return names;
}

const char *catalog_current_schema(Session *session, Arena *arena, Error **error)
{
    g_autoptr(Rows) rows = session_query(session, error, "%s", introspection_of(session)->current_schema);
    if (rows && !rows_text(rows, 0, 0)) {
        error_set(error, ERROR_REFUSED, "the connection has no current schema");
        error_hint(error, "Name a database in --db, or give --schema.");
    }
    return rows ? arena_copy(arena, rows_text(rows, 0, 0)) : nullptr;
}
