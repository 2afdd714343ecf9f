/* Which fields of a plan need each other, and which exclude each other. */
#include "plan/fields.h"

static const char *const action_names[] = {
    [ACTION_NONE] = "audit",        [ACTION_UPDATE] = "update", [ACTION_UPDATE_CARRIED] = "update = true",
    [ACTION_UPDATE_LUA] = "update", [ACTION_DELETE] = "delete", [ACTION_INSERT] = "insert",
    [ACTION_UPSERT] = "upsert",     [ACTION_SYNC] = "sync",     [ACTION_EACH] = "each",
    [ACTION_BATCH] = "batch",
};

static bool runs_own_sql(ActionKind kind)
{
    return kind == ACTION_EACH || kind == ACTION_BATCH;
}

static bool writes_carried_columns(ActionKind kind)
{
    return kind == ACTION_UPDATE_CARRIED || kind == ACTION_INSERT || kind == ACTION_UPSERT || kind == ACTION_SYNC;
}

static void check_target(Reader *reader, const Plan *plan)
{
    const ActionKind kind = plan->action.kind;
    if (kind == ACTION_NONE && (plan->source.kind == SOURCE_WHERE || !plan->table))
        field_refuse(reader, "Add one of update, delete, insert, upsert, sync, each and batch.",
                     "the plan has no action");
    if (plan->table)
        return;
    if (!runs_own_sql(kind))
        field_refuse(reader, nullptr, "\"%s\" needs \"table\"", action_names[kind]);
    if (plan->source.kind == SOURCE_WHERE)
        field_refuse(reader, nullptr, "\"%s\" needs \"table\" and \"where\", or \"from\" and \"key\"",
                     action_names[kind]);
    if (plan->key->len == 0)
        field_refuse(reader, "Name the column or columns of the source that tell one unit of work from another.",
                     "\"%s\" without \"table\" needs \"key\"", action_names[kind]);
    if (plan->where)
        field_refuse(reader, "Name the table, or move the condition into the source.", "\"where\" needs \"table\"");
}

static void check_source(Reader *reader, const Plan *plan)
{
    const ActionKind kind = plan->action.kind;
    if (plan->source.kind == SOURCE_WHERE && writes_carried_columns(kind))
        field_refuse(reader, "Give its values with from = { query = ... } or from = { file = ... }.",
                     "\"%s\" needs \"from\"", action_names[kind]);
    if (plan->source.kind == SOURCE_WHERE && !plan->where)
        field_refuse(reader, "For all rows, say where = \"1 = 1\".", "the plan needs \"where\" or \"from\"");
    if (plan->source.kind == SOURCE_QUERY && !plan->where &&
        (kind == ACTION_UPDATE || kind == ACTION_UPDATE_LUA || kind == ACTION_DELETE))
        field_refuse(reader,
                     "The query's answer goes stale, so say what must still be true of a row when it is fixed. "
                     "If nothing must, say where = \"1 = 1\".",
                     "\"%s\" from a query needs \"where\"", action_names[kind]);
    if (kind == ACTION_INSERT && plan->where)
        field_refuse(reader, "It is checked on existing rows, and an insert has none. Narrow the source instead.",
                     "\"where\" does not go with \"insert\"");
    if (plan->source.since_column && !plan->repeatable)
        field_refuse(reader, nullptr, "\"from.since\" needs repeatable = true");
    if (plan->source.since_column && plan->action.truncate)
        field_refuse(reader, "The table would keep only the rows that changed lately.",
                     "\"insert.truncate\" does not go with \"from.since\"");
}

