/* One bad key costs one key, and a row that changed after staging is left alone. */
#include "support/support.h"

static void bad_keys_fail_alone_and_can_be_retried(Fixture *f)
{
    make_capped_counters(f, 600, "id IN (1, 299, 300, 600)");
    write_plan(f, COUNT_UP "partitions = 2");
    run_plan(f, 4);
    assert_counted(f, "cap > 0");
    assert_status(f, "fix", "completed=596 failed=4 pending=0");
    const char *stage = plan_stage_table(f, "fix");
    assert_sql(f, "1\n299\n300\n600",
               "SELECT id FROM %s WHERE status = 'FAILED' AND error LIKE '%%capped%%' ORDER BY id", stage);
    assert_contains(sql_text(f, "SELECT error FROM %s WHERE id = 1", stage),
                    per_engine(f, "CHECK", "23514", f->product == DB_MYSQL ? "HY000" : "23000"));
    assert_contains(program_out(batchfix(f, 0, "status fix")), "capped");

    int64_t attempts = sql_int(f, "SELECT attempts FROM %s WHERE id = 600", stage);
    sql(f, "UPDATE counter SET cap = 9 WHERE id < 600");
    run_plan(f, 4);
    assert_status(f, "fix", "failed=4");
    batchfix(f, 4, "retry fix --yes");
    assert_counted(f, "id < 600");
    assert_int_equal(sql_int(f, "SELECT attempts FROM %s WHERE id = 600", stage), attempts + 1);

    sql(f, "UPDATE counter SET cap = 9");
    batchfix(f, 0, "retry fix --yes");
    assert_counted(f, "1 = 1");
    assert_status(f, "fix", "state=finished completed=600 failed=0");
    assert_sql(f, "0", "SELECT COUNT(error) FROM %s", stage);
}

static void assert_only_good_keys_logged(Fixture *f, const char *action)
{
    make_capped_counters(f, 4, "id IN (2, 3)");
    sql(f, "CREATE TABLE log (id BIGINT)");
    write_plan(f, "table = 'counter', where = '1 = 1', partitions = 1, backout = false, %s", action);
    run_plan(f, 4);
    assert_sql(f, "1\n4", "SELECT id FROM log ORDER BY id");
    assert_sql(f, "2\n3", "SELECT id FROM %s WHERE status = 'FAILED' ORDER BY id", plan_stage_table(f, "fix"));
}

static void a_procedure_that_raises_leaves_no_writes(Fixture *f)
{
    sql(f, "CREATE PROCEDURE visit(who BIGINT) %s",
        per_engine(
            f, nullptr,
            "LANGUAGE plpgsql AS $$ BEGIN INSERT INTO log VALUES (who); IF who IN (2, 3) THEN RAISE 'not this one'; END IF; END $$",
            "BEGIN INSERT INTO log VALUES (who); IF who IN (2, 3) THEN SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'not this one'; END IF; END"));
    assert_only_good_keys_logged(f, "each = 'CALL visit(:id)'");
    assert_contains(sql_text(f, "SELECT error FROM %s WHERE id = 2", plan_stage_table(f, "fix")), "not this one");
}

static void a_failed_statement_of_each_undoes_the_earlier_ones(Fixture *f)
{
    assert_only_good_keys_logged(
        f, "each = { 'INSERT INTO log VALUES (:id)', 'UPDATE counter SET n = n + 1 WHERE id = :id' }");
    assert_counted(f, "cap > 0");
}

static void a_failed_statement_of_batch_undoes_the_earlier_ones(Fixture *f)
{
    assert_only_good_keys_logged(f, "batch = { 'INSERT INTO log SELECT id FROM :batch',"
                                    " 'UPDATE counter SET n = n + 1 WHERE id IN (SELECT id FROM :batch)' }");
    assert_counted(f, "cap > 0");
}

static void assert_referenced_row_fails(Fixture *f, const char *timing)
{
    make_counters(f, "counter", 50);
    sql(f, "CREATE TABLE child (id BIGINT PRIMARY KEY, FOREIGN KEY (id) REFERENCES counter (id) %s)", timing);
    sql(f, "INSERT INTO child VALUES (17)");
    write_plan(f, "table = 'counter', where = '1 = 1', partitions = 1, delete = true");
    run_plan(f, 4);
    assert_sql(f, "17", "SELECT id FROM counter");
    assert_status(f, "fix", "completed=49 failed=1");
}

static void a_referenced_row_fails_to_delete(Fixture *f)
{
    assert_referenced_row_fails(f, "");
}

static void a_deferred_constraint_fails_one_key(Fixture *f)
{
    assert_referenced_row_fails(f, "DEFERRABLE INITIALLY DEFERRED");
}

static void a_value_that_does_not_fit_is_not_cut(Fixture *f)
{
    sql(f, "CREATE TABLE word (id INTEGER PRIMARY KEY, text VARCHAR(4))");
    sql(f, "INSERT INTO word VALUES (1, 'a'), (2, 'abcd'), (3, 'abc')");
    write_plan(f, "table = 'word', where = '1 = 1', partitions = 1, update = { text = \"CONCAT(text, 'x')\" }");
    run_plan(f, 4);
    assert_sql(f, "ax\nabcd\nabcx", "SELECT text FROM word ORDER BY id");
}

