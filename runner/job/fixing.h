/* `run` and `retry`: stage, expect, pre, confirm, fix, post. */
#pragma once

#include "job/selector.h"
#include "job/staging.h"

typedef struct {
    StagingOptions staging;
    Selector selector;
    Pace pace;
} FixOptions;

bool fixing_run(Job *job, const FixOptions *options, Outcome *outcome, Error **error);
bool fixing_retry(Job *job, const FixOptions *options, Outcome *outcome, Error **error);
