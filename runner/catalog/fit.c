#include "catalog/fitting.h"

#include "base/text.h"
#include "sql/spelling.h"

constexpr int SHOWN_CHARACTERS = 60;

bool fitting_refuse(const Fitting *fitting, const char *sqlstate, const char *complaint)
{
    g_autoptr(Arena) arena = arena_new();
    Value start = *fitting->value;
    start.length = MIN(start.length, 4 * (SHOWN_CHARACTERS + 1));
    start.data = arena_keep(arena, g_memdup2(start.data, start.length + 1), g_free);
    ((char *)start.data)[start.length] = '\0';
    error_set(fitting->error, ERROR_DATA, "\"%s\" %s %s",
              text_line(arena, text_of_value(arena, &start), SHOWN_CHARACTERS), complaint,
              text_line(arena, fitting->column->type, SHOWN_CHARACTERS));
    if (fitting->error)
        g_strlcpy((*fitting->error)->sqlstate, sqlstate, sizeof(*fitting->error)->sqlstate);
    return false;
}

bool fitting_invalid(const Fitting *fitting)
{
    return fitting_refuse(fitting, "22018", "is not a valid");
}

bool fitting_accept(const Fitting *fitting, ValueKind kind, const char *text, size_t length)
{
    Value *value = fitting->value;
    if (length != value->length || memcmp(text, value->data, length) != 0)
        value->data = memcpy(arena_alloc(fitting->arena, length + 1), text, length);
    value->length = length;
    value->kind = kind;
    return true;
}

const char *fitting_truth(const Value *value)
{
    static const char *const words[] = {"0", "1", "f", "t", "false", "true", "n", "y", "no", "yes", "off", "on"};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (strlen(words[i]) == value->length && g_ascii_strcasecmp(words[i], value->data) == 0)
            return words[i % 2];
    }
    return nullptr;
}

static bool fit_boolean(const Fitting *fitting)
{
    const char *truth = fitting_truth(fitting->value);
    if (!truth)
        return fitting_invalid(fitting);
    *fitting->value = value_of(VALUE_BOOLEAN, truth);
    return true;
}

static bool is_too_long(const Column *column, size_t length)
{
    return column->length && length > (size_t)column->length;
}

static size_t count_characters(const char *text, size_t length)
{
    size_t count = 0;
    for (size_t i = 0; i < length; i++)
        count += (text[i] & 0xC0) != 0x80;
    return count;
}

static bool fit_text(const Fitting *fitting)
{
    const Column *column = fitting->column;
    Value *value = fitting->value;
    const char *end = value->data + value->length;
    for (const char *at = value->data; !g_utf8_validate_len(at, (size_t)(end - at), &at); at++) {
        if (*at)
            return fitting_refuse(fitting, "22021", "is not UTF-8, and cannot be stored as");
        if (column->traits & TRAIT_NO_NUL)
            return fitting_refuse(fitting, "22021", "holds a zero byte, and cannot be stored as");
    }
    value->kind = VALUE_TEXT;
    size_t length = value->length;
    if (!is_too_long(column, length))
        return true;
    while (column->traits & TRAIT_PADDED && length > 0 && value->data[length - 1] == ' ')
        length--;
    if (is_too_long(column, column->traits & TRAIT_BYTE_LIMIT ? length : count_characters(value->data, length)))
        return fitting_refuse(fitting, "22001", "is too long for");
    return fitting_accept(fitting, VALUE_TEXT, value->data, length);
}

static bool fit_enum(const Fitting *fitting)
{
    const GPtrArray *labels = fitting->column->labels;
    if (!labels)
        return fit_text(fitting);
    fitting->value->kind = VALUE_TEXT;
    FOR_EACH (const char, label, labels) {
        if (strlen(label) == fitting->value->length && strcmp(label, fitting->value->data) == 0)
            return true;
    }
    fitting_invalid(fitting);
    return text_suggest(fitting->error, fitting->value->data, labels);
}

/* Takes either case, with or without hyphens and braces. */
static bool fit_uuid(const Fitting *fitting)
{
    const Value *value = fitting->value;
    const bool braced = value->length > 2 && value->data[0] == '{' && value->data[value->length - 1] == '}';
    char text[] = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
    const char *at = value->data + braced;
    for (char *place = text; *place; place++) {
        if (*place == '-')
            at += *at == '-';
        else if (g_ascii_isxdigit(*at))
            *place = g_ascii_tolower(*at++);
        else
            return fitting_invalid(fitting);
    }
    if (at + braced != value->data + value->length)
        return fitting_invalid(fitting);
    return fitting_accept(fitting, VALUE_TEXT, text, strlen(text));
}

static bool fit_length(const Fitting *fitting)
{
    const Column *column = fitting->column;
    if (is_too_long(column, fitting->value->length))
        return fitting_refuse(fitting, "22001", "is too long for");
    if (column->traits & TRAIT_PADDED && fitting->value->length < (size_t)column->length)
        return fitting_refuse(fitting, "22026", "is too short for");
    return true;
}

static bool fit_bytes(const Fitting *fitting)
{
    Value *value = fitting->value;
    if (value->kind != VALUE_BYTES && g_str_has_prefix(value->data, "\\x")) {
        g_autoptr(GString) bytes = g_string_sized_new(value->length / 2);
        if (!unspell_hex(bytes, value->data + 2, value->length - 2))
            return fitting_invalid(fitting);
        fitting_accept(fitting, VALUE_BYTES, bytes->str, bytes->len);
    }
    /* A dynamic column keeps text as text. */
    if (!(fitting->column->traits & TRAIT_DYNAMIC))
        value->kind = VALUE_BYTES;
    return fit_length(fitting);
}

static bool fit_bits(const Fitting *fitting)
{
    Value *value = fitting->value;
    const char *truth = fitting->column->length == 1 ? fitting_truth(value) : nullptr;
    if (truth)
        *value = value_of(VALUE_TEXT, truth);
    if (strspn(value->data, "01") != value->length)
        return fitting_invalid(fitting);
    value->kind = VALUE_TEXT;
    return fit_length(fitting);
}

static bool fit_other(const Fitting *fitting)
{
    if (!(fitting->column->traits & TRAIT_DYNAMIC))
        return fit_text(fitting);
    return fitting->value->kind == VALUE_BYTES || fit_numeric_affinity(fitting);
}

bool fit_value(Arena *arena, const Column *column, Value *value, Error **error)
{
    const Fitting fitting = {arena, column, value, error};
    if (value->kind == VALUE_NULL)
        return true;
    switch (column->family) {
    case TYPE_INTEGER:
        return fit_integer(&fitting);
    case TYPE_DECIMAL:
        return fit_decimal(&fitting);
    case TYPE_FLOAT:
        return fit_float(&fitting);
    case TYPE_BOOLEAN:
        return fit_boolean(&fitting);
    case TYPE_TEXT:
        return fit_text(&fitting);
    case TYPE_ENUM:
        return fit_enum(&fitting);
    case TYPE_UUID:
        return fit_uuid(&fitting);
    case TYPE_BYTES:
        return fit_bytes(&fitting);
    case TYPE_BIT:
        return fit_bits(&fitting);
    case TYPE_DATE:
    case TYPE_TIME:
    case TYPE_TIMESTAMP:
    case TYPE_INSTANT:
        return fit_moment(&fitting);
    case TYPE_OTHER:
        return fit_other(&fitting);
    case TYPE_ANY:
        break;
    }
    return true;
}
