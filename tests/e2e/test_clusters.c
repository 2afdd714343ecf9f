/* Replicas, a pool and a Galera cluster, which the tests start for themselves. */
#include "support/live.h"

static const char *start_own(Fixture *f, const char *kind)
{
    const char *url = server_start(f, "%s", kind)[0];
    fixture_move_to(f, url);
    return url;
}

static void reset(Fixture *f, const char *fields)
{
    sql(f, "UPDATE counter SET n = 0");
    write_plan(f, COUNT_UP "repeatable = true, %s", fields);
}

static void finish_at_full_speed(Fixture *f, Program *run, const char *options)
{
    batchfix(f, 0, "tune fix --rate 0 %s", options);
    assert_exit(run, 0);
}

/* The run stands still between `halt` and `restart`, which the replica gets, and then finishes. */
static void wait_for_replica(Fixture *f, Db *replica, const char *link, const char *halt, const char *restart)
{
    reset(f, link ? "throttle = { { replica_lag = 0.5, link = 'east' } }" : "throttle = { { replica_lag = 0.5 } }");
    Program *run =
        start_fixing(f, arena_printf(f->arena, "--again --rate 20 %s%s", link ? "--link east=" : "", link ? link : ""));
    sql_on(replica, "%s", halt);
    await_waiting(f, "replica_lag");
    assert_standing_still(f);
    sql_on(replica, "%s", restart);
    finish_at_full_speed(f, run, "");
    assert_all_fixed_once(f);
}

static void read_keys_from_replica(Fixture *f, const char *url)
{
    reset(f, "from = { query = 'SELECT id FROM counter WHERE pg_is_in_recovery()', link = 'east' }");
    batchfix(f, 0, "run fix.lua --yes --again --link east=%s", url);
    assert_all_fixed_once(f);
}

static void a_streaming_replica(Fixture *f)
{
    require_slow_tests();
    const char *primary = start_own(f, "postgresql");
    make_counters(f, "counter", 1000);
    const char *url = fixture_url_via(f, server_start(f, "replica %s", primary)[0]);
    Db *replica = fixture_connect_to(f, url);
    wait_for_replica(f, replica, nullptr, "SELECT pg_wal_replay_pause()", "SELECT pg_wal_replay_resume()");
    wait_for_replica(f, replica, url, "SELECT pg_wal_replay_pause()", "SELECT pg_wal_replay_resume()");
    read_keys_from_replica(f, url);

    /* A standby that has not heard of the run is no source of truth about it. */
    sql_on(replica, "SELECT pg_wal_replay_pause()");
    reset(f, "");
    batchfix(f, 0, "run fix.lua --yes --again --rate 2000 --node %s", url);
    assert_all_fixed_once(f);
    sql_on(replica, "SELECT pg_wal_replay_resume()");
    WAIT_UNTIL(
        db_exec(replica, arena_printf(f->arena, "SELECT 1 FROM %s", plan_stage_table(f, "fix")), nullptr, nullptr));

    /* --db is the replica at first, and the only node that is left in the end. */
    reset(f, "");
    const char *nodes = arena_printf(f->arena, "--db %s --node %s", url, f->url);
    Program *run = start_fixing(f, arena_printf(f->arena, "--again --rate 100 %s", nodes));
    server_control(f, "shutdown", primary);
    sql_on(replica, "SELECT pg_promote()");
    f->db = replica;
    fixture_setenv(f, "BATCHFIX_DB", url);
    finish_at_full_speed(f, run, nodes);
    assert_all_fixed_once(f);
}

static void a_mariadb_replica_and_a_primary_that_turns_read_only(Fixture *f)
{
    require_slow_tests();
    const char *primary = server_start(f, "--set log_bin=log --set server_id=1 mariadb")[0];
    const char *url = server_start(f, "--set server_id=2 mariadb")[0];
    g_autoptr(GUri) uri = g_uri_parse(primary, G_URI_FLAGS_HAS_PASSWORD, nullptr);
    Db *replica = fixture_connect_to(f, url);
    sql_on(fixture_connect_to(f, primary), "RESET MASTER");
    sql_on(replica,
           "CHANGE MASTER TO master_host = '127.0.0.1', master_port = %d, master_user = 'dba', "
           "master_password = '%s'",
           g_uri_get_port(uri), g_uri_get_password(uri));
    sql_on(replica, "START SLAVE");
    fixture_move_to(f, primary);
    make_counters(f, "counter", 1000);
    wait_for_replica(f, replica, url, "STOP SLAVE SQL_THREAD", "START SLAVE");

    reset(f, "");
    Program *run = start_fixing(f, "--again --rate 20");
    sql(f, "SET GLOBAL read_only = 1"); /* which does not hold for a superuser, as the tests' login is */
    program_await(run, "waiting for the database");
    assert_standing_still(f);
    sql(f, "SET GLOBAL read_only = 0");
    finish_at_full_speed(f, run, "");
    assert_all_fixed_once(f);
}

