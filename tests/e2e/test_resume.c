/* Whatever ends a run, the next one changes each key exactly once. */
#include "support/support.h"

constexpr int KEYS = 2000;

static void make_plan(Fixture *f)
{
    make_counters(f, "counter", KEYS);
    write_plan(f, COUNT_UP "batch_rows = 10");
}

static int64_t fixed(Fixture *f)
{
    return sql_int(f, "SELECT SUM(n) FROM counter");
}

static void assert_finished(Fixture *f)
{
    assert_counted(f, "1 = 1");
    assert_status(f, "fix", "state=finished completed=2000 pending=0");
    assert_sql(f, "COMPLETED|2000", "SELECT status, COUNT(*) FROM %s GROUP BY status", plan_stage_table(f, "fix"));
}

static void another_number_of_threads(Fixture *f)
{
    make_plan(f);
    batchfix(f, 5, "run fix.lua --yes --threads 8 --limit 1000");
    batchfix(f, 5, "run fix.lua --yes --threads 3 --limit 333");
    assert_int_equal(fixed(f), 1333);
    batchfix(f, 0, "run fix.lua --yes --threads 12");
    assert_finished(f);
}

static void hard_kills(Fixture *f)
{
    make_plan(f);
    for (int round = 0; round < 5 && fixed(f) < KEYS; round++) {
        int64_t before = fixed(f);
        Program *run = batchfix_start(f, "run fix.lua --yes --rate 1000");
        WAIT_UNTIL(!program_running(run) || fixed(f) > before);
        program_signal(run, SIGKILL);
        program_wait(run);
    }
    assert_int_not_equal(fixed(f), 0);
    batchfix(f, 0, "run fix.lua --yes --rate 1000000");
    assert_finished(f);
}

static void the_answer_to_commit_is_lost(Fixture *f)
{
    make_plan(f);
    batchfix(f, 0, "stage fix.lua --yes");
    Proxy *proxy = proxy_start(f);
    proxy_arm(proxy, PROXY_CUT_AFTER, "COMMIT", 50);
    run_plan(f, 0);
    assert_true(proxy_has_struck(proxy));
    assert_finished(f);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EVERY_ENGINE(another_number_of_threads),
        ON_EVERY_ENGINE(hard_kills),
        ON_SERVERS(the_answer_to_commit_is_lost),
    };
    return RUN_TESTS(tests);
}
