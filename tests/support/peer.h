/* A second database for a test, on any engine, to serve as a link. */
#pragma once

#include "support/fixture.h"

/* Takes the helpers of tables.h. It is empty, and ends with the test. Skips the test if that engine has no server. */
Fixture *peer_open(Fixture *f, DbProduct product);
