/* How a text file is laid out. All zeroes means RFC 4180 in UTF-8 with a header, and whatever the file itself settles.
 */
#pragma once

#include <glib.h>

typedef struct {
    const char *name;
    int start; /* in characters, from 1 */
    int length;
} FixedField;

typedef struct {
    char separator; /* 0: found from the header */
    char quote;     /* 0: the double quote */
    bool no_quote;
    bool no_header;
    bool trim;
    const char *null; /* NULL: an unquoted empty field */
    const char *encoding;
    const char *date_format;
    char decimal;      /* '.' or ','; 0: found from the values */
    GPtrArray *layout; /* FixedField pointers; NULL for delimited text */
} TextFormat;
