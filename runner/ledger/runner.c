#include "ledger/runner.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/process.h"
#include "ledger/partition.h"
#include "sql/dialect.h"

constexpr int SILENT_AFTER_SECONDS = 8;
constexpr int SECONDS_AN_HOUR = 3600;

static bool insert_runner(const Ledger *ledger, const char *name, int64_t id, Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    const char *now = ledger_now(ledger);
    return session_exec(
        ledger->session, error,
        "INSERT INTO %s (id, name, host, process, machine, birth, keys_per_hour, started_at, heartbeat_at) "
        "VALUES (%" PRId64 ", %s, %s, %d, %s, %s, 0, %s, %s)",
        ledger->runner, id, bind_text(arena, name), bind_text(arena, g_get_host_name()), getpid(),
        bind_text(arena, process_machine(arena)), bind_text(arena, process_birth(arena, getpid())), now, now);
}

bool runner_join(const Ledger *ledger, const char *name, int64_t *id, Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    const GPtrArray *runners = runner_list(ledger, arena, name, error);
    if (!runners)
        return false;
    FOR_EACH (const Runner, runner, runners) {
        if (runner->health == RUNNER_ALIVE)
            continue;
        partition_release(ledger, runner->run_id, runner->id, nullptr); /* else its tenure runs out by itself */
        if (!runner_leave(ledger, runner->id, error))
            return false;
    }
    *id = (int64_t)g_random_int_range(1, INT32_MAX) << 20 | g_random_int_range(0, 1 << 20);
    return insert_runner(ledger, name, *id, error);
}

bool runner_beat(const Ledger *ledger, const char *name, int64_t id, const Heartbeat *heartbeat, Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    const char *now = ledger_now(ledger);
    const char *update = arena_printf(
        arena,
        "UPDATE %s SET run_id = %" PRId64
        ", direction = '%s', sessions = %s, waiting_for = %s, keys_per_hour = %" PRId64 ", set_off_at = %s - %" PRId64
        ", heartbeat_at = %s, committed_at = %s WHERE id = %" PRId64,
        ledger->runner, heartbeat->run_id, direction_name(heartbeat->direction), bind_text(arena, heartbeat->sessions),
        bind_text(arena, heartbeat->waiting_for), (int64_t)(heartbeat->keys_per_second * SECONDS_AN_HOUR), now,
        heartbeat->working_for, now,
        heartbeat->since_commit < 0 ? "NULL" : arena_printf(arena, "%s - %" PRId64, now, heartbeat->since_commit), id);
    int64_t matched = 0;
    return session_change(ledger->session, &matched, error, "%s", update) &&
           (matched == 1 ||
            (insert_runner(ledger, name, id, error) && session_exec(ledger->session, error, "%s", update)));
}

bool runner_leave(const Ledger *ledger, int64_t id, Error **error)
{
    return session_exec(ledger->session, error, "DELETE FROM %s WHERE id = %" PRId64, ledger->runner, id);
}

bool runner_dismiss(const Ledger *ledger, const char *name, int64_t run_id, bool with_newcomers, Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    return session_exec(ledger->session, error,
                        "UPDATE %s SET dismissed = 1 WHERE name = %s AND coalesce(run_id, 0) IN (%" PRId64 "%s)",
                        ledger->runner, bind_text(arena, name), run_id, with_newcomers ? ", 0" : "");
}

bool runner_is_dismissed(const Ledger *ledger, int64_t id, bool *is_dismissed, Error **error)
{
    int64_t dismissed = 0;
    const bool is_read = session_int(ledger->session, &dismissed, error, "SELECT dismissed FROM %s WHERE id = %" PRId64,
                                     ledger->runner, id);
    *is_dismissed = dismissed;
    return is_read;
}

static RunnerHealth judge(const Ledger *ledger, Arena *arena, const Runner *runner, const char *machine,
                          const char *birth)
{
    if (*machine && g_str_equal(machine, process_machine(arena))) {
        if (process_has_ended(arena, (pid_t)runner->process, birth))
            return RUNNER_DEAD;
        /* With a single writer, a runner's own long statement keeps its heartbeat out. */
        if (session_dialect(ledger->session)->single_writer && !runner->run_id &&
            !process_is_frozen(arena, (pid_t)runner->process))
            return RUNNER_ALIVE;
    }
    return runner->heartbeat_age < SILENT_AFTER_SECONDS ? RUNNER_ALIVE : RUNNER_SILENT;
}

