#include "job/expect.h"

#include "base/text.h"
#include "step/delete.h"
#include "step/sync.h"

static bool miss(const Job *job, const char *fact, const char *field, int64_t limit, Error **error)
{
    error_set(error, ERROR_CHECK, "%s, but expect.%s is %s; nothing was changed", fact, field,
              text_count(job->arena, limit));
    return error_hint(error, "The keys are in %s. Correct the plan or the data, then stage anew with `run --again`.",
                      job->stage->name);
}

bool expect_check_staged(Job *job, const Fix *fix, Error **error)
{
    Arena *arena = job->arena;
    const Plan *plan = job->plan;
    const int64_t total = job->run->total;
    const char *staged = arena_printf(arena, "%s staged", text_counted(arena, total, "key"));
    if (plan->expect.min != PLAN_UNSET && total < plan->expect.min)
        return miss(job, staged, "min", plan->expect.min, error);
    if (plan->expect.max != PLAN_UNSET && total > plan->expect.max)
        return miss(job, staged, "max", plan->expect.max, error);
    const bool syncs = plan->action.kind == ACTION_SYNC;
    if (plan->expect.max_deleted == PLAN_UNSET || (plan->action.kind != ACTION_DELETE && !syncs))
        return true;
    const Ledger ledger = ledger_on(job->ledger, job->session);
    int64_t keys = total, rows = 0;
    if (syncs ? !sync_count_deletes(fix, &ledger, total, &keys, &rows, error)
              : !delete_count_rows(fix, &ledger, total, &rows, error))
        return false;
    const char *deleted = arena_printf(arena, "%s would be deleted%s", text_counted(arena, rows, "row"),
                                       rows > keys ? ", children included" : "");
    return rows <= plan->expect.max_deleted || miss(job, deleted, "max_deleted", plan->expect.max_deleted, error);
}

const char *expect_missed_at_end(Arena *arena, const Plan *plan, const Tally *tally)
{
    const int64_t skipped = tally->of[KEY_SKIPPED], most = plan->expect.max_skipped;
    if (most != PLAN_UNSET && skipped > most)
        return arena_printf(arena, "%s skipped, but expect.max_skipped is %s", text_counted(arena, skipped, "key"),
                            text_count(arena, most));
    return skipped && skipped == tally_total(tally) ? "every key was skipped, so nothing was fixed" : nullptr;
}
