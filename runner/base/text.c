#include "base/text.h"

#include <inttypes.h>

constexpr int MINUTE = 60;
constexpr int HOUR = 3600;
constexpr int DAY = 86400;
constexpr int LONGEST_COMPARED_NAME = 128;

const char *text_count(Arena *arena, int64_t count)
{
    GString *digits = g_string_new(arena_printf(arena, "%" PRId64, count));
    for (gssize at = (gssize)digits->len - 3; at > (count < 0); at -= 3)
        g_string_insert_c(digits, at, ',');
    return arena_keep(arena, g_string_free(digits, false), g_free);
}

const char *text_counted(Arena *arena, int64_t count, const char *noun)
{
    return arena_printf(arena, "%s %s%s", text_count(arena, count), noun, count == 1 ? "" : "s");
}

const char *text_duration(Arena *arena, double seconds)
{
    const int64_t whole = (int64_t)seconds;
    if (seconds < 10)
        return arena_printf(arena, "%.1f s", seconds);
    if (whole < 2L * MINUTE)
        return arena_printf(arena, "%" PRId64 " s", whole);
    if (whole < HOUR)
        return arena_printf(arena, "%" PRId64 " min", whole / MINUTE);
    if (whole < 2L * DAY)
        return arena_printf(arena, "%" PRId64 " h %02" PRId64 " min", whole / HOUR, whole % HOUR / MINUTE);
    return text_counted(arena, whole / DAY, "day");
}

bool text_parse_duration(const char *text, int64_t *seconds)
{
    static const char units[] = "smhd";
    static const int64_t unit_seconds[] = {1, MINUTE, HOUR, DAY};
    const size_t digits = strspn(text, "0123456789");
    const char *unit = text[digits] ? strchr(units, text[digits]) : nullptr;
    if (digits == 0 || digits > 9 || !unit || text[digits + 1])
        return false;
    *seconds = g_ascii_strtoll(text, nullptr, 10) * unit_seconds[unit - units];
    return true;
}

static bool reorders_text(gunichar character)
{
    return (character >= 0x202A && character <= 0x202E) || (character >= 0x2066 && character <= 0x2069);
}

const char *text_printable(Arena *arena, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *shown = g_string_new(nullptr);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        const gunichar character = g_utf8_get_char(at);
        if (character == '\t')
            g_string_append_c(shown, ' ');
        else if (character != '\n' && (g_unichar_iscntrl(character) || reorders_text(character)))
            g_string_append_printf(shown, character < 0x100 ? "\\x%02x" : "\\u%04x", character);
        else
            g_string_append_unichar(shown, character);
    }
    return arena_keep(arena, g_string_free(shown, false), g_free);
}

const char *text_line(Arena *arena, const char *text, size_t max_characters)
{
    char *line = g_strdelimit(arena_copy(arena, text_printable(arena, text)), "\n", ' ');
    if ((size_t)g_utf8_strlen(line, -1) <= max_characters)
        return line;
    *g_utf8_offset_to_pointer(line, (glong)MAX(max_characters, 3) - 3) = '\0';
    return arena_printf(arena, "%s...", line);
}

const char *text_of_value(Arena *arena, const Value *value)
{
    if (value->kind != VALUE_BYTES)
        return value->data ? arena_copy(arena, value->data) : "NULL";
    GString *hex = g_string_new("\\x");
    for (size_t i = 0; i < value->length; i++)
        g_string_append_printf(hex, "%02x", (unsigned char)value->data[i]);
    return arena_keep(arena, g_string_free(hex, false), g_free);
}

const char *text_shell_word(Arena *arena, const char *text)
{
    const bool plain = *text && !text[strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+=.,:/@%")];
    return plain ? text : arena_keep(arena, g_shell_quote(text), g_free);
}

/* Edit distance that ignores case and counts two swapped letters as one slip. */
static size_t count_slips(const char *a, size_t a_length, const char *b, size_t b_length)
{
    const size_t width = b_length + 1;
    g_autofree size_t *cost = g_new0(size_t, (a_length + 1) * width);
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            size_t *cell = &cost[i * width + j];
            if (i == 0 || j == 0) {
                *cell = i + j;
                continue;
            }
            const size_t replaced = *(cell - width - 1) + (g_ascii_tolower(a[i - 1]) != g_ascii_tolower(b[j - 1]));
            *cell = MIN(replaced, MIN(*(cell - width), *(cell - 1)) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                *cell = MIN(*cell, *(cell - 2 * width - 2) + 1);
        }
    }
    return cost[a_length * width + b_length];
}

const char *text_nearest(const char *name, const GPtrArray *candidates)
{
    const size_t length = strnlen(name, LONGEST_COMPARED_NAME);
    size_t fewest = length / 3 + 2;
    const char *nearest = nullptr;
    FOR_EACH (const char, candidate, candidates) {
        const size_t slips = count_slips(name, length, candidate, strnlen(candidate, LONGEST_COMPARED_NAME));
        if (slips < fewest && slips < length) {
            fewest = slips;
            nearest = candidate;
        }
    }
    return nearest;
}

bool text_suggest(Error **error, const char *name, const GPtrArray *candidates)
{
    const char *nearest = text_nearest(name, candidates);
    return nearest ? error_hint(error, "Did you mean \"%s\"?", nearest) : false;
}