GPtrArray *runner_list(const Ledger *ledger, Arena *arena, const char *name, Error **error)
{
    g_autoptr(Rows) rows = session_query(
        ledger->session, error,
        "SELECT id, run_id, direction, host, process, sessions, waiting_for, keys_per_hour, set_off_at, heartbeat_at, "
        "committed_at, machine, birth, %s FROM %s WHERE name = %s ORDER BY started_at",
        ledger_now(ledger), ledger->runner, bind_text(arena, name));
    GPtrArray *runners = arena_list(arena);
    for (size_t row = 0; rows && row < rows_count(rows); row++) {
        const int64_t now = rows_int(rows, row, 13), committed_at = rows_int(rows, row, 10);
        Runner *runner = arena_struct(arena, Runner);
        *runner = (Runner){
            .id = rows_int(rows, row, 0),
            .run_id = rows_int(rows, row, 1),
            .direction = g_strcmp0(rows_text(rows, row, 2), "backout") == 0 ? DIRECTION_BACKOUT : DIRECTION_FIX,
            .host = arena_copy(arena, rows_text(rows, row, 3)),
            .process = rows_int(rows, row, 4),
            .sessions = arena_copy(arena, rows_text(rows, row, 5)),
            .waiting_for = arena_copy(arena, rows_text(rows, row, 6)),
            .keys_per_second = (double)rows_int(rows, row, 7) / SECONDS_AN_HOUR,
            .working_for = (double)(now - rows_int(rows, row, 8)) / G_TIME_SPAN_SECOND,
            .heartbeat_age = (double)MAX(now - rows_int(rows, row, 9), 0) / G_TIME_SPAN_SECOND,
            .commit_age = committed_at ? (double)MAX(now - committed_at, 0) / G_TIME_SPAN_SECOND : -1,
        };
        runner->health = judge(ledger, arena, runner, rows_text(rows, row, 11), rows_text(rows, row, 12));
        g_ptr_array_add(runners, runner);
    }
    return rows ? runners : nullptr;
}

bool runner_sample(const Ledger *ledger, int64_t id, const Heartbeat *heartbeat, int64_t microseconds, int64_t moved,
                   Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    const char *now = ledger_now(ledger);
    return session_exec(ledger->session, error,
                        "INSERT INTO %s (run_id, ended_at, runner_id, began_at, direction, moved, waiting_for) "
                        "VALUES (%" PRId64 ", %s, %" PRId64 ", %s - %" PRId64 ", '%s', %" PRId64 ", %s)",
                        ledger->sample, heartbeat->run_id, now, id, now, microseconds,
                        direction_name(heartbeat->direction), moved, bind_text(arena, heartbeat->waiting_for));
}

static bool find_living(const Ledger *ledger, Arena *arena, const char *name, int64_t id, const Runner **found,
                        Error **error)
{
    const GPtrArray *runners = runner_list(ledger, arena, name, error);
    for (guint i = 0; runners && i < runners->len; i++) {
        const Runner *runner = runners->pdata[i];
        if (runner->id == id && runner->health == RUNNER_ALIVE)
            *found = runner;
    }
    return runners != nullptr;
}

bool duty_take(const Ledger *ledger, Arena *arena, const char *name, int64_t runner_id, const Runner **holder,
               Error **error)
{
    Session *session = ledger->session;
    const char *bound = bind_text(arena, name);
    *holder = nullptr;
    for (int64_t taken = 0; taken != 1;) {
        g_autoptr(Rows) rows =
            session_query(session, error, "SELECT holder_id FROM %s WHERE name = %s", ledger->plan, bound);
        if (!rows)
            return false;
        if (rows_count(rows) == 0) {
            g_autoptr(Error) failure = nullptr;
            if (!session_change(session, &taken, &failure, "INSERT INTO %s (name, holder_id) VALUES (%s, %" PRId64 ")",
                                ledger->plan, bound, runner_id) &&
                !g_str_has_prefix(failure->sqlstate, "23")) /* another runner added the row first */
                return error_move(error, &failure);
            continue;
        }
        const int64_t current = rows_int(rows, 0, 0);
        if (current && current != runner_id && !find_living(ledger, arena, name, current, holder, error))
            return false;
        if (*holder)
            return true;
        if (!session_change(session, &taken, error,
                            "UPDATE %s SET holder_id = %" PRId64
                            " WHERE name = %s AND coalesce(holder_id, 0) = %" PRId64,
                            ledger->plan, runner_id, bound, current))
            return false;
    }
    return true;
}

static bool hand_over(const Ledger *ledger, const char *name, int64_t runner_id, const char *to, int64_t *matched,
                      Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    return session_change(ledger->session, matched, error,
                          "UPDATE %s SET holder_id = %s WHERE name = %s AND holder_id = %" PRId64, ledger->plan, to,
                          bind_text(arena, name), runner_id);
}

bool duty_confirm(const Ledger *ledger, const char *name, int64_t runner_id, Error **error)
{
    int64_t matched = 0;
    return hand_over(ledger, name, runner_id, "holder_id", &matched, error) &&
           (matched == 1 || error_set(error, ERROR_STOPPED, "another runner took over while this one was silent"));
}

bool duty_release(const Ledger *ledger, const char *name, int64_t runner_id, Error **error)
{
    return hand_over(ledger, name, runner_id, "NULL", nullptr, error);
}
