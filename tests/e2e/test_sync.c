/* `audit` and `sync`: what counts as a difference, rows that change meanwhile, deletes and bad sources. */
#include "support/support.h"

#define FROM_ORIGINAL "table = 'copy', from = { query = 'SELECT * FROM original' }, "
#define MIRROR FROM_ORIGINAL "sync = { delete = true }, expect = { max_deleted = 10 }, "

/* `copy` lacks 1 and 2, differs in 3 to 6, and has 9 to 11 extra. */
static const char *make_drifted(Fixture *f)
{
    sql(f, "CREATE TABLE original (id BIGINT, n INTEGER)");
    sql(f, "INSERT INTO original SELECT i, 1 FROM %s", series(f, 8));
    make_counters(f, "copy", 11);
    sql(f, "DELETE FROM copy WHERE id <= 2");
    sql(f, "UPDATE copy SET n = 1 WHERE id IN (7, 8)");
    return table_contents(f, "copy");
}

static void assert_audit(Fixture *f, int expected, const char *counts)
{
    assert_json(program_json(batchfix(f, expected, "audit fix.lua --json")), counts);
}

static void values_compare_as_the_targets_types(Fixture *f)
{
    sql(f, "CREATE TABLE original (id INTEGER, amount %s, word VARCHAR(5))",
        per_engine(f, "TEXT", "NUMERIC", "DECIMAL(9, 4)"));
    sql(f, "CREATE TABLE copy (id BIGINT PRIMARY KEY, amount %s, word VARCHAR(9)%s)",
        per_engine(f, "NUMERIC", "NUMERIC", "DECIMAL(9, 2)"), per_engine(f, " COLLATE NOCASE", "", ""));
    sql(f, "INSERT INTO original VALUES (1, '1.50', 'x'), (2, '2.0', 'x'), (3, NULL, ''), (4, '0', NULL)");
    sql(f, "INSERT INTO copy VALUES (1, 1.5, 'x'), (2, 2, 'X'), (3, NULL, NULL), (4, NULL, NULL)");
    write_plan(f, FROM_ORIGINAL);
    const char *shown = program_out(batchfix(f, 3, "audit fix.lua"));
    assert_contains(shown, "1 same   3 different   0 missing   0 extra");
    assert_contains(shown, "amount differs in 1 row\n  word differs in 2 rows");
    assert_string_equal("id,batchfix_error\n2,different: word\n3,different: word\n4,different: amount\n",
                        program_out(batchfix(f, 3, "audit fix.lua -o -")));
}

static void where_scopes_the_targets_rows(Fixture *f)
{
    make_drifted(f);
    write_plan(f, MIRROR "where = 'id NOT IN (3, 7, 9)'");
    assert_audit(f, 3, "same=2 different=4 missing=2 extra=2");
    run_plan(f, 0);
    assert_sql(f, "3|0\n9|0", "SELECT id, n FROM copy WHERE n <> 1 ORDER BY id");
    assert_status(f, "fix", "completed=7 skipped=1");
}

static void a_plain_sync_deletes_nothing(Fixture *f)
{
    make_drifted(f);
    write_plan(f, FROM_ORIGINAL "sync = true, repeatable = true");
    run_plan(f, 0);
    assert_audit(f, 3, "same=8 different=0 missing=0 extra=3");
    assert_json(program_json(batchfix(f, 0, "run fix.lua --again --yes --json")), "run=2 total=0");
}

static void rows_that_changed_meanwhile_are_checked_again(Fixture *f)
{
    make_drifted(f);
    write_plan(f, MIRROR "where = 'n < 100'");
    batchfix(f, 0, "stage fix.lua");
    sql(f, "INSERT INTO copy VALUES (1, 1), (2, 7)");
    sql(f, "UPDATE copy SET n = CASE id WHEN 3 THEN 1 WHEN 4 THEN 8 ELSE 100 END WHERE id IN (3, 4, 5, 9)");
    sql(f, "DELETE FROM copy WHERE id IN (6, 10)");
    const char *before = table_contents(f, "copy");
    run_plan(f, 0);
    assert_sql(f, "1|1\n2|1\n3|1\n4|1\n5|100\n6|1\n7|1\n8|1\n9|100", "SELECT * FROM copy ORDER BY id");
    assert_sql(f, "2\n4\n6\n11", "SELECT id FROM %s WHERE status = 'COMPLETED' ORDER BY id",
               plan_stage_table(f, "fix"));
    batchfix(f, 0, "backout fix --yes");
    assert_contents(f, "copy", before);
}

