/* A connection that knows its dialect and its transaction. Everything above this layer reaches a database through one.
 */
#pragma once

#include "base/arena.h"
#include "odbc/bind.h"
#include "odbc/db.h"

typedef struct Dialect Dialect;
typedef struct Session Session;

typedef enum {
    SESSION_WRITER,
    SESSION_READER, /* the server refuses its writes */
} SessionAccess;

/* Flags. Every transaction is READ COMMITTED unless it is a snapshot. */
typedef enum {
    TRANSACTION_PLAIN = 0,
    TRANSACTION_BATCH = 1 << 0,    /* gives way to locks, and the server ends it if this host goes silent */
    TRANSACTION_KEYED = 1 << 1,    /* every join in it is a look-up by key, whatever the statistics say */
    TRANSACTION_GUARDED = 1 << 2,  /* the server refuses a COMMIT from inside it, if session_can_guard() */
    TRANSACTION_SNAPSHOT = 1 << 3, /* reads only, and sees one state throughout */
    TRANSACTION_LEDGER = 1 << 4,   /* waits for locks, and the server ends it if this host goes silent */
} TransactionMode;

/* `address` must outlive the session. */
Session *session_open(const Address *address, SessionAccess access, Error **error);
/* Another connection with the same set-up; to another node of the cluster unless `address` is NULL. */
Session *session_clone(const Session *session, const Address *address, SessionAccess access, Error **error);
/* The same without a connection, until session_reconnect gives it one. */
Session *session_like(const Session *session, SessionAccess access);
/* Replaces the connection, keeping the set-up. `address` is as above. After a failure only this and close may be
 * called. */
bool session_reconnect(Session *session, const Address *address, Error **error);
void session_close(Session *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Session, session_close)

/* Applies a plan's `session` statements to all that follows. */
bool session_set_up(Session *session, const GPtrArray *statements, Error **error);

const Dialect *session_dialect(const Session *session);
const Address *session_address(const Session *session);
Db *session_db(const Session *session);
bool session_can_guard(const Session *session);

bool session_begin(Session *session, TransactionMode mode, Error **error);
/* Fails if any statement of the transaction did. Either way the transaction is over. */
bool session_commit(Session *session, Error **error);
/* Does nothing outside a transaction. */
void session_rollback(Session *session);
/* Rolls back to a savepoint, after which the transaction may go on to commit. False if the savepoint is gone. */
bool session_return_to(Session *session, const char *savepoint);
/* Commits if `succeeded`, else rolls back and returns false. */
bool session_finish(Session *session, bool succeeded, Error **error);
bool session_in_transaction(const Session *session);
/* Sends `statement` with the transaction's next one where the database allows that, else at once. */
bool session_send_later(Session *session, const char *statement, Error **error);

/* Statements, composed as by printf. Outside a transaction, one that meets contention is tried again for a while.
 * Only SQL goes in as `%s`: names are quoted first, and values bound (odbc/bind.h).
 */
bool session_exec(Session *session, Error **error, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Also gives the number of rows matched. */
bool session_change(Session *session, int64_t *changed, Error **error, const char *format, ...) G_GNUC_PRINTF(4, 5);
Rows *session_query(Session *session, Error **error, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* The first cell as a number; 0 for NULL or no row. */
bool session_int(Session *session, int64_t *value, Error **error, const char *format, ...) G_GNUC_PRINTF(4, 5);

/* A name, quoted. */
const char *session_quote(const Session *session, Arena *arena, const char *name);
/* `schema.name`, quoted; `schema` may be NULL. */
const char *session_qualify(const Session *session, Arena *arena, const char *schema, const char *name);
