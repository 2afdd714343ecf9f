#include "ledger/run.h"

#include <inttypes.h>

#include "base/text.h"
#include "ledger/stage.h"

#define VISIBLE "phase <> 'staging'"
#define CONTROLS "paused, stops, threads, batch_ms, rate, thread_tunings, rate_tunings"

/* How far the rate's clock may fall behind, so that the time that a reservation takes is not lost. */
#define RATE_SLACK (100 * G_TIME_SPAN_MILLISECOND)

const char *direction_name(Direction direction)
{
    return direction == DIRECTION_BACKOUT ? "backout" : "fix";
}

const char *verdict_name(Verdict verdict)
{
    static const char *const names[] = {nullptr, "passed", "failed"};
    return names[verdict];
}

/* Reads a row's cells from left to right. */
typedef struct {
    const Rows *rows;
    size_t row, column;
} Cursor;

static const char *next_text(Cursor *cursor)
{
    return rows_text(cursor->rows, cursor->row, cursor->column++);
}

static int64_t next_int(Cursor *cursor)
{
    return rows_int(cursor->rows, cursor->row, cursor->column++);
}

static Verdict next_verdict(Cursor *cursor)
{
    const char *text = next_text(cursor);
    if (!text)
        return VERDICT_NONE;
    return g_str_equal(text, verdict_name(VERDICT_PASSED)) ? VERDICT_PASSED : VERDICT_FAILED;
}

static void read_controls(Cursor *cursor, RunControls *controls)
{
    controls->paused = next_int(cursor);
    controls->stops = next_int(cursor);
    controls->threads = next_int(cursor);
    controls->batch_ms = next_int(cursor);
    const char *rate = next_text(cursor);
    controls->rate = rate ? g_ascii_strtod(rate, nullptr) : -1;
    controls->thread_tunings = next_int(cursor);
    controls->rate_tunings = next_int(cursor);
}

static Run *read_run(Arena *arena, Cursor cursor)
{
    Run *run = arena_struct(arena, Run);
    read_controls(&cursor, &run->controls);
    int64_t *const numbers[] = {&run->id,         &run->number,     &run->epoch,       &run->total,
                                &run->created_at, &run->started_at, &run->finished_at, &run->read_at};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        *numbers[i] = next_int(&cursor);
    run->phase = g_str_equal(next_text(&cursor), "cleaned") ? RUN_CLEANED : RUN_STAGED;
    run->direction = g_str_equal(next_text(&cursor), "backout") ? DIRECTION_BACKOUT : DIRECTION_FIX;
    run->pre = next_verdict(&cursor);
    run->post = next_verdict(&cursor);
    const char **const texts[] = {&run->name,         &run->backout,      &run->fingerprint, &run->keys_digest,
                                  &run->title,        &run->ticket,       &run->since_mark,  &run->plan_text,
                                  &run->stage_layout, &run->image_layout, &run->remembered,  &run->pre_results,
                                  &run->post_results};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        *texts[i] = arena_copy(arena, next_text(&cursor));
    return run;
}

static GPtrArray *select_runs(const Ledger *ledger, Arena *arena, const char *condition, Error **error)
{
    GPtrArray *runs = arena_list(arena);
    if (!ledger->exists)
        return runs;
    g_autoptr(Rows) rows = session_query(
        ledger->session, error,
        "SELECT " CONTROLS
        ", id, number, epoch, total, created_at, started_at, finished_at, %s, phase, direction, pre, "
        "post, name, backout, fingerprint, keys_digest, title, ticket, since_mark, plan_text, stage_layout, "
        "image_layout, remembered, pre_results, post_results FROM %s WHERE " VISIBLE " AND %s ORDER BY id",
        ledger_now(ledger), ledger->run, condition);
    for (size_t row = 0; rows && row < rows_count(rows); row++)
        g_ptr_array_add(runs, read_run(arena, (Cursor){rows, row, 0}));
    return rows ? runs : nullptr;
}

