/* Queries' columns and rows, for MariaDB's Codec. */
#pragma once

#include "sql/codec.h"

/* Ends each cell of a packed row, and stands for NULL in one. UTF-8 has neither byte. */
#define PACKED_SEPARATOR "CAST(X'FF' AS BINARY)"
#define PACKED_NULL "CAST(X'FE' AS BINARY)"

/* SQL for `expression` where the server's own text for it would not do: for bits and instants. */
const char *mariadb_printed(Arena *arena, const Column *column, const char *expression);
/* SQL for `expression` in a form that keeps all of its value, depends on no setting, and passes the driver unchanged.
 */
const char *mariadb_exact(Arena *arena, const Column *column, const char *expression);

/* Adds a cell of that form. In a packed row, bytes are in hex digits. */
void mariadb_add_cell(Receiver *receiver, const Column *column, const Value *cell, bool packed);
/* A DbSink whose context is a Receiver. */
bool mariadb_add_rows(const Rows *rows, void *context, Error **error);

/* `query` without bind tokens: a compound statement takes no parameters, and a prepared one knows no types for them. */
const char *mariadb_inline(Arena *arena, const char *query);
/* A WITH clause that calls `query` batchfix_query, and its columns c1, c2 and so on. */
const char *mariadb_with(Arena *arena, const char *query, const GPtrArray *columns);
/* What follows the query once it stands in that clause, to give its order again; NULL if that cannot be done. An inner
 * query's own order is lost when its rows spill to disk. */
const char *mariadb_outer_order(Session *session, Arena *arena, const char *query, const GPtrArray *columns);
/* What the driver tells of an inlined query: types that hold its values, but no collations or labels. */
GPtrArray *mariadb_describe_roughly(Session *session, Arena *arena, const char *query, Error **error);

GPtrArray *mariadb_describe(Session *session, Arena *arena, const char *query, Error **error);
bool mariadb_read(Session *session, Arena *arena, const Selection *selection, Receiver *receiver, Error **error);
bool mariadb_stream(Session *session, Arena *arena, const char *query, Receiver *receiver, Error **error);
