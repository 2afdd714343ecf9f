/* Queries' columns and rows, for MariaDB's Codec. */
#pragma once

#include "sql/codec.h"

/* Ends each cell of a packed row, and stands for NULL in one. UTF-8 has neither byte. */
#define PACKED_SEPARATOR "X'FF'"
#define PACKED_NULL "X'FE'"

/* SQL for `expression` as bytes that keep all of its value and depend on no setting. */
const char *mariadb_exact(Arena *arena, const Column *column, const char *expression);

GPtrArray *mariadb_describe(Session *session, Arena *arena, const char *query, Error **error);
bool mariadb_read(Session *session, Arena *arena, const Selection *selection, Receiver *receiver, Error **error);
bool mariadb_stream(Session *session, Arena *arena, const char *query, Receiver *receiver, Error **error);
