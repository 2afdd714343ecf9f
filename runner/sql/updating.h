/* What differs between databases when rows of a user's table are updated. */
#pragma once

#include "sql/dialect.h"

/* The dialect's update_join, in a form that never replaces or ignores a row to keep a constraint. */
const char *updating_join(Session *session, Arena *arena, const Join *join, const GPtrArray *assignments,
                          bool has_triggers);
