/* pause, resume, stop, tune and mark, and several runners on one run. */
#include "support/live.h"

/* A validation that goes on until the table `gate` has a row. */
#define GATE                                                                                                           \
    "function() it('waits', function() "                                                                               \
    "while db.value('SELECT COUNT(*) FROM gate') == 0 do end assert.is_true(true) end) end"

static void make_plan(Fixture *f, const char *fields)
{
    make_counters(f, "counter", 1000);
    sql(f, "CREATE TABLE gate (n INTEGER)");
    write_plan(f, COUNT_UP "batch_rows = 50, %s", fields);
}

static void open_gate(Fixture *f)
{
    WAIT_UNTIL(db_exec(f->db, "INSERT INTO gate VALUES (1)", nullptr, nullptr));
}

static void await_duty(Fixture *f, const char *condition)
{
    const char *query =
        arena_printf(f->arena, "SELECT 1 FROM batchfix_plan, batchfix_run WHERE holder_id > 0 AND %s", condition);
    for (size_t found = 0, tries = 0; !found; tries++) {
        g_autoptr(Rows) rows = db_query(f->db, query, nullptr);
        found = rows ? rows_count(rows) : 0;
        assert_in_range(tries, 0, 5000);
        g_usleep(10 * G_TIME_SPAN_MILLISECOND);
    }
}

static void pause_resume_and_stop(Fixture *f)
{
    make_plan(f, "");
    Program *run = start_fixing(f, "--rate 20");
    batchfix(f, 0, "pause fix");
    await_waiting(f, "paused");
    const int64_t paused_at = assert_standing_still(f);
    assert_status(f, "fix", "state=paused");
    batchfix(f, 0, "resume fix");
    WAIT_UNTIL(count_fixed(f) > paused_at);

    batchfix(f, 0, "pause fix");
    batchfix(f, 0, "stop fix");
    assert_exit(run, 5);
    assert_status(f, "fix", "state=stopped");
    run_plan(f, 0);
    assert_all_fixed_once(f);
}

static void a_runner_that_joins_a_pause_waits(Fixture *f)
{
    make_plan(f, "");
    batchfix(f, 0, "stage fix.lua");
    batchfix(f, 0, "pause fix");
    Program *run = batchfix_start(f, "run fix --yes");
    await_waiting(f, "paused");
    program_signal(run, SIGINT);
    assert_exit(run, 5);
    assert_int_equal(count_fixed(f), 0);
}

static void a_stop_during_the_question_is_not_lost(Fixture *f)
{
    make_plan(f, "");
    run_plan(f, 0);
    Program *backout = batchfix_start_on_terminal(f, "backout fix");
    program_await(backout, "Back out 1,000 keys?");
    batchfix(f, 0, "stop fix");
    program_type(backout, "yes\n");
    assert_exit(backout, 5);
    assert_int_equal(count_fixed(f), 1000);
}

/* Returns with the run held in the statement that stages its keys, until `*holder` commits. */
static Program *start_staging(Fixture *f, Db **holder)
{
    make_plan(f, "where = 'staging_may_go_on()'");
    sql(f, "CREATE FUNCTION staging_may_go_on() RETURNS boolean LANGUAGE sql AS "
           "'SELECT pg_advisory_xact_lock_shared(1) IS NOT NULL'");
    *holder = fixture_connect(f);
    sql_on(*holder, "BEGIN; SELECT pg_advisory_xact_lock(1)");
    Program *run = batchfix_start(f, "run fix.lua --yes");
    WAIT_UNTIL(sql_int(f, "SELECT COUNT(*) FROM pg_stat_activity WHERE datname = current_database() AND "
                          "wait_event = 'advisory'"));
    return run;
}

static int count_sessions(Fixture *f)
{
    const char *ids = sql_text(f, "SELECT sessions FROM batchfix_runner");
    g_auto(GStrv) each = g_strsplit(ids, ",", 0);
    return (int)g_strv_length(each);
}

