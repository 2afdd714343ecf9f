#include "source/serials.h"

#include <inttypes.h>

#include "catalog/fit.h"
#include "ledger/sequence.h"
#include "source/names.h"
#include "sql/dialect.h"

constexpr int LONGEST_NUMBER = 200; /* as the dialect's name_type has it */

/* As for any carried column: the type of the target's column of that name, else text. */
static const Column *column_for(const Source *source, const char *name)
{
    const Table *table = source->target.table;
    const Column *namesake = table ? catalog_match_column(table->columns, name) : nullptr;
    const char *type = session_dialect(source->session)->name_type;
    Column *column = arena_struct(source->arena, Column);
    *column = (Column){name, type, type, TYPE_TEXT, LONGEST_NUMBER, .nullable = true};
    if (namesake &&
        (namesake->family == TYPE_TEXT || namesake->family == TYPE_INTEGER || namesake->family == TYPE_DECIMAL))
        *column = *namesake;
    column->name = name;
    return column;
}

bool serials_describe(Source *source, Error **error)
{
    Arena *arena = source->arena;
    const GPtrArray *taken = stage_types(arena, stage_columns(source->stage, arena));
    FOR_EACH (const PlanPair, number, source->plan->numbers) {
        if (catalog_match_column(taken, number->name)) {
            error_set(error, ERROR_REFUSED, "\"%s\" is both a number and a staged column", number->name);
            return error_hint(error, "Rename one of them, so that :%s means one thing.", number->name);
        }
        stage_add_carried(source->stage, arena, column_for(source, number->name));
    }
    return true;
}

bool serials_check(const Plan *plan, const Ledger *ledger, int64_t count, Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    FOR_EACH (const PlanPair, number, plan->numbers) {
        int64_t wanted = 0;
        FOR_EACH (const PlanPair, other, plan->numbers)
            wanted += g_str_equal(other->text, number->text) ? count : 0;
        if (!sequence_peek(ledger, arena, number->text, wanted, error))
            return error_prefix(error, "number.%s", number->name);
    }
    return true;
}

bool serials_create(const Source *source, Session *owner, Error **error)
{
    Arena *arena = source->arena;
    GPtrArray *columns = arena_list(arena);
    arena_add(arena, columns, "bf_line_id %s NOT NULL", session_dialect(owner)->serial_type);
    FOR_EACH (const StageColumn, number, source->stage->carried)
        arena_add(arena, columns, "%s %s", number->work, number->column->declaration);
    return stage_create_sibling(owner, source->stage->data, arena_join(arena, columns, ", "), "bf_line_id", true,
                                error);
}

/* The staged keys with the names that `order_by` uses: the source's own, else the target's. */
static const char *named_keys(const Source *source)
{
    Arena *arena = source->arena;
    const Session *session = source->session;
    const Stage *stage = source->stage;
    const Table *table = source->target.table;
    GPtrArray *columns = stage_columns(stage, arena), *items = arena_list(arena);
    g_ptr_array_set_size(columns, (gint)(columns->len - source->plan->numbers->len));
    FOR_EACH (const StageColumn, column, columns)
        arena_add(arena, items, "%s, %s AS %s", column->work, column->work,
                  session_quote(session, arena, column->column->name));
    const GPtrArray *types = stage_types(arena, columns);
    const char *from = stage->has_data ? stage->source : arena_printf(arena, "%s AS bf_w", stage->work);
    if (table && source->plan->order_by->len) {
        FOR_EACH (const Column, column, table->columns) {
            if (!catalog_match_column(types, column->name))
                arena_add(arena, items, "%s", target_column(session, arena, table, column));
        }
        if (source->target.key->len)
            from = arena_printf(
                arena, "%s LEFT JOIN %s ON %s", from, target_from(session, arena, table, nullptr),
                target_match(session, arena, table, source->target.key, stage_work_names(arena, stage->keys)));
        else
            g_ptr_array_set_size(items, (gint)columns->len);
    }
    return arena_printf(arena, "(SELECT bf_row, %s FROM %s) AS %s", arena_join(arena, items, ", "), from,
                        table ? table->alias : "bf_q");
}

