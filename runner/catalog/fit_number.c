#include "catalog/fitting.h"

#include <float.h>
#include <math.h>

#include "sql/spelling.h"

constexpr int LARGEST_EXPONENT = 9999;
constexpr int MOST_FLOAT_DIGITS = 40;
constexpr int FIRST_YEAR = 1901;
constexpr int LAST_YEAR = 2155;

/* A numeral as 0.DIGITS times 10 to the power of `point`. */
typedef struct {
    bool negative;
    bool has_exponent;
    bool is_plain;     /* no exponent, plus sign, blank or needless zero in front, and no bare point */
    const char *first; /* the first digit that is not zero; the numeral's own point may lie among those after it */
    const char *dot;
    int64_t digits; /* from there to the last that is not zero; 0 for zero */
    int64_t point;
    int64_t written_scale;
} Numeral;

static const char *read_exponent(const char *at, Numeral *numeral)
{
    if ((*at != 'e' && *at != 'E') || !g_ascii_isdigit(at[1 + (at[1] == '-' || at[1] == '+')]))
        return at;
    char *end = nullptr;
    const int64_t exponent = g_ascii_strtoll(at + 1, &end, 10);
    if (exponent > LARGEST_EXPONENT || exponent < -LARGEST_EXPONENT)
        return at;
    numeral->has_exponent = true;
    numeral->point += numeral->digits ? exponent : 0;
    numeral->written_scale = MAX(numeral->written_scale - exponent, 0);
    return end;
}

static bool read_numeral(const char *text, size_t length, Numeral *numeral)
{
    const char *at = text;
    while (*at == ' ')
        at++;
    *numeral = (Numeral){.negative = *at == '-'};
    const char *start = at += *at == '-' || *at == '+';
    const char *last = nullptr;
    for (; g_ascii_isdigit(*at) || (*at == '.' && !numeral->dot); at++) {
        if (*at == '.')
            numeral->dot = at;
        else if (*at != '0')
            last = at;
        numeral->first = numeral->first ? numeral->first : last;
    }
    const char *dot = numeral->dot ? numeral->dot : at;
    if (at - start == (numeral->dot != nullptr))
        return false;
    if (last) {
        numeral->digits = last - numeral->first + 1 - (numeral->first < dot && dot < last);
        numeral->point = dot - numeral->first + (dot < numeral->first);
    }
    numeral->written_scale = numeral->dot ? at - dot - 1 : 0;
    numeral->is_plain = start == text + numeral->negative && at == text + length && dot > start && dot != at - 1 &&
                        (*start != '0' || dot == start + 1) && (last || !numeral->negative);
    for (at = read_exponent(at, numeral); *at == ' ';)
        at++;
    return at == text + length;
}

/* Counts from the first that is not zero; all beyond the numeral's own are zeros. */
static char digit_at(const Numeral *numeral, int64_t index)
{
    if (index < 0 || index >= numeral->digits)
        return '0';
    return numeral
        ->first[index + (numeral->dot && numeral->first < numeral->dot && numeral->first + index >= numeral->dot)];
}

static int64_t needed_scale(const Numeral *numeral)
{
    return numeral->digits - numeral->point;
}

static bool accept_with_scale(const Fitting *fitting, ValueKind kind, const Numeral *numeral, int64_t scale)
{
    if (numeral->is_plain && scale == numeral->written_scale && fitting->value->kind != VALUE_FLOAT) {
        fitting->value->kind = kind;
        return true;
    }
    g_autoptr(GString) text = g_string_new(numeral->negative && numeral->digits ? "-" : "");
    for (int64_t i = MIN(numeral->point - 1, 0); i < numeral->point + scale; i++) {
        if (i == numeral->point)
            g_string_append_c(text, '.');
        g_string_append_c(text, digit_at(numeral, i));
    }
    return fitting_accept(fitting, kind, text->str, text->len);
}

