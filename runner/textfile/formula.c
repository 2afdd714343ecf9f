#include "textfile/formula.h"

#include <string.h>

/* A spreadsheet that expects another separator starts a new cell after these, whatever the quotes say. */
static bool ends_cell(char character)
{
    return character == ';' || character == '\t' || character == '\r' || character == '\n';
}

/* An apostrophe is itself protected, or a value that begins with one could not be told from a protected value. */
static bool needs_protection(const char *text, bool first)
{
    static const char *const full_width[] = {"＝", "＋", "－", "＠"};
    text += strspn(text, " \"");
    if (*text && strchr(first ? "=+-@'\t\r\n" : "=+-@'", *text))
        return true;
    for (size_t i = 0; i < G_N_ELEMENTS(full_width); i++) {
        if (strncmp(text, full_width[i], strlen(full_width[i])) == 0)
            return true;
    }
    return false;
}

void formula_protect(GString *out, const char *text)
{
    for (const char *at = text; *at; at++) {
        if ((at == text || ends_cell(at[-1])) && needs_protection(at, at == text))
            g_string_append_c(out, '\'');
        g_string_append_c(out, *at);
    }
}

size_t formula_restore(char *text)
{
    char *to = text;
    for (const char *at = text; *at; at++) {
        if (*at == '\'' && (to == text || ends_cell(to[-1])) && needs_protection(at + 1, to == text))
            at++;
        *to++ = *at;
    }
    *to = '\0';
    return (size_t)(to - text);
}