static void tune_changes_threads_and_rate(Fixture *f)
{
    make_plan(f, "");
    batchfix(f, 0, "stage fix.lua");
    batchfix(f, 0, "tune fix --rate 0 --threads 4");
    Program *run = start_fixing(f, "--rate 10 --threads 2");
    WAIT_UNTIL(count_sessions(f) == 2);
    batchfix(f, 0, "tune fix --threads 4");
    WAIT_UNTIL(count_sessions(f) == 4);
    batchfix(f, 0, "tune fix --threads 1 --batch-ms 5");
    WAIT_UNTIL(count_sessions(f) == 1);
    assert_in_range(count_fixed(f), 1, 900);
    batchfix(f, 0, "tune fix --rate 0");
    assert_exit(run, 0);
    assert_all_fixed_once(f);
}

static void runners_that_start_together_stage_and_check_once(Fixture *f)
{
    make_plan(f, "pre = " GATE ", post = " GATE);
    open_gate(f);
    Program *runners[3];
    for (size_t i = 0; i < G_N_ELEMENTS(runners); i++)
        runners[i] = batchfix_start(f, "run fix.lua --yes --rate 2000");
    for (size_t i = 0; i < G_N_ELEMENTS(runners); i++)
        assert_exit(runners[i], 0);
    assert_all_fixed_once(f);
    assert_int_equal(count_events(f, "stage"), 1);
    assert_int_equal(count_events(f, "pre"), 1);
    assert_int_equal(count_events(f, "post"), 1);
}

/* Spares the test the seconds after which a frozen runner's heartbeat is too old. */
static void freeze(Fixture *f, Program *runner)
{
    program_signal(runner, SIGSTOP);
    g_usleep(100 * G_TIME_SPAN_MILLISECOND);
    sql(f, "UPDATE batchfix_runner SET heartbeat_at = heartbeat_at - 20000000");
}

static void wake_harmlessly(Fixture *f, Program *frozen)
{
    program_signal(frozen, SIGCONT);
    if (program_wait(frozen) != 0) {
        assert_exit(frozen, 5);
        assert_contains(program_err(frozen), "another runner took over");
    }
    assert_all_fixed_once(f);
    assert_int_equal(count_events(f, "stage"), 1);
    assert_int_equal(count_events(f, "end"), 1);
}

static void frozen_while_staging(Fixture *f)
{
    Db *holder = nullptr;
    Program *frozen = start_staging(f, &holder);
    freeze(f, frozen);
    sql_on(holder, "COMMIT");
    run_plan(f, 0);
    wake_harmlessly(f, frozen);
}

static void frozen_in_a_validation(Fixture *f, const char *phase, const char *condition)
{
    make_plan(f, arena_printf(f->arena, "%s = " GATE, phase));
    Program *frozen = batchfix_start(f, "run fix.lua --yes");
    await_duty(f, condition);
    g_usleep(300 * G_TIME_SPAN_MILLISECOND);
    freeze(f, frozen);
    open_gate(f);
    run_plan(f, 0);
    wake_harmlessly(f, frozen);
    assert_int_equal(count_events(f, phase), 1);
}

static void frozen_in_pre(Fixture *f)
{
    frozen_in_a_validation(f, "pre", "phase = 'staged'");
}

static void frozen_in_post(Fixture *f)
{
    frozen_in_a_validation(f, "post", "(SELECT SUM(n) FROM counter) = 1000");
}

static void frozen_at_the_question(Fixture *f)
{
    make_plan(f, "");
    Program *frozen = batchfix_start_on_terminal(f, "run fix.lua");
    program_await(frozen, "Fix 1,000 keys?");
    WAIT_UNTIL(db_exec(f->db, "BEGIN EXCLUSIVE", nullptr, nullptr)); /* so that it freezes without the file's lock */
    freeze(f, frozen);
    sql(f, "COMMIT");
    run_plan(f, 0);
    program_type(frozen, "yes\n");
    wake_harmlessly(f, frozen);
}

