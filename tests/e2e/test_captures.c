/* Backing out deletes, archives, and the rows that a plan's own SQL changed. */
#include "support/support.h"

#define DELETE_TWO "table = 'counter', where = 'id <= 2', "
#define EACH_COUNTER "table = 'counter', where = '1 = 1', "

/* Each of 4 counters has 3 parts. */
static void make_parts(Fixture *f, const char *key, const char *action)
{
    make_counters(f, "counter", 4);
    sql(f,
        "CREATE TABLE part (id INTEGER %s, owner BIGINT, size INTEGER, FOREIGN KEY (owner) REFERENCES counter (id) %s)",
        key, action);
    sql(f, "INSERT INTO part SELECT i, 1 + i %% 4, 0 FROM %s", series(f, 12));
}

static const char *both_tables(Fixture *f)
{
    return arena_printf(f->arena, "%s\n--\n%s", table_contents(f, "counter"), table_contents(f, "part"));
}

static void assert_comes_back(Fixture *f, const char *before)
{
    batchfix(f, 0, "backout fix --yes");
    assert_lines_at("after the backout", before, both_tables(f));
}

static void assert_conflict(Fixture *f, const char *expected)
{
    batchfix(f, 4, "backout fix --yes");
    assert_sql(f, expected, "SELECT id, error FROM %s WHERE status <> 'REVERTED'", plan_stage_table(f, "fix"));
}

static void max_deleted_counts_children(Fixture *f)
{
    make_parts(f, "PRIMARY KEY", "ON DELETE CASCADE");
    const char *before = both_tables(f);
    write_plan(f, DELETE_TWO "delete = true, expect = { max_deleted = 7 }");
    assert_error(run_plan(f, 3), 3, "8 rows would be deleted");
    write_plan(f, DELETE_TWO "delete = true, expect = { max_deleted = 8 }");
    batchfix(f, 0, "run fix.lua --yes --again");
    assert_comes_back(f, before);
}

static void keyless_children_need_backout_false(Fixture *f)
{
    make_parts(f, "", "ON DELETE CASCADE");
    assert_plan_refused(f, DELETE_TWO "delete = true", "table \"part\" has no primary key");
    write_plan(f, DELETE_TWO "delete = true, backout = false, expect = { max_deleted = 7 }");
    assert_error(run_plan(f, 3), 3, "8 rows would be deleted");
    sql(f, "CREATE TABLE tag (owner BIGINT, FOREIGN KEY (owner) REFERENCES counter (id))");
    sql(f, "CREATE TABLE note (about BIGINT)");
    sql(f, "INSERT INTO tag VALUES (1), (1), (3)");
    sql(f, "INSERT INTO note VALUES (2), (2), (4)");
    write_plan(f, DELETE_TWO "delete = { children = { { table = 'tag' }, { table = 'note', on = 'about = :id' } } },"
                             " backout = false, expect = { max_deleted = 12 }");
    batchfix(f, 0, "run fix.lua --yes --again");
    assert_sql(f, "6|3|4", "SELECT (SELECT COUNT(*) FROM part), owner, about FROM tag, note");
}

static void children_without_foreign_keys_at_any_depth(Fixture *f)
{
    make_parts(f, "PRIMARY KEY", "");
    sql(f, "CREATE TABLE bolt (id INTEGER PRIMARY KEY, part_id INTEGER)");
    sql(f, "CREATE TABLE memo (id INTEGER PRIMARY KEY, about BIGINT)");
    sql(f, "INSERT INTO bolt SELECT id, id FROM part");
    sql(f, "INSERT INTO memo SELECT id, id FROM counter");
    const char *before = both_tables(f);
    write_plan(f,
               DELETE_TWO "delete = { children = { { table = 'part', children = {"
                          " { table = 'bolt', on = 'bolt.part_id = part.id' }, { table = 'memo', on = 'about = :id' }"
                          " } } } }");
    run_plan(f, 0);
    const char *counts = "SELECT (SELECT COUNT(*) FROM bolt), (SELECT COUNT(*) FROM memo)";
    assert_sql(f, "6|2", "%s", counts);
    assert_comes_back(f, before);
    assert_sql(f, "12|4", "%s", counts);
}

static void archives_are_emptied_unless_edited(Fixture *f)
{
    make_parts(f, "PRIMARY KEY", "");
    sql(f, "CREATE TABLE counter_old (id BIGINT PRIMARY KEY, n BIGINT, moved INTEGER DEFAULT 7)");
    sql(f, "CREATE TABLE part_old (id INTEGER, owner BIGINT, size INTEGER)");
    sql(f, "INSERT INTO counter_old VALUES (77, 0, 0)");
    write_plan(f, DELETE_TWO
               "delete = { archive = 'counter_old', children = { { table = 'part', archive = 'part_old' } } }");
    run_plan(f, 0);
    sql(f, "UPDATE part_old SET size = 1 WHERE id = 1");
    assert_conflict(f, "2|its copy in archive \"part_old\" was changed after the fix");
    assert_sql(f, "2\n77", "SELECT id FROM counter_old ORDER BY id");
    assert_sql(f, "1\n5\n9", "SELECT id FROM part_old ORDER BY id");
}

