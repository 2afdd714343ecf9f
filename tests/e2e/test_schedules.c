/* run --at and run --every. */
#include "support/support.h"

#define REPEATED COUNT_UP "repeatable = true, "

static int64_t ticks(Fixture *f)
{
    return sql_int(f, "SELECT MIN(n) FROM counter");
}

static void assert_ended_well(Program *program)
{
    const int code = program_wait(program);
    if (code != 0 && code != 5)
        fail_test("exit %d: %s", code, program_err(program));
}

static void a_run_waits_for_its_time(Fixture *f)
{
    make_counters(f, "counter", 3);
    write_plan(f, COUNT_UP);
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autoptr(GDateTime) due = g_date_time_add_seconds(now, 2);
    g_autofree char *at = g_date_time_format(due, "%T");
    fixture_setenv(f, "TZ", "UTC");
    batchfix(f, 0, "run fix.lua --yes --at %s", at);
    assert_counted(f, "1 = 1");
    assert_true(sql_int(f, "SELECT created_at FROM batchfix_run") >= g_date_time_to_unix(due) * G_TIME_SPAN_SECOND);
}

static void a_signal_ends_the_wait(Fixture *f)
{
    make_counters(f, "counter", 3);
    write_plan(f, COUNT_UP);
    fixture_setenv(f, "TZ", "UTC");
    Program *waiting = batchfix_start(f, "run fix.lua --yes --at '2999-01-01 10:00+02:00'");
    program_await(waiting, "waiting until 2999-01-01 08:00:00");
    program_signal(waiting, SIGINT);
    assert_exit(waiting, 5);
    assert_int_equal(0, count_tables(f, "batchfix%"));
}

static void what_cannot_work_is_refused_before_the_wait(Fixture *f)
{
    static const char *const cases[][3] = {
        {COUNT_UP, "--yes --every 1m", "repeatable"},
        {REPEATED, "--every 1m", "no terminal"},
        {REPEATED, "--yes --every 0s", "--every"},
        {REPEATED, "--yes --every 1m --limit 1", "selector"},
        {COUNT_UP, "--yes --at '2001-01-01 10:00'", "in the past"},
        {COUNT_UP, "--yes --at 25:00", "not a time"},
        {COUNT_UP, "--yes --at tonight", "not a time"},
        {COUNT_UP "table = 'absent'", "--yes --at '2999-01-01 10:00'", "absent"},
    };
    make_counters(f, "counter", 3);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        write_plan(f, "%s", cases[i][0]);
        assert_error(batchfix_start(f, "run fix.lua %s", cases[i][1]), 2, cases[i][2]);
    }
    assert_counted(f, "1 = 0");
}

static void hosts_share_the_ticks(Fixture *f)
{
    make_counters(f, "counter", 20);
    write_plan(f, REPEATED "post = function() it('counts', function() assert.equal(20, run.completed) end) end");
    Program *hosts[3];
    for (size_t i = 0; i < G_N_ELEMENTS(hosts); i++)
        hosts[i] = batchfix_start(f, "run fix.lua --yes --every 1s");
    WAIT_UNTIL(ticks(f) >= 3);
    for (size_t i = 0; i < G_N_ELEMENTS(hosts); i++) {
        program_signal(hosts[i], SIGTERM);
        assert_ended_well(hosts[i]);
    }
    assert_sql(f, "",
               "SELECT b.number FROM batchfix_run a JOIN batchfix_run b ON b.number = a.number + 1 "
               "WHERE b.phase = 'staged' AND (a.post IS NULL OR a.finished_at > b.created_at "
               "OR a.created_at - a.created_at %% 1000000 = b.created_at - b.created_at %% 1000000)");
}

static void a_failed_tick_is_followed_by_the_next_but_a_refusal_is_not(Fixture *f)
{
    make_capped_counters(f, 3, "id = 2");
    write_plan(f, REPEATED "from = { query = 'SELECT id FROM feed' }");
    sql(f, "CREATE TABLE feed AS SELECT id FROM counter");
    Program *schedule = batchfix_start_on_terminal(f, "run fix.lua --every 1s");
    program_await(schedule, "every 1s without asking again? [y/N]");
    program_type(schedule, "y\n");
    program_await(schedule, "1 failed");
    sql(f, "UPDATE counter SET cap = 1000");
    WAIT_UNTIL(ticks(f) >= 1);
    sql(f, "INSERT INTO feed VALUES (1)");
    assert_exit(schedule, 2);
}

static void stop_ends_a_schedule(Fixture *f)
{
    make_counters(f, "counter", 1000);
    write_plan(f, REPEATED "rate = 10");
    Program *schedule = batchfix_start(f, "run fix.lua --yes --every 1s");
    WAIT_UNTIL(sql_int(f, "SELECT MAX(n) FROM counter") > 0);
    batchfix(f, 0, "stop fix");
    assert_exit(schedule, 5);
}

static void a_run_without_keys_leaves_no_tables(Fixture *f)
{
    make_counters(f, "counter", 3);
    write_plan(f, REPEATED "where = 'n = 0'");
    for (int i = 0; i < 3; i++)
        batchfix(f, 0, "run fix.lua --again --yes");
    assert_int_equal(2, count_tables(f, "batchfix%stage"));
    assert_status(f, "fix --run 2", "state=finished total=0");
    batchfix(f, 0, "backout fix --run 1 --yes");
    assert_counted(f, "1 = 0");
}

static void stop_between_ticks_ends_a_schedule(Fixture *f)
{
    make_counters(f, "counter", 3);
    write_plan(f, REPEATED);
    Program *schedule = batchfix_start(f, "run fix.lua --yes --every 1s");
    program_await(schedule, "waiting until");
    batchfix(f, 0, "stop fix");
    assert_ended_well(schedule);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_POSTGRESQL(a_run_waits_for_its_time),
        ON_SQLITE(a_signal_ends_the_wait),
        ON_SQLITE(what_cannot_work_is_refused_before_the_wait),
        ON_EVERY_ENGINE(hosts_share_the_ticks),
        ON_MARIADB(a_failed_tick_is_followed_by_the_next_but_a_refusal_is_not),
        ON_POSTGRESQL(stop_ends_a_schedule),
        ON_EVERY_ENGINE(a_run_without_keys_leaves_no_tables),
        ON_SQLITE(stop_between_ticks_ends_a_schedule),
    };
    return RUN_TESTS(tests);
}
