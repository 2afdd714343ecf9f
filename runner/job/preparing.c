#include "job/preparing.h"

#include "base/interrupt.h"
#include "job/work.h"
#include "sql/inserting.h"
#include "step/insert.h"

#define TRUNCATE_PATIENCE (300 * G_TIME_SPAN_SECOND)
#define TRUNCATE_POLL (500 * G_TIME_SPAN_MILLISECOND)

/* A login that may insert but not touch the sequence can still load its rows. */
static bool advance_identities(const Job *job, const Fix *fix, Error **error)
{
    const ActionKind kind = job->plan->action.kind;
    g_autoptr(Error) failure = nullptr;
    if ((kind != ACTION_INSERT && kind != ACTION_UPSERT && kind != ACTION_SYNC) ||
        insert_advance_identities(fix, job->session, &failure))
        return true;
    if (failure->class != ERROR_STATEMENT)
        return error_move(error, &failure);
    job_say(job, "warning: %s; have its owner do so, or later inserts may meet these rows", failure->message);
    return true;
}

/* The ledger's open transaction keeps the duty, so a runner that has lost it cannot empty the table under another. */
static bool truncate_target(const Job *job, const Table *table, Error **error)
{
    if (session_dialect(job->session)->single_writer)
        return inserting_truncate(job->ledger->session, table->sql, error);
    g_autoptr(Session) own = session_clone(job->session, nullptr, SESSION_WRITER, error);
    return own && session_begin(own, TRANSACTION_BATCH, error) &&
           session_finish(own, inserting_truncate(own, table->sql, error), error);
}

static bool try_start(Job *job, const Fix *fix, Error **error)
{
    const bool marked =
        job_begin_duty(job, error) &&
        run_set(job->ledger, job->run->id, error, "started_at = %s, finished_at = NULL", ledger_now(job->ledger)) &&
        (!job->plan->action.truncate || truncate_target(job, fix->target.table, error) ||
         error_prefix(error, "cannot truncate table \"%s\"", fix->target.table->name));
    if (marked)
        return session_commit(job->ledger->session, error);
    session_rollback(job->ledger->session);
    return false;
}

bool preparing_start(Job *job, const Fix *fix, Error **error)
{
    /* Or else the table would stand empty until the window opens or the pause ends. */
    if ((job->plan->action.truncate && !work_await_turn(job, error)) || !advance_identities(job, fix, error))
        return false;
    const int64_t deadline = g_get_monotonic_time() + TRUNCATE_PATIENCE;
    for (bool is_first = true; !try_start(job, fix, error); is_first = false) {
        if (!error_is(*error, ERROR_CONTENTION) || g_get_monotonic_time() > deadline)
            return false;
        if (is_first)
            job_say(job, "waiting for other transactions: %s", (*error)->message);
        error_clear(error);
        if (!interrupt_sleep(TRUNCATE_POLL))
            return error_set(error, ERROR_STOPPED, "stopped while waiting; nothing was changed");
    }
    return true;
}
