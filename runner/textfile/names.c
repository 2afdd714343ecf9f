#include "textfile/names.h"

#include <string.h>

char *name_fold(const char *name)
{
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    g_autofree char *plain = g_utf8_normalize(valid, -1, G_NORMALIZE_NFKD);
    g_autofree char *lower = g_utf8_casefold(plain, -1);
    GString *folded = g_string_new(nullptr);
    for (const char *at = lower; *at; at = g_utf8_next_char(at)) {
        const gunichar character = g_utf8_get_char(at);
        if (g_unichar_isalnum(character) || g_unichar_ismark(character) ||
            g_unichar_type(character) == G_UNICODE_OTHER_SYMBOL)
            g_string_append_unichar(folded, character);
    }
    /* "#" and "%" are different names. */
    if (folded->len == 0)
        g_string_assign(folded, g_strstrip(lower));
    return g_string_free(folded, FALSE);
}

int name_find(const GPtrArray *names, const char *name)
{
    for (guint i = 0; i < names->len; i++) {
        if (strcmp(names->pdata[i], name) == 0)
            return (int)i;
    }
    g_autofree char *wanted = name_fold(name);
    int found = NAME_MISSING;
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *folded = name_fold(names->pdata[i]);
        if (strcmp(folded, wanted) == 0)
            found = found == NAME_MISSING ? (int)i : NAME_AMBIGUOUS;
    }
    return found;
}
