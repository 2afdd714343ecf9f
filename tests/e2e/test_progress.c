/* What `status` says as a run goes on and after it has ended, and `clean`. */
#include "support/support.h"

static void assert_fits(const char *screen)
{
    g_auto(GStrv) lines = g_strsplit(screen, "\n", 0);
    for (char **line = lines; *line; line++) {
        if (g_utf8_strlen(*line, -1) > 80 && !g_str_has_prefix(*line, "next: "))
            fail_test("too wide: %s", *line);
    }
}

/* A run that cannot end until its throttle lets it. */
static Program *start_held_run(Fixture *f)
{
    make_counters(f, "counter", 50);
    make_counters(f, "gate", 1);
    write_plan(f, COUNT_UP "throttle = { { query = 'SELECT count(*) FROM gate', max = 0 } }");
    batchfix(f, 0, "stage fix.lua");
    Program *runner = batchfix_start(f, "run fix --yes");
    WAIT_UNTIL(json_is_string(json_object_get(plan_status(f, "fix"), "waiting_for")));
    return runner;
}

static void watch_ends_when_the_run_does(Fixture *f)
{
    Program *runner = start_held_run(f);
    Program *log = batchfix_start(f, "status fix --watch"),
            *screen = batchfix_start_on_terminal(f, "status fix --watch");
    program_await(log, "RUNNING: waiting for");
    program_await(screen, "RUNNING: waiting for");
    assert_error(batchfix_start(f, "clean fix --yes"), 2, "is live");
    assert_contains(program_err(batchfix(f, 0, "clean --older-than 0s --yes")), "is live");
    WAIT_UNTIL(sql_int(f, "SELECT count(*) FROM batchfix_sample") > 0);
    sql(f, "DELETE FROM gate");
    assert_exit(runner, 0);
    assert_exit(log, 0);
    assert_exit(screen, 0);
    assert_contains(program_out(log), "FINISHED: 50 keys fixed");
    assert_lacks(program_out(log), "\033");
    assert_fits(program_out(log));
    assert_contains(program_out(screen), "FINISHED: 50 keys fixed");
    assert_contains(program_out(batchfix(f, 0, "report fix")), "waiting for");
}

/* Leaves a runner's row as one on another host would have it, so that no heartbeat can overwrite what the test sets. */
static void leave_a_runner(Fixture *f)
{
    Program *runner = start_held_run(f);
    assert_status(f, "fix", "state=running");
    program_signal(runner, SIGKILL);
    program_wait(runner);
    assert_status(f, "fix", "state=stopped");
    sql(f, "UPDATE batchfix_runner SET machine = 'elsewhere', heartbeat_at = heartbeat_at + 600000000");
}

static void a_slow_run_is_told_from_a_stalled_one(Fixture *f)
{
    leave_a_runner(f);
    sql(f, "UPDATE batchfix_runner SET started_at = 1, set_off_at = 1, committed_at = 1");
    assert_status(f, "fix", "state=running");
    sql(f, "UPDATE batchfix_runner SET waiting_for = NULL, set_off_at = heartbeat_at, keys_per_hour = 1800");
    assert_contains(program_out(batchfix(f, 0, "status fix")), "RUNNING: 0.5 keys a second");
    assert_status(f, "fix", "eta_seconds=100");
    sql(f, "UPDATE batchfix_runner SET set_off_at = 1");
    sql(f, "CREATE TABLE other AS SELECT * FROM batchfix_runner");
    sql(f, "UPDATE other SET id = 1, waiting_for = 'a lock that the first holds'");
    sql(f, "INSERT INTO batchfix_runner SELECT * FROM other");
    assert_status(f, "fix", "state=stalled rows_per_second=null");
}

static void a_silent_runner_is_stalled_until_it_is_given_up(Fixture *f)
{
    leave_a_runner(f);
    sql(f, "UPDATE batchfix_runner SET heartbeat_at = heartbeat_at - 610000000");
    assert_status(f, "fix", "state=stalled");
    assert_contains(program_out(batchfix(f, 0, "status fix")), "SILENT");
    sql(f, "UPDATE batchfix_runner SET heartbeat_at = 1");
    assert_contains(program_out(batchfix(f, 0, "status fix --watch")), "STOPPED");
}

