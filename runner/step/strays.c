#include "step/strays.h"

#include "source/target.h"
#include "sql/transfer.h"

constexpr int ROWS_AT_ONCE = 200;

static const Column seq_column = {
    .name = "bf_seq", .declaration = "BIGINT", .type = "BIGINT", .family = TYPE_INTEGER, .precision = 64};

static void remember(Batch *batch, const Capture *capture, int64_t seq, const char *match)
{
    StepMemory *memory = batch->memory;
    if (!memory->strays) {
        memory->strays_arena = arena_new();
        memory->strays = arena_list(memory->strays_arena);
    }
    Stray *stray = arena_struct(memory->strays_arena, Stray);
    *stray = (Stray){capture, seq, arena_copy(memory->strays_arena, match)};
    g_ptr_array_add(memory->strays, stray);
}

/* `rows` hold the capture's key and then bf_seq. */
static bool ask_witness(Batch *batch, const Capture *capture, const Rows *rows, size_t first, size_t *found,
                        Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    const GPtrArray *key = capture_key(capture, arena);
    GPtrArray *matches = arena_list(arena), *cases = arena_list(arena);
    for (size_t row = first; row < MIN(first + ROWS_AT_ONCE, rows_count(rows)); row++) {
        GPtrArray *values = arena_list(arena);
        FOR_EACH (const Column, column, key)
            arena_add(arena, values, "%s",
                      transfer_operand(batch->session, arena, column, rows_value(rows, row, values->len)));
        const char *match = target_match(batch->session, arena, capture->table, key, values);
        arena_add(arena, cases, "WHEN %s THEN %u", match, matches->len);
        arena_add(arena, matches, "%s", match);
    }
    const char *rest = arena_printf(arena, "FROM %s WHERE %s", target_from(batch->session, arena, capture->table, key),
                                    arena_join(arena, matches, " OR "));
    int64_t any = 0;
    if (!session_int(batch->memory->witness, &any, error, "SELECT count(*) %s", rest))
        return false;
    if (!any)
        return true;
    g_autoptr(Rows) existing =
        session_query(batch->memory->witness, error, "SELECT CASE %s END %s", arena_join(arena, cases, " "), rest);
    for (size_t row = 0; existing && row < rows_count(existing); row++, (*found)++) {
        const size_t place = (size_t)rows_int(existing, row, 0);
        remember(batch, capture, rows_int(rows, first + place, key->len), matches->pdata[place]);
    }
    return existing != nullptr;
}

StepOutcome strays_find(Batch *batch, const Capture *capture, const Keys *keys, Error **error)
{
    Arena *arena = batch->arena;
    StepMemory *memory = batch->memory;
    GPtrArray *names = capture_key_names(capture, arena), *types = capture_key(capture, arena);
    arena_add(arena, names, "bf_seq");
    g_ptr_array_add(types, (void *)&seq_column);
    g_autoptr(Rows) rows = transfer_select(batch->session, names, types,
                                           arena_printf(arena, "FROM %s WHERE %s AND bf_change = %d",
                                                        capture_images(capture, batch->stage, batch->session, arena),
                                                        keys_sql(arena, keys, "bf_seq"), ROW_INSERTED),
                                           error);
    if (!rows ||
        (!memory->witness && !(memory->witness = session_clone(batch->session, nullptr, SESSION_READER, error))))
        return STEP_FAILED;
    size_t found = 0;
    for (size_t first = 0; first < rows_count(rows); first += ROWS_AT_ONCE) {
        if (!ask_witness(batch, capture, rows, first, &found, error))
            return STEP_FAILED;
    }
    return found ? STEP_CAREFULLY : STEP_DONE;
}
