/* What is done to the target once, between the confirmation and the first batch. */
#pragma once

#include "job/job.h"
#include "step/fix.h"

/* Does that, and marks the run as started. Call it with the duty. No batch begins before the mark, so if this is cut
 * short, doing it again loses none of the run's rows. */
bool preparing_start(Job *job, const Fix *fix, Error **error);
