/* Other tests are only as good as these helpers. */
#include "support/support.h"

static void assert_told_apart(Fixture *f, const char *type, const char *one, const char *other)
{
    sql(f, "CREATE TABLE t (v %s)", type);
    sql(f, "INSERT INTO t VALUES (%s)", one);
    make_twin(f, "t", "twin");
    assert_same_rows(f, "t", "twin");
    sql(f, "UPDATE twin SET v = %s", other);
    assert_string_not_equal(table_contents(f, "t"), table_contents(f, "twin"));
    sql(f, "DROP TABLE t");
    sql(f, "DROP TABLE twin");
}

static void comparison_is_exact(Fixture *f)
{
    assert_told_apart(f, "VARCHAR(9)", "'a'", "'A'");
    assert_told_apart(f, "VARCHAR(9)", "'a'", "'a '");
    assert_told_apart(f, "VARCHAR(9)", "''", "NULL");
    assert_told_apart(f, "VARCHAR(9)", "'NULL'", "NULL");
    assert_told_apart(f, "DOUBLE PRECISION", "0.3", "0.30000000000000004");
    assert_told_apart(f, "FLOAT4", "1.0000001", "1.0000002");
    assert_told_apart(f, per_engine(f, "BLOB", "BYTEA", "BLOB"), per_engine(f, "x'0001'", "'\\x0001'", "x'0001'"),
                      per_engine(f, "x'0002'", "'\\x0002'", "x'0002'"));
    assert_told_apart(f, "TIMESTAMP(6)", "'2026-01-01 00:00:00.000001'", "'2026-01-01 00:00:00.000002'");
}

static void each_test_starts_empty(Fixture *f)
{
    assert_int_equal(count_tables(f, "%"), 0);
    make_counters(f, "counter", 1500);
    make_counters(f, "nothing_here", 0);
    assert_sql(f, "1500|1|1500", "SELECT COUNT(*), MIN(id), MAX(id) FROM counter");
    assert_sql(f, "", "SELECT id FROM nothing_here");
}

static void programs_report_how_they_ended(Fixture *f)
{
    Program *program = program_start(f, "sh -c 'echo out; echo err >&2; exit 3'");
    assert_exit(program, 3);
    assert_string_equal(program_out(program), "out\n");
    assert_string_equal(program_err(program), "err\n");

    program = program_start(f, "sh -c 'echo ready; exec sleep 100'");
    program_await(program, "ready");
    program_signal(program, SIGKILL);
    assert_exit(program, 128 + SIGKILL);
}

static Db *connect_through(Fixture *f, const Proxy *proxy)
{
    return fixture_connect_to(f, fixture_url_with(f, nullptr, nullptr, proxy_port(proxy)));
}

static void commit_with_fault(Fixture *f, Proxy *proxy, ProxyFault fault)
{
    Db *db = connect_through(f, proxy);
    proxy_arm(proxy, fault, "COMMIT", 1);
    sql_on(db, "BEGIN");
    sql_on(db, "UPDATE counter SET n = n + 1 WHERE 'READ COMMITTED' <> ''");
    assert_false(proxy_has_struck(proxy));
    assert_false(db_exec(db, "COMMIT", nullptr, nullptr));
    assert_true(proxy_has_struck(proxy));
}

static void proxy_cuts_before_or_after_the_server(Fixture *f)
{
    make_counters(f, "counter", 1);
    Proxy *proxy = proxy_start_delayed(f, 100);
    commit_with_fault(f, proxy, PROXY_CUT_BEFORE);
    assert_sql(f, "0", "SELECT n FROM counter");
    commit_with_fault(f, proxy, PROXY_CUT_AFTER);
    assert_sql(f, "1", "SELECT n FROM counter");
}

static void *add_one(void *db)
{
    return db_exec(db, "UPDATE counter SET n = n + 1", nullptr, nullptr) ? db : nullptr;
}

static void proxy_stalls_until_released(Fixture *f)
{
    make_counters(f, "counter", 1);
    Proxy *proxy = proxy_start(f);
    Db *db = connect_through(f, proxy);
    proxy_arm(proxy, PROXY_STALL_BEFORE, nullptr, 1);
    GThread *client = g_thread_new("client", add_one, db);
    WAIT_UNTIL(proxy_has_struck(proxy));
    assert_sql(f, "0", "SELECT n FROM counter");
    proxy_release(proxy);
    assert_non_null(g_thread_join(client));
    assert_sql(f, "1", "SELECT n FROM counter");
}

static void private_server_survives_a_crash(Fixture *f)
{
    require_slow_tests();
    fixture_move_to(f, *server_start(f, "%s", per_engine(f, nullptr, "postgresql", "mariadb")));
    make_counters(f, "counter", 5);
    server_control(f, "crash", f->url);
    assert_false(db_exec(f->db, "SELECT 1", nullptr, nullptr));
    server_control(f, "restart", f->url);
    fixture_reconnect(f);
    assert_sql(f, "5", "SELECT COUNT(*) FROM counter");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EVERY_ENGINE(comparison_is_exact),
        ON_EVERY_ENGINE(each_test_starts_empty),
        ON_SQLITE(programs_report_how_they_ended),
        ON_SERVERS(proxy_cuts_before_or_after_the_server),
        ON_SERVERS(proxy_stalls_until_released),
        ON_POSTGRESQL(private_server_survives_a_crash),
        ON_MARIADB_ONLY(private_server_survives_a_crash),
    };
    return RUN_TESTS(tests);
}
