/* Where keys come from, and the staging table that they land in. */
#include "support/support.h"

static void make_bonuses(Fixture *f)
{
    make_counters(f, "counter", 100);
    sql(f, "CREATE TABLE bonus (id BIGINT PRIMARY KEY, points INTEGER)");
    sql(f, "INSERT INTO bonus SELECT i * 2, i FROM %s", series(f, 60));
}

static void a_query_carries_columns(Fixture *f)
{
    make_bonuses(f);
    write_plan(f, "table = 'counter', from = { query = 'SELECT id, points FROM bonus' }, where = ':points > 9',"
                  " update = { n = 'n + :points' }");
    run_plan(f, 0);
    assert_sql(f, "", "SELECT id FROM counter WHERE n <> CASE WHEN id %% 2 = 0 AND id >= 20 THEN id / 2 ELSE 0 END");
    assert_status(f, "fix", "total=60 completed=41 skipped=19");
}

static void carried_values_are_frozen_at_staging(Fixture *f)
{
    make_bonuses(f);
    write_plan(
        f,
        "table = 'counter', from = { query = 'SELECT id, points AS n FROM bonus WHERE id = 2' }, where = '1 = 1', update = true");
    batchfix(f, 0, "stage fix.lua --yes");
    sql(f, "DROP TABLE bonus");
    run_plan(f, 0);
    assert_counted(f, "id = 2");
}

static void types_apply_to_carried_columns(Fixture *f)
{
    make_counters(f, "counter", 3);
    write_plan(f, COUNT_UP
               "where = ':amount > :floor', from = { types = { amount = 'integer', floor = 'integer' },"
               " query = \"SELECT id, CASE id WHEN 1 THEN '10' ELSE '8' END AS amount, '9' AS floor FROM counter\" }");
    run_plan(f, 0);
    assert_counted(f, "id = 1");
}

static void a_query_takes_parameters(Fixture *f)
{
    make_counters(f, "counter", 20);
    write_plan(f, COUNT_UP "params = { last = 3 }, from = { query = 'SELECT id FROM counter WHERE id <= :last' }");
    batchfix(f, 0, "run fix.lua --yes --set last=12");
    assert_counted(f, "id <= 12");
}

static void a_link_supplies_the_keys(Fixture *f)
{
    make_counters(f, "counter", 3000);
    Db *other = fixture_connect_to(f, arena_printf(f->arena, "sqlite:%s", write_bytes(f, "other.db", "", 0)));
    sql_on(other,
           "CREATE TABLE wanted AS WITH RECURSIVE up (id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM up WHERE id < 2500)"
           " SELECT id, 1 AS step FROM up");
    write_plan(f,
               COUNT_UP "update = { n = 'n + :step' }, from = { query = 'SELECT id, step FROM wanted', link = 'other', "
                        "types = { step = 'integer' } }");
    assert_error(batchfix_start(f, "run fix.lua --yes"), 2, "--link");
    batchfix(f, 0, "run fix.lua --yes --link other=sqlite:other.db");
    assert_counted(f, "id <= 2500");
}

static void a_link_needs_only_to_read_and_has_its_own_password(Fixture *f)
{
    make_counters(f, "counter", 10);
    const char *reader = fixture_add_login(f, "link-secret");
    sql(f, "GRANT SELECT ON counter TO %s", reader);
    write_plan(f, COUNT_UP "from = { query = 'SELECT id FROM counter WHERE id > 4', link = 'replica' }");
    fixture_setenv(f, "BATCHFIX_PASSWORD_REPLICA", "link-secret");
    batchfix(f, 0, "run fix.lua --yes --link 'replica=%s'", fixture_url_with(f, reader, nullptr, 0));
    assert_counted(f, "id > 4");
}

static void a_link_may_be_a_streaming_replica(Fixture *f)
{
    require_slow_tests();
    fixture_move_to(f, *server_start(f, "postgresql"));
    make_counters(f, "counter", 2000);
    const char *replica = fixture_url_via(f, *server_start(f, "replica %s", f->url));
    write_plan(
        f, COUNT_UP
        "from = { query = 'SELECT id FROM counter WHERE id %% 2 = 0 AND pg_is_in_recovery()', link = 'replica' }");
    batchfix(f, 0, "run fix.lua --yes --link replica=%s", replica);
    assert_counted(f, "id % 2 = 0");
}

