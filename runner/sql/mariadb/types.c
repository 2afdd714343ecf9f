#include "sql/mariadb/types.h"

#include "sql/declaration.h"

static const KnownType known_types[] = {
    {"tinyint", TYPE_INTEGER, 8, TRAIT_NONE},
    {"smallint", TYPE_INTEGER, 16, TRAIT_NONE},
    {"mediumint", TYPE_INTEGER, 24, TRAIT_NONE},
    {"int", TYPE_INTEGER, 32, TRAIT_NONE},
    {"bigint", TYPE_INTEGER, 64, TRAIT_NONE},
    {"year", TYPE_INTEGER, 16, TRAIT_YEAR},
    {"decimal", TYPE_DECIMAL, 10, TRAIT_NONE},
    {"float", TYPE_FLOAT, 32, TRAIT_NONE},
    {"double", TYPE_FLOAT, 64, TRAIT_NONE},
    {"char", TYPE_TEXT, 1, TRAIT_PADDED},
    {"varchar", TYPE_TEXT, 0, TRAIT_NONE},
    {"tinytext", TYPE_TEXT, 0xFF, TRAIT_BYTE_LIMIT},
    {"text", TYPE_TEXT, 0xFFFF, TRAIT_BYTE_LIMIT},
    {"mediumtext", TYPE_TEXT, 0xFFFFFF, TRAIT_BYTE_LIMIT},
    {"longtext", TYPE_TEXT, 0xFFFFFFFF, TRAIT_BYTE_LIMIT},
    {"enum", TYPE_ENUM, 0, TRAIT_NONE},
    {"uuid", TYPE_UUID, 0, TRAIT_NONE},
    {"binary", TYPE_BYTES, 1, TRAIT_PADDED},
    {"varbinary", TYPE_BYTES, 0, TRAIT_NONE},
    {"tinyblob", TYPE_BYTES, 0xFF, TRAIT_NONE},
    {"blob", TYPE_BYTES, 0xFFFF, TRAIT_NONE},
    {"mediumblob", TYPE_BYTES, 0xFFFFFF, TRAIT_NONE},
    {"longblob", TYPE_BYTES, 0xFFFFFFFF, TRAIT_NONE},
    {"geometry", TYPE_BYTES, 0, TRAIT_NONE},
    {"point", TYPE_BYTES, 0, TRAIT_NONE},
    {"linestring", TYPE_BYTES, 0, TRAIT_NONE},
    {"polygon", TYPE_BYTES, 0, TRAIT_NONE},
    {"multipoint", TYPE_BYTES, 0, TRAIT_NONE},
    {"multilinestring", TYPE_BYTES, 0, TRAIT_NONE},
    {"multipolygon", TYPE_BYTES, 0, TRAIT_NONE},
    {"geometrycollection", TYPE_BYTES, 0, TRAIT_NONE},
    {"geomcollection", TYPE_BYTES, 0, TRAIT_NONE},
    {"bit", TYPE_BIT, 1, TRAIT_PADDED},
    {"date", TYPE_DATE, 0, TRAIT_ZERO_DATE},
    {"time", TYPE_TIME, 0, TRAIT_DURATION},
    {"datetime", TYPE_TIMESTAMP, 0, TRAIT_ZERO_DATE},
    {"timestamp", TYPE_INSTANT, 0, TRAIT_ZERO_DATE},
    {nullptr, TYPE_OTHER, 0, TRAIT_NONE},
};

/* The answer of SHOW FULL COLUMNS. */
constexpr int SHOWN_NAME = 0;
constexpr int SHOWN_TYPE = 1;
constexpr int SHOWN_COLLATION = 2;
constexpr int SHOWN_NULL = 3;
constexpr int SHOWN_DEFAULT = 5;
constexpr int SHOWN_EXTRA = 6;

Column *mariadb_column(Arena *arena, const char *name, const char *type, const char *collation)
{
    /* A closing comment tells how the values are stored. */
    if (g_str_has_suffix(type, "*/"))
        type = arena_printf(arena, "%.*s", (int)(g_strrstr(type, " /*") - type), type);
    const char *word = arena_printf(arena, "%.*s", (int)strcspn(type, "( "), type);
    Column *column = declaration_column(arena, name, type, declaration_look_up(known_types, word));
    if (column->family == TYPE_ENUM)
        column->labels = declaration_labels(arena, type);
    else if (column->family != TYPE_OTHER)
        column->is_unsigned = strstr(type, " unsigned");
    if (g_str_has_prefix(type, "tinyint(1)"))
        column->traits |= TRAIT_TRUTH;

    if (column->family == TYPE_INSTANT) {
        column->declaration = arena_printf(arena, "%s NULL", type);
    } else if (collation) {
        column->declaration = arena_printf(arena, "%s CHARACTER SET %.*s COLLATE %s", type,
                                           (int)strcspn(collation, "_"), collation, collation);
        /* Only UTF-8's bytes can be counted here. In other sets a character takes at least one. */
        if (!g_str_has_prefix(collation, "utf8"))
            column->traits &= ~TRAIT_BYTE_LIMIT;
    }
    return column;
}

GPtrArray *mariadb_columns(Session *session, Arena *arena, const char *table, Error **error)
{
    g_autoptr(Rows) rows = session_query(session, error, "SHOW FULL COLUMNS FROM %s", table);
    if (!rows)
        return nullptr;
    GPtrArray *columns = arena_list(arena);
    for (size_t row = 0; row < rows_count(rows); row++) {
        Column *column = mariadb_column(arena, rows_text(rows, row, SHOWN_NAME), rows_text(rows, row, SHOWN_TYPE),
                                        rows_text(rows, row, SHOWN_COLLATION));
        const char *extra = rows_text(rows, row, SHOWN_EXTRA) ? rows_text(rows, row, SHOWN_EXTRA) : "";
        column->nullable = strcmp(rows_text(rows, row, SHOWN_NULL), "YES") == 0;
        column->has_default = rows_text(rows, row, SHOWN_DEFAULT);
        column->generated = strstr(extra, "VIRTUAL GENERATED") || strstr(extra, "STORED GENERATED");
        column->identity = strstr(extra, "auto_increment");
        column->auto_updated = strstr(extra, "on update");
        g_ptr_array_add(columns, column);
    }
    return columns;
}
