/* What each ODBC driver must be told, and how. Private to odbc/. */
#pragma once

#include "odbc/address.h"
#include "odbc/settings.h"
#include "odbc/url.h"

#define PASSWORD_KEYS "PWD|Password"
#define CONNECT_TIMEOUT "10"

/* TCP probes notice a silent network after about 25 s, however long a statement takes. */
constexpr int KEEPALIVE_IDLE_SECONDS = 10;
constexpr int KEEPALIVE_INTERVAL_SECONDS = 5;
constexpr int KEEPALIVE_PROBES = 3;
constexpr int UNACKNOWLEDGED_MILLISECONDS = 25000;

typedef struct {
    const char *name;
    const char *libraries[3]; /* how their files' names start, the best first */
    const char *packages;
    /* NULL for a driver without servers. */
    bool (*apply_url)(Address *address, Url *url, Error **error);
    /* Overrides what would break a promise, whatever form the address had. */
    bool (*make_safe)(Address *address, Error **error);
    /* NULL for a driver without logins. */
    void (*set_password)(Address *address, const char *password);
} Driver;

extern const Driver sqlite_driver, postgresql_driver, mariadb_driver;

struct Address {
    Arena *arena;
    const Driver *driver; /* NULL for one that batchfix does not know */
    Settings *settings;
    const char *display;
    const char *password_variable;
    bool is_url;
    bool is_generic;
    bool lacks_driver;
    bool has_password;
    bool needs_encryption; /* and the driver would go on without it */
};

bool driver_set_sqlite_file(Address *address, const char *path, Error **error);
