/* A token holds a letter for the value's kind, and then its bytes in hex. */
#include "odbc/bind.h"

const char *bind_value(Arena *arena, const Value *value)
{
    static const char digits[] = "0123456789abcdef";
    char *token = arena_alloc(arena, 2 * value->length + 4);
    char *at = token;
    *at++ = BIND_OPEN;
    *at++ = (char)('g' + value->kind);
    for (size_t i = 0; i < value->length; i++) {
        *at++ = digits[(unsigned char)value->data[i] >> 4];
        *at++ = digits[value->data[i] & 15];
    }
    *at = BIND_CLOSE;
    return token;
}

const char *bind_text(Arena *arena, const char *text)
{
    const Value value = value_of(VALUE_TEXT, text);
    return bind_value(arena, &value);
}

static int digit_value(char digit)
{
    return digit <= '9' ? digit - '0' : digit - 'a' + 10;
}

/* The end of the token that starts at `open`, or NULL if that byte belongs to something else, such as a name. */
static const char *token_end(const char *open)
{
    if (open[1] < 'g' || open[1] > 'g' + VALUE_BYTES)
        return nullptr;
    const char *close = open + 2 + strspn(open + 2, "0123456789abcdef");
    return *close == BIND_CLOSE ? close : nullptr;
}

static Value *read_token(Arena *arena, const char *open, const char *close)
{
    const size_t length = (size_t)(close - open - 2) / 2;
    Value *value = arena_alloc(arena, sizeof(Value) + length + 1);
    char *data = (char *)(value + 1);
    for (size_t i = 0; i < length; i++)
        data[i] = (char)(digit_value(open[2 + 2 * i]) << 4 | digit_value(open[3 + 2 * i]));
    value->kind = (ValueKind)(open[1] - 'g');
    value->data = value->kind == VALUE_NULL ? nullptr : data;
    value->length = length;
    return value;
}

void bind_split(Arena *arena, const char *sql, GPtrArray *pieces, GPtrArray *values)
{
    for (const char *open = strchr(sql, BIND_OPEN); open; open = strchr(open + 1, BIND_OPEN)) {
        const char *close = token_end(open);
        if (!close)
            continue;
        g_ptr_array_add(pieces, arena_keep(arena, g_strndup(sql, (size_t)(open - sql)), g_free));
        g_ptr_array_add(values, read_token(arena, open, close));
        open = close;
        sql = close + 1;
    }
    g_ptr_array_add(pieces, arena_copy(arena, sql));
}

static void append_literal(GString *text, const Value *value)
{
    if (value->kind == VALUE_NULL) {
        g_string_append(text, "NULL");
    } else if (value->kind == VALUE_BYTES) {
        g_string_append(text, "X'");
        for (size_t i = 0; i < value->length; i++)
            g_string_append_printf(text, "%02X", (unsigned char)value->data[i]);
        g_string_append_c(text, '\'');
    } else if (value->kind == VALUE_TEXT) {
        g_string_append_c(text, '\'');
        for (size_t i = 0; i < value->length; i++) {
            if (value->data[i] == '\'' || value->data[i] == '\0')
                g_string_append(text, value->data[i] ? "''" : "\\0");
            else
                g_string_append_c(text, value->data[i]);
        }
        g_string_append_c(text, '\'');
    } else {
        /* After a minus sign, a second one would start a comment. */
        const bool follows_minus = value->data[0] == '-' && text->len && text->str[text->len - 1] == '-';
        g_string_append_printf(text, "%s%s", follows_minus ? " " : "", value->data);
    }
}

const char *bind_display(Arena *arena, const char *sql)
{
    GPtrArray *pieces = arena_list(arena), *values = arena_list(arena);
    bind_split(arena, sql, pieces, values);
    GString *text = g_string_new(pieces->pdata[0]);
    for (guint i = 0; i < values->len; i++) {
        append_literal(text, values->pdata[i]);
        g_string_append(text, pieces->pdata[i + 1]);
    }
    return arena_keep(arena, g_string_free(text, false), g_free);
}
