/* Tables that cannot roll back, as MyISAM's, where SQL reaches them through procedures and triggers. */
#pragma once

#include "sql/session.h"

/* Refuses `sql` if a routine or trigger that it sets off is seen to write such a table. */
bool rollback_check_reach(Session *session, const char *sql, Error **error);
/* Call right after a rollback: whether the server says that some writes have stayed. */
bool rollback_was_incomplete(Session *session);
