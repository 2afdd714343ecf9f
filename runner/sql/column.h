/* What is known of a column of a table or a query. */
#pragma once

#include <stdbool.h>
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
} Column;
