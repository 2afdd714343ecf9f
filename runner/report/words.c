#include "report/words.h"

#include "base/redact.h"
#include "base/text.h"

const char *words_plain(Arena *arena, const char *text)
{
    return text ? text_printable(arena, redact(arena, text)) : "";
}

static char *one_line(Arena *arena, const char *text)
{
    return g_strdelimit(arena_copy(arena, words_plain(arena, text)), "\n", ' ');
}

/* Where `text` has used up `*columns`, which then holds how many are left over. */
static const char *advance(const char *text, int *columns)
{
    for (; *text; text = g_utf8_next_char(text)) {
        const gunichar character = g_utf8_get_char(text);
        const int width = g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);
        if (width > *columns)
            break;
        *columns -= width;
    }
    return text;
}

const char *words_cut(Arena *arena, const char *text, int columns)
{
    const char *line = one_line(arena, text);
    int shorter = MAX(columns - 3, 0);
    return *advance(line, &columns) ? arena_printf(arena, "%.*s...", (int)(advance(line, &shorter) - line), line)
                                    : line;
}

const char *words_padded(Arena *arena, const char *text, int columns)
{
    const char *line = words_cut(arena, text, columns);
    advance(line, &columns);
    return arena_printf(arena, "%s%*s", line, columns, "");
}

void words_fold(Arena *arena, GPtrArray *lines, const char *lead, const char *text)
{
    const int indent = (int)strlen(lead);
    for (const char *rest = one_line(arena, text); *rest; lead = "") {
        int columns = SCREEN_COLUMNS - indent;
        const char *end = advance(rest, &columns), *blank = end;
        while (*end && blank > rest && *blank != ' ')
            blank--;
        end = blank > rest ? blank : end;
        g_ptr_array_add(lines, g_strchomp(arena_printf(arena, "%-*s%.*s", indent, lead, (int)(end - rest), rest)));
        rest = end + strspn(end, " ");
    }
}

const char *words_markup(Arena *arena, const char *text)
{
    g_autoptr(GString) allowed = g_string_new(words_plain(arena, text));
    /* XML has no way to write these two. */
    g_string_replace(allowed, "\xef\xbf\xbe", "\\ufffe", 0);
    g_string_replace(allowed, "\xef\xbf\xbf", "\\uffff", 0);
    return arena_keep(arena, g_markup_escape_text(allowed->str, -1), g_free);
}

const char *words_markdown(Arena *arena, const char *text)
{
    const char *line = g_strstrip(one_line(arena, text));
    const char *past_number = line + strspn(line, G_CSET_DIGITS);
    GString *escaped = g_string_new(nullptr);
    for (const char *at = line; *at; at++) {
        const bool is_inside_word = at > line && g_ascii_isalnum(at[-1]) && g_ascii_isalnum(at[1]);
        const bool begins_block = at == past_number && strchr(at == line ? "-+=" : ".)", *at);
        if (*at == '<')
            g_string_append(escaped, "&lt;");
        else
            g_string_append_printf(
                escaped, "%s%c",
                strchr("\\`*[]>&|#~$", *at) || (*at == '_' && !is_inside_word) || begins_block ? "\\" : "", *at);
    }
    return arena_keep(arena, g_string_free(escaped, false), g_free);
}

const char *words_fenced(Arena *arena, const char *language, const char *text)
{
    const char *plain = g_strchomp(arena_copy(arena, words_plain(arena, text))), *fence = "```";
    size_t longest = 0;
    for (const char *at = plain; (at = strchr(at, '`')); at += strspn(at, "`"))
        longest = MAX(longest, strspn(at, "`"));
    if (longest >= strlen(fence))
        fence = arena_keep(arena, g_strnfill(longest + 1, '`'), g_free);
    return arena_printf(arena, "%s%s\n%s\n%s", fence, language, plain, fence);
}

const char *words_shell(Arena *arena, const char *text)
{
    if (!strchr(text, '\n') && g_str_equal(text, text_printable(arena, text)))
        return text_shell_word(arena, text);
    g_autoptr(GString) format = g_string_new(nullptr);
    for (const char *at = redact(arena, text); *at; at++)
        g_string_append_printf(format, g_ascii_isalnum(*at) || strchr(" =_.,/", *at) ? "%c" : "\\%03o", (guchar)*at);
    return arena_printf(arena, "\"$(printf '%s')\"", format->str);
}

json_t *words_json(const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : nullptr;
    return valid ? json_string(valid) : json_null();
}

const char *words_rate(Arena *arena, double rate)
{
    return rate < 10 ? arena_printf(arena, "%.2g", rate) : text_count(arena, (int64_t)rate);
}

static char *format_time(int64_t moment, const char *format)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(moment / G_TIME_SPAN_SECOND);
    return time ? g_date_time_format(time, format) : g_strdup("?");
}

const char *words_time(Arena *arena, int64_t moment)
{
    return arena_keep(arena, format_time(moment, "%F %T"), g_free);
}

json_t *words_json_time(int64_t moment)
{
    g_autofree char *text = moment ? format_time(moment, "%FT%TZ") : nullptr;
    return words_json(text);
}
