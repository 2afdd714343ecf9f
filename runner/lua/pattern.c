#include "lua/pattern.h"

#include <string.h>

#include "lua/sandbox.h"

constexpr int MAX_CAPTURES = 32;
constexpr int MAX_DEPTH = 250; /* Lua gives up before this */
constexpr int STEPS_BETWEEN_CHECKS = 20000;

typedef struct {
    const char *start, *end; /* `end` is NULL while it is open */
} Capture;

typedef struct {
    lua_State *lua;
    const char *subject, *subject_end, *pattern_end;
    Capture captures[MAX_CAPTURES];
    int capture_count, depth;
    size_t steps;
    bool malformed;
} Walk;

static const char *walk_from(Walk *walk, const char *text, const char *item);

static void count_steps(Walk *walk, size_t steps)
{
    walk->steps += steps;
    if (walk->steps >= STEPS_BETWEEN_CHECKS) {
        walk->steps = 0;
        sandbox_check_time(walk->lua);
    }
}

static const char *give_up(Walk *walk)
{
    walk->malformed = true;
    return nullptr;
}

static bool in_class(char character, char class)
{
    static const char names[] = "acdglpsuwx";
    static const guint16 traits[] = {G_ASCII_ALPHA, G_ASCII_CNTRL, G_ASCII_DIGIT, G_ASCII_GRAPH, G_ASCII_LOWER,
                                     G_ASCII_PUNCT, G_ASCII_SPACE, G_ASCII_UPPER, G_ASCII_ALNUM, G_ASCII_XDIGIT};
    const char *name = g_ascii_isalpha(class) ? strchr(names, g_ascii_tolower(class)) : nullptr;
    if (!name)
        return character == class;
    const bool has = (g_ascii_table[(guchar)character] & traits[name - names]) || (*name == 's' && character == '\v');
    return has != g_ascii_isupper(class);
}

/* Whether the item from `item` to `end`, such as `a`, `%d` or `[^a-z]`, stands for the character. */
static bool in_item(Walk *walk, char character, const char *item, const char *end)
{
    count_steps(walk, (size_t)(end - item));
    if (*item != '[')
        return *item == '%' ? in_class(character, item[1]) : *item == '.' || *item == character;
    const bool negated = item[1] == '^';
    bool found = false;
    for (const char *at = item + 1 + negated; at < end - 1 && !found; at++) {
        if (*at == '%') {
            found = in_class(character, *++at);
        } else if (at[1] == '-' && at + 3 < end) {
            found = (guchar)character >= (guchar)at[0] && (guchar)character <= (guchar)at[2];
            at += 2;
        } else {
            found = *at == character;
        }
    }
    return found != negated;
}

static const char *find_item_end(Walk *walk, const char *item)
{
    const char *last = item + (*item == '%');
    if (*item == '[') {
        const char *first = last = item + 1 + (item[1] == '^');
        while (last < walk->pattern_end && (last == first || *last != ']'))
            last += *last == '%' && last + 1 < walk->pattern_end ? 2 : 1;
    }
    return last < walk->pattern_end ? last + 1 : give_up(walk);
}

static const char *walk_capture(Walk *walk, const char *text, const char *item)
{
    if (*item == '(') {
        if (walk->capture_count == MAX_CAPTURES)
            return give_up(walk);
        walk->captures[walk->capture_count++] = (Capture){text, nullptr};
        const char *end = walk_from(walk, text, item + 1);
        walk->capture_count--;
        return end;
    }
    for (int i = walk->capture_count; i-- > 0;) {
        if (!walk->captures[i].end) {
            walk->captures[i].end = text;
            const char *end = walk_from(walk, text, item + 1);
            walk->captures[i].end = nullptr;
            return end;
        }
    }
    return give_up(walk);
}

static const char *walk_repetition(Walk *walk, const char *text, const char *item, const char *quantifier)
{
    const bool lazy = *quantifier == '-';
    const char *limit = *quantifier == '?' && text < walk->subject_end ? text + 1 : walk->subject_end, *at = text;
    while (!lazy && at < limit && in_item(walk, *at, item, quantifier))
        at++;
    if (*quantifier == '+' && at == text++)
        return nullptr;
    for (;; at += lazy ? 1 : -1) {
        const char *end = walk_from(walk, at, quantifier + 1);
        if (end || walk->malformed || (lazy ? at == limit || !in_item(walk, *at, item, quantifier) : at == text))
            return end;
    }
}