static void assert_changed_rows_skipped(Fixture *f, const char *action)
{
    make_counters(f, "counter", 10);
    write_plan(f, "table = 'counter', where = 'n = 0', partitions = 1, %s", action);
    batchfix(f, 0, "stage fix.lua --yes");
    sql(f, "DELETE FROM counter WHERE id = 3");
    sql(f, "UPDATE counter SET n = 7 WHERE id = 4");
    sql(f, "INSERT INTO counter VALUES (11, 0)");
    run_plan(f, 0);
    assert_status(f, "fix", "total=10 completed=8 skipped=2");
    assert_sql(f, "4|7\n11|0", "SELECT id, n FROM counter WHERE n <> 1 ORDER BY id");
    const char *stage = plan_stage_table(f, "fix");
    assert_contains(sql_text(f, "SELECT error FROM %s WHERE id = 3 AND status = 'SKIPPED'", stage), "gone");
    assert_contains(sql_text(f, "SELECT error FROM %s WHERE id = 4 AND status = 'SKIPPED'", stage), "no longer");
}

static void update_skips_changed_rows(Fixture *f)
{
    assert_changed_rows_skipped(f, "update = { n = 'n + 1' }");
    sql(f, "UPDATE counter SET n = 0 WHERE id = 4");
    batchfix(f, 0, "retry fix --yes --status skipped");
    assert_counted(f, "id <= 10");
}

static void delete_skips_changed_rows(Fixture *f)
{
    assert_changed_rows_skipped(f, "delete = true");
    assert_sql(f, "2", "SELECT COUNT(*) FROM counter");
}

static void each_skips_changed_rows(Fixture *f)
{
    assert_changed_rows_skipped(f, "backout = false, each = 'UPDATE counter SET n = n + 1 WHERE id = :id'");
}

static void batch_skips_changed_rows(Fixture *f)
{
    assert_changed_rows_skipped(
        f, "backout = false, batch = 'UPDATE counter SET n = n + 1 WHERE id IN (SELECT id FROM :batch)'");
}

static void a_locked_row_waits_alone_and_is_checked_again(Fixture *f)
{
    make_counters(f, "counter", 100);
    write_plan(f, COUNT_UP "where = 'n < 5'");
    Db *application = fixture_connect(f);
    sql_on(application, "BEGIN");
    sql_on(application, "UPDATE counter SET n = 7 WHERE id = 40");
    sql_on(application, "UPDATE counter SET n = 2 WHERE id = 41");
    Program *run = batchfix_start(f, "run fix.lua --yes --threads 2");
    WAIT_UNTIL(!program_running(run) || sql_int(f, "SELECT COUNT(*) FROM counter WHERE n = 1") == 98);
    sql_on(application, "COMMIT");
    assert_exit(run, 0);
    assert_sql(f, "40|7\n41|3", "SELECT id, n FROM counter WHERE n <> 1 ORDER BY id");
    assert_status(f, "fix", "completed=99 skipped=1");
}

static void a_statement_that_can_never_work_leaves_keys_pending(Fixture *f)
{
    make_counters(f, "counter", 20);
    sql(f, "CREATE TABLE log (id BIGINT)");
    write_plan(f, "table = 'counter', where = '1 = 1', backout = false, each = 'INSERT INTO log VALUES (:id)'");
    batchfix(f, 5, "run fix.lua --yes --limit 5");
    sql(f, "ALTER TABLE log RENAME TO log_away");
    Program *run = batchfix_start(f, "run fix.lua --yes");
    assert_in_range(program_wait(run), 1, 2);
    assert_contains(program_err(run), "log");
    assert_status(f, "fix", "completed=5 pending=15 failed=0");
    sql(f, "ALTER TABLE log_away RENAME TO log");
    run_plan(f, 0);
    assert_sql(f, "20|20", "SELECT COUNT(*), COUNT(DISTINCT id) FROM log");
}

static void keys_that_a_guard_returns_fail_in_batches(Fixture *f)
{
    make_counters(f, "counter", 300);
    write_plan(f, COUNT_UP "partitions = 1, batch_ms = 60000, guard = 'SELECT id FROM :after(counter)'");
    run_plan(f, 4);
    assert_counted(f, "1 = 0");
    assert_status(f, "fix", "failed=300");
    assert_in_range(sql_int(f, "SELECT COUNT(DISTINCT xmin::text) FROM %s", plan_stage_table(f, "fix")), 1, 30);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EVERY_ENGINE(bad_keys_fail_alone_and_can_be_retried),
        ON_SERVERS(a_procedure_that_raises_leaves_no_writes),
        ON_EVERY_ENGINE(a_failed_statement_of_each_undoes_the_earlier_ones),
        ON_EVERY_ENGINE(a_failed_statement_of_batch_undoes_the_earlier_ones),
        ON_EVERY_ENGINE(a_referenced_row_fails_to_delete),
        ON_SQLITE(a_deferred_constraint_fails_one_key),
        ON_POSTGRESQL(a_deferred_constraint_fails_one_key),
        ON_SERVERS(a_value_that_does_not_fit_is_not_cut),
        ON_EVERY_ENGINE(update_skips_changed_rows),
        ON_EVERY_ENGINE(delete_skips_changed_rows),
        ON_EVERY_ENGINE(each_skips_changed_rows),
        ON_EVERY_ENGINE(batch_skips_changed_rows),
        ON_SERVERS(a_locked_row_waits_alone_and_is_checked_again),
        ON_EVERY_ENGINE(a_statement_that_can_never_work_leaves_keys_pending),
        ON_POSTGRESQL(keys_that_a_guard_returns_fail_in_batches),
    };
    return RUN_TESTS(tests);
}
