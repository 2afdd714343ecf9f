#include "engine/worker.h"

#include <inttypes.h>

#include "base/text.h"
#include "engine/sifter.h"
#include "sql/cluster.h"
#include "sql/rollback.h"

constexpr int MOST_BATCH_KEYS = 20000;
constexpr int MOST_CAREFUL_BATCHES = 64; /* before the next that tries to hurry */
constexpr int MOST_REPEATS = 5;          /* of one batch, at its step's request */
constexpr int SIFTING_LASTS = 5000;      /* good keys in a row */
constexpr int BATCHES_A_SECOND = 10;     /* under a rate */
constexpr int SHARE_LEFT_TO_OTHERS = 5;  /* a single writer pauses for this fraction of each batch's time */

typedef struct {
    const Work *work;
    Crew *crew;
    guint thread;
    Session *session;
    Outage outage;
    Sizer sizer;
    Sifter sifter;
    bool sifts; /* bad keys are about */
    StepMemory memory;
    Track *track;
    bool dense; /* the next keys of the track are probably all in the step's `from` */
    int careful_batches, repeats;
    int caution;     /* how many careful batches followed the last that could not hurry; 0 once one could */
    int64_t pause;   /* before the next batch */
    int64_t prepaid; /* keys of the rate that it has reserved and not yet moved */
    int64_t found_writable_at;
} Worker;

typedef enum {
    TURN_ON,
    TURN_BUSY, /* the partition is someone else's for now */
    TURN_OFF,  /* the thread is dismissed */
    TURN_FAILED,
} Turn;

static Batch new_batch(Worker *worker, Arena *arena)
{
    const Work *work = worker->work;
    return (Batch){ledger_on(work->ledger, worker->session),
                   worker->session,
                   arena,
                   work->stage,
                   &worker->memory,
                   worker->track->thread_id,
                   work->step.from,
                   .careful = worker->careful_batches > 0,
                   .held = keys_range(1, 0),
                   .blames = arena_list(arena)};
}

static Turn open_batch(Worker *worker, Batch *batch, TransactionMode mode, Error **error)
{
    bool claimed = false;
    if (session_begin(worker->session, mode, error) &&
        partition_claim(&batch->ledger, &worker->work->claim, batch->thread_id, &claimed, error) && claimed)
        return TURN_ON;
    session_rollback(worker->session);
    if (*error && (*error)->class != ERROR_CONTENTION)
        return TURN_FAILED;
    error_clear(error);
    outage_end(&worker->outage);
    return TURN_BUSY;
}

static bool commit_batch(Worker *worker, Batch *batch, Error **error)
{
    const Tally change = batch->change;
    if (!session_finish(worker->session, batch_write_counters(batch, error), error))
        return false;
    outage_end(&worker->outage);
    worker->prepaid = MAX(worker->prepaid - batch->moved, 0);
    if (batch->moved && !worker->work->is_bookkeeping)
        presence_note_commit(worker->work->presence, batch->moved);
    crew_count(worker->crew, &change, batch->moved);
    return true;
}

static bool choose_keys(Worker *worker, Batch *batch, int64_t size, Error **error)
{
    const Work *work = worker->work;
    const Keys *ahead = &worker->track->ahead;
    size = MIN(size, ahead->count);
    batch->verified = !worker->dense;
    if (worker->dense) {
        batch->keys = work->step.backwards ? keys_range(ahead->last - size + 1, ahead->last)
                                           : keys_range(ahead->first, ahead->first + size - 1);
        return true;
    }
    return batch_select(batch, &batch->keys, error,
                        "SELECT seq FROM %s WHERE %s AND status = '%s' AND %s ORDER BY seq%s LIMIT %" PRId64,
                        work->stage->table, keys_sql(batch->arena, ahead, "seq"), key_status_name(batch->from),
                        work->filter ? work->filter : "1 = 1", work->step.backwards ? " DESC" : "", size);
}

/* Moves the track past a batch's keys, and notes those that stay behind. */
static void advance(Worker *worker, const Keys *keys, int64_t locked, int64_t held)
{
    Track *track = worker->track;
    track->ahead = worker->work->step.backwards ? keys_range(track->ahead.first, keys->first - 1)
                                                : keys_range(keys->last + 1, track->ahead.last);
    if (locked + held > 0)
        track->behind = track->behind.count
                            ? keys_range(MIN(track->behind.first, keys->first), MAX(track->behind.last, keys->last))
                            : keys_range(keys->first, keys->last);
    track->has_locked = track->has_locked || locked > 0;
    worker->dense = !worker->work->filter && !keys->list && locked == 0 && keys->count > 1;
    worker->repeats = 0;
}

