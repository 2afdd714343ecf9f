#include "engine/sifter.h"

#include "sql/rollback.h"

constexpr int MOST_REPEATS = 5;
constexpr int MOST_PARTS = 48; /* beyond 64 subtransactions, PostgreSQL slows down for every session */

typedef struct {
    Sifter *sifter;
    const Step *step;
    Batch *batch;
    Keys left;
    int parts;   /* that have been applied */
    int repeats; /* of one part, at the step's request */
    bool has_savepoint;
} Sifting;

/* Each has a name of its own: were one never set, a return to it must fail rather than undo the part before. */
static const char *savepoint(const Sifting *sifting)
{
    return arena_printf(sifting->batch->arena, "batchfix_part%d", sifting->parts);
}

static bool send_savepoint(Sifting *sifting, bool sets, Error **error)
{
    const Batch *batch = sifting->batch;
    if (sifting->has_savepoint == sets)
        return true;
    sifting->has_savepoint = sets;
    const char *statement = arena_printf(batch->arena, "%sSAVEPOINT %s", sets ? "" : "RELEASE ", savepoint(sifting));
    sifting->parts += !sets;
    return session_send_later(batch->session, statement, error);
}

static Batch next_part(const Sifting *sifting)
{
    const Keys *left = &sifting->left;
    const int64_t size = sizer_next(&sifting->sifter->sizer, left->count);
    Batch part = *sifting->batch;
    part.keys = keys_slice(left, sifting->step->backwards ? left->count - size : 0, size);
    part.careful = part.careful || sifting->repeats > 0;
    part.moved = 0;
    part.change = (Tally){};
    part.blames = arena_list(part.arena);
    return part;
}

static void pass_keys(Sifting *sifting, const Keys *keys)
{
    sifting->left = keys_without(sifting->batch->arena, &sifting->left, keys);
    sifting->repeats = 0;
}

static bool keep_part(Sifting *sifting, const Batch *part, Error **error)
{
    sifting->batch->moved += part->moved;
    tally_add(&sifting->batch->change, &part->change);
    step_memory_forget_strays(part->memory);
    sizer_passed(&sifting->sifter->sizer, part->keys.count);
    pass_keys(sifting, &part->keys);
    return send_savepoint(sifting, false, error);
}

static bool record_blames(Sifting *sifting, const Batch *part, Error **error)
{
    FOR_EACH (const Blame, blame, part->blames)
        pass_keys(sifting, &blame->keys);
    return send_savepoint(sifting, false, error) && batch_move_blamed(sifting->batch, part->blames, error);
}

/* Once the part is undone. A lone key that is not at fault is locked, and keeps its status. */
static bool respond(Sifting *sifting, Batch *part, StepOutcome outcome, Error **error)
{
    Sizer *sizer = &sifting->sifter->sizer;
    const char *fault = error_is(*error, ERROR_DATA) ? batch_describe(part->arena, *error) : nullptr;
    error_clear(error);
    if (outcome == STEP_BLAMED)
        return record_blames(sifting, part, error);
    if (outcome == STEP_CAREFULLY && sifting->repeats++ < MOST_REPEATS)
        return true;
    sifting->repeats = MIN(sifting->repeats, 1);
    if (part->keys.count > 1) {
        (outcome == STEP_SPLIT ? sizer_split : sizer_failed)(sizer, part->keys.count);
        return true;
    }
    sizer_isolated(sizer);
    if (fault)
        batch_blame(part, &part->keys, sifting->step->on_failure, fault);
    pass_keys(sifting, &part->keys);
    return record_blames(sifting, part, error);
}

static StepOutcome apply_part(Sifting *sifting, Error **error)
{
    Batch part = next_part(sifting);
    if (!send_savepoint(sifting, true, error))
        return STEP_FAILED;
    const StepOutcome outcome = sifting->step->apply(sifting->step, &part, error);
    if (outcome == STEP_DONE)
        return step_outcome(keep_part(sifting, &part, error));
    const bool seeks_lock = !sifting->sifter->deadline && error_is(*error, ERROR_CONTENTION);
    if (outcome == STEP_FAILED && !error_is(*error, ERROR_DATA) && !seeks_lock)
        return outcome;
    /* Some errors end the whole transaction, and then whatever followed would commit by itself. */
    if (session_return_to(part.session, savepoint(sifting)) && !rollback_was_incomplete(part.session))
        return step_outcome(respond(sifting, &part, outcome, error));
    sifting->batch->blames = part.blames;
    return outcome;
}

/* A batch can end only where all that it has been through lies before all that is left. */
static bool ends_early(Sifting *sifting)
{
    Batch *batch = sifting->batch;
    const Keys *left = &sifting->left;
    const int64_t deadline = sifting->sifter->deadline, passed = batch->keys.count - left->count;
    if (!deadline || passed == 0 || (sifting->parts < MOST_PARTS && g_get_monotonic_time() < deadline))
        return false;
    const bool backwards = sifting->step->backwards;
    const Keys reached = keys_slice(&batch->keys, backwards ? left->count : 0, passed);
    if (backwards ? reached.first <= left->last : reached.last >= left->first)
        return false;
    batch->keys = reached;
    return true;
}

StepOutcome sifter_apply(Sifter *sifter, const Step *step, Batch *batch, Error **error)
{
    Sifting sifting = {sifter, step, batch, .left = batch->keys};
    StepOutcome outcome = STEP_DONE;
    while (outcome == STEP_DONE && sifting.left.count > 0 && !ends_early(&sifting))
        outcome = apply_part(&sifting, error);
    return outcome == STEP_DONE ? step_outcome(send_savepoint(&sifting, false, error)) : outcome;
}
