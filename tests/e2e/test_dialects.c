/* Where MySQL, or a database without a dialect, could most easily give another result. */
#include "support/support.h"

static void a_swap_sees_the_old_values_in_a_batch_of_any_size(Fixture *f)
{
    sql(f, "CREATE TABLE t (id INTEGER PRIMARY KEY, a INTEGER, b INTEGER, c INTEGER)");
    sql(f, "INSERT INTO t VALUES (1, 10, 20, 0), (2, 30, 40, 0), (3, 50, 60, 0)");
    const char *before = table_contents(f, "t");
    static const char *const further[] = {"'c'", "'(SELECT MAX(o.c) FROM t o)'"};
    for (int i = 0; i < 4; i++) {
        write_file(f, "fix.lua",
                   "return { name = 'fix%d', table = 't', where = '1 = 1', partitions = 1, batch_rows = %d,"
                   " update = { a = 'b', b = 'a', c = %s } }",
                   i, i % 2 ? 1 : 3, further[i / 2]);
        batchfix(f, 0, "run fix.lua --yes");
        assert_sql(f, "20|10|0\n40|30|0\n60|50|0", "SELECT a, b, c FROM t ORDER BY id");
        batchfix(f, 0, "backout fix.lua --yes");
        assert_contents(f, "t", before);
    }
}

static void long_answers_come_whole_and_in_order(Fixture *f)
{
    constexpr int ROWS = 3000;
    make_counters(f, "t", ROWS);
    static const char *const orders[] = {"id", "id DESC"};
    for (size_t i = 0; i < G_N_ELEMENTS(orders); i++) {
        batchfix(f, 0, "export -o out%zu.csv --query \"SELECT id, REPEAT('x', 3000) AS x, NOW(6) FROM t ORDER BY %s\"",
                 i, orders[i]);
        const char *line = read_file(f, arena_printf(f->arena, "out%zu.csv", i));
        for (int row = 1; row <= ROWS; row++) {
            line = strchr(line, '\n') + 1;
            assert_int_equal(g_ascii_strtoll(line, nullptr, 10), i ? ROWS + 1 - row : row);
        }
        assert_string_equal(strchr(line, '\n'), "\n");
    }
    Program *program = batchfix_start(f, "export -o out.csv --query \"SELECT RAND(), REPEAT('x', 3000) FROM t\"");
    assert_int_not_equal(program_wait(program), 0);
    assert_contains(program_err(program), "changed while it was read");
}

static void generic_backout_leaves_a_change_of_case_or_blanks_alone(Fixture *f)
{
    sql(f, "CREATE TABLE t (id INTEGER PRIMARY KEY, s VARCHAR(9)%s)", per_engine(f, " COLLATE NOCASE", "", ""));
    sql(f, "INSERT INTO t VALUES (1, ''), (2, 'old'), (3, 'old'), (4, NULL)");
    write_file(f, "fix.lua", "return { table = 't', where = '1 = 1', update = { s = \"'new'\" } }");
    batchfix(f, 0, "run fix.lua --yes --dialect generic");
    sql(f, "UPDATE t SET s = CASE id WHEN 2 THEN 'NEW' ELSE 'new ' END WHERE id IN (2, 3)");
    batchfix(f, 4, "backout fix --yes --dialect generic");
    assert_sql(f, "1|\n2|NEW\n3|new \n4|NULL", "SELECT id, s FROM t ORDER BY id");
}

static void generic_refuses_what_it_cannot_keep_exact(Fixture *f)
{
    sql(f, "CREATE TABLE t (id INTEGER PRIMARY KEY, j jsonb, r float8)");
    sql(f, "INSERT INTO t VALUES (1, '{}', 0.1)");
    write_file(f, "fix.lua", "return { table = 't', where = '1 = 1', delete = true }");
    assert_contains(program_err(batchfix(f, 2, "run fix.lua --yes --dialect generic")), "image of column \"j\"");
    write_file(f, "fix.lua",
               "return { table = 't', from = { query = 'SELECT id, r FROM t' }, where = '1 = 1', update = true }");
    assert_contains(program_err(batchfix(f, 2, "run fix.lua --yes --dialect generic")), "column \"r\" exactly");
    assert_contains(program_err(batchfix(f, 2, "run fix.lua --yes --dialect oracle")), "generic");
}

static void generic_survives_a_trigger_that_rolls_back(Fixture *f)
{
    make_counters(f, "t", 20);
    sql(f, "CREATE TRIGGER x BEFORE UPDATE ON t WHEN new.id IN (5, 9) BEGIN SELECT RAISE(ROLLBACK, 'no'); END");
    write_file(f, "fix.lua", "return { table = 't', where = '1 = 1', partitions = 1, update = { n = 'n + 1' } }");
    batchfix(f, 4, "run fix.lua --yes --dialect generic");
    assert_sql(f, "5|0\n9|0", "SELECT id, n FROM t WHERE n <> 1 ORDER BY id");
    assert_status(f, "fix", "completed=18 failed=2");
}