static bool is_out_of_patience(const Worker *worker)
{
    const int64_t since = worker->track->stuck_since;
    return since && g_get_monotonic_time() - since > worker->work->pace.lock_wait_seconds * G_TIME_SPAN_SECOND;
}

static const char *stayed_locked(const Worker *worker, Arena *arena)
{
    return arena_printf(arena, "55P03 another transaction kept the row locked for %s",
                        text_duration(arena, (double)worker->work->pace.lock_wait_seconds));
}

static Turn write_blames(Worker *worker, const Batch *failed, Error **error)
{
    Batch batch = new_batch(worker, failed->arena);
    const Turn turn = open_batch(worker, &batch, TRANSACTION_BATCH | TRANSACTION_KEYED, error);
    if (turn != TURN_ON)
        return turn;
    if (batch_move_blamed(&batch, failed->blames, error) && commit_batch(worker, &batch, error))
        return TURN_ON;
    session_rollback(worker->session);
    if ((*error)->class != ERROR_CONTENTION)
        return TURN_FAILED;
    error_clear(error);
    return TURN_BUSY;
}

/* Other blames may get lost, since the keys would fail again. Keys in doubt must never be tried again. */
static Turn record_doubt(Worker *worker, const Batch *failed, Error **error)
{
    Turn turn = TURN_BUSY;
    for (int tries = 0; turn != TURN_ON && tries < OUTAGE_LIMIT_SECONDS * 100; tries++) {
        turn = write_blames(worker, failed, error);
        if (turn == TURN_FAILED && !outage_recover(&worker->outage, worker->session, error))
            return TURN_FAILED;
        g_usleep(10 * G_TIME_SPAN_MILLISECOND);
    }
    engine_report_doubt(error);
    return TURN_FAILED;
}

/* A count of failures that must stop the run has to be seen key by key. */
static bool may_sift(const Worker *worker)
{
    const Work *work = worker->work;
    return !work->stage->ordered && work->plan->max_failures == PLAN_UNSET &&
           (!(work->step.mode & TRANSACTION_GUARDED) || session_can_guard(worker->session));
}

static Turn record_blames(Worker *worker, const Batch *failed, Error **error)
{
    worker->dense = false;
    if (((const Blame *)failed->blames->pdata[0])->status == KEY_IN_DOUBT)
        return record_doubt(worker, failed, error);
    sizer_isolated(&worker->sizer);
    worker->sifts = may_sift(worker);
    worker->sifter.sizer = (Sizer){.size = worker->sizer.size};
    return write_blames(worker, failed, error);
}

/* Stays careful for twice as long each time that hurrying fails again. */
static void take_care(Worker *worker, const Batch *batch)
{
    if (!batch->careful)
        worker->caution = CLAMP(worker->caution * 2, 1, MOST_CAREFUL_BATCHES);
    worker->careful_batches = worker->caution;
}

static Turn give_way(Worker *worker, Batch *batch, Error **error)
{
    take_care(worker, batch);
    if (!batch->careful)
        return TURN_ON;
    crew_note_lock(worker->crew);
    worker->pause += g_random_int_range(0, 4000);
    if (batch->keys.count > 1) {
        sizer_failed(&worker->sizer, batch->keys.count);
    } else if (is_out_of_patience(worker)) {
        batch_blame(batch, &batch->keys, worker->work->step.on_failure, stayed_locked(worker, batch->arena));
        return record_blames(worker, batch, error);
    } else {
        sizer_isolated(&worker->sizer);
        advance(worker, &batch->keys, 1, 0);
    }
    return TURN_ON;
}

/* After a rollback. */
static Turn respond(Worker *worker, Batch *batch, StepOutcome outcome, Error **error)
{
    const Step *step = &worker->work->step;
    if (rollback_was_incomplete(worker->session)) {
        error_clear(error);
        g_ptr_array_set_size(batch->blames, 0);
        outcome = batch_blame(batch, &batch->keys, KEY_IN_DOUBT,
                              "its batch was rolled back after writing a table that cannot roll back, as MyISAM's");
    }
    if (outcome == STEP_BLAMED)
        return record_blames(worker, batch, error);
    if (outcome == STEP_SPLIT) {
        sizer_split(&worker->sizer, batch->keys.count);
        return TURN_ON;
    }
    if (outcome == STEP_CAREFULLY && worker->repeats++ < MOST_REPEATS) {
        take_care(worker, batch);
        return TURN_ON;
    }
    if (outcome == STEP_CAREFULLY || (*error)->class == ERROR_CONTENTION) {
        error_clear(error);
        return give_way(worker, batch, error);
    }
    if ((*error)->class != ERROR_DATA || step->on_failure == step->from)
        return TURN_FAILED;
    const char *message = batch_describe(batch->arena, *error);
    error_clear(error);
    if (batch->keys.count > 1) {
        sizer_failed(&worker->sizer, batch->keys.count);
        return TURN_ON;
    }
    batch_blame(batch, &batch->keys, step->on_failure, message);
    return record_blames(worker, batch, error);
}

