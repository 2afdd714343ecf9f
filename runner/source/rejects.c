#include "source/rejects.h"

#include <inttypes.h>

#include "base/text.h"
#include "catalog/fit.h"
#include "ledger/failure.h"
#include "ledger/layout.h"
#include "ledger/partition.h"
#include "source/data.h"
#include "sql/transfer.h"

constexpr int LONGEST_FAULT = 900;
constexpr int OWN_COLUMNS = 4;
constexpr int REPEATS_AT_ONCE = 50000;

static GPtrArray *table_columns(const Stage *stage, const Session *session, Arena *arena)
{
    GPtrArray *columns = data_columns(stage, session, arena);
    g_ptr_array_set_size(columns, (gint)stage->keys->len + 1);
    g_ptr_array_add(columns, data_text_column(session, arena, "bf_fault"));
    g_ptr_array_add(columns, data_text_column(session, arena, "bf_values"));
    g_ptr_array_add(columns, data_text_column(session, arena, "bf_text"));
    return columns;
}

bool rejects_create(const Stage *stage, Session *owner, Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    return !stage->has_rejects ||
           stage_create_sibling(owner, stage->rejected, stage_declare(arena, table_columns(stage, owner, arena)),
                                "bf_line_id", false, error);
}

Rows *rejects_new(const Stage *stage)
{
    Rows *rejects = rows_new();
    while (rows_width(rejects) < stage->keys->len + OWN_COLUMNS)
        rows_add_column(rejects, "");
    return rejects;
}

static void add_place(Rows *rejects, Arena *arena, const Stage *stage, const Value *row, const Error *fault)
{
    rows_add_value(rejects, *row++);
    FOR_EACH (const StageColumn, key, stage->keys) {
        Value value = *row++;
        /* The server may be what refused it. */
        const bool is_safe = key->column->family != TYPE_OTHER &&
                             (key->column->family != TYPE_TEXT || !value.data || g_str_is_ascii(value.data));
        rows_add_value(
            rejects, is_safe && fit_value(arena, key->column, &value, nullptr) ? value : value_of(VALUE_NULL, nullptr));
    }
    const char *message = arena_printf(arena, "%s %s", *fault->sqlstate ? fault->sqlstate : "22000", fault->message);
    rows_add_value(rejects, value_of(VALUE_TEXT, text_line(arena, message, LONGEST_FAULT)));
}

void rejects_add(Rows *rejects, Arena *arena, const Stage *stage, const Value *row, const char *text,
                 const Error *fault)
{
    json_t *values = json_array();
    for (guint i = 1; i <= stage->keys->len + stage->carried->len; i++) {
        json_t *value = row[i].data ? json_string(text_of_value(arena, &row[i])) : nullptr;
        json_array_append_new(values, value ? value : json_null());
    }
    add_place(rejects, arena, stage, row, fault);
    rows_add_value(rejects, value_of(VALUE_TEXT, layout_text(arena, values)));
    rows_add_value(rejects, value_of(VALUE_TEXT, text));
}

bool rejects_insert(const Stage *stage, Session *session, const Rows *rejects, Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    return rows_count(rejects) == 0 ||
           transfer_insert(session, stage->rejected, table_columns(stage, session, arena), rejects, error);
}

bool rejects_refuse(const Plan *plan, Error **fault, Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    const int64_t most = plan->source.max_bad_lines;
    if (most)
        error_detail(fault, "That is more than the %s that max_bad_lines allows.",
                     text_counted(arena, most, "bad line"));
    else if (!(*fault)->hint)
        error_hint(fault, "Correct the line. `max_bad_lines` (--max-bad-lines) sets such lines aside as FAILED.");
    return error_move(error, fault);
}

/* Rows of bf_line_id, the key, and the first line with that key. */
static Rows *select_repeats(const Source *source, Arena *arena, int64_t most, Error **error)
{
    const Stage *stage = source->stage;
    GPtrArray *columns = data_columns(stage, source->session, arena), *names = arena_list(arena);
    g_ptr_array_set_size(columns, (gint)stage->keys->len + 1);
    g_ptr_array_add(columns, data_number_column(source->session, arena, "bf_first"));
    FOR_EACH (const Column, column, columns)
        g_ptr_array_add(names, (void *)column->name);
    const char *key = arena_join(arena, data_key_names(stage, arena), ", ");
    /* The window is slow, so it runs only if it will find something. MySQL cannot join an audit's table to itself. */
    int64_t any = 0;
    if (!session_int(source->session, &any, error,
                     "SELECT 1 FROM %s WHERE bf_d1 IS NOT NULL GROUP BY %s HAVING count(*) > 1 LIMIT 1", stage->data,
                     key))
        return nullptr;
    if (!any)
        return rows_new();
    return transfer_select(source->session, names, columns,
                           arena_printf(arena,
                                        "FROM (SELECT bf_d.*, min(bf_line_id) OVER (PARTITION BY %s) AS bf_first "
                                        "FROM %s AS bf_d WHERE bf_d1 IS NOT NULL) AS bf_twice "
                                        "WHERE bf_line_id <> bf_first ORDER BY bf_line_id LIMIT %" PRId64,
                                        key, stage->data, most),
                           error);
}

