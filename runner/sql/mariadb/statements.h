/* The parts of MariaDB's statements that MySQL's dialect builds on. */
#pragma once

#include "sql/dialect.h"

/* Adapts `dialect` to the connection, and keeps a strict sql_mode in @bf_mode. The first cell answers `question`. */
Rows *mariadb_ask_server(Db *db, Dialect *dialect, const char *question, Error **error);
/* Adds thread_id, as a computed column, to a staging table that holds `total` keys. */
bool mariadb_derive_thread_id(Session *session, const StageFill *fill, int64_t total, Error **error);
