/* One signal, or `stop`, ends a command that waits for a long statement. */
#include "support/live.h"

#define ASKING(query) "function() it('asks', function() assert.equal(0, db.value([[" query "]])) end) end"

static int64_t count_sleepers(Fixture *f)
{
    return sql_int(f, "SELECT COUNT(*) FROM %s", fixture_sleepers(f));
}

/* `fields` may call the function `doze`, which does not return in time. */
static Program *start_dozing(Fixture *f, const char *fields, const char *command)
{
    make_counters(f, "counter", 3);
    sql(f, "CREATE FUNCTION doze(k BIGINT) RETURNS INTEGER %s",
        per_engine(f, nullptr, "LANGUAGE sql AS 'SELECT 0 FROM pg_sleep(600)'", "NO SQL RETURN SLEEP(600)"));
    write_plan(f, COUNT_UP "%s", fields);
    Program *program = batchfix_start(f, "%s fix.lua --yes --link same=%s", command, f->url);
    WAIT_UNTIL(!program_running(program) || count_sleepers(f));
    return program;
}

static void assert_cancelled(Fixture *f, Program *program, int code)
{
    assert_exit(program, code);
    WAIT_UNTIL(count_sleepers(f) == 0);
    assert_counted(f, "1 = 0");
}

static void interrupt(Fixture *f, const char *fields, const char *command, int code)
{
    Program *program = start_dozing(f, fields, command);
    program_signal(program, SIGINT);
    assert_cancelled(f, program, code);
}

static void a_signal_cancels_the_query_of_a_link(Fixture *f)
{
    interrupt(f, "from = { query = 'SELECT id FROM counter WHERE doze(id) = 0', link = 'same' }", "run", 5);
}

static void a_signal_cancels_check(Fixture *f)
{
    interrupt(f, "where = 'doze(id) = 0'", "check", 1);
}

static void a_signal_cancels_validate(Fixture *f)
{
    interrupt(f, "pre = " ASKING("SELECT doze(1)"), "validate --pre", 1);
}

static void stop(Fixture *f, const char *fields)
{
    Program *run = start_dozing(f, fields, "run");
    batchfix(f, 0, "stop fix");
    assert_cancelled(f, run, 5);
}

static void stop_cancels_staging(Fixture *f)
{
    stop(f, "where = 'doze(id) = 0'");
}

static void stop_cancels_pre(Fixture *f)
{
    stop(f, "pre = " ASKING("SELECT doze(1)"));
}

static void clean_drops_what_a_killed_staging_has_left(Fixture *f)
{
    Program *stage = start_dozing(f, "where = 'doze(id) = 0'", "stage");
    assert_contains(program_out(batchfix(f, 0, "clean --older-than 0s --yes")), "nothing to clean");
    program_signal(stage, SIGKILL);
    program_wait(stage);
    sql(f, "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity "
           "WHERE datname = current_database() AND wait_event = 'PgSleep'");
    assert_int_equal(count_tables(f, "batchfix%stage"), 1);
    batchfix(f, 0, "clean fix --yes");
    assert_int_equal(count_tables(f, "batchfix%stage"), 0);
}

static void a_signal_ends_what_cannot_be_cancelled(Fixture *f)
{
    require_slow_tests();
    make_counters(f, "counter", 3);
    write_plan(f, COUNT_UP "pre = " ASKING("WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i FROM c) "
                                           "SELECT COUNT(*) FROM c"));
    Program *run = batchfix_start(f, "run fix.lua --yes");
    program_await(run, "staged");
    g_usleep(G_TIME_SPAN_SECOND / 2);
    program_signal(run, SIGINT);
    assert_exit(run, 5);
    assert_status(f, "fix", "state=staged");
}

static void stop_reaches_a_runner_that_waits_for_the_stager(Fixture *f)
{
    Program *first = start_dozing(f, "where = 'doze(id) = 0'", "run"), *second = batchfix_start(f, "run fix.lua --yes");
    program_await(second, "waiting for process");
    batchfix(f, 0, "stop fix");
    assert_exit(first, 5);
    assert_cancelled(f, second, 5);
}

static void a_signal_ends_a_staging_whose_connection_hangs(Fixture *f)
{
    require_slow_tests();
    make_counters(f, "counter", 3);
    write_plan(f, COUNT_UP);
    Proxy *proxy = proxy_start(f);
    proxy_arm(proxy, PROXY_STALL_AFTER, "CREATE VIEW", 1);
    Program *run = batchfix_start(f, "run fix.lua --yes");
    WAIT_UNTIL(proxy_has_struck(proxy));
    program_signal(run, SIGINT);
    assert_exit(run, 5);
    proxy_cut_all(proxy);
    run_plan(f, 0);
    assert_all_fixed_once(f);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_SERVERS(a_signal_cancels_the_query_of_a_link),
        ON_POSTGRESQL(a_signal_cancels_check),
        ON_POSTGRESQL(a_signal_cancels_validate),
        ON_SERVERS(stop_cancels_staging),
        ON_POSTGRESQL(stop_cancels_pre),
        ON_POSTGRESQL(clean_drops_what_a_killed_staging_has_left),
        ON_SQLITE(a_signal_ends_what_cannot_be_cancelled),
        ON_POSTGRESQL(stop_reaches_a_runner_that_waits_for_the_stager),
        ON_POSTGRESQL(a_signal_ends_a_staging_whose_connection_hangs),
    };
    return RUN_TESTS(tests);
}
