/* sync = true, and sync = { delete = true }. Only differences are staged (source/difference.h); what each key needs is
 * decided again under its row's lock. */
#pragma once

#include "step/fix.h"

extern const Action sync_action;

/* How many of the `total` staged keys are to be deleted, and how many rows of all tables would go with them. */
bool sync_count_deletes(const Fix *fix, const Ledger *ledger, int64_t total, int64_t *keys, int64_t *rows,
                        Error **error);