static void staging_changes_nothing_and_can_be_queried(Fixture *f)
{
    make_counters(f, "counter", 200);
    write_plan(f, COUNT_UP "where = 'id > 40'");
    batchfix(f, 0, "stage fix.lua --yes");
    assert_counted(f, "1 = 0");
    assert_status(f, "fix", "state=staged total=160 pending=160 completed=0");
    const char *stage = plan_stage_table(f, "fix");
    assert_contains(stage, "batchfix_");
    assert_sql(f, "PENDING|160|160|41|0|15|0|0",
               "SELECT status, COUNT(*), COUNT(DISTINCT seq), MIN(id), MIN(thread_id), MAX(thread_id), MAX(attempts),"
               " COUNT(error) FROM %s GROUP BY status",
               stage);
    batchfix(f, 0, "run fix --yes");
    assert_sql(f, "COMPLETED|160|0", "SELECT status, COUNT(*), COUNT(error) FROM %s GROUP BY status", stage);
}

static void partitions_are_runs_of_keys(Fixture *f)
{
    make_counters(f, "counter", 90);
    write_plan(f, COUNT_UP "partitions = 3");
    batchfix(f, 0, "stage fix.lua --yes");
    assert_sql(f, "0|1|30\n1|31|60\n2|61|90",
               "SELECT thread_id, MIN(id), MAX(id) FROM %s GROUP BY thread_id ORDER BY 1", plan_stage_table(f, "fix"));
}

static void partition_by_keeps_groups_together(Fixture *f)
{
    make_counters(f, "counter", 400);
    write_plan(f, COUNT_UP "partitions = 4, partition_by = 'id %% 20'");
    run_plan(f, 0);
    assert_counted(f, "1 = 1");
    const char *stage = plan_stage_table(f, "fix");
    assert_sql(f, "", "SELECT id %% 20 FROM %s GROUP BY id %% 20 HAVING COUNT(DISTINCT thread_id) > 1", stage);
    assert_in_range(sql_int(f, "SELECT COUNT(DISTINCT thread_id) FROM %s", stage), 2, 4);
}

static void order_by_orders_the_keys_of_a_group(Fixture *f)
{
    make_counters(f, "counter", 40);
    make_counters(f, "tally", 2);
    write_plan(
        f, "table = 'counter', where = '1 = 1', partition_by = 'id %% 2', order_by = '-id', backout = false, each = {"
           " 'UPDATE tally SET n = n + 1 WHERE id = 1 + :id %% 2',"
           " 'UPDATE counter SET n = (SELECT n FROM tally WHERE tally.id = 1 + :id %% 2) WHERE id = :id' }");
    run_plan(f, 0);
    assert_sql(f, "", "SELECT id, n FROM counter WHERE 2 * n <> 42 - id - id %% 2");
}

static void a_failed_key_holds_back_the_rest_of_its_group(Fixture *f)
{
    make_capped_counters(f, 20, "id = 6");
    write_plan(f, COUNT_UP "partitions = 1, partition_by = 'id %% 2', order_by = 'id'");
    run_plan(f, 4);
    assert_contains(program_out(batchfix(f, 0, "status fix")), "next: batchfix retry fix");
    assert_counted(f, "id % 2 = 1 OR id < 6");
    sql(f, "UPDATE counter SET cap = 9");
    batchfix(f, 0, "retry fix --yes");
    assert_counted(f, "1 = 1");
}

static void replace_restages_a_run_that_changed_nothing(Fixture *f)
{
    make_counters(f, "counter", 10);
    write_plan(f, COUNT_UP);
    batchfix(f, 0, "stage fix.lua --yes");
    sql(f, "INSERT INTO counter VALUES (11, 0)");
    batchfix(f, 0, "stage fix.lua --yes --replace");
    assert_status(f, "fix", "total=11");
    batchfix(f, 5, "run fix.lua --yes --limit 1");
    batchfix(f, 2, "stage fix.lua --yes --replace");
    assert_status(f, "fix", "total=11 completed=1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EVERY_ENGINE(a_query_carries_columns),
        ON_EVERY_ENGINE(carried_values_are_frozen_at_staging),
        ON_EVERY_ENGINE(types_apply_to_carried_columns),
        ON_EVERY_ENGINE(a_query_takes_parameters),
        ON_EVERY_ENGINE(a_link_supplies_the_keys),
        ON_SERVERS(a_link_needs_only_to_read_and_has_its_own_password),
        ON_POSTGRESQL(a_link_may_be_a_streaming_replica),
        ON_EVERY_ENGINE(staging_changes_nothing_and_can_be_queried),
        ON_EVERY_ENGINE(partitions_are_runs_of_keys),
        ON_EVERY_ENGINE(partition_by_keeps_groups_together),
        ON_EVERY_ENGINE(order_by_orders_the_keys_of_a_group),
        ON_EVERY_ENGINE(a_failed_key_holds_back_the_rest_of_its_group),
        ON_EVERY_ENGINE(replace_restages_a_run_that_changed_nothing),
    };
    return RUN_TESTS(tests);
}