static void a_cleared_reference_that_was_set_again_is_a_conflict(Fixture *f)
{
    make_parts(f, "PRIMARY KEY", "ON DELETE SET NULL");
    write_plan(f, DELETE_TWO "delete = true");
    run_plan(f, 0);
    sql(f, "UPDATE part SET owner = 4 WHERE id = 1");
    sql(f, "UPDATE part SET size = 5 WHERE id = 4");
    assert_conflict(f, "2|column \"owner\" of \"part\" was changed after the fix");
    assert_sql(f, "1|4|0\n4|1|5\n5|NULL|0", "SELECT * FROM part WHERE id IN (1, 4, 5) ORDER BY id");
}

static void a_login_with_just_its_own_database_may_delete(Fixture *f)
{
    make_parts(f, "PRIMARY KEY", "ON DELETE CASCADE");
    const char *before = both_tables(f), *owner = fixture_add_login(f, "secret"),
               *guest = fixture_add_login(f, "secret");
    sql(f, "GRANT ALL ON %s.* TO %s", f->database, owner);
    sql(f, "GRANT ALL ON counter TO %s", guest);
    fixture_setenv(f, "BATCHFIX_DB", fixture_url_with(f, guest, "secret", 0));
    assert_plan_refused(f, DELETE_TWO "delete = true",
                        f->product == DB_MYSQL ? "reaches \"part\"" : "a cascade could go unimaged");
    fixture_setenv(f, "BATCHFIX_DB", fixture_url_with(f, owner, "secret", 0));
    run_plan(f, 0);
    assert_comes_back(f, before);
}

static void a_captured_delete_stops_where_children_are_out_of_sight(Fixture *f)
{
    make_parts(f, "PRIMARY KEY", "ON DELETE CASCADE");
    const char *before = both_tables(f), *guest = fixture_add_login(f, "secret");
    sql(f, "CREATE DATABASE %s", guest);
    sql(f, "GRANT ALL ON %s.* TO %s", guest, guest);
    sql(f, "GRANT ALL ON counter TO %s", guest);
    fixture_setenv(f, "BATCHFIX_DB", fixture_url_with(f, guest, "secret", 0));
    write_plan(f, DELETE_TWO "each = 'DELETE FROM counter WHERE id = :id', capture = { { table = 'counter' } }");
    Program *program = batchfix(f, f->product == DB_MYSQL ? 2 : 1, "run fix.lua --yes --schema %s", guest);
    sql(f, "DROP DATABASE %s", guest);
    assert_contains(program_err(program), f->product == DB_MYSQL ? "reaches \"part\"" : "a cascade could go unimaged");
    assert_string_equal(before, both_tables(f));
}

static void capture_follows_updated_deleted_inserted_and_moved_rows(Fixture *f)
{
    make_parts(f, "PRIMARY KEY", "");
    sql(f, "INSERT INTO part SELECT 20 + id, NULL, 3 FROM counter");
    const char *before = both_tables(f);
    write_plan(f, EACH_COUNTER "capture = { { table = 'part', on = 'owner = :id' } }, each = {"
                               " 'UPDATE part SET size = size + 1 WHERE owner = :id',"
                               " 'DELETE FROM part WHERE owner = :id AND id <= 4',"
                               " 'UPDATE part SET owner = NULL WHERE owner = :id AND id > 8',"
                               " 'UPDATE part SET owner = :id WHERE id = 20 + :id',"
                               " 'INSERT INTO part VALUES (100 + :id, :id, 9)' }");
    batchfix(f, 0, "rehearse fix.lua --yes");
    run_plan(f, 0);
    assert_sql(f, "1|8|4\n3|4|4\n9|4|4", "SELECT size, COUNT(*), COUNT(owner) FROM part GROUP BY size ORDER BY size");
    assert_comes_back(f, before);
}

static void the_same_with_a_write_ahead_log(Fixture *f)
{
    assert_sql(f, "wal", "PRAGMA journal_mode = WAL");
    capture_follows_updated_deleted_inserted_and_moved_rows(f);
}