bool run_find(const Ledger *ledger, Arena *arena, const char *name, int64_t number, Run **run, Error **error)
{
    const char *numbered = number ? arena_printf(arena, " AND number = %" PRId64, number) : "";
    const GPtrArray *runs =
        select_runs(ledger, arena,
                    arena_printf(arena, "id = (SELECT max(id) FROM %s WHERE " VISIBLE " AND name = %s%s)", ledger->run,
                                 bind_text(arena, name), numbered),
                    error);
    *run = runs && runs->len ? runs->pdata[0] : nullptr;
    return runs != nullptr;
}

GPtrArray *run_list(const Ledger *ledger, Arena *arena, const char *name, Error **error)
{
    return select_runs(
        ledger, arena,
        name ? arena_printf(arena, "name = %s", bind_text(arena, name))
             : arena_printf(arena, "id IN (SELECT max(id) FROM %s WHERE " VISIBLE " GROUP BY name)", ledger->run),
        error);
}

Run *run_require(const Ledger *ledger, Arena *arena, const char *name, int64_t number, Error **error)
{
    Run *run = nullptr;
    if (!run_find(ledger, arena, name, number, &run, error) || run)
        return run;
    const GPtrArray *latest = run_list(ledger, arena, nullptr, error);
    if (!latest)
        return nullptr;
    GPtrArray *near = arena_list(arena);
    FOR_EACH (const Run, other, latest) {
        if (g_str_equal(other->name, name)) {
            error_set(error, ERROR_REFUSED, "plan \"%s\" has no run %" PRId64, name, number);
            error_hint(error, "Its latest run is %" PRId64 ".", other->number);
            return nullptr;
        }
        GPtrArray *one = arena_list(arena);
        g_ptr_array_add(one, (void *)other->name);
        if (text_nearest(name, one) || strstr(other->name, name))
            arena_add(arena, near, "\"%s\"", other->name);
    }
    error_set(error, ERROR_REFUSED, "no plan named \"%s\" is staged in %s", name,
              address_display(session_address(ledger->session)));
    if (near->len)
        error_hint(error, "Did you mean %s?", arena_join(arena, near, " or "));
    else
        error_hint(error, "`batchfix status` lists the staged plans. To start one, give the path of its file.");
    return nullptr;
}

static bool report_gone(Error **error)
{
    return error_set(error, ERROR_STOPPED, "another command has replaced this run");
}

bool run_reload(const Ledger *ledger, Arena *arena, Run *run, Error **error)
{
    const GPtrArray *runs = select_runs(ledger, arena, arena_printf(arena, "id = %" PRId64, run->id), error);
    if (!runs || runs->len == 0)
        return runs ? report_gone(error) : false;
    *run = *(const Run *)runs->pdata[0];
    return true;
}

bool run_read_controls(const Ledger *ledger, int64_t run_id, RunControls *controls, Error **error)
{
    g_autoptr(Rows) rows =
        session_query(ledger->session, error, "SELECT " CONTROLS " FROM %s WHERE id = %" PRId64, ledger->run, run_id);
    if (!rows || rows_count(rows) == 0)
        return rows ? report_gone(error) : false;
    read_controls(&(Cursor){rows, 0, 0}, controls);
    return true;
}

bool run_find_staging(const Ledger *ledger, const char *name, int64_t *run_id, Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    *run_id = 0;
    return !ledger->exists ||
           session_int(ledger->session, run_id, error, "SELECT max(id) FROM %s WHERE name = %s AND NOT " VISIBLE,
                       ledger->run, bind_text(arena, name));
}

GPtrArray *run_list_staging(const Ledger *ledger, Arena *arena, Error **error)
{
    GPtrArray *names = arena_list(arena);
    if (!ledger->exists)
        return names;
    g_autoptr(Rows) rows =
        session_query(ledger->session, error, "SELECT DISTINCT name FROM %s WHERE NOT " VISIBLE, ledger->run);
    for (size_t row = 0; rows && row < rows_count(rows); row++)
        g_ptr_array_add(names, arena_copy(arena, rows_text(rows, row, 0)));
    return rows ? names : nullptr;
}