static void mark_settles_keys_of_a_live_run(Fixture *f)
{
    make_plan(f, "");
    Program *run = start_fixing(f, "--rate 20");
    batchfix(f, 2, "mark fix --keys 900 --as completed --reason 'no doubt' --yes");
    batchfix(f, 2, "mark fix --keys 900 --as skipped --reason ' '");
    batchfix(f, 0, "mark fix --keys 900,1000 --as skipped --reason 'closed accounts' --yes");
    batchfix(f, 0, "tune fix --rate 0");
    assert_exit(run, 0);
    assert_counted(f, "id NOT IN (900, 1000)");
    assert_sql(f, "marked as skipped: closed accounts", "SELECT error FROM %s WHERE id = 900",
               plan_stage_table(f, "fix"));
    assert_counters_agree(f, "fix");
}

static void a_pause_holds_for_the_next_run(Fixture *f)
{
    make_counters(f, "counter", 3);
    write_plan(f, COUNT_UP "repeatable = true");
    run_plan(f, 0);
    batchfix(f, 0, "pause fix");
    Program *run = batchfix_start(f, "run fix --again --yes");
    WAIT_UNTIL(count_events(f, "run") == 2);
    assert_status(f, "fix", "run=2 state=paused completed=0");
    batchfix(f, 0, "resume fix");
    assert_exit(run, 0);
}

static void a_table_is_not_emptied_during_a_pause(Fixture *f)
{
    make_counters(f, "counter", 3);
    write_file(f, "rows.csv", "id,n\n7,1\n");
    write_plan(f, "table = 'counter', from = { file = 'rows.csv' }, insert = { truncate = true }, backout = false");
    batchfix(f, 0, "stage fix.lua");
    batchfix(f, 0, "pause fix");
    Program *run = batchfix_start(f, "run fix --yes");
    await_waiting(f, "paused");
    batchfix(f, 0, "stop fix");
    assert_exit(run, 5);
    assert_sql(f, "3", "SELECT COUNT(*) FROM counter");
    run_plan(f, 0);
    assert_sql(f, "7|1", "SELECT * FROM counter");
}

static void a_paused_runner_waits_only_once_its_batch_has_ended(Fixture *f)
{
    make_plan(f, "threads = 1, rate = 20, update = { n = 'n + held_up()' }");
    sql(f, "CREATE FUNCTION held_up() RETURNS integer LANGUAGE plpgsql AS $$BEGIN "
           "WHILE NOT EXISTS (SELECT FROM gate) LOOP PERFORM pg_sleep(0.01); END LOOP; RETURN 1; END$$");
    Program *run = batchfix_start(f, "run fix.lua --yes");
    WAIT_UNTIL(sql_int(f, "SELECT COUNT(*) FROM pg_stat_activity WHERE datname = current_database() AND "
                          "wait_event = 'PgSleep'"));
    batchfix(f, 0, "pause fix");
    assert_standing_still(f);
    assert_status(f, "fix", "state=paused waiting_for=null");
    open_gate(f);
    await_waiting(f, "paused");
    assert_true(count_fixed(f) > 0);
    program_signal(run, SIGKILL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EVERY_ENGINE(pause_resume_and_stop),
        ON_SQLITE(a_runner_that_joins_a_pause_waits),
        ON_SQLITE(a_stop_during_the_question_is_not_lost),
        ON_POSTGRESQL(tune_changes_threads_and_rate),
        ON_EVERY_ENGINE(runners_that_start_together_stage_and_check_once),
        ON_POSTGRESQL(frozen_while_staging),
        ON_SQLITE(frozen_at_the_question),
        ON_SERVERS(frozen_in_pre),
        ON_SERVERS(frozen_in_post),
        ON_EVERY_ENGINE(mark_settles_keys_of_a_live_run),
        ON_SQLITE(a_pause_holds_for_the_next_run),
        ON_EVERY_ENGINE(a_table_is_not_emptied_during_a_pause),
        ON_POSTGRESQL(a_paused_runner_waits_only_once_its_batch_has_ended),
    };
    return RUN_TESTS(tests);
}
