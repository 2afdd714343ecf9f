#include "textfile/date.h"

#include <string.h>

constexpr int CENTURY_PIVOT = 69; /* as in POSIX: 69 is 1969, and 68 is 2068 */
constexpr int MOST_FRACTION_DIGITS = 12;

typedef struct {
    int year, month, day;
} Day;

bool date_format_parse(const char *text, DateFormat *format, Error **error)
{
    *format = (DateFormat){ORDER_UNKNOWN, false};
    if (!text)
        return true;
    char letters[4] = "";
    size_t count = 0;
    format->compact = true;
    for (const char *at = text; *at && count < 3; at++) {
        const char letter = (char)(g_ascii_tolower(*at) == 'b' ? 'm' : g_ascii_tolower(*at));
        if (strchr("dmy", letter) && !strchr(letters, letter))
            letters[count++] = letter;
        format->compact &= g_ascii_isalpha(letter) || letter == '%';
    }
    format->compact &= strlen(text) > 3;
    static const char *const orders[] = {
        [ORDER_DAY_FIRST] = "dmy", [ORDER_MONTH_FIRST] = "mdy", [ORDER_YEAR_FIRST] = "ymd"};
    for (format->order = ORDER_DAY_FIRST; format->order <= ORDER_YEAR_FIRST; format->order++) {
        if (strcmp(letters, orders[format->order]) == 0)
            return true;
    }
    error_set(error, ERROR_REFUSED, "`date_format` \"%s\" does not give a known order of day, month and year", text);
    return error_hint(error, "Write it like DD/MM/YYYY, MM/DD/YYYY or YY-MM-DD.");
}

/* In `shape`, a 9 stands for any digit. */
static bool skip_shape(const char **at, const char *shape)
{
    const char *text = *at;
    for (; *shape; shape++, text++) {
        if (*shape == '9' ? !g_ascii_isdigit(*text) : *text != *shape)
            return false;
    }
    *at = text;
    return true;
}

bool date_is_iso(const char *text)
{
    if (skip_shape(&text, "9999-99-99")) {
        if (*text != ' ' && *text != 'T')
            return !*text;
        text++;
    }
    if (!skip_shape(&text, "99:99:99"))
        return false;
    if (skip_shape(&text, ".9"))
        text += strspn(text, G_CSET_DIGITS);
    if (skip_shape(&text, "+99") || skip_shape(&text, "-99"))
        skip_shape(&text, ":99");
    else
        skip_shape(&text, "Z");
    return !*text;
}

/* Gives the count of digits read, up to `most`. */
static int read_digits(const char **at, int most, int *number)
{
    int count = 0;
    for (*number = 0; count < most && g_ascii_isdigit(**at); count++)
        *number = *number * 10 + *(*at)++ - '0';
    return count;
}

static bool skip_word(const char **at, const char *word)
{
    if (g_ascii_strncasecmp(*at, word, strlen(word)) != 0)
        return false;
    *at += strlen(word);
    return true;
}

static void skip_spaces(const char **at)
{
    while (skip_shape(at, " ") || skip_shape(at, "\u00A0") || skip_shape(at, "\u202F"))
        continue;
}

static bool scan_zone(const char **at, TimeOfDay *time)
{
    if (skip_word(at, "Z") || skip_word(at, "UTC") || skip_word(at, "GMT"))
        time->zone_sign = '+';
    if (**at != '+' && **at != '-')
        return true;
    time->zone_sign = *(*at)++;
    const int digits = read_digits(at, 2, &time->zone_hours);
    if (skip_shape(at, ":") || g_ascii_isdigit(**at))
        return digits && read_digits(at, 2, &time->zone_minutes) == 2;
    return digits > 0;
}

static bool scan_clock(const char **at, bool compact, TimeOfDay *time)
{
    if (!read_digits(at, 2, &time->hour) || !(skip_shape(at, ":") || compact) || read_digits(at, 2, &time->minute) != 2)
        return false;
    if (!skip_shape(at, ":") && !(compact && g_ascii_isdigit(**at)))
        return true;
    if (read_digits(at, 2, &time->second) != 2)
        return false;
    if (**at != '.' && **at != ',')
        return true;
    time->fraction = ++*at;
    while (g_ascii_isdigit(**at) && time->fraction_length < MOST_FRACTION_DIGITS) {
        ++*at;
        time->fraction_length++;
    }
    return time->fraction_length > 0;
}

static bool scan_time(const char *at, bool compact, TimeOfDay *time)
{
    *time = (TimeOfDay){.present = true};
    if (!scan_clock(&at, compact, time))
        return false;
    skip_spaces(&at);
    const bool afternoon = skip_word(&at, "PM") || skip_word(&at, "p.m.");
    if (afternoon || skip_word(&at, "AM") || skip_word(&at, "a.m.")) {
        if (time->hour < 1 || time->hour > 12)
            return false;
        time->hour = time->hour % 12 + (afternoon ? 12 : 0);
        skip_spaces(&at);
    }
    return scan_zone(&at, time) && !*at && time->hour < 24 && time->minute < 60 && time->second < 60;
}

