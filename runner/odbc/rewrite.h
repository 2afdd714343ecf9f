/* Each driver reads SQL a little, and misreads some. This words a statement so that it does not. Private to odbc/. */
#pragma once

#include "odbc/handle.h"

/* Refuses what would hang the driver. */
bool rewrite_for_driver(const Db *db, GString *sql, bool wants_rows, Error **error);

/* Whether the first word of `sql` is one of `words`, which are in upper case and each between blanks. */
bool rewrite_starts_with(const char *sql, const char *words);
