/* A sequence's format, such as CM%y-%05n: how its numbers are spelled. */
#pragma once

#include <stdint.h>

#include "base/arena.h"
#include "base/error.h"

/* A format as it reads on one day. */
typedef struct {
    const char *prefix, *suffix; /* hold no control character */
    int width;                   /* digits of every number; 0 for as many as it takes */
    bool has_year;
} Serial;

/* Anything but text with one %n is ERROR_REFUSED. */
bool serial_parse(Arena *arena, const char *format, int year, int month, Serial *serial, Error **error);
/* The greatest number that it can spell. */
int64_t serial_limit(const Serial *serial);
const char *serial_spell(const Serial *serial, Arena *arena, int64_t number);
/* The same in SQL, for an expression. */
const char *serial_sql(const Serial *serial, Arena *arena, const char *number);