static void generic_knows_two_spellings_of_a_key(Fixture *f)
{
    sql(f, "CREATE TABLE t (k VARCHAR(9) COLLATE %s PRIMARY KEY, n INTEGER)",
        per_engine(f, "NOCASE", "", "utf8mb4_unicode_ci"));
    sql(f, "INSERT INTO t VALUES ('a', 0)");
    write_file(f, "keys.csv", "k\na\nA\n");
    write_file(f, "fix.lua", "return { table = 't', from = { file = 'keys.csv' }, update = { n = 'n + 1' } }");
    batchfix(f, 2, "run fix.lua --yes --dialect generic");
    write_file(f, "keys.csv", "k\nA\n");
    batchfix(f, 0, "run fix.lua --yes --dialect generic");
    assert_sql(f, "a|1", "SELECT k, n FROM t");
}

static void generic_refuses_a_table_with_heirs(Fixture *f)
{
    make_counters(f, "t", 1);
    sql(f, "CREATE TABLE heir (more INTEGER) INHERITS (t)");
    write_file(f, "fix.lua", "return { table = 't', where = '1 = 1', delete = true }");
    assert_contains(program_err(batchfix(f, 2, "run fix.lua --yes --dialect generic")), "inherit");
}

static void generic_backout_restores_an_automatic_stamp(Fixture *f)
{
    sql(f, "CREATE TABLE t (id INTEGER PRIMARY KEY, n INTEGER, at DATETIME ON UPDATE CURRENT_TIMESTAMP)");
    sql(f, "INSERT INTO t VALUES (1, 0, '2020-01-01')");
    const char *before = table_contents(f, "t");
    write_file(f, "fix.lua", "return { table = 't', where = '1 = 1', update = { n = 'n + 1' } }");
    batchfix(f, 0, "run fix.lua --yes --dialect generic");
    batchfix(f, 0, "backout fix --yes --dialect generic");
    assert_contents(f, "t", before);
}

static void generic_exports_what_drivers_would_alter(Fixture *f)
{
    const char *value = per_engine(f, "0.30000000000000004", "0044-03-15 BC", "1234567.875");
    sql(f, "CREATE TABLE t (id INTEGER PRIMARY KEY, v %s)", per_engine(f, "DOUBLE", "DATE", "FLOAT"));
    sql(f, "INSERT INTO t VALUES (1, '%s'), (2, NULL)", value);
    assert_string_equal(
        program_out(batchfix(f, 0, "export --query 'SELECT * FROM t ORDER BY id DESC' --dialect generic")),
        arena_printf(f->arena, "id,v\n2,\n1,%s\n", value));
}

static void generic_knows_that_it_may_not_see_a_cascade(Fixture *f)
{
    make_counters(f, "t", 1);
    sql(f, "CREATE TABLE child (id BIGINT PRIMARY KEY, FOREIGN KEY (id) REFERENCES t (id) ON DELETE CASCADE)");
    const char *login = fixture_add_login(f, "secret");
    sql(f, "GRANT SELECT, INSERT, DELETE ON t TO %s", login);
    write_file(f, "fix.lua", "return { table = 't', where = '1 = 1', delete = true }");
    fixture_setenv(f, "BATCHFIX_DB", fixture_url_with(f, login, "secret", 0));
    assert_contains(program_out(batchfix(f, 0, "check fix.lua --dialect generic")),
                    "this login may not see could refer");
}

static void generic_refuses_a_table_that_replaces_rows(Fixture *f)
{
    sql(f, "CREATE TABLE t (id INTEGER PRIMARY KEY, n INTEGER UNIQUE ON CONFLICT REPLACE)");
    sql(f, "INSERT INTO t VALUES (1, 1), (2, 2)");
    write_file(f, "fix.lua", "return { table = 't', where = 'id = 1', update = { n = '2' } }");
    assert_contains(program_err(batchfix(f, 2, "run fix.lua --yes --dialect generic")), "ON CONFLICT REPLACE");
    assert_sql(f, "1|1\n2|2", "SELECT * FROM t ORDER BY id");
}

static void generic_refuses_ids_ahead_of_their_sequence(Fixture *f)
{
    static const char *const types[] = {"serial", "integer GENERATED BY DEFAULT AS IDENTITY"};
    write_file(f, "ahead.csv", "id,n\n2,7\n");
    write_file(f, "known.csv", "id,n\n1,7\n");
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        sql(f, "CREATE TABLE t%zu (id %s PRIMARY KEY, n INTEGER)", i, types[i]);
        sql(f, "INSERT INTO t%zu (n) VALUES (0)", i);
        assert_contains(program_err(batchfix(f, 2, "import ahead.csv --table t%zu --yes --dialect generic", i)),
                        "sequence");
        batchfix(f, 0, "import known.csv --table t%zu --mode upsert --yes --dialect generic", i);
        assert_sql(f, "1|7", "SELECT * FROM t%zu", i);
    }
}

