/* The forms of --db, logins, and passwords that never show. */
#include "support/support.h"

#define PASSWORD "s3cr;et}+%x"

/* A login with no more rights than a run needs. */
static const char *make_fixer(Fixture *f)
{
    make_counters(f, "counter", 10);
    write_plan(f, COUNT_UP);
    const char *login = fixture_add_login(f, PASSWORD);
    if (f->product == DB_POSTGRESQL)
        sql(f, "GRANT CREATE ON SCHEMA public TO %s; GRANT SELECT, UPDATE ON counter TO %s", login, login);
    else
        sql(f, "GRANT ALL ON %s.* TO %s", f->database, login);
    return login;
}

static void assert_no_password(Program *program)
{
    program_wait(program);
    assert_lacks(program_out(program), "s3cr");
    assert_lacks(program_err(program), "s3cr");
}

static const char *odbc_settings(Fixture *f, const char *between)
{
    if (f->product == DB_SQLITE)
        return arena_printf(f->arena, "Driver=SQLite3%sDatabase=%s", between, f->database);
    g_autoptr(GUri) uri = g_uri_parse(f->url, G_URI_FLAGS_HAS_PASSWORD, nullptr);
    GPtrArray *settings = arena_list(f->arena);
    arena_add(f->arena, settings, "%s=%s",
              per_engine(f, nullptr, "Driver=PostgreSQL Unicode\nServername", "Driver=MariaDB Unicode\nServer"),
              g_uri_get_host(uri));
    arena_add(f->arena, settings, "Port=%d", g_uri_get_port(uri));
    arena_add(f->arena, settings, "Database=%s", f->database);
    arena_add(f->arena, settings, "%s=%s", per_engine(f, nullptr, "Username", "UID"), g_uri_get_user(uri));
    arena_add(f->arena, settings, "%s=%s", per_engine(f, nullptr, "Password", "PWD"), g_uri_get_password(uri));
    return g_strdelimit(arena_join(f->arena, settings, "\n"), "\n", *between);
}

static void a_dsn_and_a_connection_string_reach_the_same_run(Fixture *f)
{
    make_counters(f, "counter", 10);
    write_plan(f, COUNT_UP);
    fixture_setenv(f, "BATCHFIX_DB", "sqlite:absent.db");
    fixture_setenv(f, "ODBCINI", write_file(f, "odbc.ini", "[billing]\n%s\n", odbc_settings(f, "\n")));
    batchfix(f, 5, "run fix.lua --yes --limit 3 --db billing");
    batchfix(f, 0, "run fix --yes --db '%s'", odbc_settings(f, ";"));
    assert_counted(f, "1 = 1");
}

static void a_password_in_the_url_shows_nowhere(Fixture *f)
{
    const char *url = fixture_url_with(f, make_fixer(f), PASSWORD, 0);
    Program *run = batchfix(f, 5, "run fix.lua --yes --limit 1 --db '%s'", url);
    assert_no_password(run);
    assert_no_password(batchfix(f, 0, "status fix --db '%s'", url));
    assert_no_password(batchfix(f, 0, "status fix --json --db '%s'", url));
    assert_no_password(batchfix(f, 2, "status fix '%s'", url));
    const Rows *tables = sql_rows(f, "SELECT table_name FROM information_schema.tables WHERE table_schema = %s",
                                  per_engine(f, nullptr, "current_schema()", "DATABASE()"));
    for (size_t i = 0; i < rows_count(tables); i++)
        assert_lacks(table_contents(f, rows_text(tables, i, 0)), "s3cr");
}

static void the_password_may_come_from_the_environment(Fixture *f)
{
    fixture_setenv(f, "BATCHFIX_DB", fixture_url_with(f, make_fixer(f), nullptr, 0));
    fixture_setenv(f, "BATCHFIX_PASSWORD", PASSWORD);
    assert_no_password(run_plan(f, 0));
    assert_counted(f, "1 = 1");
}

static void a_terminal_asks_for_the_password_without_echo(Fixture *f)
{
    fixture_setenv(f, "BATCHFIX_DB", fixture_url_with(f, make_fixer(f), nullptr, 0));
    Program *run = batchfix_start_on_terminal(f, "run fix.lua --yes");
    program_await(run, "assword");
    program_type(run, PASSWORD "\n");
    assert_exit(run, 0);
    assert_no_password(run);
    assert_counted(f, "1 = 1");
}

static void a_wrong_password(Fixture *f)
{
    fixture_setenv(f, "BATCHFIX_DB", fixture_url_with(f, make_fixer(f), "s3cr-wrong", 0));
    Program *run = batchfix_start(f, "run fix.lua --yes");
    assert_error(run, 1, "password");
    assert_no_password(run);
}

static void a_server_that_hangs_up(Fixture *f)
{
    write_plan(f, COUNT_UP);
    proxy_refuse(proxy_start(f), true);
    assert_error(batchfix_start(f, "run fix.lua --yes"), 1, "127.0.0.1");
}

static void a_missing_driver(Fixture *f)
{
    write_plan(f, COUNT_UP);
    Program *run = batchfix_start(f, "run fix.lua --yes --db 'Driver=NoSuchDriver;PWD=s3cret'");
    assert_error(run, 1, "NoSuchDriver");
    assert_no_password(run);
}

static void a_missing_sqlite_file_is_not_created(Fixture *f)
{
    write_plan(f, COUNT_UP);
    assert_error(batchfix_start(f, "run fix.lua --yes --db sqlite:absent.db"), 1, "absent.db");
    assert_false(g_file_test(fixture_path(f, "absent.db"), G_FILE_TEST_EXISTS));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EVERY_ENGINE(a_dsn_and_a_connection_string_reach_the_same_run),
        ON_SERVERS(a_password_in_the_url_shows_nowhere),
        ON_SERVERS(the_password_may_come_from_the_environment),
        ON_SERVERS(a_terminal_asks_for_the_password_without_echo),
        ON_SERVERS(a_wrong_password),
        ON_SERVERS(a_server_that_hangs_up),
        ON_SQLITE(a_missing_driver),
        ON_SQLITE(a_missing_sqlite_file_is_not_created),
    };
    return RUN_TESTS(tests);
}
