/* Puts the engine to work on a job's run. */
#pragma once

#include "job/selector.h"

/* The condition on the staging table for keys that were put back to be tried again. */
#define WORK_REQUEUED "error IS NOT NULL"

/* Refuses a plan whose SQL sets off writes that cannot be rolled back. */
bool work_check_rollback(const Job *job, Error **error);
/* The same, and one whose throttle can never be read. */
bool work_check(Job *job, Error **error);

/* Joins the run as a runner that moves keys in `direction`, turning it around if need be, and records `command`. */
bool work_enter(Job *job, Direction direction, const char *command, const Selector *selector, Error **error);

/* The engine's work for `step` on the keys of `selection` that meet `condition`, which may be NULL. */
Work work_on(const Job *job, const Pace *pace, Step step, const Selection *selection, const char *condition);

/* Joins the run, and waits while a pause, the window or the throttle would hold a batch back. */
bool work_await_turn(Job *job, Error **error);

/* Gives the selected keys that have one of `statuses` the status `to`, and `message` as their error. */
bool work_move(Job *job, const Selection *selection, Statuses statuses, KeyStatus to, const char *message,
               int64_t *moved, Error **error);

/* Call with the engine's result. A stop is no error: it is told to the user, and the counters say what is left. */
bool work_settle(Job *job, bool succeeded, Error **error);

/* The selector as it was typed, for the history. */
const char *work_describe_selector(Arena *arena, const Selector *selector);