/* A float stands for its shortest digits, which `shortest` then holds. */
static bool read_value(const Value *value, char shortest[FLOAT_TEXT_SIZE], Numeral *numeral)
{
    if (value->kind != VALUE_FLOAT)
        return value->kind != VALUE_BYTES && read_numeral(value->data, value->length, numeral);
    spell_float(g_ascii_strtod(value->data, nullptr), false, shortest);
    return read_numeral(shortest, strlen(shortest), numeral);
}

static bool out_of_range(const Fitting *fitting)
{
    return fitting_refuse(fitting, "22003", "is out of range for");
}

static bool too_precise(const Fitting *fitting)
{
    return fitting_refuse(fitting, "22003", "would be rounded as");
}

static bool is_below_zero(const Numeral *numeral)
{
    return numeral->negative && numeral->digits;
}

static bool read_magnitude(const Numeral *numeral, uint64_t *magnitude)
{
    *magnitude = 0;
    for (int64_t i = 0; i < numeral->point; i++) {
        if (!g_uint64_checked_mul(magnitude, *magnitude, 10) ||
            !g_uint64_checked_add(magnitude, *magnitude, (uint64_t)(digit_at(numeral, i) - '0')))
            return false;
    }
    return true;
}

static bool is_int64(const Numeral *numeral)
{
    uint64_t magnitude = 0;
    return needed_scale(numeral) <= 0 && read_magnitude(numeral, &magnitude) &&
           magnitude <= (uint64_t)INT64_MAX + numeral->negative;
}

static bool is_in_range(const Column *column, const Numeral *numeral, uint64_t magnitude)
{
    const uint64_t all_bits = UINT64_MAX >> (64 - (column->precision ? column->precision : 64));
    if (column->traits & TRAIT_YEAR)
        return magnitude == 0 || (!numeral->negative && magnitude >= FIRST_YEAR && magnitude <= LAST_YEAR);
    if (column->is_unsigned)
        return !is_below_zero(numeral) && magnitude <= all_bits;
    return magnitude <= all_bits / 2 + numeral->negative;
}

bool fit_integer(const Fitting *fitting)
{
    char shortest[FLOAT_TEXT_SIZE];
    Numeral numeral;
    uint64_t magnitude = 0;
    if (!read_value(fitting->value, shortest, &numeral)) {
        const char *truth = fitting->column->traits & TRAIT_TRUTH ? fitting_truth(fitting->value) : nullptr;
        return truth ? fitting_accept(fitting, VALUE_INTEGER, truth, 1) : fitting_invalid(fitting);
    }
    /* This is what a spreadsheet leaves of a long number. */
    if (numeral.has_exponent && fitting->value->kind != VALUE_FLOAT)
        return fitting_invalid(fitting);
    if (needed_scale(&numeral) > 0)
        return too_precise(fitting);
    if (!read_magnitude(&numeral, &magnitude) || !is_in_range(fitting->column, &numeral, magnitude))
        return out_of_range(fitting);
    return accept_with_scale(fitting, numeral.negative || magnitude <= INT64_MAX ? VALUE_INTEGER : VALUE_DECIMAL,
                             &numeral, 0);
}

/* NaN and the infinities, as any of the databases spell them. */
static bool fit_non_finite(const Fitting *fitting)
{
    const char *text = fitting->value->data;
    const char *word = text + (*text == '-' || *text == '+');
    const ColumnTrait traits = fitting->column->traits;
    const bool is_nan = g_ascii_strcasecmp(text, "nan") == 0;
    if (strlen(text) != fitting->value->length ||
        (!is_nan && g_ascii_strcasecmp(word, "inf") != 0 && g_ascii_strcasecmp(word, "infinity") != 0))
        return fitting_invalid(fitting);
    const bool limited = fitting->column->family == TYPE_DECIMAL && fitting->column->precision;
    if (is_nan ? !(traits & TRAIT_UNBOUNDED) : limited || !(traits & (TRAIT_UNBOUNDED | TRAIT_DYNAMIC)))
        return out_of_range(fitting);
    *fitting->value = value_of(VALUE_FLOAT, is_nan ? "NaN" : *text == '-' ? "-Infinity" : "Infinity");
    return true;
}

