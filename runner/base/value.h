/* A value on its way to or from a database, in a form that is the same for every engine and loses nothing. */
#pragma once

#include <stddef.h>
#include <string.h>

typedef enum {
    VALUE_NULL,
    VALUE_TEXT, /* UTF-8; also dates and times (ISO 8601, with an offset where the type has one) and all other types */
    VALUE_INTEGER, /* digits that fit 64 signed bits */
    VALUE_DECIMAL, /* an exact numeral of any length */
    VALUE_FLOAT,   /* enough digits to give the same double again */
    VALUE_BOOLEAN, /* "1" or "0" */
    VALUE_BYTES,   /* the bytes themselves */
} ValueKind;

/* Borrows `data`, which is NULL for VALUE_NULL and otherwise has a zero byte after its `length`. */
typedef struct {
    ValueKind kind;
    const char *data;
    size_t length;
} Value;

static inline Value value_of(ValueKind kind, const char *text)
{
    return text ? (Value){kind, text, strlen(text)} : (Value){VALUE_NULL, nullptr, 0};
}
