/* A row that meets a capture's `on` only after the step looks inserted, and a backout would delete it. But the step may
 * have moved it there, or the application may have added it meanwhile. Such strays are found from a second connection,
 * which still sees the database as it was, and the batch is done again with before-images of them. */
#pragma once

#include "step/capture.h"
#include "step/step.h"

typedef struct {
    const Capture *capture;
    int64_t seq;
    const char *match; /* the condition on the capture's table that finds it */
} Stray;

/* Looks through the images of `keys` that say "inserted". Adds any strays to the thread's memory, and then asks for the
 * batch again. */
StepOutcome strays_find(Batch *batch, const Capture *capture, const Keys *keys, Error **error);
