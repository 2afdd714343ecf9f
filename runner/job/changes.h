/* Keeps a run true to the plan that it stores, and its images true to the tables. */
#pragma once

#include "job/job.h"
#include "step/fix.h"

/* Gives the job its run's plan. A file or a --set that differs from it is refused, unless `accept` records it.
 * So is a plan without the job's fingerprint. */
bool changes_reconcile(Job *job, bool accept, Error **error);

/* Prepares the action of a run that was staged earlier. If it or its tables have changed since, so that it needs other
 * images, this begins a new generation of them. */
Fix *changes_open_fix(Job *job, Error **error);
