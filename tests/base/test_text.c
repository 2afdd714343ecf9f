#include "base/text.h"
#include "support/asserts.h"

static void writes_counts_and_durations([[maybe_unused]] void **state)
{
    g_autoptr(Arena) arena = arena_new();
    assert_string_equal(text_count(arena, 999), "999");
    assert_string_equal(text_count(arena, -123456), "-123,456");
    assert_string_equal(text_count(arena, INT64_MIN), "-9,223,372,036,854,775,808");
    assert_string_equal(text_counted(arena, 1, "key"), "1 key");
    assert_string_equal(text_counted(arena, 2000, "key"), "2,000 keys");
    assert_string_equal(text_duration(arena, 12.9), "12 s");
    assert_string_equal(text_duration(arena, 14 * 60), "14 min");
    assert_string_equal(text_duration(arena, 3 * 3600 + 300), "3 h 05 min");
}

static void reads_durations([[maybe_unused]] void **state)
{
    static const char *const bad[] = {"", "5", "m", "-5m", "5 m", "5mm", "1.5h", "9999999999d"};
    int64_t seconds = 0;
    assert_true(text_parse_duration("5m", &seconds));
    assert_int_equal(seconds, 300);
    assert_true(text_parse_duration("30d", &seconds));
    assert_int_equal(seconds, 2592000);
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        assert_false(text_parse_duration(bad[i], &seconds));
}

static void keeps_text_from_acting([[maybe_unused]] void **state)
{
    g_autoptr(Arena) arena = arena_new();
    assert_string_equal(text_printable(arena, "a\033[2J\r\nü\xff"), "a\\x1b[2J\\x0d\nü\xef\xbf\xbd");
    assert_string_equal(text_line(arena, "ää\nääää", 7), "ää ääää");
    assert_string_equal(text_line(arena, "ää\näääää", 7), "ää ä...");
    assert_string_equal(text_of_value(arena, &(Value){VALUE_BYTES, "\0\xff", 2}), "\\x00ff");
    assert_string_equal(text_shell_word(arena, "plans/a.lua"), "plans/a.lua");
    assert_string_equal(text_shell_word(arena, "a $b"), "'a $b'");
    assert_string_equal(text_shell_word(arena, ""), "''");
}

static void finds_the_nearest_name([[maybe_unused]] void **state)
{
    g_autoptr(Arena) arena = arena_new();
    GPtrArray *names = arena_list(arena);
    arena_add(arena, names, "balance");
    arena_add(arena, names, "where");
    arena_add(arena, names, "id");
    assert_string_equal(text_nearest("balanse", names), "balance");
    assert_string_equal(text_nearest("wehre", names), "where");
    assert_string_equal(text_nearest("ID", names), "id");
    assert_null(text_nearest("x", names));
    assert_null(text_nearest("customer", names));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(writes_counts_and_durations),
        cmocka_unit_test(reads_durations),
        cmocka_unit_test(keeps_text_from_acting),
        cmocka_unit_test(finds_the_nearest_name),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
