/* sqliteodbc. */
#include <string.h>

#include "odbc/driver.h"

constexpr int LONGEST_PATH = 500; /* the driver cuts a longer one short */

bool driver_set_sqlite_file(Address *address, const char *path, Error **error)
{
    if (!*path) {
        error_set(error, ERROR_REFUSED, "\"sqlite:\" names no file");
        return error_hint(error, "Write sqlite:PATH.");
    }
    /* The driver knows no braces, but it takes a URI. */
    if (strpbrk(path, ";{") || g_str_has_prefix(path, "file:")) {
        g_autofree char *whole = g_canonicalize_filename(path, nullptr);
        g_autofree char *escaped = g_uri_escape_string(whole, "/", true);
        path = arena_printf(address->arena, "file://%s", escaped);
    }
    if (strlen(path) > LONGEST_PATH)
        return error_set(error, ERROR_REFUSED, "the SQLite driver takes no path of more than %d bytes", LONGEST_PATH);
    settings_set(address->settings, "Database", arena_copy(address->arena, path));
    return true;
}

static bool make_safe(Address *address, Error **error)
{
    static const char *const forced[][2] = {
        {"NoCreat", "1"}, {"FKSupport", "1"}, {"SyncPragma", "FULL"}, {"Timeout", "100"}, {"BigInt", "1"},
        {"StepAPI", "1"}, {"NoWCHAR", "1"},   {"ShortNames", "0"},    {"LongNames", "0"}, {"JDConv", "0"},
    };
    const char *path = settings_get(address->settings, "Database");
    if (!path)
        return error_set(error, ERROR_REFUSED, "%s names no Database", address->display);
    if (settings_in_braces(address->settings, "Database") && !driver_set_sqlite_file(address, path, error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(forced); i++)
        settings_set(address->settings, forced[i][0], forced[i][1]);
    return true;
}

const Driver sqlite_driver = {
    .name = "SQLite",
    .libraries = {"libsqlite3odbc"},
    .packages = "libsqliteodbc (Debian, Ubuntu) or sqliteodbc (Fedora)",
    .make_safe = make_safe,
};
