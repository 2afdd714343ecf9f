/* Notices a connection that has gone silent without breaking, as behind a proxy that hangs, and breaks it. */
#pragma once

#include "engine/crew.h"

/* Starts as {}. */
typedef struct {
    int64_t looked_at;
    int64_t severed_at;
    int strikes;
} Watchdog;

/* Call often, from the supervising thread. */
void watchdog_watch(Watchdog *watchdog, const Work *work, Crew *crew);
