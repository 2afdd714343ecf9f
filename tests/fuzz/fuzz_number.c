/* Whatever is taken for a number is written as a plain numeral with the same digits. */
#include "text_target.h"
#include "textfile/number.h"

static char *digits_of(const char *text)
{
    GString *digits = g_string_new(nullptr);
    for (; *text; text++) {
        if (g_ascii_isdigit(*text) && (digits->len || *text != '0'))
            g_string_append_c(digits, *text);
    }
    return g_string_free(digits, false);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    Number number;
    if (!number_scan(text, &number))
        return 0;
    g_autoptr(GString) plain = g_string_new(nullptr);
    number_write(&number, number.mark == ',' ? ',' : '.', plain);
    g_assert(!number.plain || strcmp(text, plain->str) == 0);
    char *end = nullptr;
    g_ascii_strtod(plain->str, &end);
    g_autofree char *before = digits_of(text);
    g_autofree char *after = digits_of(plain->str);
    g_assert(!*end && strcmp(before, after) == 0);
    return 0;
}
