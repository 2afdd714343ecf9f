#include "source/difference.h"

#include "base/text.h"
#include "source/data.h"
#include "source/names.h"
#include "sql/dialect.h"
#include "sql/transfer.h"

bool difference_applies(const Plan *plan)
{
    return plan->action.kind == ACTION_SYNC || plan->action.kind == ACTION_NONE;
}

bool difference_check_columns(const Source *source, Error **error)
{
    const Table *table = source->target.table;
    FOR_EACH (const StageColumn, carried, source->stage->carried) {
        const char *name = carried->column->name;
        if (!data_is_mentioned(source, name) && !catalog_column(table, name, error)) {
            if (!(*error)->hint)
                error_hint(error, "Give it the name of the table's column, or leave it out of the source.");
            return error_prefix(error, "cannot compare the source");
        }
    }
    return true;
}

GPtrArray *difference_columns(const Plan *plan, const Stage *stage, const Table *table, Arena *arena)
{
    GPtrArray *all = arena_list(arena);
    FOR_EACH (const StageColumn, carried, stage->carried) {
        const Column *column = catalog_match_column(table->columns, carried->column->name);
        if (!column || column->generated || data_is_number(plan, carried->column->name))
            continue;
        Compared *compared = arena_struct(arena, Compared);
        *compared = (Compared){column, carried->work};
        g_ptr_array_add(all, compared);
    }
    return all;
}

const char *difference_same(const Session *session, Arena *arena, const Table *table, const Compared *compared)
{
    const char *stored = target_column(session, arena, table, compared->column);
    /* Trailing zeros are no difference, also where the column keeps them. */
    Column type = *compared->column;
    if (type.family == TYPE_DECIMAL)
        type.scale = MAX(type.scale, 0);
    const char *same = session_dialect(session)->same(arena, &type, stored, compared->value);
    if (type.family != TYPE_ANY)
        return same;
    return arena_printf(arena, "(%s OR coalesce(%s = %s AND %s + 0 = %s, 0))", same, stored, compared->value, stored,
                        stored);
}

const char *difference_all_same(const Session *session, Arena *arena, const Table *table, const GPtrArray *compared)
{
    GPtrArray *parts = arena_list(arena);
    FOR_EACH (const Compared, column, compared)
        g_ptr_array_add(parts, (void *)difference_same(session, arena, table, column));
    return parts->len ? arena_printf(arena, "(%s)", arena_join(arena, parts, " AND ")) : "(1 = 1)";
}

const char *difference_in_place(const Source *source)
{
    return source->type->relation ? source->type->relation(source) : nullptr;
}

static const char *scope_of(const Source *source, Error **error)
{
    Arena *arena = source->arena;
    if (!source->plan->where)
        return "(1 = 1)";
    GPtrArray *columns = target_columns(source->session, arena, source->target.table, source->target.key);
    const Value null = value_of(VALUE_NULL, nullptr);
    FOR_EACH (const StageColumn, carried, source->stage->carried)
        g_ptr_array_add(columns, (void *)transfer_operand(source->session, arena, carried->column, &null));
    const Names names = {.session = source->session, .plan = source->plan, .stage = source->stage, .columns = columns};
    return names_expression(&names, arena, "where", source->plan->where, error);
}

bool difference_compare(const Source *source, const char *rows, Comparison *comparison, Error **error)
{
    Arena *arena = source->arena;
    Session *session = source->session;
    const Table *table = source->target.table;
    const GPtrArray *names = data_key_names(source->stage, source->arena);
    const char *keys = arena_join(arena, names, ", "), *target = target_from(session, arena, table, nullptr);
    const char *match = target_match(session, arena, table, source->target.key, names);
    const char *in_scope = scope_of(source, error);
    const char *make_room = session_dialect(session)->make_room;
    if (!in_scope || (make_room && !session_exec(session, error, "%s", make_room)))
        return false;
    GPtrArray *compared = difference_columns(source->plan, source->stage, table, arena);
    *comparison = (Comparison){
        .rows = rows,
        .keys = keys,
        .joined = arena_printf(arena, "%s AS bf_s LEFT JOIN %s ON %s", rows, target, match),
        .is_missing =
            arena_printf(arena, "(%s IS NULL)", target_column(session, arena, table, source->target.key->pdata[0])),
        .is_same = difference_all_same(session, arena, table, compared),
        .target = target,
        .in_scope = in_scope,
        /* DISTINCT makes the keys a table of their own, which a server indexes even if the source has no index. */
        .extra = arena_printf(
            arena, "FROM %s LEFT JOIN (SELECT DISTINCT %s FROM %s AS bf_s) AS bf_k ON %s WHERE %s IS NULL AND %s",
            target, keys, rows, match, (const char *)names->pdata[0], in_scope),
        .compared = compared,
    };
    return session_exec(session, error, "SELECT 1 FROM %s WHERE %s LIMIT 0", target, in_scope) ||
           error_prefix(error, "where");
}

