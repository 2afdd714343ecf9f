/* The end-to-end tests' usual fix, which adds 1 to a counter: afterwards 0 shows a missed row and 2 a doubled one. */
#pragma once

#include "support/program.h"

/* A plan's fields. Later fields of the same name replace these. */
#define COUNT_UP "table = 'counter', where = '1 = 1', update = { n = 'n + 1' }, "

/* Writes fix.lua, which returns a table of these fields. */
void write_plan(Fixture *f, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* `batchfix run fix.lua --yes` */
Program *run_plan(Fixture *f, int expected);

/* Like make_counters(f, "counter", count), with the constraint `capped`: where the SQL `condition` holds, the column
 * `cap` is 0 and n cannot rise. */
void make_capped_counters(Fixture *f, int64_t count, const char *condition);
/* Exactly the rows of `counter` for which the SQL `condition` holds have n = 1, and all others 0. */
#define assert_counted(f, condition) assert_counted_at(G_STRLOC, (f), (condition))

/* The program ends with `expected` and one error message, which holds `cause`. */
void assert_error(Program *program, int expected, const char *cause);
/* A plan of these fields is refused (exit 2) with `cause`, and leaves `counter` as it was. */
void assert_plan_refused(Fixture *f, const char *fields, const char *cause);

/* Runs a file of SQL on the test's database, with the database's own client. */
void run_sql_file(Fixture *f, const char *path);

void assert_counted_at(const char *place, Fixture *f, const char *condition);
