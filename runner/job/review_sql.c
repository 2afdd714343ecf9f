/* Tries a plan's SQL before there is a staging table: empty relations stand in for the keys and the images. */
#include "job/review.h"
#include "sql/access.h"
#include "sql/transfer.h"
#include "step/fix.h"

typedef struct {
    Review *review;
    Arena *arena;
    Session *session;
    const Plan *plan;
    const Table *table;
    GPtrArray *nulls; /* of the type of each of stage_columns */
    GPtrArray *shown; /* ":name" for each of them */
    const char *batch;
} Trying;

static const char *resolve_images(const Placeholder *placeholder, Arena *arena, void *context, Error **error)
{
    const Trying *trying = context;
    const Table *table = catalog_find(trying->session, arena, placeholder->argument, error);
    const Capture *widest = nullptr;
    FOR_EACH (const Capture, capture, trying->review->fix->images->captures) {
        if (table && g_str_equal(capture->table->sql, table->sql) &&
            (!widest || capture->columns->len > widest->columns->len))
            widest = capture;
    }
    if (!widest) {
        if (table)
            error_set(error, ERROR_REFUSED, "the plan keeps no images of table \"%s\"", table->name);
        return nullptr;
    }
    GPtrArray *names = arena_list(arena);
    FOR_EACH (const ImageColumn, image, widest->columns)
        g_ptr_array_add(names, (void *)session_quote(trying->session, arena, image->column->name));
    return arena_printf(arena, "(SELECT %s FROM %s WHERE 1 = 0)", arena_join(arena, names, ", "), table->sql);
}

/* The names of SQL for one key. */
static Names key_names(Trying *trying, const GPtrArray *columns)
{
    return (Names){
        .session = trying->session, .plan = trying->plan, .stage = trying->review->source->stage, .columns = columns};
}

static const char *show_images(const Placeholder *placeholder, Arena *arena, [[maybe_unused]] void *context,
                               [[maybe_unused]] Error **error)
{
    return arena_printf(arena, ":%s(%s)", placeholder->name, placeholder->argument);
}

/* With its parameters' values, and the other names as the plan has them. */
static const char *as_shown(Trying *trying, const char *sql)
{
    Names names = key_names(trying, trying->shown);
    names.batch = ":batch";
    names.images = show_images;
    const char *shown = names_expand(&names, trying->arena, "", sql, nullptr);
    return shown ? shown : sql;
}

static bool try_select(Trying *trying, const char *field, const char *sql, const char *table, bool is_condition,
                       Error **error)
{
    const Names names = key_names(trying, trying->nulls);
    const char *expression = names_expression(&names, trying->arena, field, sql, error);
    if (!expression || g_ascii_strcasecmp(expression, "(DEFAULT)") == 0)
        return expression != nullptr;
    return session_exec(trying->session, error, "SELECT %s FROM %s WHERE %s LIMIT 0", is_condition ? "1" : expression,
                        table, is_condition ? expression : "1 = 0") ||
           error_prefix(error, "%s", field);
}

/* A statement that this login may not run is not at fault for that. */
static bool try_statement(Trying *trying, const char *field, const char *sql, Error **error)
{
    g_autoptr(Error) failure = nullptr;
    const Trial trial =
        access_can_try(trying->session, sql) ? access_try(trying->session, sql, &failure) : TRIAL_PASSED;
    if (trial == TRIAL_DENIED && !g_str_equal(field, "update"))
        review_note(trying->review, "privilege", "this login cannot run `%s`, so its SQL is checked only in part: %s",
                    field, failure->message);
    return trial != TRIAL_FAILED || error_move(error, &failure) || error_prefix(error, "%s", field);
}

/* The rows of one key, as a batch finds them. */
static const char *shown_match(Trying *trying)
{
    const Target *target = &trying->review->source->target;
    GPtrArray *parts = arena_list(trying->arena);
    FOR_EACH (const Column, column, target->key)
        arena_add(trying->arena, parts, "%s = :%s", session_quote(trying->session, trying->arena, column->name),
                  column->name);
    if (trying->plan->where)
        arena_add(trying->arena, parts, "(%s)", as_shown(trying, trying->plan->where));
    return arena_join(trying->arena, parts, " AND ");
}