static void the_verdict_agrees_with_the_exit_code(Fixture *f)
{
    static const struct {
        const char *fields;
        int code;
        const char *outcome, *verdict;
    } cases[] = {
        {"", 0, "done", "FINISHED: 3 keys fixed"},
        {"expect = { max = 2 }", 3, "check_failed", "expect.max is 2"},
        {"pre = function() it('no', function() assert.is_true(false) end) end", 3, "check_failed", "pre failed"},
        {"post = function() it('no', function() assert.is_true(false) end) end", 3, "check_failed", "post failed"},
        {"sets = { 'n' }, update = function() end", 3, "check_failed", "every key was skipped"},
        {"expect = { max_skipped = 0 }, sets = { 'n' }, update = function(row) if row.id > 1 then return { n = 9 } end end",
         3, "check_failed", "expect.max_skipped is 0"},
        {"update = { n = 'NULL' }", 4, "keys_failed", "3 keys failed"},
    };
    make_counters(f, "counter", 3);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        write_plan(f, COUNT_UP "name = 'a_plan_with_quite_a_long_name_%zu', %s", i, cases[i].fields);
        run_plan(f, cases[i].code);
        const json_t *status = plan_status(f, "fix.lua");
        assert_string_equal(json_text_at(status, "outcome"), cases[i].outcome);
        const char *screen = program_out(batchfix(f, 0, "status fix.lua"));
        assert_contains(screen, cases[i].verdict);
        assert_fits(screen);
        if (cases[i].code) /* and the next command is one that batchfix takes */
            assert_int_not_equal(
                program_wait(batchfix_start(f, "%s --yes", json_text_at(status, "next") + strlen("batchfix "))), 2);
    }
    assert_fits(program_out(batchfix(f, 0, "status")));
}

static void the_next_command_reaches_the_same_database(Fixture *f)
{
    make_counters(f, "counter", 3);
    write_plan(f, COUNT_UP);
    batchfix(f, 5, "run fix.lua --limit 1 --yes");
    fixture_setenv(f, "BATCHFIX_DB", nullptr);
    const char *next = json_text_at(plan_status(f, arena_printf(f->arena, "fix --db %s", f->url)), "next");
    batchfix(f, 0, "%s --yes", next + strlen("batchfix "));
    assert_counted(f, "1 = 1");
}

static void it_keeps_history_and_earlier_runs(Fixture *f)
{
    make_counters(f, "counter", 3);
    write_plan(f, COUNT_UP "repeatable = true, backout = false");
    run_plan(f, 0);
    batchfix(f, 5, "run fix --again --limit 1 --yes");
    batchfix(f, 0, "pause fix");
    batchfix(f, 0, "tune fix --rate 900");
    batchfix(f, 0, "mark fix --keys 3 --as skipped --reason 'by request' --yes");
    const json_t *status = plan_status(f, "fix"), *history = json_object_get(status, "history");
    assert_json(json_array_get(json_object_get(status, "earlier_runs"), 0), "run=1 completed=3 outcome=done");
    GPtrArray *kinds = arena_list(f->arena);
    for (size_t i = 0; i < json_array_size(history); i++) {
        const json_t *event = json_array_get(history, i);
        g_ptr_array_add(kinds, (void *)json_text_at(event, "event"));
        assert_string_equal(json_text_at(event, "os_user"), g_get_user_name());
        assert_string_equal(json_text_at(event, "host"), g_get_host_name());
        assert_int_equal(json_is_string(json_object_get(event, "db_user")), f->product != DB_SQLITE);
    }
    assert_string_equal(arena_join(f->arena, kinds, " "), "stage run pause tune mark");
    assert_contains(program_out(batchfix(f, 0, "status fix --history")), "by request");
    const char *screen = program_out(batchfix(f, 0, "status fix"));
    assert_contains(screen, "backout = false");
    assert_contains(screen, "    run 1  ");
    assert_error(batchfix_start(f, "status fox"), 2, "fox");
    assert_contains(program_err(batchfix(f, 2, "status fox")), "\"fix\"");
}

