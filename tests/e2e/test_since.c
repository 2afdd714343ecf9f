/* from.since. The plan counts how often each row of `feed` was read. */
#include "support/peer.h"
#include "support/support.h"

static void write_since(Fixture *f, const char *from, const char *overlap, const char *more)
{
    write_plan(f,
               COUNT_UP "repeatable = true, from = { query = 'SELECT id, changed FROM feed', %s"
                        "since = { column = 'changed', overlap = %s } }, %s",
               from, overlap, more);
}

static void assert_reads(Fixture *f, int expected, const char *options, const char *ids)
{
    sql(f, "UPDATE counter SET n = 0");
    batchfix(f, expected, "run fix.lua --again --yes %s", options);
    assert_sql(f, ids, "SELECT id FROM counter WHERE n = 1 ORDER BY id");
}

/* `values`: one too early by the least step, one just inside the overlap, and the greatest. */
static void check_type(Fixture *f, Fixture *origin, const char *type, const char *overlap, const char *const *values)
{
    const char *link = origin == f ? "" : arena_printf(f->arena, "--link 'there=%s'", origin->url);
    sql(origin, "DROP TABLE IF EXISTS feed");
    sql(origin, "CREATE TABLE feed (id INTEGER, changed %s NULL)", type);
    sql(origin, "INSERT INTO feed VALUES (1, %s), (3, %s), (4, NULL)", values[0], values[2]);
    write_since(f, origin == f ? "" : "link = 'there', ", overlap,
                arena_printf(f->arena, "name = 'fix%u'", g_str_hash(type)));
    assert_reads(f, 0, link, "1\n3\n4");
    sql(origin, "INSERT INTO feed VALUES (2, %s)", values[1]); /* it committed late */
    assert_reads(f, 0, link, "2\n3");
}

static void check_types(Fixture *f, Fixture *origin)
{
    make_counters(f, "counter", 4);
    check_type(f, origin, "BIGINT", "1", (const char *[]){"9007199254740992", "9007199254740993", "9007199254740994"});
    check_type(f, origin, "DATE", "'1d'", (const char *[]){"'2024-02-28'", "'2024-02-29'", "'2024-03-01'"});
    check_type(f, origin, per_engine(origin, "DATETIME", "TIMESTAMP", "DATETIME(6)"), "'5m'",
               (const char *[]){"'2023-12-31 23:57:00.249'", "'2023-12-31 23:57:00.25'", "'2024-01-01 00:02:00.25'"});
    if (is_mariadb_or_mysql(origin)) {
        sql(origin, "SET time_zone = '+05:30'");
        check_type(
            f, origin, "TIMESTAMP(6)", "'5m'",
            (const char *[]){"'2024-10-27 06:27:00'", "'2024-10-27 06:27:00.000001'", "'2024-10-27 06:32:00.000001'"});
    } else {
        check_type(
            f, origin, per_engine(origin, "TEXT", "TIMESTAMPTZ", ""), "'5m'",
            (const char *[]){"'2024-10-27T02:56:59+02:00'", "'2024-10-27T00:57:00Z'", "'2024-10-27 02:02:00+01:00'"});
    }
}

static void the_overlap_is_exact(Fixture *f)
{
    check_types(f, f);
}

static void a_link_is_read_from_its_mark(Fixture *f)
{
    check_types(f, peer_open(f, f->product == DB_SQLITE       ? DB_MARIADB
                                : f->product == DB_POSTGRESQL ? DB_SQLITE
                                                              : DB_POSTGRESQL));
}

