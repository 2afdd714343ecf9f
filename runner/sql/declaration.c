#include "sql/declaration.h"

#include <string.h>

const KnownType *declaration_look_up(const KnownType *types, const char *name)
{
    while (types->name && strcmp(types->name, name) != 0)
        types++;
    return types;
}

/* The opening parenthesis of one or two numbers, outside quotes; or NULL. */
static const char *find_modifiers(const char *type)
{
    bool quoted = false;
    for (const char *at = type; *at; at++) {
        quoted ^= *at == '"';
        if (*at == '(' && !quoted)
            return at[1 + strspn(at + 1, G_CSET_DIGITS ", +-")] == ')' ? at : nullptr;
    }
    return nullptr;
}

const char *declaration_bare(Arena *arena, const char *type)
{
    const char *open = find_modifiers(type);
    return open ? arena_printf(arena, "%.*s%s", (int)(open - type), type, strchr(open, ')') + 1) : type;
}

Column *declaration_column(Arena *arena, const char *name, const char *type, const KnownType *known)
{
    Column *column = arena_struct(arena, Column);
    column->name = arena_copy(arena, name);
    column->type = column->declaration = arena_copy(arena, type);
    column->family = known->family;
    column->traits = known->traits;
    column->scale = -1;
    column->nullable = true;

    const char *open = find_modifiers(type);
    const char *comma = open ? strchr(open, ',') : nullptr;
    const int64_t size = open ? g_ascii_strtoll(open + 1, nullptr, 10) : known->size;
    const int second = comma ? (int)g_ascii_strtoll(comma + 1, nullptr, 10) : 0;
    switch (known->family) {
    case TYPE_INTEGER:
        column->precision = (int)known->size;
        column->scale = 0;
        break;
    case TYPE_FLOAT:
        column->precision = (int)known->size;
        column->scale = comma ? second : -1;
        break;
    case TYPE_DECIMAL:
        column->precision = (int)size;
        column->scale = size ? second : -1;
        break;
    case TYPE_TIME:
    case TYPE_TIMESTAMP:
    case TYPE_INSTANT:
        column->scale = (int)size;
        break;
    case TYPE_TEXT:
    case TYPE_BYTES:
    case TYPE_BIT:
        column->length = MAX(size, 0);
        break;
    default:
        break;
    }
    return column;
}

static char unescaped(char letter)
{
    return (char)(letter == 'n' ? '\n' : letter == 'r' ? '\r' : letter);
}

GPtrArray *declaration_labels(Arena *arena, const char *list)
{
    GPtrArray *labels = arena_list(arena);
    g_autoptr(GString) label = g_string_new(nullptr);
    for (const char *at = strchr(list, '\''); at; at = *at ? strchr(at + 1, '\'') : nullptr) {
        g_string_truncate(label, 0);
        for (at++; *at && (*at != '\'' || at[1] == '\''); at++) {
            if ((*at == '\\' || *at == '\'') && at[1])
                g_string_append_c(label, unescaped(*++at));
            else
                g_string_append_c(label, *at);
        }
        g_ptr_array_add(labels, arena_copy(arena, label->str));
    }
    return labels;
}

#define NAME "(?:[\\p{L}_][\\p{L}\\p{N}_$]*+|\"[^\"\\\\[:cntrl:]]++\")"
#define ARGUMENT " *+(?:[+-]?\\w++|'(?:[^'\\\\[:cntrl:]]|'')*+') *+"
#define CLAUSE                                                                                                         \
    "(?i:not|null|default|primary|unique|key|check|references|constraint|generated|as|on|auto_increment|"              \
    "(?:big|small)?serial\\d?|invisible|comment|select|from|union)\\b"
#define WORDS "(?:(?!" CLAUSE ")" NAME "(?:\\." NAME ")? *+)"

bool declaration_is_type(const char *text)
{
    return g_utf8_validate(text, -1, nullptr) && g_regex_match_simple("^ *+" WORDS "++(?:\\(" ARGUMENT "(?:," ARGUMENT
                                                                      ")*+\\) *+)?(?:\\[\\d*\\] *+)*+" WORDS "*+\\z",
                                                                      text, 0, 0);
}