static void describe_repeat(const Stage *stage, Arena *arena, const Rows *repeats, size_t row, Error **fault)
{
    const int64_t here = rows_int(repeats, row, 0), first = rows_int(repeats, row, rows_width(repeats) - 1);
    const StageFile *file = stage_file_of(stage, here), *other = stage_file_of(stage, first);
    error_set(fault, ERROR_REFUSED,
              "%s: line %" PRId64 ": duplicate key: %s comes twice, first on line %" PRId64 "%s%s", file->name,
              here % STAGE_FILE_STRIDE, stage_label_values(stage, arena, rows_value(repeats, row, 1)),
              first % STAGE_FILE_STRIDE, other == file ? "" : " of ", other == file ? "" : other->name);
    error_hint(fault, "Keep one line for each key.");
}

static bool set_repeats_aside(const Source *source, const Rows *repeats, int64_t room, Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    const Stage *stage = source->stage;
    g_autoptr(Rows) rejects = rejects_new(stage);
    for (size_t row = 0; row < rows_count(repeats); row++) {
        g_autoptr(Error) fault = nullptr;
        describe_repeat(stage, arena, repeats, row, &fault);
        if ((int64_t)row >= room)
            return rejects_refuse(source->plan, &fault, error);
        /* The server has taken this key already. */
        for (guint i = 0; i <= stage->keys->len; i++)
            rows_add_value(rejects, *rows_value(repeats, row, i));
        rows_add_value(rejects, value_of(VALUE_TEXT, text_line(arena, arena_printf(arena, "23505 %s", fault->message),
                                                               LONGEST_FAULT)));
        rows_add_value(rejects, value_of(VALUE_NULL, nullptr));
        rows_add_value(rejects, value_of(VALUE_NULL, nullptr));
    }
    return rejects_insert(stage, source->session, rejects, error) &&
           session_exec(source->session, error,
                        "UPDATE %s SET %s = NULL WHERE bf_line_id IN (SELECT bf_line_id FROM %s)", stage->data,
                        arena_join(arena, data_key_names(stage, arena), " = NULL, "), stage->rejected);
}

bool rejects_find_repeats(const Source *source, int64_t rejected, Error **error)
{
    int64_t room = source->plan->source.max_bad_lines - rejected;
    for (bool has_more = !source->stage->by_line; has_more; room -= REPEATS_AT_ONCE) {
        g_autoptr(Arena) arena = arena_new();
        g_autoptr(Rows) repeats = select_repeats(source, arena, MIN(room, REPEATS_AT_ONCE - 1) + 1, error);
        if (!repeats || (rows_count(repeats) && !set_repeats_aside(source, repeats, room, error)))
            return false;
        has_more = rows_count(repeats) == REPEATS_AT_ONCE;
    }
    return true;
}

static bool count_failed(const Source *source, Staged *staged, Error **error)
{
    g_autoptr(Rows) counts = session_query(
        source->session, error, "SELECT thread_id, count(*) FROM %s WHERE status = 'FAILED' GROUP BY thread_id",
        source->stage->table);
    for (size_t row = 0; counts && row < rows_count(counts); row++) {
        FOR_EACH (Partition, partition, staged->partitions) {
            const int64_t failed = partition->thread_id == rows_int(counts, row, 0) ? rows_int(counts, row, 1) : 0;
            partition->tally.of[KEY_PENDING] -= failed;
            partition->tally.of[KEY_FAILED] += failed;
        }
    }
    return counts != nullptr;
}

bool rejects_mark(const Source *source, Staged *staged, Error **error)
{
    const Stage *stage = source->stage;
    if (!stage->has_rejects)
        return true;
    Arena *arena = source->arena;
    const char *own = arena_printf(arena, "FROM %s WHERE bf_line_id = bf_row", stage->rejected);
    GPtrArray *keys = arena_list(arena);
    FOR_EACH (const StageColumn, key, stage->keys)
        arena_add(arena, keys, "%s = (SELECT bf_d%u %s)", key->stored, keys->len + 1, own);
    const Ledger ledger = ledger_on(stage->ledger, source->session);
    return session_exec(source->session, error,
                        "UPDATE %s SET status = 'FAILED', error = (SELECT bf_fault %s), %s WHERE bf_row IN (SELECT "
                        "bf_line_id FROM %s)",
                        stage->table, own, arena_join(arena, keys, ", "), stage->rejected) &&
           failure_add(&ledger, stage, "status = 'FAILED'", KEY_FAILED, FAILURE_BAD_LINE, error) &&
           count_failed(source, staged, error);
}

const char *rejects_exclude(const Stage *stage, Arena *arena)
{
    return stage->has_rejects
               ? arena_printf(arena, "NOT EXISTS (SELECT 1 FROM %s WHERE bf_line_id = bf_row)", stage->rejected)
               : nullptr;
}
