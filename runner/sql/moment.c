#include "sql/moment.h"

#include <glib.h>
#include <string.h>
#include <time.h>

constexpr int MICROSECOND_DIGITS = 6;
constexpr int LARGEST_OFFSET_HOURS = 15;

static bool read_number(const char **at, int fewest, int most, int *number)
{
    int count = 0;
    for (*number = 0; count < most && g_ascii_isdigit((*at)[count]); count++)
        *number = *number * 10 + ((*at)[count] - '0');
    *at += count;
    return count >= fewest;
}

static bool skip(const char **at, char wanted)
{
    const bool found = **at == wanted;
    *at += found;
    return found;
}

const char *moment_read_fraction(const char *digits, Moment *moment)
{
    int count = 0;
    moment->microsecond = moment->fraction_digits = 0;
    for (int weight = 100000; g_ascii_isdigit(digits[count]); count++, weight /= 10) {
        moment->microsecond += (digits[count] - '0') * weight;
        moment->fraction_digits = digits[count] == '0' ? moment->fraction_digits : count + 1;
    }
    return digits + count;
}

static bool read_time(const char **at, Moment *moment)
{
    moment->has_time = true;
    if (!read_number(at, 1, 3, &moment->hour) || !skip(at, ':') || !read_number(at, 2, 2, &moment->minute))
        return false;
    if (skip(at, ':')) {
        if (!read_number(at, 2, 2, &moment->second))
            return false;
        if (**at == '.' && g_ascii_isdigit((*at)[1]))
            *at = moment_read_fraction(*at + 1, moment);
    }
    return moment->minute < 60 && moment->second < 60 && (moment->hour < 24 || !moment->has_date);
}

static bool read_offset(const char **at, Moment *moment)
{
    const char *sign = *at + (**at == ' ');
    if (*sign != 'Z' && *sign != '+' && *sign != '-')
        return true;
    moment->has_offset = true;
    *at = sign + 1;
    int parts[3] = {};
    if (*sign == 'Z')
        return true;
    if (!read_number(at, 2, 2, &parts[0]))
        return false;
    for (int i = 1; i < 3 && (skip(at, ':') || g_ascii_isdigit(**at)); i++) {
        if (!read_number(at, 2, 2, &parts[i]) || parts[i] >= 60)
            return false;
    }
    moment->offset = (*sign == '-' ? -1 : 1) * (parts[0] * 3600 + parts[1] * 60 + parts[2]);
    return parts[0] <= LARGEST_OFFSET_HOURS;
}

static bool read_date(const char **at, size_t digits, Moment *moment)
{
    moment->has_date = true;
    if (digits == 8)
        return read_number(at, 4, 4, &moment->year) && read_number(at, 2, 2, &moment->month) &&
               read_number(at, 2, 2, &moment->day);
    return read_number(at, 4, 7, &moment->year) && skip(at, '-') && read_number(at, 1, 2, &moment->month) &&
           skip(at, '-') && read_number(at, 1, 2, &moment->day);
}

static bool is_on_calendar(const Moment *moment)
{
    /* The calendar repeats every 400 years, and GLib knows none before the first. */
    const GDateYear like_year = (GDateYear)(moment->year % 400 + 400);
    return moment->month >= 1 && moment->month <= 12 && moment->day >= 1 &&
           moment->day <= g_date_get_days_in_month((GDateMonth)moment->month, like_year);
}

bool moment_parse(const char *text, size_t length, Moment *moment)
{
    *moment = (Moment){};
    const char *at = text;
    moment->negative = skip(&at, '-');
    size_t digits = 0;
    while (g_ascii_isdigit(at[digits]))
        digits++;
    if (at[digits] == ':')
        return read_time(&at, moment) && read_offset(&at, moment) && at == text + length;
    if (moment->negative || !read_date(&at, digits, moment) || moment->year == 0)
        return false;
    if ((*at == 'T' || *at == ' ') && g_ascii_isdigit(at[1])) {
        at++;
        if (!read_time(&at, moment) || !read_offset(&at, moment))
            return false;
    }
    if (strcmp(at, " BC") == 0) {
        moment->year = 1 - moment->year;
        at += strlen(" BC");
    }
    return at == text + length && is_on_calendar(moment);
}

/* Appends `lead`, unless it is zero, and at least `width` digits. printf would take most of an export's time. */
static char *put(char *at, char lead, int number, int width)
{
    if (lead)
        *at++ = lead;
    int digits = 1;
    for (int rest = number; rest >= 10; rest /= 10)
        digits++;
    width = MAX(width, digits);
    for (int i = width - 1; i >= 0; i--, number /= 10)
        at[i] = (char)('0' + number % 10);
    return at + width;
}

size_t moment_format(Moment moment, char text[MOMENT_TEXT_SIZE])
{
    if (moment.offset)
        moment_set_epoch(&moment, moment_epoch(&moment));
    char *at = text;
    if (moment.has_date) {
        at = put(at, 0, moment.year > 0 ? moment.year : 1 - moment.year, 4);
        at = put(put(at, '-', moment.month, 2), '-', moment.day, 2);
    }
    if (moment.has_time) {
        at = put(at, (char)(moment.has_date ? ' ' : moment.negative ? '-' : 0), moment.hour, 2);
        at = put(put(at, ':', moment.minute, 2), ':', moment.second, 2);
    }
    if (moment.has_time && moment.microsecond) {
        at = put(at, '.', moment.microsecond, MICROSECOND_DIGITS);
        while (at[-1] == '0')
            at--;
    }
    *at = '\0';
    if (moment.has_offset)
        at = g_stpcpy(at, "+00:00");
    if (moment.has_date && moment.year <= 0)
        at = g_stpcpy(at, " BC");
    return (size_t)(at - text);
}

int64_t moment_epoch(const Moment *moment)
{
    struct tm parts = {
        .tm_year = moment->year - 1900,
        .tm_mon = moment->month - 1,
        .tm_mday = moment->day,
        .tm_hour = moment->hour,
        .tm_min = moment->minute,
        .tm_sec = moment->second,
    };
    return timegm(&parts) - moment->offset;
}

void moment_set_epoch(Moment *moment, int64_t seconds)
{
    const time_t time = seconds;
    struct tm parts;
    gmtime_r(&time, &parts);
    moment->has_date = moment->has_time = moment->has_offset = true;
    moment->year = parts.tm_year + 1900;
    moment->month = parts.tm_mon + 1;
    moment->day = parts.tm_mday;
    moment->hour = parts.tm_hour;
    moment->minute = parts.tm_min;
    moment->second = parts.tm_sec;
    moment->offset = 0;
}
