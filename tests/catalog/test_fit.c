#include "catalog/fit.h"
#include "sql/mariadb/types.h"
#include "sql/postgresql/types.h"
#include "sql/spelling.h"
#include "sql/sqlite/types.h"
#include "support/support.h"

/* `fitted` is a letter for the kind and the form, or "!" and the SQLSTATE. */
typedef struct {
    const char *type, *given, *fitted;
} Case;

typedef Column *(*Declare)(Arena *arena, const char *name, const char *type);

static Column *mariadb_utf8_column(Arena *arena, const char *name, const char *type)
{
    return mariadb_column(arena, name, type, "utf8mb4_bin");
}

static const char *outcome(Arena *arena, const Column *column, Value value)
{
    g_autoptr(Error) error = nullptr;
    if (!fit_value(arena, column, &value, &error)) {
        assert_int_equal(error->class, ERROR_DATA);
        assert_contains(error->message, column->type);
        return arena_printf(arena, "!%s", error->sqlstate);
    }
    assert_int_equal(value.data[value.length], '\0');
    return arena_printf(arena, "%c %s", "NTIDFBY"[value.kind], value.data);
}

static void check(Declare declare, const Case *cases)
{
    g_autoptr(Arena) arena = arena_new();
    for (const Case *c = cases; c->type; c++) {
        const char *fitted = outcome(arena, declare(arena, "c", c->type), value_of(VALUE_TEXT, c->given));
        if (strcmp(fitted, c->fitted) != 0)
            fail_test("\"%s\" as %s gave \"%s\", not \"%s\"", c->given, c->type, fitted, c->fitted);
    }
}

static void integers([[maybe_unused]] void **state)
{
    check(mariadb_utf8_column, (const Case[]){{"int", "42", "I 42"},
                                              {"int", " +0042.00 ", "I 42"},
                                              {"int", "-0", "I 0"},
                                              {"int", "2abc", "!22018"},
                                              {"int", "", "!22018"},
                                              {"int", "-", "!22018"},
                                              {"int", "true", "!22018"},
                                              {"int", "20.6", "!22003"},
                                              {"bigint", "1.23457E+15", "!22018"},
                                              {"tinyint(1)", "TRUE", "I 1"},
                                              {"tinyint(1)", "-128", "I -128"},
                                              {"tinyint(1)", "128", "!22003"},
                                              {"mediumint unsigned", "-1", "!22003"},
                                              {"bigint", "-9223372036854775808", "I -9223372036854775808"},
                                              {"bigint", "9223372036854775808", "!22003"},
                                              {"bigint unsigned", "18446744073709551615", "D 18446744073709551615"},
                                              {"bigint unsigned", "18446744073709551616", "!22003"},
                                              {"year(4)", "69", "!22003"},
                                              {"year(4)", "1969", "I 1969"},
                                              {}});
}

static void decimals_and_floats([[maybe_unused]] void **state)
{
    check(postgresql_column, (const Case[]){{"numeric(5,2)", "-999.99", "D -999.99"},
                                            {"numeric(5,2)", "1.5000", "D 1.50"},
                                            {"numeric(5,2)", ".05", "D 0.05"},
                                            {"numeric(5,2)", "5e-2", "D 0.05"},
                                            {"numeric(5,2)", "1.2e2", "D 120"},
                                            {"numeric(5,2)", "1.005", "!22003"},
                                            {"numeric(5,2)", "1000", "!22003"},
                                            {"numeric(5,2)", "1,5", "!22018"},
                                            {"numeric(5,2)", "1.5.1", "!22018"},
                                            {"numeric(2,2)", "0.00", "D 0.00"},
                                            {"numeric(3,-1)", "120", "D 120"},
                                            {"numeric(3,-1)", "125", "!22003"},
                                            {"numeric", "1e-5", "D 0.00001"},
                                            {"numeric", "1e999999999999", "!22018"},
                                            {"numeric", "nan", "F NaN"},
                                            {"real", "0.1", "F 0.1"},
                                            {"real", "0.10000000149011612", "F 0.10000000149011612"},
                                            {"real", "16777217", "!22003"},
                                            {"real", "1e39", "!22003"},
                                            {"double precision", "0.30000000000000004", "F 0.30000000000000004"},
                                            {"double precision", "9007199254740993", "!22003"},
                                            {"double precision", "1e-400", "!22003"},
                                            {"double precision", "5e-324", "F 4.94065645841247e-324"},
                                            {"double precision", "-inf", "F -Infinity"},
                                            {"double precision", "0x10", "!22018"},
                                            {}});
    check(mariadb_utf8_column, (const Case[]){{"double", "NaN", "!22003"},
                                              {"float(5,2)", "1.234", "!22003"},
                                              {"decimal(5,2) unsigned", "-1", "!22003"},
                                              {}});
}

