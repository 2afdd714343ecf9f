/* Backing updates out: conflicts, selectors, kills, changed plans and changed tables. */
#include "support/support.h"

static Program *back_out(Fixture *f, int expected, const char *options)
{
    return batchfix(f, expected, "backout fix --yes %s", options);
}

static const char *conflicts(Fixture *f)
{
    return sql_text(f, "SELECT id, error FROM %s WHERE status = 'CONFLICT' ORDER BY id", plan_stage_table(f, "fix"));
}

static void later_changes_are_never_overwritten(Fixture *f)
{
    sql(f, "CREATE TABLE person (id INTEGER PRIMARY KEY, name VARCHAR(9)%s, age INTEGER)",
        per_engine(f, " COLLATE NOCASE", "", ""));
    sql(f, "INSERT INTO person SELECT i, 'old', 0 FROM %s", series(f, 6));
    write_plan(f, "table = 'person', where = '1 = 1', update = { name = \"'new'\" }");
    run_plan(f, 0);
    sql(f, "UPDATE person SET name = CASE id WHEN 1 THEN 'NEW' WHEN 2 THEN 'new ' END WHERE id <= 3");
    sql(f, "UPDATE person SET age = 7 WHERE id = 4");
    sql(f, "DELETE FROM person WHERE id = 5");
    back_out(f, 4, "");
    assert_sql(f, "1|NEW|0\n2|new |0\n3|NULL|0\n4|old|7\n6|old|0", "SELECT * FROM person ORDER BY id");
    assert_contains(conflicts(f), "3|column \"name\" of \"person\" was changed after the fix\n"
                                  "5|a row of \"person\" was deleted after the fix");
    sql(f, "UPDATE person SET name = 'new' WHERE id = 2");
    back_out(f, 4, "--status conflict");
    assert_status(f, "fix", "reverted=3 conflict=3");
}

static void selectors_and_retry(Fixture *f)
{
    make_counters(f, "counter", 40);
    write_plan(f, COUNT_UP "partitions = 4");
    run_plan(f, 0);
    back_out(f, 5, "--limit 3");
    back_out(f, 5, "--thread-id 1");
    back_out(f, 5, "--keys 2,25");
    assert_counted(f, "id <= 37 AND id NOT BETWEEN 11 AND 20 AND id NOT IN (2, 25)");
    back_out(f, 0, "");
    back_out(f, 0, "");
    run_plan(f, 2);
    assert_counted(f, "1 = 0");
    sql(f, "UPDATE counter SET n = 10 WHERE id = 1");
    batchfix(f, 0, "retry fix --status reverted --yes");
    assert_sql(f, "1|39\n11|1", "SELECT n, COUNT(*) FROM counter GROUP BY n ORDER BY n");
    back_out(f, 0, "");
    assert_sql(f, "0|39\n10|1", "SELECT n, COUNT(*) FROM counter GROUP BY n ORDER BY n");
}

static void a_killed_backout_is_repeated(Fixture *f)
{
    make_counters(f, "counter", 600);
    write_plan(f, "table = 'counter', where = '1 = 1', delete = true");
    const char *before = table_contents(f, "counter");
    run_plan(f, 0);
    for (int64_t back = 0, kills = 0; kills < 3; kills++) {
        Program *program = batchfix_start(f, "backout fix --yes --rate 200");
        WAIT_UNTIL(sql_int(f, "SELECT COUNT(*) FROM counter") > back || !program_running(program));
        program_signal(program, SIGKILL);
        program_wait(program);
        back = sql_int(f, "SELECT COUNT(*) FROM counter");
    }
    back_out(f, 0, "");
    assert_contents(f, "counter", before);
    assert_status(f, "fix", "state=reverted reverted=600 conflict=0");
}

static void a_broken_constraint_costs_one_key(Fixture *f)
{
    sql(f, "CREATE TABLE seat (id INTEGER PRIMARY KEY, place INTEGER UNIQUE)");
    sql(f, "INSERT INTO seat SELECT i, i FROM %s", series(f, 30));
    write_plan(f, "table = 'seat', where = '1 = 1', update = { place = 'place + 100' }, partitions = 1");
    run_plan(f, 0);
    sql(f, "INSERT INTO seat VALUES (99, 17)");
    back_out(f, 4, "");
    assert_sql(f, "17|117\n99|17", "SELECT * FROM seat WHERE id <> place ORDER BY id");
    assert_status(f, "fix", "reverted=29 conflict=1");
}

static void unique_values_that_keys_passed_on_come_back(Fixture *f)
{
    sql(f, "CREATE TABLE seat (id INTEGER PRIMARY KEY, place INTEGER UNIQUE)");
    sql(f, "INSERT INTO seat SELECT i, i FROM %s", series(f, 12));
    write_plan(f, "table = 'seat', where = '1 = 1', update = { place = 'place - 1' }, partitions = 3, threads = 1");
    run_plan(f, 0);
    back_out(f, 0, "--threads 2");
    assert_sql(f, "", "SELECT * FROM seat WHERE id <> place");
}

