#include "source/data.h"

#include "base/text.h"
#include "source/rejects.h"
#include "sql/dialect.h"
#include "sql/transfer.h"

bool data_is_written(const Plan *plan)
{
    const ActionKind kind = plan->action.kind;
    return kind == ACTION_INSERT || kind == ACTION_UPSERT || kind == ACTION_UPDATE_CARRIED || kind == ACTION_SYNC;
}

bool data_may_need_parents(const Plan *plan, const Table *table)
{
    if (!data_is_written(plan) || plan->action.kind == ACTION_UPDATE_CARRIED)
        return false;
    FOR_EACH (const ForeignKey, key, table->parents) {
        if (g_strcmp0(key->parent_schema, table->schema) == 0 && g_str_equal(key->parent_table, table->name))
            return true;
    }
    return false;
}

/* Errs towards yes, as SQL may reach a carried column through :batch. */
bool data_is_mentioned(const Source *source, const char *name)
{
    Arena *arena = source->arena;
    const Plan *plan = source->plan;
    const char *uses = arena_printf(arena, "%s %s %s %s %s", plan->source.since_column ? plan->source.since_column : "",
                                    plan->where ? plan->where : "", plan->guard ? plan->guard : "",
                                    arena_join(arena, plan->order_by, " "), arena_join(arena, plan->partition_by, " "));
    g_autofree char *escaped = g_regex_escape_string(name, -1);
    return g_regex_match_simple(arena_printf(arena, "(?<!\\w)%s(?!\\w)", escaped), uses, G_REGEX_CASELESS, 0);
}

bool data_is_number(const Plan *plan, const char *name)
{
    FOR_EACH (const PlanPair, number, plan->numbers) {
        if (g_ascii_strcasecmp(number->name, name) == 0)
            return true;
    }
    return false;
}

bool data_needs_lines(const Source *source, const GPtrArray *offered)
{
    if (source->plan->action.kind != ACTION_INSERT || source->plan->key->len)
        return false;
    bool is_generated = source->target.key->len == 0;
    FOR_EACH (const Column, column, source->target.key) {
        if (catalog_match_column(offered, column->name))
            continue;
        if (!column->identity && !column->has_default && !column->generated &&
            !data_is_number(source->plan, column->name) && !catalog_has_trigger(source->target.table, TRIGGER_INSERT))
            return false;
        is_generated = true;
    }
    return is_generated;
}

Column *data_number_column(const Session *session, Arena *arena, const char *name)
{
    const char *serial = session_dialect(session)->serial_type;
    Column *column = arena_struct(arena, Column);
    *column = (Column){.name = name, .declaration = serial, .type = serial, .family = TYPE_INTEGER, .precision = 64};
    return column;
}

Column *data_text_column(const Session *session, Arena *arena, const char *name)
{
    Column *column = arena_struct(arena, Column);
    *column = (Column){name, session_dialect(session)->text_type, "text", TYPE_TEXT, .scale = -1, .nullable = true};
    return column;
}

static bool refuse_missing(Arena *arena, const GPtrArray *offered, const char *what, const char *name, Error **error)
{
    GPtrArray *names = arena_list(arena);
    FOR_EACH (const Column, column, offered)
        g_ptr_array_add(names, (void *)column->name);
    error_set(error, ERROR_REFUSED, "the source has no column \"%s\" for %s", name, what);
    error_hint(error, "Its columns are: %s.", arena_join(arena, names, ", "));
    return text_suggest(error, name, names);
}

static bool check_offered(const Source *source, const GPtrArray *offered, Error **error)
{
    for (guint i = 0; i < offered->len; i++) {
        const char *name = ((const Column *)offered->pdata[i])->name;
        for (guint j = 0; j < i; j++) {
            if (g_ascii_strcasecmp(name, ((const Column *)offered->pdata[j])->name) == 0) {
                error_set(error, ERROR_REFUSED, "the source has two columns named \"%s\"", name);
                return error_hint(error, "Give each a name of its own.");
            }
        }
    }
    FOR_EACH (const PlanPair, type, source->plan->source.types) {
        if (!catalog_match_column(offered, type->name))
            return refuse_missing(source->arena, offered, "from.types", type->name, error);
    }
    return true;
}

static const Column *choose_type(const Source *source, const GPtrArray *offered, const Column *column,
                                 const Session *origin, Error **error)
{
    FOR_EACH (const PlanPair, type, source->plan->source.types) {
        if (catalog_match_column(offered, type->name) != column)
            continue;
        const Column *stated = transfer_parse_type(source->session, source->arena, column->name, type->text, error);
        if (!stated)
            error_prefix(error, "from.types.%s", type->name);
        return stated;
    }
    const Table *table = source->target.table;
    const Column *namesake = table ? catalog_match_column(table->columns, column->name) : nullptr;
    if (namesake && (origin || column->family == TYPE_ANY || data_is_written(source->plan)))
        return namesake;
    return origin ? transfer_adopt(source->session, source->arena, origin, column) : column;
}

static void key_by_line(Source *source, const GPtrArray *offered, GPtrArray *chosen)
{
    static const char *const names[] = {DATA_FILE_COLUMN, DATA_LINE_COLUMN};
    source->stage->by_line = true;
    source->target.key = arena_list(source->arena);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const Column *column = catalog_match_column(offered, names[i]);
        if (!column)
            continue;
        stage_add_key(source->stage, source->session, source->arena,
                      data_number_column(source->session, source->arena, names[i]));
        g_ptr_array_add(chosen, (void *)column);
    }
}

