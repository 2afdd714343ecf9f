/* MariaDB's and MySQL's types as Columns. */
#pragma once

#include "sql/column.h"
#include "sql/session.h"

/* `type` is spelled as the server spells it. `collation` may be NULL. */
Column *mariadb_column(Arena *arena, const char *name, const char *type, const char *collation);
/* The columns of `table` (quoted SQL), which may be temporary. */
GPtrArray *mariadb_columns(Session *session, Arena *arena, const char *table, Error **error);