static void text_bytes_and_others([[maybe_unused]] void **state)
{
    check(postgresql_column,
          (const Case[]){{"character varying(3)", "é😀a", "T é😀a"},
                         {"character varying(3)", "abc ", "!22001"},
                         {"character(3)", "abc  ", "T abc"},
                         {"text", "\xE9", "!22021"},
                         {"boolean", "Yes", "B 1"},
                         {"boolean", "2", "!22018"},
                         {"bytea", "\\x4142", "Y AB"},
                         {"bytea", "\\x414", "!22018"},
                         {"bit(3)", "01", "!22026"},
                         {"bit(1)", "true", "T 1"},
                         {"bit varying(3)", "012", "!22018"},
                         {"uuid", "{A0EEBC999C0B4EF8BB6D6BB9BD380A11}", "T a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"},
                         {"uuid", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a1", "!22018"},
                         {}});
    g_autofree char *accents = g_strnfill(256, '\xC3');
    for (size_t i = 1; i < 256; i += 2)
        accents[i] = '\xA9';
    check(mariadb_utf8_column, (const Case[]){{"tinytext", accents, "!22001"},
                                              {"binary(2)", "\\x41", "!22026"},
                                              {"enum('a','b')", "b", "T b"},
                                              {"enum('a','b')", "2", "!22018"},
                                              {}});
    g_autoptr(Arena) arena = arena_new();
    const Value with_nul = {VALUE_TEXT, "a\0b", 3};
    assert_string_equal(outcome(arena, postgresql_column(arena, "c", "text"), with_nul), "!22021");
    assert_string_equal(outcome(arena, mariadb_utf8_column(arena, "c", "text"), with_nul), "T a");
}

static void dates_and_times([[maybe_unused]] void **state)
{
    static const char zoned[] = "timestamp with time zone";
    static const char zoneless[] = "timestamp(3) without time zone";
    check(postgresql_column, (const Case[]){{"date", "2000-02-29", "T 2000-02-29"},
                                            {"date", "1900-02-29", "!22007"},
                                            {"date", "20260304", "T 2026-03-04"},
                                            {"date", "04/03/2026", "!22007"},
                                            {"date", "2026-03-04 00:00:00", "T 2026-03-04"},
                                            {"date", "2026-03-04 00:00:01", "!22008"},
                                            {"date", "0044-03-15 BC", "T 0044-03-15 BC"},
                                            {"date", "0000-00-00", "!22007"},
                                            {"date", "-infinity", "T -infinity"},
                                            {zoneless, "2026-03-04T05:06", "T 2026-03-04 05:06:00"},
                                            {zoneless, "2026-03-04 05:06:07.120000", "T 2026-03-04 05:06:07.12"},
                                            {zoneless, "2026-03-04 05:06:07.1234", "!22008"},
                                            {zoneless, "2026-03-04 05:06:07Z", "!22007"},
                                            {zoneless, "2026-03-04 23:59:60", "!22007"},
                                            {zoned, "2027-01-01 00:30:00+0100", "T 2026-12-31 23:30:00+00:00"},
                                            {zoned, "2026-03-04 05:06:07.0000001Z", "!22008"},
                                            {"time without time zone", "24:00", "T 24:00:00"},
                                            {"time without time zone", "24:00:01", "!22008"},
                                            {}});
    check(mariadb_utf8_column, (const Case[]){{"time", "-838:59:59", "T -838:59:59"},
                                              {"datetime", "2026-03-04 05:06:07.5", "!22008"},
                                              {"datetime", "0000-00-00 00:00:00", "T 0000-00-00 00:00:00"},
                                              {"date", "12345-01-01", "!22008"},
                                              {"timestamp", "1970-01-01 00:30:00+01:00", "!22008"},
                                              {}});
}

static void sqlite_affinities([[maybe_unused]] void **state)
{
    check(sqlite_column, (const Case[]){{"VARCHAR(3)", "abcd", "!22001"},
                                        {"NUMERIC(10,2)", "1.005", "!22003"},
                                        {"NUMERIC", "9007199254740993", "D 9007199254740993"},
                                        {"NUMERIC", "1234567890123456789012345", "!22003"},
                                        {"NUMERIC(30,2)", "12345678901234567.89", "!22003"},
                                        {"REAL", "9007199254740993", "!22003"},
                                        {"STRING", "007", "!22018"},
                                        {"STRING", "x007", "T x007"},
                                        {"DATETIME", "2026-03-04T05:06:07Z", "T 2026-03-04T05:06:07Z"},
                                        {"DATE", "20260304", "T 2026-03-04"},
                                        {"DATE", "2026-02-30", "!22007"},
                                        {"", "007", "T 007"},
                                        {}});
}

static void every_float_fits_its_own_spelling([[maybe_unused]] void **state)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    const Column *columns[] = {postgresql_column(arena, "c", "double precision"),
                               postgresql_column(arena, "c", "real")};
    for (int i = 0; i < 4000; i++) {
        const bool single = i % 2;
        double number = g_rand_double_range(random, -1, 1);
        for (int steps = g_rand_int_range(random, 0, single ? 30 : 300); steps > 0; steps--)
            number *= i % 4 < 2 ? 10 : 0.1;
        char text[FLOAT_TEXT_SIZE];
        spell_float(number, single, text);
        assert_string_equal(outcome(arena, columns[single], value_of(VALUE_TEXT, text)),
                            arena_printf(arena, "F %s", text));
    }
}

static void a_float_stands_for_its_shortest_digits([[maybe_unused]] void **state)
{
    g_autoptr(Arena) arena = arena_new();
    const Column *money = postgresql_column(arena, "c", "numeric(9,2)");
    assert_string_equal(outcome(arena, money, value_of(VALUE_FLOAT, "0.10000000000000001")), "D 0.1");
    assert_string_equal(outcome(arena, money, value_of(VALUE_FLOAT, "0.30000000000000004")), "!22003");
    assert_string_equal(outcome(arena, postgresql_column(arena, "c", "bigint"), value_of(VALUE_FLOAT, "1e+15")),
                        "I 1000000000000000");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers),
        cmocka_unit_test(decimals_and_floats),
        cmocka_unit_test(text_bytes_and_others),
        cmocka_unit_test(dates_and_times),
        cmocka_unit_test(sqlite_affinities),
        cmocka_unit_test(every_float_fits_its_own_spelling),
        cmocka_unit_test(a_float_stands_for_its_shortest_digits),
    };
    return RUN_TESTS(tests);
}
