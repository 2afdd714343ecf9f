/* What a fix may not do where the database has no dialect of its own. */
#pragma once

#include "step/fix.h"

/* Refuses a prepared fix whose way back the generic dialect could not vouch for. */
bool limits_check(const Fix *fix, const Session *session, Error **error);
