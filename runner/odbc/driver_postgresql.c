/* psqlODBC. Only a few of its attributes can hold any character, so a URL's parts go to libpq through `pqopt`. */
#include <string.h>

#include "base/redact.h"
#include "odbc/driver.h"

#define LIBPQ_KEYS "pqopt|D5"
#define START_KEYS "ConnSettings|A6"
#define TLS_KEYS "SSLmode|CA"

static void set_encoded(Address *address, const char *keys, const char *value)
{
    settings_set(address->settings, keys,
                 arena_keep(address->arena, g_uri_escape_string(value, nullptr, false), g_free));
}

static void append_option(GString *options, const char *name, const char *value)
{
    if (!value)
        return;
    g_string_append_printf(options, "%s='", name);
    for (const char *at = value; *at; at++)
        g_string_append_printf(options, "%s%c", *at == '\'' || *at == '\\' ? "\\" : "", *at);
    g_string_append(options, "' ");
}

/* libpq looks for authorities only in a file of its own. */
static const char *system_authorities(void)
{
    static const char *const bundles[] = {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt"};
    g_autofree char *own = g_build_filename(g_get_home_dir(), ".postgresql", "root.crt", nullptr);
    if (g_getenv("PGSSLROOTCERT") || g_file_test(own, G_FILE_TEST_EXISTS))
        return nullptr;
    for (size_t i = 0; i < G_N_ELEMENTS(bundles); i++) {
        if (g_file_test(bundles[i], G_FILE_TEST_EXISTS))
            return bundles[i];
    }
    return nullptr;
}

/* libpq's variables can send a URL that names no host to another machine. */
static TlsMode tls_mode(const Url *url)
{
    Url reached = *url;
    const char *host = g_getenv("PGHOST");
    if (!url->host && host && *host && (*host != '/' || strchr(host, ',')))
        reached.host = host;
    if (!url->host && g_getenv("PGSERVICE"))
        reached.host = "";
    if (g_getenv("PGHOSTADDR"))
        reached.host = g_getenv("PGHOSTADDR");
    return url_tls_mode(&reached, TLS_PREFER);
}

static bool apply_url(Address *address, Url *url, [[maybe_unused]] Error **error)
{
    const TlsMode mode = tls_mode(url);
    g_autoptr(GString) options = g_string_new(nullptr);
    append_option(options, "host", url->socket ? url->socket : url->host);
    append_option(options, "port", url->port);
    append_option(options, "dbname", url->database);
    append_option(options, "user", url->user);
    append_option(options, "connect_timeout", url->connect_timeout);
    append_option(options, "sslcert", url->sslcert);
    append_option(options, "sslkey", url->sslkey);
    append_option(options, "sslrootcert",
                  url->sslrootcert || mode != TLS_VERIFY_FULL ? url->sslrootcert : system_authorities());
    settings_set_braced(address->settings, LIBPQ_KEYS, options->str);
    settings_set(address->settings, TLS_KEYS, url_tls_name(mode));
    return true;
}

/* The driver refuses a mode in `pqopt` that differs from its own, which is "disable" unless it is told another. */
static void choose_tls(Address *address, const char *options)
{
    g_autoptr(GRegex) pattern = g_regex_new("\\bsslmode *= *'?([a-z-]+)", G_REGEX_RAW, 0, nullptr);
    g_autoptr(GMatchInfo) match = nullptr;
    if (settings_get(address->settings, TLS_KEYS))
        return;
    const bool named = g_regex_match(pattern, options, 0, &match);
    settings_set(address->settings, TLS_KEYS,
                 named ? arena_keep(address->arena, g_match_info_fetch(match, 1), g_free) : "prefer");
}

static const char *own_text(const Address *address, const char *keys)
{
    const char *text = settings_get(address->settings, keys);
    if (!text || settings_in_braces(address->settings, keys))
        return text ? text : "";
    if (text[0] == '{' && g_str_has_suffix(text, "}"))
        return arena_printf(address->arena, "%.*s", (int)strlen(text) - 2, text + 1);
    const char *decoded = arena_keep(address->arena, g_uri_unescape_string(text, nullptr), g_free);
    return decoded ? decoded : text;
}

static bool make_safe(Address *address, [[maybe_unused]] Error **error)
{
    static const char *const forced[][2] = {
        {"Protocol|A1", "7.4-0"}, /* no hidden savepoints or rollbacks */
        {"UseServerSidePrepare|C8", "0"},
        {"CommLog|B3", "0"}, /* these two logs hold the password */
        {"Debug|B2", "0"},
        {"LFConversion|C5", "0"},
        {"UseDeclareFetch|B6", "0"},
        {"UpdatableCursors|C4", "0"},
        {"Parse|C0", "0"},
        {"BoolsAsChar|B9", "0"},
        {"TrueIsMinus1|C6", "0"},
        {"BI", "0"},
        {"NumericAs|D6", "2"},
        {"FetchRefcursors|DA", "0"},
        {"OptionalErrors|D7", "1"},
        {"BatchSize|D8", "1000"},
    };
    Arena *arena = address->arena;
    for (size_t i = 0; i < G_N_ELEMENTS(forced); i++)
        settings_set(address->settings, forced[i][0], forced[i][1]);
    const char *options = own_text(address, LIBPQ_KEYS);
    choose_tls(address, options);
    /* Of an option that is given twice, libpq takes the last. */
    const char *keepalive = settings_get(address->settings, "KeepaliveTime|D1|KeepaliveInterval|D2")
                                ? ""
                                : arena_printf(arena, "keepalives_idle=%d keepalives_interval=%d keepalives_count=%d",
                                               KEEPALIVE_IDLE_SECONDS, KEEPALIVE_INTERVAL_SECONDS, KEEPALIVE_PROBES);
    set_encoded(address, LIBPQ_KEYS,
                arena_printf(arena, "connect_timeout=%s tcp_user_timeout=%d %s %s application_name=batchfix",
                             CONNECT_TIMEOUT, UNACKNOWLEDGED_MILLISECONDS, keepalive, options));
    const char *start = own_text(address, START_KEYS);
    set_encoded(address, START_KEYS,
                arena_printf(arena, "%s%sset client_encoding to 'UTF8'", start, *start ? ";" : ""));
    redact_register(own_text(address, PASSWORD_KEYS));
    return true;
}

static void set_password(Address *address, const char *password)
{
    set_encoded(address, PASSWORD_KEYS, password);
}

const Driver postgresql_driver = {
    .name = "PostgreSQL",
    .libraries = {"psqlodbca", "psqlodbc"},
    .packages = "odbc-postgresql (Debian, Ubuntu) or postgresql-odbc (RHEL, Fedora)",
    .apply_url = apply_url,
    .make_safe = make_safe,
    .set_password = set_password,
};
