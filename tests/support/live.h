/* For tests that watch a run of fix.lua (counters.h) while it goes on. */
#pragma once

#include "support/support.h"

/* The sum of the counters. */
int64_t count_fixed(Fixture *f);
/* Starts `run fix.lua --yes OPTIONS`, and returns once the sum has risen. */
Program *start_fixing(Fixture *f, const char *options);
/* Waits until `status` says that the run waits for something that holds `reason`. */
void await_waiting(Fixture *f, const char *reason);
/* The sum stays as it is while several batches could have run. Returns it. */
int64_t assert_standing_still(Fixture *f);
/* How often the history holds an event of this kind. */
int64_t count_events(Fixture *f, const char *kind);

/* The counters that `status` shows are those of the staging table. */
void assert_counters_agree(Fixture *f, const char *plan);
/* The run is finished, and every row of `counter` was fixed exactly once. */
void assert_all_fixed_once(Fixture *f);

/* Another connection, whose open transaction has locked the rows of `table` that meet `condition`. */
Db *hold_rows(Fixture *f, const char *table, const char *condition);
/* Creates the procedure `name`(k), whose `body` holds statements that end in semicolons. Servers only. */
void make_procedure(Fixture *f, const char *name, const char *body);
