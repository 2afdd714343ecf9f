/* SQLite's declared types as Columns. */
#pragma once

#include "sql/column.h"
#include "sql/introspection.h"

/* `type` may be empty. */
Column *sqlite_column(Arena *arena, const char *name, const char *type);
/* The columns of a table or view, without their collations. */
GPtrArray *sqlite_columns(Session *session, Arena *arena, TableName table, Error **error);
/* One row with the name of the collation by which each of `columns` compares; no row if that cannot be told. */
Rows *sqlite_collations(Session *session, Arena *arena, TableName table, const GPtrArray *columns, Error **error);
void sqlite_collate(Arena *arena, Column *column, const char *collation);
