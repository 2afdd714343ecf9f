/* Telling whether a process that wrote its identity down is still there. */
#pragma once

#include <sys/types.h>

#include "base/arena.h"

/* Equal for two processes exactly when they see the same process ids. Empty where the system does not say. */
const char *process_machine(Arena *arena);
/* Tells a process from a later one with the same id. Empty where the system does not say. */
const char *process_birth(Arena *arena, pid_t process);
/* Whether a signal or a debugger holds it. */
bool process_is_frozen(Arena *arena, pid_t process);
/* True only if it surely has. */
bool process_has_ended(Arena *arena, pid_t process, const char *birth);
