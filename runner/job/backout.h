/* `backout`: COMPLETED keys become REVERTED, or CONFLICT. */
#pragma once

#include "job/selector.h"

bool backout_run(Job *job, const Selector *selector, const Pace *pace, bool accept_changes, Outcome *outcome,
                 Error **error);
