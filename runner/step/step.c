#include "step/step.h"

#include "base/redact.h"
#include "base/text.h"
#include "ledger/failure.h"
#include "ledger/partition.h"
#include "source/target.h"

constexpr int LONGEST_MESSAGE = 1000;
constexpr int MOST_ATTEMPTS = 30000; /* the column is a SMALLINT */

void step_memory_forget_strays(StepMemory *memory)
{
    g_clear_pointer(&memory->strays_arena, arena_free);
    memory->strays = nullptr;
}

void step_memory_clear(StepMemory *memory)
{
    g_clear_pointer(&memory->function, row_function_free);
    g_clear_pointer(&memory->witness, session_close);
    step_memory_forget_strays(memory);
}

/* `prefix` is "bf_" for the work view's names. */
static const char *outcome_sql(const Batch *batch, const char *prefix, KeyStatus to, const char *message, bool is_first)
{
    Arena *arena = batch->arena;
    const char *count = is_first ? "1" : arena_printf(arena, "%sattempts %% %d + 1", prefix, MOST_ATTEMPTS);
    const char *attempt =
        batch->from == KEY_PENDING && to != KEY_IN_DOUBT ? arena_printf(arena, ", %sattempts = %s", prefix, count) : "";
    return arena_printf(arena, "%sstatus = '%s', %serror = %s%s", prefix, key_status_name(to), prefix,
                        message ? bind_text(arena, text_line(arena, message, LONGEST_MESSAGE)) : "NULL", attempt);
}

static void count_moved(Batch *batch, KeyStatus to, int64_t keys)
{
    batch->moved += keys;
    batch->change.of[batch->from] -= keys;
    batch->change.of[to] += keys;
}

bool batch_move(Batch *batch, const Keys *keys, KeyStatus to, const char *message, Error **error)
{
    if (keys->count == 0)
        return true;
    Arena *arena = batch->arena;
    const Stage *stage = batch->stage;
    const char *filter =
        arena_printf(arena, "%s AND status = '%s'", keys_sql(arena, keys, "seq"), key_status_name(batch->from));
    /* The time orders keys that changed the same row. It is taken while their rows are locked. */
    const char *stamp = batch->may_share_rows ? arena_printf(arena, ", bf_at = %s", ledger_now(&batch->ledger)) : "";
    if (to == KEY_COMPLETED && batch->row_change)
        stamp = arena_printf(arena, "%s, bf_change = %d", stamp, batch->row_change);
    int64_t moved = 0;
    if ((key_status_is_trouble(batch->from) &&
         !failure_remove(&batch->ledger, stage->run_id, keys, batch->from, error)) ||
        (key_status_is_trouble(to) && !failure_add(&batch->ledger, stage, filter, to, message, error)) ||
        !session_change(batch->session, &moved, error, "UPDATE %s SET %s%s WHERE %s", stage->table,
                        outcome_sql(batch, "", to, message, false), stamp, filter))
        return false;
    count_moved(batch, to, moved);
    return true;
}

bool batch_update_with_statuses(Batch *batch, StagedUpdate *update, KeyStatus to, int change, int64_t *moved,
                                Error **error)
{
    Arena *arena = batch->arena;
    const char *changed = change ? arena_printf(arena, ", bf_change = %d", change) : "";
    if (batch->takes_first_attempts)
        update->join.filter = arena_printf(arena, "%s AND bf_attempts = 0", update->join.filter);
    update->stage = batch->stage->table;
    update->keys = keys_sql(arena, &batch->keys, "bf_seq");
    update->work_columns = arena_printf(arena, "bf_seq, %s", update->work_columns);
    update->outcome =
        arena_printf(arena, "%s%s", outcome_sql(batch, "", to, nullptr, batch->takes_first_attempts), changed);
    update->outcome_in_view =
        arena_printf(arena, "%s%s", outcome_sql(batch, "bf_", to, nullptr, batch->takes_first_attempts), changed);
    if (!session_dialect(batch->session)->staged_update(batch->session, update, moved, error))
        return false;
    count_moved(batch, to, *moved);
    return true;
}

bool batch_write_counters(Batch *batch, Error **error)
{
    const Tally change = batch->change;
    batch->change = (Tally){};
    return partition_count(&batch->ledger, batch->stage->run_id, batch->thread_id, &change, error);
}

const char *batch_filter(const Batch *batch, const Keys *keys)
{
    return arena_printf(batch->arena, "%s AND bf_w.bf_status = '%s'", keys_sql(batch->arena, keys, "bf_w.bf_seq"),
                        key_status_name(batch->from));
}

bool batch_select(Batch *batch, Keys *keys, Error **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *query = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autoptr(Rows) rows = session_query(batch->session, error, "%s", query);
    if (rows)
        *keys = keys_of_rows(batch->arena, rows);
    return rows != nullptr;
}

bool batch_verified_keys(Batch *batch, Keys *keys, Error **error)
{
    *keys = batch->keys;
    int64_t count = keys->count;
    const char *rest =
        arena_printf(batch->arena, "FROM %s AS bf_w WHERE %s", batch->stage->work, batch_filter(batch, keys));
    return (batch->verified || session_int(batch->session, &count, error, "SELECT count(*) %s", rest)) &&
           (count == keys->count || batch_select(batch, keys, error, "SELECT bf_seq %s", rest));
}

bool batch_delete(Batch *batch, const Table *table, const Join *join, int64_t *deleted, Error **error)
{
    Arena *arena = batch->arena;
    const GPtrArray *key = catalog_identity(table);
    const char *columns = key ? arena_join(arena, target_columns(batch->session, arena, table, key), ", ") : nullptr;
    return session_change(batch->session, deleted, error, "%s",
                          session_dialect(batch->session)->delete_join(batch->session, arena, join, columns));
}

StepOutcome batch_blame(Batch *batch, const Keys *keys, KeyStatus status, const char *message)
{
    Blame *blame = arena_struct(batch->arena, Blame);
    *blame = (Blame){*keys, status, message};
    g_ptr_array_add(batch->blames, blame);
    return STEP_BLAMED;
}

bool batch_move_blamed(Batch *batch, const GPtrArray *blames, Error **error)
{
    FOR_EACH (const Blame, blame, blames) {
        if (!batch_move(batch, &blame->keys, blame->status, blame->message, error))
            return false;
    }
    return true;
}

const char *batch_describe(Arena *arena, const Error *error)
{
    return redact(arena, arena_printf(arena, "%s%s%s%s%s", error->sqlstate, *error->sqlstate ? " " : "", error->message,
                                      error->detail ? "\n" : "", error->detail ? error->detail : ""));
}
