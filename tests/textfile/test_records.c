#include "textfile/reading.h"

typedef struct {
    const char *written, *expected;
} Spelling;

static void assert_spellings(const char *column, TextFormat format, const Spelling *spellings, size_t count)
{
    g_autoptr(Arena) arena = arena_new();
    for (size_t i = 0; i < count; i++)
        assert_reads_as(
            arena_printf(arena, "id;%s\n1;%s\n", column, spellings[i].written), format,
            arena_printf(arena, "1|%s\n", spellings[i].expected ? spellings[i].expected : spellings[i].written));
}

static void numbers_become_plain_numerals([[maybe_unused]] void **state)
{
    static const Spelling numbers[] = {
        {"12,5", "12.5"},
        {"1.234,50", "1234.50"},
        {"1,234.50", "1234.50"},
        {"1,234,567", "1234567"},
        {"1.234.567", "1234567"},
        {"1\u00A0234,567", "1234.567"},
        {"1'234", "1234"},
        {"12,34,567.8", "1234567.8"},
        {"0,123", "0.123"},
        {" + 5 ", "5"},
        {"\u22125", "-5"},
        {"5,5-", "-5.5"},
        {"(5.50)", "-5.50"},
        {",5", "0.5"},
        {"1,234E-7", "1.234E-7"},
        {"\"\"", "~"},
        {"  ", "~"},
    };
    assert_spellings("amount", (TextFormat){}, numbers, G_N_ELEMENTS(numbers));
}

static void other_values_pass_unchanged([[maybe_unused]] void **state)
{
    g_auto(GStrv) numbers = g_strsplit(
        "007|1234567890123456789012345.10|-1e+300|NaN|-Infinity|2abc|1,23,4|1.2.3|12 34|-5-|(5|1,234.567,8", "|", -1);
    for (char **number = numbers; *number; number++)
        assert_spellings("amount", (TextFormat){}, &(Spelling){*number, nullptr}, 1);
    g_auto(GStrv) dates = g_strsplit("2026-03-04|2026-10-25T02:30:00.123456+02|0044-03-15 BC|0044-03-15 12:00:00+00 BC|"
                                     "infinity|0000-00-00|838:59:59|-01:00:00|24:00:00|12026-03-04|46085|"
                                     "1880-01-01 00:00:00+00:53:28",
                                     "|", -1);
    for (char **date = dates; *date; date++)
        assert_spellings("day", (TextFormat){}, &(Spelling){*date, nullptr}, 1);
}

static void dates_become_iso([[maybe_unused]] void **state)
{
    static const Spelling dates[] = {
        {"20260304", "2026-03-04"},
        {"24.03.2026", "2026-03-24"},
        {"24. 3. 2026", "2026-03-24"},
        {"2026/3/4", "2026-03-04"},
        {"4-Mar-2026", "2026-03-04"},
        {"04MAR2026", "2026-03-04"},
        {"March 4, 2026", "2026-03-04"},
        {"3/3/2026", "2026-03-03"},
        {"3/25/2026 12:05 AM", "2026-03-25 00:05:00"},
        {"25/3/2026 1:05:09,25 pm", "2026-03-25 13:05:09.25"},
        {"20260304T102030Z", "2026-03-04 10:20:30+00:00"},
        {"2026-03-04 10:20:30 -0530", "2026-03-04 10:20:30-05:30"},
        {"9:05", "09:05:00"},
    };
    assert_spellings("day", (TextFormat){}, dates, G_N_ELEMENTS(dates));
}

static void any_line_settles_the_file([[maybe_unused]] void **state)
{
    assert_reads("day\n3/4/2026\n5/6/2026\n25/6/2026\n", "2026-04-03\n2026-06-05\n2026-06-25\n");
    assert_reads("day\n3.4.2026\n5.6.2026\n6.25.2026\n", "2026-03-04\n2026-05-06\n2026-06-25\n");
    assert_reads("id;amount\n1;1,234\n2;1.234\n3;0,5\n", "1|1.234\n2|1234\n3|0.5\n");
    assert_reads("amount\n\"1,234\"\n1.234\n0.5\n", "1234\n1.234\n0.5\n");
    assert_reads("id,amount\n1,1.234\n", "1|1.234\n");
}

static void what_stays_ambiguous_is_refused([[maybe_unused]] void **state)
{
    assert_reads("day\n04/03/2026\n05/03/2026\n", "refused line 2, column \"day\": \"04/03/2026\"*--date-format*");
    assert_reads("day\n04.03.2026\n05.03.2026\n", "refused line 2*day or the month first*--date-format*");
    assert_reads("day\n25/03/26\n", "refused line 2*four digits*--date-format*");
    assert_reads("amount\n5\n\"1,234\"\n", "5\nrefused line 3, column \"amount\": \"1,234\"*--decimal*");
    assert_reads("id;amount\n1;1.234\n", "refused line 2*--decimal*");
    assert_reads("amount\n1.234\n\"1,234\"\n", "1.234\nrefused line 3*--decimal*");
    assert_reads("amount,name\n\"1,234\",0.5\n", "refused line 2*--decimal*");
}

static void contradictions_are_refused([[maybe_unused]] void **state)
{
    assert_reads("day\n25/3/2026\n3/25/2026\n", "2026-03-25\nrefused line 3*than line 2*--date-format*");
    assert_reads("id;amount\n1;0.5\n2;0,5\n", "1|0.5\nrefused line 3*than line 2*--decimal*");
    assert_reads("amount\n1.234\n\"0,5\"\n", "1.234\nrefused line 3*than line 2*");
    assert_reads("amount\n\"0,5\"\n1.234\n", "0.5\nrefused line 3*than line 2*");
    assert_reads("amount\n1.234\n\"1,234\"\n\"0,5\"\n", "1.234\nrefused line 3*than line 2*");
}

static void options_settle_the_file([[maybe_unused]] void **state)
{
    assert_reads_as("amount\n1.234\n\"1,234\"\n0.5\n", (TextFormat){.decimal = ','}, "1234\n1.234\nbad line 4*");
    assert_reads_as("day\n04/03/2026\n4/3/69\n2026-01-02\n25/3/2026\n", (TextFormat){.date_format = "%m/%d/%Y"},
                    "2026-04-03\n1969-04-03\n2026-01-02\nbad line 5*not a day*");
    assert_reads_as("day\n04032026\n4-Mar-26\n", (TextFormat){.date_format = "DDMMYYYY"}, "2026-03-04\n2026-03-04\n");
    assert_reads_as("day\n26/03/04\n", (TextFormat){.date_format = "YY/MM/DD"}, "2026-03-04\n");
    assert_reads_as("day\n", (TextFormat){.date_format = "ISO"}, "refused `date_format`*");
    assert_reads("day\n31/02/2026\n20260229\n20280229\n", "bad line 2*not a day*\nbad line 3*\n2028-02-29\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_become_plain_numerals),
        cmocka_unit_test(other_values_pass_unchanged),
        cmocka_unit_test(dates_become_iso),
        cmocka_unit_test(any_line_settles_the_file),
        cmocka_unit_test(what_stays_ambiguous_is_refused),
        cmocka_unit_test(contradictions_are_refused),
        cmocka_unit_test(options_settle_the_file),
    };
    return RUN_TESTS(tests);
}
