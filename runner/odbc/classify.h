/* Which response an error from a database calls for. Private to odbc/. */
#pragma once

#include "odbc/db.h"

/* Sets the class from the codes and the message, and gives SQLite's errors a SQLSTATE. `raised` says that a procedure
 * or a trigger raised it on purpose. */
void classify_error(DbProduct product, bool raised, Error *error);
