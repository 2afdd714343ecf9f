/* Storing, comparing and digesting plans. */
#include <glib/gstdio.h>

#include "plan/plans.h"

#define FUNCTION "table = 't', where = 'w', sets = 'a', update = function() return { a = step.rate } end"

static const char *digest(Fixture *f, const Plan *plan)
{
    return arena_keep(f->arena, plan_digest(plan), g_free);
}

static const char *digest_of_file(Fixture *f, const char *source)
{
    return digest(f, plan_of_file(f, source, nullptr));
}

static const char *compared(Fixture *f, const Plan *stored, const Plan *given, PlanChange expected)
{
    char *description = nullptr;
    const PlanChange change = plan_compare(stored, given, &description);
    if (change != expected)
        fail_test("change %d instead of %d: %s", change, expected, description);
    return arena_keep(f->arena, description, g_free);
}

static void restores_without_its_files(Fixture *f)
{
    const char *sql = save(f, "scripts/w.sql", "name = 'Zoë'");
    const char *check = save(f, "plans/check.lua", "-- ü");
    const Plan *plan = plan_of_file(f,
                                    "return { table = 't', where = sql_file('../scripts/w.sql'), delete = true,"
                                    "  from = { file = 'a.csv' }, pre = 'check.lua', params = { a = 1, b = 2 } }",
                                    SETTINGS("a=5"));
    assert_int_equal(g_remove(sql) + g_remove(check), 0);
    const Plan *again = restored(f, plan, nullptr);
    assert_string_equal(again->where, "name = 'Zoë'");
    assert_string_equal(again->origin, "fix");
    assert_true(g_path_is_absolute(again->source.files->pdata[0]));
    assert_int_equal(plan_files(again)->len, 3);
    assert_string_equal(digest(f, again), digest(f, plan));
    assert_string_equal(compared(f, plan, again, CHANGE_NONE), "");
    assert_string_equal(compared(f, plan, restored(f, plan, SETTINGS("b=3")), CHANGE_ACCEPTABLE), "params.b: 2 -> 3");

    g_autoptr(Error) error = nullptr;
    assert_null(plan_restore("{\"format\": 1", nullptr, &error));
    assert_contains(error->message, "damaged");
}

static void ignores_how_a_file_was_saved(Fixture *f)
{
    const char *fields = "table = 't', delete = true, where = sql_file 'w.sql', pre = function() end";
    save(f, "plans/w.sql", "a = 1\nAND b = 2\n");
    const Plan *clean = plan_of_file(f, arena_printf(f->arena, "return {\n%s, guard = [[x\ny]] }\n", fields), nullptr);
    save(f, "plans/w.sql",
         "\xEF\xBB\xBF"
         "a = 1\r\nAND b = 2\r\n");
    const Plan *saved = plan_of_file(
        f, arena_printf(f->arena, "\xEF\xBB\xBFreturn {\r\n%s, guard = [[x\r\ny]] }\r\n", fields), nullptr);
    compared(f, clean, saved, CHANGE_NONE);
    assert_string_equal(digest(f, clean), digest(f, saved));
}

