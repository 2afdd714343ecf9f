/* `number`: carried columns whose values come from named sequences. They are the stage's last carried columns. */
#pragma once

#include "source/source.h"

typedef enum {
    NUMBERS_PREVIEWED, /* those that the sequences would give next, which stay theirs to give */
    NUMBERS_DRAWN,
} NumbersUse;

/* Adds the columns to a stage that the source has described. */
bool serials_describe(Source *source, Error **error);
/* Refuses an unknown sequence, and one with fewer than `count` numbers left. Writes nothing. */
bool serials_check(const Plan *plan, const Ledger *ledger, int64_t count, Error **error);
/* Creates the data table of a stage that has one only for its numbers. */
bool serials_create(const Source *source, Session *owner, Error **error);
/* Gives the `total` staged keys their numbers, in `order_by` or key order. */
bool serials_assign(const Source *source, const Ledger *ledger, int64_t total, NumbersUse use, Error **error);