static void keys_that_share_a_row_come_back_in_turn(Fixture *f)
{
    make_parts(f, "PRIMARY KEY", "");
    sql(f, "INSERT INTO counter SELECT 4 + i, 0 FROM %s", series(f, 20));
    const char *before = both_tables(f);
    write_plan(f, EACH_COUNTER "each = 'UPDATE part SET size = size * 2 + :id WHERE id = 1 + :id %% 2', partitions = 3,"
                               " capture = { { table = 'part', on = 'part.id = 1 + :id %% 2' } }");
    batchfix(f, 0, "rehearse fix.lua --yes");
    batchfix(f, 5, "run fix.lua --yes --thread-id 1");
    run_plan(f, 0);
    assert_comes_back(f, before);
}

static void an_inserted_row_stays_once_it_has_children_or_edits(Fixture *f)
{
    make_parts(f, "PRIMARY KEY", "ON DELETE CASCADE");
    write_plan(f, EACH_COUNTER "each = { 'INSERT INTO counter VALUES (10 + :id, 0)',"
                               " 'INSERT INTO part VALUES (100 + :id, 10 + :id, 0)' }, capture = {"
                               " { table = 'counter', on = 'counter.id = 10 + :id' },"
                               " { table = 'part', on = 'part.id = 100 + :id' } }");
    run_plan(f, 0);
    sql(f, "INSERT INTO part VALUES (50, 12, 0)");
    assert_conflict(f, "2|a row that the fix added to \"counter\" has gained children");
    assert_sql(f, "50\n102", "SELECT id FROM part WHERE owner > 10 ORDER BY id");
    sql(f, "DELETE FROM part WHERE id = 50");
    sql(f, "UPDATE part SET size = 1 WHERE id = 102");
    assert_conflict(f, "2|column \"size\" of \"part\" was changed after the fix");
}

static void backout_sql_sees_the_images(Fixture *f)
{
    make_parts(f, "PRIMARY KEY", "");
    sql(f, "UPDATE counter SET n = id");
    const char *before = both_tables(f);
    write_plan(f,
               EACH_COUNTER "batch = 'UPDATE counter SET n = 0 WHERE id IN (SELECT id FROM :batch)',"
                            " capture = { { table = 'counter' } },"
                            " backout = 'UPDATE counter SET n = (SELECT b.n FROM :before(counter) b) WHERE id = :id'");
    batchfix(f, 0, "rehearse fix.lua --yes");
    run_plan(f, 0);
    assert_comes_back(f, before);
}

static void the_guard_rolls_back_all_of_a_key(Fixture *f)
{
    make_parts(f, "PRIMARY KEY", "ON DELETE CASCADE");
    const char *before = both_tables(f);
    write_plan(f, EACH_COUNTER "delete = true, guard = 'SELECT owner FROM :before(part) WHERE id = 6'");
    run_plan(f, 4);
    assert_sql(f, "2\n6\n10", "SELECT id FROM part ORDER BY id");
    assert_status(f, "fix", "completed=3 failed=1");
    assert_comes_back(f, before);
}

static void cascades_through_partitions_and_schemas(Fixture *f)
{
    sql(f, "CREATE SCHEMA aside");
    sql(f, "CREATE TYPE mood AS ENUM ('a', 'b')");
    sql(f, "CREATE DOMAIN positive AS integer NOT NULL CHECK (VALUE > 0)");
    sql(f, "CREATE TABLE counter (id integer PRIMARY KEY, m mood, p positive, at point) PARTITION BY HASH (id)");
    sql(f, "CREATE TABLE part (id integer PRIMARY KEY, owner integer REFERENCES counter ON DELETE CASCADE)"
           " PARTITION BY HASH (id)");
    for (int i = 0; i < 2; i++) {
        sql(f, "CREATE TABLE counter%d PARTITION OF counter FOR VALUES WITH (MODULUS 2, REMAINDER %d)", i, i);
        sql(f, "CREATE TABLE part%d PARTITION OF part FOR VALUES WITH (MODULUS 2, REMAINDER %d)", i, i);
    }
    sql(f, "CREATE TABLE aside.part (id integer PRIMARY KEY REFERENCES part ON DELETE CASCADE)");
    sql(f, "INSERT INTO counter SELECT i, 'b', i, point(0.1, i) FROM %s", series(f, 4));
    sql(f, "INSERT INTO part SELECT i, 1 + i %% 4 FROM %s", series(f, 12));
    sql(f, "INSERT INTO aside.part SELECT id FROM part");
    const char *before = both_tables(f);
    write_plan(f, DELETE_TWO "delete = true");
    run_plan(f, 0);
    assert_sql(f, "6", "SELECT COUNT(*) FROM aside.part");
    assert_comes_back(f, before);
    assert_sql(f, "12", "SELECT COUNT(*) FROM aside.part");
}

