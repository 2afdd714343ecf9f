/* Isolates bad keys inside one transaction, by halving between savepoints, so that they cost no commits of their own.
 */
#pragma once

#include "engine/sizer.h"
#include "step/step.h"

typedef struct {
    Sizer sizer;      /* of the parts; may carry over from one batch to the next */
    int64_t deadline; /* by the monotonic clock; 0 to go through every key, and to isolate locked ones too */
} Sifter;

/* Does what `step->apply` does, but a key at fault gets its status and the others go on. Past the deadline it narrows
 * the batch to the keys that it has been through. After any outcome but STEP_DONE the transaction must be rolled back.
 * It does not report held keys. */
StepOutcome sifter_apply(Sifter *sifter, const Step *step, Batch *batch, Error **error);
