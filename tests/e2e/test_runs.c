/* A run keeps its plan: resuming by name, changed plans, and further runs. */
#include <glib/gstdio.h>

#include "support/support.h"

static void start_with(Fixture *f, const char *fields)
{
    make_counters(f, "counter", 10);
    write_plan(f, "%s", fields);
    batchfix(f, 5, "run fix.lua --yes --keys 1,2");
}

static void a_finished_run_is_not_repeated(Fixture *f)
{
    start_with(f, COUNT_UP);
    run_plan(f, 0);
    run_plan(f, 0);
    assert_error(batchfix_start(f, "run fix.lua --yes --again"), 2, "repeatable");
    assert_counted(f, "1 = 1");
    assert_status(f, "fix", "run=1 state=finished");
}

static void the_name_serves_without_the_files(Fixture *f)
{
    write_file(f, "step.sql", "n + :step");
    write_file(f, "post.lua", "it('é😀', function() assert.equal(10, db.value 'SELECT SUM(n) FROM counter') end)");
    make_counters(f, "counter", 10);
    write_plan(f, COUNT_UP
               "name = 'chg_7', params = { step = 5 }, update = { n = sql_file('step.sql') }, post = 'post.lua'");
    batchfix(f, 0, "stage fix.lua --yes --set step=1");
    assert_int_equal(g_remove(fixture_path(f, "fix.lua")) | g_remove(fixture_path(f, "step.sql")) |
                         g_remove(fixture_path(f, "post.lua")),
                     0);
    batchfix(f, 0, "run chg_7 --yes");
    assert_counted(f, "1 = 1");
    assert_status(f, "chg_7", "name=chg_7 post=passed");
}

static void a_changed_action_needs_accept_changes(Fixture *f)
{
    start_with(f, COUNT_UP);
    const char *fingerprint = json_text_at(plan_status(f, "fix"), "fingerprint");
    assert_plan_refused(f, COUNT_UP "update = { n = 'n + 5' }", "update");
    assert_contains(program_err(run_plan(f, 2)), "--accept-changes");
    batchfix(f, 5, "run fix.lua --yes --accept-changes --keys 3");
    batchfix(f, 0, "run fix --yes");
    assert_sql(f, "1|2\n5|8", "SELECT n, COUNT(*) FROM counter GROUP BY n ORDER BY n");
    assert_string_not_equal(fingerprint, json_text_at(plan_status(f, "fix"), "fingerprint"));
}

static void other_rows_are_never_accepted(Fixture *f)
{
    static const char *const changes[] = {"table = 'twin'", "where = 'id > 3'", "key = { 'id', 'n' }",
                                          "from = { query = 'SELECT id FROM twin' }"};
    start_with(f, COUNT_UP);
    make_counters(f, "twin", 10);
    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++) {
        write_plan(f, COUNT_UP "%s", changes[i]);
        batchfix(f, 2, "run fix.lua --yes --accept-changes");
    }
    assert_counted(f, "id <= 2");
    assert_sql(f, "0", "SELECT SUM(n) FROM twin");
}

static void changed_parameters_and_files_are_refused(Fixture *f)
{
    write_file(f, "step.sql", "n + :step");
    write_file(f, "post.lua", "it('a', function() assert.is_true(true) end)");
    start_with(f, COUNT_UP "params = { step = 1 }, update = { n = sql_file('step.sql') }, post = 'post.lua'");
    assert_error(batchfix_start(f, "run fix.lua --yes --set step=2"), 2, "step");
    assert_error(batchfix_start(f, "run fix --yes --set step=2"), 2, "step");
    write_file(f, "post.lua", "it('b', function() assert.is_true(true) end)");
    assert_error(batchfix_start(f, "run fix.lua --yes"), 2, "post");
    write_file(f, "step.sql", "n - :step");
    run_plan(f, 2);
    assert_counted(f, "id <= 2");
}

static void another_pace_or_line_ending_keeps_the_fingerprint(Fixture *f)
{
    start_with(f, COUNT_UP);
    const char *fingerprint = json_text_at(plan_status(f, "fix"), "fingerprint");
    write_file(f, "fix.lua", "\xEF\xBB\xBFreturn {\r\n" COUNT_UP "\r\nthreads = 3, batch_ms = 50 }\r\n");
    assert_error(run_plan(f, 2), 2, "threads");
    batchfix(f, 0, "run fix.lua --yes --accept-changes");
    assert_counted(f, "1 = 1");
    assert_string_equal(fingerprint, json_text_at(plan_status(f, "fix"), "fingerprint"));
}

static void again_follows_a_run_that_changed_nothing(Fixture *f)
{
    make_counters(f, "counter", 10);
    write_plan(f, COUNT_UP "where = 'id > 10'");
    run_plan(f, 0);
    write_plan(f, COUNT_UP "where = 'id > 5'");
    batchfix(f, 0, "run fix.lua --yes --again");
    assert_counted(f, "id > 5");
    assert_status(f, "fix", "run=2 completed=5");
    assert_status(f, "fix --run 1", "run=1 total=0");
    batchfix(f, 2, "status fix --run 3");
}

