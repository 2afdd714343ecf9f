/* Decides which keys of a batch can be fixed now. */
#pragma once

#include "step/fix.h"

/* Locks their rows and checks `where`. Keys whose row is gone or no longer matches become SKIPPED. Those whose row
 * someone else has locked stay PENDING, and so do the later keys of an ordered group. */
bool lock_rows(const Fix *fix, Batch *batch, RowLock how, Keys *ready, Error **error);