static void a_tree_with_required_parents_and_a_zero_id_comes_back(Fixture *f)
{
    make_counters(f, "counter", 1);
    sql(f,
        "CREATE TABLE part (id INTEGER %s, up INTEGER NOT NULL, FOREIGN KEY (up) REFERENCES part (id) ON DELETE CASCADE)%s",
        per_engine(f, "PRIMARY KEY", "PRIMARY KEY", "AUTO_INCREMENT PRIMARY KEY"),
        per_engine(f, " STRICT, WITHOUT ROWID", "", ""));
    sql(f, "INSERT INTO part VALUES (9, 9), (5, 9), (7, 5), (2, 7), (1, 2), (3, 9)");
    sql(f, "UPDATE part SET id = 0 WHERE id = 1");
    const char *before = both_tables(f);
    write_plan(f, "table = 'part', where = 'id IN (2, 5)', delete = true");
    batchfix(f, 0, "rehearse fix.lua --yes");
    run_plan(f, 0);
    assert_sql(f, "3\n9", "SELECT id FROM part ORDER BY id");
    assert_comes_back(f, before);
}

/* Such a constraint would make room for the old value by deleting the row that has it now. */
static void a_constraint_that_replaces_rows_loses_none(Fixture *f)
{
    sql(f, "CREATE TABLE counter (id INTEGER PRIMARY KEY, n INTEGER UNIQUE ON CONFLICT REPLACE)");
    sql(f, "INSERT INTO counter VALUES (1, 1), (2, 2)");
    static const char *const actions[] = {"delete = true", "update = { n = 'n + 10' }"};
    for (size_t i = 0; i < G_N_ELEMENTS(actions); i++) {
        write_plan(f, DELETE_TWO "%s", actions[i]);
        batchfix(f, 0, "run fix.lua --yes --again");
        sql(f, "INSERT INTO counter VALUES (3, 2)");
        batchfix(f, 4, "backout fix --yes");
        assert_sql(f, "1|1\n3|2", "SELECT * FROM counter WHERE n < 10 ORDER BY id");
        sql(f, "DELETE FROM counter WHERE id = 3");
        batchfix(f, 0, "backout fix --yes");
    }
}

static void a_constraint_that_replaces_rows_is_refused_with_triggers(Fixture *f)
{
    sql(f, "CREATE TABLE counter (id INTEGER PRIMARY KEY, n INTEGER UNIQUE ON CONFLICT REPLACE)");
    sql(f, "INSERT INTO counter VALUES (1, 1), (2, 2)");
    write_plan(f, "table = 'counter', where = 'id = 2', delete = true");
    run_plan(f, 0);
    sql(f, "CREATE TRIGGER noted AFTER INSERT ON counter BEGIN SELECT 1; END");
    sql(f, "INSERT INTO counter VALUES (3, 2)");
    assert_contains(program_err(batchfix(f, 2, "backout fix --yes")), "ON CONFLICT REPLACE");
    static const char *const actions[] = {"delete = true", "update = { n = '2' }, backout = false"};
    for (size_t i = 0; i < G_N_ELEMENTS(actions); i++) {
        write_plan(f, "name = 'other', table = 'counter', where = 'id = 1', %s", actions[i]);
        assert_contains(program_err(run_plan(f, 2)), "ON CONFLICT REPLACE");
    }
    assert_sql(f, "1|1\n3|2", "SELECT * FROM counter ORDER BY id");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EVERY_ENGINE(max_deleted_counts_children),
        ON_EVERY_ENGINE(keyless_children_need_backout_false),
        ON_EVERY_ENGINE(children_without_foreign_keys_at_any_depth),
        ON_EVERY_ENGINE(archives_are_emptied_unless_edited),
        ON_EVERY_ENGINE(a_cleared_reference_that_was_set_again_is_a_conflict),
        ON_MARIADB(a_login_with_just_its_own_database_may_delete),
        ON_MARIADB(a_captured_delete_stops_where_children_are_out_of_sight),
        ON_EVERY_ENGINE(capture_follows_updated_deleted_inserted_and_moved_rows),
        ON_SQLITE(the_same_with_a_write_ahead_log),
        ON_EVERY_ENGINE(keys_that_share_a_row_come_back_in_turn),
        ON_EVERY_ENGINE(an_inserted_row_stays_once_it_has_children_or_edits),
        ON_EVERY_ENGINE(backout_sql_sees_the_images),
        ON_EVERY_ENGINE(the_guard_rolls_back_all_of_a_key),
        ON_POSTGRESQL(cascades_through_partitions_and_schemas),
        ON_EVERY_ENGINE(a_tree_with_required_parents_and_a_zero_id_comes_back),
        ON_SQLITE(a_constraint_that_replaces_rows_loses_none),
        ON_SQLITE(a_constraint_that_replaces_rows_is_refused_with_triggers),
    };
    return RUN_TESTS(tests);
}
