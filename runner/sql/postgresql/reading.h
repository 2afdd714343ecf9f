/* Queries' columns and rows, for PostgreSQL's Codec. */
#pragma once

#include "sql/codec.h"

GPtrArray *postgresql_describe(Session *session, Arena *arena, const char *query, Error **error);
bool postgresql_read(Session *session, Arena *arena, const Selection *selection, Receiver *receiver, Error **error);
bool postgresql_stream(Session *session, Arena *arena, const char *query, Receiver *receiver, Error **error);
