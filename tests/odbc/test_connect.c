#include <glib/gstdio.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <pwd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/redact.h"
#include "support/support.h"

#define ODD_PASSWORD "p@ss;w}};{rd %41+/#?\"é"

/* Stands for the home folder, and holds odbc.ini. Both GLib and unixODBC look only once. */
static char *home;

static void write_home_file(Fixture *f, const char *name, const char *contents)
{
    char *path = g_build_filename(home, name, nullptr);
    assert_true(g_file_set_contents_full(path, contents, -1, G_FILE_SET_CONTENTS_NONE, 0600, nullptr));
    arena_keep(f->arena, arena_keep(f->arena, path, g_free), (GDestroyNotify)(void (*)(void))g_unlink);
}

static Address *parse(Fixture *f, const char *text, const char *link)
{
    g_autoptr(Error) error = nullptr;
    Address *address = address_parse(text, link, &error);
    assert_ok(address, &error);
    return arena_keep(f->arena, address, (GDestroyNotify)address_free);
}

static void assert_connects(const Address *address)
{
    g_autoptr(Error) error = nullptr;
    g_autoptr(Db) db = db_connect(address, &error);
    assert_ok(db, &error);
}

static const Error *assert_fails(Fixture *f, const char *text, ErrorClass class, const char *words)
{
    Error *error = nullptr;
    g_autoptr(Db) db = db_connect(parse(f, text, nullptr), &error);
    if (db)
        fail_test("connected to %s", text);
    arena_keep(f->arena, error, (GDestroyNotify)error_free);
    assert_contains(error->message, words);
    assert_int_equal(error->class, class);
    assert_non_null(error->hint);
    return error;
}

static GUri *uri_of(Fixture *f, const char *url)
{
    return arena_keep(f->arena, g_uri_parse(url, G_URI_FLAGS_HAS_PASSWORD, nullptr), (GDestroyNotify)g_uri_unref);
}

static void refuses_bad_addresses_without_repeating_them([[maybe_unused]] void **state)
{
    static const char *const cases[][2] = {
        {"", "is empty"},
        {"sqlite:", "names no file"},
        {"oracle://u:hush@localhost/d", "unknown scheme"},
        {"u:hush@localhost/d", "not a URL"},
        {"postgresql://u:a@hush@localhost/d", "not of the form"},
        {"postgresql://u:1/hush@localhost/d", "not of the form"},
        {"postgresql://u:hush%zz@localhost/d", "not of the form"},
        {"postgresql://u:hush%00@localhost/d", "not of the form"},
        {"postgresql://u:hush/d", "not of the form"},
        {"postgresql://localhost/d?password=hush", "unknown option \"password\""},
        {"postgresql://localhost/d?sslmode=verify", "unknown sslmode"},
        {"postgresql://localhost/d?sslmode=require&sslmode=disable", "twice"},
        {"mysql://localhost:0/d", "port"},
        {"mysql://localhost/d?sslmode=verify-ca", "needs sslrootcert"},
        {"host=localhost password=hush", "neither Driver= nor DSN="},
        {"Driver=x;PWD={hush", "attribute 2"},
        {"Driver=libmaodbc.so;PWD=hush;auto_reconnect=1", "AUTO_RECONNECT"},
        {"Driver=libmaodbc.so;OPTIONS=4194306", "AUTO_RECONNECT"},
        {"no_such_dsn", "no DSN \"no_such_dsn\""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Error) error = nullptr;
        assert_null(address_parse(cases[i][0], nullptr, &error));
        assert_int_equal(error->class, ERROR_REFUSED);
        assert_contains(error->message, cases[i][1]);
        assert_lacks(error->message, "hush");
    }
}

