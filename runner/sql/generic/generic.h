/* What the files of the generic dialect share. */
#pragma once

#include "sql/codec.h"
#include "sql/dialect.h"
#include "sql/introspection.h"

extern const Codec generic_codec;
extern const Introspection generic_introspection, generic_schemaless_introspection;

/* A column of a type as ODBC reports it: the database's name for it, its size, and its decimal digits. */
Column *generic_column(Arena *arena, const char *name, const char *type, int64_t size, int64_t digits);
/* Parses a type as SQL writes it. Its family is TYPE_OTHER unless it is a standard one or a usual synonym. */
Column *generic_declared(Arena *arena, const char *name, const char *type);
const char *generic_operand(Arena *arena, const Column *column, const Value *value);

/* For a database that has a dialect of its own; on any other, these change nothing. */

/* What that dialect's `locate` gives, or no row. */
Rows *forced_locate(Session *session, Arena *arena, TableName table, Error **error);
/* Corrects the family of a type that only has a standard one's name. Returns `column`. */
Column *forced_classify(const Session *session, Column *column);
/* Adds the collations and automatic updates that the standard's catalog does not show. */
bool forced_refine_columns(Session *session, Arena *arena, TableName table, GPtrArray *columns, Error **error);
bool forced_may_hide_children(const Session *session);
/* SQL for `value` in a form that the driver passes on unaltered; mostly `value` itself. */
const char *forced_exact(const Session *session, Arena *arena, const Column *column, const char *value);