static void again_resumes_a_repeatable_plan_before_it_repeats(Fixture *f)
{
    start_with(f, COUNT_UP "repeatable = true");
    batchfix(f, 0, "run fix.lua --yes --again");
    assert_status(f, "fix", "run=1 completed=10");
    run_plan(f, 0);
    assert_counted(f, "1 = 1");
    batchfix(f, 0, "run fix --yes --again");
    assert_status(f, "fix", "run=2 completed=10");
    assert_sql(f, "2", "SELECT DISTINCT n FROM counter");
    assert_string_not_equal(plan_stage_table(f, "fix"), plan_stage_table(f, "fix --run 1"));
}

static void again_follows_a_full_backout(Fixture *f)
{
    start_with(f, COUNT_UP);
    run_plan(f, 0);
    batchfix(f, 0, "backout fix --yes");
    program_wait(batchfix_start(f, "run fix.lua --yes"));
    assert_counted(f, "1 = 0");
    batchfix(f, 0, "run fix.lua --yes --again");
    assert_counted(f, "1 = 1");
    assert_status(f, "fix --run 1", "state=reverted reverted=10");
}

static void a_newer_format_is_refused(Fixture *f)
{
    start_with(f, COUNT_UP);
    sql(f, "UPDATE batchfix_format SET version = version + 1");
    assert_error(batchfix_start(f, "run fix.lua --yes"), 2, "newer");
    assert_error(batchfix_start(f, "status fix"), 2, "newer");
    assert_counted(f, "id <= 2");
}

static void schema_holds_all_that_batchfix_creates(Fixture *f)
{
    make_counters(f, "counter", 10);
    const char *schema = arena_printf(f->arena, "%s_ops", f->database);
    sql(f, "CREATE SCHEMA %s", schema);
    write_plan(f, COUNT_UP);
    batchfix(f, 0, "run fix.lua --yes --schema %s", schema);
    assert_counted(f, "1 = 1");
    assert_int_equal(count_tables(f, "%"), 1);
    assert_sql(f, "10", "SELECT COUNT(*) FROM %s",
               plan_stage_table(f, arena_printf(f->arena, "fix --schema %s", schema)));
    batchfix(f, 2, "status fix");
}

static void all_that_it_creates_is_named_batchfix(Fixture *f)
{
    start_with(f, COUNT_UP);
    assert_int_equal(count_tables(f, "%"), count_tables(f, "batchfix_%") + 1);
}

static void session_holds_for_staging_and_every_thread(Fixture *f)
{
    make_counters(f, "counter", 100);
    const char *setting = per_engine(f, nullptr, "current_setting('app.step')::int", "@step");
    write_plan(f, COUNT_UP "session = { [[%s]] }, where = [[id > %s]], update = { n = [[n + %s]] }",
               per_engine(f, nullptr, "SET app.step = '1'", "SET @step = 1"), setting, setting);
    batchfix(f, 0, "run fix.lua --yes --threads 3");
    assert_counted(f, "id > 1");
}

static void session_may_set_the_search_path(Fixture *f)
{
    sql(f, "CREATE SCHEMA app");
    make_counters(f, "app.counter", 5);
    make_counters(f, "counter", 5);
    write_plan(f, COUNT_UP "session = 'SET search_path = app'");
    run_plan(f, 0);
    assert_sql(f, "5", "SELECT SUM(n) FROM app.counter");
    assert_counted(f, "1 = 0");
    assert_status(f, "fix", "completed=5");
}

static void session_may_set_a_pragma(Fixture *f)
{
    make_counters(f, "counter", 5);
    write_plan(f, COUNT_UP "session = 'PRAGMA case_sensitive_like = ON', where = \"id = 1 OR 'a' LIKE 'A'\"");
    run_plan(f, 0);
    assert_counted(f, "id = 1");
}

static void after_a_partial_backout_each_command_says_what_is_left(Fixture *f)
{
    start_with(f, COUNT_UP);
    run_plan(f, 0);
    batchfix(f, 5, "backout fix --yes --limit 4");
    Program *retry = batchfix_start(f, "retry fix --yes");
    assert_error(retry, 2, "backed out in part, and no selected key is there to retry");
    assert_contains(program_err(retry), "`batchfix backout fix` reverts the rest");
    assert_lacks(program_err(run_plan(f, 2)), "--again");
    assert_contains(program_out(batchfix(f, 0, "retry fix --yes --status reverted --limit 1")), "3 keys backed out");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EVERY_ENGINE(a_finished_run_is_not_repeated),
        ON_EVERY_ENGINE(the_name_serves_without_the_files),
        ON_EVERY_ENGINE(a_changed_action_needs_accept_changes),
        ON_EVERY_ENGINE(other_rows_are_never_accepted),
        ON_SQLITE(changed_parameters_and_files_are_refused),
        ON_SQLITE(another_pace_or_line_ending_keeps_the_fingerprint),
        ON_EVERY_ENGINE(again_follows_a_run_that_changed_nothing),
        ON_EVERY_ENGINE(again_resumes_a_repeatable_plan_before_it_repeats),
        ON_EVERY_ENGINE(again_follows_a_full_backout),
        ON_EVERY_ENGINE(a_newer_format_is_refused),
        ON_SERVERS(schema_holds_all_that_batchfix_creates),
        ON_EVERY_ENGINE(all_that_it_creates_is_named_batchfix),
        ON_SERVERS(session_holds_for_staging_and_every_thread),
        ON_POSTGRESQL(session_may_set_the_search_path),
        ON_SQLITE(session_may_set_a_pragma),
        ON_SQLITE(after_a_partial_backout_each_command_says_what_is_left),
    };
    return RUN_TESTS(tests);
}
