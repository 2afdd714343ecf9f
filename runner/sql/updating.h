/* What differs between databases when rows of a user's table are updated. */
#pragma once

#include "sql/dialect.h"

/* The dialect's update_join, in a form that never replaces or ignores a row to keep a constraint. */
const char *updating_join(Session *session, Arena *arena, const Join *join, const GPtrArray *assignments,
                          bool has_triggers);

/* Refuses a table in which batchfix's own INSERT or UPDATE could delete another row to keep a constraint. */
bool updating_check_table(Session *session, const char *schema, const char *name, bool has_triggers, Error **error);

/* Where only a commit checks deferred foreign keys: counts the rows that break one from or to the tables `names`. It
 * reads those tables in full. Elsewhere the count is 0. */
bool updating_count_orphans(Session *session, const GPtrArray *names, int64_t *orphans, Error **error);
