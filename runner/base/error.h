/* Errors that keep their class, so that a caller can choose between retrying, isolating a key and stopping. */
#pragma once

#include <glib.h>

typedef enum {
    ERROR_FATAL,      /* cannot go on: a wrong password, a missing driver, a full disk, a fault of our own */
    ERROR_REFUSED,    /* bad usage, plan or input; nothing was changed */
    ERROR_CHECK,      /* `expect`, a validation or an audit failed */
    ERROR_CONTENTION, /* deadlock, serialisation failure, lock timeout: the same work may succeed later */
    ERROR_CONNECTION, /* the server is unreachable, restarting or read-only, or the connection was lost */
    ERROR_DATA,       /* a constraint, a conversion, or an error that a procedure raised */
    ERROR_STATEMENT,  /* the statement can never work: syntax, privilege, a missing object */
    ERROR_IN_DOUBT,   /* the user's SQL committed on its own */
    ERROR_STOPPED,    /* a signal, `stop`, or a "no" at the confirmation */
} ErrorClass;

typedef struct {
    ErrorClass class;
    char sqlstate[6]; /* empty unless a database reported the error */
    int native;       /* the database's own code, or 0 */
    char *message;    /* one line in lower case that names the object and the cause */
    char *detail;     /* NULL, or further lines */
    char *hint;       /* NULL, or what to do, as a sentence */
} Error;

/* Each of these returns false, so that a failure reads `return error_set(...)`, and does nothing if `error` is NULL. */
bool error_set(Error **error, ErrorClass class, const char *format, ...) G_GNUC_PRINTF(3, 4);
bool error_detail(Error **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool error_hint(Error **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Puts "<prefix>: " before the message. */
bool error_prefix(Error **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Turns a statement or data error into a refusal: for faults of a plan that are found before any change. */
bool error_refuse(Error **error);
/* Hands `*source` over to the caller's `error`. */
bool error_move(Error **error, Error **source);

bool error_is(const Error *error, ErrorClass class);
void error_clear(Error **error);
void error_free(Error *error);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Error, error_free)
