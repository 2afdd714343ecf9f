#include "support/database.h"

#include "support/tables.h"

const char *test_engine_name(DbProduct product)
{
    static const char *const names[] = {"sqlite", "postgresql", "mariadb", "mysql"};
    return names[product];
}

const char *test_server_url(DbProduct product)
{
    g_autofree char *engine = g_ascii_strup(test_engine_name(product), -1);
    g_autofree char *variable = g_strconcat("BATCHFIX_TEST_", engine, nullptr);
    const char *url = g_getenv(variable);
    return url && *url ? url : nullptr;
}

/* MySQL's information_schema fails while any session of the server runs a statement with bytes that are not text. */
static const char *process_list(DbProduct product)
{
    return product == DB_MYSQL ? "performance_schema.processlist" : "information_schema.processlist";
}

static const Address *parse_address(Arena *arena, const char *url)
{
    g_autoptr(Error) error = nullptr;
    Address *address = address_parse(url, nullptr, &error);
    assert_ok(address, &error);
    return arena_keep(arena, address, (GDestroyNotify)address_free);
}

static Db *connect_to(Arena *arena, const char *url)
{
    g_autoptr(Error) error = nullptr;
    Db *db = db_connect(parse_address(arena, url), &error);
    assert_ok(db, &error);
    return arena_keep(arena, db, (GDestroyNotify)db_close);
}

static const char *url_with(Fixture *f, const char *server_url, const char *user, const char *password, int port)
{
    g_autoptr(GUri) uri = g_uri_parse(server_url, G_URI_FLAGS_HAS_PASSWORD, nullptr);
    assert_non_null(uri);
    char *url = g_uri_join_with_user(G_URI_FLAGS_HAS_PASSWORD, g_uri_get_scheme(uri), user ? user : g_uri_get_user(uri),
                                     user ? password : g_uri_get_password(uri), nullptr, g_uri_get_host(uri),
                                     port ? port : g_uri_get_port(uri), arena_printf(f->arena, "/%s", f->database),
                                     g_uri_get_query(uri), nullptr);
    return arena_keep(f->arena, url, g_free);
}

const char *fixture_url_with(Fixture *f, const char *user, const char *password, int port)
{
    return url_with(f, f->url, user, password, port);
}

Db *fixture_connect_to(Fixture *f, const char *url)
{
    return connect_to(f->arena, url);
}

Db *fixture_connect(Fixture *f)
{
    return connect_to(f->arena, f->url);
}

const char *fixture_add_login(Fixture *f, const char *password)
{
    const char *login = arena_printf(f->arena, "%s_%u", f->database, f->logins->len);
    if (f->product == DB_POSTGRESQL)
        sql(f, "CREATE ROLE %s LOGIN PASSWORD '%s'", login, password);
    else
        sql(f, "CREATE USER %s IDENTIFIED BY '%s'", login, password);
    g_ptr_array_add(f->logins, g_strdup(login));
    return login;
}

const char *fixture_sleepers(Fixture *f)
{
    if (f->product == DB_POSTGRESQL)
        return "pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'";
    return arena_printf(f->arena, "%s WHERE db = DATABASE() AND state = 'User sleep'", process_list(f->product));
}

static void open_sqlite(Fixture *f)
{
    f->database = write_bytes(f, "test.db", "", 0);
    f->url = arena_printf(f->arena, "sqlite:%s", f->database);
    f->address = parse_address(f->arena, f->url);
    f->db = fixture_connect(f);
    sql(f, "PRAGMA synchronous = OFF");
    sql(f, "PRAGMA busy_timeout = 60000");
}

void test_database_use(Fixture *f, const char *server_url)
{
    f->url = url_with(f, server_url, nullptr, nullptr, 0);
    f->address = parse_address(f->arena, f->url);
    f->db = fixture_connect(f);
}