static void generic_refuses_a_trigger_that_cannot_roll_back(Fixture *f)
{
    make_counters(f, "t", 1);
    sql(f, "CREATE TABLE log (id BIGINT) ENGINE = MyISAM");
    sql(f, "CREATE TRIGGER x AFTER UPDATE ON t FOR EACH ROW INSERT INTO log VALUES (NEW.id)");
    write_file(f, "fix.lua", "return { table = 't', where = '1 = 1', update = { n = 'n + 1' } }");
    assert_contains(program_err(batchfix(f, 2, "run fix.lua --yes --dialect generic")), "cannot roll back");
}

static void generic_refuses_a_timestamp_that_has_a_zone(Fixture *f)
{
    sql(f, "CREATE TABLE t (id INTEGER PRIMARY KEY, a TIMESTAMP NULL, b DATETIME)");
    sql(f, "INSERT INTO t VALUES (1, '2024-01-01', '2024-01-01')");
    write_file(f, "fix.lua",
               "return { table = 't', where = '1 = 1', sets = 'a', update = function(row) return { a = row.a } end }");
    assert_contains(program_err(batchfix(f, 1, "run fix.lua --yes --dialect generic")), "column \"a\" exactly");
    assert_contains(program_err(batchfix(f, 2, "export --query 'SELECT a FROM t' --dialect generic")),
                    "column \"a\" exactly");
    batchfix(f, 0, "export --query 'SELECT b FROM t' --dialect generic");
}

static void a_call_with_the_wrong_types_says_what_to_do(Fixture *f)
{
    make_counters(f, "t", 1);
    sql(f, "CREATE PROCEDURE p(i integer) LANGUAGE sql AS 'UPDATE t SET n = 1 WHERE id = i'");
    sql(f, "CREATE PROCEDURE q(i bigint, OUT o integer) LANGUAGE sql AS 'SELECT 1'");
    fixture_setenv(f, "BATCHFIX_DIALECT", nullptr);
    write_file(f, "fix.lua", "return { table = 't', where = '1 = 1', backout = false, each = 'CALL p(:id)' }");
    assert_contains(program_err(batchfix(f, 2, "check fix.lua")), "do not fit procedure p(");
    assert_contains(program_err(batchfix(f, 1, "run fix.lua --yes")), "CAST(:id AS integer)");
    write_file(f, "fix.lua",
               "return { name = 'mended', table = 't', where = '1 = 1', backout = false,"
               " each = { 'CALL p(CAST(:id AS integer))', 'CALL q(:id, NULL)' } }");
    batchfix(f, 0, "check fix.lua");
    assert_sql(f, "0", "SELECT n FROM t");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EVERY_ENGINE(a_swap_sees_the_old_values_in_a_batch_of_any_size),
        ON_MYSQL(long_answers_come_whole_and_in_order),
        ON_SQLITE(generic_backout_leaves_a_change_of_case_or_blanks_alone),
        ON_POSTGRESQL(generic_backout_leaves_a_change_of_case_or_blanks_alone),
        ON_MARIADB_ONLY(generic_backout_leaves_a_change_of_case_or_blanks_alone),
        ON_POSTGRESQL(generic_refuses_what_it_cannot_keep_exact),
        ON_SQLITE(generic_survives_a_trigger_that_rolls_back),
        ON_SQLITE(generic_knows_two_spellings_of_a_key),
        ON_MARIADB_ONLY(generic_knows_two_spellings_of_a_key),
        ON_POSTGRESQL(generic_refuses_a_table_with_heirs),
        ON_MARIADB_ONLY(generic_backout_restores_an_automatic_stamp),
        ON_SQLITE(generic_exports_what_drivers_would_alter),
        ON_POSTGRESQL(generic_exports_what_drivers_would_alter),
        ON_MARIADB_ONLY(generic_exports_what_drivers_would_alter),
        ON_MARIADB_ONLY(generic_knows_that_it_may_not_see_a_cascade),
        ON_SQLITE(generic_refuses_a_table_that_replaces_rows),
        ON_POSTGRESQL(generic_refuses_ids_ahead_of_their_sequence),
        ON_MARIADB_ONLY(generic_refuses_a_trigger_that_cannot_roll_back),
        ON_MARIADB_ONLY(generic_refuses_a_timestamp_that_has_a_zone),
        ON_POSTGRESQL(a_call_with_the_wrong_types_says_what_to_do),
    };
    return RUN_TESTS(tests);
}