static void a_locked_row_waits_for_its_turn(Fixture *f)
{
    make_drifted(f);
    write_plan(f, MIRROR "partitions = 1");
    batchfix(f, 0, "stage fix.lua");
    Db *application = fixture_connect(f);
    sql_on(application, "BEGIN");
    sql_on(application, "UPDATE copy SET n = 5 WHERE id = 4");
    Program *run = batchfix_start(f, "run fix --yes");
    WAIT_UNTIL(sql_int(f, "SELECT COUNT(*) FROM copy WHERE n <> 1") == 1);
    sql_on(application, "COMMIT");
    assert_exit(run, 0);
    assert_same_rows(f, "copy", "original");
    batchfix(f, 0, "backout fix --yes");
    assert_sql(f, "5", "SELECT n FROM copy WHERE id = 4");
}

static void deletes_count_and_restore_their_cascades(Fixture *f)
{
    const char *before = make_drifted(f);
    sql(f, "CREATE TABLE child (id INTEGER PRIMARY KEY, owner BIGINT, "
           "FOREIGN KEY (owner) REFERENCES copy (id) ON DELETE CASCADE)");
    sql(f, "INSERT INTO child VALUES (1, 3), (2, 9), (3, 9)");
    write_plan(f, MIRROR "expect = { max_deleted = 4 }");
    assert_contains(program_err(run_plan(f, 3)), "5 rows would be deleted, children included");
    assert_contents(f, "copy", before);
    write_plan(f, MIRROR "expect = { max_deleted = 5 }");
    batchfix(f, 0, "run fix.lua --again --yes");
    assert_sql(f, "1|3", "SELECT * FROM child");
    batchfix(f, 0, "backout fix --yes");
    assert_contents(f, "copy", before);
    assert_sql(f, "1|3\n2|9\n3|9", "SELECT * FROM child ORDER BY id");
}

static void a_new_row_takes_a_deleted_rows_unique_value(Fixture *f)
{
    sql(f, "CREATE TABLE original (id INTEGER PRIMARY KEY, code INTEGER)");
    sql(f, "CREATE TABLE copy (id INTEGER PRIMARY KEY, code INTEGER UNIQUE)");
    sql(f, "INSERT INTO original VALUES (1, 30), (2, 40)");
    sql(f, "INSERT INTO copy VALUES (2, 20), (3, 30), (4, 40)");
    write_plan(f, MIRROR "partitions = 1");
    run_plan(f, 0);
    assert_same_rows(f, "copy", "original");
    batchfix(f, 0, "backout fix --yes");
    assert_sql(f, "2|20\n3|30\n4|40", "SELECT * FROM copy ORDER BY id");
}

static void order_and_guards_hold(Fixture *f)
{
    make_drifted(f);
    write_plan(f, MIRROR "order_by = 'id DESC', guard = 'SELECT id FROM :before(copy) b WHERE id = 4'");
    run_plan(f, 4);
    assert_status(f, "fix", "completed=5 failed=1 pending=3");
    assert_sql(f, "3|0\n4|0\n5|1\n6|1\n7|1\n8|1", "SELECT * FROM copy ORDER BY id");
}

static void post_sees_written_and_deleted_rows(Fixture *f)
{
    make_drifted(f);
    write_plan(f, MIRROR "post = function() it('counts', function() "
                         "assert.equal(7, db.value 'SELECT COUNT(*) FROM :before(copy) b') "
                         "assert.equal(6, db.value 'SELECT COUNT(*) FROM :after(copy) a') end) end");
    run_plan(f, 0);
}