static StepOutcome apply_step(Worker *worker, Batch *batch, Error **error)
{
    const Step *step = &worker->work->step;
    worker->sifts = worker->sifts && worker->sifter.sizer.since_bad < SIFTING_LASTS;
    const StepOutcome outcome =
        worker->sifts ? sifter_apply(&worker->sifter, step, batch, error) : step->apply(step, batch, error);
    if (outcome != STEP_DONE || batch->moved + batch->held.count == batch->keys.count)
        return outcome;
    if (!is_out_of_patience(worker))
        return STEP_DONE;
    const Keys locked = keys_without(batch->arena, &batch->keys, &batch->held);
    return step_outcome(batch_move(batch, &locked, step->on_failure, stayed_locked(worker, batch->arena), error));
}

/* A step that names the bad keys itself settles a whole batch of them as quickly as one. */
static bool is_settled_by_blames(const Batch *batch)
{
    int64_t blamed = 0;
    FOR_EACH (const Blame, blame, batch->blames)
        blamed += blame->keys.count;
    return blamed >= batch->keys.count;
}

static Turn run_batch(Worker *worker, int64_t size, int64_t target_time, Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    Batch batch = new_batch(worker, arena);
    const int64_t opened_at = g_get_monotonic_time();
    const Turn turn = open_batch(worker, &batch, worker->work->step.mode, error);
    if (turn != TURN_ON)
        return turn;
    if (!choose_keys(worker, &batch, size, error) || batch.keys.count == 0) {
        session_rollback(worker->session);
        if (!*error)
            worker->track->ahead.count = 0;
        return *error ? TURN_FAILED : TURN_ON;
    }
    const int64_t began_at = g_get_monotonic_time(), chosen = batch.keys.count;
    worker->sifter.deadline = began_at + target_time;
    StepOutcome outcome = apply_step(worker, &batch, error);
    const int64_t elapsed = g_get_monotonic_time() - began_at;
    const bool made_way = batch.moved > batch.change.of[worker->work->step.on_failure];
    if (outcome == STEP_DONE)
        outcome = step_outcome(commit_batch(worker, &batch, error));
    session_rollback(worker->session);
    if (session_dialect(worker->session)->single_writer)
        worker->pause += (g_get_monotonic_time() - opened_at) / SHARE_LEFT_TO_OTHERS;
    if (outcome == STEP_BLAMED && is_settled_by_blames(&batch)) {
        Sizer grown = worker->sizer;
        sizer_succeeded(&grown, batch.keys.count, elapsed, target_time);
        const Turn response = respond(worker, &batch, outcome, error);
        worker->sizer = grown;
        return response;
    }
    if (outcome != STEP_DONE)
        return respond(worker, &batch, outcome, error);

    sizer_succeeded(&worker->sizer, batch.keys.count, elapsed, target_time);
    advance(worker, &batch.keys, batch.keys.count - batch.moved - batch.held.count, batch.held.count);
    if (batch.verified && chosen < size && batch.keys.count == chosen)
        worker->track->ahead.count = 0;
    if (made_way && worker->track->stuck_since)
        worker->track->stuck_since = g_get_monotonic_time();
    worker->careful_batches -= worker->careful_batches > 0;
    if (!batch.careful)
        worker->caution = 0;
    step_memory_forget_strays(&worker->memory);
    return TURN_ON;
}

static void note_errand(Worker *worker, bool has_one)
{
    crew_note_errand(worker->crew, worker->thread,
                     (Errand){has_one ? g_get_monotonic_time() : 0, session_address(worker->session),
                              worker->track ? worker->track->thread_id : 0});
}

/* Time spent here is neither silence of the server nor part of an outage. */
static bool pass(Worker *worker, int64_t microseconds)
{
    const int64_t began_at = g_get_monotonic_time();
    note_errand(worker, false);
    const bool may_pass = crew_pass(worker->crew, worker->thread, microseconds);
    if (worker->outage.since)
        worker->outage.since += g_get_monotonic_time() - began_at;
    return may_pass;
}

static bool check_writable(Worker *worker, Error **error)
{
    if (g_get_monotonic_time() - worker->found_writable_at < G_TIME_SPAN_SECOND / 2)
        return true;
    worker->found_writable_at = g_get_monotonic_time();
    return cluster_check_writable(worker->session, error);
}

