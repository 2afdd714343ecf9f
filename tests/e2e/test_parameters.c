/* Parameters that a server would quietly take for something else. */
#include "support/support.h"

static void a_list_in_one_parameter_is_refused(Fixture *f)
{
    make_counters(f, "counter", 3);
    write_plan(f, "table = 'counter', params = { ids = '1,2' }, where = 'id in ( :ids )', update = { n = 'n + 1' }");
    assert_contains(program_err(run_plan(f, 2)), "as one value, not as a list");
    batchfix(f, 0, "run fix.lua --yes --set ids=2");
    assert_sql(f, "2", "SELECT id FROM counter WHERE n = 1");
}

static void an_assigned_parameter_is_not_rounded(Fixture *f)
{
    sql(f, "CREATE TABLE price (id INTEGER PRIMARY KEY, amount DECIMAL(6, 2))");
    sql(f, "INSERT INTO price VALUES (1, 1)");
    write_plan(f, "table = 'price', params = { new = '2.255' }, where = '1 = 1', update = { amount = ':new' }");
    assert_contains(program_err(run_plan(f, 2)), "update.amount: :new");
    batchfix(f, 0, "run fix.lua --yes --set new=2.25");
    assert_sql(f, "2.25", "SELECT amount FROM price");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EVERY_ENGINE(a_list_in_one_parameter_is_refused),
        ON_EVERY_ENGINE(an_assigned_parameter_is_not_rounded),
    };
    return RUN_TESTS(tests);
}
