/* Commands that steer a run from outside: `pause`, `resume`, `stop`, `tune` and `mark`. */
#pragma once

#include "job/selector.h"

typedef enum {
    STEER_PAUSE,
    STEER_RESUME,
    STEER_STOP,
} Steering;

bool steer_run(Job *job, Steering steering, Error **error);
/* Sets those of `wanted`'s threads, batch_ms and rate that are given. */
bool steer_tune(Job *job, const RunControls *wanted, Error **error);
/* `as` is KEY_SKIPPED, KEY_PENDING or KEY_COMPLETED. */
bool steer_mark(Job *job, const Selector *selector, KeyStatus as, const char *reason, int64_t *marked, Error **error);