static void a_pool_in_transaction_mode(Fixture *f)
{
    require_slow_tests();
    make_counters(f, "counter", 1000);
    const char *pool = fixture_url_via(f, server_start(f, "--set default_pool_size=3 pgbouncer %s", f->url)[0]);
    fixture_setenv(f, "BATCHFIX_DB", pool);
    write_plan(f, COUNT_UP "batch_rows = 20, threads = 4, session = 'SET work_mem = 1234', "
                           "throttle = { { query = 'SELECT 1', max = 1 } }, "
                           "post = function() it('all', function() "
                           "assert.no_rows('SELECT id FROM counter WHERE n <> 1') end) end");
    Program *first = start_fixing(f, "--rate 1000");
    run_plan(f, 0);
    assert_exit(first, 0);
    assert_all_fixed_once(f);
    batchfix(f, 0, "backout fix --yes");
    assert_int_equal(count_fixed(f), 0);
    /* Loading uses the server's own parameters, and none may be expected of a connection later. */
    sql(f, "CREATE TABLE loaded (id INTEGER PRIMARY KEY, note TEXT)");
    batchfix(f, 0, "export --query \"SELECT id, repeat('x', 200) AS note FROM generate_series(1, 40000) id\" -o l.csv");
    batchfix(f, 0, "import l.csv --table loaded --threads 4 --yes");
    assert_sql(f, "40000", "SELECT count(*) FROM loaded WHERE length(note) = 200");
    Db *neighbour = fixture_connect_to(f, pool);
    for (int i = 0; i < 3; i++) {
        g_autoptr(Rows) leaked = db_query(neighbour,
                                          "SELECT 1 FROM pg_settings WHERE source = 'session' AND name IN "
                                          "('work_mem', 'lock_timeout', 'enable_seqscan')",
                                          nullptr);
        assert_int_equal(rows_count(leaked), 0);
    }
}

static void commit_in_a_procedure_on_galera(Fixture *f)
{
    make_counters(f, "other", 20);
    make_procedure(f, "bump", "UPDATE other SET n = n + 1 WHERE id = k; IF k = 10 THEN COMMIT; END IF;");
    write_file(f, "doubt.lua",
               "return { table = 'other', where = 'n = 0', each = 'CALL bump(:id)', partitions = 1, "
               "capture = { { table = 'other' } } }");
    batchfix(f, 0, "stage doubt.lua");
    sql(f, "DELETE FROM other WHERE id = 9");
    assert_error(batchfix_start(f, "run doubt --yes"), 1, "IN_DOUBT");
    assert_counters_agree(f, "doubt");
    const int64_t doubted = json_int_at(plan_status(f, "doubt"), "in_doubt");
    batchfix(f, 1, "run doubt --yes");
    batchfix(f, 0, "mark doubt --status in_doubt --as completed --reason checked --yes");
    batchfix(f, 0, "run doubt --yes");
    assert_sql(f, "1|19", "SELECT n, COUNT(*) FROM other GROUP BY n");
    batchfix(f, 4, "backout doubt --yes");
    assert_status(f, "doubt", arena_printf(f->arena, "skipped=1 conflict=%d", (int)doubted));
    assert_int_equal(sql_int(f, "SELECT SUM(n) FROM other"), doubted);
    assert_counters_agree(f, "doubt");
}

static int64_t commits_on(Db *node)
{
    g_autoptr(Rows) rows = db_query(node, "SHOW GLOBAL STATUS LIKE 'wsrep_local_commits'", nullptr);
    return rows_int(rows, 0, 1);
}

static void a_galera_cluster(Fixture *f)
{
    require_slow_tests();
    char **servers = server_start(f, "galera");
    fixture_move_to(f, servers[0]);
    sql(f, "SET wsrep_sync_wait = 7");
    commit_in_a_procedure_on_galera(f);

    make_counters(f, "counter", 2000);
    write_plan(f, COUNT_UP "threads = 3, throttle = { { replica_lag = 30 } }");
    const char *second = fixture_url_via(f, servers[1]), *third = fixture_url_via(f, servers[2]);
    const char *nodes = arena_printf(f->arena, "--db %s --node %s --node %s", third, second, f->url);
    Db *watched = fixture_connect_to(f, second);
    Program *run = start_fixing(f, arena_printf(f->arena, "--rate 100 %s", nodes));
    WAIT_UNTIL(commits_on(watched) > 5);
    Program *other = batchfix_start(f, "run fix --yes --rate 100");
    server_control(f, "crash", servers[2]);
    finish_at_full_speed(f, run, nodes);
    assert_exit(other, 0);
    assert_all_fixed_once(f);
    batchfix(f, 0, "backout fix --yes %s", nodes);
    assert_int_equal(count_fixed(f), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_POSTGRESQL(a_streaming_replica),
        ON_MARIADB_ONLY(a_mariadb_replica_and_a_primary_that_turns_read_only),
        ON_POSTGRESQL(a_pool_in_transaction_mode),
        ON_MARIADB_ONLY(a_galera_cluster),
    };
    return RUN_TESTS(tests);
}
