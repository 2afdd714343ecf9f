#include "step/computed.h"

#include "catalog/fit.h"
#include "sql/transfer.h"

static const char *values_table(const Fix *fix, const Session *session, Arena *arena)
{
    return stage_sibling(fix->stage, session, arena, arena_printf(arena, "values%d", fix->images->generation));
}

/* The key's seq, and then for each column whether it is set and to what. */
static GPtrArray *table_columns(const Session *session, Arena *arena, const GPtrArray *columns)
{
    const char *serial = session_dialect(session)->serial_type;
    Column *all = arena_alloc(arena, (2 * (size_t)columns->len + 1) * sizeof(Column));
    GPtrArray *list = arena_list(arena);
    all[0] = (Column){"bf_value_seq", serial, serial, TYPE_INTEGER, .precision = 64};
    for (size_t i = 0; i < columns->len; i++) {
        all[2 * i + 1] =
            (Column){arena_printf(arena, "bf_set%zu", i), "SMALLINT", "SMALLINT", TYPE_INTEGER, .precision = 16};
        all[2 * i + 2] = *(const Column *)columns->pdata[i];
        all[2 * i + 2].name = arena_printf(arena, "bf_v%zu", i);
    }
    for (size_t i = 0; i <= 2 * (size_t)columns->len; i++)
        g_ptr_array_add(list, &all[i]);
    return list;
}

bool computed_create(const Fix *fix, Session *owner, const GPtrArray *columns, Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    return stage_create_sibling(owner, values_table(fix, owner, arena),
                                stage_declare(arena, table_columns(owner, arena, columns)), "bf_value_seq", false,
                                error);
}

const char *computed_source(const Fix *fix, const Session *session, Arena *arena)
{
    const Dialect *dialect = session_dialect(session);
    return arena_printf(
        arena, "%s %s %s ON bf_value_seq = bf_seq", fix->stage->source, dialect->ordered_join,
        dialect_table(session, arena, values_table(fix, session, arena), "bf_v", dialect->primary_index));
}

const char *computed_assignment(const Fix *fix, const Session *session, const Column *column, guint place)
{
    return arena_printf(fix->arena, "CASE WHEN bf_set%u = 1 THEN bf_v%u ELSE %s END", place, place,
                        target_column(session, fix->arena, fix->target.table, column));
}

void computed_add_names(Arena *arena, const GPtrArray *columns, GPtrArray *names)
{
    for (guint i = 0; i < columns->len; i++)
        arena_add(arena, names, "bf_set%u, bf_v%u", i, i);
}

/* The locked rows in order of seq: the table's columns, and the carried ones that have other names. */
static Rows *read_rows(const Fix *fix, Batch *batch, const Keys *keys, Error **error)
{
    Arena *arena = batch->arena;
    const Table *table = fix->target.table;
    GPtrArray *expressions = target_columns(batch->session, arena, table, table->columns), *types = arena_list(arena);
    g_ptr_array_extend(types, table->columns, nullptr, nullptr);
    FOR_EACH (const StageColumn, carried, fix->stage->carried) {
        if (!catalog_match_column(table->columns, carried->column->name)) {
            g_ptr_array_add(expressions, (void *)carried->work);
            g_ptr_array_add(types, (void *)carried->column);
        }
    }
    const Join join = fix_join(fix, keys_sql(arena, keys, "bf_seq"));
    g_autoptr(Rows) rows = transfer_select(batch->session, expressions, types,
                                           arena_printf(arena, "FROM %s WHERE %s ORDER BY bf_seq",
                                                        dialect_joined(batch->session, arena, &join), join.filter),
                                           error);
    return rows && fix_check_count(table, keys->count, (int64_t)rows_count(rows), error) ? g_steal_pointer(&rows)
                                                                                         : nullptr;
}

