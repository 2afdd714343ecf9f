/* insert and upsert, from a query and from a file. */
#include "support/support.h"

static const char *make_stock(Fixture *f)
{
    sql(f, "CREATE TABLE stock (id BIGINT PRIMARY KEY, name VARCHAR(20), n INTEGER DEFAULT 7 NOT NULL)");
    sql(f, "INSERT INTO stock VALUES (2, 'old two', 20), (4, 'old four', 40)");
    write_file(f, "in.csv", "id,name\n1,one\n2,two\n3,three\n4,four\n5,five\n");
    return table_contents(f, "stock");
}

static const char *generated_id(const Fixture *f)
{
    return per_engine(f, "INTEGER PRIMARY KEY", "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY",
                      "BIGINT AUTO_INCREMENT PRIMARY KEY");
}

static void an_existing_key_fails_alone(Fixture *f)
{
    const char *before = make_stock(f);
    write_plan(f, "table = 'stock', from = { file = 'in.csv' }, insert = true, partitions = 1");
    run_plan(f, 4);
    assert_sql(f, "1|one|7\n2|old two|20\n3|three|7\n4|old four|40\n5|five|7", "SELECT * FROM stock ORDER BY id");
    assert_sql(f, "2\n4", "SELECT id FROM %s WHERE error LIKE '%%already has a row%%' ORDER BY id",
               plan_stage_table(f, "fix"));
    batchfix(f, 0, "backout fix --yes");
    assert_contents(f, "stock", before);
}

static void backout_keeps_an_inserted_row_that_was_edited(Fixture *f)
{
    make_stock(f);
    sql(f, "DELETE FROM stock");
    batchfix(f, 0, "import in.csv --table stock --name fix --yes");
    sql(f, "UPDATE stock SET name = 'ONE' WHERE id = 1");
    sql(f, "UPDATE stock SET n = 8 WHERE id = 3");
    batchfix(f, 4, "backout fix --yes");
    assert_sql(f, "1|ONE|7\n3|three|8", "SELECT * FROM stock ORDER BY id");
}

static void upsert_checks_where_on_existing_rows(Fixture *f)
{
    const char *before = make_stock(f);
    write_plan(f, "table = 'stock', from = { file = 'in.csv' }, upsert = true, where = 'n < 30', partitions = 1");
    run_plan(f, 0);
    assert_sql(f, "1|one|7\n2|two|20\n3|three|7\n4|old four|40\n5|five|7", "SELECT * FROM stock ORDER BY id");
    assert_status(f, "fix", "completed=4 skipped=1");
    assert_string_equal("id,name\n2,old two\n",
                        program_out(batchfix(f, 0, "export fix --query 'SELECT id, name FROM :before(stock)'")));
    batchfix(f, 0, "backout fix --yes");
    assert_contents(f, "stock", before);
    batchfix(f, 0, "retry fix --status reverted --yes");
    assert_sql(f, "two", "SELECT name FROM stock WHERE id = 2");
}

static void upsert_leaves_a_locked_row_for_later(Fixture *f)
{
    make_stock(f);
    Db *other = fixture_connect(f);
    sql_on(other, "BEGIN");
    sql_on(other, "UPDATE stock SET n = 21 WHERE id = 2");
    Program *import = batchfix_start(f, "import in.csv --table stock --mode upsert --yes");
    WAIT_UNTIL(sql_int(f, "SELECT count(*) FROM stock WHERE name NOT LIKE 'old%%'") == 4);
    sql_on(other, "COMMIT");
    assert_exit(import, 0);
    assert_sql(f, "two|21", "SELECT name, n FROM stock WHERE id = 2");
}

