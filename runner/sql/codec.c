#include "sql/codec.h"

#include <inttypes.h>

#include "sql/spelling.h"

const char *codec_query_of(Arena *arena, const Selection *selection)
{
    return arena_printf(arena, "SELECT %s %s", arena_join(arena, selection->expressions, ", "), selection->rest);
}

const char *codec_repeated(Arena *arena, const char *pattern, size_t count, const char *separator)
{
    g_auto(GStrv) pieces = g_strsplit(pattern, "#", -1);
    GPtrArray *items = arena_list(arena);
    for (size_t number = 1; number <= count; number++)
        g_ptr_array_add(items, arena_keep(arena, g_strjoinv(arena_printf(arena, "%zu", number), pieces), g_free));
    return arena_join(arena, items, separator);
}

const char *codec_numbered(Arena *arena, const char *pattern, size_t count)
{
    return codec_repeated(arena, pattern, count, ", ");
}

const char *codec_hex_literal(Arena *arena, const Value *value)
{
    GString *literal = g_string_new("X'");
    spell_hex(literal, value->data, value->length);
    return arena_keep(arena, g_string_free(g_string_append_c(literal, '\''), false), g_free);
}

const char *codec_inline(Arena *arena, const char *sql, const char *(*literal)(Arena *arena, const Value *value))
{
    GPtrArray *pieces = arena_list(arena);
    GPtrArray *values = arena_list(arena);
    bind_split(arena, sql, pieces, values);
    GString *inlined = g_string_new(pieces->pdata[0]);
    for (guint i = 0; i < values->len; i++) {
        const Value *value = values->pdata[i];
        const bool integral = value->kind == VALUE_INTEGER || value->kind == VALUE_BOOLEAN;
        const char *spelled = value->kind == VALUE_NULL    ? "NULL"
                              : value->kind == VALUE_BYTES ? codec_hex_literal(arena, value)
                              : integral && is_spelled_integer(value->data, value->length) ? value->data
                                                                                           : literal(arena, value);
        g_string_append_printf(inlined, " %s %s", spelled, (const char *)pieces->pdata[i + 1]);
    }
    return arena_keep(arena, g_string_free(inlined, false), g_free);
}

const char *codec_sized(Arena *arena, const char *type, const Column *column)
{
    if (column->family != TYPE_DECIMAL)
        return column->length ? arena_printf(arena, "%s(%" PRId64 ")", type, column->length) : type;
    if (!column->precision)
        return type;
    const int scale = MAX(column->scale, 0);
    return arena_printf(arena, "%s(%d,%d)", type, MAX(column->precision - column->scale, 0) + scale, scale);
}

int codec_signed_bits(const Column *column)
{
    return column->precision + column->is_unsigned;
}

Rows *codec_arguments(size_t width)
{
    Rows *rows = rows_new();
    for (size_t i = 0; i < width; i++)
        rows_add_column(rows, "");
    return rows;
}
