#include "base/decimal.h"

#include <glib.h>
#include <math.h>
#include <string.h>

/* The helpers up to `finish` work on the digits alone, as on a whole number without a sign. */

static int digit_at(const Decimal *number, int place)
{
    return place >= 0 && place < number->length ? number->digits[place] : 0;
}

static void copy(const Decimal *from, Decimal *to)
{
    memcpy(to, from, offsetof(Decimal, digits) + (size_t)from->length);
}

static void drop_leading_zeros(Decimal *number)
{
    while (number->length > 0 && number->digits[number->length - 1] == 0)
        number->length--;
}

static void append_zeros(Decimal *number, int count)
{
    if (number->length == 0 || count == 0)
        return;
    memmove(number->digits + count, number->digits, (size_t)number->length);
    memset(number->digits, 0, (size_t)count);
    number->length += count;
}

static void drop_last_digits(Decimal *number, int count)
{
    count = MIN(count, number->length);
    number->length -= count;
    memmove(number->digits, number->digits + count, (size_t)number->length);
}

static int compare_digits(const Decimal *a, const Decimal *b)
{
    if (a->length != b->length)
        return a->length < b->length ? -1 : 1;
    for (int i = a->length; i-- > 0;) {
        if (a->digits[i] != b->digits[i])
            return a->digits[i] < b->digits[i] ? -1 : 1;
    }
    return 0;
}

static void add_digits(Decimal *sum, const Decimal *addend, int carry)
{
    const int length = MAX(sum->length, addend ? addend->length : 0) + 1;
    for (int i = 0; i < length; i++) {
        carry += digit_at(sum, i) + (addend ? digit_at(addend, i) : 0);
        sum->digits[i] = (uint8_t)(carry % 10);
        carry /= 10;
    }
    sum->length = length;
    drop_leading_zeros(sum);
}

static void subtract_digits(Decimal *greater, const Decimal *lesser)
{
    int borrow = 0;
    for (int i = 0; i < greater->length; i++) {
        const int digit = greater->digits[i] - digit_at(lesser, i) - borrow;
        borrow = digit < 0;
        greater->digits[i] = (uint8_t)(digit + 10 * borrow);
    }
    drop_leading_zeros(greater);
}

static void divide_digits(const Decimal *dividend, const Decimal *divisor, Decimal *quotient, Decimal *rest)
{
    rest->length = 0;
    for (int i = dividend->length; i-- > 0;) {
        append_zeros(rest, 1);
        rest->digits[0] = dividend->digits[i];
        rest->length = MAX(rest->length, rest->digits[0] != 0);
        for (quotient->digits[i] = 0; compare_digits(rest, divisor) >= 0; quotient->digits[i]++)
            subtract_digits(rest, divisor);
    }
    quotient->length = dividend->length;
    drop_leading_zeros(quotient);
}

static bool finish(Decimal *number)
{
    drop_leading_zeros(number);
    number->negative = number->negative && number->length > 0;
    return number->length <= DECIMAL_MAX_DIGITS && number->scale <= DECIMAL_MAX_DIGITS;
}

static void widen(Decimal *number, int scale)
{
    if (scale > number->scale) {
        append_zeros(number, scale - number->scale);
        number->scale = scale;
    }
}

static void narrow(Decimal *number, int least_scale)
{
    int zeros = 0;
    while (number->scale - zeros > least_scale && digit_at(number, zeros) == 0)
        zeros++;
    drop_last_digits(number, zeros);
    number->scale -= zeros;
}

static void align(const Decimal *a, const Decimal *b, Decimal *aligned_a, Decimal *aligned_b)
{
    copy(a, aligned_a);
    copy(b, aligned_b);
    widen(aligned_a, b->scale);
    widen(aligned_b, a->scale);
}

static const char *skip_sign(const char *at, const char *end, bool *negative)
{
    *negative = at < end && *at == '-';
    return at + (at < end && (*at == '-' || *at == '+'));
}

static bool parse_exponent(const char *at, const char *end, int *exponent)
{
    bool negative;
    at = skip_sign(at, end, &negative);
    if (at == end)
        return false;
    for (; at < end; at++) {
        if (!g_ascii_isdigit(*at) || *exponent > DECIMAL_MAX_DIGITS)
            return false;
        *exponent = *exponent * 10 + (*at - '0');
    }
    *exponent = negative ? -*exponent : *exponent;
    return *exponent <= DECIMAL_MAX_DIGITS;
}

bool decimal_parse(const char *text, size_t length, Decimal *result)
{
    const char *end = text + length, *first = skip_sign(text, end, &result->negative), *point = nullptr, *at = first;
    for (; at < end && (g_ascii_isdigit(*at) || (*at == '.' && !point)); at++)
        point = *at == '.' ? at : point;
    const ptrdiff_t count = at - first - (point != nullptr);
    int exponent = 0;
    if (count == 0 || count > DECIMAL_MAX_DIGITS + 1)
        return false;
    if (at < end && (g_ascii_tolower(*at) != 'e' || !parse_exponent(at + 1, end, &exponent)))
        return false;

    result->scale = (point ? (int)(at - point - 1) : 0) - exponent;
    result->length = 0;
    while (at > first) {
        if (--at != point)
            result->digits[result->length++] = (uint8_t)(*at - '0');
    }
    widen(result, 0);
    return finish(result);
}

