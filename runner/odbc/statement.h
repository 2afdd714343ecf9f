/* Statement handles. Private to odbc/. */
#pragma once

#include "odbc/handle.h"

/* It lives in `arena`. */
SQLHSTMT statement_new(Db *db, Arena *arena, Error **error);
/* The same with the values of `sql`'s tokens bound to it. `*bound` is the text to execute. */
SQLHSTMT statement_bind(Db *db, Arena *arena, const char *sql, bool wants_rows, const char **bound, Error **error);
/* Tells db_cancel what the server is working on, or NULL. Returns whether it has struck since the last call. */
bool statement_set_running(Db *db, SQLHSTMT statement);
