/* Bad input gets one message that names the cause, the right exit code, and changes nothing. */
#include "support/support.h"

typedef struct {
    const char *input;
    const char *cause;
} Case;

static void faults_of_the_plan_itself(Fixture *f)
{
    static const Case cases[] = {
        {COUNT_UP "tabel = 'counter'", "Did you mean \"table\"?"},
        {COUNT_UP "expect = { mni = 1 }", "mni"},
        {COUNT_UP "where = nil", "where"},
        {COUNT_UP "delete = true", "delete"},
        {COUNT_UP "update = nil", "action"},
        {COUNT_UP "update = {}", "update"},
        {COUNT_UP "partitions = 0", "partitions"},
        {COUNT_UP "threads = 'many'", "threads"},
        {COUNT_UP "from = { query = 'SELECT id FROM counter' }, where = nil", "where"},
        {COUNT_UP "where = sql_file('absent.sql')", "absent.sql"},
        {COUNT_UP "pre = 'absent.lua'", "absent.lua"},
        {COUNT_UP "update = nil, each = 'UPDATE counter SET n = 1 WHERE id = :id'", "backout"},
        {COUNT_UP "title = = 1", "fix.lua:2"},
        {COUNT_UP "title = os.getenv('HOME')", "fix.lua:2"},
        {COUNT_UP "title = io.open('fix.lua'):read()", "fix.lua:2"},
    };
    make_counters(f, "counter", 3);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_plan_refused(f, cases[i].input, cases[i].cause);
    assert_int_equal(count_tables(f, "%"), 1);
}

static void plans_that_do_not_fit_the_database(Fixture *f)
{
    static const Case cases[] = {
        {COUNT_UP "table = 'countre'", "countre"},
        {COUNT_UP "update = { nn = '1' }", "\"nn\""},
        {COUNT_UP "key = 'ident'", "ident"},
        {COUNT_UP "update = { id = 'id + 100' }", "key"},
        {COUNT_UP "where = 'regoin = 1'", "regoin"},
        {COUNT_UP "where = 'id = :nobody'", "nobody"},
        {COUNT_UP "where = '1 = 1; DELETE FROM counter'", "statement"},
        {COUNT_UP "where = 'id = 1) OR (1 = 1'", "parenthes"},
        {COUNT_UP "update = { n = 'nothing_such + 1' }", "nothing_such"},
        {COUNT_UP "from = { query = 'SELECT n FROM counter' }", "\"id\""},
        {COUNT_UP "from = { query = 'SELECT id, n AS step FROM counter' }, params = { step = 1 }", "step"},
        {COUNT_UP "update = nil, backout = false, each = { 'UPDATE counter SET n = 1', 'COMMIT' }", "COMMIT"},
    };
    make_counters(f, "counter", 3);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_plan_refused(f, cases[i].input, cases[i].cause);
    write_plan(f, COUNT_UP);
    run_plan(f, 0);
    assert_counted(f, "1 = 1");
}

static void a_table_that_cannot_roll_back(Fixture *f)
{
    make_counters(f, "counter", 3);
    sql(f, "ALTER TABLE counter ENGINE = MyISAM");
    assert_plan_refused(f, COUNT_UP, "MyISAM");
}

static void a_plan_that_never_ends(Fixture *f)
{
    make_counters(f, "counter", 3);
    assert_plan_refused(
        f, COUNT_UP "title = (function() while true do pcall(function() while true do end end) end end)()", "fix.lua");
}

static void a_plan_that_takes_all_memory(Fixture *f)
{
    make_counters(f, "counter", 3);
    assert_plan_refused(f, COUNT_UP "title = (function() local s = 'x' while true do s = s .. s end end)()", "memory");
}

static void a_validation_that_never_ends(Fixture *f)
{
    make_counters(f, "counter", 3);
    write_plan(f, COUNT_UP "pre = function() it('spins', function() while true do end end) end");
    run_plan(f, 3);
    assert_counted(f, "1 = 0");
}

static void bad_usage(Fixture *f)
{
    static const Case cases[] = {
        {"rnu fix.lua", "\"run\""},
        {"run --yes", "PLAN"},
        {"run absent.lua --yes", "absent.lua"},
        {"run fix.lua fix.lua --yes", "too many"},
        {"run fix.lua --yes --treads 2", "--treads"},
        {"run fix.lua --yes --threads 0", "--threads"},
        {"run fix.lua --yes --set stpe=2", "stpe"},
        {"run fix.lua --yes --set step", "step"},
        {"run fix.lua --yes --link replica", "--link"},
        {"run empty.lua --yes", "empty.lua"},
        {"run test.db --yes", "test.db"},
        {"retry fix --yes", "fix"},
        {"validate fix.lua --pre --format pdf", "pdf"},
    };
    make_counters(f, "counter", 3);
    write_plan(f, COUNT_UP "params = { step = 1 }, update = { n = 'n + :step' }");
    write_bytes(f, "empty.lua", "", 0);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_error(batchfix_start(f, "%s", cases[i].input), 2, cases[i].cause);
    fixture_setenv(f, "BATCHFIX_DB", nullptr);
    assert_error(batchfix_start(f, "run fix.lua --yes"), 2, "BATCHFIX_DB");
    assert_counted(f, "1 = 0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_SQLITE(faults_of_the_plan_itself),
        ON_EVERY_ENGINE(plans_that_do_not_fit_the_database),
        ON_MARIADB(a_table_that_cannot_roll_back),
        ON_SQLITE(a_plan_that_never_ends),
        ON_SQLITE(a_plan_that_takes_all_memory),
        ON_SQLITE(a_validation_that_never_ends),
        ON_SQLITE(bad_usage),
    };
    return RUN_TESTS(tests);
}
