#include "ledger/failure.h"

#include <inttypes.h>

#include "base/text.h"

constexpr int LONGEST_CAUSE = 200;
constexpr int MOST_CAUSES = 100; /* of a partition: a procedure may give each key a message of its own */
constexpr int MOST_GROUPS = 20;

/* A message without the values that differ from key to key. Its SQLSTATE and the names in it stay. */
static const char *cause_of(Arena *arena, const char *message)
{
    static const char pattern[] = "(?<=entry |value: )'.*'(?= for )|(?<=value: )'.*" /* as MariaDB quotes values */
                                  "|(?<=value )\".*?\"(?= is )|(?<=: )\".*"          /* as PostgreSQL does */
                                  "|\\n.*|(?<=[ =(#:])-?[0-9][0-9.]*\\b";
    g_autoptr(GRegex) values = g_regex_new(pattern, G_REGEX_DOTALL, 0, nullptr);
    g_autofree char *valid = g_utf8_make_valid(message, -1);
    g_autofree char *general = g_regex_replace_literal(values, valid, -1, 0, "#", 0, nullptr);
    return text_line(arena, general, LONGEST_CAUSE);
}

/* Some keys of one partition that share a cause. */
typedef struct {
    int64_t run_id, thread_id;
    KeyStatus status;
    const char *cause; /* bound */
    int64_t count, first_seq;
} Share;

/* The condition for its cause, in both tables. */
static const char *same_cause(Arena *arena, const Share *share)
{
    return arena_printf(arena, "run_id = %" PRId64 " AND thread_id = %" PRId64 " AND status = '%s' AND cause = %s",
                        share->run_id, share->thread_id, key_status_name(share->status), share->cause);
}

static bool count_in(const Ledger *ledger, Arena *arena, const Share *share, bool *counted, Error **error)
{
    Session *session = ledger->session;
    int64_t matched = 0, causes = 0;
    if (!session_change(session, &matched, error,
                        "UPDATE %s SET total = total + %" PRId64 ", first_seq = CASE WHEN first_seq < %" PRId64
                        " THEN first_seq ELSE %" PRId64 " END WHERE %s",
                        ledger->cause, share->count, share->first_seq, share->first_seq, same_cause(arena, share)) ||
        (!matched && !session_int(session, &causes, error,
                                  "SELECT count(*) FROM %s WHERE run_id = %" PRId64 " AND thread_id = %" PRId64,
                                  ledger->cause, share->run_id, share->thread_id)))
        return false;
    *counted = causes < MOST_CAUSES;
    return matched || !*counted ||
           session_exec(session, error,
                        "INSERT INTO %s (run_id, thread_id, status, cause, total, first_seq) "
                        "VALUES (%" PRId64 ", %" PRId64 ", '%s', %s, %" PRId64 ", %" PRId64 ")",
                        ledger->cause, share->run_id, share->thread_id, key_status_name(share->status), share->cause,
                        share->count, share->first_seq);
}

bool failure_add(const Ledger *ledger, const Stage *stage, const char *filter, KeyStatus status, const char *message,
                 Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    const char *cause = bind_text(arena, cause_of(arena, message));
    g_autoptr(Rows) rows =
        session_query(ledger->session, error,
                      "SELECT thread_id, count(*), min(seq) FROM %s WHERE %s GROUP BY thread_id", stage->table, filter);
    bool ok = rows != nullptr;
    for (size_t row = 0; ok && row < rows_count(rows); row++) {
        const Share share = {stage->run_id, rows_int(rows, row, 0), status,
                             cause,         rows_int(rows, row, 1), rows_int(rows, row, 2)};
        const char *insert = arena_printf(
            arena,
            "INSERT INTO %s (run_id, seq, thread_id, status, cause) "
            "SELECT %" PRId64 ", seq, thread_id, '%s', %s FROM %s WHERE %s AND thread_id = %" PRId64,
            ledger->failure, stage->run_id, key_status_name(status), cause, stage->table, filter, share.thread_id);
        bool counted = false;
        ok = count_in(ledger, arena, &share, &counted, error) &&
             (!counted || session_send_later(ledger->session, insert, error));
    }
    return ok;
}

/* After its keys have left the failure table. */
static bool count_out(const Ledger *ledger, Arena *arena, const Share *share, Error **error)
{
    Session *session = ledger->session;
    const char *same = same_cause(arena, share);
    g_autoptr(Rows) held =
        session_query(session, error, "SELECT total, first_seq FROM %s WHERE %s", ledger->cause, same);
    if (!held || rows_count(held) == 0)
        return held != nullptr;
    if (rows_int(held, 0, 0) <= share->count)
        return session_exec(session, error, "DELETE FROM %s WHERE %s", ledger->cause, same);
    int64_t first_seq = rows_int(held, 0, 1);
    return (first_seq < share->first_seq ||
            session_int(session, &first_seq, error,
                        "SELECT seq FROM %s WHERE %s AND seq > %" PRId64 " ORDER BY seq LIMIT 1", ledger->failure, same,
                        first_seq)) &&
           session_exec(session, error, "UPDATE %s SET total = total - %" PRId64 ", first_seq = %" PRId64 " WHERE %s",
                        ledger->cause, share->count, first_seq, same);
}

bool failure_remove(const Ledger *ledger, int64_t run_id, const Keys *keys, KeyStatus status, Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    const char *rest = arena_printf(arena, "FROM %s WHERE run_id = %" PRId64 " AND %s AND status = '%s'",
                                    ledger->failure, run_id, keys_sql(arena, keys, "seq"), key_status_name(status));
    g_autoptr(Rows) rows = session_query(
        ledger->session, error, "SELECT thread_id, cause, count(*), min(seq) %s GROUP BY thread_id, cause", rest);
    bool ok = rows && session_exec(ledger->session, error, "DELETE %s", rest);
    for (size_t row = 0; ok && row < rows_count(rows); row++)
        ok = count_out(ledger, arena,
                       &(Share){run_id, rows_int(rows, row, 0), status, bind_text(arena, rows_text(rows, row, 1)),
                                rows_int(rows, row, 2), rows_int(rows, row, 3)},
                       error);
    return ok;
}

bool failure_forget_keys(const Ledger *ledger, int64_t run_id, Error **error)
{
    return session_exec(ledger->session, error, "DELETE FROM %s WHERE run_id = %" PRId64, ledger->failure, run_id);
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
                      "SELECT status, sum(total), min(thread_id), max(thread_id), cause, min(first_seq) FROM %s "
                      "WHERE run_id = %" PRId64 " GROUP BY status, cause ORDER BY 2 DESC, 6 LIMIT %d",
                      ledger->cause, run_id, MOST_GROUPS);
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
        g_autoptr(Error) failure = nullptr;
        if (stage && !describe_first_key(group, ledger->session, arena, stage, rows_int(rows, row, 5), &failure) &&
            failure->class != ERROR_STATEMENT) {
            error_move(error, &failure);
            return nullptr;
        }
        g_ptr_array_add(groups, group);
    }
    return rows ? groups : nullptr;
}