GPtrArray *data_shape(Source *source, const GPtrArray *offered, const Session *origin, Error **error)
{
    if (!check_offered(source, offered, error))
        return nullptr;
    GPtrArray *chosen = arena_list(source->arena);
    if (data_needs_lines(source, offered)) {
        if (!catalog_match_column(offered, DATA_LINE_COLUMN)) {
            refuse_missing(source->arena, offered, "the key", DATA_LINE_COLUMN, error);
            return nullptr;
        }
        key_by_line(source, offered, chosen);
    }
    const GPtrArray *key = source->target.table ? source->target.key : source->plan->key;
    for (guint i = 0; i < key->len; i++) {
        const Column *type = source->target.table ? key->pdata[i] : nullptr;
        const char *name = type ? type->name : key->pdata[i];
        const Column *column = catalog_match_column(offered, name);
        if (!column) {
            refuse_missing(source->arena, offered, "the key", name, error);
            return nullptr;
        }
        if (!type && !(type = choose_type(source, offered, column, origin, error)))
            return nullptr;
        stage_add_key(source->stage, source->session, source->arena, type);
        g_ptr_array_add(chosen, (void *)column);
    }
    FOR_EACH (const Column, column, offered) {
        if (g_ptr_array_find(chosen, column, nullptr))
            continue;
        const Column *type = choose_type(source, offered, column, origin, error);
        if (!type)
            return nullptr;
        stage_add_carried(source->stage, source->arena, type);
        g_ptr_array_add(chosen, (void *)column);
    }
    return chosen;
}

GPtrArray *data_key_names(const Stage *stage, Arena *arena)
{
    GPtrArray *names = arena_list(arena);
    while (names->len < stage->keys->len)
        arena_add(arena, names, "bf_d%u", names->len + 1);
    return names;
}

GPtrArray *data_names(const Stage *stage, Arena *arena)
{
    GPtrArray *names = data_key_names(stage, arena);
    g_ptr_array_extend(names, stage_work_names(arena, stage->carried), nullptr, nullptr);
    return names;
}

GPtrArray *data_columns(const Stage *stage, const Session *session, Arena *arena)
{
    const GPtrArray *names = data_names(stage, arena), *types = stage_types(arena, stage_columns(stage, arena));
    Column *all = arena_alloc(arena, names->len * sizeof(Column));
    GPtrArray *columns = arena_list(arena);
    g_ptr_array_add(columns, data_number_column(session, arena, "bf_line_id"));
    for (guint i = 0; i < names->len; i++) {
        all[i] = *(const Column *)types->pdata[i];
        all[i].name = names->pdata[i];
        g_ptr_array_add(columns, &all[i]);
    }
    return columns;
}

bool data_create(const Stage *stage, Session *owner, Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    return stage_create_sibling(owner, stage->data, stage_declare(arena, data_columns(stage, owner, arena)),
                                "bf_line_id", true, error) &&
           rejects_create(stage, owner, error);
}

bool data_insert(const Stage *stage, Session *session, const Rows *rows, Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    return rows_count(rows) == 0 ||
           transfer_insert(session, stage->data, data_columns(stage, session, arena), rows, error);
}

bool data_refuse_null_key(Session *session, const char *table, const char *column, const char *name, Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    int64_t count = 0;
    if (!session_int(session, &count, error, "SELECT count(*) FROM %s WHERE %s IS NULL", table, column))
        return false;
    if (count == 0)
        return true;
    error_set(error, ERROR_REFUSED, "key column \"%s\" is NULL in %s of the source", name,
              text_counted(arena, count, "row"));
    return error_hint(error, "A NULL key names no row. Leave those rows out, or choose another key.");
}

bool data_refuse_empty(const Source *source, Error **error)
{
    error_set(error, ERROR_REFUSED, "the source is empty, and that never empties table \"%s\"",
              source->target.table->name);
    return error_hint(error, "See why it gave no rows. To delete them all on purpose, use a plan with delete = true.");
}

bool data_check_keys(const Stage *stage, Session *session, Error **error)
{
    if (stage->has_lines || stage->by_line) /* files are checked as they are loaded, so as to name the line */
        return true;
    g_autoptr(Arena) arena = arena_new();
    const GPtrArray *names = data_key_names(stage, arena), *types = stage_types(arena, stage->keys);
    for (guint i = 0; i < names->len; i++) {
        if (!data_refuse_null_key(session, stage->data, names->pdata[i], ((const Column *)types->pdata[i])->name,
                                  error))
            return false;
    }
    const char *list = arena_join(arena, names, ", ");
    g_autoptr(Rows) twice = transfer_select(
        session, names, types,
        arena_printf(arena, "FROM (SELECT %s FROM %s GROUP BY %s HAVING count(*) > 1 LIMIT 1) AS bf_twice", list,
                     stage->data, list),
        error);
    if (!twice || rows_count(twice) == 0)
        return twice != nullptr;
    error_set(error, ERROR_REFUSED, "the source has the key %s twice: a duplicate key would be fixed more than once",
              stage_label_values(stage, arena, rows_value(twice, 0, 0)));
    return error_hint(error, "Make the source give each key once. In a query, a join may be doubling rows.");
}

bool data_complete(const Stage *stage, Session *owner, Error **error)
{
    return stage_index(owner, stage->data, "bf_line_id", error);
}
