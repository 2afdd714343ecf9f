#include "odbc/address.h"

#include <string.h>

#include "base/redact.h"
#include "base/text.h"
#include "odbc/driver.h"

#define FORMS                                                                                                          \
    "Give postgresql://user@host/database, mariadb://user@host/database, sqlite:PATH, the name of a DSN or an ODBC "   \
    "connection string."

constexpr int LONGEST_ADDRESS = 4000;

static const Driver *const drivers[] = {&sqlite_driver, &postgresql_driver, &mariadb_driver};

/* `name` is a section of odbcinst.ini, or the library itself. */
static bool uses_library(Arena *arena, const char *name, const char *library)
{
    const char *path = settings_read_ini(arena, "ODBCINST.INI", name, "Driver");
    g_autofree char *file = g_path_get_basename(path ? path : name);
    return g_str_has_prefix(file, library);
}

static void use_driver(Address *address, const Driver *driver)
{
    address->driver = driver;
    const GPtrArray *registered = settings_ini_sections(address->arena, "ODBCINST.INI");
    for (const char *const *library = driver->libraries; *library; library++) {
        FOR_EACH (const char, name, registered) {
            if (uses_library(address->arena, name, *library)) {
                settings_set_braced(address->settings, "Driver", name);
                return;
            }
        }
    }
    address->lacks_driver = true;
}

static const Driver *recognise_driver(Arena *arena, const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(drivers); i++) {
        for (const char *const *library = drivers[i]->libraries; *library; library++) {
            if (uses_library(arena, name, *library))
                return drivers[i];
        }
    }
    /* MySQL's own driver shares the attributes that matter. */
    return uses_library(arena, name, "libmyodbc") ? &mariadb_driver : nullptr;
}

static bool parse_url(Address *address, const char *text, const char *scheme, Error **error)
{
    if (g_str_equal(scheme, "postgresql") || g_str_equal(scheme, "postgres")) {
        use_driver(address, &postgresql_driver);
    } else if (g_str_equal(scheme, "mariadb") || g_str_equal(scheme, "mysql")) {
        use_driver(address, &mariadb_driver);
    } else {
        error_set(error, ERROR_REFUSED, "the database's URL has an unknown scheme \"%s\"", scheme);
        return error_hint(error, FORMS);
    }
    Url *url = url_parse(address->arena, text, error);
    if (!url)
        return false;
    address->is_url = true;
    address->display = url->display;
    if (url->password)
        address_set_password(address, url->password);
    return address->driver->apply_url(address, url, error);
}

static bool refuse_dsn(Arena *arena, const char *name, Error **error)
{
    /* It may be a URL that lacks its scheme, password and all. */
    if (strpbrk(name, ":@=;"))
        error_set(error, ERROR_REFUSED, "the database's address is not a URL, a DSN or a connection string");
    else
        error_set(error, ERROR_REFUSED, "there is no DSN \"%s\" in odbc.ini", name);
    if (g_file_test(name, G_FILE_TEST_IS_REGULAR))
        return error_hint(error, "For a SQLite file, write sqlite:%s.", name);
    error_hint(error, FORMS);
    return text_suggest(error, name, settings_ini_sections(arena, "ODBC.INI"));
}

static bool parse_odbc(Address *address, const char *text, Error **error)
{
    Settings *settings = address->settings;
    if (!strchr(text, '=')) {
        if (strpbrk(text, ";{"))
            return refuse_dsn(address->arena, text, error);
        address->display = arena_copy(address->arena, text);
        settings_set(settings, "DSN", address->display);
    } else if (settings_parse(settings, text, error)) {
        address->display = settings_display(settings);
    } else {
        return false;
    }
    const char *driver = settings_get(settings, "Driver"), *dsn = settings_get(settings, "DSN");
    if (!driver && dsn)
        return refuse_dsn(address->arena, dsn, error);
    if (!driver) {
        error_set(error, ERROR_REFUSED, "the connection string has neither Driver= nor DSN=");
        return error_hint(error, FORMS);
    }
    address->driver = recognise_driver(address->arena, driver);
    const char *password = settings_get(settings, PASSWORD_KEYS);
    redact_register(password);
    address->has_password = password != nullptr;
    return true;
}

static bool parse_any(Address *address, const char *text, Error **error)
{
    if (!*text || strlen(text) > LONGEST_ADDRESS) {
        error_set(error, ERROR_REFUSED, "the database's address is %s", *text ? "longer than 4,000 bytes" : "empty");
        return error_hint(error, FORMS);
    }
    const char *scheme = g_uri_peek_scheme(text);
    if (g_strcmp0(scheme, "sqlite") == 0) {
        use_driver(address, &sqlite_driver);
        address->display = arena_copy(address->arena, text);
        return driver_set_sqlite_file(address, text + strlen("sqlite:"), error);
    }
    if (scheme && g_str_has_prefix(text + strlen(scheme), "://"))
        return parse_url(address, text, scheme, error);
    return parse_odbc(address, text, error);
}

static const char *password_variable(Arena *arena, const char *link)
{
    if (!link)
        return "BATCHFIX_PASSWORD";
    g_autofree char *upper = g_ascii_strup(link, -1);
    return arena_printf(arena, "BATCHFIX_PASSWORD_%s", g_strcanon(upper, G_CSET_A_2_Z G_CSET_DIGITS, '_'));
}

Address *address_parse(const char *text, const char *link, Error **error)
{
    Arena *arena = arena_new();
    g_autoptr(Address) address = arena_struct(arena, Address);
    address->arena = arena;
    address->settings = settings_new(arena);
    address->password_variable = password_variable(arena, link);
    const char *password = g_getenv(address->password_variable);
    redact_register(password);
    if (!parse_any(address, text, error))
        return nullptr;
    if (password && *password)
        address_set_password(address, password);
    if (address->driver && !address->driver->make_safe(address, error))
        return nullptr;
    return g_steal_pointer(&address);
}

void address_free(Address *address)
{
    if (address)
        arena_free(address->arena);
}

const char *address_display(const Address *address)
{
    return address->display;
}

bool address_wants_password(const Address *address, const Error *error)
{
    return !address->has_password && error &&
           (g_str_equal(error->sqlstate, "28P01") ||
            (g_str_equal(error->sqlstate, "28000") && address->driver != &postgresql_driver));
}

void address_set_password(Address *address, const char *password)
{
    redact_register(password);
    address->has_password = true;
    if (!address->driver)
        settings_set_braced(address->settings, PASSWORD_KEYS, password);
    else if (address->driver->set_password)
        address->driver->set_password(address, password);
}

void address_make_generic(Address *address)
{
    address->is_generic = true;
}
