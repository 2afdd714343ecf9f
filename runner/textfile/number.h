/* Numbers as people type them. */
#pragma once

#include <glib.h>

typedef struct {
    char mark;      /* the '.' or ',' that the spelling shows to be the decimal mark, or 0 */
    bool ambiguous; /* "1,234": `mark` may also separate thousands */
    bool plain;     /* with a decimal point, the text is a plain numeral as it stands */
    bool negative;
    const char *digits, *digits_end;     /* with their marks */
    const char *exponent, *exponent_end; /* empty if there is none */
} Number;

/* Returns false for what is not a number in any known spelling. `number` points into `text`, which is trimmed. */
bool number_scan(const char *text, Number *number);
/* Appends the plain numeral, reading `decimal` as the decimal mark. No digit is dropped. */
void number_write(const Number *number, char decimal, GString *out);
