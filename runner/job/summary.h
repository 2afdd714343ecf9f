/* What a person is shown before saying yes. */
#pragma once

#include "job/job.h"

const char *summary_of_fix(const Job *job, int64_t keys);
const char *summary_of_backout(const Job *job, int64_t keys);