/* A relation bf_p of each key's bf_row and its bf_place, from 1. That is its `seq` unless keys are grouped. */
static const char *places(const Source *source, Error **error)
{
    Arena *arena = source->arena;
    const Stage *stage = source->stage;
    if (source->plan->partition_by->len == 0)
        return arena_printf(arena, "(SELECT bf_row, bf_seq AS bf_place FROM %s) AS bf_p", stage->work);
    const Names names = {.session = source->session, .plan = source->plan, .stage = stage};
    GPtrArray *order = arena_list(arena);
    FOR_EACH (const char, expression, source->plan->order_by) {
        const char *sql = names_expand(&names, arena, "order_by", expression, error);
        if (!sql)
            return nullptr;
        g_ptr_array_add(order, (void *)sql);
    }
    g_ptr_array_extend(order, stage_work_names(arena, stage->keys), nullptr, nullptr);
    return arena_printf(arena, "(SELECT bf_row, row_number() OVER (ORDER BY %s) AS bf_place FROM %s) AS bf_p",
                        arena_join(arena, order, ", "), named_keys(source));
}

static bool write_numbers(const Source *source, Session *owner, const char *from, const GPtrArray *assignments,
                          Error **error)
{
    Arena *arena = source->arena;
    Session *session = source->session;
    const char *data = source->stage->data;
    if (source->stage->has_data) {
        const Join join = {data, "bf_n", nullptr, from, "bf_n.bf_line_id = bf_p.bf_row", "1 = 1", false};
        return session_exec(session, error, "%s",
                            session_dialect(session)->update_join(session, arena, &join, assignments));
    }
    GPtrArray *values = arena_list(arena);
    FOR_EACH (const Assignment, assignment, assignments)
        g_ptr_array_add(values, (void *)assignment->value);
    return session_exec(session, error, "INSERT INTO %s SELECT bf_row, %s FROM %s", data,
                        arena_join(arena, values, ", "), from) &&
           stage_index(owner, data, "bf_line_id", error);
}

static const StageColumn *number_column(const Source *source, guint index)
{
    const GPtrArray *carried = source->stage->carried;
    return carried->pdata[carried->len - source->plan->numbers->len + index];
}

/* The last number is the longest. */
static bool check_fit(const Source *source, const Ledger *ledger, int64_t total, Error **error)
{
    Arena *arena = source->arena;
    for (guint i = 0; total && i < source->plan->numbers->len; i++) {
        const PlanPair *number = source->plan->numbers->pdata[i];
        const Sequence *sequence = sequence_peek(ledger, arena, number->text, total, error);
        if (!sequence)
            return false;
        Value last = value_of(VALUE_TEXT, serial_spell(&sequence->serial, arena, sequence->next + total - 1));
        if (!fit_value(arena, number_column(source, i)->column, &last, error)) {
            error_prefix(error, "number.%s", number->name);
            error_hint(error, "No number was taken. Use a sequence whose format suits the table's column.");
            return error_refuse(error);
        }
    }
    return true;
}

bool serials_assign(const Source *source, const Ledger *ledger, int64_t total, NumbersUse use, Error **error)
{
    Arena *arena = source->arena;
    const GPtrArray *numbers = source->plan->numbers;
    if (numbers->len == 0)
        return true;
    const char *from = places(source, error);
    if (!from || !serials_check(source->plan, ledger, total, error) || !check_fit(source, ledger, total, error))
        return false;
    GPtrArray *assignments = arena_list(arena);
    for (guint i = 0; i < numbers->len; i++) {
        const PlanPair *number = numbers->pdata[i];
        const StageColumn *column = number_column(source, i);
        const Sequence *sequence =
            (use == NUMBERS_DRAWN && total ? sequence_draw : sequence_peek)(ledger, arena, number->text, total, error);
        if (!sequence)
            return error_prefix(error, "number.%s", number->name);
        const char *value =
            serial_sql(&sequence->serial, arena, arena_printf(arena, "bf_place - 1 + %" PRId64, sequence->next));
        if (column->column->family != TYPE_TEXT)
            value = arena_printf(arena, "CAST(%s AS DECIMAL(38, %d))", value, MAX(column->column->scale, 0));
        g_ptr_array_add(assignments, dialect_assignment(arena, column->work, value));
    }
    return write_numbers(source, ledger->session, from, assignments, error);
}