static void only_a_clean_run_moves_the_mark(Fixture *f)
{
    make_capped_counters(f, 5, "id = 3");
    sql(f, "CREATE TABLE feed (id INTEGER, changed INTEGER)");
    sql(f, "INSERT INTO feed VALUES (1, 10), (2, 20)");
    write_since(f, "", "0", "");
    assert_reads(f, 0, "", "1\n2");
    sql(f, "DELETE FROM feed WHERE id = 2");
    assert_reads(f, 0, "", "");
    batchfix(f, 0, "clean fix --yes");

    sql(f, "INSERT INTO feed VALUES (3, 30), (4, 40), (5, 50)");
    assert_reads(f, 4, "", "4\n5");
    sql(f, "UPDATE counter SET cap = 9");
    write_since(f, "", "0", "post = function() it('fails', function() assert.equal(1, 2) end) end");
    assert_reads(f, 3, "", "3\n4\n5");
    write_since(f, "", "0", "");
    assert_reads(f, 0, "", "3\n4\n5");
    batchfix(f, 0, "backout fix --yes");
    assert_reads(f, 0, "", "3\n4\n5");
    assert_reads(f, 0, "", "5");
}

static void another_query_has_no_mark(Fixture *f)
{
    make_counters(f, "counter", 4);
    write_plan(f, COUNT_UP "repeatable = true, params = { side = 0 }, from = { since = { column = 'id' }, "
                           "query = 'SELECT id FROM counter WHERE id %% 2 = :side' }");
    assert_reads(f, 0, "", "2\n4");
    assert_reads(f, 0, "--set side=1", "1\n3");
}

static void a_sync_moves_the_mark_past_equal_rows(Fixture *f)
{
    make_counters(f, "counter", 3);
    sql(f, "CREATE TABLE feed (id INTEGER, n INTEGER, changed INTEGER)");
    sql(f, "INSERT INTO feed VALUES (1, 1, 10), (2, 0, 20), (3, 0, 30)");
    write_plan(f, "table = 'counter', sync = true, repeatable = true, "
                  "from = { query = 'SELECT * FROM feed', since = { column = 'changed' } }");
    assert_reads(f, 0, "", "1");
    sql(f, "UPDATE feed SET n = 1");
    assert_reads(f, 0, "", "3");
    assert_json(program_json(batchfix(f, 3, "audit fix --json")), "different=2");
}

static void a_column_without_order_is_refused(Fixture *f)
{
    make_counters(f, "counter", 3);
    sql(f, "CREATE TABLE feed (id INTEGER, changed VARCHAR(20))");
    sql(f, "INSERT INTO feed VALUES (1, '2024-01-01'), (2, '01/02/2024')");
    write_since(f, "", "0", "");
    assert_error(batchfix_start(f, "run fix.lua --yes"), 2, "from.since");
    assert_counted(f, "1 = 0");
}

static void another_where_has_no_mark(Fixture *f)
{
    make_counters(f, "counter", 4);
    write_plan(f, COUNT_UP "repeatable = true, params = { side = 0 }, where = 'id %% 2 = :side', "
                           "from = { since = { column = 'id' }, query = 'SELECT id FROM counter' }");
    assert_reads(f, 0, "", "2\n4");
    assert_reads(f, 0, "--set side=1", "1\n3");
}

static void a_link_is_read_from_its_mark_despite_a_zero_date(Fixture *f)
{
    make_counters(f, "counter", 2);
    sql(f, "CREATE TABLE feed (id INTEGER, changed DATE)");
    sql(f, "INSERT INTO feed VALUES (1, '%s'), (2, '2024-01-01')", per_engine(f, "", "-infinity", "0000-00-00"));
    write_since(f, "link = 'there', ", "0", "");
    const char *link = arena_printf(f->arena, "--link 'there=%s'", f->url);
    assert_reads(f, 0, link, "1\n2");
    assert_reads(f, 0, link, "2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EVERY_ENGINE(the_overlap_is_exact),
        ON_EVERY_ENGINE(a_link_is_read_from_its_mark),
        ON_EVERY_ENGINE(only_a_clean_run_moves_the_mark),
        ON_SQLITE(another_query_has_no_mark),
        ON_EVERY_ENGINE(a_sync_moves_the_mark_past_equal_rows),
        ON_EVERY_ENGINE(a_column_without_order_is_refused),
        ON_SQLITE(another_where_has_no_mark),
        ON_POSTGRESQL(a_link_is_read_from_its_mark_despite_a_zero_date),
        ON_MARIADB_ONLY(a_link_is_read_from_its_mark_despite_a_zero_date),
    };
    return RUN_TESTS(tests);
}
