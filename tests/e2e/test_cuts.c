/* Connections that break or hang at chosen points. */
#include "support/live.h"

#define CHECKS                                                                                                         \
    "pre = function() it('none', function() assert.equal(0, db.value('SELECT MAX(n) FROM counter')) end) end, "        \
    "post = function() it('all', function() assert.equal(1, db.value('SELECT MIN(n) FROM counter')) end) end, "

constexpr int QUICK_STRIDE = 7;

/* Returns whether the command was long enough to be hit. */
static bool survive_cut(Fixture *f, Proxy *proxy, int64_t nth, const char *command)
{
    proxy_arm(proxy, nth % 2 ? PROXY_CUT_AFTER : PROXY_CUT_BEFORE, nullptr, nth);
    Program *program = batchfix_start(f, "%s --yes", command);
    const int code = program_wait(program);
    const bool was_hit = proxy_has_struck(proxy);
    proxy_disarm(proxy);
    if (code != 0 && (code != 1 || !was_hit))
        fail_test("cut at round trip %d, `%s` exits %d:\n%s", (int)nth, command, code, program_err(program));
    if (code != 0)
        batchfix(f, 0, "%s --yes", command);
    return was_hit;
}

/* Among the slow tests it leaves out no round trip. */
static void cut_at_the_nth_round_trip(Fixture *f)
{
    make_counters(f, "counter", 3);

    Proxy *proxy = proxy_start(f);
    const int stride = g_getenv("BATCHFIX_TEST_SLOW") ? 1 : QUICK_STRIDE;
    bool was_hit = true;
    int nth = 1;
    for (; was_hit; nth += stride) {
        write_plan(f, COUNT_UP CHECKS "name = 'fix%d', partitions = 1, threads = 1", nth);
        was_hit = survive_cut(f, proxy, nth, "run fix.lua");
        assert_counted(f, "1 = 1");
        assert_sql(f, "passed|passed|3|0",
                   "SELECT pre, post, completed, pending FROM batchfix_run JOIN batchfix_partition ON run_id = id "
                   "WHERE name = 'fix%d'",
                   nth);
        was_hit |= survive_cut(f, proxy, nth, "backout fix.lua");
        assert_int_equal(count_fixed(f), 0);
    }
    assert_in_range(nth, 50, 1000);
}

static void all_connections_are_cut_again_and_again(Fixture *f)
{
    make_counters(f, "counter", 1000);
    write_plan(f, COUNT_UP CHECKS "session = '%s'", per_engine(f, nullptr, "SET work_mem = 4096", "SET @unused = 1"));
    Proxy *proxy = proxy_start(f);
    Program *run = start_fixing(f, "--rate 20");
    for (int round = 0; round < 3; round++) {
        proxy_refuse(proxy, true);
        proxy_cut_all(proxy);
        g_usleep(200 * G_TIME_SPAN_MILLISECOND); /* so that some attempts to reconnect fail */
        const int64_t before = count_fixed(f);
        proxy_refuse(proxy, false);
        WAIT_UNTIL(count_fixed(f) > before);
    }
    batchfix(f, 0, "tune fix --rate 0");
    assert_exit(run, 0);
    assert_all_fixed_once(f);
}

static void a_node_that_is_down_is_passed_over(Fixture *f)
{
    make_counters(f, "counter", 1000);
    write_plan(f, COUNT_UP CHECKS);
    Proxy *proxy = proxy_start(f);
    const char *node = arena_printf(f->arena, "--node '%s'", f->url);
    Program *run = start_fixing(f, arena_printf(f->arena, "--rate 20 %s", node));
    proxy_refuse(proxy, true);
    proxy_cut_all(proxy);
    batchfix(f, 0, "tune fix --rate 0 %s", node);
    assert_exit(run, 0);
    assert_counted(f, "1 = 1");
    batchfix(f, 0, "backout fix --yes %s", node);
    assert_int_equal(count_fixed(f), 0);
}

/* As after the promotion of a replica that lagged. */
static void commits_that_a_failover_loses_are_done_again(Fixture *f)
{
    make_counters(f, "counter", 1600);
    write_plan(f, COUNT_UP "threads = 1");
    Proxy *proxy = proxy_start(f);
    Program *run = start_fixing(f, "--rate 200");
    const char *stage = plan_stage_table(f, "fix");
    WAIT_UNTIL(count_fixed(f) > 100);
    proxy_refuse(proxy, true);
    proxy_cut_all(proxy);
    sql(f, "UPDATE counter SET n = 0 WHERE id <= 100");
    sql(f, "UPDATE %s SET status = 'PENDING' WHERE thread_id = 0", stage);
    sql(f, "UPDATE batchfix_partition SET pending = 100, completed = 0 WHERE thread_id = 0");
    proxy_refuse(proxy, false);
    batchfix(f, 0, "tune fix --rate 0");
    assert_exit(run, 0);
    assert_all_fixed_once(f);
}

/* Returns with one of the run's batches held up just before its commit. */
static Program *stall_a_batch(Fixture *f, Proxy **proxy)
{
    require_slow_tests();
    make_counters(f, "counter", 1000);
    write_plan(f, COUNT_UP "batch_rows = 10");
    batchfix(f, 0, "stage fix.lua");
    *proxy = proxy_start(f);
    proxy_arm(*proxy, PROXY_STALL_BEFORE, "COMMIT", 20);
    Program *run = batchfix_start(f, "run fix --yes --rate 2000");
    WAIT_UNTIL(proxy_has_struck(*proxy));
    return run;
}

static void a_connection_that_hangs_is_replaced(Fixture *f)
{
    Proxy *proxy = nullptr;
    Program *run = stall_a_batch(f, &proxy);
    if (f->product == DB_POSTGRESQL) /* and then the command's own connection, when it reads how the run has ended */
        proxy_arm(proxy, PROXY_STALL_AFTER, "post_results", 1);
    assert_exit(run, 0);
    assert_true(proxy_has_struck(proxy));
    proxy_release(proxy);
    assert_all_fixed_once(f);
}

static void a_runner_frozen_inside_a_batch_is_taken_over(Fixture *f)
{
    Proxy *proxy = nullptr;
    Program *frozen = stall_a_batch(f, &proxy);
    program_signal(frozen, SIGSTOP);
    run_plan(f, 0);
    proxy_release(proxy);
    program_signal(frozen, SIGCONT);
    assert_exit(frozen, 0);
    assert_all_fixed_once(f);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_SERVERS(cut_at_the_nth_round_trip),           ON_SERVERS(all_connections_are_cut_again_and_again),
        ON_SERVERS(a_node_that_is_down_is_passed_over),  ON_POSTGRESQL(commits_that_a_failover_loses_are_done_again),
        ON_SERVERS(a_connection_that_hangs_is_replaced), ON_POSTGRESQL(a_runner_frozen_inside_a_batch_is_taken_over),
    };
    return RUN_TESTS(tests);
}
