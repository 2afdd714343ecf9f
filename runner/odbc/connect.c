/* Opening and closing a connection, and interrupting it from outside. */
#include <inttypes.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include "odbc/diagnose.h"
#include "odbc/driver.h"

#define SERVER_IDENTITY "CONCAT(@@hostname, ':', @@port, ':', @@server_id)"

/* A signal is meant for the whole process, so it must find every connection. */
static GList *listed;
static pthread_mutex_t listed_lock = PTHREAD_MUTEX_INITIALIZER;

static void set_listed(Db *db, bool is_listed)
{
    pthread_mutex_lock(&listed_lock);
    listed = is_listed ? g_list_prepend(listed, db) : g_list_remove(listed, db);
    db->is_listed = is_listed;
    pthread_mutex_unlock(&listed_lock);
}

static DbProduct expected_product(const Driver *driver)
{
    if (driver == &sqlite_driver)
        return DB_SQLITE;
    if (driver == &postgresql_driver)
        return DB_POSTGRESQL;
    return driver == &mariadb_driver ? DB_MARIADB : DB_OTHER;
}

static Db *open_connection(DbProduct product, const char *connection_string, Error **error)
{
    g_autoptr(Db) db = g_new0(Db, 1);
    pthread_mutex_init(&db->lock, nullptr);
    db->product = product;
    db->connection_string = g_strdup(connection_string);
    if (!SQL_SUCCEEDED(SQLAllocHandle(SQL_HANDLE_ENV, SQL_NULL_HANDLE, &db->environment)) ||
        !SQL_SUCCEEDED(SQLSetEnvAttr(db->environment, SQL_ATTR_ODBC_VERSION, (SQLPOINTER)SQL_OV_ODBC3, 0)) ||
        !SQL_SUCCEEDED(SQLAllocHandle(SQL_HANDLE_DBC, db->environment, &db->connection))) {
        error_set(error, ERROR_FATAL, "the ODBC driver manager does not start");
        return nullptr;
    }
    db->connected = SQL_SUCCEEDED(SQLDriverConnect(db->connection, nullptr, (SQLCHAR *)db->connection_string, SQL_NTS,
                                                   nullptr, 0, nullptr, SQL_DRIVER_NOPROMPT));
    if (db->connected)
        return g_steal_pointer(&db);
    Error *failure = diagnose_read(product, SQL_HANDLE_DBC, db->connection);
    error_move(error, &failure);
    return nullptr;
}

static void set_tcp_option(int socket, int option, int value)
{
    setsockopt(socket, IPPROTO_TCP, option, &value, sizeof value);
}

/* MariaDB's client library asks for keepalives but leaves them at the system's two hours, and ODBC does not show the
 * socket. So every socket of the process that asked for them is hastened. */
static void hasten_keepalives(void)
{
    g_autoptr(GDir) descriptors = g_dir_open("/dev/fd", 0, nullptr);
    for (const char *name; descriptors && (name = g_dir_read_name(descriptors));) {
        const int socket = (int)g_ascii_strtoll(name, nullptr, 10);
        int asked = 0;
        socklen_t size = sizeof asked;
        if (getsockopt(socket, SOL_SOCKET, SO_KEEPALIVE, &asked, &size) != 0 || !asked)
            continue;
        set_tcp_option(socket, TCP_KEEPIDLE, KEEPALIVE_IDLE_SECONDS);
        set_tcp_option(socket, TCP_KEEPINTVL, KEEPALIVE_INTERVAL_SECONDS);
        set_tcp_option(socket, TCP_KEEPCNT, KEEPALIVE_PROBES);
        set_tcp_option(socket, TCP_USER_TIMEOUT, UNACKNOWLEDGED_MILLISECONDS);
    }
}

static bool check_encryption(Db *db, Error **error)
{
    g_autoptr(Rows) cipher = db_query(db, "SHOW SESSION STATUS LIKE 'Ssl_cipher'", error);
    return cipher && ((rows_count(cipher) && rows_value(cipher, 0, 1)->length) ||
                      error_set(error, ERROR_FATAL, "the server does not offer TLS"));
}

static bool greet_mysql(Db *db, const Address *address, Error **error)
{
    hasten_keepalives();
    if (address->needs_encryption && !check_encryption(db, error))
        return false;
    g_autoptr(Rows) server = db_query(db, "SELECT CONNECTION_ID(), " SERVER_IDENTITY ", VERSION()", error);
    if (!server)
        return false;
    db->session_id = rows_int(server, 0, 0);
    db->server_identity = g_strdup(rows_text(server, 0, 1));
    db->product = strstr(rows_text(server, 0, 2), "MariaDB") ? DB_MARIADB : DB_MYSQL;
    return true;
}