static bool has_same_digits(const Numeral *numeral, const char *text)
{
    Numeral other;
    if (!read_numeral(text, strlen(text), &other) || other.digits != numeral->digits || other.point != numeral->point)
        return false;
    for (int64_t i = 0; i < other.digits; i++) {
        if (digit_at(&other, i) != digit_at(numeral, i))
            return false;
    }
    return true;
}

/* Whether the nearest float, printed to as many digits, gives the numeral again. */
static bool survives(const Numeral *numeral, const char *text, bool single)
{
    const int64_t range = single ? FLT_MAX_10_EXP - 1 : DBL_MAX_10_EXP - 1;
    if (numeral->digits <= (single ? FLT_DIG : DBL_DIG) && numeral->point < range && numeral->point > -range)
        return true;
    if (numeral->digits > MOST_FLOAT_DIGITS)
        return false;
    const double parsed = g_ascii_strtod(text, nullptr);
    char format[16];
    char printed[2 * MOST_FLOAT_DIGITS];
    g_snprintf(format, sizeof format, "%%.%de", (int)numeral->digits - 1);
    return has_same_digits(numeral, g_ascii_formatd(printed, sizeof printed, format, single ? (float)parsed : parsed));
}

static bool check_double(const Fitting *fitting, const Numeral *numeral, bool single)
{
    const char *text = fitting->value->data;
    if ((fitting->value->kind == VALUE_FLOAT && !single) || survives(numeral, text, single))
        return true;
    const double parsed = g_ascii_strtod(text, nullptr);
    return isnormal(single ? (float)parsed : parsed) ? too_precise(fitting) : out_of_range(fitting);
}

bool fit_decimal(const Fitting *fitting)
{
    const Column *column = fitting->column;
    char shortest[FLOAT_TEXT_SIZE];
    Numeral numeral;
    if (!read_value(fitting->value, shortest, &numeral))
        return fit_non_finite(fitting);
    if (column->precision && numeral.digits && needed_scale(&numeral) > column->scale)
        return too_precise(fitting);
    if ((column->precision && numeral.digits && numeral.point > column->precision - column->scale) ||
        (column->is_unsigned && is_below_zero(&numeral)))
        return out_of_range(fitting);
    if (column->traits & TRAIT_DYNAMIC && !is_int64(&numeral) && !check_double(fitting, &numeral, false))
        return false;
    const int64_t most = column->precision ? MAX(column->scale, 0) : INT64_MAX;
    return accept_with_scale(fitting, VALUE_DECIMAL, &numeral, MIN(numeral.written_scale, most));
}

bool fit_float(const Fitting *fitting)
{
    const Column *column = fitting->column;
    Value *value = fitting->value;
    char shortest[FLOAT_TEXT_SIZE];
    Numeral numeral;
    if (!read_value(value, shortest, &numeral))
        return fit_non_finite(fitting);
    if (column->is_unsigned && is_below_zero(&numeral))
        return out_of_range(fitting);
    if (column->scale >= 0 && needed_scale(&numeral) > column->scale)
        return too_precise(fitting);
    if (!check_double(fitting, &numeral, column->precision == 32))
        return false;
    if (!numeral.is_plain) {
        spell_float(g_ascii_strtod(value->data, nullptr), column->precision == 32, shortest);
        return fitting_accept(fitting, VALUE_FLOAT, shortest, strlen(shortest));
    }
    value->kind = VALUE_FLOAT;
    return true;
}

bool fit_numeric_affinity(const Fitting *fitting)
{
    char shortest[FLOAT_TEXT_SIZE];
    Numeral numeral;
    if (!read_value(fitting->value, shortest, &numeral))
        return true;
    if (fitting->value->kind == VALUE_TEXT && !numeral.is_plain)
        return fitting_refuse(fitting, "22018", "would be turned into a number as");
    return is_int64(&numeral) || check_double(fitting, &numeral, false);
}
