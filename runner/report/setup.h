/* The script that `init --print` shows. */
#pragma once

#include "job/review.h"

/* `review`, unless NULL, adds the grants on the tables of its plan. */
const char *setup_script(const Ledger *ledger, Arena *arena, const char *operator_role, const char *reader_role,
                         const Review *review);