static void it_serves_prometheus(Fixture *f)
{
    make_counters(f, "counter", 3);
    write_plan(f, COUNT_UP);
    batchfix(f, 5, "run fix.lua --limit 1 --yes");
    write_plan(f, COUNT_UP "name = 'other'");
    batchfix(f, 0, "stage fix.lua");
    sql(f, "UPDATE batchfix_run SET name = 'a\"b\\c' WHERE name = 'other'");
    const char *text = program_out(batchfix(f, 0, "status --format prometheus"));
    assert_contains(text, "# TYPE batchfix_keys gauge\nbatchfix_keys{plan=\"fix\",status=\"pending\"} 2\n");
    assert_contains(text, "batchfix_state{plan=\"fix\",state=\"stopped\"} 1\n");
    assert_contains(text, "batchfix_run{plan=\"fix\"} 1\nbatchfix_run{plan=\"a\\\"b\\\\c\"} 1\n");
}

static void clean_asks_and_keeps_the_history(Fixture *f)
{
    make_counters(f, "counter", 3);
    write_plan(f, COUNT_UP);
    run_plan(f, 0);
    const char *stage = plan_stage_table(f, "fix");
    assert_error(batchfix_start(f, "clean fix"), 2, "terminal");
    Program *asking = batchfix_start_on_terminal(f, "clean fix");
    program_await(asking, "[y/N]");
    assert_contains(program_out(asking), "Backout will be lost");
    program_type(asking, "n\n");
    assert_exit(asking, 2);
    assert_int_equal(count_tables(f, stage), 1);
    batchfix(f, 0, "clean fix --yes");
    assert_int_equal(count_tables(f, "batchfix_1%"), 0);
    assert_status(f, "fix", "state=finished completed=3 stage_table=null next=null");
    assert_contains(program_out(batchfix(f, 0, "report fix")), ">clean<");
    assert_error(batchfix_start(f, "backout fix --yes"), 2, "cleaned");
    batchfix(f, 2, "run fix.lua --again --yes");
    assert_contains(program_out(batchfix(f, 0, "clean fix")), "nothing to clean");
    assert_counted(f, "1 = 1");
}

static void clean_by_age_takes_only_old_ended_runs(Fixture *f)
{
    make_counters(f, "counter", 3);
    write_plan(f, COUNT_UP "repeatable = true");
    run_plan(f, 0);
    batchfix(f, 5, "run fix --again --limit 1 --yes");
    sql(f, "UPDATE batchfix_run SET created_at = created_at - 3000000000000");
    sql(f, "UPDATE batchfix_event SET happened_at = happened_at - 3000000000000");
    write_plan(f, COUNT_UP "name = 'young'");
    run_plan(f, 0);
    assert_error(batchfix_start(f, "clean --yes"), 2, "--older-than");
    assert_contains(program_err(batchfix(f, 0, "clean --older-than 30d --yes")), "has work left");
    assert_status(f, "fix --run 1", "stage_table=null");
    assert_int_equal(count_tables(f, "batchfix%stage"), 2);
}

static void bad_lines_are_exported_and_not_retried(Fixture *f)
{
    make_counters(f, "counter", 3);
    write_file(f, "rows.csv", "id\n1\ntwo\n");
    write_plan(f, COUNT_UP "from = { file = 'rows.csv', max_bad_lines = 1 }");
    run_plan(f, 4);
    batchfix(f, 0, "%s", json_text_at(plan_status(f, "fix"), "next") + strlen("batchfix "));
    assert_contains(read_file(f, "rejected.csv"), "two");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EVERY_ENGINE(watch_ends_when_the_run_does),
        ON_SQLITE(a_slow_run_is_told_from_a_stalled_one),
        ON_SQLITE(a_silent_runner_is_stalled_until_it_is_given_up),
        ON_SQLITE(the_verdict_agrees_with_the_exit_code),
        ON_SQLITE(the_next_command_reaches_the_same_database),
        ON_EVERY_ENGINE(it_keeps_history_and_earlier_runs),
        ON_SQLITE(it_serves_prometheus),
        ON_EVERY_ENGINE(clean_asks_and_keeps_the_history),
        ON_EVERY_ENGINE(clean_by_age_takes_only_old_ended_runs),
        ON_SQLITE(bad_lines_are_exported_and_not_retried),
    };
    return RUN_TESTS(tests);
}
