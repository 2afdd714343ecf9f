/* One ODBC connection, used by one thread at a time. It hides the drivers' habits: a call that returns true did
 * succeed, through all of its results, and an error has the class that decides the response to it.
 *
 * The driver is left in autocommit mode. Transactions are SQL, sent by sql/session.h. */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "base/rows.h"
#include "odbc/address.h"

typedef enum {
    DB_SQLITE,
    DB_POSTGRESQL,
    DB_MARIADB,
    DB_MYSQL,
    DB_OTHER,
} DbProduct;

typedef struct Db Db;

/* Says which of driver, network, TLS, login or database failed, and what to do. ERROR_CONNECTION where trying again can
 * help (the network, a server that is starting or full), else ERROR_FATAL. */
Db *db_connect(const Address *address, Error **error);
void db_close(Db *db);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Db, db_close)

DbProduct db_product(const Db *db);

/* `sql` has no comments and may hold tokens of odbc/bind.h. On PostgreSQL it may be several statements, in one round
 * trip. `changed`, unless NULL, gets the number of rows that the last statement matched, or -1 if it has no count. */
bool db_exec(Db *db, const char *sql, int64_t *changed, Error **error);

/* The rows of the last statement that has any, as the driver gives them: sql/transfer.h reads users' values exactly. */
Rows *db_query(Db *db, const char *sql, Error **error);

/* Runs `sql` once for each row of `arguments`, in order, stopping at the first error. Its parameters are plain `?`. */
bool db_exec_each(Db *db, const char *sql, const Rows *arguments, Error **error);
/* PostgreSQL, inside a transaction: each ? is a bytea with the bytes of one of `texts`. Quick for long ones. */
bool db_exec_untouched(Db *db, const char *sql, const Value *texts, size_t count, Error **error);

/* Asks the server to abandon the statement that another thread is running on `db`, where that is safe (not on
 * SQLite); it then fails with ERROR_STOPPED. db_close waits for a call that has begun, but none may begin after it. */
void db_cancel(Db *db);
/* The same for each statement of this process that began before `moment`, by the monotonic clock. */
void db_cancel_all(int64_t moment);
