/* Reads a plan's probes, on a thread of its own, and says whether work must wait for them. */
#pragma once

#include "engine/probe.h"

typedef struct Throttle Throttle;

/* Refuses probes that can never be read, such as one whose link is not given. */
bool throttle_check(ProbeSite site, Error **error);

/* NULL for a plan without probes, which the other functions take too. */
Throttle *throttle_start(ProbeSite site);
void throttle_stop(Throttle *throttle);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Throttle, throttle_stop)

/* NULL only while every probe has a fresh reading within its limit. Else what the run waits for. */
const char *throttle_hold(Throttle *throttle, Arena *arena);
