/* The automatic backout: the step that moves keys from COMPLETED to REVERTED by their images. */
#pragma once

#include "step/capture.h"
#include "step/step.h"

/* `sets` holds the run's ImageSets, whose captures have their tables. */
Step restore_step(const GPtrArray *sets);
