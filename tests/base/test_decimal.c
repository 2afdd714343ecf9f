#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/decimal.h"
#include "support/asserts.h"

typedef bool (*Operation)(const Decimal *, const Decimal *, Decimal *);

static Decimal parsed(const char *text)
{
    Decimal number;
    if (!decimal_parse(text, strlen(text), &number))
        fail_test("\"%s\" was refused", text);
    return number;
}

static void assert_decimal(const Decimal *number, const char *expected)
{
    char text[DECIMAL_TEXT_SIZE];
    const size_t length = decimal_format(number, text);
    assert_string_equal(text, expected);
    assert_int_equal(length, strlen(expected));
}

static Decimal computed(Decimal a, Operation operation, Decimal b)
{
    Decimal result;
    assert_true(operation(&a, &b, &result));
    return result;
}

static void assert_result(const char *a, Operation operation, const char *b, const char *expected)
{
    const Decimal result = computed(parsed(a), operation, parsed(b));
    assert_decimal(&result, expected);
}

static void reads_numerals_and_nothing_else([[maybe_unused]] void **state)
{
    static const char *const good[][2] = {{"0", "0"},  {"-0.00", "0.00"}, {"+007.50", "7.50"},    {".5", "0.5"},
                                          {"5.", "5"}, {"1e3", "1000"},   {"-1.5E-3", "-0.0015"}, {"0e5", "0"}};
    static const char *const bad[] = {"",   "-",   ".",    "1.2.3", "1,5",    " 1",      "1 ",
                                      "1e", "1e+", "0x10", "NaN",   "1e1001", "1e-1001", "1e99999999999"};
    for (size_t i = 0; i < G_N_ELEMENTS(good); i++) {
        const Decimal number = parsed(good[i][0]);
        assert_decimal(&number, good[i][1]);
    }
    Decimal number;
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        assert_false(decimal_parse(bad[i], strlen(bad[i]), &number));
    decimal_from_integer(INT64_MIN, &number);
    assert_decimal(&number, "-9223372036854775808");
    assert_true(decimal_from_double(0.1 + 0.2, &number));
    assert_decimal(&number, "0.3");
    assert_false(decimal_from_double(NAN, &number));
}

static void computes_exactly([[maybe_unused]] void **state)
{
    assert_result("0.1", decimal_add, "0.20", "0.30");
    assert_result("99999999999999999999.99", decimal_add, "0.01", "100000000000000000000.00");
    assert_result("1.5", decimal_subtract, "1.50", "0.00");
    assert_result("-1.10", decimal_multiply, "1.1", "-1.210");
    assert_result("10.00", decimal_divide, "4", "2.50");
    assert_result("1", decimal_divide, "0.008", "125");
    assert_result("0.00", decimal_divide, "-7", "0.00");
    assert_result("-2", decimal_divide, "3", "-0.66666666666666666666666666666666667");
    assert_result("-7.5", decimal_floor_divide, "2", "-4");
    assert_result("-7.5", decimal_modulo, "2", "0.5");
    assert_result("7.5", decimal_modulo, "-2", "-0.5");
}

static void rounds_half_away_from_zero([[maybe_unused]] void **state)
{
    static const struct {
        const char *number;
        int places;
        const char *rounded;
    } cases[] = {{"2.345", 2, "2.35"},  {"-2.345", 2, "-2.35"}, {"2.3449", 2, "2.34"}, {"9.995", 2, "10.00"},
                 {"-0.004", 2, "0.00"}, {"0.005", 2, "0.01"},   {"5", 2, "5.00"},      {"1250", -2, "1300"},
                 {"49", -2, "0"},       {"0.0005", 0, "0"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Decimal number = parsed(cases[i].number);
        assert_true(decimal_round(&number, cases[i].places));
        assert_decimal(&number, cases[i].rounded);
    }
}

static void refuses_what_is_too_long([[maybe_unused]] void **state)
{
    g_autofree char *nines = g_strnfill(DECIMAL_MAX_DIGITS, '9');
    g_autofree char *fraction = g_strconcat("-0.", nines, nullptr);
    Decimal large = parsed(nines), small = parsed(fraction), one = parsed("1"), zero = parsed("0"), result;
    assert_decimal(&small, fraction);
    assert_false(decimal_add(&large, &one, &result));
    assert_false(decimal_subtract(&large, &small, &result));
    assert_false(decimal_multiply(&large, &large, &result));
    assert_false(decimal_divide(&large, &small, &result));
    assert_false(decimal_divide(&one, &zero, &result));
    assert_false(decimal_modulo(&one, &zero, &result));
    assert_false(decimal_round(&large, DECIMAL_MAX_DIGITS));
}

static Decimal hundredths(int64_t count)
{
    g_autofree char *text = g_strdup_printf("%" PRId64 "e-2", count);
    return parsed(text);
}

static void assert_equals(Decimal a, Decimal b)
{
    assert_int_equal(decimal_compare(&a, &b), 0);
}

static void agrees_with_integers([[maybe_unused]] void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    for (int i = 0; i < 5000; i++) {
        const int64_t x = (int32_t)g_rand_int(random) / (1 << g_rand_int_range(random, 0, 31));
        const int64_t y = (int32_t)g_rand_int(random) / (1 << g_rand_int_range(random, 0, 31));
        Decimal a = hundredths(x), b = hundredths(y), whole;
        decimal_from_integer(y, &whole);
        assert_int_equal(decimal_compare(&a, &b), (x > y) - (x < y));
        assert_equals(computed(a, decimal_add, whole), hundredths(x + 100 * y));
        assert_equals(computed(a, decimal_subtract, b), hundredths(x - y));
        assert_equals(computed(a, decimal_multiply, whole), hundredths(x * y));
        if (y == 0)
            continue;
        const int64_t rest = (x % y + y) % y;
        assert_equals(computed(a, decimal_modulo, b), hundredths(rest));
        assert_equals(computed(a, decimal_floor_divide, b), hundredths((x - rest) / y * 100));
        assert_equals(computed(computed(a, decimal_multiply, b), decimal_divide, b), a);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_numerals_and_nothing_else),
        cmocka_unit_test(computes_exactly),
        cmocka_unit_test(rounds_half_away_from_zero),
        cmocka_unit_test(refuses_what_is_too_long),
        cmocka_unit_test(agrees_with_integers),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
