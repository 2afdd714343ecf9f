#include "support/fixture.h"

#include <glib/gstdio.h>
#include <string.h>
#include <unistd.h>

#include "support/database.h"
#include "support/unsupported.h"

constexpr int WATCHDOG_SECONDS = 600;

typedef struct {
    const char *name;
    const FixtureTest *test;
    TestServers *servers;
    Fixture fixture;
} TestState;

static void remove_tree(const char *path)
{
    if (g_remove(path) == 0)
        return;
    g_autoptr(GDir) folder = g_dir_open(path, 0, nullptr);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *child = g_build_filename(path, name, nullptr);
        remove_tree(child);
    }
    g_rmdir(path);
}

/* The set-up is part of the test, because only a test may skip. */
void fixture_run(void **state)
{
    TestState *run = *state;
    Fixture *f = &run->fixture;
    alarm(WATCHDOG_SECONDS);
    *f = (Fixture){.product = run->test->product,
                   .arena = arena_new(),
                   .folder = g_dir_make_tmp("batchfix-test-XXXXXX", nullptr),
                   .environment = g_get_environ(),
                   .logins = g_ptr_array_new_with_free_func(g_free)};
    assert_non_null(f->folder);
    skip_unless_supported(run->name);
    test_database_open(run->servers, f);
    fixture_setenv(f, "BATCHFIX_DB", f->url);
    run->test->function(f);
}

static int tear_down(void **state)
{
    Fixture *f = &((TestState *)*state)->fixture;
    arena_free(f->arena);
    test_database_release(((TestState *)*state)->servers, f->product, f->logins);
    remove_tree(f->folder);
    g_free((char *)f->folder);
    g_strfreev(f->environment);
    g_ptr_array_unref(f->logins);
    alarm(0);
    return 0;
}

static bool is_wanted(const struct CMUnitTest *test)
{
    const char *filter = g_getenv("BATCHFIX_TEST_FILTER");
    g_autofree char *pattern = g_strconcat("*", filter ? filter : "", "*", nullptr);
    if (!g_pattern_match_simple(pattern, test->name))
        return false;
    if (test->test_func != fixture_run)
        return true;
    DbProduct product = ((const FixtureTest *)test->initial_state)->product;
    const char *engines = g_getenv("BATCHFIX_TEST_ENGINES");
    if (engines && *engines)
        return strstr(engines, test_engine_name(product));
    return product != DB_MYSQL || test_server_url(DB_MYSQL);
}

int fixture_run_all(const char *name, const struct CMUnitTest *tests, size_t count)
{
    g_unsetenv("BATCHFIX_PASSWORD");
    g_autoptr(Arena) arena = arena_new();
    TestServers servers = {.arena = arena_new(), .database = arena_printf(arena, "test_%08x", g_random_int())};
    struct CMUnitTest *wanted = arena_alloc(arena, count * sizeof *wanted);
    size_t wanted_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (!is_wanted(&tests[i]))
            continue;
        struct CMUnitTest *test = &wanted[wanted_count++];
        *test = tests[i];
        if (test->test_func == fixture_run) {
            TestState *state = arena_struct(arena, TestState);
            *state = (TestState){.name = test->name, .test = test->initial_state, .servers = &servers};
            test->initial_state = state;
            test->teardown_func = tear_down;
        }
    }
    int failures = wanted_count ? _cmocka_run_group_tests(name, wanted, wanted_count, nullptr, nullptr) : 0;
    test_databases_drop(&servers);
    return failures != 0;
}

bool is_mariadb_or_mysql(const Fixture *f)
{
    return f->product == DB_MARIADB || f->product == DB_MYSQL;
}

const char *per_engine(const Fixture *f, const char *sqlite, const char *postgresql, const char *mariadb)
{
    if (is_mariadb_or_mysql(f))
        return mariadb;
    return f->product == DB_SQLITE ? sqlite : postgresql;
}

void fixture_setenv(Fixture *f, const char *name, const char *value)
{
    f->environment =
        value ? g_environ_setenv(f->environment, name, value, true) : g_environ_unsetenv(f->environment, name);
}

const char *fixture_path(Fixture *f, const char *name)
{
    return arena_keep(f->arena, g_canonicalize_filename(name, f->folder), g_free);
}

const char *write_bytes(Fixture *f, const char *name, const void *bytes, size_t length)
{
    const char *path = fixture_path(f, name);
    g_mkdir_with_parents(arena_keep(f->arena, g_path_get_dirname(path), g_free), 0700);
    if (!g_file_set_contents_full(path, bytes, (gssize)length, G_FILE_SET_CONTENTS_CONSISTENT, 0600, nullptr))
        fail_test("could not write %s", path);
    return path;
}

const char *write_file(Fixture *f, const char *name, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return write_bytes(f, name, text, strlen(text));
}

const char *read_file(Fixture *f, const char *name)
{
    char *text = nullptr;
    if (!g_file_get_contents(fixture_path(f, name), &text, nullptr, nullptr))
        fail_test("could not read %s", name);
    return arena_keep(f->arena, text, g_free);
}

const char *source_path(Arena *arena, const char *name)
{
    return arena_keep(arena, g_canonicalize_filename(name, SOURCE_FOLDER), g_free);
}

const char *data_path(Arena *arena, const char *name)
{
    const char *folder = g_getenv("BATCHFIX_TEST_DATA");
    const char *path = source_path(arena, arena_printf(arena, "%s/%s", folder ? folder : "../shared/data", name));
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        skip_test("%s is absent", path);
    return path;
}