static void check_way_back(Reader *reader, const Plan *plan)
{
    const ActionKind kind = plan->action.kind;
    if (runs_own_sql(kind) && plan->backout == BACKOUT_AUTOMATIC && plan->captures->len == 0)
        field_refuse(reader,
                     "List the tables that it changes in capture = { { table = ... } }, give backout = \"SQL\", or "
                     "say backout = false.",
                     "\"%s\" must state its way back: \"capture\" or \"backout\"", action_names[kind]);
    if (!runs_own_sql(kind) && (plan->captures->len > 0 || plan->backout == BACKOUT_SQL))
        field_refuse(reader, "The other actions are backed out automatically.",
                     "%s goes only with \"each\" and \"batch\"",
                     plan->captures->len ? "\"capture\"" : "\"backout\" SQL");
    if (plan->action.truncate && plan->backout != BACKOUT_NONE)
        field_refuse(reader, "The rows that it removes are not kept. For a way back, use sync = { delete = true }.",
                     "\"insert.truncate\" needs backout = false");
}

static void check_deletes(Reader *reader, const Plan *plan)
{
    if (runs_own_sql(plan->action.kind) && plan->expect.max_deleted != PLAN_UNSET)
        field_refuse(reader, "Limit the keys with expect.max, or check each batch with a guard.",
                     "\"expect.max_deleted\" cannot be known in advance for \"%s\"", action_names[plan->action.kind]);
    if (!plan->action.sync_deletes)
        return;
    if (plan->expect.max_deleted == PLAN_UNSET)
        field_refuse(reader, "Say how many rows may go at most: expect = { max_deleted = 100 }.",
                     "\"sync.delete\" needs \"expect.max_deleted\"");
    if (plan->source.since_column || plan->source.max_bad_lines > 0)
        field_refuse(reader, "The rows that it leaves out of the source would be deleted.",
                     "\"sync.delete\" does not go with \"from.%s\"",
                     plan->source.since_column ? "since" : "max_bad_lines");
}

static void check_written_columns(Reader *reader, const Plan *plan)
{
    const PlanAction *action = &plan->action;
    if (action->kind == ACTION_UPDATE_LUA && action->sets->len == 0)
        field_refuse(reader, "List the columns that it may set: sets = { \"balance\" }.",
                     "an \"update\" function needs \"sets\"");
    if (action->kind != ACTION_UPDATE_LUA && action->sets->len > 0)
        field_refuse(reader, nullptr, "\"sets\" goes only with an \"update\" function");
    FOR_EACH (const char, column, plan->key) {
        if (plan_pairs_find(action->assignments, column) ||
            g_ptr_array_find_with_equal_func(action->sets, column, g_str_equal, nullptr))
            field_refuse(reader, "Give another unique column as \"key\".",
                         "\"update\" may not change the key column \"%s\"", column);
    }
}

/* Only parameters and numbers claim a name; the other fields may all speak of the same carried column. */
static void use_name(Reader *reader, GHashTable *claimed, const char *name, const char *use, bool claim)
{
    char *lower = arena_keep(reader->arena, g_ascii_strdown(name, -1), g_free);
    const char *other = g_hash_table_lookup(claimed, lower);
    if (other)
        field_refuse(reader, "Rename one of them.", "the name \"%s\" is used for two things: %s and %s", name, other,
                     use);
    if (claim)
        g_hash_table_insert(claimed, lower, (char *)use);
}

static void check_names(Reader *reader, const Plan *plan)
{
    g_autoptr(GHashTable) claimed = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (const PlanParameter, parameter, plan->parameters)
        use_name(reader, claimed, parameter->name, "a parameter", true);
    FOR_EACH (const char, column, plan->key)
        use_name(reader, claimed, column, "a key column", false);
    FOR_EACH (const PlanPair, number, plan->numbers)
        use_name(reader, claimed, number->name, "a \"number\"", true);
    FOR_EACH (const PlanPair, type, plan->source.types)
        use_name(reader, claimed, type->name, "a carried column", false);
    FOR_EACH (const PlanPair, column, plan->source.columns) {
        if (column->text)
            use_name(reader, claimed, column->text, "a carried column", false);
    }
}

void check_combinations(Reader *reader)
{
    static void (*const checks[])(Reader *, const Plan *) = {
        check_target, check_source, check_way_back, check_deletes, check_written_columns, check_names,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(checks) && !reader->error; i++)
        checks[i](reader, reader->plan);
}