static void a_trigger_does_not_make_a_conflict(Fixture *f)
{
    const char *before = make_stock(f);
    if (f->product == DB_POSTGRESQL)
        sql(f, "CREATE FUNCTION shout() RETURNS trigger LANGUAGE plpgsql AS "
               "$$BEGIN NEW.name = upper(NEW.name); RETURN NEW; END$$");
    sql(f, "CREATE TRIGGER shout %s",
        per_engine(f, "AFTER INSERT ON stock BEGIN UPDATE stock SET name = upper(name) WHERE id = NEW.id; END",
                   "BEFORE INSERT ON stock FOR EACH ROW EXECUTE FUNCTION shout()",
                   "BEFORE INSERT ON stock FOR EACH ROW SET NEW.name = upper(NEW.name)"));
    batchfix(f, 0, "import in.csv --table stock --mode upsert --name fix --yes");
    assert_sql(f, "ONE\ntwo", "SELECT name FROM stock WHERE id < 3 ORDER BY id");
    batchfix(f, 0, "backout fix --yes");
    assert_contents(f, "stock", before);
}

static void truncate_happens_once(Fixture *f)
{
    make_stock(f);
    write_plan(f, "table = 'stock', from = { file = 'in.csv' }, insert = { truncate = true }, backout = false");
    batchfix(f, 0, "stage fix.lua --yes");
    assert_int_equal(2, sql_int(f, "SELECT count(*) FROM stock"));
    batchfix(f, 5, "run fix --limit 2 --yes");
    assert_sql(f, "one\ntwo", "SELECT name FROM stock ORDER BY id");
    run_plan(f, 0);
    run_plan(f, 0);
    assert_sql(f, "one\ntwo\nthree\nfour\nfive", "SELECT name FROM stock ORDER BY id");
}

static void competing_runners_truncate_once(Fixture *f)
{
    make_counters(f, "counter", 3);
    batchfix(f, 0, "export --query 'SELECT i + 1 AS id, 7 AS n FROM %s' -o in.csv", series(f, 200));
    write_plan(f, "table = 'counter', from = { file = 'in.csv' }, insert = { truncate = true }, backout = false,"
                  " batch_rows = 10");
    batchfix(f, 0, "stage fix.lua --yes");
    Program *runners[3];
    for (size_t i = 0; i < G_N_ELEMENTS(runners); i++)
        runners[i] = batchfix_start(f, "run fix --yes");
    for (size_t i = 0; i < G_N_ELEMENTS(runners); i++)
        assert_exit(runners[i], 0);
    assert_sql(f, "200|7|2", "SELECT count(*), min(n), min(id) FROM counter");
}

static void generated_keys_are_recorded(Fixture *f)
{
    sql(f, "CREATE TABLE note (id %s, line VARCHAR(9) CHECK (line <> 'bad'))", generated_id(f));
    sql(f, "INSERT INTO note (line) VALUES ('same')");
    write_file(f, "a.csv", "line\nsame\nsame\nbad\na\n");
    write_file(f, "b.csv", "line\nb\nsame\n");
    write_plan(f, "table = 'note', from = { file = { 'a.csv', 'b.csv' } }, insert = true");
    run_plan(f, 4);
    assert_sql(f, "same\nsame\nsame\na\nb\nsame", "SELECT line FROM note ORDER BY id");
    assert_contains(program_out(batchfix(f, 0, "export fix --status failed")), "\nbad,a.csv,4,FAILED,");
    batchfix(f, 5, "backout fix --keys 2/2 --yes");
    assert_sql(f, "same\nsame\nsame\na\nsame", "SELECT line FROM note ORDER BY id");
    batchfix(f, 0, "backout fix --yes");
    assert_sql(f, "1|same", "SELECT * FROM note");
}

static void a_query_needs_no_key_either(Fixture *f)
{
    sql(f, "CREATE TABLE note (id %s, n INTEGER)", generated_id(f));
    make_counters(f, "counter", 2000);
    write_plan(f, "table = 'note', from = { query = 'SELECT id AS n FROM counter' }, insert = true");
    run_plan(f, 0);
    assert_sql(f, "2000|2001000", "SELECT count(*), sum(n) FROM note");
    batchfix(f, 0, "backout fix --yes");
    assert_sql(f, "", "SELECT * FROM note");
}