static Turn pay_for(Worker *worker, int64_t keys, double rate, Error **error)
{
    if (rate <= 0 || keys <= worker->prepaid)
        return TURN_ON;
    const Ledger ledger = ledger_on(worker->work->ledger, worker->session);
    int64_t wait = 0;
    if (!run_reserve_rate(&ledger, worker->work->claim.run_id,
                          (int64_t)((double)(keys - worker->prepaid) * G_TIME_SPAN_SECOND / rate), &wait, error))
        return TURN_FAILED;
    worker->prepaid = keys;
    return pass(worker, wait) ? TURN_ON : TURN_OFF;
}

static Turn pace_batch(Worker *worker, Error **error)
{
    const Work *work = worker->work;
    if (!pass(worker, worker->pause))
        return TURN_OFF;
    worker->pause = 0;
    const Tempo tempo = crew_tempo(worker->crew);
    int64_t most =
        MIN(work->plan->batch_rows == PLAN_UNSET || work->is_bookkeeping ? MOST_BATCH_KEYS : work->plan->batch_rows,
            MOST_BATCH_KEYS);
    if (tempo.rate > 0)
        most = (int64_t)CLAMP(tempo.rate / BATCHES_A_SECOND, 1, (double)most);
    const int64_t size = sizer_next(&worker->sizer, MIN(most, worker->track->ahead.count));
    const Turn turn = pay_for(worker, size, tempo.rate, error);
    if (turn != TURN_ON)
        return turn;
    return check_writable(worker, error) ? run_batch(worker, size, tempo.batch_time, error) : TURN_FAILED;
}

static Turn walk_track(Worker *worker, Error **error)
{
    const Work *work = worker->work;
    Track *track = worker->track;
    const Ledger ledger = ledger_on(work->ledger, worker->session);
    Tally tally;
    note_errand(worker, true);
    if (!partition_read(&ledger, &work->claim, track->thread_id, &tally, error))
        return TURN_FAILED;
    if (tally.of[work->step.from] == 0) {
        track->ahead.count = 0;
        track->has_locked = false;
    }
    if (track->revisits && !track->stuck_since)
        track->stuck_since = g_get_monotonic_time();
    worker->dense = !work->filter && tally.of[work->step.from] == tally_total(&tally);
    worker->sizer.suspects = 0;
    Turn turn = TURN_ON;
    while (turn == TURN_ON && track->ahead.count > 0)
        turn = pace_batch(worker, error);
    return turn;
}

static bool announce(Worker *worker, Error **error)
{
    if (!cluster_check_writable(worker->session, error))
        return false;
    g_autoptr(Rows) id =
        session_query(worker->session, error, "SELECT %s", session_dialect(worker->session)->session_id);
    if (id)
        presence_note_session(worker->work->presence, worker->thread, rows_text(id, 0, 0));
    return id != nullptr;
}

static bool reconnect(Worker *worker, Error **error)
{
    step_memory_clear(&worker->memory);
    crew_note_outage(worker->crew, true);
    bool connected = false;
    while (!connected && pass(worker, 0)) {
        note_errand(worker, false);
        if (!outage_try_next(&worker->outage, worker->session, error) && !error_is(*error, ERROR_CONNECTION))
            break;
        note_errand(worker, true);
        connected = !*error && announce(worker, error);
    }
    note_errand(worker, false);
    crew_note_outage(worker->crew, false);
    if (error_is(*error, ERROR_CONNECTION))
        error_clear(error); /* it was dismissed meanwhile */
    return connected;
}

void worker_run(const Work *work, Crew *crew, guint thread)
{
    g_autoptr(Error) error = nullptr;
    Worker worker = {work, crew, thread, session_like(work->like, SESSION_WRITER),
                     .outage = {.nodes = work->nodes, .node = thread}};
    bool ok = session_reconnect(worker.session, work->nodes->pdata[thread % work->nodes->len], &error) &&
              announce(&worker, &error);
    while ((ok || (error_is(error, ERROR_CONNECTION) && reconnect(&worker, &error))) &&
           (worker.track = crew_take(crew, thread))) {
        const Turn turn = walk_track(&worker, &error);
        note_errand(&worker, false);
        /* The crew must hear of an error before it hears that the lane is free. */
        ok = turn != TURN_FAILED;
        if (!ok && error->class != ERROR_CONNECTION && error->class != ERROR_CONTENTION)
            crew_stop(crew, &error);
        const bool met_lock = error_is(error, ERROR_CONTENTION);
        if (met_lock)
            error_clear(&error);
        ok = ok || met_lock;
        crew_return(crew, g_steal_pointer(&worker.track), turn == TURN_BUSY || met_lock);
    }
    if (error)
        crew_stop(crew, &error);
    presence_note_session(work->presence, thread, nullptr);
    step_memory_clear(&worker.memory);
    session_close(worker.session);
}
