#include "sql/postgresql/types.h"

#include "sql/declaration.h"

static const KnownType known_types[] = {
    {"smallint", TYPE_INTEGER, 16, TRAIT_NONE},
    {"integer", TYPE_INTEGER, 32, TRAIT_NONE},
    {"bigint", TYPE_INTEGER, 64, TRAIT_NONE},
    {"numeric", TYPE_DECIMAL, 0, TRAIT_UNBOUNDED},
    {"real", TYPE_FLOAT, 32, TRAIT_UNBOUNDED},
    {"double precision", TYPE_FLOAT, 64, TRAIT_UNBOUNDED},
    {"boolean", TYPE_BOOLEAN, 0, TRAIT_NONE},
    {"text", TYPE_TEXT, 0, TRAIT_NO_NUL},
    {"character varying", TYPE_TEXT, 0, TRAIT_NO_NUL},
    {"character", TYPE_TEXT, 0, TRAIT_NO_NUL | TRAIT_PADDED},
    {"bpchar", TYPE_TEXT, 0, TRAIT_NO_NUL | TRAIT_PADDED},
    {"name", TYPE_TEXT, 63, TRAIT_NO_NUL | TRAIT_BYTE_LIMIT},
    {"\"char\"", TYPE_TEXT, 1, TRAIT_NO_NUL | TRAIT_BYTE_LIMIT},
    {"uuid", TYPE_UUID, 0, TRAIT_NONE},
    {"bytea", TYPE_BYTES, 0, TRAIT_NONE},
    {"bit", TYPE_BIT, 1, TRAIT_PADDED},
    {"\"bit\"", TYPE_BIT, 0, TRAIT_NONE},
    {"bit varying", TYPE_BIT, 0, TRAIT_NONE},
    {"date", TYPE_DATE, 0, TRAIT_UNBOUNDED},
    {"time without time zone", TYPE_TIME, 6, TRAIT_NONE},
    {"timestamp without time zone", TYPE_TIMESTAMP, 6, TRAIT_UNBOUNDED},
    {"timestamp with time zone", TYPE_INSTANT, 6, TRAIT_UNBOUNDED},
    {nullptr, TYPE_OTHER, 0, TRAIT_NO_NUL},
};

enum {
    AT_NAME,
    AT_TYPE,
    AT_COLLATION,
    AT_CATEGORY,
    AT_LABELS,
    AT_NOT_NULL,
    AT_HAS_DEFAULT,
    AT_GENERATED,
    AT_IDENTITY,
};

Column *postgresql_column(Arena *arena, const char *name, const char *type)
{
    return declaration_column(arena, name, type, declaration_look_up(known_types, declaration_bare(arena, type)));
}

static Column *read_column(Arena *arena, const Rows *rows, size_t row)
{
    Column *column = postgresql_column(arena, rows_text(rows, row, AT_NAME), rows_text(rows, row, AT_TYPE));
    const char *collation = rows_text(rows, row, AT_COLLATION);
    const char *labels = rows_text(rows, row, AT_LABELS);
    if (collation)
        column->declaration = arena_printf(arena, "%s COLLATE %s", column->type, collation);
    if (labels) {
        column->family = TYPE_ENUM;
        column->labels = declaration_labels(arena, labels);
    } else if (*rows_text(rows, row, AT_CATEGORY) == 'S') {
        column->family = TYPE_TEXT;
    }
    column->nullable = !rows_int(rows, row, AT_NOT_NULL);
    column->has_default = rows_int(rows, row, AT_HAS_DEFAULT);
    column->generated = rows_int(rows, row, AT_GENERATED);
    column->identity = rows_int(rows, row, AT_IDENTITY);
    return column;
}

GPtrArray *postgresql_columns(Session *session, Arena *arena, const char *attributes, Error **error)
{
    /* Each domain is followed down to its base. format_type() leaves out a schema that is on the search path. */
    g_autoptr(Rows) rows = session_query(
        session, error,
        WITHOUT_JIT
        "WITH RECURSIVE a (n, name, typid, typmod, collid, required, defaulted, computed, numbered) AS ((%s) UNION ALL"
        "  SELECT n, name, d.typbasetype, d.typtypmod, collid, required OR d.typnotnull,"
        "         defaulted OR d.typdefault IS NOT NULL, computed, numbered"
        "  FROM a JOIN pg_catalog.pg_type d ON d.oid = typid AND d.typtype = 'd') "
        "SELECT name,"
        "  CASE WHEN t.typnamespace <> 'pg_catalog'::regnamespace"
        "        AND pg_type_is_visible(CASE t.typcategory WHEN 'A' THEN t.typelem ELSE t.oid END)"
        "       THEN t.typnamespace::regnamespace || '.' ELSE '' END || format_type(typid, typmod),"
        "  (SELECT c.collnamespace::regnamespace || '.' || quote_ident(c.collname) FROM pg_catalog.pg_collation c"
        "   WHERE c.oid = collid AND c.oid <> t.typcollation),"
        "  t.typcategory::text,"
        "  (SELECT string_agg(quote_literal(e.enumlabel), ',' ORDER BY e.enumsortorder) FROM pg_catalog.pg_enum e"
        "   WHERE e.enumtypid = typid),"
        "  required::int, defaulted::int, computed::int, numbered::int "
        "FROM a, LATERAL (SELECT * FROM pg_catalog.pg_type WHERE oid = typid OFFSET 0) t "
        "WHERE t.typtype <> 'd' ORDER BY n",
        attributes);
    if (!rows)
        return nullptr;
    GPtrArray *columns = arena_list(arena);
    for (size_t row = 0; row < rows_count(rows); row++)
        g_ptr_array_add(columns, read_column(arena, rows, row));
    return columns;
}

void postgresql_modify(Arena *arena, Column *column, const char *type)
{
    const char *collation = column->declaration + strlen(column->type);
    *column = *postgresql_column(arena, column->name, type);
    column->declaration = arena_printf(arena, "%s%s", type, collation);
}

const char *postgresql_bare_type(Arena *arena, const Column *column)
{
    const char *bare = declaration_bare(arena, column->type);
    /* Without a length, these two have a length of 1. */
    const char *array = g_str_has_suffix(bare, "[]") ? "[]" : "";
    if (strcmp(bare, arena_printf(arena, "character%s", array)) == 0)
        return arena_printf(arena, "bpchar%s", array);
    if (strcmp(bare, arena_printf(arena, "bit%s", array)) == 0)
        return arena_printf(arena, "\"bit\"%s", array);
    return bare;
}
