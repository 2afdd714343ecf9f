/* Exact decimal arithmetic. A Decimal is a plain value that owns no memory, so a Lua error may jump past it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

constexpr int DECIMAL_MAX_DIGITS = 1000; /* in all, and after the point */
constexpr int DECIMAL_TEXT_SIZE = DECIMAL_MAX_DIGITS + 4;
constexpr int DECIMAL_QUOTIENT_DIGITS = 34; /* a quotient that does not end keeps at least this many */
constexpr int DECIMAL_FLOAT_DIGITS = 15;    /* what every double keeps of a numeral */

typedef struct {
    bool negative;
    int scale;                                   /* digits after the point */
    int length;                                  /* without leading zeros, so 0 for zero */
    uint8_t digits[3 * DECIMAL_MAX_DIGITS + 64]; /* least significant first; the excess is room for a division */
} Decimal;

/* Each function that returns a bool gives false if the result would be too long. A result may not be an operand. */

/* Also false for anything but a numeral: a sign, digits, a point and an exponent, without blanks. */
bool decimal_parse(const char *text, size_t length, Decimal *result);
void decimal_from_integer(int64_t integer, Decimal *result);
/* At DECIMAL_FLOAT_DIGITS, without trailing zeros. Also false for NaN and the infinities. */
bool decimal_from_double(double number, Decimal *result);
/* Plain digits, with as many after the point as the scale says. Returns their length. */
size_t decimal_format(const Decimal *number, char text[DECIMAL_TEXT_SIZE]);

int decimal_compare(const Decimal *a, const Decimal *b);
bool decimal_add(const Decimal *a, const Decimal *b, Decimal *result);
bool decimal_subtract(const Decimal *a, const Decimal *b, Decimal *result);
bool decimal_multiply(const Decimal *a, const Decimal *b, Decimal *result);
/* The next three are also false if `b` is zero. The last two round down, as Lua's // and % do. */
bool decimal_divide(const Decimal *a, const Decimal *b, Decimal *result);
bool decimal_floor_divide(const Decimal *a, const Decimal *b, Decimal *result);
bool decimal_modulo(const Decimal *a, const Decimal *b, Decimal *result);

void decimal_negate(Decimal *number);
/* Half away from zero, to exactly `places` after the point; -2 rounds to hundreds. */
bool decimal_round(Decimal *number, int places);
