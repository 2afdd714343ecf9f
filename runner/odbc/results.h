/* Reading what a statement returned. Private to odbc/. */
#pragma once

#include "odbc/handle.h"
#include "odbc/stream.h"

/* Goes through every result of an executed statement, since an error may wait behind any of them. Unless NULL, `rows`
 * gets the last result that has columns (and stays NULL if none has), and `count` the last result's count or -1. */
bool results_read(Db *db, SQLHSTMT statement, Rows **rows, int64_t *count, Error **error);

/* Hands the rows of the current result to `sink`, in chunks of about `chunk_bytes`. */
bool results_stream(Db *db, SQLHSTMT statement, size_t chunk_bytes, DbSink sink, void *context, Error **error);

/* Reads all of one cell of the current row into `cell`. */
bool results_read_cell(Db *db, SQLHSTMT statement, SQLUSMALLINT column, SQLSMALLINT c_type, GString *cell,
                       bool *is_null, Error **error);
