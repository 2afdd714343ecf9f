#include "ledger/failure.h"

#include <inttypes.h>

#include "base/text.h"

enum {
    LONGEST_CAUSE = 200,
    MOST_GROUPS = 20,
};

/* A message without the values that differ from key to key. Its SQLSTATE and the names in it stay. */
static const char *cause_of(Arena *arena, const char *message)
{
    g_autoptr(GRegex) values = g_regex_new(
        "(?<=entry |value: )'.*?'(?= for )|(?<=: )\"[^\"]*\"|\\n(?s:.*)|(?<=[ =(#:])-?[0-9][0-9.]*\\b", 0, 0, NULL);
    g_autofree char *general = g_regex_replace_literal(values, message, -1, 0, "#", 0, NULL);
    return text_line(arena, general ? general : message, LONGEST_CAUSE);
}

bool failure_add(const Ledger *ledger, const Stage *stage, const char *filter, KeyStatus status, const char *message,
                 Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    return session_send_later(ledger->session,
                              arena_printf(arena,
                                           "INSERT INTO %s (run_id, seq, thread_id, status, cause) "
                                           "SELECT %" PRId64 ", seq, thread_id, '%s', %s FROM %s WHERE %s",
                                           ledger->failure, stage->run_id, key_status_name(status),
                                           bind_text(arena, cause_of(arena, message)), stage->table, filter),
                              error);
}

bool failure_remove(const Ledger *ledger, int64_t run_id, const Keys *keys, KeyStatus status, Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    return session_exec(ledger->session, error, "DELETE FROM %s WHERE run_id = %" PRId64 " AND %s AND status = '%s'",
                        ledger->failure, run_id, keys_sql(arena, keys, "seq"), key_status_name(status));
}

static bool describe_first_key(FailureGroup *group, Session *session, Arena *arena, const Stage *stage, int64_t seq,
                               Error **error)
{
    g_autoptr(Rows) rows =
        session_query(session, error, "SELECT error FROM %s WHERE seq = %" PRId64, stage->table, seq);
    if (rows && rows_count(rows) && rows_text(rows, 0, 0))
        group->message = arena_copy(arena, rows_text(rows, 0, 0));
    return rows && (group->first_key = stage_key_label(stage, session, arena, seq, error));
}

GPtrArray *failure_groups(const Ledger *ledger, Arena *arena, int64_t run_id, const Stage *stage, Error **error)
{
    g_autoptr(Rows) rows =
        session_query(ledger->session, error,
                      "SELECT status, count(*), min(thread_id), max(thread_id), cause, min(seq) FROM %s "
                      "WHERE run_id = %" PRId64 " GROUP BY status, cause ORDER BY 2 DESC, 6 LIMIT %d",
                      ledger->failure, run_id, MOST_GROUPS);
    GPtrArray *groups = arena_list(arena);
    for (size_t row = 0; rows && row < rows_count(rows); row++) {
        FailureGroup *group = arena_struct(arena, FailureGroup);
        *group = (FailureGroup){.count = rows_int(rows, row, 1),
                                .first_thread_id = (int)rows_int(rows, row, 2),
                                .last_thread_id = (int)rows_int(rows, row, 3),
                                .message = arena_copy(arena, rows_text(rows, row, 4))};
        group->cause = group->message;
        key_status_parse(rows_text(rows, row, 0), &group->status);
        /* A login that may read only the control tables still gets the causes. */
        g_autoptr(Error) failure = NULL;
        if (stage && !describe_first_key(group, ledger->session, arena, stage, rows_int(rows, row, 5), &failure) &&
            failure->class != ERROR_STATEMENT) {
            error_move(error, &failure);
            return NULL;
        }
        g_ptr_array_add(groups, group);
    }
    return rows ? groups : NULL;
}
