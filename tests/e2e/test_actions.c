/* Each action, held to plain SQL on a twin table. */
#include "support/support.h"

static void make_accounts(Fixture *f)
{
    sql(f, "CREATE TABLE account (id BIGINT PRIMARY KEY, region VARCHAR(8), balance NUMERIC(12, 2), a INTEGER,"
           " b INTEGER, note VARCHAR(80))");
    sql(f,
        "INSERT INTO account SELECT i, CASE i %% 4 WHEN 0 THEN 'EU' WHEN 1 THEN NULL ELSE 'US' END, i * 1.25, i,"
        " NULLIF(i %% 3, 0), 'x' FROM %s",
        series(f, 1000));
    make_twin(f, "account", "twin");
}

static void assert_fix_equals(Fixture *f, const char *fields, const char *plain_sql)
{
    make_accounts(f);
    write_plan(f, "table = 'account', where = \"region = 'EU'\", %s", fields);
    run_plan(f, 0);
    sql(f, "%s WHERE region = 'EU'", plain_sql);
    assert_same_rows(f, "account", "twin");
    assert_status(f, "fix", "state=finished total=250 completed=250 pending=0 failed=0 skipped=0");
}

static void update_equals_plain_sql(Fixture *f)
{
    assert_fix_equals(f, "params = { fee = '5.25' }, update = { balance = 'balance + :fee', note = 'NULL' }",
                      "UPDATE twin SET balance = balance + 5.25, note = NULL");
}

static void update_may_change_what_where_reads(Fixture *f)
{
    assert_fix_equals(f, "update = { region = \"'EEA'\" }", "UPDATE twin SET region = 'EEA'");
}

static void update_to_the_same_value_completes(Fixture *f)
{
    assert_fix_equals(f, "update = { a = 'a' }", "UPDATE twin SET a = a");
}

static void every_expression_sees_the_old_values(Fixture *f)
{
    assert_fix_equals(f, "update = { a = 'b', b = 'a' }", "UPDATE twin SET a = NULLIF(id % 3, 0), b = id");
}

static void subqueries_call_the_target_by_its_name(Fixture *f)
{
    make_counters(f, "counter", 500);
    assert_fix_equals(f, "update = { a = '(SELECT c.id + 7 FROM counter c WHERE c.id = account.id)' }",
                      "UPDATE twin SET a = CASE WHEN id <= 500 THEN id + 7 END");
}

static void delete_equals_plain_sql(Fixture *f)
{
    assert_fix_equals(f, "delete = true", "DELETE FROM twin");
}

static void each_runs_its_statements_in_order(Fixture *f)
{
    assert_fix_equals(
        f,
        "backout = false, params = { step = 3 }, each = { 'UPDATE account SET a = a + :step WHERE id = :id',"
        " 'UPDATE account SET a = a * 2 WHERE id = :id' }",
        "UPDATE twin SET a = (a + 3) * 2");
}

static void each_calls_a_procedure(Fixture *f)
{
    sql(f, "CREATE PROCEDURE credit(who BIGINT, amount NUMERIC(12, 2)) %s",
        per_engine(f, nullptr,
                   "LANGUAGE plpgsql AS $$ BEGIN UPDATE account SET balance = balance + amount WHERE id = who; END $$",
                   "UPDATE account SET balance = balance + amount WHERE id = who"));
    assert_fix_equals(f, "backout = false, params = { fee = '0.25' }, each = 'CALL credit(:id, :fee)'",
                      "UPDATE twin SET balance = balance + 0.25");
}

static void batch_runs_set_based_sql(Fixture *f)
{
    assert_fix_equals(f,
                      "backout = false, batch = { 'UPDATE account SET a = a + 1 WHERE id IN (SELECT id FROM :batch)',"
                      " 'UPDATE account SET a = a * 2 WHERE id IN (SELECT b.id FROM :batch b)' }",
                      "UPDATE twin SET a = (a + 1) * 2");
}

static void sql_comes_from_files_beside_the_plan(Fixture *f)
{
    make_counters(f, "counter", 20);
    write_file(f, "sql/where.sql", "\xEF\xBB\xBF-- who's meant?\r\nid <= 5 -- not :the rest\r\n");
    write_file(f, "sql/step.sql", "/* one; two */ UPDATE counter SET n = n + 1 WHERE id = :id; -- done\n");
    write_file(f, "plans/fix.lua",
               "return { table = 'counter', where = sql_file('../sql/where.sql'), backout = false,"
               " each = sql_file('../sql/step.sql') }");
    batchfix(f, 0, "run plans/fix.lua --yes");
    assert_counted(f, "id <= 5");
}

static void each_and_batch_need_no_table(Fixture *f)
{
    make_counters(f, "counter", 30);
    const char *source = "from = { query = 'SELECT DISTINCT id % 10 AS topic FROM counter WHERE id % 10 < 4' },"
                         " key = 'topic', backout = false";
    write_plan(f, "%s, each = 'UPDATE counter SET n = n + 1 WHERE id %% 10 = :topic'", source);
    run_plan(f, 0);
    assert_counted(f, "id % 10 < 4");
    assert_status(f, "fix", "total=4 completed=4");

    write_plan(f,
               "%s, name = 'undo', batch = 'UPDATE counter SET n = n - 1 WHERE id %% 10 IN (SELECT topic FROM :batch)'",
               source);
    run_plan(f, 0);
    assert_counted(f, "1 = 0");
}

