#include "source/source.h"

#include "ledger/partition.h"
#include "source/data.h"
#include "source/difference.h"
#include "source/file.h"
#include "source/names.h"
#include "source/numbering.h"
#include "source/query.h"
#include "source/serials.h"
#include "sql/transfer.h"

static bool describe_where(Source *source, Error **error)
{
    const Names names = {.session = source->session, .plan = source->plan};
    FOR_EACH (const Column, column, source->target.key)
        stage_add_key(source->stage, source->session, source->arena, column);
    source->where = names_expression(&names, source->arena, "where", source->plan->where, error);
    if (!source->where)
        return false;
    return session_exec(source->session, error, "SELECT 1 FROM %s WHERE %s LIMIT 0",
                        target_from(source->session, source->arena, source->target.table, nullptr), source->where) ||
           error_prefix(error, "where");
}

static const SourceType where_source = {.describe = describe_where};

static const SourceType *type_of(const Plan *plan)
{
    switch (plan->source.kind) {
    case SOURCE_WHERE:
        return &where_source;
    case SOURCE_QUERY:
        return &query_source;
    default:
        return &file_source;
    }
}

static bool check_names(const Source *source, Error **error)
{
    const GPtrArray *columns = stage_columns(source->stage, source->arena);
    FOR_EACH (const StageColumn, column, columns) {
        FOR_EACH (const PlanParameter, parameter, source->plan->parameters) {
            if (g_ascii_strcasecmp(parameter->name, column->column->name) == 0) {
                error_set(error, ERROR_REFUSED, "\"%s\" is both a parameter and a staged column", parameter->name);
                return error_hint(error, "Rename the parameter, so that :%s means one thing.", parameter->name);
            }
        }
    }
    return true;
}

Source *source_open(Arena *arena, const Plan *plan, Session *session, GHashTable *links, Error **error)
{
    Source *source = arena_struct(arena, Source);
    *source = (Source){arena, plan, session, links, .stage = stage_new(arena), .type = type_of(plan)};
    if (!target_find(session, arena, plan, &source->target, error))
        return nullptr;
    if (source->target.table) {
        source->stage->target_schema = source->target.table->schema;
        source->stage->target_name = source->target.table->name;
    }
    source->stage->has_data = source->type->load != nullptr;
    source->stage->ordered = plan->order_by->len > 0;
    if (source->type->describe(source, error) && check_names(source, error) &&
        (!difference_applies(plan) || difference_check_columns(source, error)) && serials_describe(source, error))
        return source;
    error_refuse(error);
    return nullptr;
}

bool source_create(const Source *source, Session *owner, const GPtrArray *extras, Error **error)
{
    if (!stage_create(source->stage, owner, extras, numbering_is_custom(source->plan), error))
        return false;
    if (!source->stage->has_data)
        return source->plan->numbers->len == 0 || serials_create(source, owner, error);
    return data_create(source->stage, owner, error) &&
           (source->plan->action.kind != ACTION_SYNC || difference_create(source, owner, error));
}

static bool check_staged_keys(const Source *source, Error **error)
{
    for (guint i = 0; i < source->stage->keys->len; i++) {
        const StageColumn *key = source->stage->keys->pdata[i];
        if (key->column->nullable &&
            !data_refuse_null_key(source->session, source->stage->table, key->stored, key->column->name, error))
            return false;
    }
    return true;
}

static bool take_digest(const Source *source, Staged *staged, Error **error)
{
    const Stage *stage = source->stage;
    Arena *arena = source->arena;
    if (stage->digest && source->plan->action.kind != ACTION_SYNC) {
        staged->digest = stage->digest;
        return true;
    }
    const GPtrArray *columns = stage_columns(stage, arena);
    GPtrArray *names = stage->has_data ? data_names(stage, arena) : arena_list(arena);
    for (guint i = names->len; i < columns->len; i++)
        g_ptr_array_add(names, (void *)((const StageColumn *)columns->pdata[i])->stored);
    char *digest = transfer_digest(source->session, names, stage_types(arena, columns),
                                   arena_printf(arena, "FROM %s", stage->has_data ? stage->data : stage->table), error);
    return (staged->digest = arena_keep(arena, digest, g_free)) != nullptr;
}

/* Lines that were set aside bring no row. */
static bool check_truncate(const Source *source, const Staged *staged, Error **error)
{
    FOR_EACH (const Partition, partition, staged->partitions) {
        if (partition->tally.of[KEY_PENDING])
            return true;
    }
    return !source->plan->action.truncate || data_refuse_empty(source, error);
}

static bool fill(Source *source, Session *owner, const GPtrArray *extras, Staged *staged, Error **error)
{
    const Stage *stage = source->stage;
    const bool syncs = source->plan->action.kind == ACTION_SYNC;
    if (stage->has_data && !((syncs ? difference_load(source, owner, error) : source->type->load(source, error)) &&
                             data_check_keys(stage, source->session, error) && data_complete(stage, owner, error)))
        return error_refuse(error);
    if (!numbering_fill(source, extras, staged, error))
        return error_refuse(error);
    return check_truncate(source, staged, error) && (stage->has_data || check_staged_keys(source, error)) &&
           take_digest(source, staged, error);
}

bool source_stage(Source *source, Session *owner, const GPtrArray *extras, Staged *staged, Error **error)
{
    Stage *stage = source->stage;
    /* Numbers come last, and are no part of what the source gives or of its digest. */
    GPtrArray *carried = stage->carried, *in_view = arena_list(source->arena);
    stage->carried = arena_list(source->arena);
    for (guint i = 0; i < carried->len - source->plan->numbers->len; i++)
        g_ptr_array_add(stage->carried, carried->pdata[i]);
    const bool filled = fill(source, owner, extras, staged, error);
    stage->carried = carried;

    /* A data table that holds only numbers has a row for each `seq`. */
    StageExtra row_of_numbers = {.name = "seq AS bf_row"};
    g_ptr_array_extend(in_view, (GPtrArray *)extras, nullptr, nullptr);
    if (!stage->has_data && carried->len)
        g_ptr_array_add(in_view, &row_of_numbers);
    const Ledger ledger = ledger_on(stage->ledger, owner);
    return filled && stage_complete(stage, owner, in_view, error) &&
           (source->defers_numbers || serials_assign(source, &ledger, staged->total, NUMBERS_PREVIEWED, error));
}
