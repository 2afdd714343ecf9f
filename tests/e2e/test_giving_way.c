/* throttle, window, rate and max_failures. */
#include "support/live.h"

static void make_backlog(Fixture *f, const char *size)
{
    sql(f, "CREATE TABLE backlog (size INTEGER)");
    sql(f, "INSERT INTO backlog VALUES (%s)", size);
}

static void set_backlog(Fixture *f, const char *size)
{
    WAIT_UNTIL(db_exec(f->db, arena_printf(f->arena, "UPDATE backlog SET size = %s", size), nullptr, nullptr));
}

static void a_query_holds_fix_and_backout(Fixture *f)
{
    make_counters(f, "counter", 100);
    make_backlog(f, "6");
    write_plan(f, COUNT_UP "throttle = { { query = 'SELECT size FROM backlog', max = 5 } }");
    Program *run = batchfix_start(f, "run fix.lua --yes");
    await_waiting(f, "over its limit of 5");
    set_backlog(f, "NULL");
    await_waiting(f, "returned NULL");
    assert_int_equal(count_fixed(f), 0);
    set_backlog(f, "5");
    assert_exit(run, 0);
    assert_all_fixed_once(f);

    set_backlog(f, "6");
    Program *backout = batchfix_start(f, "backout fix --yes");
    await_waiting(f, "over its limit");
    assert_int_equal(count_fixed(f), 100);
    set_backlog(f, "0");
    assert_exit(backout, 0);
    assert_int_equal(count_fixed(f), 0);
}

static void a_probe_that_cannot_be_read_means_wait(Fixture *f)
{
    static const char *const cases[][2] = {
        {"SELECT size FROM missing", "cannot be read"},
        {"SELECT 1 FROM counter WHERE id < 0", "no row"},
        {"SELECT '1 hour'", "other than a number"},
        {"SELECT id FROM counter", "over its limit"},
    };
    make_counters(f, "counter", 10);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        write_plan(f, COUNT_UP "throttle = { { query = [[%s]], max = 5 } }", cases[i][0]);
        Program *run = batchfix_start(f, "run fix.lua --yes --again");
        await_waiting(f, cases[i][1]);
        if (i % 2)
            batchfix(f, 0, "stop fix");
        else
            program_signal(run, SIGINT);
        assert_exit(run, 5);
        assert_int_equal(count_fixed(f), 0);
    }
}

static void a_probe_that_stops_answering_means_wait(Fixture *f)
{
    make_counters(f, "counter", 2000);
    make_backlog(f, "0");
    write_plan(f, COUNT_UP "throttle = { { query = 'SELECT size FROM backlog', max = 5 } }");
    Program *run = start_fixing(f, "--rate 20");
    Db *holder = fixture_connect(f);
    sql_on(holder, "BEGIN");
    sql_on(holder, "LOCK TABLE backlog");
    await_waiting(f, "has not answered");
    assert_standing_still(f);
    sql_on(holder, "ROLLBACK");
    batchfix(f, 0, "tune fix --rate 0");
    assert_exit(run, 0);
    assert_all_fixed_once(f);
}

static void probes_that_can_never_work_are_refused(Fixture *f)
{
    make_counters(f, "counter", 10);
    const char *const cases[][2] = {
        {"{ query = 'SELECT 1', max = 5, link = 'east' }", "link \"east\" is not given"},
        {"{ replica_lag = 1, link = 'east' }", "link \"east\" is not given"},
        {"{ query = 'DELETE FROM counter', max = 5 }", "read-only"},
        {per_engine(f, "{ active_sessions = 1 }", nullptr, "{ replica_lag = 1 }"),
         per_engine(f, "cannot be read on this kind", nullptr, "needs a link")},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases) && cases[i][0]; i++)
        assert_plan_refused(f, arena_printf(f->arena, COUNT_UP "name = 'fix%zu', throttle = { %s }", i, cases[i][0]),
                            cases[i][1]);
}

static void a_probe_reads_its_link(Fixture *f)
{
    make_counters(f, "counter", 10);
    Db *queue = fixture_connect_to(f, arena_printf(f->arena, "sqlite:%s", write_file(f, "queue.db", "%s", "")));
    sql_on(queue, "CREATE TABLE backlog AS SELECT 6 AS size");
    write_plan(f, COUNT_UP "throttle = { { query = 'SELECT size FROM backlog', max = 5, link = 'queue' } }");
    Program *run = batchfix_start(f, "run fix.lua --yes --link queue=sqlite:queue.db");
    await_waiting(f, "on link \"queue\" is over");
    WAIT_UNTIL(db_exec(queue, "UPDATE backlog SET size = 0", nullptr, nullptr));
    assert_exit(run, 0);
    assert_all_fixed_once(f);
}

