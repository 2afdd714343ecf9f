/* `clean`: drops runs' staging tables and images, and keeps their counters and history. It also drops what
 * killed stagings have left. */
#pragma once

#include "job/job.h"

/* The job's run. Refuses a live one. */
bool clean_run(Job *job, int64_t *cleaned, Error **error);
/* The runs in which nothing has happened for `seconds`, of the job's plan or of all if it has no name. Leaves those
 * that are live or have work left, and says so. */
bool clean_older(Job *job, int64_t seconds, int64_t *cleaned, Error **error);
