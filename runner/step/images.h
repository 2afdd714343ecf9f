/* Takes the images of a fix's captures, inside its batch. */
#pragma once

#include "step/fix.h"

/* Rows that one statement added to a capture. A row's parents came in earlier rounds. */
typedef struct {
    const Capture *capture;
    int number;
    int64_t rows;
} Round;

/* Locks and images the rows that the step may change. `filter` is the condition on the work view and the target that
 * picks the keys, or NULL for just `keys`. Returns the Rounds. */
GPtrArray *images_before(const Fix *fix, Batch *batch, const Keys *keys, const char *filter, RowLock how,
                         Error **error);
/* Images the same rows after the change, and those that it added. Asks for the batch again if it changed rows that were
 * not imaged, and for a smaller one if two keys share a row. */
StepOutcome images_after(const Fix *fix, Batch *batch, const Keys *keys, Error **error);
bool images_clear(const ImageSet *set, Batch *batch, const Keys *keys, Error **error);

/* A query for the images' bf_seq and key columns (bf_i1, ...) over all captures of `capture`'s table in `set`. */
const char *images_of_table(const ImageSet *set, const Capture *capture, const Stage *stage, const Session *session,
                            Arena *arena, const char *filter);
/* The rows of a leaf that `route` leads to from the images of `keys`. */
Join images_join_leaf(const Fix *fix, const Session *session, Arena *arena, const Route *route, const Keys *keys);
/* Tries the users' `on` conditions on no rows. */
bool images_verify(const Fix *fix, Session *session, Error **error);
