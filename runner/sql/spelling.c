#include "sql/spelling.h"

#include <math.h>
#include <string.h>

const char *spell_float(double number, bool single, char text[FLOAT_TEXT_SIZE])
{
    static const char *const single_formats[] = {"%.6g", "%.7g", "%.8g", "%.9g", nullptr};
    static const char *const double_formats[] = {"%.15g", "%.16g", "%.17g", nullptr};
    number = single ? (float)number : number;
    if (!isfinite(number)) {
        g_strlcpy(text, isnan(number) ? "NaN" : number > 0 ? "Infinity" : "-Infinity", FLOAT_TEXT_SIZE);
        return text;
    }
    for (const char *const *format = single ? single_formats : double_formats; *format; format++) {
        const double again = g_ascii_strtod(g_ascii_formatd(text, FLOAT_TEXT_SIZE, *format, number), nullptr);
        if ((single ? (float)again : again) == number)
            break;
    }
    return text;
}

void spell_hex(GString *text, const char *bytes, size_t length)
{
    static const char digits[] = "0123456789abcdef";
    const size_t start = text->len;
    char *at = g_string_set_size(text, start + 2 * length)->str + start;
    for (size_t i = 0; i < length; i++) {
        *at++ = digits[(unsigned char)bytes[i] >> 4];
        *at++ = digits[bytes[i] & 0xF];
    }
}

bool unspell_hex(GString *bytes, const char *digits, size_t length)
{
    for (size_t i = 0; i + 1 < length; i += 2) {
        const int high = g_ascii_xdigit_value(digits[i]);
        const int low = g_ascii_xdigit_value(digits[i + 1]);
        if (high < 0 || low < 0)
            return false;
        g_string_append_c(bytes, (char)(high << 4 | low));
    }
    return length % 2 == 0;
}

bool is_spelled_integer(const char *text, size_t length)
{
    const bool negative = *text == '-';
    const char *digits = text + negative;
    const size_t count = length - negative;
    const char *limit = negative ? "9223372036854775808" : "9223372036854775807";
    for (size_t i = 0; i < count; i++) {
        if (!g_ascii_isdigit(digits[i]))
            return false;
    }
    if (count == 0 || (*digits == '0' && length > 1))
        return false;
    return count < strlen(limit) || (count == strlen(limit) && memcmp(digits, limit, count) <= 0);
}