static void a_row_may_come_before_its_parent(Fixture *f)
{
    sql(f, "CREATE TABLE staff (id INTEGER PRIMARY KEY, boss INTEGER, FOREIGN KEY (boss) REFERENCES staff (id))");
    write_file(f, "in.csv", "id,boss\n1,2\n2,3\n3,\n4,1\n5,99\n");
    write_plan(f, "table = 'staff', from = { file = 'in.csv' }, insert = true, batch_rows = 1");
    run_plan(f, 4);
    assert_sql(f, "1|2\n2|3\n3|NULL\n4|1", "SELECT * FROM staff ORDER BY id");
    assert_status(f, "fix", "completed=4 failed=1");
}

static void given_ids_move_the_sequence(Fixture *f)
{
    sql(f, "CREATE TABLE note (id %s, line VARCHAR(9))", generated_id(f));
    write_file(f, "in.csv", "id,line\n0,zero\n1,a\n41,b\n");
    batchfix(f, 0, "import in.csv --table note --yes");
    sql(f, "INSERT INTO note (line) VALUES ('next')");
    assert_sql(f, "0|zero\n1|a\n41|b\n42|next", "SELECT * FROM note ORDER BY id");
}

static void a_table_without_a_key_has_no_backout(Fixture *f)
{
    sql(f, "CREATE TABLE heap (line VARCHAR(9))");
    write_file(f, "in.csv", "line\nsame\nsame\n");
    batchfix(f, 0, "import in.csv --table heap --name fix --yes");
    assert_status(f, "fix", "completed=2 backout=none");
    batchfix(f, 2, "backout fix --yes");
    assert_sql(f, "same\nsame", "SELECT * FROM heap");
}

static void a_query_is_not_rounded_into_its_column(Fixture *f)
{
    sql(f, "CREATE TABLE price (id INTEGER PRIMARY KEY, amount DECIMAL(6, 2))");
    write_plan(f, "table = 'price', from = { query = 'SELECT 1 AS id, 1.234 AS amount' }, insert = true");
    assert_contains(program_err(run_plan(f, 2)), "1.234");
    assert_sql(f, "", "SELECT * FROM price");
}

static void on_conflict_replace_loses_no_row(Fixture *f)
{
    sql(f, "CREATE TABLE tag (id INTEGER PRIMARY KEY, name TEXT UNIQUE ON CONFLICT REPLACE)");
    sql(f, "INSERT INTO tag VALUES (1, 'a')");
    write_file(f, "in.csv", "id,name\n2,a\n");
    batchfix(f, 4, "import in.csv --table tag --yes");
    assert_sql(f, "1|a", "SELECT * FROM tag");
    sql(f, "INSERT INTO tag VALUES (2, 'b')");
    batchfix(f, 4, "import in.csv --table tag --mode upsert --name second --yes");
    assert_sql(f, "1|a\n2|b", "SELECT * FROM tag ORDER BY id");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EVERY_ENGINE(an_existing_key_fails_alone),
        ON_EVERY_ENGINE(backout_keeps_an_inserted_row_that_was_edited),
        ON_EVERY_ENGINE(upsert_checks_where_on_existing_rows),
        ON_SERVERS(upsert_leaves_a_locked_row_for_later),
        ON_EVERY_ENGINE(a_trigger_does_not_make_a_conflict),
        ON_EVERY_ENGINE(truncate_happens_once),
        ON_EVERY_ENGINE(competing_runners_truncate_once),
        ON_EVERY_ENGINE(generated_keys_are_recorded),
        ON_EVERY_ENGINE(a_query_needs_no_key_either),
        ON_EVERY_ENGINE(a_row_may_come_before_its_parent),
        ON_EVERY_ENGINE(given_ids_move_the_sequence),
        ON_EVERY_ENGINE(a_table_without_a_key_has_no_backout),
        ON_EVERY_ENGINE(a_query_is_not_rounded_into_its_column),
        ON_SQLITE(on_conflict_replace_loses_no_row),
    };
    return RUN_TESTS(tests);
}
