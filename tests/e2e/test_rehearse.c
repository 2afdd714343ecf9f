/* `rehearse` shows what a run would do, and leaves nothing behind. */
#include "support/support.h"

#define BY_EACH "table = 'counter', where = '1 = 1', each = 'UPDATE counter SET n = n + 1 WHERE id = :id', "

static Program *rehearse(Fixture *f, int expected, const char *options)
{
    const char *before = table_contents(f, "counter");
    Program *program = batchfix(f, expected, "rehearse fix.lua --yes %s", options);
    assert_contents(f, "counter", before);
    return program;
}

static void shows_old_and_new_values_and_leaves_no_run(Fixture *f)
{
    make_counters(f, "counter", 100);
    write_plan(f, COUNT_UP "where = 'id > 10', update = { n = 'id * 7' }, rate = 1");
    assert_error(batchfix_start(f, "rehearse fix.lua"), 2, "no terminal to ask on");
    assert_int_equal(count_tables(f, "batchfix%"), 0);
    const char *out = program_out(rehearse(f, 0, ""));
    assert_contains(out, "PASSED: 20 fixed and backed out exactly");
    assert_contains(out, "counter id=11  updated  n       0    77\n");
    assert_contains(out, "estimate: up to");
    const json_t *json = program_json(rehearse(f, 0, "--limit 2 --json"));
    assert_json(json, "passed=true total=90 sampled=2 restored=2");
    assert_true(json_real_value(json_object_get(json, "estimated_seconds")) >= 90);
    assert_int_equal(count_tables(f, "batchfix%stage"), 0);
    assert_sql(f, "0|0", "SELECT (SELECT COUNT(*) FROM batchfix_run), (SELECT COUNT(*) FROM batchfix_partition)");
    batchfix(f, 0, "stage fix.lua");
    assert_status(f, "fix", "run=1 total=90");
}

static void names_keys_that_would_fail(Fixture *f)
{
    make_capped_counters(f, 30, "id IN (3, 17)");
    write_plan(f, COUNT_UP "guard = 'SELECT id FROM :after(counter) WHERE id = 9'");
    const json_t *json = program_json(rehearse(f, 4, "--json"));
    assert_json(json, "passed=false sampled=20 restored=17 failed=3");
    const json_t *keys = json_object_get(json, "keys");
    assert_json(json_array_get(keys, 2), "result=failed");
    assert_contains(json_text_at(json_array_get(keys, 16), "reason"), "capped");
    assert_contains(program_out(rehearse(f, 4, "--keys 8,9")), "id=9 would fail: the guard returned this key");
    assert_json(program_json(rehearse(f, 0, "--thread-id 15 --json")), "sampled=1 restored=1 total=30");
}

static void takes_the_keys_of_a_staged_run(Fixture *f)
{
    make_capped_counters(f, 30, "id = 2");
    write_plan(f, COUNT_UP);
    batchfix(f, 4, "run fix.lua --yes --limit 5");
    sql(f, "DELETE FROM counter WHERE id = 7");
    const char *stage = plan_stage_table(f, "fix"), *staged = table_contents(f, stage);
    const int64_t tables = count_tables(f, "batchfix%");
    Program *program = rehearse(f, 0, "--limit 3");
    assert_contains(program_out(program), "3 of 25 keys");
    assert_contains(program_out(program), "counter id=6");
    assert_contains(program_out(program), "id=7 would be skipped: the row is gone");
    assert_json(program_json(rehearse(f, 4, "--status failed --json")), "sampled=1 failed=1");

    write_plan(f, COUNT_UP "update = { n = 'n + 1', cap = 'cap + 1' }");
    assert_json(program_json(rehearse(f, 0, "--status failed --json")), "sampled=1 restored=1");
    assert_contents(f, stage, staged);
    assert_int_equal(count_tables(f, "batchfix%"), tables);
    assert_status(f, "fix", "run=1 completed=4 failed=1 pending=25 skipped=0");
    batchfix(f, 4, "run fix --yes");
    assert_counted(f, "id <> 2");
}