/* SQLite opens any file, and looks inside only when it must. */
static bool greet_sqlite(Db *db, Error **error)
{
    g_autoptr(Error) failure = nullptr;
    return db_exec(db, "PRAGMA schema_version", nullptr, &failure) || failure->class == ERROR_CONTENTION ||
           error_move(error, &failure);
}

/* These servers let an assignment see those before it, and may cut a value that is too long. */
static bool follow_the_standard(Db *db, Error **error)
{
    if (db->product == DB_MYSQL) {
        error_set(error, ERROR_REFUSED,
                  "the generic dialect is not safe on MySQL, whose UPDATE departs from the standard");
        return error_hint(error, "Leave --dialect out.");
    }
    return db->product != DB_MARIADB ||
           db_exec(
               db,
               "SET sql_mode = CONCAT(@@sql_mode, ',SIMULTANEOUS_ASSIGNMENT,STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO')",
               nullptr, error);
}

static Db *connect_and_greet(const Address *address, Error **error)
{
    if (address->lacks_driver) {
        error_set(error, ERROR_FATAL, "odbcinst.ini lists no %s driver", address->driver->name);
        return nullptr;
    }
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Db) db =
        open_connection(expected_product(address->driver), settings_text(address->settings, arena), error);
    if (!db || (db_speaks_mysql(db) && !greet_mysql(db, address, error)) ||
        (db->product == DB_SQLITE && !greet_sqlite(db, error)))
        return nullptr;
    db->is_generic = address->is_generic;
    return !db->is_generic || follow_the_standard(db, error) ? g_steal_pointer(&db) : nullptr;
}

Db *db_connect(const Address *address, Error **error)
{
    Error *failure = nullptr;
    Db *db = connect_and_greet(address, &failure);
    if (!db) {
        diagnose_connecting(address, &failure);
        error_move(error, &failure);
        return nullptr;
    }
    set_listed(db, true);
    return db;
}

void db_close(Db *db)
{
    if (!db)
        return;
    if (db->is_listed)
        set_listed(db, false);
    pthread_mutex_lock(&db->lock); /* waits for a db_cancel that is under way */
    pthread_mutex_unlock(&db->lock);
    if (db->connected)
        SQLDisconnect(db->connection);
    if (db->connection)
        SQLFreeHandle(SQL_HANDLE_DBC, db->connection);
    if (db->environment)
        SQLFreeHandle(SQL_HANDLE_ENV, db->environment);
    pthread_mutex_destroy(&db->lock);
    g_free(db->connection_string);
    g_free(db->server_identity);
    g_free(db);
}

DbProduct db_product(const Db *db)
{
    return db->is_generic ? DB_OTHER : db->product;
}

/* The driver's own SQLCancel would log in without TLS. A load balancer may lead to another server, where the same
 * number is someone else's session. */
static void kill_query(const Db *db)
{
    g_autoptr(Db) other = open_connection(db->product, db->connection_string, nullptr);
    g_autoptr(Rows) server = other ? db_query(other, "SELECT " SERVER_IDENTITY, nullptr) : nullptr;
    g_autofree char *kill = g_strdup_printf("KILL QUERY %" PRId64, db->session_id);
    if (server && g_strcmp0(rows_text(server, 0, 0), db->server_identity) == 0)
        db_exec(other, kill, nullptr, nullptr);
}

/* The lock keeps the statement from ending meanwhile, so that no later one is hit. sqliteodbc is left alone: its
 * SQLCancel frees memory that the other thread is using. */
static void cancel_if_older(Db *db, int64_t moment)
{
    pthread_mutex_lock(&db->lock);
    if (db->running && db->running_since < moment && db->product != DB_SQLITE) {
        db->cancelled = true;
        if (db_speaks_mysql(db))
            kill_query(db);
        else
            SQLCancel(db->running);
    }
    pthread_mutex_unlock(&db->lock);
}

void db_cancel(Db *db)
{
    cancel_if_older(db, INT64_MAX);
}

void db_cancel_all(int64_t moment)
{
    pthread_mutex_lock(&listed_lock);
    for (const GList *item = listed; item; item = item->next)
        cancel_if_older(item->data, moment);
    pthread_mutex_unlock(&listed_lock);
}
