/* One thread of the engine, with its connection. */
#pragma once

#include "engine/crew.h"

/* Works until the crew has no more for thread number `thread`. An error stops the crew. */
void worker_run(const Work *work, Crew *crew, guint thread);
