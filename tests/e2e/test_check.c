/* `check`: it finds what would go wrong, and writes nothing. */
#include "support/support.h"

static const char *warnings_of(Fixture *f, const json_t *check)
{
    GPtrArray *lines = arena_list(f->arena);
    const json_t *warnings = json_object_get(check, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++)
        arena_add(f->arena, lines, "%s: %s", json_text_at(json_array_get(warnings, i), "kind"),
                  json_text_at(json_array_get(warnings, i), "message"));
    return arena_join(f->arena, lines, "\n");
}

static json_t *check(Fixture *f, int expected)
{
    return program_json(batchfix(f, expected, "check fix.lua --json"));
}

static void become_reader(Fixture *f)
{
    const char *login = fixture_add_login(f, "r3ad-0nly!");
    sql(f, "GRANT SELECT ON counter TO %s", login);
    fixture_setenv(f, "BATCHFIX_DB", fixture_url_with(f, login, "r3ad-0nly!", 0));
}

static void it_counts_and_shows_and_writes_nothing(Fixture *f)
{
    make_counters(f, "counter", 50);
    write_plan(f, COUNT_UP "params = { least = 41 }, where = 'id >= :least'");
    const char *text = program_out(batchfix(f, 0, "check fix.lua"));
    assert_contains(text, "READY: 10 keys would be staged");
    assert_contains(text, "n + 1");
    const json_t *json = program_json(batchfix(f, 0, "check fix.lua --json --set least=31"));
    assert_json(json, "count=20 table=counter backout=automatic");
    assert_json(json_array_get(json_object_get(json, "sample"), 0), "id=31 n=0");
    assert_true(json_int_at(json, "estimated_bytes") > 0);
    assert_lacks(warnings_of(f, json), "privilege");
    assert_lacks(warnings_of(f, json), "index");
    assert_int_equal(count_tables(f, "batchfix%"), 0);
    assert_counted(f, "1 = 0");
}

static void refuses_what_cannot_work(Fixture *f)
{
    static const char *const cases[][2] = {
        {"update = { n = 'missing + 1' }", "missing"},
        {"where = 'missing = 1'", "missing"},
        {"guard = 'SELECT id FROM :after(counter) WHERE missing > 0'", "guard"},
        {"guard = 'SELECT n, n AS m FROM counter'", "guard"},
        {"order_by = 'missing'", "order_by"},
        {"throttle = { { query = 'DELETE FROM counter', max = 1 } }", "throttle"},
        {"from = { query = 'SELECT NULLIF(id, 2) AS id FROM counter' }", "NULL"},
        {"from = { query = 'SELECT id FROM counter UNION ALL SELECT 3' }", "id=3"},
        {"from = { query = 'SELECT id, n AS m FROM counter' }, where = 'missing = :m'", "missing"},
        {"from = { file = 'twice.csv' }", "id=2"},
        {"from = { file = 'word.csv' }", "two"},
    };
    write_file(f, "twice.csv", "id\n1\n2\n2\n");
    write_file(f, "word.csv", "id\n1\ntwo\n");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        write_plan(f, COUNT_UP "%s", cases[i][0]);
        assert_error(batchfix_start(f, "check fix.lua"), 2, cases[i][1]);
    }
}

static void a_plan_that_cannot_work_exits_2(Fixture *f)
{
    make_counters(f, "counter", 3);
    refuses_what_cannot_work(f);
    write_plan(f,
               "table = 'counter', where = '1 = 1', backout = false, each = 'UPDATE counter SET m = 1 WHERE id = :id'");
    assert_error(batchfix_start(f, "check fix.lua"), 2, "each");
    write_plan(f, COUNT_UP "number = { doc = 'absent' }");
    assert_error(batchfix_start(f, "check fix.lua"), 2, "no sequence");
    assert_int_equal(count_tables(f, "batchfix%"), 0);
}

static void sound_plans_pass(Fixture *f)
{
    static const char *const plans[] = {
        COUNT_UP "guard = 'SELECT a.id FROM :after(counter) a JOIN :before(counter) b USING (id) WHERE a.n < b.n'",
        COUNT_UP "from = { query = 'SELECT id, 5 AS more FROM counter' }, update = { n = 'n + :more' }",
        "table = 'counter', from = { file = 'rows.csv' }, update = true",
        "table = 'counter', from = { file = 'rows.csv' }, upsert = true",
        "table = 'counter', from = { file = 'rows.csv' }, sync = true",
        COUNT_UP "number = { doc = 'memo' }, update = { n = 'length(:doc)' }",
        COUNT_UP "from = { file = 'rows.csv' }, number = { doc = 'memo' }, update = { n = 'length(:doc)' }",
        COUNT_UP "repeatable = true, from = { query = 'SELECT id, n AS v FROM counter', since = { column = 'v' } }",
        "table = 'counter', where = '1 = 1', sets = { 'n' }, update = function(row) return { n = 1 } end",
        "table = 'counter', where = '1 = 1', each = 'UPDATE counter SET n = n + 1 WHERE id = :id', "
        "backout = 'UPDATE counter SET n = n - 1 WHERE id = :id'",
        "table = 'counter', where = '1 = 1', capture = { { table = 'counter', on = 'id = :id' } }, "
        "batch = 'UPDATE counter SET n = 1 WHERE id IN (SELECT id FROM :batch)'",
    };
    make_counters(f, "counter", 3);
    batchfix(f, 0, "sequence create memo --format M%%n");
    write_file(f, "rows.csv", "id,n\n1,7\n2,7\n3,7\n");
    for (size_t i = 0; i < G_N_ELEMENTS(plans); i++) {
        write_plan(f, "%s", plans[i]);
        assert_json(check(f, 0), "count=3");
    }
    assert_counted(f, "1 = 0");
    assert_int_equal(count_tables(f, "batchfix%stage"), 0);
    assert_contains(program_out(batchfix(f, 0, "sequence next memo")), "M1");
}

