/* Where a new run of a plan with `from.since` takes up reading. */
#pragma once

#include "job/job.h"

/* The mark of the latest run that ended well and was not backed out; NULL if the whole source must be read. */
bool since_find_mark(const Job *job, const char **mark, Error **error);
