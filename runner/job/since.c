#include "job/since.h"

#include <inttypes.h>

#include "job/expect.h"
#include "ledger/partition.h"

/* The number of the latest run before `*number` that ended with every key completed or skipped, or 0. */
static bool find_settled(const Job *job, Arena *arena, int64_t *number, Error **error)
{
    const Ledger *ledger = job->ledger;
    return session_int(ledger->session, number, error,
                       "SELECT number FROM %s AS r WHERE name = %s AND number < %" PRId64
                       " AND phase <> 'staging' AND direction = 'fix' AND started_at IS NOT NULL"
                       " AND finished_at IS NOT NULL AND coalesce(post, '') <> 'failed'"
                       " AND NOT EXISTS (SELECT 1 FROM %s AS p WHERE p.run_id = r.id"
                       " AND p.pending + p.failed + p.in_doubt + p.reverted + p.conflict > 0)"
                       " ORDER BY number DESC LIMIT 1",
                       ledger->run, bind_text(arena, job->name), *number, ledger->partition);
}

static const char *value_in(const Plan *plan, const char *name)
{
    FOR_EACH (const PlanParameter, parameter, plan->parameters) {
        if (g_str_equal(parameter->name, name))
            return parameter->value.data;
    }
    return nullptr;
}

/* A mark says nothing about rows that its run did not ask for, or passed over for `where`. */
static bool reads_same_rows(Arena *arena, const Plan *then, const Plan *now)
{
    if (g_strcmp0(then->table, now->table) || g_strcmp0(then->source.query, now->source.query) ||
        g_strcmp0(then->source.link, now->source.link) || g_strcmp0(then->where, now->where) ||
        g_strcmp0(then->source.since_column, now->source.since_column))
        return false;
    const char *sql = arena_printf(arena, "%s %s", now->source.query, now->where ? now->where : "");
    FOR_EACH (const PlanParameter, parameter, now->parameters) {
        if (strstr(sql, arena_printf(arena, ":%s", parameter->name)) &&
            g_strcmp0(value_in(then, parameter->name), parameter->value.data))
            return false;
    }
    return true;
}

bool since_find_mark(const Job *job, const char **mark, Error **error)
{
    *mark = nullptr;
    for (int64_t number = INT32_MAX; job->plan->source.since_column && job->ledger->exists;) {
        g_autoptr(Arena) arena = arena_new();
        if (!find_settled(job, arena, &number, error))
            return false;
        if (number == 0)
            break;
        const Run *run = run_require(job->ledger, arena, job->name, number, error);
        g_autoptr(Plan) plan = run ? plan_restore(run->plan_text, nullptr, error) : nullptr;
        Tally tally;
        if (!plan || !partition_sum(job->ledger, run->id, &tally, error))
            return false;
        if (expect_missed_at_end(arena, plan, &tally))
            continue;
        if (reads_same_rows(arena, plan, job->plan))
            *mark = arena_copy(job->arena, run->since_mark);
        else
            job_say(job, "the plan asks for other rows than run %" PRId64 " did, so the whole source is read", number);
        break;
    }
    return true;
}
