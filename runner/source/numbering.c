#include "source/numbering.h"

#include <inttypes.h>

#include "ledger/partition.h"
#include "source/data.h"
#include "source/names.h"
#include "source/rejects.h"
#include "sql/dialect.h"

constexpr int DEFAULT_PARTITIONS = 16;

/* What goes into the staging table, and where it comes from. */
typedef struct {
    GPtrArray *columns, *values;
    const char *keys; /* the values that are the key, as a list */
    const char *rest;
    int64_t partitions;
} Selection;

bool numbering_is_custom(const Plan *plan)
{
    return plan->partition_by->len || plan->order_by->len;
}

static bool any_mentions(const Source *source, const GPtrArray *expressions, const char *name)
{
    FOR_EACH (const char, expression, expressions) {
        if (scanner_mentions(&session_dialect(source->session)->syntax, expression, name))
            return true;
    }
    return false;
}

/* The data table with the names that `partition_by` and `order_by` use: the source's own, else the target's. */
static const char *named_data(const Source *source)
{
    Arena *arena = source->arena;
    const Session *session = source->session;
    const Table *table = source->target.table;
    const GPtrArray *types = stage_types(arena, stage_columns(source->stage, arena));
    const GPtrArray *names = data_names(source->stage, arena);
    GPtrArray *columns = arena_list(arena);
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        arena_add(arena, columns, "%s, %s AS %s", name, name,
                  session_quote(session, arena, ((const Column *)types->pdata[i])->name));
    }
    for (guint i = 0; table && i < table->columns->len; i++) {
        const Column *column = table->columns->pdata[i];
        if (!catalog_match_column(types, column->name) &&
            (any_mentions(source, source->plan->partition_by, column->name) ||
             any_mentions(source, source->plan->order_by, column->name)))
            arena_add(arena, columns, "%s", target_column(session, arena, table, column));
    }
    const char *joined = columns->len == names->len
                             ? ""
                             : arena_printf(arena, " LEFT JOIN %s ON %s", target_from(session, arena, table, nullptr),
                                            target_match(session, arena, table, source->target.key, names));
    return arena_printf(arena, "(SELECT bf_line_id, %s FROM %s%s) AS %s", arena_join(arena, columns, ", "),
                        source->stage->data, joined, table ? table->alias : "bf_q");
}

static Selection select_keys(const Source *source, const GPtrArray *extras)
{
    Arena *arena = source->arena;
    const Plan *plan = source->plan;
    const Stage *stage = source->stage;
    const Table *table = source->target.table;
    /* Generated ids should follow the source's order, and parents mostly have the lower keys. */
    const bool one_group =
        !plan->partition_by->len && (plan->order_by->len || stage->by_line || data_may_need_parents(plan, table));
    Selection selection = {
        .columns = arena_list(arena),
        .values = stage->has_data ? data_names(stage, arena)
                                  : target_columns(source->session, arena, table, source->target.key),
        .partitions = plan->partitions != PLAN_UNSET ? plan->partitions
                      : one_group                    ? 1
                                                     : DEFAULT_PARTITIONS,
    };
    g_ptr_array_set_size(selection.values, (gint)stage->keys->len);
    selection.keys = arena_join(arena, selection.values, ", ");
    FOR_EACH (const StageColumn, key, stage->keys)
        arena_add(arena, selection.columns, "%s", key->stored);
    if (stage->has_data) {
        arena_add(arena, selection.columns, "bf_row");
        arena_add(arena, selection.values, "bf_line_id");
        selection.rest = arena_printf(arena, "FROM %s", numbering_is_custom(plan) ? named_data(source) : stage->data);
        return selection;
    }
    selection.rest =
        arena_printf(arena, "FROM %s WHERE %s", target_from(source->session, arena, table, nullptr), source->where);
    FOR_EACH (const StageExtra, extra, extras) {
        if (extra->filler && session_dialect(source->session)->reserves_images && !numbering_is_custom(plan)) {
            arena_add(arena, selection.columns, "%s", extra->name);
            arena_add(arena, selection.values, "%s.%s", table->alias, extra->filler);
        }
    }
    return selection;
}

static void add_partition(Arena *arena, Staged *staged, int64_t thread_id, int64_t count)
{
    Partition *partition = arena_struct(arena, Partition);
    *partition = (Partition){(int)thread_id, staged->total + 1, staged->total + count, .tally.of[KEY_PENDING] = count};
    staged->total += count;
    g_ptr_array_add(staged->partitions, partition);
}

/* Rows that came in key order need no sort: `seq` follows from the line. */
static bool fill_by_line(const Source *source, const StageFill *fill, int64_t *total, Error **error)
{
    const Stage *stage = source->stage;
    const char *seq = arena_printf(source->arena, "(bf_line_id - %" PRId64 ")", stage->sorted_at - 1);
    return session_change(source->session, total, error, "INSERT INTO %s (seq, thread_id, %s) SELECT %s, %s, %s %s",
                          fill->stage, fill->columns, seq,
                          dialect_thread_id(source->arena, seq, "/", stage->loaded, fill->partitions), fill->values,
                          fill->rest);
}