void decimal_from_integer(int64_t integer, Decimal *result)
{
    result->negative = integer < 0;
    result->scale = result->length = 0;
    for (uint64_t rest = integer < 0 ? -(uint64_t)integer : (uint64_t)integer; rest > 0; rest /= 10)
        result->digits[result->length++] = (uint8_t)(rest % 10);
}

bool decimal_from_double(double number, Decimal *result)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(text, sizeof text, "%.15g", number);
    return isfinite(number) && decimal_parse(text, strlen(text), result);
}

size_t decimal_format(const Decimal *number, char text[DECIMAL_TEXT_SIZE])
{
    char *at = text;
    if (number->negative)
        *at++ = '-';
    for (int place = MAX(number->length, number->scale + 1); place-- > 0;) {
        *at++ = (char)('0' + digit_at(number, place));
        if (place == number->scale && place > 0)
            *at++ = '.';
    }
    *at = '\0';
    return (size_t)(at - text);
}

int decimal_compare(const Decimal *a, const Decimal *b)
{
    if (a->negative != b->negative)
        return a->negative ? -1 : 1;
    Decimal left, right;
    align(a, b, &left, &right);
    return a->negative ? compare_digits(&right, &left) : compare_digits(&left, &right);
}

bool decimal_add(const Decimal *a, const Decimal *b, Decimal *result)
{
    Decimal other;
    align(a, b, result, &other);
    if (a->negative == b->negative) {
        add_digits(result, &other, 0);
    } else if (compare_digits(result, &other) >= 0) {
        subtract_digits(result, &other);
    } else {
        subtract_digits(&other, result);
        copy(&other, result);
    }
    return finish(result);
}

bool decimal_subtract(const Decimal *a, const Decimal *b, Decimal *result)
{
    Decimal opposite;
    copy(b, &opposite);
    decimal_negate(&opposite);
    return decimal_add(a, &opposite, result);
}

bool decimal_multiply(const Decimal *a, const Decimal *b, Decimal *result)
{
    result->negative = a->negative != b->negative;
    result->scale = a->scale + b->scale;
    result->length = a->length + b->length;
    int carry = 0;
    for (int place = 0; place < result->length; place++) {
        for (int i = MAX(0, place - b->length + 1); i <= place && i < a->length; i++)
            carry += a->digits[i] * b->digits[place - i];
        result->digits[place] = (uint8_t)(carry % 10);
        carry /= 10;
    }
    return finish(result);
}

static void round_off(Decimal *number, int count)
{
    const bool up = digit_at(number, count - 1) >= 5;
    drop_last_digits(number, count);
    add_digits(number, nullptr, up);
    number->scale -= count;
}

bool decimal_divide(const Decimal *a, const Decimal *b, Decimal *result)
{
    if (b->length == 0)
        return false;
    const int extra = b->length + DECIMAL_QUOTIENT_DIGITS + 1;
    Decimal dividend, rest;
    copy(a, &dividend);
    append_zeros(&dividend, b->scale + extra);
    divide_digits(&dividend, b, result, &rest);
    result->negative = a->negative != b->negative;
    result->scale = a->scale + extra;
    round_off(result, 1);
    narrow(result, a->scale);
    return finish(result);
}

static bool divide_down(const Decimal *a, const Decimal *b, Decimal *quotient, Decimal *rest)
{
    if (b->length == 0)
        return false;
    Decimal dividend, divisor;
    align(a, b, &dividend, &divisor);
    divide_digits(&dividend, &divisor, quotient, rest);
    quotient->negative = a->negative != b->negative;
    quotient->scale = 0;
    if (quotient->negative && rest->length > 0) {
        add_digits(quotient, nullptr, 1);
        subtract_digits(&divisor, rest);
        copy(&divisor, rest);
    }
    rest->negative = b->negative;
    rest->scale = dividend.scale;
    return true;
}

bool decimal_floor_divide(const Decimal *a, const Decimal *b, Decimal *result)
{
    Decimal rest;
    return divide_down(a, b, result, &rest) && finish(result);
}

bool decimal_modulo(const Decimal *a, const Decimal *b, Decimal *result)
{
    Decimal quotient;
    return divide_down(a, b, &quotient, result) && finish(result);
}

void decimal_negate(Decimal *number)
{
    number->negative = !number->negative && number->length > 0;
}

bool decimal_round(Decimal *number, int places)
{
    if (places < -DECIMAL_MAX_DIGITS || places > DECIMAL_MAX_DIGITS)
        return false;
    if (places < number->scale)
        round_off(number, number->scale - places);
    widen(number, MAX(places, 0));
    return finish(number);
}