/* Unlike a file's field, a Lua string is no spelling of something else: it is the bytes or the text themselves. */
static bool fit_result(Arena *arena, const Column *column, Value *value, Error **error)
{
    if (value->kind == VALUE_TEXT && column->family == TYPE_BYTES)
        value->kind = VALUE_BYTES;
    return (value->kind == VALUE_TEXT && column->family == TYPE_ANY) || fit_value(arena, column, value, error);
}

static bool compute_row(Batch *batch, const GPtrArray *columns, const Rows *rows, size_t row, int64_t seq,
                        Rows *computed, bool *skipped, Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    Value *values = arena_alloc(arena, columns->len * sizeof(Value));
    bool *assigned = arena_alloc(arena, columns->len * sizeof(bool));
    if (!row_function_call(batch->memory->function, rows, row, arena, values, assigned, skipped, error))
        return false;
    for (guint i = 0; !*skipped && i < columns->len; i++) {
        const Column *column = columns->pdata[i];
        if (assigned[i] && !fit_result(arena, column, &values[i], error))
            return error_prefix(error, "column \"%s\"", column->name);
    }
    if (*skipped)
        return true;
    rows_add_value(computed, value_of(VALUE_INTEGER, arena_printf(arena, "%" G_GINT64_FORMAT, seq)));
    for (guint i = 0; i < columns->len; i++) {
        rows_add_value(computed, value_of(VALUE_INTEGER, assigned[i] ? "1" : "0"));
        rows_add_value(computed, assigned[i] ? values[i] : value_of(VALUE_NULL, nullptr));
    }
    return true;
}

bool computed_fill(const Fix *fix, Batch *batch, const GPtrArray *columns, Keys *keys, Error **error)
{
    Arena *arena = batch->arena;
    if (!batch->memory->function && !(batch->memory->function = row_function_new(fix->plan, error)))
        return false;
    g_autoptr(Rows) rows = read_rows(fix, batch, keys, error);
    if (!rows)
        return false;
    const GPtrArray *stored = table_columns(batch->session, arena, columns);
    g_autoptr(Rows) computed = rows_new();
    FOR_EACH (const Column, column, stored)
        rows_add_column(computed, column->name);
    for (size_t row = 0; row < rows_count(rows); row++) {
        const int64_t seq = keys_at(keys, (int64_t)row);
        const Keys alone = keys_range(seq, seq);
        g_autoptr(Error) failure = nullptr;
        bool skipped = false;
        if (compute_row(batch, columns, rows, row, seq, computed, &skipped, &failure))
            continue;
        /* Nothing has changed yet, so a bad key needs no rollback, unless it must hold back later ones. */
        if (failure->class != ERROR_DATA || fix->stage->ordered)
            return error_move(error, &failure);
        if (!batch_move(batch, &alone, KEY_FAILED, batch_describe(arena, failure), error))
            return false;
    }
    const Keys all = *keys;
    *keys = keys_of_rows(arena, computed);
    const Keys rest = keys_without(arena, &all, keys);
    return batch_move(batch, &rest, KEY_SKIPPED, "the update function returned nil", error) &&
           (keys->count == 0 ||
            transfer_insert(batch->session, values_table(fix, batch->session, arena), stored, computed, error));
}

/* By key and not by range, whose scan would also lock the next row: another thread's. */
bool computed_clear(const Fix *fix, Batch *batch, const Keys *keys, Error **error)
{
    Arena *arena = batch->arena;
    const Dialect *dialect = session_dialect(batch->session);
    const Join join = {values_table(fix, batch->session, arena),
                       "bf_v",
                       dialect->primary_index,
                       arena_printf(arena, "%s AS bf_w", fix->stage->work),
                       "bf_value_seq = bf_seq",
                       keys_sql(arena, keys, "bf_seq"),
                       false};
    return keys->count == 0 ||
           session_send_later(batch->session, dialect->delete_join(batch->session, arena, &join, "bf_v.bf_value_seq"),
                              error);
}
