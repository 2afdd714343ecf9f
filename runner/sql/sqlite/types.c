#include "sql/sqlite/types.h"

#include "sql/declaration.h"

/* The first entry whose name occurs in a type decides. Their order follows SQLite's rules of affinity. */
static const KnownType known_types[] = {
    {"POINT", TYPE_OTHER, 0, TRAIT_DYNAMIC},
    {"INTERVAL", TYPE_OTHER, 0, TRAIT_DYNAMIC},
    {"INT", TYPE_INTEGER, 64, TRAIT_DYNAMIC},
    {"CHAR", TYPE_TEXT, 0, TRAIT_DYNAMIC},
    {"CLOB", TYPE_TEXT, 0, TRAIT_DYNAMIC},
    {"TEXT", TYPE_TEXT, 0, TRAIT_DYNAMIC},
    {"BLOB", TYPE_BYTES, 0, TRAIT_DYNAMIC},
    {"REAL", TYPE_FLOAT, 64, TRAIT_DYNAMIC},
    {"FLOA", TYPE_FLOAT, 64, TRAIT_DYNAMIC},
    {"DOUB", TYPE_FLOAT, 64, TRAIT_DYNAMIC},
    {"BINARY", TYPE_BYTES, 0, TRAIT_DYNAMIC},
    {"BYTEA", TYPE_BYTES, 0, TRAIT_DYNAMIC},
    {"NUM", TYPE_DECIMAL, 0, TRAIT_DYNAMIC},
    {"DEC", TYPE_DECIMAL, 0, TRAIT_DYNAMIC},
    {"BOOL", TYPE_BOOLEAN, 0, TRAIT_DYNAMIC},
    {"DATETIME", TYPE_TIMESTAMP, -1, TRAIT_DYNAMIC},
    {"TIMESTAMP", TYPE_TIMESTAMP, -1, TRAIT_DYNAMIC},
    {"DATE", TYPE_DATE, 0, TRAIT_DYNAMIC},
    {"TIME", TYPE_TIME, -1, TRAIT_DYNAMIC},
    {nullptr, TYPE_OTHER, 0, TRAIT_DYNAMIC},
};

Column *sqlite_column(Arena *arena, const char *name, const char *type)
{
    if (!*type) {
        Column *column = declaration_column(arena, name, "ANY", &(KnownType){nullptr, TYPE_ANY, 0, TRAIT_DYNAMIC});
        column->declaration = ""; /* outside a STRICT table, ANY would turn numerals into numbers */
        return column;
    }
    g_autofree char *upper = g_ascii_strup(type, -1);
    const KnownType *known = known_types;
    while (known->name && (!strstr(upper, known->name) || strstr(upper, "ENUM")))
        known++;
    Column *column = declaration_column(arena, name, type, known);
    /* SQLite takes any quoted string for a type, and shows it without the quotes. */
    const char *bare = declaration_bare(arena, upper);
    if (bare[strspn(bare, G_CSET_A_2_Z G_CSET_DIGITS "_ ")] || (strchr(bare, ' ') && !declaration_is_type(type))) {
        g_autoptr(GString) quoted = g_string_new(type);
        g_string_replace(quoted, "\"", "\"\"", 0);
        column->declaration = arena_printf(arena, "\"%s\"", quoted->str);
    }
    return column;
}

enum {
    AT_NAME,
    AT_TYPE,
    AT_NOT_NULL,
    AT_HAS_DEFAULT,
    AT_GENERATED,
    AT_IS_ROWID,
    AT_DEFINITION,
};

static bool is_strict(const char *definition)
{
    return definition && g_regex_match_simple("\\)[\\w\\s,]*\\bSTRICT\\b[\\w\\s,]*$", definition, G_REGEX_CASELESS, 0);
}

GPtrArray *sqlite_columns(Session *session, Arena *arena, TableName table, Error **error)
{
    const char *name = bind_text(arena, table.name);
    const char *arguments = arena_printf(arena, "%s, %s", name, bind_text(arena, table.schema));
    /* A primary key without an index is the rowid. */
    g_autoptr(Rows) rows =
        session_query(session, error,
                      "SELECT name, type, \"notnull\", dflt_value IS NOT NULL, hidden > 1,"
                      "  pk > 0 AND NOT EXISTS (SELECT 1 FROM pragma_index_list(%s) WHERE origin = 'pk'),"
                      "  CASE upper(type) WHEN 'ANY' THEN"
                      "    (SELECT sql FROM %s.sqlite_master WHERE type = 'table' AND name = %s) END "
                      "FROM pragma_table_xinfo(%s) WHERE hidden <> 1 ORDER BY cid",
                      arguments, session_quote(session, arena, table.schema), name, arguments);
    if (!rows)
        return nullptr;
    GPtrArray *columns = arena_list(arena);
    for (size_t row = 0; row < rows_count(rows); row++) {
        const char *type = is_strict(rows_text(rows, row, AT_DEFINITION)) ? "" : rows_text(rows, row, AT_TYPE);
        Column *column = sqlite_column(arena, rows_text(rows, row, AT_NAME), type);
        column->identity = rows_int(rows, row, AT_IS_ROWID);
        column->nullable = !rows_int(rows, row, AT_NOT_NULL) && !column->identity;
        column->has_default = rows_int(rows, row, AT_HAS_DEFAULT);
        column->generated = rows_int(rows, row, AT_GENERATED);
        g_ptr_array_add(columns, column);
    }
    return columns;
}

/* No pragma tells a column's collation, but a compound query takes it over, and so shows how it compares. */
Rows *sqlite_collations(Session *session, Arena *arena, TableName table, const GPtrArray *columns, Error **error)
{
    GPtrArray *tests = arena_list(arena);
    GPtrArray *samples = arena_list(arena);
    FOR_EACH (const Column, column, columns) {
        arena_add(arena, tests, "CASE %s WHEN 'A' THEN 'NOCASE' WHEN 'a ' THEN 'RTRIM' ELSE 'BINARY' END",
                  session_quote(session, arena, column->name));
        arena_add(arena, samples, "'a'");
    }
    const char *sql =
        arena_printf(arena, "SELECT %s FROM (SELECT * FROM %s WHERE 0 UNION SELECT %s)", arena_join(arena, tests, ", "),
                     session_qualify(session, arena, table.schema, table.name), arena_join(arena, samples, ", "));
    /* A collation or function that only the application has must not fail the session's transaction. */
    g_autoptr(Error) failure = nullptr;
    Rows *rows = db_query(session_db(session), sql, &failure);
    if (rows || failure->class == ERROR_STATEMENT)
        return rows ? rows : rows_new();
    return session_query(session, error, "%s", sql);
}

void sqlite_collate(Arena *arena, Column *column, const char *collation)
{
    if (g_ascii_strcasecmp(collation, "NOCASE") == 0 || g_ascii_strcasecmp(collation, "RTRIM") == 0)
        column->declaration = g_strchug(arena_printf(arena, "%s COLLATE %s", column->declaration, collation));
}