static void tells_corrections_from_other_rows(Fixture *f)
{
    const Plan *plan = plan_of(f, UPDATE);
    assert_contains(
        compared(f, plan, plan_of(f, "table = 't', where = 'a = 1', update = { a = '3' }"), CHANGE_ACCEPTABLE),
        "update.a: \"2\" -> \"3\"\nfix.lua: line 1: ");
    assert_contains(compared(f, plan, plan_of(f, UPDATE "threads = 4"), CHANGE_ACCEPTABLE), "threads: nil -> 4");
    assert_contains(compared(f, plan, plan_of(f, UPDATE "\n-- note\n"), CHANGE_ACCEPTABLE), "fix.lua: line 1");
    compared(f, plan, plan_of(f, "table = 't', where = 'a = 2', update = { a = '2' }"), CHANGE_OF_ROWS);
    compared(f, plan, plan_of(f, "table = 'u', where = 'a = 1', update = { a = '2' }"), CHANGE_OF_ROWS);
    compared(f, plan, plan_of(f, UPDATE "key = 'id'"), CHANGE_OF_ROWS);
    compared(f, plan, plan_of(f, UPDATE "order_by = 'id'"), CHANGE_OF_ROWS);
    compared(f, plan_of(f, UPDATE "key = { 'id' }"), plan_of(f, UPDATE "key = 'id'"), CHANGE_ACCEPTABLE);

    plan = plan_of(f, "table = 't', from = { query = 'SELECT :low' }, where = ':lo = 1', delete = true,"
                      "params = { low = 1, lo = 1 }");
    compared(f, plan, restored(f, plan, SETTINGS("low=2")), CHANGE_OF_ROWS);
    compared(f, plan, restored(f, plan, SETTINGS("lo=2")), CHANGE_ACCEPTABLE);
    compared(f, plan, restored(f, plan, SETTINGS("low=1")), CHANGE_NONE);
}

static void covers_validations(Fixture *f)
{
    save(f, "plans/check.lua", "local a = 1\nlocal b = 2\n");
    const Plan *plan = plan_of(f, UPDATE "post = 'check.lua'");
    assert_string_not_equal(digest(f, plan), digest(f, plan_of(f, UPDATE "pre = 'check.lua'")));
    save(f, "plans/moved.lua", "local a = 1\nlocal b = 2\n");
    assert_string_equal(digest(f, plan), digest(f, plan_of(f, UPDATE "post = 'moved.lua'")));
    save(f, "plans/check.lua", "local a = 1\nlocal b = 3\n");
    const Plan *edited = plan_of(f, UPDATE "post = 'check.lua'");
    assert_string_not_equal(digest(f, plan), digest(f, edited));
    assert_string_equal(compared(f, plan, edited, CHANGE_ACCEPTABLE), "check.lua: line 2: local b = 2 -> local b = 3");
}

static void digests_what_decides(Fixture *f)
{
    const char *plain = digest(f, plan_of(f, UPDATE "params = { a = 1 }"));
    assert_string_equal(plain,
                        digest(f, plan_of(f, "params = { a = 1 }, --[[ note ]] threads = 8, title = 'x', " UPDATE)));
    assert_string_equal(plain, digest(f, restored(f, plan_of(f, UPDATE "params = { a = 2 }"), SETTINGS("a=1"))));
    assert_string_not_equal(plain, digest(f, plan_of(f, UPDATE "params = { a = '1' }")));
    assert_string_not_equal(plain, digest(f, plan_of(f, UPDATE "params = { a = 1 }, backout = false")));
    assert_string_not_equal(plain, digest(f, plan_of(f, UPDATE "params = { a = 1 }, expect = { max = 1 }")));

    const char *function = digest_of_file(f, "local step = { rate = 1 } return { " FUNCTION " }");
    assert_string_equal(function, digest_of_file(f, "-- note\nlocal step = {rate=1}\nreturn { rate = 5,\n" FUNCTION
                                                    ", window = { from = '1:00', to = '2:00' }, --[=[ ]] ]=]\n}"));
    assert_string_not_equal(function, digest_of_file(f, "local step = { rate = 2 } return { " FUNCTION " }"));
    assert_string_not_equal(digest_of_file(f, "local step = '-- a' return { " FUNCTION " }"),
                            digest_of_file(f, "local step = '-- b' return { " FUNCTION " }"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_SQLITE(restores_without_its_files),
        ON_SQLITE(ignores_how_a_file_was_saved),
        ON_SQLITE(tells_corrections_from_other_rows),
        ON_SQLITE(covers_validations),
        ON_SQLITE(digests_what_decides),
    };
    return RUN_TESTS(tests);
}
