/* Dates and times as ISO 8601 text, over the whole range that databases hold. */
#pragma once

#include <stddef.h>
#include <stdint.h>

constexpr int MOMENT_TEXT_SIZE = 64;

typedef struct {
    bool has_date, has_time, has_offset;
    bool negative; /* a time alone may be a duration, below zero or above 24 hours */
    int year;      /* 0 is 1 BC */
    int month, day, hour, minute, second;
    int microsecond;
    int fraction_digits; /* without trailing zeros; more than 6 if `microsecond` does not hold them all */
    int offset;          /* seconds east of UTC */
} Moment;

/* Reads a date, a time or both, perhaps with an offset. Refuses what is not on the calendar or the clock. */
bool moment_parse(const char *text, size_t length, Moment *moment);
/* "2024-10-27 00:30:00.25+00:00", with only the parts that it has; in UTC if it has an offset. Returns the length. */
size_t moment_format(Moment moment, char text[MOMENT_TEXT_SIZE]);
/* Whole seconds since 1970 in UTC. */
int64_t moment_epoch(const Moment *moment);
/* Sets all but the fraction to this second, in UTC. */
void moment_set_epoch(Moment *moment, int64_t seconds);
/* Reads the digits after a point, and returns their end. */
const char *moment_read_fraction(const char *digits, Moment *moment);
