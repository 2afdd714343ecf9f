/* Whether a signal has asked this process to stop. */
#pragma once

#include <stdint.h>

/* Safe in a signal handler. Returns whether it had been requested before. */
bool interrupt_request(void);
bool interrupt_requested(void);
/* Returns false as soon as a stop is requested. */
bool interrupt_sleep(int64_t microseconds);
