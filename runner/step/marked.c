#include "step/marked.h"

/* In place of the time at which a key's images were taken. */
#define NO_IMAGES "bf_at = -1"

static StepOutcome note(const Step *step, Batch *batch, Error **error)
{
    const Step *inner = step->details;
    if (!session_exec(batch->session, error, "UPDATE %s SET " NO_IMAGES " WHERE %s AND status = '%s'",
                      batch->stage->table, keys_sql(batch->arena, &batch->keys, "seq"), key_status_name(batch->from)))
        return STEP_FAILED;
    return inner->apply(inner, batch, error);
}

static StepOutcome guard(const Step *step, Batch *batch, Error **error)
{
    const Step *inner = step->details;
    Keys marked;
    if (!batch_select(batch, &marked, error, "SELECT bf_seq FROM %s AS bf_w WHERE %s AND " NO_IMAGES,
                      batch->stage->work, batch_filter(batch, &batch->keys)))
        return STEP_FAILED;
    if (marked.count == 0)
        return inner->apply(inner, batch, error);
    return batch_blame(batch, &marked, KEY_CONFLICT,
                       "the key was marked as completed, so it has no images to restore; undo it by hand");
}

static Step wrap(Arena *arena, Step inner, StepOutcome (*apply)(const Step *step, Batch *batch, Error **error))
{
    Step *kept = arena_struct(arena, Step), outer = inner;
    *kept = inner;
    outer.apply = apply;
    outer.details = kept;
    return outer;
}

Step marked_note_step(Arena *arena, Step move)
{
    return wrap(arena, move, note);
}

Step marked_guard_step(Arena *arena, Step backout)
{
    return wrap(arena, backout, guard);
}
