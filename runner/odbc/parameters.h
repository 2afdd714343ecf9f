/* Values as ODBC parameters. Private to odbc/. */
#pragma once

#include "odbc/handle.h"

/* Appends the `?` for `value`, with the cast that gives it its kind where the driver would send plain text. */
void parameters_append_marker(const Db *db, GString *sql, const Value *value);

/* Binds `rows` rows of `width` values. In each column, all that are not NULL must be of one kind. The buffers live in
 * `arena`. A value that the database would garble is ERROR_DATA. */
bool parameters_bind(Db *db, SQLHSTMT statement, Arena *arena, const Value *values, size_t width, size_t rows,
                     Error **error);
bool parameters_bind_untouched(Db *db, SQLHSTMT statement, Arena *arena, const Value *texts, size_t count,
                               Error **error);
