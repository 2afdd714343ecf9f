/* The parts of a server's URL. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

typedef enum {
    TLS_DISABLE,
    TLS_ALLOW,
    TLS_PREFER,
    TLS_REQUIRE,
    TLS_VERIFY_CA,
    TLS_VERIFY_FULL,
} TlsMode;

/* Each is decoded, and NULL if it is absent. */
typedef struct {
    const char *display; /* the URL without its password */
    const char *user;
    const char *password;
    const char *host;
    const char *socket; /* PostgreSQL's folder, or MariaDB's file */
    const char *port;
    const char *database;
    const char *connect_timeout;
    const char *sslmode;
    const char *sslrootcert;
    const char *sslcert;
    const char *sslkey;
} Url;

/* No message repeats `text`. */
Url *url_parse(Arena *arena, const char *text, Error **error);

/* What the URL asks for. Else full verification, except that this machine gets `local` if no authority is named. */
TlsMode url_tls_mode(const Url *url, TlsMode local);
const char *url_tls_name(TlsMode mode);