static void finds_a_way_back_that_is_not_exact(Fixture *f)
{
    make_capped_counters(f, 5, "1 = 0");
    write_plan(f, BY_EACH "capture = { { table = 'counter' } },"
                          " backout = 'UPDATE counter SET n = n - 1 WHERE id = :id AND id <> 4'");
    assert_contains(program_out(rehearse(f, 4, "")),
                    "id=4 would not come back: the backout does not give column \"n\" of \"counter\" its old value");
    assert_json(program_json(rehearse(f, 0, "--limit 3 --json")), "restored=3");
    write_plan(f, BY_EACH "capture = { { table = 'counter', columns = { 'cap' } } }");
    assert_json(program_json(rehearse(f, 4, "--json")), "unrestored=5");
}

static void does_not_call_exact_what_it_cannot_compare(Fixture *f)
{
    make_counters(f, "counter", 3);
    write_plan(f, BY_EACH "backout = 'UPDATE counter SET n = 5 WHERE id = :id'");
    const char *out = program_out(rehearse(f, 0, ""));
    assert_lacks(out, "exactly");
    assert_contains(out, "no capture covers \"counter\"");
}

static void shows_values_without_a_way_back(Fixture *f)
{
    make_counters(f, "counter", 3);
    write_plan(f, COUNT_UP "backout = false");
    assert_contains(program_out(rehearse(f, 0, "")), "counter id=3  updated  n       0    1\n");
    write_plan(f, "table = 'counter', where = 'id = 2', delete = true, backout = false");
    batchfix(f, 0, "stage fix.lua");
    const char *out = program_out(rehearse(f, 0, ""));
    assert_contains(out, "counter id=2  deleted  n       0\n");
    assert_contains(out, "1 fixed, with no way back");
    run_plan(f, 0);
    assert_int_equal(count_tables(f, "batchfix%image%"), 0);
}

static void names_effects_that_outlive_the_rollback(Fixture *f)
{
    make_counters(f, "counter", 3);
    sql(f, "CREATE TABLE log (id %s PRIMARY KEY, who BIGINT)", per_engine(f, nullptr, "serial", "INT AUTO_INCREMENT"));
    write_plan(f, "table = 'counter', where = '1 = 1', each = 'INSERT INTO log (who) VALUES (:id)',"
                  " capture = { { table = 'log', on = 'who = :id' } }");
    const char *out = program_out(rehearse(f, 0, ""));
    assert_contains(out, "sequence of \"log\".\"id\" stay used");
    assert_contains(out, "log id=1  inserted  who");
    assert_sql(f, "0", "SELECT COUNT(*) FROM log");
}

static void a_procedure_cannot_commit_the_rehearsal(Fixture *f)
{
    make_counters(f, "counter", 3);
    sql(f, "CREATE PROCEDURE bump(who BIGINT) %sBEGIN UPDATE counter SET n = 1 WHERE id = who; COMMIT; END%s",
        per_engine(f, nullptr, "LANGUAGE plpgsql AS $$ ", ""), per_engine(f, nullptr, " $$", ""));
    write_plan(f, "table = 'counter', where = '1 = 1', each = 'CALL bump(:id)', backout = false");
    assert_int_not_equal(program_wait(batchfix_start(f, "rehearse fix.lua --yes")), 0);
    assert_counted(f, "1 = 0");
}

static void a_trigger_that_ends_the_transaction_ends_the_rehearsal(Fixture *f)
{
    make_counters(f, "counter", 9);
    sql(f, "CREATE TRIGGER veto BEFORE UPDATE ON counter WHEN new.id = 3 BEGIN SELECT RAISE(ROLLBACK, 'no'); END");
    write_plan(f, COUNT_UP);
    assert_contains(program_err(rehearse(f, 1, "")), "trigger \"veto\" of \"counter\" fires");
}