/* An English month's name, or its first three letters or more. */
static bool scan_month(const char **at, int *month)
{
    static const char *const names[] = {"january", "february", "march",     "april",   "may",      "june",
                                        "july",    "august",   "september", "october", "november", "december"};
    const size_t length = strspn(*at, G_CSET_a_2_z G_CSET_A_2_Z);
    for (size_t i = 0; length >= 3 && i < G_N_ELEMENTS(names); i++) {
        if (g_ascii_strncasecmp(*at, names[i], length) == 0) {
            *at += length;
            *month = (int)i + 1;
            return true;
        }
    }
    return false;
}

/* 20260304, and the same with the year last where `date_format` says so. */
static bool scan_compact(const char **at, const DateFormat *format, Moment *moment)
{
    const size_t digits = strspn(*at, G_CSET_DIGITS);
    moment->order = format->compact ? format->order : ORDER_YEAR_FIRST;
    moment->short_year = digits == 6;
    if (digits != 8 && digits != 14 && !(moment->short_year && format->compact))
        return false;
    const int year_at = moment->order == ORDER_YEAR_FIRST ? 0 : 2;
    for (int i = 0; i < 3; i++)
        read_digits(at, i == year_at && !moment->short_year ? 4 : 2, &moment->parts[i]);
    return true;
}

/* Three parts with marks between them. A month's name has a width of 0. */
static bool scan_parts(const char **at, Moment *moment, int *widths, char *marks)
{
    for (int i = 0; i < 3; i++) {
        widths[i] = read_digits(at, 4, &moment->parts[i]);
        if (!widths[i]) {
            if (i == 2 || moment->named_month || !scan_month(at, &moment->parts[i]))
                return false;
            moment->named_month = true;
        }
        if (widths[i] == 3 || (widths[i] && g_ascii_isdigit(**at)))
            return false;
        if (i < 2) {
            marks[i] = **at;
            *at += **at && strchr("/-.,", **at);
            skip_spaces(at);
        }
    }
    return true;
}

static bool scan_separated(const char **at, Moment *moment)
{
    int widths[3];
    char marks[2];
    if (!scan_parts(at, moment, widths, marks) || widths[1] == 4 || (widths[0] == 4 && widths[2] == 4))
        return false;
    if (!moment->named_month && (marks[0] != marks[1] || !strchr("/-.", marks[0])))
        return false;
    moment->short_year = widths[0] != 4 && widths[2] != 4;
    if (widths[0] == 4) {
        moment->order = ORDER_YEAR_FIRST;
    } else if (widths[0] == 0) {
        const int month = moment->parts[0];
        moment->parts[0] = moment->parts[1];
        moment->parts[1] = month;
        moment->order = ORDER_DAY_FIRST;
    } else if (moment->named_month && !moment->short_year) {
        moment->order = ORDER_DAY_FIRST;
    }
    return true;
}

bool date_scan(const char *text, const DateFormat *format, Moment *moment)
{
    *moment = (Moment){};
    if (scan_time(text, false, &moment->time))
        return true;
    *moment = (Moment){.has_date = true};
    const bool compact = strspn(text, G_CSET_DIGITS) > 4;
    if (!(compact ? scan_compact(&text, format, moment) : scan_separated(&text, moment)))
        return false;
    if (moment->named_month && !moment->order && format->order)
        moment->order = format->order == ORDER_YEAR_FIRST ? ORDER_YEAR_FIRST : ORDER_DAY_FIRST;
    if (!*text)
        return true;
    text += *text == ',' || *text == 'T';
    skip_spaces(&text);
    return scan_time(text, compact, &moment->time);
}

static Day read_day(const Moment *moment, DateOrder order)
{
    const int *parts = moment->parts;
    Day day = {parts[2], parts[1], parts[0]};
    if (order == ORDER_YEAR_FIRST)
        day = (Day){parts[0], parts[1], parts[2]};
    else if (order == ORDER_MONTH_FIRST)
        day = (Day){parts[2], parts[0], parts[1]};
    if (moment->short_year)
        day.year += day.year < CENTURY_PIVOT ? 2000 : 1900;
    return day;
}

bool date_exists(const Moment *moment, DateOrder order)
{
    const Day day = read_day(moment, order);
    return day.day <= 31 && day.month <= 12 &&
           g_date_valid_dmy((GDateDay)day.day, (GDateMonth)day.month, (GDateYear)day.year);
}

/* printf would take longer than all the rest of reading a file. */
static void write_pair(GString *out, char before, int number)
{
    if (before)
        g_string_append_c(out, before);
    g_string_append_c(out, (char)('0' + number / 10));
    g_string_append_c(out, (char)('0' + number % 10));
}

void date_write(const Moment *moment, DateOrder order, GString *out)
{
    if (moment->has_date) {
        const Day day = read_day(moment, order);
        write_pair(out, 0, day.year / 100);
        write_pair(out, 0, day.year % 100);
        write_pair(out, '-', day.month);
        write_pair(out, '-', day.day);
    }
    const TimeOfDay *time = &moment->time;
    if (!time->present)
        return;
    write_pair(out, moment->has_date ? ' ' : 0, time->hour);
    write_pair(out, ':', time->minute);
    write_pair(out, ':', time->second);
    if (time->fraction) {
        g_string_append_c(out, '.');
        g_string_append_len(out, time->fraction, time->fraction_length);
    }
    if (time->zone_sign) {
        write_pair(out, time->zone_sign, time->zone_hours);
        write_pair(out, ':', time->zone_minutes);
    }
}
