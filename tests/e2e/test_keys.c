/* Keys keep their identity, and none is lost or doubled at an edge. */
#include "support/support.h"

/* Fixes every second of `values` (SQL, between bars), which are each other's nearest neighbours, and backs that out. */
static void assert_keys_stay_apart(Fixture *f, const char *type, const char *values)
{
    g_auto(GStrv) keys = g_strsplit(values, "|", 0);
    sql(f, "CREATE TABLE counter (k %s NOT NULL PRIMARY KEY, id INTEGER, n INTEGER)", type);
    for (int i = 0; keys[i]; i++)
        sql(f, "INSERT INTO counter VALUES (%s, %d, 0)", keys[i], i);
    const char *before = table_contents(f, "counter");

    write_plan(f, COUNT_UP "where = 'id %% 2 = 0'");
    run_plan(f, 0);
    assert_counted(f, "id % 2 = 0");

    /* These keys travel through the client, and then into a statement each. */
    write_plan(f, "name = 'linked', table = 'counter', where = '1 = 1', capture = { { table = 'counter' } },"
                  " from = { query = 'SELECT k FROM counter WHERE id %% 2 = 1', link = 'same' },"
                  " each = 'UPDATE counter SET n = n + 1 WHERE k = :k'");
    batchfix(f, 0, "run fix.lua --yes --link 'same=%s'", f->url);
    assert_counted(f, "1 = 1");

    batchfix(f, 0, "backout linked --yes");
    batchfix(f, 0, "backout fix --yes");
    assert_contents(f, "counter", before);
}

static void integers_at_their_limits(Fixture *f)
{
    assert_keys_stay_apart(
        f, "BIGINT",
        "-9223372036854775808|-1|0|1|9007199254740992|9007199254740993|9223372036854775806|9223372036854775807");
}

static void unsigned_integers(Fixture *f)
{
    assert_keys_stay_apart(f, "BIGINT UNSIGNED", "0|9223372036854775808|18446744073709551614|18446744073709551615");
}

static void long_decimals(Fixture *f)
{
    assert_keys_stay_apart(f, "DECIMAL(25, 0)",
                           "1234567890123456789012344|1234567890123456789012345|1234567890123456789012346");
}

static void binary_keys_with_zero_bytes(Fixture *f)
{
    const char *standard = "x''|x'00'|x'0000'|x'0001'|x'61'|x'6100'|x'610062'|x'ff'";
    assert_keys_stay_apart(
        f, per_engine(f, "BLOB", "BYTEA", "VARBINARY(8)"),
        per_engine(f, standard, "''|'\\x00'|'\\x0000'|'\\x0001'|'\\x61'|'\\x6100'|'\\x610062'|'\\xff'", standard));
}

static void text_in_a_binary_collation(Fixture *f)
{
    fixture_setenv(f, "LC_ALL", "C");
    assert_keys_stay_apart(f, per_engine(f, "TEXT", "TEXT COLLATE \"C\"", "VARCHAR(20) COLLATE utf8mb4_bin"),
                           "'a'|'A'|'á'|''|'😀'|'😁'|'it''s'|'1'|'01'|'NULL'|'a,b'");
}

static void timestamps_a_microsecond_apart(Fixture *f)
{
    fixture_setenv(f, "TZ", "Asia/Kathmandu");
    assert_keys_stay_apart(
        f, per_engine(f, "TEXT", "TIMESTAMPTZ", "DATETIME(6)"),
        per_engine(
            f, "'2026-10-25 02:30:00.000001'|'2026-10-25 02:30:00.000002'",
            "'2026-10-25 02:30:00.000001+02'|'2026-10-25 02:30:00.000001+01'|'2026-10-25 02:30:00.000002+01'|'infinity'",
            "'2026-10-25 02:30:00.000001'|'2026-10-25 02:30:00.000002'"));
}

static void doubles_one_bit_apart(Fixture *f)
{
    assert_keys_stay_apart(f, "DOUBLE PRECISION", "0.3|0.30000000000000004|1e300|-1e-300");
}

static void uuids(Fixture *f)
{
    assert_keys_stay_apart(f, "UUID", "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'|'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a12'");
}

static void values_of_mixed_types(Fixture *f)
{
    assert_keys_stay_apart(f, "", "1|'1'|x'31'|1.5");
}