static void where_with_or_stays_inside_the_staged_keys(Fixture *f)
{
    make_counters(f, "counter", 20);
    write_plan(f, COUNT_UP "where = 'id = 1 OR id > 15'");
    batchfix(f, 0, "stage fix.lua --yes");
    sql(f, "INSERT INTO counter VALUES (21, 0)");
    run_plan(f, 0);
    assert_counted(f, "id = 1 OR id BETWEEN 16 AND 20");
}

static void parameters_stay_text(Fixture *f)
{
    make_accounts(f);
    write_plan(
        f, "table = 'account', where = 'id = :which', params = { which = 1, text = '' }, update = { note = ':text' }");
    batchfix(f, 0, "run fix.lua --yes --set which=7 --set \"text=x'); DROP TABLE twin; -- ? :id \\\\ é😀\"");
    assert_sql(f, "7|x'); DROP TABLE twin; -- ? :id \\ é😀", "SELECT id, note FROM account WHERE note <> 'x'");
    assert_int_equal(count_tables(f, "twin"), 1);
}

static void the_target_may_use_the_staging_tables_names(Fixture *f)
{
    sql(f,
        "CREATE TABLE job (seq INTEGER PRIMARY KEY, status VARCHAR(9), thread_id INTEGER, attempts INTEGER, error VARCHAR(9))");
    sql(f, "INSERT INTO job VALUES (10, 'PENDING', 1, 0, NULL), (20, 'FAILED', 2, 5, 'e'), (30, 'FAILED', 3, 6, 'e')");
    write_plan(f, "table = 'job', where = \"status = 'FAILED' AND thread_id = 2\","
                  " update = { status = \"'PENDING'\", attempts = 'attempts + seq', error = 'NULL' }");
    run_plan(f, 0);
    assert_sql(f, "10|PENDING|1|0|NULL\n20|PENDING|2|25|NULL\n30|FAILED|3|6|e", "SELECT * FROM job ORDER BY seq");
    assert_sql(f, "20|COMPLETED", "SELECT src_seq, status FROM %s", plan_stage_table(f, "fix"));
}

static void odd_names_are_quoted(Fixture *f)
{
    const char *q = per_engine(f, "\"", "\"", "`");
    const char *table = arena_printf(f->arena, "%sOrder Lines%s", q, q);
    sql(f, "CREATE TABLE %s (%sselect%s INTEGER PRIMARY KEY, %sit's :a ?%s INTEGER)", table, q, q, q, q);
    sql(f, "INSERT INTO %s VALUES (1, 0), (2, 0)", table);
    write_plan(f, "table = 'Order Lines', where = '%sselect%s = 2', update = { [\"it's :a ?\"] = '5' }", q, q);
    run_plan(f, 0);
    assert_sql(f, "1|0\n2|5", "SELECT * FROM %s ORDER BY 1", table);
}

static void names_match_as_unquoted_ones_and_may_carry_a_schema(Fixture *f)
{
    make_counters(f, "counter", 3);
    write_plan(f, "table = '%s.%s', key = 'ID', where = '1 = 1', update = { N = 'n + 1' }",
               per_engine(f, "main", "PUBLIC", f->database), per_engine(f, "COUNTER", "COUNTER", "counter"));
    run_plan(f, 0);
    assert_counted(f, "1 = 1");
}

static void the_last_of_a_repeated_field_counts(Fixture *f)
{
    make_counters(f, "counter", 5);
    write_plan(f, "table = 'counter', where = 'id < 3', update = { n = 'n + 1' }, where = 'id > 3'");
    assert_contains(program_err(run_plan(f, 0)), "\"where\" is given twice");
    assert_counted(f, "id > 3");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EVERY_ENGINE(the_last_of_a_repeated_field_counts),
        ON_EVERY_ENGINE(update_equals_plain_sql),
        ON_EVERY_ENGINE(update_may_change_what_where_reads),
        ON_EVERY_ENGINE(update_to_the_same_value_completes),
        ON_EVERY_ENGINE(every_expression_sees_the_old_values),
        ON_EVERY_ENGINE(subqueries_call_the_target_by_its_name),
        ON_EVERY_ENGINE(delete_equals_plain_sql),
        ON_EVERY_ENGINE(each_runs_its_statements_in_order),
        ON_SERVERS(each_calls_a_procedure),
        ON_EVERY_ENGINE(batch_runs_set_based_sql),
        ON_EVERY_ENGINE(sql_comes_from_files_beside_the_plan),
        ON_EVERY_ENGINE(each_and_batch_need_no_table),
        ON_EVERY_ENGINE(where_with_or_stays_inside_the_staged_keys),
        ON_EVERY_ENGINE(parameters_stay_text),
        ON_EVERY_ENGINE(the_target_may_use_the_staging_tables_names),
        ON_EVERY_ENGINE(odd_names_are_quoted),
        ON_EVERY_ENGINE(names_match_as_unquoted_ones_and_may_carry_a_schema),
    };
    return RUN_TESTS(tests);
}