static void open_on_server(TestServers *servers, Fixture *f)
{
    Db **admin = &servers->admin[f->product];
    f->database = servers->database;
    if (!*admin) {
        *admin = connect_to(servers->arena, test_server_url(f->product));
        if (f->product == DB_POSTGRESQL) {
            sql_on(*admin, "CREATE DATABASE %s", servers->database);
            *admin = connect_to(servers->arena, url_with(f, test_server_url(f->product), nullptr, nullptr, 0));
        }
    }
    if (f->product != DB_POSTGRESQL)
        sql_on(*admin, "CREATE DATABASE %s CHARACTER SET utf8mb4", servers->database);
    test_database_use(f, test_server_url(f->product));
}

void test_database_open(TestServers *servers, Fixture *f)
{
    if (f->product == DB_SQLITE)
        open_sqlite(f);
    else if (test_server_url(f->product))
        open_on_server(servers, f);
    else
        skip_test("no server for %s; scripts/test starts one", test_engine_name(f->product));
}

/* Runs each statement that `query` returns. A session that is to be ended may have gone by itself meanwhile. */
static void run_each(Db *db, const char *query, bool may_fail)
{
    g_autoptr(Error) error = nullptr;
    g_autoptr(Rows) statements = db_query(db, query, &error);
    assert_ok(statements, &error);
    for (size_t i = 0; i < rows_count(statements); i++) {
        if (may_fail)
            db_exec(db, rows_text(statements, i, 0), nullptr, nullptr);
        else
            sql_on(db, "%s", rows_text(statements, i, 0));
    }
}

static void empty_postgresql(Db *admin, const char *database, const GPtrArray *logins)
{
    g_autoptr(Arena) arena = arena_new();
    sql_on(admin, "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
                  " WHERE datname = current_database() AND pid <> pg_backend_pid()");
    run_each(admin,
             "SELECT format('DROP SCHEMA %I CASCADE', nspname) FROM pg_namespace"
             " WHERE nspname !~ '^pg_' AND nspname <> 'information_schema'",
             false);
    sql_on(admin,
           "CREATE SCHEMA public AUTHORIZATION pg_database_owner; GRANT USAGE ON SCHEMA public TO PUBLIC;"
           " ALTER DATABASE %s RESET ALL",
           database);
    FOR_EACH (const char, login, logins)
        db_exec(admin, arena_printf(arena, "DROP OWNED BY %s; DROP ROLE %s", login, login), nullptr, nullptr);
}

/* Also drops further databases that the test named after its own. */
static void empty_mariadb(Db *admin, DbProduct product, const char *database, const GPtrArray *logins)
{
    g_autoptr(Arena) arena = arena_new();
    run_each(
        admin,
        arena_printf(arena, "SELECT CONCAT('KILL ', id) FROM %s WHERE db LIKE '%s%%'", process_list(product), database),
        true);
    sql_on(admin, "SET foreign_key_checks = 0");
    run_each(admin,
             arena_printf(arena,
                          "SELECT CONCAT('DROP DATABASE `', schema_name, '`') FROM information_schema.schemata"
                          " WHERE schema_name LIKE '%s%%'",
                          database),
             false);
    FOR_EACH (const char, login, logins)
        sql_on(admin, "DROP USER IF EXISTS %s", login);
}

void test_database_release(TestServers *servers, DbProduct product, const GPtrArray *logins)
{
    Db *admin = servers->admin[product];
    if (admin && product == DB_POSTGRESQL)
        empty_postgresql(admin, servers->database, logins);
    else if (admin)
        empty_mariadb(admin, product, servers->database, logins);
}

void test_databases_drop(TestServers *servers)
{
    g_autoptr(Arena) arena = arena_new();
    const char *drop = arena_printf(arena, "DROP DATABASE IF EXISTS %s WITH (FORCE)", servers->database);
    bool used_postgresql = servers->admin[DB_POSTGRESQL];
    arena_free(g_steal_pointer(&servers->arena));
    if (used_postgresql)
        sql_on(connect_to(arena, test_server_url(DB_POSTGRESQL)), "%s", drop);
}
