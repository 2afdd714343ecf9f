/* What is known of a column of a table or a query. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef enum {
    TYPE_OTHER, /* JSON, arrays, intervals and the like, carried as text */
    TYPE_INTEGER,
    TYPE_DECIMAL,
    TYPE_FLOAT,
    TYPE_BOOLEAN,
    TYPE_TEXT,
    TYPE_ENUM,
    TYPE_UUID,
    TYPE_BYTES,
    TYPE_BIT,
    TYPE_DATE,
    TYPE_TIME,
    TYPE_TIMESTAMP,
    TYPE_INSTANT, /* a point in time that the session's zone only displays: timestamptz, MariaDB's TIMESTAMP */
    TYPE_ANY,     /* SQLite without a declared type: each value has its own */
} TypeFamily;

/* Flags: how a type departs from the rest of its family. */
typedef enum {
    TRAIT_NONE = 0,
    TRAIT_PADDED = 1 << 0,     /* a shorter value is filled up to `length` */
    TRAIT_BYTE_LIMIT = 1 << 1, /* text whose `length` counts bytes */
    TRAIT_NO_NUL = 1 << 2,     /* cannot hold a zero byte */
    TRAIT_DYNAMIC = 1 << 3,    /* the type is only an affinity: numbers are 64-bit integers or doubles, dates text */
    TRAIT_UNBOUNDED = 1 << 4,  /* has NaN and infinities, or years outside 1 to 9999 */
    TRAIT_ZERO_DATE = 1 << 5,  /* has 0000-00-00 */
    TRAIT_DURATION = 1 << 6,   /* a time of up to 838 hours either side of zero */
    TRAIT_YEAR = 1 << 7,       /* an integer that is 0, or 1901 to 2155 */
    TRAIT_TRUTH = 1 << 8,      /* an integer that stands in for a boolean */
} ColumnTrait;

typedef struct {
    const char *name;
    /* Declares a nullable column that holds exact copies and compares alike: with length, character set and collation;
     * for a domain, its base type. */
    const char *declaration;
    const char *type; /* the same without character set and collation, as a person would write it */
    TypeFamily family;
    int64_t length; /* most characters, bytes or bits; 0 for no limit */
    int precision;  /* digits of a decimal, bits of an integer or a float; 0 for no limit */
    int scale;      /* digits after the point of a decimal or of seconds; -1 for no limit */
    bool is_unsigned;
    bool nullable;
    bool has_default;
    bool generated;    /* computed, so never written */
    bool identity;     /* numbered by the server unless given */
    bool auto_updated; /* ON UPDATE CURRENT_TIMESTAMP */
    ColumnTrait traits;
    const GPtrArray *labels; /* of an enum, where they are known; else NULL */
} Column;
