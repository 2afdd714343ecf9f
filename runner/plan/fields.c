#include "plan/fields.h"

#include <math.h>

#include "base/decimal.h"
#include "base/text.h"
#include "plan/outline.h"

#define EXACT_FLOAT_LIMIT 1e15

constexpr int SHOWN_CHARACTERS = 60;

void field_refuse(Reader *reader, const char *hint, const char *format, ...)
{
    if (reader->error)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    error_set(&reader->error, ERROR_REFUSED, "%s", text_line(reader->arena, message, SIZE_MAX));
    if (hint)
        error_hint(&reader->error, "%s", text_line(reader->arena, hint, SIZE_MAX));
}

void field_expect(Reader *reader, const Node *node, const char *expected)
{
    if (!reader->error)
        field_refuse(reader, nullptr, "\"%s\" must be %s, not %s", node->path, expected,
                     text_line(reader->arena, tree_text(reader->arena, node), SHOWN_CHARACTERS));
}

void field_refuse_unknown(Reader *reader, const char *subject, const char *name, const GPtrArray *known)
{
    if (reader->error)
        return;
    field_refuse(reader, nullptr, "%s", subject);
    if (known->len > 0)
        error_hint(&reader->error, "The choices are: %s.", arena_join(reader->arena, known, ", "));
    text_suggest(&reader->error, name, known);
}

static bool is_map(const Node *node)
{
    return node->kind == NODE_MAP || (node->kind == NODE_LIST && node->items->len == 0);
}

bool field_is_record(Reader *reader, const Node *node, const char *const *names)
{
    if (!node)
        return false;
    if (!node->items) {
        field_expect(reader, node, arena_printf(reader->arena, "a table such as { %s = ... }", names[0]));
        return false;
    }
    GPtrArray *known = arena_list(reader->arena);
    for (const char *const *name = names; *name; name++)
        g_ptr_array_add(known, (char *)*name);
    FOR_EACH (const Node, item, node->items) {
        if (g_strv_contains(names, item->name))
            continue;
        const char *subject =
            g_str_has_suffix(item->path, "]")
                ? arena_printf(reader->arena, "%s has a value without a field's name: %s",
                               *node->path ? node->path : "the plan",
                               text_line(reader->arena, tree_text(reader->arena, item), SHOWN_CHARACTERS))
                : arena_printf(reader->arena, "unknown field \"%s\"", item->path);
        field_refuse_unknown(reader, subject, item->name, known);
        return false;
    }
    return true;
}

const Node *field_require(Reader *reader, const Node *record, const char *name)
{
    const Node *item = tree_get(record, name);
    if (!item)
        field_refuse(reader, nullptr, "\"%s\" needs \"%s\"", record->path, name);
    return item;
}

GPtrArray *field_entries(Reader *reader, const Node *node)
{
    bool named = node && is_map(node);
    for (guint i = 0; named && i < node->items->len; i++) {
        const Node *item = node->items->pdata[i];
        named = *item->name && item->path[strlen(node->path)] == '.';
    }
    if (node && !named)
        field_expect(reader, node, "a table of name = value");
    return named ? node->items : arena_list(reader->arena);
}

GPtrArray *field_items(Reader *reader, const Node *node)
{
    /* Positions sort first. */
    if (node && node->kind == NODE_MAP && ((const Node *)node->items->pdata[0])->path[strlen(node->path)] == '[')
        field_expect(reader, node, "a list without gaps or named fields");
    return tree_items(reader->arena, node);
}

const char *field_string(Reader *reader, const Node *node)
{
    if (tree_is(node, VALUE_TEXT))
        return node->value.data;
    if (node)
        field_expect(reader, node, tree_is(node, VALUE_BYTES) ? "UTF-8 text" : "a string");
    return nullptr;
}

const char *field_text(Reader *reader, const Node *node)
{
    const char *text = field_string(reader, node);
    if (text && !text[strspn(text, " \t\r\n")])
        field_refuse(reader, nullptr, "\"%s\" is empty", node->path);
    return text;
}

GPtrArray *field_texts(Reader *reader, const Node *node)
{
    GPtrArray *texts = arena_list(reader->arena), *items = field_items(reader, node);
    if (node && items->len == 0)
        field_refuse(reader, nullptr, "\"%s\" is empty", node->path);
    FOR_EACH (const Node, item, items) {
        const char *text = field_text(reader, item);
        if (text)
            g_ptr_array_add(texts, (char *)text);
    }
    return texts;
}