static void displays_no_password(Fixture *f)
{
    static const char *const cases[][2] = {
        {"postgres://a%40b:one%2Fsecret@[::1]:5/d?sslmode=disable", "postgres://a%40b@[::1]:5/d?sslmode=disable"},
        {"mysql:///d?socket=/a:b", "mysql:///d?socket=/a:b"},
        {"Driver={x y};Password={two;secret}}};UID=u;pqopt={password=x}", "Driver={x y};UID=u"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_string_equal(address_display(parse(f, cases[i][0], nullptr)), cases[i][1]);
    assert_string_equal(redact(f->arena, "one/secret two;secret}"), "*** ***");
}

static const char *add_login(Fixture *f, const char *password)
{
    const char *login = fixture_add_login(f, password);
    if (is_mariadb_or_mysql(f))
        sql(f, "GRANT SELECT ON %s.* TO %s", f->database, login);
    return login;
}

static Address *parse_with_variable(Fixture *f, const char *url, const char *link, const char *name, const char *value)
{
    g_setenv(name, value, true);
    Address *address = parse(f, url, link);
    g_unsetenv(name);
    return address;
}

static void takes_the_password_from_each_place_in_turn(Fixture *f)
{
    const char *login = add_login(f, ODD_PASSWORD);
    const char *bare = fixture_url_with(f, login, nullptr, 0), *wrong = fixture_url_with(f, login, "wrong", 0);
    assert_connects(parse(f, fixture_url_with(f, login, ODD_PASSWORD, 0), nullptr));
    assert_connects(parse_with_variable(f, wrong, nullptr, "BATCHFIX_PASSWORD", ODD_PASSWORD));
    assert_connects(parse_with_variable(f, wrong, "old-db", "BATCHFIX_PASSWORD_OLD_DB", ODD_PASSWORD));
    assert_null(db_connect(parse_with_variable(f, bare, "other", "BATCHFIX_PASSWORD", ODD_PASSWORD), nullptr));

    Address *prompted = parse(f, bare, nullptr);
    assert_true(address_wants_password(prompted, assert_fails(f, bare, ERROR_FATAL, "cannot log in")));
    assert_false(
        address_wants_password(parse(f, wrong, nullptr), assert_fails(f, wrong, ERROR_FATAL, "cannot log in")));
    address_set_password(prompted, ODD_PASSWORD);
    assert_connects(prompted);

    write_home_file(f, ".pgpass", "*:*:*:*:" ODD_PASSWORD "\n");
    write_home_file(f, ".my.cnf",
                    "[client]\r\nskip-ssl\r\npassword = '" ODD_PASSWORD "' # mine\r\n[mysqldump]\r\npassword=no\r\n");
    assert_connects(parse(f, bare, nullptr));
    assert_fails(f, wrong, ERROR_FATAL, "cannot log in");
}

static void takes_a_password_with_blanks_at_its_ends(Fixture *f)
{
    const char *url = fixture_url_with(f, add_login(f, " a b "), " a b ", 0);
    if (f->product == DB_POSTGRESQL)
        assert_connects(parse(f, url, nullptr));
    else
        assert_contains(assert_fails(f, url, ERROR_FATAL, "cannot log in")->hint, "blank");
}

static void forces_safe_settings_on_a_dsn_and_a_connection_string(Fixture *f)
{
    const char *attributes = arena_printf(f->arena, "Driver=SQLite3;Database=%s;FKSupport=0", f->database);
    if (f->product != DB_SQLITE) {
        GUri *uri = uri_of(f, f->url);
        attributes = arena_printf(
            f->arena, "%s;Servername=%s;Port=%d;Database=%s;%s=%s;Password=%s",
            per_engine(f, nullptr,
                       "Driver=PostgreSQL Unicode;Protocol=7.4-1;LFConversion=1;ConnSettings=set jit to off",
                       "Driver=MariaDB Unicode;CHARSET=latin1;OPTIONS=67108864"),
            g_uri_get_host(uri), g_uri_get_port(uri), f->database, per_engine(f, nullptr, "Username", "UID"),
            g_uri_get_user(uri), g_uri_get_password(uri));
    }
    const char *dsn = per_engine(f, "lite", "post", "maria");
    write_home_file(f, "odbc.ini", g_strdelimit(arena_printf(f->arena, "[%s];%s;", dsn, attributes), ";", '\n'));
    sql(f, "CREATE TABLE t (id INTEGER PRIMARY KEY, up INTEGER, FOREIGN KEY (up) REFERENCES t (id))");
    const char *const forms[] = {attributes, dsn, arena_printf(f->arena, "DSN=%s", dsn)};
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        int64_t matched = 0;
        f->db = fixture_connect_to(f, forms[i]);
        assert_sql(f, "1|a\nb", "SELECT %s('😀'), 'a\nb'", per_engine(f, "length", "length", "CHAR_LENGTH"));
        sql(f, "BEGIN");
        sql(f, "INSERT INTO t VALUES (1, 1)");
        sql(f, "SAVEPOINT s");
        assert_false(db_exec(f->db, "INSERT INTO t VALUES (2, 9)", nullptr, nullptr));
        sql(f, "ROLLBACK TO SAVEPOINT s");
        assert_true(db_exec(f->db, "UPDATE t SET up = 1", &matched, nullptr) && matched == 1);
        sql(f, "ROLLBACK");
        if (f->product == DB_POSTGRESQL)
            assert_sql(f, "off", "SHOW jit");
    }
}

static void opens_only_an_existing_sqlite_file(Fixture *f)
{
    const char *missing = fixture_path(f, "missing.db"), *odd = write_bytes(f, "a;b={c} %41?é.db", "", 0);
    assert_fails(f, arena_printf(f->arena, "sqlite:%s", missing), ERROR_FATAL, "cannot open the database");
    assert_false(g_file_test(missing, G_FILE_TEST_EXISTS));
    assert_fails(f, arena_printf(f->arena, "sqlite:%s", write_file(f, "a.csv", "%0200d", 1)), ERROR_FATAL,
                 "not a database");
    sql_on(fixture_connect_to(f, arena_printf(f->arena, "sqlite:%s", odd)), "CREATE TABLE t (a)");
    assert_contains(read_file(f, odd), "SQLite format");
    assert_fails(f, "Driver=/nowhere/libsqlite3odbc.so;Database=x", ERROR_FATAL, "cannot load the ODBC driver");
}

static void close_socket(void *socket)
{
    close(GPOINTER_TO_INT(socket));
}

/* A port of loopback that refuses connections, or takes them and stays silent. */
static int own_port(Fixture *f, bool listening)
{
    struct sockaddr_in place = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof place;
    const int held = socket(AF_INET, SOCK_STREAM, 0);
    arena_keep(f->arena, GINT_TO_POINTER(held), close_socket);
    assert_true(bind(held, (struct sockaddr *)&place, size) == 0 && (!listening || listen(held, 4) == 0));
    assert_int_equal(getsockname(held, (struct sockaddr *)&place, &size), 0);
    return ntohs(place.sin_port);
}

static void names_the_step_that_failed(Fixture *f)
{
    const char *scheme = g_uri_peek_scheme(f->url);
    assert_fails(f, arena_printf(f->arena, "%s://u@127.0.0.1:%d/d", scheme, own_port(f, false)), ERROR_CONNECTION,
                 "cannot reach");
    assert_fails(f, arena_printf(f->arena, "%s://u@127.0.0.1:%d/d?connect_timeout=1", scheme, own_port(f, true)),
                 ERROR_CONNECTION, "cannot reach");
    assert_fails(f, arena_printf(f->arena, "%s://u@/d?host=%s/tls", scheme, f->folder), ERROR_CONNECTION,
                 "cannot reach");
    f->database = "no such;database";
    assert_fails(f, fixture_url_with(f, nullptr, nullptr, 0), ERROR_FATAL, "cannot open the database");
}

static void probes_a_silent_network(Fixture *f)
{
    int probed = 0;
    for (int socket = 0; socket < 256; socket++) {
        struct sockaddr_in peer = {};
        socklen_t size = sizeof peer;
        int on = 0, idle = 0;
        if (getpeername(socket, (struct sockaddr *)&peer, &size) != 0 ||
            ntohs(peer.sin_port) != g_uri_get_port(uri_of(f, f->url)))
            continue;
        size = sizeof on;
        getsockopt(socket, SOL_SOCKET, SO_KEEPALIVE, &on, &size);
        getsockopt(socket, IPPROTO_TCP, TCP_KEEPIDLE, &idle, &size);
        assert_true(on && idle == 10);
        probed++;
    }
    assert_true(probed > 0);
}

static void make_certificate(Fixture *f, const char *name, const char *options)
{
    assert_exit(program_start(f,
                              "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 "
                              "-subj /CN=%s -keyout %s.key -out %s.crt %s",
                              name, name, name, options),
                0);
}

/* The server's certificate is for 127.0.0.2, which counts as another host. It listens on 127.0.0.3 too. */
static const char *start_server(Fixture *f, bool with_tls)
{
    const char *listen = per_engine(f, nullptr, "--set \"listen_addresses='127.0.0.1,127.0.0.2,127.0.0.3'\"",
                                    "--set bind_address=127.0.0.1,127.0.0.2,127.0.0.3");
    const char *engine = per_engine(f, nullptr, "postgresql", "mariadb");
    if (!with_tls)
        return server_start(f, "%s --set %s %s", listen,
                            per_engine(f, nullptr, "\"unix_socket_directories='.'\"", "skip_ssl"), engine)[0];
    make_certificate(f, "ca", "");
    make_certificate(f, "stranger", "");
    make_certificate(f, "server", "-CA ca.crt -CAkey ca.key -addext subjectAltName=IP:127.0.0.2");
    make_certificate(f, "client", "-CA ca.crt -CAkey ca.key");
    assert_int_equal(g_chmod(f->folder, 0711), 0);
    if (geteuid() == 0)
        assert_int_equal(chown(fixture_path(f, "server.key"), getpwnam("nobody")->pw_uid, (gid_t)-1), 0);
    const char *suffix = per_engine(f, nullptr, "_file", "");
    return server_start(f,
                        "%s --set ssl=on --set \"ssl_cert%s='%s/server.crt'\" --set \"ssl_key%s='%s/server.key'\" "
                        "--set \"ssl_ca%s='%s/ca.crt'\" %s",
                        listen, suffix, f->folder, suffix, f->folder, suffix, f->folder, engine)[0];
}

/* In `query`, "~" stands for the test's folder. */
static const char *url_at(Fixture *f, const char *server, const char *host, const char *query)
{
    GString *url = g_string_new(server);
    g_string_replace(url, "127.0.0.1", host, 1);
    g_string_append_printf(url, "?%s", query);
    g_string_replace(url, "~", f->folder, 0);
    return arena_keep(f->arena, g_string_free(url, false), g_free);
}

static bool is_encrypted(Fixture *f, const char *url)
{
    f->db = fixture_connect_to(f, url);
    return sql_int(f, "%s",
                   per_engine(f, nullptr, "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()",
                              "SELECT variable_value <> '' FROM information_schema.session_status "
                              "WHERE variable_name = 'SSL_CIPHER'"));
}

/* The demo makes its tables in this way, with the database's own client. */
static bool scripts_reach(Fixture *f, const char *url)
{
    fixture_setenv(f, "LIBRARY", source_path(f->arena, "scripts/lib/common.sh"));
    fixture_setenv(f, "URL", url);
    return program_wait(program_start(f, "bash -c 'source \"$LIBRARY\"; run_sql \"$URL\" <<<\"SELECT 1\"'")) == 0;
}

static void verifies_another_hosts_certificate(Fixture *f)
{
    require_slow_tests();
    const char *server = start_server(f, true);
    assert_true(is_encrypted(f, url_at(f, server, "127.0.0.2", "sslrootcert=~/ca.crt")));
    assert_fails(f, url_at(f, server, "127.0.0.2", ""), ERROR_FATAL, "TLS with");
    assert_fails(f, url_at(f, server, "127.0.0.2", "sslrootcert=~/stranger.crt"), ERROR_FATAL, "TLS with");
    assert_fails(f, url_at(f, server, "127.0.0.2", "sslrootcert=~/missing.crt"), ERROR_FATAL, "TLS with");
    assert_fails(f, url_at(f, server, "127.0.0.3", "sslrootcert=~/ca.crt"), ERROR_FATAL, "TLS with");
    assert_fails(f, url_at(f, server, "127.0.0.3", "sslmode=verify-ca&sslrootcert=~/stranger.crt"), ERROR_FATAL,
                 "TLS with");
    assert_true(is_encrypted(f, url_at(f, server, "127.0.0.3", "sslmode=verify-ca&sslrootcert=~/ca.crt")));
    assert_true(is_encrypted(f, url_at(f, server, "127.0.0.3", "sslmode=require")));
    assert_false(is_encrypted(f, url_at(f, server, "127.0.0.3", "sslmode=disable")));

    const char *mutual =
        url_at(f, server, "127.0.0.2", "sslrootcert=~/ca.crt&sslcert=~/client.crt&sslkey=~/client.key");
    if (f->product != DB_POSTGRESQL)
        sql(f, "ALTER USER dba REQUIRE SUBJECT '/CN=client'");
    assert_true(scripts_reach(f, mutual));
    assert_false(scripts_reach(
        f, url_at(f, server, "127.0.0.3", "sslrootcert=~/ca.crt&sslcert=~/client.crt&sslkey=~/client.key")));
    assert_true(is_encrypted(f, mutual));
    if (f->product == DB_POSTGRESQL)
        assert_sql(f, "/CN=client", "SELECT client_dn FROM pg_stat_ssl WHERE pid = pg_backend_pid()");
}

static void needs_tls_only_for_another_host(Fixture *f)
{
    require_slow_tests();
    const char *server = start_server(f, false);
    assert_fails(f, url_at(f, server, "127.0.0.2", ""), ERROR_FATAL, "TLS with");
    assert_contains(assert_fails(f, url_at(f, server, "127.0.0.1", "sslmode=require"), ERROR_FATAL, "TLS with")->hint,
                    "Turn TLS on");
    assert_false(is_encrypted(f, url_at(f, server, "127.0.0.2", "sslmode=prefer")));
    assert_false(is_encrypted(f, url_at(f, server, "[::ffff:127.0.0.1]", "sslmode=disable")));
    assert_false(is_encrypted(f, server));
    const char *socket = sql_text(f, "%s",
                                  per_engine(f, nullptr, "SELECT 'host=' || current_setting('data_directory')",
                                             "SELECT CONCAT('socket=', @@socket)"));
    assert_false(is_encrypted(f, url_at(f, server, "", socket)));
    assert_true(scripts_reach(f, url_at(f, server, "", socket)));
}

int main(void)
{
    home = g_dir_make_tmp("batchfix-home-XXXXXX", nullptr);
    g_autofree char *dsns = g_build_filename(home, "odbc.ini", nullptr);
    g_setenv("HOME", home, true);
    g_setenv("ODBCINI", dsns, true);
    g_unsetenv("BATCHFIX_PASSWORD");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(refuses_bad_addresses_without_repeating_them),
        ON_SQLITE(displays_no_password),
        ON_SERVERS(takes_the_password_from_each_place_in_turn),
        ON_SERVERS(takes_a_password_with_blanks_at_its_ends),
        ON_EVERY_ENGINE(forces_safe_settings_on_a_dsn_and_a_connection_string),
        ON_SQLITE(opens_only_an_existing_sqlite_file),
        ON_SERVERS(names_the_step_that_failed),
        ON_SERVERS(probes_a_silent_network),
        ON_POSTGRESQL(verifies_another_hosts_certificate),
        ON_MARIADB_ONLY(verifies_another_hosts_certificate),
        ON_POSTGRESQL(needs_tls_only_for_another_host),
        ON_MARIADB_ONLY(needs_tls_only_for_another_host),
    };
    const int failed = RUN_TESTS(tests);
    g_rmdir(home);
    return failed;
}