static bool try_update(Trying *trying, Error **error)
{
    Arena *arena = trying->arena;
    const Table *table = trying->table;
    const Names names = key_names(trying, trying->nulls);
    GPtrArray *tried = arena_list(arena), *shown = arena_list(arena);
    FOR_EACH (const PlanPair, pair, trying->plan->action.assignments) {
        const char *field = arena_printf(arena, "update.%s", pair->name);
        const char *column = session_quote(trying->session, arena, catalog_column(table, pair->name, nullptr)->name);
        if (!try_select(trying, field, pair->text, table->sql, false, error))
            return false;
        arena_add(arena, tried, "%s = %s", column, names_expand(&names, arena, field, pair->text, nullptr));
        arena_add(arena, shown, "%s = %s", column, as_shown(trying, pair->text));
    }
    FOR_EACH (const char, name, trying->plan->action.sets)
        arena_add(arena, shown, "%s = <computed in Lua>", session_quote(trying->session, arena, name));
    FOR_EACH (const StageColumn, carried, trying->review->source->stage->carried) {
        const Column *column = catalog_match_column(table->columns, carried->column->name);
        if (column && trying->plan->action.kind != ACTION_UPDATE && trying->plan->action.kind != ACTION_UPDATE_LUA)
            arena_add(arena, shown, "%s = :%s", session_quote(trying->session, arena, column->name), column->name);
    }
    if (shown->len)
        review_show(trying->review, "update",
                    arena_printf(arena, "UPDATE %s SET %s WHERE %s", table->sql, arena_join(arena, shown, ", "),
                                 shown_match(trying)));
    return tried->len == 0 ||
           try_statement(
               trying, "update",
               arena_printf(arena, "UPDATE %s SET %s WHERE 1 = 0", table->sql, arena_join(arena, tried, ", ")), error);
}

static void show_insert(Trying *trying)
{
    Arena *arena = trying->arena;
    GPtrArray *columns = arena_list(arena), *values = arena_list(arena);
    FOR_EACH (const char, name, trying->shown) {
        const Column *column = catalog_match_column(trying->table->columns, name + 1);
        if (column) {
            g_ptr_array_add(columns, (void *)session_quote(trying->session, arena, column->name));
            g_ptr_array_add(values, (void *)name);
        }
    }
    review_show(trying->review, "insert",
                arena_printf(arena, "INSERT INTO %s (%s) VALUES (%s)", trying->table->sql,
                             arena_join(arena, columns, ", "), arena_join(arena, values, ", ")));
}

static bool try_script(Trying *trying, const char *field, const GPtrArray *scripts, const Names *names, Error **error)
{
    if (scripts->len == 0)
        return true;
    const GPtrArray *statements = names_split(trying->session, trying->arena, field, scripts, error);
    for (guint i = 0; statements && i < statements->len; i++) {
        const char *sql = names_expand(names, trying->arena, field, statements->pdata[i], error);
        if (!sql || !try_statement(trying, field, sql, error))
            return false;
        review_show(trying->review, field, as_shown(trying, statements->pdata[i]));
        bool is_sure = false;
        const char *missing = access_missing_procedure(trying->session, trying->arena, sql, &is_sure);
        if (missing && is_sure)
            return error_set(error, ERROR_REFUSED, "%s: there is no procedure \"%s\"", field, missing);
        if (missing)
            review_note(trying->review, "privilege", "there is no procedure \"%s\" that this login may call", missing);
    }
    return statements != nullptr;
}