static void only_new_rows_get_numbers(Fixture *f)
{
    make_drifted(f);
    sql(f, "ALTER TABLE copy ADD doc VARCHAR(9)");
    sql(f, "UPDATE copy SET doc = 'old'");
    batchfix(f, 0, "sequence create doc --format D%%n");
    write_plan(f, FROM_ORIGINAL "sync = true, number = { doc = 'doc' }");
    run_plan(f, 0);
    assert_sql(f, "1|1|D1\n2|1|D2\n3|1|old", "SELECT * FROM copy WHERE id <= 3 ORDER BY id");
}

static void bad_sources_change_nothing(Fixture *f)
{
    static const char *const cases[][2] = {
        {"SELECT * FROM original WHERE id < 0", "the source is empty"},
        {"SELECT * FROM original UNION ALL SELECT * FROM original WHERE id = 7", "id=7 twice"},
        {"SELECT NULLIF(id, 7) AS id, n FROM original", "is NULL"},
        {"SELECT id, n AS m FROM original", "\"m\" is not in table"},
    };
    const char *before = make_drifted(f);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        write_plan(f, MIRROR "from = { query = '%s' }", cases[i][0]);
        assert_error(batchfix_start(f, "run fix.lua --yes"), 2, cases[i][1]);
        if (i > 0)
            assert_error(batchfix_start(f, "audit fix.lua"), 2, cases[i][1]);
    }
    write_plan(f, MIRROR "from = { query = 'SELECT * FROM original', link = 'there' }");
    Program *unreachable = batchfix_start(f, "run fix.lua --yes --link there=sqlite:absent.db");
    assert_int_not_equal(0, program_wait(unreachable));
    assert_contains(program_err(unreachable), "link \"there\"");
    assert_contents(f, "copy", before);
    assert_int_equal(0, count_tables(f, "batchfix%stage"));
}

/* The source reports the limit under which it is compared. */
static void a_comparison_gets_room_unless_the_plan_sets_it(Fixture *f)
{
    static const char *const cases[][2] = {{"", "256"}, {"session = { 'SET tmp_table_size = 2097152' }", "2"}};
    make_counters(f, "copy", 1);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        write_plan(f,
                   "name = 'room%zu', table = 'copy', sync = true, from = { query = 'SELECT id, "
                   "LEAST(@@tmp_table_size, @@max_heap_table_size) DIV 1048576 AS n FROM copy' }, %s",
                   i, cases[i][0]);
        run_plan(f, 0);
        assert_sql(f, cases[i][1], "SELECT n FROM copy");
    }
}

static void a_file_is_a_source(Fixture *f)
{
    const char *before = make_drifted(f);
    write_plan(f, MIRROR "from = { file = 'rows.csv' }");
    write_file(f, "rows.csv", "id,n\n");
    assert_error(batchfix_start(f, "run fix.lua --yes"), 2, "");
    write_file(f, "rows.csv", "id,n\n7,1\n7,1\n");
    assert_error(batchfix_start(f, "run fix.lua --yes"), 2, "id=7");
    assert_error(batchfix_start(f, "audit fix.lua"), 2, "id=7");
    write_file(f, "rows.csv", "id,n\n1,1\n2,1\n3,1\n4,1\n5,1\n6,1\n7,01\n8,1\n");
    assert_audit(f, 3, "same=2 different=4 missing=2 extra=3");
    run_plan(f, 0);
    assert_status(f, "fix", "total=9");
    assert_same_rows(f, "copy", "original");
    batchfix(f, 0, "backout fix --yes");
    assert_contents(f, "copy", before);
}

static void an_empty_source_truncates_nothing(Fixture *f)
{
    const char *before = make_drifted(f);
    write_file(f, "rows.csv", "id,n\nx,1\n");
    static const char *const sources[] = {"query = 'SELECT * FROM original WHERE id < 0'",
                                          "file = 'rows.csv', max_bad_lines = 1"};
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++) {
        write_plan(f, "table = 'copy', from = { %s }, insert = { truncate = true }, backout = false", sources[i]);
        assert_error(batchfix_start(f, "run fix.lua --yes"), 2, "the source is empty");
    }
    assert_contents(f, "copy", before);
}

