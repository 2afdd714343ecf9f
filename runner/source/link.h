/* The further databases that --link names. */
#pragma once

#include "plan/plan.h"
#include "sql/session.h"

/* A read-only session on the link `name` of `links` (names to Address pointers). It gets the plan's `session`
 * statements if it is the same kind of database as `main`. `plan` may be NULL. */
Session *link_open(GHashTable *links, const char *name, const Session *main, const Plan *plan, Error **error);