static void active_sessions(Fixture *f)
{
    make_counters(f, "counter", 10);
    write_plan(f, COUNT_UP "throttle = { { active_sessions = 0 } }");
    write_file(f, "busy.sql", "SELECT %s(60) AS busy_elsewhere;", per_engine(f, nullptr, "pg_sleep", "SLEEP"));
    program_start(f, "bash -c 'source \"$0\" && run_sql \"$1\" <busy.sql' '%s' '%s'",
                  source_path(f->arena, "scripts/lib/common.sh"), f->url);
    const char *sleeper = fixture_sleepers(f);
    WAIT_UNTIL(sql_int(f, "SELECT COUNT(*) FROM %s", sleeper));
    Program *run = batchfix_start(f, "run fix.lua --yes");
    await_waiting(f, "active_sessions is over");
    program_signal(run, SIGTERM);
    assert_exit(run, 5);
    assert_int_equal(count_fixed(f), 0);
    if (f->product == DB_POSTGRESQL)
        sql(f, "SELECT pg_terminate_backend(pid) FROM %s", sleeper);
    else
        sql(f, "KILL %s", sql_text(f, "SELECT ID FROM %s", sleeper));

    write_plan(f, COUNT_UP "throttle = { { active_sessions = 500 } }");
    batchfix(f, 0, "run fix.lua --yes --again");
    assert_all_fixed_once(f);
}

static void write_window(Fixture *f, int from_hours, int to_hours)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    const int hour = g_date_time_get_hour(now) + 24;
    write_plan(f, COUNT_UP "window = { from = '%d:00', to = '%d:00', zone = 'UTC' }", (hour + from_hours) % 24,
               (hour + to_hours) % 24);
}

static void work_waits_for_its_window(Fixture *f)
{
    make_counters(f, "counter", 10);
    write_window(f, 2, -1);
    Program *run = batchfix_start(f, "run fix.lua --yes");
    await_waiting(f, "the window, which opens on");
    assert_int_equal(assert_standing_still(f), 0);
    batchfix(f, 0, "stop fix");
    assert_exit(run, 5);

    write_window(f, -1, 2);
    batchfix(f, 0, "run fix.lua --yes --again");
    assert_all_fixed_once(f);
}

static void the_rate_holds_over_all_runners(Fixture *f)
{
    constexpr int RATE = 100;
    constexpr int HEAD_START = 30; /* a batch that is paid for afterwards, and the clock's slack */
    make_counters(f, "counter", 2000);
    write_plan(f, COUNT_UP "rate = %d", RATE);
    const int64_t began_at = g_get_monotonic_time();
    Program *first = start_fixing(f, "--threads 3"), *second = batchfix_start(f, "run fix --yes");
    WAIT_UNTIL(count_events(f, "run") == 2 && count_fixed(f) >= 150);
    const int64_t fixed = count_fixed(f);
    assert_in_range(fixed, 0, 2 * HEAD_START + RATE * (g_get_monotonic_time() - began_at) / G_TIME_SPAN_SECOND);
    batchfix(f, 0, "tune fix --rate 0");
    assert_exit(first, 0);
    assert_exit(second, 0);
    assert_all_fixed_once(f);
}

static void a_dead_runner_leaves_no_debt_of_rate(Fixture *f)
{
    make_counters(f, "counter", 100);
    write_plan(f, COUNT_UP);
    Program *crawl = start_fixing(f, "--rate 0.001");
    await_waiting(f, "the rate limit");
    program_signal(crawl, SIGKILL);
    program_wait(crawl);
    batchfix(f, 0, "run fix --yes --rate 100000");
    assert_all_fixed_once(f);
}

static void too_many_failures_stop_the_run(Fixture *f)
{
    make_capped_counters(f, 200, "id % 10 = 0");
    write_plan(f, COUNT_UP "max_failures = 3, threads = 1");
    assert_contains(program_err(run_plan(f, 4)), "max_failures is 3");
    assert_status(f, "fix", "state=stopped failed=4");
    run_plan(f, 4);
    assert_status(f, "fix", "failed=4");
    sql(f, "UPDATE counter SET cap = 9");
    batchfix(f, 5, "retry fix --yes");
    run_plan(f, 0);
    assert_all_fixed_once(f);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EVERY_ENGINE(a_query_holds_fix_and_backout),
        ON_SQLITE(a_probe_that_cannot_be_read_means_wait),
        ON_POSTGRESQL(a_probe_that_stops_answering_means_wait),
        ON_EVERY_ENGINE(probes_that_can_never_work_are_refused),
        ON_POSTGRESQL(a_probe_reads_its_link),
        ON_SERVERS(active_sessions),
        ON_SQLITE(work_waits_for_its_window),
        ON_EVERY_ENGINE(the_rate_holds_over_all_runners),
        ON_SQLITE(a_dead_runner_leaves_no_debt_of_rate),
        ON_EVERY_ENGINE(too_many_failures_stop_the_run),
    };
    return RUN_TESTS(tests);
}