/* Says which key is NULL or comes twice. */
static bool refuse_keys(const Source *source, const Comparison *comparison, Error **error)
{
    Stage stage = *source->stage;
    stage.data = arena_printf(source->arena, "%s AS bf_s", comparison->rows);
    return data_check_keys(&stage, source->session, error) &&
           error_set(error, ERROR_REFUSED, "the source gave a NULL key, or one key twice");
}

bool difference_count_keys(const Source *source, const Comparison *comparison, int64_t *count, Error **error)
{
    Arena *arena = source->arena;
    *count = source->distinct_keys;
    if (*count)
        return true;
    g_autoptr(Rows) census = session_query(
        source->session, error,
        "SELECT count(*), count(bf_is_bad) FROM (SELECT CASE WHEN count(*) > 1 OR %s IS NULL THEN 1 END AS bf_is_bad "
        "FROM %s AS bf_s GROUP BY %s) AS bf_keys",
        arena_join(arena, data_key_names(source->stage, arena), " IS NULL OR "), comparison->rows, comparison->keys);
    if (!census)
        return false;
    *count = rows_int(census, 0, 0);
    return rows_int(census, 0, 1) == 0 || refuse_keys(source, comparison, error);
}

static const char *scratch_table(const Source *source)
{
    return stage_sibling(source->stage, source->session, source->arena, "source");
}

bool difference_create(const Source *source, Session *owner, Error **error)
{
    Stage stage = *source->stage;
    stage.data = scratch_table(source);
    return difference_in_place(source) || data_create(&stage, owner, error);
}

static bool load_scratch(Source *source, Session *owner, Error **error)
{
    const char *data = source->stage->data, *analyze = session_dialect(owner)->analyze;
    source->stage->data = scratch_table(source);
    const bool loaded =
        source->type->load(source, error) &&
        (!analyze || session_exec(owner, error, "%s %s (%s)", analyze, source->stage->data,
                                  arena_join(source->arena, data_key_names(source->stage, source->arena), ", ")));
    source->stage->data = data;
    return loaded;
}

static bool check_source(const Source *source, const Comparison *comparison, Error **error)
{
    int64_t count = 0;
    return difference_count_keys(source, comparison, &count, error) &&
           (count || !source->plan->action.sync_deletes || data_refuse_empty(source, error));
}

static bool keep_changed(const Source *source, const Comparison *comparison, bool is_in_place, Error **error)
{
    Arena *arena = source->arena;
    const char *names = arena_join(arena, data_names(source->stage, arena), ", ");
    const char *selection = is_in_place
                                ? arena_printf(arena, "(bf_line_id, %s) SELECT row_number() OVER (), %s", names, names)
                                : "SELECT bf_s.*";
    return session_exec(source->session, error, "INSERT INTO %s %s FROM %s WHERE %s OR NOT %s", source->stage->data,
                        selection, comparison->joined, comparison->is_missing, comparison->is_same);
}

/* A source that is read in place may have been emptied since it was counted, so the statement looks again. */
static bool keep_extra(const Source *source, const Comparison *comparison, Error **error)
{
    Arena *arena = source->arena;
    const GPtrArray *keys = target_columns(source->session, arena, source->target.table, source->target.key);
    return session_exec(source->session, error,
                        "INSERT INTO %s (bf_line_id, %s) SELECT -row_number() OVER (), %s %s "
                        "AND EXISTS (SELECT 1 FROM %s AS bf_any)",
                        source->stage->data, comparison->keys, arena_join(arena, keys, ", "), comparison->extra,
                        comparison->rows);
}

static bool check_extra_keys(const Source *source, Error **error)
{
    Arena *arena = source->arena;
    const GPtrArray *names = data_key_names(source->stage, arena);
    int64_t count = 0;
    if (!session_int(source->session, &count, error, "SELECT count(*) FROM %s WHERE bf_line_id < 0 AND (%s IS NULL)",
                     source->stage->data, arena_join(arena, names, " IS NULL OR ")))
        return false;
    if (count == 0)
        return true;
    error_set(error, ERROR_REFUSED, "the key is NULL in %s of table \"%s\", which a sync can neither match nor delete",
              text_counted(arena, count, "row"), source->target.table->name);
    return error_hint(error, "Leave such rows out with `where`, or choose another key.");
}

bool difference_load(Source *source, Session *owner, Error **error)
{
    const char *in_place = difference_in_place(source), *scratch = scratch_table(source);
    Comparison comparison;
    return difference_compare(source, in_place ? in_place : scratch, &comparison, error) &&
           (in_place || load_scratch(source, owner, error)) && check_source(source, &comparison, error) &&
           keep_changed(source, &comparison, in_place != nullptr, error) &&
           (!source->plan->action.sync_deletes ||
            (keep_extra(source, &comparison, error) && check_extra_keys(source, error))) &&
           (in_place || session_exec(owner, error, "DROP TABLE %s", scratch));
}
