#include "textfile/number.h"

#include <string.h>

constexpr int GROUP_DIGITS = 3;

static bool skip(const char **at, const char *text)
{
    if (**at != *text || strncmp(*at, text, strlen(text)) != 0)
        return false;
    *at += strlen(text);
    return true;
}

static size_t skip_digits(const char **at)
{
    const char *start = *at;
    while (g_ascii_isdigit(**at))
        (*at)++;
    return (size_t)(*at - start);
}

/* A space, a no-break space, a narrow one or a thin one. */
static bool skip_space(const char **at)
{
    return skip(at, " ") || skip(at, "\u00A0") || skip(at, "\u202F") || skip(at, "\u2009");
}

static void skip_spaces(const char **at)
{
    while (skip_space(at))
        continue;
}

static bool skip_minus(const char **at)
{
    return skip(at, "-") || skip(at, "\u2212");
}

/* Gives '.', ',', or ' ' for any mark that can only separate thousands, if a digit follows; else 0. */
static char skip_mark(const char **at)
{
    const char *after = *at;
    char mark = *after;
    if (mark == '.' || mark == ',')
        after++;
    else if (skip_space(&after) || skip(&after, "'") || skip(&after, "\u2019"))
        mark = ' ';
    else
        return 0;
    if (!g_ascii_isdigit(*after))
        return 0;
    *at = after;
    return mark;
}

static char other_mark(char mark)
{
    return mark == '.' ? ',' : '.';
}

/* Thousands come in threes after a first group without a leading zero; in India, in twos before the last three. */
static bool scan_digits(const char **at, Number *number)
{
    const size_t first = skip_digits(at);
    const bool may_group = first >= 1 && first <= GROUP_DIGITS && *number->digits != '0';
    const char grouping = skip_mark(at);
    if (!grouping)
        return first > 0;
    size_t last = skip_digits(at);
    char mark = skip_mark(at);
    if (!mark && grouping != ' ') {
        number->mark = grouping;
        number->ambiguous = may_group && last == GROUP_DIGITS;
        number->plain &= grouping == '.' && first > 0;
        return true;
    }
    number->plain = false;
    for (const size_t inner = last; mark == grouping; mark = skip_mark(at)) {
        if (last != inner || (inner != GROUP_DIGITS && inner != 2))
            return false;
        last = skip_digits(at);
    }
    if (!may_group || last != GROUP_DIGITS || mark == ' ')
        return false;
    skip_digits(at);
    number->mark = (char)(mark || grouping == ' ' ? mark : other_mark(grouping));
    return true;
}

static void scan_exponent(const char **at, Number *number)
{
    number->exponent = *at;
    if (**at == 'e' || **at == 'E') {
        const char *after = *at + 1;
        after += *after == '+' || *after == '-';
        if (skip_digits(&after)) {
            *at = after;
            number->ambiguous = false;
        }
    }
    number->exponent_end = *at;
}

bool number_scan(const char *text, Number *number)
{
    const char *at = text;
    skip_spaces(&at);
    const bool bracketed = skip(&at, "(");
    *number = (Number){.negative = bracketed || skip_minus(&at)};
    const bool has_sign = number->negative || skip(&at, "+");
    skip_spaces(&at);
    number->digits = at;
    number->plain = at == text + (*text == '-');
    if (!scan_digits(&at, number))
        return false;
    number->digits_end = at;
    scan_exponent(&at, number);
    if (!*at)
        return !bracketed;
    number->plain = false;
    skip_spaces(&at);
    if (bracketed && !skip(&at, ")"))
        return false;
    if (!has_sign)
        number->negative = skip_minus(&at);
    return !*at;
}

void number_write(const Number *number, char decimal, GString *out)
{
    if (number->negative)
        g_string_append_c(out, '-');
    if (*number->digits == decimal)
        g_string_append_c(out, '0');
    for (const char *at = number->digits; at < number->digits_end; at++) {
        if (g_ascii_isdigit(*at))
            g_string_append_c(out, *at);
        else if (*at == decimal)
            g_string_append_c(out, '.');
    }
    g_string_append_len(out, number->exponent, number->exponent_end - number->exponent);
}
