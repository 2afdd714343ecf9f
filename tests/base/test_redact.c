#include "base/redact.h"
#include "support/asserts.h"

static void masks_by_place_what_was_never_registered([[maybe_unused]] void **state)
{
    static const char *const cases[][2] = {
        {"on postgresql://dba:1@db/x now", "on postgresql://dba:***@db/x now"},
        {"mysql://dba:a@b/c#d@db:bad", "mysql://dba:***@db:bad"},
        {"postgresql://db/x?password=a;b&sslmode=require", "postgresql://db/x?password=***&sslmode=require"},
        {"Driver=x;PWD={a;}}b\"};UID=u", "Driver=x;PWD=***;UID=u"},
        {"Driver=x; Password = a b;UID=u", "Driver=x; Password = ***;UID=u"},
        {"Password=a;DSN=x", "Password=***;DSN=x"},
        {"PWD={a;never closed", "PWD=***"},
        {"host=db password='a b' user=u", "host=db password=*** user=u"},
        {"{\"db\":\"DSN=x;PWD=a\\\"b\",\"n\":1}", "{\"db\":\"DSN=x;PWD=***\",\"n\":1}"},
    };
    g_autoptr(Arena) arena = arena_new();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_string_equal(redact(arena, cases[i][0]), cases[i][1]);
}

static void spares_names_counts_and_sql([[maybe_unused]] void **state)
{
    static const char *const secrets[] = {"postgres", "test", "1", "250000", "completed", ""};
    static const char *const texts[] = {
        "postgresql://postgres@db:5432/test",
        "{\"url\":\"https://wiki:8080/a\",\"by\":\"me@example.org\",\"completed\":250000,\"run\":1}",
        "UPDATE login SET password=NULL, pwd = '' WHERE user=1 AND password='x';",
        "not UTF-8: \xff = 1",
    };
    g_autoptr(Arena) arena = arena_new();
    for (size_t i = 0; i < G_N_ELEMENTS(secrets); i++)
        redact_register(secrets[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        assert_string_equal(redact(arena, texts[i]), texts[i]);
}

static void *register_and_mask(void *number)
{
    g_autoptr(Arena) arena = arena_new();
    bool masked = true;
    for (int i = 0; i < 50; i++) {
        const char *secret = arena_printf(arena, "s3cret-%d-%d", GPOINTER_TO_INT(number), i);
        redact_register(secret);
        masked &= g_str_equal(redact(arena, arena_printf(arena, "<%s> a=b", secret)), "<***> a=b");
    }
    return GINT_TO_POINTER(masked);
}

static void masks_whole_registered_secrets_in_any_thread([[maybe_unused]] void **state)
{
    GThread *other = g_thread_new(nullptr, register_and_mask, GINT_TO_POINTER(1));
    assert_true(register_and_mask(GINT_TO_POINTER(2)));
    assert_true(g_thread_join(other));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(masks_by_place_what_was_never_registered),
        cmocka_unit_test(spares_names_counts_and_sql),
        cmocka_unit_test(masks_whole_registered_secrets_in_any_thread),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