static void assert_backout_refused(Fixture *f, const char *cause)
{
    const char *before = table_contents(f, "counter");
    assert_error(back_out(f, 2, ""), 2, cause);
    assert_contents(f, "counter", before);
}

static void a_changed_column_is_refused(Fixture *f)
{
    make_counters(f, "counter", 5);
    write_plan(f, COUNT_UP);
    run_plan(f, 0);
    sql(f, "ALTER TABLE counter RENAME COLUMN n TO m");
    assert_backout_refused(f, "column \"n\" of table \"counter\" was dropped");
    sql(f, "ALTER TABLE counter ADD COLUMN n VARCHAR(9) DEFAULT '1'");
    assert_backout_refused(f, "has changed its type");
    sql(f, "ALTER TABLE counter DROP COLUMN n");
    sql(f, "ALTER TABLE counter RENAME COLUMN m TO n");
    back_out(f, 0, "");
    assert_counted(f, "1 = 0");
}

static void lost_images_are_refused(Fixture *f)
{
    make_counters(f, "counter", 5);
    write_plan(f, "table = 'counter', where = 'id > 1', delete = true");
    run_plan(f, 0);
    sql(f, "DELETE FROM batchfix_1_image1_1 WHERE bf_seq = 2");
    assert_backout_refused(f, "are gone");
    sql(f, "DROP TABLE batchfix_1_image1_1");
    assert_backout_refused(f, "are gone");
}

static void a_captured_table_needs_a_key(Fixture *f)
{
    make_counters(f, "counter", 5);
    sql(f, "CREATE TABLE log (id BIGINT)");
    assert_plan_refused(f,
                        "table = 'counter', where = '1 = 1', each = 'INSERT INTO log VALUES (:id)',"
                        " capture = { { table = 'log' } }",
                        "table \"log\" has no primary key");
    write_plan(f, COUNT_UP "backout = false");
    run_plan(f, 0);
    assert_backout_refused(f, "backout = false");
}

static void each_generation_of_images_comes_back(Fixture *f)
{
    make_capped_counters(f, 30, "1 = 0");
    const char *before = table_contents(f, "counter");
    write_plan(f, COUNT_UP);
    batchfix(f, 5, "run fix.lua --yes --limit 10");
    write_plan(f, COUNT_UP "update = { n = 'n + 2', cap = '20' }");
    batchfix(f, 5, "run fix.lua --yes --accept-changes --limit 10");
    write_plan(f, "table = 'counter', where = '1 = 1', delete = true");
    batchfix(f, 0, "run fix.lua --yes --accept-changes");
    assert_sql(f, "1|9|10\n2|20|10", "SELECT n, cap, COUNT(*) FROM counter GROUP BY n, cap ORDER BY n");
    back_out(f, 0, "");
    assert_contents(f, "counter", before);
    batchfix(f, 0, "retry fix --status reverted --yes");
    assert_sql(f, "0", "SELECT COUNT(*) FROM counter");
    back_out(f, 0, "");
    assert_contents(f, "counter", before);
}

static void lua_computes_exact_decimals(Fixture *f)
{
    sql(f, "CREATE TABLE item (id INTEGER PRIMARY KEY, price NUMERIC(12, 2), note VARCHAR(3))");
    sql(f, "INSERT INTO item SELECT i, 0.10, 'x' FROM %s", series(f, 5));
    const char *before = table_contents(f, "item");
    write_plan(f, "table = 'item', where = '1 = 1', sets = { 'price', 'note' }, update = function(row)\n"
                  "  if row.id == 2 then return nil elseif row.id == 3 then error('no') end\n"
                  "  if row.id == 4 then return { note = db.null } end\n"
                  "  return { price = decimal(row.price) + decimal('0.20') }\n"
                  "end");
    run_plan(f, 4);
    assert_sql(f, "1|x\n5|x", "SELECT id, note FROM item WHERE price = 0.3 ORDER BY id");
    assert_status(f, "fix", "completed=3 skipped=1 failed=1");
    sql(f, "UPDATE item SET price = 9 WHERE id = 4");
    back_out(f, 0, "");
    sql(f, "UPDATE item SET price = 0.10 WHERE price = 9");
    assert_contents(f, "item", before);
}

static void on_update_columns_come_back_unless_they_moved_on(Fixture *f)
{
    sql(f, "CREATE TABLE doc (id INT PRIMARY KEY, n INT, other INT, at TIMESTAMP(6) NULL ON UPDATE NOW(6))");
    sql(f, "INSERT INTO doc SELECT i, 0, 0, '2001-01-01' FROM %s", series(f, 3));
    write_plan(f, "table = 'doc', where = '1 = 1', update = { n = '1' }");
    run_plan(f, 0);
    assert_sql(f, "0", "SELECT COUNT(*) FROM doc WHERE YEAR(at) = 2001");
    sql(f, "UPDATE doc SET other = 1, at = '2002-02-02' WHERE id = 2");
    back_out(f, 0, "");
    assert_sql(f, "0|2001\n0|2002\n0|2001", "SELECT n, YEAR(at) FROM doc ORDER BY id");
}

