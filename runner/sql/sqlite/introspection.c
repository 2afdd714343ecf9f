/* SQLite matches names without regard to case, and keeps them as each statement happened to spell them. */
#include "sql/introspection.h"

#include "sql/sqlite/types.h"

/* The arguments of a pragma's function. */
static const char *arguments_of(Arena *arena, TableName table)
{
    return arena_printf(arena, "%s, %s", bind_text(arena, table.name), bind_text(arena, table.schema));
}

/* A relation of the tables and views of `schema`, or of all schemas, with the rank in which names reach them. */
static const char *tables_in(Session *session, Arena *arena, const char *schema, Error **error)
{
    g_autoptr(Rows) schemas =
        session_query(session, error, "SELECT name FROM pragma_database_list ORDER BY name <> 'temp', seq");
    if (!schemas)
        return nullptr;
    GPtrArray *parts = arena_list(arena);
    arena_add(arena, parts, "SELECT 0 AS rank, '' AS schema, '' AS name, '' AS type, '' AS sql WHERE 0");
    for (size_t row = 0; row < rows_count(schemas); row++) {
        const char *name = rows_text(schemas, row, 0);
        if (!schema || g_ascii_strcasecmp(schema, name) == 0)
            arena_add(arena, parts,
                      "SELECT %zu, %s, name, type, sql FROM %s.sqlite_master WHERE type IN ('table', 'view')", row,
                      bind_text(arena, name), session_quote(session, arena, name));
    }
    return arena_printf(arena, "(%s)", arena_join(arena, parts, " UNION ALL "));
}

static Rows *locate(Session *session, Arena *arena, TableName table, Error **error)
{
    const char *tables = tables_in(session, arena, table.schema, error);
    int64_t analyzed = 0;
    if (!tables || !session_int(session, &analyzed, error, "SELECT 1 FROM sqlite_master WHERE name = 'sqlite_stat1'"))
        return nullptr;
    return session_query(session, error,
                         "SELECT schema, name, type = 'view', 0, NULL, %s FROM %s WHERE name = %s COLLATE NOCASE "
                         "ORDER BY rank LIMIT 1",
                         analyzed ? "(SELECT max(CAST(stat AS INTEGER)) FROM main.sqlite_stat1"
                                    " WHERE tbl = name AND schema = 'main')"
                                  : "NULL",
                         tables, bind_text(arena, table.name));
}

static Rows *list(Session *session, Arena *arena, const char *schema, Error **error)
{
    const char *tables = tables_in(session, arena, schema, error);
    return tables ? session_query(session, error, "SELECT name FROM %s ORDER BY 1", tables) : nullptr;
}

/* A column that compares bytes takes the collation in which all of its unique indexes agree. */
static GPtrArray *columns(Session *session, Arena *arena, TableName table, Error **error)
{
    GPtrArray *found = sqlite_columns(session, arena, table, error);
    g_autoptr(Rows) own = found ? sqlite_collations(session, arena, table, found, error) : nullptr;
    if (!own)
        return nullptr;
    g_autoptr(Rows) indexed =
        session_query(session, error,
                      "SELECT x.name, min(x.coll) FROM pragma_index_list(%s) i, pragma_index_xinfo(i.name, %s) x "
                      "WHERE i.\"unique\" AND NOT i.partial AND x.key AND x.name IS NOT NULL "
                      "GROUP BY 1 HAVING count(DISTINCT upper(x.coll)) = 1",
                      arguments_of(arena, table), bind_text(arena, table.schema));
    if (!indexed)
        return nullptr;
    for (guint i = 0; i < found->len; i++) {
        Column *column = found->pdata[i];
        const char *collation = rows_count(own) ? rows_text(own, 0, i) : "BINARY";
        for (size_t row = 0; row < rows_count(indexed); row++) {
            if (strcmp(collation, "BINARY") == 0 && strcmp(rows_text(indexed, row, 0), column->name) == 0)
                collation = rows_text(indexed, row, 1);
        }
        sqlite_collate(arena, column, collation);
    }
    return found;
}

/* SQL for the collation of column number `cid`. */
static const char *collation_by_number(Session *session, Arena *arena, TableName table, Error **error)
{
    const GPtrArray *found = sqlite_columns(session, arena, table, error);
    g_autoptr(Rows) own = found ? sqlite_collations(session, arena, table, found, error) : nullptr;
    if (!own)
        return nullptr;
    GPtrArray *cases = arena_list(arena);
    for (size_t i = 0; rows_count(own) && i < rows_width(own); i++)
        arena_add(arena, cases, "WHEN %zu THEN '%s'", i, rows_text(own, 0, i));
    return cases->len ? arena_printf(arena, "CASE cid %s END", arena_join(arena, cases, " ")) : "'BINARY'";
}

