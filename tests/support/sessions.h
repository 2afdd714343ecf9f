/* Sessions on the test's database, closed after the test. */
#pragma once

#include "catalog/catalog.h"
#include "support/fixture.h"

Session *open_session(Fixture *f, SessionAccess access);
Session *open_session_to(Fixture *f, const char *url, SessionAccess access);
/* Applies one statement as a plan's `session` would. */
void set_up_session(Fixture *f, Session *session, const char *statement);
const Table *find_table(Fixture *f, Session *session, const char *written);
