/* Chooses how many keys go into a batch, so that it holds its locks for about the target time. */
#pragma once

#include <stdint.h>

/* Starts as all zeroes. */
typedef struct {
    int64_t size;
    int64_t fixed_cost; /* the quickest batch so far: round trips and planning, which no smaller batch would save */
    double key_cost;
    int64_t suspects;  /* keys that are left of a batch that failed */
    int64_t since_bad; /* good keys since the last bad one */
} Sizer;

int64_t sizer_next(const Sizer *sizer, int64_t most);
/* Times are in microseconds. */
void sizer_succeeded(Sizer *sizer, int64_t keys, int64_t elapsed, int64_t target);
/* For parts of a batch, whose time is not theirs to keep. */
void sizer_passed(Sizer *sizer, int64_t keys);
/* Halves the failed batch until its bad key stands alone. */
void sizer_failed(Sizer *sizer, int64_t keys);
/* The bad key is found. If they come often, batches stay about as long as the gaps between them. */
void sizer_isolated(Sizer *sizer);
/* These keys could not go together, though none is bad. */
void sizer_split(Sizer *sizer, int64_t keys);