static void a_composite_key_with_enum_and_bit(Fixture *f)
{
    if (f->product == DB_POSTGRESQL)
        sql(f, "CREATE TYPE size AS ENUM ('small', 'large', '1')");
    sql(f,
        "CREATE TABLE counter (size %s NOT NULL, flag %s NOT NULL, id INTEGER NOT NULL, n INTEGER, PRIMARY KEY (size, flag, id))",
        per_engine(f, "TEXT", "size", "ENUM('small', 'large', '1')"), per_engine(f, "INTEGER", "BIT(1)", "BIT(1)"));
    static const char *const sizes[] = {"small", "large", "1"};
    for (int i = 0; i < 6; i++)
        sql(f, "INSERT INTO counter SELECT '%s', %s'%d', i, 0 FROM %s", sizes[i / 2], per_engine(f, "", "b", "b"),
            i % 2, series(f, 20));
    const char *condition =
        arena_printf(f->arena, "size <> 'large' AND (flag = %s'1' OR id < 5)", per_engine(f, "", "b", "b"));
    write_plan(f, COUNT_UP "where = [[%s]], batch_rows = 3, partitions = 2", condition);
    run_plan(f, 0);
    assert_counted(f, condition);
    assert_status(f, "fix", "completed=48");
}

static void another_unique_key_may_serve(Fixture *f)
{
    sql(f, "CREATE TABLE counter (id INTEGER, code VARCHAR(5) NOT NULL UNIQUE, n INTEGER)");
    sql(f, "INSERT INTO counter VALUES (1, 'a', 0), (1, 'b', 0), (2, 'c', 0)");
    write_plan(f, COUNT_UP "key = 'code', where = \"code <> 'b'\"");
    run_plan(f, 0);
    assert_counted(f, "code <> 'b'");
}

static void counts_around_a_batchs_size(Fixture *f)
{
    static const int counts[] = {0, 1, 7, 8, 9, 17};
    make_counters(f, "counter", 20);
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
        const char *condition = arena_printf(f->arena, "id <= %d", counts[i]);
        write_plan(f, COUNT_UP "name = 'fix%zu', where = '%s', batch_rows = 8, partitions = %d", i, condition,
                   counts[i] > 9 ? 16 : 1);
        run_plan(f, 0);
        assert_counted(f, condition);
        assert_int_equal(json_int_at(plan_status(f, "fix.lua"), "completed"), counts[i]);
        sql(f, "UPDATE counter SET n = 0");
    }
}

static void a_key_that_is_not_unique_is_refused(Fixture *f)
{
    sql(f, "CREATE TABLE counter (id INTEGER, n INTEGER)");
    sql(f, "INSERT INTO counter VALUES (1, 0), (2, 0), (2, 0), (NULL, 0)");
    assert_plan_refused(f, COUNT_UP, "key");
    assert_plan_refused(f, COUNT_UP "key = 'id'", "unique");
}

static void a_null_in_a_unique_key_is_refused(Fixture *f)
{
    sql(f, "CREATE TABLE counter (id INTEGER UNIQUE, n INTEGER)");
    sql(f, "INSERT INTO counter VALUES (1, 0), (NULL, 0)");
    assert_plan_refused(f, COUNT_UP "key = 'id'", "NULL");
}

static void null_and_doubled_keys_of_a_query_are_refused(Fixture *f)
{
    make_counters(f, "counter", 80);
    assert_plan_refused(f, COUNT_UP "from = { query = 'SELECT NULLIF(id, 3) AS id FROM counter' }", "NULL");
    assert_plan_refused(f,
                        COUNT_UP "from = { query = 'SELECT a.id FROM counter a JOIN counter b ON b.id = a.id"
                                 " OR (a.id = 77 AND b.id = 1)' }",
                        "77");
    write_plan(f, COUNT_UP "from = { query = 'SELECT id FROM counter' }");
    run_plan(f, 0);
    assert_counted(f, "1 = 1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EVERY_ENGINE(integers_at_their_limits),
        ON_MARIADB(unsigned_integers),
        ON_SERVERS(long_decimals),
        ON_EVERY_ENGINE(binary_keys_with_zero_bytes),
        ON_EVERY_ENGINE(text_in_a_binary_collation),
        ON_EVERY_ENGINE(timestamps_a_microsecond_apart),
        ON_EVERY_ENGINE(doubles_one_bit_apart),
        ON_POSTGRESQL(uuids),
        ON_SQLITE(values_of_mixed_types),
        ON_EVERY_ENGINE(a_composite_key_with_enum_and_bit),
        ON_EVERY_ENGINE(another_unique_key_may_serve),
        ON_EVERY_ENGINE(counts_around_a_batchs_size),
        ON_EVERY_ENGINE(a_key_that_is_not_unique_is_refused),
        ON_EVERY_ENGINE(a_null_in_a_unique_key_is_refused),
        ON_EVERY_ENGINE(null_and_doubled_keys_of_a_query_are_refused),
    };
    return RUN_TESTS(tests);
}
