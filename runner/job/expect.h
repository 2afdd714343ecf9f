/* A plan's `expect`. */
#pragma once

#include "job/job.h"
#include "step/fix.h"

/* `min`, `max` and `max_deleted`, before any change. A miss is ERROR_CHECK. */
bool expect_check_staged(Job *job, const Fix *fix, Error **error);
/* What a run with no key PENDING has missed, or NULL. */
const char *expect_missed_at_end(Arena *arena, const Plan *plan, const Tally *tally);
