#include "support/servers.h"

#include <unistd.h>

#include "base/text.h"
#include "support/database.h"
#include "support/program.h"
#include "support/tables.h"

void require_slow_tests(void)
{
    if (!g_getenv("BATCHFIX_TEST_SLOW"))
        skip_test("tests with servers of their own need scripts/test --slow");
}

static Program *run_script(Fixture *f, const char *arguments)
{
    Program *script =
        program_start(f, "%s %s", text_shell_word(f->arena, source_path(f->arena, "scripts/servers")), arguments);
    assert_exit(script, 0);
    return script;
}

static void stop_servers(void *pointer)
{
    g_auto(GStrv) urls = pointer;
    g_autoptr(Arena) arena = arena_new();
    for (char **url = urls; *url; url++) {
        const char *words[] = {source_path(arena, "scripts/servers"), "stop", *url, nullptr};
        g_spawn_sync(nullptr, (char **)words, nullptr, G_SPAWN_DEFAULT, nullptr, nullptr, nullptr, nullptr, nullptr,
                     nullptr);
    }
}

char **server_start(Fixture *f, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *kind = arena_keep(f->arena, g_strdup_vprintf(format, arguments), g_free);
    va_end(arguments);
    Program *script = run_script(f, arena_printf(f->arena, "start --owner %d %s", getpid(), kind));
    char *urls = g_strchomp(arena_copy(f->arena, program_out(script)));
    return arena_keep(f->arena, g_strsplit(urls, "\n", 0), stop_servers);
}

void server_control(Fixture *f, const char *command, const char *url)
{
    run_script(f, arena_printf(f->arena, "%s %s", command, url));
}

void fixture_reconnect(Fixture *f)
{
    f->db = fixture_connect(f);
}

void fixture_move_to(Fixture *f, const char *server_url)
{
    sql_on(fixture_connect_to(f, server_url), "CREATE DATABASE %s", f->database);
    test_database_use(f, server_url);
    fixture_setenv(f, "BATCHFIX_DB", f->url);
}

static int port_of(const char *url)
{
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_NONE, nullptr);
    assert_non_null(uri);
    return g_uri_get_port(uri);
}

const char *fixture_url_via(Fixture *f, const char *server_url)
{
    return fixture_url_with(f, nullptr, nullptr, port_of(server_url));
}

Proxy *proxy_start_delayed(Fixture *f, int64_t delay_microseconds)
{
    if (!strstr(f->url, "@127.0.0.1:"))
        skip_test("the proxy needs a server whose URL names 127.0.0.1 and a port");
    Proxy *proxy = arena_keep(f->arena, proxy_new(port_of(f->url), delay_microseconds), (GDestroyNotify)proxy_free);
    fixture_setenv(f, "BATCHFIX_DB", fixture_url_with(f, nullptr, nullptr, proxy_port(proxy)));
    return proxy;
}

Proxy *proxy_start(Fixture *f)
{
    return proxy_start_delayed(f, 0);
}
