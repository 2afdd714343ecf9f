#include <inttypes.h>

#include "sql/declaration.h"
#include "sql/generic/generic.h"

static const struct {
    const char *names;
    KnownType known;
    bool is_sized; /* by a length, or by a precision and a scale */
} types[] = {
    {"tinyint", {"", TYPE_INTEGER, 8, TRAIT_NONE}, false},
    {"smallint|int2|smallserial", {"", TYPE_INTEGER, 16, TRAIT_NONE}, false},
    {"mediumint|int|int4|serial", {"", TYPE_INTEGER, 32, TRAIT_NONE}, false},
    {"integer|bigint|int8|bigserial", {"", TYPE_INTEGER, 64, TRAIT_NONE}, false},
    {"numeric|decimal|number", {"", TYPE_DECIMAL, 0, TRAIT_NONE}, true},
    {"real|float[48]?|double( precision)?", {"", TYPE_FLOAT, 64, TRAIT_NONE}, false},
    {"bool(ean)?", {"", TYPE_BOOLEAN, 0, TRAIT_NONE}, false},
    {"n?char|character|bpchar", {"", TYPE_TEXT, 1, TRAIT_PADDED}, true},
    {"n?varchar2?|char(acter)? varying", {"", TYPE_TEXT, 0, TRAIT_NONE}, true},
    {"(tiny|medium|long|n)?text|n?clob|long ?varchar", {"", TYPE_TEXT, 0, TRAIT_NONE}, false},
    {"uuid|uniqueidentifier", {"", TYPE_UUID, 0, TRAIT_NONE}, false},
    {"binary", {"", TYPE_BYTES, 1, TRAIT_PADDED}, true},
    {"varbinary", {"", TYPE_BYTES, 0, TRAIT_NONE}, true},
    {"(tiny|medium|long)?blob|bytea|long ?varbinary", {"", TYPE_BYTES, 0, TRAIT_NONE}, false},
    {"date", {"", TYPE_DATE, 0, TRAIT_NONE}, false},
    {"time", {"", TYPE_TIME, 6, TRAIT_NONE}, false},
    {"timestamp( without time zone)?|datetime2?", {"", TYPE_TIMESTAMP, 6, TRAIT_NONE}, false},
    {"timestamptz|timestamp with (local )?time zone|datetimeoffset", {"", TYPE_INSTANT, 6, TRAIT_NONE}, false},
    {".*", {"", TYPE_OTHER, 0, TRAIT_NONE}, false},
};

static size_t look_up(Arena *arena, const char *type)
{
    const char *bare = declaration_bare(arena, type);
    size_t place = 0;
    while (!g_regex_match_simple(arena_printf(arena, "^(%s)( unsigned)? *$", types[place].names), bare,
                                 G_REGEX_CASELESS | G_REGEX_DOTALL | G_REGEX_RAW, 0))
        place++;
    return place;
}

Column *generic_declared(Arena *arena, const char *name, const char *type)
{
    Column *column = declaration_column(arena, name, type, &types[look_up(arena, type)].known);
    column->is_unsigned = g_regex_match_simple(" unsigned", type, G_REGEX_CASELESS | G_REGEX_RAW, 0);
    return column;
}

Column *generic_column(Arena *arena, const char *name, const char *type, int64_t size, int64_t digits)
{
    const size_t place = look_up(arena, type);
    const TypeFamily family = types[place].known.family;
    const int word = (int)strcspn(type, " ");
    if (strchr(type, '('))
        return generic_declared(arena, name, type);
    if (family == TYPE_INTEGER && g_str_has_suffix(type, "serial")) /* which would number a copy too */
        type = "BIGINT";
    else if (family == TYPE_DECIMAL && size > 0 && digits >= 0)
        type = arena_printf(arena, "%.*s(%" PRId64 ",%" PRId64 ")", word, type, size, digits);
    else if (family != TYPE_DECIMAL && types[place].is_sized && size > 0)
        type = arena_printf(arena, "%s(%" PRId64 ")", type, size);
    else if (family == TYPE_TIME || family == TYPE_TIMESTAMP) /* drivers differ on whether they report its digits */
        type = arena_printf(arena, "%.*s(%" PRId64 ")%s", word, type, MAX(digits, 6), type + word);
    return generic_declared(arena, name, type);
}
