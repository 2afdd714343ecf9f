/* The transaction of a rehearsal. Savepoints stand in for the engine's batches. */
#pragma once

#include "job/rehearse.h"
#include "step/fix.h"

typedef struct {
    const Fix *fix;
    const Step *backout; /* NULL for none */
    Keys keys;           /* of the job's stage; any that are not PENDING are first made so */
} Trial;

/* Fills in the rehearsal's keys, rows and time for a key. Always rolls back. */
bool trial_run(const Job *job, const Trial *trial, Rehearsal *rehearsal, Error **error);
