/* Answers that are too long to hold, and the shape of an answer without its rows. */
#pragma once

#include "odbc/db.h"

/* Returning false ends the stream, which then returns false too, with whatever error the sink set. */
typedef bool (*DbSink)(const Rows *chunk, void *context, Error **error);

/* Hands the rows of every result of `sql`, which has no bind tokens, to `sink`: in chunks, with nameless columns, and
 * each cell as text. All drivers but SQLite's still hold each result whole. */
bool db_stream(Db *db, const char *sql, DbSink sink, void *context, Error **error);

/* The same for the one result of a query that may have bind tokens, with cells as db_query gives them. */
bool db_stream_values(Db *db, const char *sql, DbSink sink, void *context, Error **error);

enum {
    DESCRIBED_NAME,
    DESCRIBED_TYPE,     /* the database's name for it, without modifiers */
    DESCRIBED_SIZE,     /* ODBC's column size */
    DESCRIBED_SCALE,    /* ODBC's decimal digits */
    DESCRIBED_UNSIGNED, /* 1 or 0 */
};

/* Prepares `sql`, which has no bind tokens, and gives one row for each column of its result. */
Rows *db_describe(Db *db, const char *sql, Error **error);
/* The same by running it, so it may have bind tokens. */
Rows *db_describe_by_running(Db *db, const char *sql, Error **error);
