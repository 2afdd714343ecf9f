#include "ledger/partition.h"

#include <inttypes.h>

#define COUNTERS "pending, completed, skipped, failed, in_doubt, reverted, conflict, images"

/* How long a runner keeps a partition to itself after a batch. This only spreads runners out: the row's lock is what
 * keeps batches apart. */
#define TENURE (2 * G_TIME_SPAN_SECOND)

static Tally read_tally(const Rows *rows, size_t row)
{
    Tally tally = {.images = rows_int(rows, row, KEY_STATUS_COUNT)};
    for (KeyStatus status = 0; status < KEY_STATUS_COUNT; status++)
        tally.of[status] = rows_int(rows, row, status);
    return tally;
}

bool partition_insert(const Ledger *ledger, int64_t run_id, const GPtrArray *partitions, Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    GPtrArray *rows = arena_list(arena);
    FOR_EACH (const Partition, partition, partitions) {
        GPtrArray *counts = arena_list(arena);
        for (KeyStatus status = 0; status < KEY_STATUS_COUNT; status++)
            arena_add(arena, counts, "%" PRId64, partition->tally.of[status]);
        arena_add(arena, rows, "(%" PRId64 ", %d, 0, %" PRId64 ", %" PRId64 ", %s, 0)", run_id, partition->thread_id,
                  partition->first_seq, partition->last_seq, arena_join(arena, counts, ", "));
    }
    return rows->len == 0 ||
           session_exec(ledger->session, error,
                        "INSERT INTO %s (run_id, thread_id, epoch, first_seq, last_seq, " COUNTERS ") VALUES %s",
                        ledger->partition, arena_join(arena, rows, ", "));
}

GPtrArray *partition_list(const Ledger *ledger, Arena *arena, int64_t run_id, Tally *sum, Error **error)
{
    g_autoptr(Rows) rows = session_query(ledger->session, error,
                                         "SELECT " COUNTERS ", thread_id, first_seq, last_seq, touched_at FROM %s "
                                         "WHERE run_id = %" PRId64 " ORDER BY thread_id",
                                         ledger->partition, run_id);
    if (!rows)
        return nullptr;
    GPtrArray *partitions = arena_list(arena);
    Tally all = {};
    for (size_t row = 0, rest = KEY_STATUS_COUNT + 1; row < rows_count(rows); row++) {
        Partition *partition = arena_struct(arena, Partition);
        *partition = (Partition){(int)rows_int(rows, row, rest), rows_int(rows, row, rest + 1),
                                 rows_int(rows, row, rest + 2), read_tally(rows, row), rows_int(rows, row, rest + 3)};
        tally_add(&all, &partition->tally);
        g_ptr_array_add(partitions, partition);
    }
    if (sum)
        *sum = all;
    return partitions;
}

bool partition_sum(const Ledger *ledger, int64_t run_id, Tally *sum, Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    return partition_list(ledger, arena, run_id, sum, error) != nullptr;
}

bool partition_read(const Ledger *ledger, const Claim *claim, int thread_id, Tally *tally, Error **error)
{
    g_autoptr(Rows) rows =
        session_query(ledger->session, error,
                      "SELECT " COUNTERS " FROM %s WHERE run_id = %" PRId64 " AND thread_id = %d AND epoch = %" PRId64,
                      ledger->partition, claim->run_id, thread_id, claim->epoch);
    if (!rows)
        return false;
    if (rows_count(rows) == 0)
        return error_set(error, ERROR_STOPPED, "another command has changed, replaced or turned this run around");
    *tally = read_tally(rows, 0);
    return true;
}

bool partition_claim(const Ledger *ledger, const Claim *claim, int thread_id, bool *claimed, Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    const char *now = ledger_now(ledger), *id = arena_printf(arena, "%" PRId64, claim->runner_id);
    const char *is_free =
        arena_printf(arena, " AND (runner_id IS NULL OR runner_id = %s OR abs(touched_at - %s) > %" PRId64 ")", id, now,
                     (int64_t)TENURE);
    int64_t matched = 0;
    const bool ok = session_change(ledger->session, &matched, error,
                                   "UPDATE %s SET runner_id = %s, touched_at = %s WHERE run_id = %" PRId64
                                   " AND thread_id = %d AND epoch = %" PRId64 "%s",
                                   ledger->partition, claim->runner_id ? id : "runner_id", now, claim->run_id,
                                   thread_id, claim->epoch, claim->runner_id ? is_free : "");
    *claimed = matched == 1;
    return ok;
}

bool partition_count(const Ledger *ledger, int64_t run_id, int thread_id, const Tally *change, Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    GPtrArray *sums = arena_list(arena);
    for (KeyStatus status = 0; status < KEY_STATUS_COUNT; status++) {
        if (change->of[status])
            arena_add(arena, sums, "%s = %s + (%" PRId64 ")", key_status_field(status), key_status_field(status),
                      change->of[status]);
    }
    if (change->images)
        arena_add(arena, sums, "images = images + (%" PRId64 ")", change->images);
    return sums->len == 0 ||
           session_send_later(ledger->session,
                              arena_printf(arena, "UPDATE %s SET %s WHERE run_id = %" PRId64 " AND thread_id = %d",
                                           ledger->partition, arena_join(arena, sums, ", "), run_id, thread_id),
                              error);
}

bool partition_release(const Ledger *ledger, int64_t run_id, int64_t runner_id, Error **error)
{
    Session *session = ledger->session;
    return session_begin(session, TRANSACTION_BATCH, error) &&
           session_finish(session,
                          session_exec(session, error,
                                       "UPDATE %s SET runner_id = NULL WHERE run_id = %" PRId64
                                       " AND runner_id = %" PRId64,
                                       ledger->partition, run_id, runner_id),
                          error);
}

bool partition_is_unlocked(const Ledger *ledger, int64_t run_id, int thread_id)
{
    const bool is_unlocked = session_begin(ledger->session, TRANSACTION_BATCH, nullptr) &&
                             session_exec(ledger->session, nullptr,
                                          "UPDATE %s SET epoch = epoch WHERE run_id = %" PRId64 " AND thread_id = %d",
                                          ledger->partition, run_id, thread_id);
    session_rollback(ledger->session);
    return is_unlocked;
}