static const char *skip_balanced(Walk *walk, const char *text, const char *pair)
{
    if (text == walk->subject_end || *text != pair[0])
        return nullptr;
    for (ptrdiff_t open = 1; ++text < walk->subject_end;) {
        count_steps(walk, 1);
        open += *text == pair[1] ? -1 : *text == pair[0];
        if (open == 0)
            return text + 1;
    }
    return nullptr;
}

static const char *skip_literal(Walk *walk, const char *text, const char *literal, const char *literal_end)
{
    const size_t length = (size_t)(literal_end - literal);
    count_steps(walk, 1 + length / 16);
    return (size_t)(walk->subject_end - text) >= length && memcmp(text, literal, length) == 0 ? text + length : nullptr;
}

/* %b, %f and %1, which take no quantifier. Moves `*item` past it. */
static const char *skip_special(Walk *walk, const char *text, const char **item)
{
    const char kind = (*item)[1], *rest = *item + 2;
    if (kind == 'b') {
        if (walk->pattern_end - rest < 2)
            return give_up(walk);
        *item = rest + 2;
        return skip_balanced(walk, text, rest);
    }
    if (kind == 'f') {
        *item = *rest == '[' ? find_item_end(walk, rest) : give_up(walk);
        const char *before = text > walk->subject ? text - 1 : "";
        return *item && !in_item(walk, *before, rest, *item) && in_item(walk, *text, rest, *item) ? text : nullptr;
    }
    const int number = kind - '1';
    *item = rest;
    if (number < 0 || number >= walk->capture_count || !walk->captures[number].end)
        return give_up(walk);
    return skip_literal(walk, text, walk->captures[number].start, walk->captures[number].end);
}

static const char *walk_items(Walk *walk, const char *text, const char *item)
{
    while (text && item < walk->pattern_end) {
        if (*item == '(' || *item == ')')
            return walk_capture(walk, text, item);
        if (*item == '$' && item + 1 == walk->pattern_end)
            return text == walk->subject_end ? text : nullptr;
        if (*item == '%' && (item[1] == 'b' || item[1] == 'f' || g_ascii_isdigit(item[1]))) {
            text = skip_special(walk, text, &item);
            continue;
        }
        const char *end = find_item_end(walk, item);
        if (!end)
            return nullptr;
        const bool matches = text < walk->subject_end && in_item(walk, *text, item, end);
        const bool optional = *end == '*' || *end == '-' || *end == '?';
        if (matches && (optional || *end == '+'))
            return walk_repetition(walk, text, item, end);
        if (!optional)
            text = matches ? text + 1 : nullptr;
        item = end + optional;
    }
    return text;
}

/* Returns where the match ends, or NULL. */
static const char *walk_from(Walk *walk, const char *text, const char *item)
{
    count_steps(walk, 1);
    if (walk->depth == MAX_DEPTH)
        return give_up(walk);
    walk->depth++;
    const char *end = walk_items(walk, text, item);
    walk->depth--;
    return end;
}

void pattern_rehearse(lua_State *lua, const Pattern *search)
{
    const lua_Integer length = (lua_Integer)search->subject_length;
    const lua_Integer start = search->start < 0 ? length + search->start : search->start - 1;
    const bool plain = search->use == PATTERN_PLAIN;
    const bool anchored = !plain && search->use != PATTERN_GMATCH && *search->pattern == '^';
    Walk walk = {.lua = lua,
                 .subject = search->subject,
                 .subject_end = search->subject + length,
                 .pattern_end = search->pattern + search->pattern_length};
    const char *text = walk.subject + CLAMP(start, 0, length), *last_end = nullptr;

    for (lua_Integer matches = 0; matches < search->max_matches;) {
        const char *end = plain ? skip_literal(&walk, text, search->pattern, walk.pattern_end)
                                : walk_from(&walk, text, search->pattern + anchored);
        if (anchored || walk.malformed)
            return;
        if (end && end != last_end) {
            text = last_end = end;
            matches++;
        } else if (text++ == walk.subject_end) {
            return;
        }
    }
}
