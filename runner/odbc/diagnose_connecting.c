/* libpq reports every failure to connect under one SQLSTATE, so its words have to tell them apart. */
#include <string.h>

#include "odbc/diagnose.h"
#include "odbc/driver.h"

typedef enum {
    STEP_DRIVER,
    STEP_NETWORK,
    STEP_BUSY,
    STEP_TLS,
    STEP_PASSWORD,
    STEP_LOGIN,
    STEP_DATABASE,
    STEP_OTHER,
} Step;

static const struct {
    const char *pattern;
    Step step;
} signs[] = {
    {"can't open lib|data source name not found", STEP_DRIVER},
    {"is starting up|is shutting down|in recovery mode|not (yet |currently )?accepting connections|too many "
     "(clients|connections)|connection slots|no more connections|max_user_connections|WSREP has not",
     STEP_BUSY},
    {"password authentication failed|no password supplied|SASL authentication failed", STEP_PASSWORD},
    {"database \".*\" does not exist|no such database|unknown database|permission denied for database|to database '",
     STEP_DATABASE},
    {"access denied for user", STEP_PASSWORD},
    {"pg_hba.conf|role \".*\" (does not exist|is not permitted)|authentication failed|is not allowed to connect|"
     "account is locked|is blocked because",
     STEP_LOGIN},
    {"SYSCALL|unexpected eof|reset by peer|broken pipe|timed out", STEP_NETWORK},
    {"\\b(SSL|TLS)\\b|certificate|private key|insecure transport", STEP_TLS},
    {"could not translate host|unknown (MySQL )?server host|can't connect to|lost connection|gone away|refused|"
     "timeout|unreachable|no route|closed the connection|no such file|could not connect",
     STEP_NETWORK},
};

static Step step_of(const Address *address, const Error *error)
{
    /* A host, a user or a file may be called anything, "tls" included. */
    g_autoptr(GRegex) names = g_regex_new("(?<=[ @])([\"']).*?\\1", 0, 0, nullptr);
    g_autofree char *words = g_regex_replace(names, error->message, -1, 0, "\\1\\1", 0, nullptr);
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++) {
        if (g_regex_match_simple(signs[i].pattern, words, G_REGEX_CASELESS, 0))
            return signs[i].step;
    }
    if (address->driver == &sqlite_driver)
        return error->class == ERROR_CONTENTION ? STEP_BUSY : STEP_DATABASE;
    if (g_str_equal(error->sqlstate, "28000"))
        return STEP_PASSWORD;
    /* A server that speaks another language ends up here, and may only be restarting. */
    const bool misconfigured = strstr(error->message, "invalid ") || strstr(error->message, "pqopt");
    return error->class == ERROR_CONNECTION && !misconfigured ? STEP_NETWORK : STEP_OTHER;
}

/* libpq repeats the address, and the whole story for each way that it tried. */
static void shorten(Error *error)
{
    g_autoptr(GRegex) noise = g_regex_new("^.*connection to server .*? failed: (FATAL: +)?| Is the server running.*| "
                                          "This probably means.*|fe_sendauth: ",
                                          0, 0, nullptr);
    g_autofree char *whole = error->message;
    error->message = g_regex_replace_literal(noise, whole, -1, 0, "", 0, nullptr);
}

static void explain_database(const Address *address, Error **error)
{
    error_prefix(error, "cannot open the database %s", address->display);
    if (address->driver == &sqlite_driver)
        error_hint(error, "Check that the file exists, is a SQLite database and may be read. batchfix creates none.");
    else
        error_hint(error, "Check the database's name, and that this login may use it.");
}

static void explain_tls(const Address *address, Error **error)
{
    const bool is_absent = g_regex_match_simple("not (offer TLS|support (SSL|it))", (*error)->message, 0, 0);
    error_prefix(error, "cannot set up TLS with %s", address->display);
    if (address->is_url && is_absent)
        error_hint(error, "Turn TLS on in the server, or connect without encryption: ?sslmode=disable.");
    else if (address->is_url)
        error_hint(error, "Use the host name that the server's certificate has, and name its authority with "
                          "?sslrootcert=FILE. ?sslmode=require skips the check, and ?sslmode=disable all encryption.");
    else
        error_hint(error, "Check the TLS attributes of the DSN or connection string.");
}

static void explain_password(const Address *address, Error **error)
{
    const bool is_postgresql = address->driver == &postgresql_driver;
    g_strlcpy((*error)->sqlstate, is_postgresql ? "28P01" : "28000", sizeof(*error)->sqlstate);
    error_prefix(error, "cannot log in to %s", address->display);
    error_hint(error, "Check the user name, and give the %spassword in %s or %s.",
               address->has_password ? "right " : "", address->password_variable,
               is_postgresql ? "~/.pgpass" : "~/.my.cnf");
    const char *password = settings_get(address->settings, PASSWORD_KEYS);
    if (address->driver == &mariadb_driver && password && (*password == ' ' || g_str_has_suffix(password, " ")))
        error_hint(error, "MariaDB's ODBC driver drops a blank at either end of a password. Choose one without.");
}

bool diagnose_connecting(const Address *address, Error **error)
{
    const Step step = address->lacks_driver ? STEP_DRIVER : step_of(address, *error);
    (*error)->class = step == STEP_NETWORK || step == STEP_BUSY ? ERROR_CONNECTION : ERROR_FATAL;
    shorten(*error);
    switch (step) {
    case STEP_DRIVER:
        error_prefix(error, "cannot load the ODBC driver for %s", address->display);
        if (address->driver)
            return error_hint(error, "Install the package %s.", address->driver->packages);
        return error_hint(error, "Install the driver, or name one that \"odbcinst -q -d\" lists.");
    case STEP_NETWORK:
        error_prefix(error, "cannot reach %s", address->display);
        return error_hint(error, "Check the host and port, that the server is running, and the network in between.");
    case STEP_BUSY:
        error_prefix(error, "%s takes no connection now", address->display);
        return error_hint(error, "Try again shortly, or with fewer threads.");
    case STEP_TLS:
        explain_tls(address, error);
        return false;
    case STEP_PASSWORD:
        explain_password(address, error);
        return false;
    case STEP_LOGIN:
        error_prefix(error, "cannot log in to %s", address->display);
        return error_hint(error, "Check the user name, and that the server admits it from this host.");
    case STEP_DATABASE:
        explain_database(address, error);
        return false;
    default:
        return error_prefix(error, "cannot connect to %s", address->display);
    }
}