static void add_update_trigger(Fixture *f, const char *value)
{
    if (f->product == DB_SQLITE) {
        sql(f, "CREATE TRIGGER adjust AFTER UPDATE ON counter BEGIN UPDATE counter SET n = %s WHERE id = new.id; END",
            value);
    } else if (f->product == DB_POSTGRESQL) {
        sql(f, "CREATE FUNCTION adjust() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN new.n = %s; RETURN new; END $$",
            value);
        sql(f, "CREATE TRIGGER adjust BEFORE UPDATE ON counter FOR EACH ROW EXECUTE FUNCTION adjust()");
    } else {
        sql(f, "CREATE TRIGGER adjust BEFORE UPDATE ON counter FOR EACH ROW SET new.n = %s", value);
    }
}

static void what_a_trigger_wrote_is_the_after_image(Fixture *f)
{
    make_counters(f, "counter", 9);
    add_update_trigger(f, "CASE WHEN new.n = 0 AND new.id = 5 THEN 7 ELSE new.n * 2 END");
    write_plan(f, COUNT_UP);
    assert_json(program_json(batchfix(f, 4, "rehearse fix.lua --yes --json")), "restored=8 unrestored=1");
    run_plan(f, 0);
    back_out(f, 4, "");
    assert_sql(f, "5|2", "SELECT * FROM counter WHERE n <> 0");
    assert_contains(conflicts(f), "the table has triggers");
}

static void values_that_equal_nothing_come_back(Fixture *f)
{
    sql(f, "CREATE TABLE gauge (id integer PRIMARY KEY, x float8, y numeric)");
    sql(f, "INSERT INTO gauge VALUES (1, 'NaN', 'NaN'), (2, 'Infinity', 1.0), (3, 0, 0)");
    const char *before = table_contents(f, "gauge");
    write_plan(f, "table = 'gauge', where = '1 = 1', update = { x = '-x', y = 'y * 1.0' }");
    run_plan(f, 0);
    back_out(f, 0, "");
    assert_contents(f, "gauge", before);
}

/* Both instants read 02:30 in the zone of the plan's session. */
static void instants_in_the_repeated_hour_stay_apart(Fixture *f)
{
    const bool postgresql = f->product == DB_POSTGRESQL;
    if (!postgresql && !sql_int(f, "SELECT CONVERT_TZ('2024-01-01', 'UTC', 'Europe/Berlin') IS NOT NULL"))
        skip_test("the server has no named time zones");
    const char *type = postgresql ? "timestamptz" : "TIMESTAMP(6) NULL";
    const char *zone = postgresql ? "SET TIME ZONE" : "SET time_zone =";
    sql(f, "%s 'UTC'", zone);
    sql(f, "CREATE TABLE visit (id INTEGER PRIMARY KEY, came %s, went %s)", type, type);
    sql(f, "INSERT INTO visit VALUES (1, '2024-10-27 00:30:00.000001', '2024-10-27 01:30:00.000001'),"
           " (2, '2024-10-27 01:30:00.000001', '2024-10-27 00:30:00.000001')");
    const char *before = table_contents(f, "visit");
    static const char *const actions[] = {
        "update = { came = 'went' }", "delete = true",
        "sets = { 'came' }, update = function(row) return { came = row.went } end",
        "each = 'UPDATE visit SET came = went WHERE id = :id', capture = { { table = 'visit' } }"};
    for (size_t i = 0; i < G_N_ELEMENTS(actions); i++) {
        write_plan(f, "table = 'visit', where = '1 = 1', session = \"%s 'Europe/Berlin'\", %s", zone, actions[i]);
        batchfix(f, 0, "run fix.lua --yes --again");
        assert_sql(f, "", "SELECT id FROM visit WHERE came <> went");
        back_out(f, 0, "");
        assert_lines_at(actions[i], before, table_contents(f, "visit"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EVERY_ENGINE(later_changes_are_never_overwritten),
        ON_EVERY_ENGINE(selectors_and_retry),
        ON_EVERY_ENGINE(a_killed_backout_is_repeated),
        ON_EVERY_ENGINE(a_broken_constraint_costs_one_key),
        ON_EVERY_ENGINE(unique_values_that_keys_passed_on_come_back),
        ON_EVERY_ENGINE(a_changed_column_is_refused),
        ON_EVERY_ENGINE(lost_images_are_refused),
        ON_EVERY_ENGINE(a_captured_table_needs_a_key),
        ON_EVERY_ENGINE(each_generation_of_images_comes_back),
        ON_EVERY_ENGINE(lua_computes_exact_decimals),
        ON_MARIADB(on_update_columns_come_back_unless_they_moved_on),
        ON_EVERY_ENGINE(what_a_trigger_wrote_is_the_after_image),
        ON_POSTGRESQL(values_that_equal_nothing_come_back),
        ON_SERVERS(instants_in_the_repeated_hour_stay_apart),
    };
    return RUN_TESTS(tests);
}
