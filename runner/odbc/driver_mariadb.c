/* MariaDB Connector/ODBC. */
#include <string.h>

#include "base/redact.h"
#include "odbc/driver.h"

#define USER_KEYS "UID|USER"
#define OPTION_KEYS "OPTION|OPTIONS"

constexpr int OPTION_FOUND_ROWS = 2;
constexpr int OPTION_COMPRESS = 2048;
constexpr int OPTION_READ_MY_CNF = 65536;
constexpr int OPTION_RECONNECT = 4194304;

static const char *option_value(Arena *arena, char *text)
{
    const char quote = *g_strstrip(text);
    const bool quoted = quote == '"' || quote == '\'';
    GString *value = g_string_new(nullptr);
    for (const char *at = text + quoted; *at && *at != (quoted ? quote : '#'); at++) {
        at += *at == '\\' && at[1] && strchr("\\\"'", at[1]);
        g_string_append_c(value, *at);
    }
    char *result = arena_keep(arena, g_string_free(value, false), g_free);
    return quoted ? result : g_strchomp(result);
}

/* The driver could read this file itself, but would then let it override the character set, TLS and reconnecting. */
static const char *read_my_cnf(Arena *arena, const char *name)
{
    static const char *const groups[] = {"[client]", "[client-mariadb]", "[odbc]", nullptr};
    g_autofree char *path = g_build_filename(g_get_home_dir(), ".my.cnf", nullptr);
    g_autofree char *contents = nullptr;
    if (!g_file_get_contents(path, &contents, nullptr, nullptr))
        return nullptr;
    g_auto(GStrv) lines = g_strsplit(contents + (g_str_has_prefix(contents, "\xEF\xBB\xBF") ? 3 : 0), "\n", 0);
    const char *value = nullptr;
    bool applies = false;
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) halves = g_strsplit(g_strstrip(*line), "=", 2);
        if (**line == '[')
            applies = g_strv_contains(groups, option_value(arena, *line));
        else if (applies && halves[0] && halves[1] && g_str_equal(g_strchomp(halves[0]), name))
            value = option_value(arena, halves[1]);
    }
    return value;
}

static bool apply_tls(Address *address, const Url *url, Error **error)
{
    Settings *settings = address->settings;
    const TlsMode mode = url_tls_mode(url, url->sslcert ? TLS_PREFER : TLS_DISABLE);
    if (mode == TLS_VERIFY_CA && !url->sslrootcert)
        return error_set(error, ERROR_REFUSED, "sslmode=verify-ca needs sslrootcert=FILE");
    if (mode == TLS_DISABLE)
        return true;
    settings_set(settings, "FORCETLS", "1");
    settings_set(settings, "SSLVERIFY", mode == TLS_VERIFY_FULL ? "1" : "0");
    settings_set_braced(settings, "SSLCA", url->sslrootcert);
    settings_set_braced(settings, "SSLCERT", url->sslcert);
    settings_set_braced(settings, "SSLKEY", url->sslkey);
    address->needs_encryption = mode >= TLS_REQUIRE;
    return true;
}

static bool apply_url(Address *address, Url *url, Error **error)
{
    Settings *settings = address->settings;
    settings_set_braced(settings, "SOCKET", url->socket);
    settings_set_braced(settings, "SERVER", url->host ? url->host : "localhost");
    settings_set(settings, "PORT", url->port);
    settings_set_braced(settings, "DATABASE", url->database);
    settings_set_braced(settings, USER_KEYS, url->user);
    settings_set(settings, "CONN_TIMEOUT", url->connect_timeout);
    return apply_tls(address, url, error);
}

static void set_password(Address *address, const char *password)
{
    settings_set_braced(address->settings, PASSWORD_KEYS, password);
}

static guint64 number_of(const Settings *settings, const char *keys)
{
    const char *text = settings_get(settings, keys);
    return text ? g_ascii_strtoull(text, nullptr, 10) : 0;
}

static bool make_safe(Address *address, Error **error)
{
    Settings *settings = address->settings;
    const guint64 options = number_of(settings, OPTION_KEYS);
    if (options & OPTION_RECONNECT || number_of(settings, "AUTO_RECONNECT")) {
        error_set(error, ERROR_REFUSED, "%s turns AUTO_RECONNECT on, which could commit half of a batch",
                  address->display);
        return error_hint(error, "Remove AUTO_RECONNECT, and %d from OPTION. batchfix reconnects by itself.",
                          OPTION_RECONNECT);
    }
    const guint64 kept = (options & (OPTION_COMPRESS | OPTION_READ_MY_CNF)) |
                         (number_of(settings, "USE_MYCNF") ? OPTION_READ_MY_CNF : 0);
    settings_set(settings, OPTION_KEYS, arena_printf(address->arena, "%u", (unsigned)kept | OPTION_FOUND_ROWS));
    settings_set(settings, "FORWARDONLY", "0");
    settings_set(settings, "CHARSET", "utf8mb4");
    if (!settings_get(settings, "CONN_TIMEOUT"))
        settings_set(settings, "CONN_TIMEOUT", CONNECT_TIMEOUT);
    if (!address->is_url)
        address->needs_encryption = number_of(settings, "FORCETLS");
    if (!settings_get(settings, USER_KEYS))
        settings_set_braced(settings, USER_KEYS, read_my_cnf(address->arena, "user"));
    if (!address->has_password) {
        const char *password = read_my_cnf(address->arena, "password");
        redact_register(password);
        set_password(address, password);
    }
    return true;
}

const Driver mariadb_driver = {
    .name = "MariaDB",
    .libraries = {"libmaodbc"},
    .packages = "odbc-mariadb (Debian, Ubuntu) or mariadb-connector-odbc (RHEL, Fedora)",
    .apply_url = apply_url,
    .make_safe = make_safe,
    .set_password = set_password,
};
