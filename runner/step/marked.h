/* Keys that `mark` declared COMPLETED. Their batch broke off, so nothing says what their images are worth. */
#pragma once

#include "step/step.h"

/* `move`, which makes keys COMPLETED, and leaves a note on them that outlasts any change of their status. */
Step marked_note_step(Arena *arena, Step move);
/* `backout`, but keys with that note become CONFLICT instead. */
Step marked_guard_step(Arena *arena, Step backout);