static bool fill_in_key_order(const Source *source, const Selection *selection, Staged *staged, Error **error)
{
    Arena *arena = source->arena;
    const int64_t partitions = selection->partitions;
    const StageFill fill = {source->stage->table,
                            arena_join(arena, selection->columns, ", "),
                            arena_join(arena, selection->values, ", "),
                            selection->rest,
                            source->stage->sorted_at ? "bf_line_id" : selection->keys,
                            partitions};
    int64_t total = 0;
    const Dialect *dialect = session_dialect(source->session);
    if (!(source->stage->sorted_at && dialect->indexes_after_load
              ? fill_by_line(source, &fill, &total, error)
              : dialect->fill_stage(source->session, &fill, &total, error)))
        return false;
    for (int64_t thread_id = 0; thread_id < MIN(partitions, total); thread_id++)
        add_partition(arena, staged, thread_id, total / partitions + (thread_id < total % partitions));
    return true;
}

static const char *expand_list(const Source *source, const char *field, const GPtrArray *expressions, Error **error)
{
    Arena *arena = source->arena;
    const Names names = {.session = source->session,
                         .plan = source->plan,
                         .stage = source->stage,
                         .columns = source->stage->has_data ? data_names(source->stage, arena)
                                                            : target_columns(source->session, arena,
                                                                             source->target.table, source->target.key)};
    GPtrArray *expanded = arena_list(arena);
    FOR_EACH (const char, expression, expressions) {
        const char *sql = names_expand(&names, arena, field, expression, error);
        if (!sql)
            return nullptr;
        g_ptr_array_add(expanded, (void *)sql);
    }
    return arena_join(arena, expanded, ", ");
}

/* Groups go to THREAD_IDs by their rank, not by a hash: that follows the columns' collation, and evens out the sizes.
 */
static bool fill_in_groups(const Source *source, const Selection *selection, Staged *staged, Error **error)
{
    Arena *arena = source->arena;
    const Stage *stage = source->stage;
    const char *grouping = expand_list(source, "partition_by", source->plan->partition_by, error);
    const char *order = grouping ? expand_list(source, "order_by", source->plan->order_by, error) : nullptr;
    if (!order)
        return false;
    order =
        arena_printf(arena, "%s%s%s%s%s", grouping, *grouping ? ", " : "", order, *order ? ", " : "", selection->keys);
    GPtrArray *inner = arena_list(arena), *outer = arena_list(arena);
    FOR_EACH (const char, value, selection->values) {
        arena_add(arena, inner, "%s AS bf_v%u", value, outer->len);
        arena_add(arena, outer, "bf_v%u", outer->len);
    }
    const char *share =
        arena_printf(arena, "((%s - 1) * %" PRId64 ")", *grouping ? "bf_rank" : "bf_place", selection->partitions);
    const char *thread_id = arena_printf(arena, "(%s - %s %% bf_total) / bf_total", share, share);
    if (stage->ordered) {
        arena_add(arena, selection->columns, "bf_group");
        arena_add(arena, outer, "%s", *grouping ? "bf_rank" : thread_id);
    }
    if (*grouping)
        arena_add(arena, inner, "rank() OVER (ORDER BY %s) AS bf_rank", grouping);
    if (!session_exec(source->session, error,
                      "INSERT INTO %s (seq, thread_id, %s) SELECT bf_place, %s, %s FROM (SELECT %s, row_number() OVER "
                      "(ORDER BY %s) AS bf_place, count(*) OVER () AS bf_total %s) AS bf_n ORDER BY bf_place",
                      stage->table, arena_join(arena, selection->columns, ", "), thread_id,
                      arena_join(arena, outer, ", "), arena_join(arena, inner, ", "), order, selection->rest))
        return error_prefix(error, *grouping ? "partition_by" : "order_by");
    g_autoptr(Rows) counts =
        session_query(source->session, error,
                      "SELECT thread_id, count(*) FROM %s GROUP BY thread_id ORDER BY thread_id", stage->table);
    for (size_t row = 0; counts && row < rows_count(counts); row++)
        add_partition(arena, staged, rows_int(counts, row, 0), rows_int(counts, row, 1));
    return counts != nullptr;
}

static bool check_total(const Stage *stage, const Staged *staged, Error **error)
{
    if (!stage->loaded || staged->total == stage->loaded)
        return true;
    error_set(error, ERROR_FATAL, "%" PRId64 " rows were sent to the server, but it has %" PRId64, stage->loaded,
              staged->total);
    return error_hint(error, "It may have restarted. Nothing was changed, so type the command again.");
}

bool numbering_fill(const Source *source, const GPtrArray *extras, Staged *staged, Error **error)
{
    const Selection selection = select_keys(source, extras);
    *staged = (Staged){.partitions = arena_list(source->arena)};
    return (numbering_is_custom(source->plan) ? fill_in_groups : fill_in_key_order)(source, &selection, staged,
                                                                                    error) &&
           check_total(source->stage, staged, error) && rejects_mark(source, staged, error);
}
