#include "ledger/event.h"

#include <inttypes.h>

#include "base/redact.h"
#include "sql/dialect.h"

bool event_add(const Ledger *ledger, int64_t run_id, const char *kind, const char *detail, Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    g_autofree char *valid = detail ? g_utf8_make_valid(redact(arena, detail), -1) : nullptr;
    /* The id keeps apart events of one instant, in their order if they come from one host. */
    const int64_t id = g_get_real_time() * 1000 + g_random_int_range(0, 1000);
    return session_exec(ledger->session, error,
                        "INSERT INTO %s (run_id, id, happened_at, kind, detail, host, os_user, db_user) "
                        "VALUES (%" PRId64 ", %" PRId64 ", %s, %s, %s, %s, %s, %s)",
                        ledger->event, run_id, id, ledger_now(ledger), bind_text(arena, kind), bind_text(arena, valid),
                        bind_text(arena, g_get_host_name()), bind_text(arena, g_get_user_name()),
                        session_dialect(ledger->session)->current_user);
}

GPtrArray *event_list(const Ledger *ledger, Arena *arena, int64_t run_id, Error **error)
{
    Rows *rows =
        session_query(ledger->session, error,
                      "SELECT happened_at, kind, detail, host, os_user, db_user FROM %s WHERE run_id = %" PRId64
                      " ORDER BY happened_at, id",
                      ledger->event, run_id);
    if (!arena_keep(arena, rows, (GDestroyNotify)rows_free))
        return nullptr;
    GPtrArray *events = arena_list(arena);
    for (size_t row = 0; row < rows_count(rows); row++) {
        Event *event = arena_struct(arena, Event);
        *event = (Event){rows_int(rows, row, 0),  rows_text(rows, row, 1), rows_text(rows, row, 2),
                         rows_text(rows, row, 3), rows_text(rows, row, 4), rows_text(rows, row, 5)};
        g_ptr_array_add(events, event);
    }
    return events;
}
