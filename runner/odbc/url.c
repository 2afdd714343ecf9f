#include "odbc/url.h"

#include <string.h>

#include "base/text.h"

static const char *const tls_names[] = {"disable", "allow", "prefer", "require", "verify-ca", "verify-full", nullptr};

const char *url_tls_name(TlsMode mode)
{
    return tls_names[mode];
}

TlsMode url_tls_mode(const Url *url, TlsMode local)
{
    static const char *const this_machine[] = {"localhost", "127.0.0.1", "::1", nullptr};
    for (int mode = 0; url->sslmode && tls_names[mode]; mode++) {
        if (g_str_equal(url->sslmode, tls_names[mode]))
            return (TlsMode)mode;
    }
    if (url->socket || !url->host)
        return local;
    return g_strv_contains(this_machine, url->host) && !url->sslrootcert ? local : TLS_VERIFY_FULL;
}

static bool refuse_form(Error **error)
{
    error_set(error, ERROR_REFUSED, "the database's URL is not of the form scheme://user:password@host:port/database");
    return error_hint(error, "Inside a part, write %%40 for @, %%2F for /, %%3F for ?, %%23 for # and %%25 for %%. "
                             "A password needs none of that in BATCHFIX_PASSWORD.");
}

static bool decode(Arena *arena, const char *encoded, const char **part)
{
    if (!encoded || !*encoded)
        return true;
    *part = arena_keep(arena, g_uri_unescape_string(encoded, nullptr), g_free);
    return *part != nullptr;
}

static bool set_option(Arena *arena, Url *url, const char *name, const char *value, Error **error)
{
    const struct {
        const char *name;
        const char **part;
    } options[] = {
        {"sslmode", &url->sslmode}, {"sslrootcert", &url->sslrootcert},
        {"sslcert", &url->sslcert}, {"sslkey", &url->sslkey},
        {"host", &url->host},       {"port", &url->port},
        {"socket", &url->socket},   {"connect_timeout", &url->connect_timeout},
    };
    GPtrArray *names = arena_list(arena);
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        g_ptr_array_add(names, (char *)options[i].name);
        if (!g_str_equal(name, options[i].name))
            continue;
        if (!value || !*value)
            return error_set(error, ERROR_REFUSED, "the URL's option \"%s\" has no value", name);
        if (*options[i].part)
            return error_set(error, ERROR_REFUSED, "the URL gives \"%s\" twice", name);
        return decode(arena, value, options[i].part) || refuse_form(error);
    }
    error_set(error, ERROR_REFUSED, "the URL has an unknown option \"%s\"", text_line(arena, name, 40));
    error_hint(error, "The options are %s.", arena_join(arena, names, ", "));
    return text_suggest(error, name, names);
}

static bool set_options(Arena *arena, Url *url, const char *query, Error **error)
{
    g_auto(GStrv) options = g_strsplit(query ? query : "", "&", 0);
    for (char **option = options; *option; option++) {
        g_auto(GStrv) halves = g_strsplit(*option, "=", 2);
        if (halves[0] && !set_option(arena, url, halves[0], halves[1], error))
            return false;
    }
    return true;
}

static bool check_number(const char *name, const char *text, int most, Error **error)
{
    return !text || g_ascii_string_to_unsigned(text, 10, 1, (guint64)most, nullptr, nullptr) ||
           error_set(error, ERROR_REFUSED, "the URL's %s is not a number from 1 to %d", name, most);
}

static bool check_options(const Url *url, Error **error)
{
    if (url->sslmode && !g_strv_contains(tls_names, url->sslmode)) {
        error_set(error, ERROR_REFUSED, "the URL has an unknown sslmode \"%s\"", url->sslmode);
        return error_hint(error, "Use verify-full, verify-ca, require, prefer, allow or disable.");
    }
    if (url->socket && url->host && !g_str_equal(url->host, "localhost"))
        return error_set(error, ERROR_REFUSED, "the URL names both a host and a socket");
    return check_number("port", url->port, G_MAXUINT16, error) &&
           check_number("connect_timeout", url->connect_timeout, 3600, error);
}

/* An "@" anywhere but once before the host is probably part of a password, whose rest would be shown as a name. */
static bool has_stray_at_sign(const char *authority)
{
    const char *at = strchr(authority, '@');
    return at && (strchr(at + 1, '@') || at > authority + strcspn(authority, "/?#"));
}

static const char *without_password(Arena *arena, const char *text, const char *authority)
{
    const char *at = strchr(authority, '@'), *colon = strchr(authority, ':');
    return at && colon && colon < at ? arena_printf(arena, "%.*s%s", (int)(colon - text), text, at)
                                     : arena_copy(arena, text);
}

static bool split(Arena *arena, const char *text, Url *url, Error **error)
{
    g_autofree char *user = nullptr, *password = nullptr, *host = nullptr, *path = nullptr, *query = nullptr,
                    *fragment = nullptr;
    const char *authority = strstr(text, "://") + strlen("://");
    int port = -1;
    if (has_stray_at_sign(authority) ||
        !g_uri_split_with_user(text, G_URI_FLAGS_HAS_PASSWORD | G_URI_FLAGS_ENCODED | G_URI_FLAGS_NON_DNS, nullptr,
                               &user, &password, nullptr, &host, &port, &path, &query, &fragment, nullptr) ||
        fragment || !decode(arena, user, &url->user) || !decode(arena, password, &url->password) ||
        !decode(arena, path + (*path == '/'), &url->database))
        return refuse_form(error);
    if (host && g_hostname_is_ip_address(host))
        url->host = arena_copy(arena, host);
    else if (!decode(arena, host, &url->host))
        return refuse_form(error);
    url->port = port < 0 ? nullptr : arena_printf(arena, "%d", port);
    url->display = without_password(arena, text, authority);
    return set_options(arena, url, query, error);
}

Url *url_parse(Arena *arena, const char *text, Error **error)
{
    Url *url = arena_struct(arena, Url);
    if (!split(arena, text, url, error))
        return nullptr;
    if (url->host && url->host[0] == '/' && !url->socket)
        url->socket = g_steal_pointer(&url->host);
    return check_options(url, error) ? url : nullptr;
}