/* An index in another collation says nothing about a column whose own takes different strings for equal. */
static Rows *indexes(Session *session, Arena *arena, TableName table, Error **error)
{
    const char *collation = collation_by_number(session, arena, table, error);
    const char *arguments = arguments_of(arena, table);
    if (!collation)
        return nullptr;
    return session_query(session, error,
                         "SELECT i.name, i.\"unique\" AND NOT i.partial, i.origin = 'pk',"
                         "  CASE WHEN %s IN ('BINARY', upper(x.coll)) THEN x.name END, x.seqno "
                         "FROM pragma_index_list(%s) i, pragma_index_xinfo(i.name, %s) x WHERE x.key "
                         "UNION ALL SELECT 'PRIMARY', 1, 1, name, 0 FROM pragma_table_xinfo(%s) "
                         "WHERE pk AND NOT EXISTS (SELECT 1 FROM pragma_index_list(%s) WHERE origin = 'pk') "
                         "ORDER BY 3, 1, 5",
                         collation, arguments, bind_text(arena, table.schema), arguments, arguments);
}

/* A key that names no columns of its parent means the primary key. One whose parent is missing refers to nothing. */
static Rows *references(Session *session, Arena *arena, TableName table, [[maybe_unused]] bool *hidden, Error **error)
{
    const char *master = session_qualify(session, arena, table.schema, "sqlite_master");
    return session_query(
        session, error,
        "SELECT incoming, k.seq + 1, c.name || '_fk_' || (k.id + 1), home, c.name, k.\"from\", home, p.name,"
        "  coalesce((SELECT name FROM pragma_table_xinfo(p.name, home)"
        "            WHERE coalesce(name = k.\"to\" COLLATE NOCASE, pk = k.seq + 1)), k.\"to\", 'rowid'),"
        "  k.on_delete, k.on_update "
        "FROM (SELECT column1 AS incoming, %s AS home, %s AS subject FROM (VALUES (0), (1)))"
        "  CROSS JOIN %s c CROSS JOIN pragma_foreign_key_list(c.name, home) k CROSS JOIN %s p "
        "WHERE c.type = 'table' AND (incoming OR c.name = subject)"
        "  AND (NOT incoming OR k.\"table\" = subject COLLATE NOCASE)"
        "  AND p.type = 'table' AND p.name = k.\"table\" COLLATE NOCASE "
        "ORDER BY incoming, c.name, k.id, k.seq",
        bind_text(arena, table.schema), bind_text(arena, table.name), master, master);
}

/* The first of the three keywords that stands outside quotes and comments. */
static const char *event_of(Arena *arena, const char *definition)
{
    g_autoptr(GRegex) event =
        g_regex_new("(?:\"[^\"]*+\"|'[^']*+'|`[^`]*+`|\\[[^]]*+]|--[^\\n]*+|/\\*.*?\\*/)(*SKIP)(*F)|"
                    "(?<![\\w$\\x80-\\xff])(?:INSERT|UPDATE|DELETE)(?![\\w$\\x80-\\xff])",
                    G_REGEX_CASELESS | G_REGEX_DOTALL | G_REGEX_RAW, 0, nullptr);
    g_autoptr(GMatchInfo) match = nullptr;
    if (!g_regex_match(event, definition, 0, &match))
        return "INSERT UPDATE DELETE";
    g_autofree char *word = g_match_info_fetch(match, 0);
    return arena_keep(arena, g_ascii_strup(word, -1), g_free);
}

static Rows *triggers(Session *session, Arena *arena, TableName table, [[maybe_unused]] bool *hidden, Error **error)
{
    g_autoptr(Rows) found = session_query(
        session, error,
        "SELECT name, sql FROM %s.sqlite_master WHERE type = 'trigger' AND tbl_name = %s COLLATE NOCASE ORDER BY 1",
        session_quote(session, arena, table.schema), bind_text(arena, table.name));
    if (!found)
        return nullptr;
    Rows *rows = rows_new();
    rows_add_column(rows, "name");
    rows_add_column(rows, "events");
    for (size_t row = 0; row < rows_count(found); row++) {
        rows_add_value(rows, *rows_value(found, row, 0));
        rows_add_value(rows, value_of(VALUE_TEXT, event_of(arena, rows_text(found, row, 1))));
    }
    return rows;
}

const Introspection sqlite_introspection = {
    .current_schema = "SELECT 'main'",
    .locate = locate,
    .list = list,
    .columns = columns,
    .indexes = indexes,
    .references = references,
    .triggers = triggers,
};