bool run_begin(const Ledger *ledger, const char *name, int64_t number, int64_t *run_id, Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    return ledger_next_id(ledger, run_id, error) &&
           session_exec(ledger->session, error,
                        "INSERT INTO %s (id, name, number, phase, direction, epoch, paused, stops, created_at) "
                        "VALUES (%" PRId64 ", %s, %" PRId64 ", 'staging', 'fix', 0, 0, 0, %s)",
                        ledger->run, *run_id, bind_text(arena, name), number, ledger_now(ledger));
}

bool run_set(const Ledger *ledger, int64_t run_id, Error **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *assignments = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    int64_t matched = 0;
    return session_change(ledger->session, &matched, error, "UPDATE %s SET %s WHERE id = %" PRId64, ledger->run,
                          assignments, run_id) &&
           (matched == 1 || report_gone(error));
}

bool run_fence(const Ledger *ledger, Run *run, Error **error)
{
    int64_t matched = 0;
    if (!session_change(ledger->session, &matched, error,
                        "UPDATE %s SET epoch = epoch + 1 WHERE id = %" PRId64 " AND epoch = %" PRId64, ledger->run,
                        run->id, run->epoch))
        return false;
    if (matched != 1) {
        error_set(error, ERROR_REFUSED, "another command changed run %" PRId64 " of \"%s\" just now", run->number,
                  run->name);
        return error_hint(error, "Look at its status, then try again.");
    }
    run->epoch++;
    return session_exec(ledger->session, error, "UPDATE %s SET epoch = %" PRId64 " WHERE run_id = %" PRId64,
                        ledger->partition, run->epoch, run->id);
}

static bool delete_records(const Ledger *ledger, int64_t run_id, Error **error)
{
    const char *const tables[] = {ledger->partition, ledger->failure, ledger->cause, ledger->event, ledger->sample};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        if (!session_exec(ledger->session, error, "DELETE FROM %s WHERE run_id = %" PRId64, tables[i], run_id))
            return false;
    }
    return true;
}

bool run_withdraw(const Ledger *ledger, int64_t run_id, Error **error)
{
    return delete_records(ledger, run_id, error) && run_set(ledger, run_id, error, "phase = 'staging'");
}

void run_sweep(const Ledger *ledger, const char *name)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Rows) rows = session_query(ledger->session, nullptr, "SELECT id FROM %s WHERE name = %s AND NOT " VISIBLE,
                                         ledger->run, bind_text(arena, name));
    for (size_t row = 0; rows && row < rows_count(rows); row++) {
        const int64_t run_id = rows_int(rows, row, 0);
        if (stage_drop(ledger, run_id, nullptr) && delete_records(ledger, run_id, nullptr))
            session_exec(ledger->session, nullptr, "DELETE FROM %s WHERE id = %" PRId64, ledger->run, run_id);
    }
}

void run_drop_orphans(const Ledger *ledger, int64_t run_id)
{
    int64_t runs = 0;
    if (session_int(ledger->session, &runs, nullptr, "SELECT count(*) FROM %s WHERE id = %" PRId64, ledger->run,
                    run_id) &&
        runs == 0)
        stage_drop(ledger, run_id, nullptr);
}

bool run_reserve_rate(const Ledger *ledger, int64_t run_id, int64_t microseconds, int64_t *wait, Error **error)
{
    /* Compare and set, with no transaction that a frozen runner could leave open. */
    for (int64_t taken = 0; taken != 1;) {
        g_autoptr(Rows) rows =
            session_query(ledger->session, error, "SELECT coalesce(rate_clock, 0), %s FROM %s WHERE id = %" PRId64,
                          ledger_now(ledger), ledger->run, run_id);
        if (!rows || rows_count(rows) == 0)
            return rows ? report_gone(error) : false;
        const int64_t clock = rows_int(rows, 0, 0), now = rows_int(rows, 0, 1);
        const int64_t start = clock < now - RATE_SLACK ? now : clock;
        *wait = start - now;
        if (!session_change(ledger->session, &taken, error,
                            "UPDATE %s SET rate_clock = %" PRId64 " WHERE id = %" PRId64
                            " AND coalesce(rate_clock, 0) = %" PRId64,
                            ledger->run, start + microseconds, run_id, clock))
            return false;
    }
    return true;
}