GPtrArray *field_names(Reader *reader, const Node *node)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *names = field_texts(reader, node);
    FOR_EACH (char, name, names) {
        if (!g_hash_table_add(seen, name))
            field_refuse(reader, nullptr, "\"%s\" lists \"%s\" twice", node->path, name);
    }
    return names;
}

GPtrArray *field_pairs(Reader *reader, const Node *node)
{
    GPtrArray *pairs = arena_list(reader->arena), *entries = field_entries(reader, node);
    FOR_EACH (const Node, entry, entries)
        plan_pairs_add(reader->arena, pairs, entry->name, field_text(reader, entry));
    return pairs;
}

bool field_flag(Reader *reader, const Node *node, bool absent)
{
    if (node && !tree_is(node, VALUE_BOOLEAN))
        field_expect(reader, node, "true or false");
    return node ? tree_is_true(node) : absent;
}

static double number_of(const Node *node)
{
    const bool is_number = tree_is(node, VALUE_INTEGER) || tree_is(node, VALUE_FLOAT) || tree_is(node, VALUE_DECIMAL);
    return is_number ? g_ascii_strtod(node->value.data, nullptr) : NAN;
}

int64_t field_integer(Reader *reader, const Node *node, int64_t least, int64_t most, int64_t absent)
{
    if (!node)
        return absent;
    const double number = number_of(node);
    if (tree_is(node, VALUE_INTEGER) || (number == trunc(number) && fabs(number) <= EXACT_FLOAT_LIMIT)) {
        const int64_t integer =
            tree_is(node, VALUE_INTEGER) ? g_ascii_strtoll(node->value.data, nullptr, 10) : (int64_t)number;
        if (integer >= least && integer <= most)
            return integer;
    }
    Arena *arena = reader->arena;
    field_expect(reader, node,
                 most == INT64_MAX ? arena_printf(arena, "a whole number of at least %s", text_count(arena, least))
                                   : arena_printf(arena, "a whole number from %s to %s", text_count(arena, least),
                                                  text_count(arena, most)));
    return absent;
}

double field_number(Reader *reader, const Node *node)
{
    if (!node)
        return 0;
    const double number = number_of(node);
    if (isfinite(number) && number >= 0)
        return number;
    field_expect(reader, node, "a number that is not negative");
    return 0;
}

static Value exact_float(Reader *reader, const Node *node)
{
    const double number = number_of(node);
    char text[DECIMAL_TEXT_SIZE] = "";
    Decimal exact;
    /* 5.0 keeps a decimal place, or SQL would divide by it as by an integer. */
    if (decimal_from_double(number, &exact) && decimal_round(&exact, MAX(exact.scale, 1)))
        decimal_format(&exact, text);
    if (!*text || g_ascii_strtod(text, nullptr) != number || fabs(number) >= EXACT_FLOAT_LIMIT ||
        outline_rounds_to(plan_text_own(reader->plan->text)->text, number))
        field_refuse(reader, "Write its digits in quotes, or use decimal(\"...\").",
                     "\"%s\" is not exact: a Lua float keeps %d digits, and this one reads %s", node->path,
                     DECIMAL_FLOAT_DIGITS, node->value.data);
    return value_of(VALUE_DECIMAL, arena_copy(reader->arena, text));
}

Value field_exact_value(Reader *reader, const Node *node, const char *expected)
{
    if (node->kind != NODE_VALUE || tree_is(node, VALUE_BYTES))
        field_expect(reader, node, tree_is(node, VALUE_BYTES) ? "UTF-8 text" : expected);
    return tree_is(node, VALUE_FLOAT) && !reader->error ? exact_float(reader, node) : node->value;
}

void field_check_placeholder(Reader *reader, const Node *node)
{
    g_autofree char *lower = g_ascii_strdown(node->name, -1);
    if (g_ascii_isdigit(*lower) || lower[strspn(lower, G_CSET_a_2_z G_CSET_DIGITS "_")])
        field_refuse(reader, "Use letters, digits and underscores, and start with a letter.",
                     "\"%s\" is not a name that SQL can use as :name", node->path);
    if (g_strv_contains(NAMES("batch", "before", "after"), lower))
        field_refuse(reader, "Choose another name.", "\"%s\" has a reserved name: :%s is a relation", node->path,
                     lower);
}
