/* delete = true, and delete = { children, archive }. */
#pragma once

#include "step/fix.h"

extern const Action delete_action;

/* How many rows the PENDING keys of a delete would take with them, from all tables. Changes and locks nothing. */
bool delete_count_rows(const Fix *fix, const Ledger *ledger, int64_t total, int64_t *rows, Error **error);
