#include "step/move.h"

#include "step/images.h"

typedef struct {
    KeyStatus to;
    const char *message;
    const GPtrArray *sets;
} Move;

static StepOutcome apply(const Step *step, Batch *batch, Error **error)
{
    const Move *move = step->details;
    Keys keys;
    if (!batch_verified_keys(batch, &keys, error))
        return STEP_FAILED;
    FOR_EACH (const ImageSet, set, move->sets) {
        if (move->to == KEY_PENDING && !images_clear(set, batch, &keys, error))
            return STEP_FAILED;
    }
    return step_outcome(batch_move(batch, &keys, move->to, move->message, error));
}

Step move_step(Arena *arena, KeyStatus from, KeyStatus to, const char *message, const GPtrArray *sets)
{
    Move *move = arena_struct(arena, Move);
    *move = (Move){to, message, sets};
    return (Step){apply, move, TRANSACTION_LEDGER | TRANSACTION_KEYED, from, from, false};
}