/* 2 and 3 go, and 4 moves away from 3, with its child. */
static void check_tree(Fixture *f, const char *name, const char *on_delete, const char *key)
{
    sql(f,
        "CREATE TABLE %s (id INTEGER PRIMARY KEY, code VARCHAR(5) NOT NULL UNIQUE, parent INTEGER, "
        "FOREIGN KEY (parent) REFERENCES %s (id) ON DELETE %s)",
        name, name, on_delete);
    sql(f, "INSERT INTO %s VALUES (1, 'a', NULL), (2, 'b', 2), (3, 'c', 2), (4, 'd', 3), (5, 'e', 4)", name);
    const char *before = table_contents(f, name);
    write_plan(f, MIRROR "name = '%s', table = '%s', key = '%s'", name, name, key);
    run_plan(f, 0);
    assert_same_rows(f, name, "original");
    batchfix(f, 0, "backout %s --yes", name);
    assert_contents(f, name, before);
}

static void a_tree_keeps_the_rows_that_the_source_has(Fixture *f)
{
    sql(f, "CREATE TABLE original (id INTEGER, code VARCHAR(5), parent INTEGER)");
    sql(f, "INSERT INTO original VALUES (1, 'a', NULL), (4, 'd', 1), (5, 'e', 4)");
    check_tree(f, "cascading", "CASCADE", "id");
    check_tree(f, "clearing", "SET NULL", "code");
}

static void a_row_without_a_key_cannot_be_deleted(Fixture *f)
{
    sql(f, "CREATE TABLE copy (id INTEGER PRIMARY KEY, code INTEGER UNIQUE)");
    sql(f, "INSERT INTO copy VALUES (1, 10), (2, NULL), (3, 30)");
    write_file(f, "rows.csv", "code\n10\n");
    write_plan(f, MIRROR "from = { file = 'rows.csv' }, key = 'code'");
    assert_error(batchfix_start(f, "run fix.lua --yes"), 2, "NULL in 1 row of table \"copy\"");
    write_plan(f, MIRROR "from = { file = 'rows.csv' }, key = 'code', where = 'code IS NOT NULL'");
    run_plan(f, 0);
    assert_sql(f, "1\n2", "SELECT id FROM copy ORDER BY id");
}

static void a_links_keys_are_checked_too(Fixture *f)
{
    const char *before = make_drifted(f);
    static const char *const cases[][2] = {{"id", "twice"}, {"NULL", "is NULL"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        write_plan(f,
                   MIRROR "from = { link = 'there', query = 'SELECT * FROM original UNION ALL "
                          "SELECT %s, n FROM original WHERE id = 8' }",
                   cases[i][0]);
        assert_error(batchfix_start(f, "audit fix.lua --link 'there=%s'", f->url), 2, cases[i][1]);
        assert_error(batchfix_start(f, "run fix.lua --yes --link 'there=%s'", f->url), 2, cases[i][1]);
    }
    assert_contents(f, "copy", before);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EVERY_ENGINE(values_compare_as_the_targets_types),
        ON_EVERY_ENGINE(where_scopes_the_targets_rows),
        ON_EVERY_ENGINE(a_plain_sync_deletes_nothing),
        ON_EVERY_ENGINE(rows_that_changed_meanwhile_are_checked_again),
        ON_SERVERS(a_locked_row_waits_for_its_turn),
        ON_EVERY_ENGINE(deletes_count_and_restore_their_cascades),
        ON_EVERY_ENGINE(a_new_row_takes_a_deleted_rows_unique_value),
        ON_EVERY_ENGINE(order_and_guards_hold),
        ON_EVERY_ENGINE(post_sees_written_and_deleted_rows),
        ON_EVERY_ENGINE(only_new_rows_get_numbers),
        ON_EVERY_ENGINE(bad_sources_change_nothing),
        ON_MARIADB(a_comparison_gets_room_unless_the_plan_sets_it),
        ON_EVERY_ENGINE(a_file_is_a_source),
        ON_EVERY_ENGINE(an_empty_source_truncates_nothing),
        ON_EVERY_ENGINE(a_tree_keeps_the_rows_that_the_source_has),
        ON_EVERY_ENGINE(a_row_without_a_key_cannot_be_deleted),
        ON_POSTGRESQL(a_links_keys_are_checked_too),
    };
    return RUN_TESTS(tests);
}
