#include "ledger/serial.h"

#include <inttypes.h>

#include "base/text.h"
#include "odbc/bind.h"

constexpr int LONGEST_FORMAT = 80;
constexpr int MOST_DIGITS = 18;

static bool refuse(Arena *arena, const char *format, const char *fault, Error **error)
{
    error_set(error, ERROR_REFUSED, "format \"%s\" %s", text_line(arena, format, LONGEST_FORMAT), fault);
    return error_hint(error, "Write it as CM%%y-%%05n: %%n is the number, %%05n the same in five digits, %%Y or %%y "
                             "the year, %%m the month and %%%% a percent sign.");
}

/* Returns the length of the %n or %05n at `at`, or 0. */
static size_t read_number(const char *at, int *width)
{
    const size_t digits = strspn(at + 1, G_CSET_DIGITS);
    if (at[digits + 1] != 'n' || (digits && at[1] != '0') || digits > 3)
        return 0;
    *width = (int)g_ascii_strtoll(at + 1, nullptr, 10);
    return digits + 2;
}

static bool append_field(GString *text, char letter, int year, int month)
{
    if (letter == 'Y')
        g_string_append_printf(text, "%04d", year);
    else if (letter == 'y' || letter == 'm')
        g_string_append_printf(text, "%02d", letter == 'y' ? year % 100 : month);
    else if (letter == '%')
        g_string_append_c(text, '%');
    else
        return false;
    return true;
}

bool serial_parse(Arena *arena, const char *format, int year, int month, Serial *serial, Error **error)
{
    if (strchr(format, '\n') || !g_str_equal(text_printable(arena, format), format))
        return refuse(arena, format, "holds a control character, or is not UTF-8", error);
    if (g_utf8_strlen(format, -1) > LONGEST_FORMAT)
        return refuse(arena, format, arena_printf(arena, "is longer than %d characters", LONGEST_FORMAT), error);
    *serial = (Serial){};
    g_autoptr(GString) text = g_string_new(nullptr);
    for (const char *at = format; *at;) {
        const size_t number = *at == '%' ? read_number(at, &serial->width) : 0;
        if (*at != '%') {
            g_string_append_c(text, *at++);
        } else if (number && serial->prefix) {
            return refuse(arena, format, "has the number twice", error);
        } else if (number) {
            serial->prefix = arena_copy(arena, text->str);
            g_string_truncate(text, 0);
            at += number;
        } else if (append_field(text, at[1], year, month)) {
            serial->has_year = serial->has_year || g_ascii_tolower(at[1]) == 'y';
            at += 2;
        } else {
            return refuse(arena, format, "has an unknown field", error);
        }
    }
    serial->suffix = arena_copy(arena, text->str);
    if (serial->width > MOST_DIGITS)
        return refuse(arena, format, arena_printf(arena, "has more than %d digits", MOST_DIGITS), error);
    return serial->prefix || refuse(arena, format, "has no %n, so every number would read the same", error);
}

int64_t serial_limit(const Serial *serial)
{
    int64_t bound = 1;
    for (int digit = 0; digit < (serial->width ? serial->width : MOST_DIGITS); digit++)
        bound *= 10;
    return bound - 1;
}

const char *serial_spell(const Serial *serial, Arena *arena, int64_t number)
{
    return arena_printf(arena, "%s%0*" PRId64 "%s", serial->prefix, serial->width, number, serial->suffix);
}

/* Databases agree on neither concatenation nor padding. A tab marks the digits' place, and a leading 1 that is cut off
 * again keeps their zeros. */
const char *serial_sql(const Serial *serial, Arena *arena, const char *number)
{
    return arena_printf(arena, "REPLACE(%s, %s, SUBSTR(CAST(%s + %" PRId64 " AS CHAR(20)), %d))",
                        bind_text(arena, arena_printf(arena, "%s\t%s", serial->prefix, serial->suffix)),
                        bind_text(arena, "\t"), number, serial->width ? serial_limit(serial) + 1 : 0,
                        serial->width ? 2 : 1);
}
