/* Plain SQL on the test's database, composed as by printf. Any error fails the test. */
#pragma once

#include "support/fixture.h"

/* One statement. */
void sql(Fixture *f, const char *format, ...) G_GNUC_PRINTF(2, 3);
void sql_on(Db *db, const char *format, ...) G_GNUC_PRINTF(2, 3);
Rows *sql_rows(Fixture *f, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* The first cell. */
int64_t sql_int(Fixture *f, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* The whole answer: "1|a\n2|NULL", or "" for no rows. */
const char *sql_text(Fixture *f, const char *format, ...) G_GNUC_PRINTF(2, 3);
#define assert_sql(f, expected, ...) assert_lines_at(G_STRLOC, (expected), sql_text((f), __VA_ARGS__))

/* A relation of the integers 1 to `count`, in its column `i`: "INSERT INTO t SELECT i, 0 FROM %s". */
const char *series(Fixture *f, int64_t count);
/* Creates `table` (id BIGINT PRIMARY KEY, n INTEGER NOT NULL) with the ids 1 to `count`, and n = 0. */
void make_counters(Fixture *f, const char *table, int64_t count);
/* Copies the columns and rows of `table`, without its constraints. */
void make_twin(Fixture *f, const char *table, const char *twin);
/* The number of tables whose names are LIKE `pattern`. */
int64_t count_tables(Fixture *f, const char *pattern);

/* Every stored value of a table or view, exactly, as sorted lines. `table` is written as in SQL. */
const char *table_contents(Fixture *f, const char *table);
#define assert_contents(f, table, contents) assert_lines_at(G_STRLOC, (contents), table_contents((f), (table)))
#define assert_same_rows(f, table, twin) assert_contents(f, table, table_contents((f), (twin)))

/* Shows the first line that differs. */
void assert_lines_at(const char *place, const char *expected, const char *actual);
