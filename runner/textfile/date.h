/* Dates and times as people type them. */
#pragma once

#include "base/error.h"

typedef enum {
    ORDER_UNKNOWN,
    ORDER_DAY_FIRST,
    ORDER_MONTH_FIRST,
    ORDER_YEAR_FIRST,
} DateOrder;

typedef struct {
    DateOrder order;
    bool compact; /* no marks between the parts, as in DDMMYYYY */
} DateFormat;

typedef struct {
    bool present;
    int hour, minute, second;
    const char *fraction;
    int fraction_length;
    char zone_sign; /* 0 without an offset */
    int zone_hours, zone_minutes;
} TimeOfDay;

typedef struct {
    bool has_date;
    int parts[3];    /* as written; with a month's name, that comes second */
    DateOrder order; /* where the spelling fixes it: a month's name, or four digits first */
    bool named_month;
    bool short_year;
    TimeOfDay time;
} Moment;

/* Reads `date_format`: "DD/MM/YYYY", "%m/%d/%y", "dmy". Only the order counts. NULL gives ORDER_UNKNOWN. */
bool date_format_parse(const char *text, DateFormat *format, Error **error);
/* Whether the text is already an ISO 8601 date, time or timestamp in the extended form. */
bool date_is_iso(const char *text);
/* Returns false for what is not a date or time in any known spelling. `moment` points into `text`. */
bool date_scan(const char *text, const DateFormat *format, Moment *moment);
/* Whether the calendar has that day, when the parts are read in `order`. */
bool date_exists(const Moment *moment, DateOrder order);
/* Appends "YYYY-MM-DD HH:MM:SS.fraction+HH:MM", with the parts that were given. */
void date_write(const Moment *moment, DateOrder order, GString *out);
