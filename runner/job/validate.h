/* Runs a plan's validations against the database, on read-only connections. */
#pragma once

#include "job/job.h"

typedef struct {
    GPtrArray *results; /* ValidationResult */
    Verdict verdict;    /* VERDICT_NONE if the plan has none for the phase */
    const char *remembered;
} Validated;

/* The job has its plan, and its run if there is one. */
bool validate_phase(Job *job, Phase phase, Validated *validated, Error **error);
/* Keeps the verdict and the results in the run, and what `pre` remembered. */
bool validate_record(Job *job, Phase phase, const Validated *validated, Error **error);
/* The `validate` command. It records `pre` only before the first change, and `post` only after the last. */
bool validate_alone(Job *job, Phase phase, Validated *validated, Error **error);