static void gives_way_to_a_locked_row(Fixture *f)
{
    make_counters(f, "counter", 6);
    write_plan(f, COUNT_UP);
    Db *application = fixture_connect(f);
    sql_on(application, "BEGIN");
    sql_on(application, "UPDATE counter SET n = 0 WHERE id = 4");
    assert_json(program_json(rehearse(f, 5, "--json")), "restored=5 untried=1");
}

static void checks_deferred_constraints(Fixture *f)
{
    make_counters(f, "counter", 5);
    sql(f, "CREATE TABLE part (id integer PRIMARY KEY, owner bigint REFERENCES counter DEFERRABLE INITIALLY DEFERRED)");
    sql(f, "INSERT INTO part VALUES (1, 3)");
    write_plan(f, "table = 'counter', where = '1 = 1', delete = true");
    assert_contains(program_out(rehearse(f, 4, "")), "id=3 would fail: 23503");
}

static void takes_any_source_and_action(Fixture *f)
{
    make_counters(f, "counter", 3);
    write_file(f, "in.csv", "id,n\n2,7\n9,8\n5,x\n");
    const char *source = "table = 'counter', from = { file = 'in.csv', max_bad_lines = 1 }";
    write_plan(f, "%s, upsert = true", source);
    const char *out = program_out(rehearse(f, 0, ""));
    assert_contains(out, "counter id=2  updated   n       0    7\n  counter id=9  inserted  n            8\n");
    write_plan(f, "%s, insert = true", source);
    assert_json(program_json(rehearse(f, 4, "--json")), "restored=1 failed=1");
    write_plan(f, "table = 'counter', from = { query = 'SELECT 2 * id AS id, 1 AS n FROM counter' }, where = '1 = 1',"
                  " sync = { delete = true }, expect = { max_deleted = 2 }");
    assert_json(program_json(rehearse(f, 0, "--json")), "total=5 restored=5");
    assert_sql(f, "0|0", "SELECT (SELECT COUNT(*) FROM batchfix_run), (SELECT COUNT(*) FROM batchfix_failure)");
}

static void draws_no_document_numbers(Fixture *f)
{
    make_counters(f, "counter", 3);
    batchfix(f, 0, "sequence create memo --format %%n");
    write_plan(f, COUNT_UP "number = { doc = 'memo' }, update = { n = 'CAST(:doc AS DECIMAL)' }");
    assert_contains(program_out(rehearse(f, 0, "")), "counter id=3  updated  n       0    3\n");
    assert_string_equal(program_out(batchfix(f, 0, "sequence next memo")), "1\n");
}

static void refuses_to_empty_a_table(Fixture *f)
{
    make_counters(f, "counter", 3);
    write_plan(f, "table = 'counter', from = { query = 'SELECT 9 AS id, 0 AS n' }, insert = { truncate = true },"
                  " backout = false");
    assert_error(rehearse(f, 2, ""), 2, "cannot empty table \"counter\"");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EVERY_ENGINE(shows_old_and_new_values_and_leaves_no_run),
        ON_EVERY_ENGINE(names_keys_that_would_fail),
        ON_EVERY_ENGINE(takes_the_keys_of_a_staged_run),
        ON_EVERY_ENGINE(finds_a_way_back_that_is_not_exact),
        ON_SQLITE(does_not_call_exact_what_it_cannot_compare),
        ON_EVERY_ENGINE(shows_values_without_a_way_back),
        ON_SERVERS(names_effects_that_outlive_the_rollback),
        ON_SERVERS(a_procedure_cannot_commit_the_rehearsal),
        ON_SQLITE(a_trigger_that_ends_the_transaction_ends_the_rehearsal),
        ON_SERVERS(gives_way_to_a_locked_row),
        ON_POSTGRESQL(checks_deferred_constraints),
        ON_SQLITE(checks_deferred_constraints),
        ON_EVERY_ENGINE(takes_any_source_and_action),
        ON_EVERY_ENGINE(draws_no_document_numbers),
        ON_SQLITE(refuses_to_empty_a_table),
    };
    return RUN_TESTS(tests);
}
