/* The inside of a connection. Private to odbc/. */
#pragma once

#include <pthread.h>
#include <sql.h>
#include <sqlext.h>

#include "base/arena.h"
#include "odbc/db.h"

#define CONNECTION_LOST "the connection to the database is lost"

struct Db {
    SQLHENV environment;
    SQLHDBC connection;
    bool connected;
    DbProduct product;
    bool is_generic; /* the layers above are not to know the product */
    bool is_lost;    /* in an unknown state, so that nothing more may be sent */

    /* For MariaDB's KILL QUERY, which takes a second connection. */
    char *connection_string;
    char *server_identity;
    int64_t session_id;

    bool is_listed; /* for db_cancel_all */

    pthread_mutex_t lock; /* guards the three below */
    SQLHSTMT running;     /* while the server works on it */
    int64_t running_since;
    bool cancelled;
};

static inline bool db_speaks_mysql(const Db *db)
{
    return db->product == DB_MARIADB || db->product == DB_MYSQL;
}