static void a_reader_can_check(Fixture *f)
{
    make_counters(f, "counter", 3);
    write_plan(f, COUNT_UP "name = 'other'");
    batchfix(f, 0, "stage fix.lua");
    become_reader(f);
    write_plan(f, COUNT_UP);
    const json_t *json = check(f, 0);
    assert_json(json, "count=3");
    assert_contains(warnings_of(f, json), "lacks the privilege UPDATE on counter");
    assert_contains(warnings_of(f, json), "create the staging table");
    refuses_what_cannot_work(f);
}

static void a_missed_expect_exits_3(Fixture *f)
{
    make_counters(f, "counter", 3);
    write_plan(f, COUNT_UP "expect = { max = 2 }");
    assert_contains(json_text_at(check(f, 3), "missed"), "expect.max is 2");
    write_plan(f, COUNT_UP "expect = { min = 4 }");
    assert_contains(program_out(batchfix(f, 3, "check fix.lua")), "NOT READY");
    write_plan(f, COUNT_UP "expect = { min = 3, max = 3 }");
    check(f, 0);
}

static void it_names_what_would_surprise(Fixture *f)
{
    make_counters(f, "counter", 4);
    sql(f, "CREATE TABLE part (id BIGINT PRIMARY KEY, counter_id BIGINT, "
           "FOREIGN KEY (counter_id) REFERENCES counter (id) ON DELETE CASCADE)");
    sql(f, "CREATE TABLE hold (id BIGINT PRIMARY KEY, FOREIGN KEY (id) REFERENCES counter (id))");
    sql(f, "INSERT INTO part VALUES (1, 1), (2, 1), (3, 2)");
    sql(f, "INSERT INTO hold VALUES (4)");
    if (f->product == DB_POSTGRESQL)
        sql(f, "CREATE FUNCTION pass() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN OLD; END'");
    sql(f, "CREATE TRIGGER watchful AFTER DELETE ON counter FOR EACH ROW %s",
        per_engine(f, "BEGIN SELECT 1; END", "EXECUTE FUNCTION pass()", "SET @seen = 1"));
    write_plan(f, "table = 'counter', where = 'n = 0', delete = true, backout = false, expect = { max_deleted = 6 }");
    const json_t *json = check(f, 3);
    const char *warnings = warnings_of(f, json);
    assert_contains(json_text_at(json, "missed"), "7 rows would be deleted");
    assert_contains(warnings, "cascades from counter to 3 rows of part");
    assert_contains(warnings, "foreign_key: table hold");
    assert_contains(warnings, "trigger watchful");
    assert_contains(warnings, "no way back");
    assert_contains(warnings, "column of `where`");
    if (!is_mariadb_or_mysql(f)) /* which indexes every foreign key */
        assert_contains(warnings, "no index on part (counter_id)");
}

static void it_says_what_a_login_cannot_see(Fixture *f)
{
    make_counters(f, "counter", 3);
    become_reader(f);
    write_plan(f, "table = 'counter', where = '1 = 1', delete = true");
    assert_contains(warnings_of(f, check(f, 0)), "hidden: ");
}

static void the_example_plans_pass(Fixture *f)
{
    static const char *const plans[] = {"archive_invoices", "mask_personal_data", "merge_customers", "price_rise"};
    run_sql_file(f, source_path(f->arena, "scripts/samples/shop.sql"));
    for (size_t i = 0; i < G_N_ELEMENTS(plans); i++) {
        const char *path = source_path(f->arena, arena_printf(f->arena, "plans/%s.lua", plans[i]));
        const int64_t count = json_int_at(program_json(batchfix(f, 0, "check '%s' --json", path)), "count");
        assert_int_equal(json_int_at(program_json(batchfix(f, 0, "stage '%s' --json", path)), "total"), count);
    }
}

static void it_knows_a_missing_procedure(Fixture *f)
{
    make_counters(f, "counter", 3);
    write_plan(f, "table = 'counter', where = '1 = 1', each = 'CALL absent(:id)', backout = false");
    if (is_mariadb_or_mysql(f)) /* which hides those that a login may not call */
        assert_contains(warnings_of(f, check(f, 0)), "no procedure \"absent\"");
    else
        assert_error(batchfix_start(f, "check fix.lua"), 2, "no procedure \"absent\"");
}

static void it_warns_of_a_probe_that_would_hold_the_run(Fixture *f)
{
    make_counters(f, "counter", 3);
    write_plan(f, COUNT_UP
               "throttle = { { query = 'SELECT n FROM absent', max = 1 }, { replica_lag = 1, link = 'east' } }");
    const char *warnings = warnings_of(f, check(f, 0));
    assert_contains(warnings, "throttle: a run waits while \"SELECT n FROM absent\"");
    assert_contains(warnings, "link \"east\" is not given");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EVERY_ENGINE(it_counts_and_shows_and_writes_nothing),
        ON_EVERY_ENGINE(a_plan_that_cannot_work_exits_2),
        ON_EVERY_ENGINE(sound_plans_pass),
        ON_EVERY_ENGINE(the_example_plans_pass),
        ON_SERVERS(it_knows_a_missing_procedure),
        ON_SERVERS(a_reader_can_check),
        ON_EVERY_ENGINE(a_missed_expect_exits_3),
        ON_EVERY_ENGINE(it_names_what_would_surprise),
        ON_MARIADB(it_says_what_a_login_cannot_see),
        ON_SQLITE(it_warns_of_a_probe_that_would_hold_the_run),
    };
    return RUN_TESTS(tests);
}
