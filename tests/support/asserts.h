/* cmocka, and assertions that show what they saw. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/error.h"

/* Like fail_msg and skip, but for messages of any length. */
[[noreturn]] void fail_test(const char *format, ...) G_GNUC_PRINTF(1, 2);
[[noreturn]] void skip_test(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Fails with the error's text unless `succeeded`: `assert_ok(db_exec(db, sql, NULL, &error), &error)`. */
#define assert_ok(succeeded, error) assert_ok_at(G_STRLOC, (succeeded), (error))
#define assert_contains(text, part) assert_contains_at(G_STRLOC, (text), (part), true)
#define assert_lacks(text, part) assert_contains_at(G_STRLOC, (text), (part), false)

/* Polls `condition`, and fails the test if it does not come true. */
#define WAIT_UNTIL(condition)                                                                                          \
    for (int64_t waiting_since = g_get_monotonic_time(); !(condition);)                                                \
    keep_waiting(G_STRLOC, #condition, waiting_since)

void assert_ok_at(const char *place, bool succeeded, Error *const *error);
void assert_contains_at(const char *place, const char *text, const char *part, bool wanted);
void keep_waiting(const char *place, const char *condition, int64_t since);
