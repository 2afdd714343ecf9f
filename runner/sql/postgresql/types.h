/* PostgreSQL's types as Columns. */
#pragma once

#include "sql/column.h"
#include "sql/session.h"

/* Goes before a recursive catalog query, whose cost the planner overrates enough to compile it. */
#define WITHOUT_JIT "SET LOCAL jit = off; "

/* `type` is spelled as by format_type(). */
Column *postgresql_column(Arena *arena, const char *name, const char *type);
/* `attributes` is a query that gives, for each column: its position, name, type's oid, modifier and collation's oid,
 * and whether it is not null, has a default, is generated and is an identity. */
GPtrArray *postgresql_columns(Session *session, Arena *arena, const char *attributes, Error **error);
/* Gives a column of a built-in type the modifiers of `type`. */
void postgresql_modify(Arena *arena, Column *column, const char *type);
/* The type to cast to, which unlike one with a length neither cuts nor rounds. */
const char *postgresql_bare_type(Arena *arena, const Column *column);
