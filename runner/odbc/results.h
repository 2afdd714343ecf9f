/* Reading what a statement returned. Private to odbc/. */
#pragma once

#include "odbc/handle.h"

/* Goes through every result of an executed statement, since an error may wait behind any of them. Unless NULL, `rows`
 * gets the last result that has columns (and stays NULL if none has), and `count` the last result's count or -1. */
bool results_read(Db *db, SQLHSTMT statement, Rows **rows, int64_t *count, Error **error);