static bool try_action(Trying *trying, Error **error)
{
    const PlanAction *action = &trying->plan->action;
    Names names = key_names(trying, trying->nulls);
    if (action->kind == ACTION_BATCH)
        names = (Names){.session = trying->session, .plan = trying->plan, .batch = trying->batch};
    if (action->kind == ACTION_EACH || action->kind == ACTION_BATCH)
        return try_script(trying, action->kind == ACTION_EACH ? "each" : "batch", action->statements, &names, error);
    if (action->kind == ACTION_DELETE || action->sync_deletes || action->truncate)
        review_show(trying->review, "delete",
                    arena_printf(trying->arena, "DELETE FROM %s%s%s", trying->table->sql,
                                 action->truncate ? "" : " WHERE ", action->truncate ? "" : shown_match(trying)));
    if (action->kind == ACTION_INSERT || action->kind == ACTION_UPSERT || action->kind == ACTION_SYNC)
        show_insert(trying);
    return action->kind == ACTION_DELETE || action->kind == ACTION_INSERT || try_update(trying, error);
}

static bool try_guard(Trying *trying, Error **error)
{
    const Names names = {.session = trying->session,
                         .plan = trying->plan,
                         .batch = trying->batch,
                         .images = resolve_images,
                         .images_context = trying};
    const GPtrArray *keys = trying->review->source->stage->keys;
    const char *guard = names_query(&names, trying->arena, "guard", trying->plan->guard, error);
    const GPtrArray *columns = guard ? transfer_describe(trying->session, trying->arena, guard, error) : nullptr;
    if (!columns)
        return guard ? error_prefix(error, "guard") : false;
    review_show(trying->review, "guard", as_shown(trying, trying->plan->guard));
    FOR_EACH (const StageColumn, key, keys) {
        if (columns->len != keys->len && !catalog_match_column(columns, key->column->name))
            return error_set(error, ERROR_REFUSED, "guard must return the key, and has no column \"%s\"",
                             key->column->name);
    }
    return true;
}

/* Conditions and orderings on a table's rows. */
static bool try_expressions(Trying *trying, Error **error)
{
    const Plan *plan = trying->plan;
    if (plan->where && trying->table && !try_select(trying, "where", plan->where, trying->table->sql, true, error))
        return false;
    FOR_EACH (const PlanCapture, capture, plan->captures) {
        const Table *table =
            capture->on ? catalog_find(trying->session, trying->arena, capture->table, error) : nullptr;
        if (capture->on && !(table && try_select(trying, "capture.on", capture->on, table->sql, true, error)))
            return false;
    }
    if (plan->source.kind != SOURCE_WHERE)
        return true;
    FOR_EACH (const char, sql, plan->partition_by) {
        if (!try_select(trying, "partition_by", sql, trying->table->sql, false, error))
            return false;
    }
    const Names names = key_names(trying, trying->nulls);
    FOR_EACH (const char, sql, plan->order_by) {
        const char *order = names_expand(&names, trying->arena, "order_by", sql, error);
        if (!order || !session_exec(trying->session, error, "SELECT 1 FROM %s WHERE 1 = 0 ORDER BY %s",
                                    trying->table->sql, order))
            return order && error_prefix(error, "order_by");
    }
    return true;
}

bool review_try_sql(Review *review, Error **error)
{
    const Job *job = review->job;
    Arena *arena = job->arena;
    Trying trying = {
        review, arena, job->session, job->plan, review->source->target.table, arena_list(arena), arena_list(arena),
        nullptr};
    const GPtrArray *columns = stage_types(arena, stage_columns(review->source->stage, arena));
    GPtrArray *named = arena_list(arena);
    FOR_EACH (const Column, column, columns) {
        const char *null = access_typed_null(job->session, arena, column);
        g_ptr_array_add(trying.nulls, (void *)null);
        arena_add(arena, trying.shown, ":%s", column->name);
        arena_add(arena, named, "%s AS %s", null, session_quote(job->session, arena, column->name));
    }
    trying.batch = arena_printf(arena, "(SELECT %s LIMIT 0)", arena_join(arena, named, ", "));
    Names backout = key_names(&trying, trying.nulls);
    backout.images = resolve_images;
    backout.images_context = &trying;
    return try_expressions(&trying, error) && try_action(&trying, error) &&
           (!job->plan->guard || try_guard(&trying, error)) &&
           try_script(&trying, "backout", job->plan->backout_statements, &backout, error);
}
