/* Queries' columns and rows, for MariaDB's Codec. */
#pragma once

#include "sql/codec.h"

/* Ends each cell of a packed row, and stands for NULL in one. UTF-8 has neither byte. */
#define PACKED_SEPARATOR "CAST(X'FF' AS BINARY)"
#define PACKED_NULL "CAST(X'FE' AS BINARY)"

/* SQL for `expression` in a form that keeps all of its value, depends on no setting, and passes the driver unchanged.
 */
const char *mariadb_exact(Arena *arena, const Column *column, const char *expression);

GPtrArray *mariadb_describe(Session *session, Arena *arena, const char *query, Error **error);
bool mariadb_read(Session *session, Arena *arena, const Selection *selection, Receiver *receiver, Error **error);
bool mariadb_stream(Session *session, Arena *arena, const char *query, Receiver *receiver, Error **error);
