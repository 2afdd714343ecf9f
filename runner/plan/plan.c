#include "plan/plan.h"

#include "base/text.h"
#include "plan/evaluate.h"
#include "plan/fields.h"
#include "plan/outline.h"

constexpr int MAX_NAME_CHARACTERS = 100;
constexpr int MAX_PARTITIONS = 4096;

static const char *const field_names_of_plan[] = {
    "name",  "title",    "ticket",     "notes",        "params",   "repeatable", "table",    "key",
    "where", "from",     "number",     "update",       "sets",     "delete",     "insert",   "upsert",
    "sync",  "each",     "batch",      "capture",      "backout",  "guard",      "session",  "expect",
    "pre",   "post",     "partitions", "partition_by", "order_by", "threads",    "batch_ms", "batch_rows",
    "rate",  "throttle", "window",     "max_failures", nullptr,
};

const char *plan_phase_name(Phase phase)
{
    return phase == PHASE_PRE ? "pre" : "post";
}

static void read_labels(Reader *reader, const Node *fields)
{
    Plan *plan = reader->plan;
    const char *name = field_string(reader, tree_get(fields, "name"));
    plan->name = name ? name : plan->text->default_name;
    const char *shown = text_line(reader->arena, plan->name, MAX_NAME_CHARACTERS);
    if (!*shown || strcmp(shown, plan->name) != 0 || *shown == ' ' || g_str_has_suffix(shown, " "))
        field_refuse(reader, name ? nullptr : "The name comes from the file's, unless the plan has name = \"...\".",
                     "\"name\" must be 1 to %d printable characters with no blank at either end, not \"%s\"",
                     MAX_NAME_CHARACTERS, shown);

    const Node *ticket = tree_get(fields, "ticket");
    plan->ticket = tree_is(ticket, VALUE_INTEGER) ? ticket->value.data : field_string(reader, ticket);
    plan->title = field_string(reader, tree_get(fields, "title"));
    plan->notes = field_string(reader, tree_get(fields, "notes"));
}

static void read_rows(Reader *reader, const Node *fields)
{
    Plan *plan = reader->plan;
    plan->table = field_text(reader, tree_get(fields, "table"));
    plan->key = field_names(reader, tree_get(fields, "key"));
    plan->where = field_text(reader, tree_get(fields, "where"));
    read_source(reader, tree_get(fields, "from"));
    plan->partitions = field_integer(reader, tree_get(fields, "partitions"), 1, MAX_PARTITIONS, PLAN_UNSET);
    plan->partition_by = field_texts(reader, tree_get(fields, "partition_by"));
    plan->order_by = field_texts(reader, tree_get(fields, "order_by"));

    const GPtrArray *numbers = field_entries(reader, tree_get(fields, "number"));
    FOR_EACH (const Node, number, numbers)
        field_check_placeholder(reader, number);
    plan->numbers = field_pairs(reader, tree_get(fields, "number"));
}

static void read_expect(Reader *reader, const Node *expect)
{
    Plan *plan = reader->plan;
    field_is_record(reader, expect, NAMES("min", "max", "max_deleted", "max_skipped"));
    plan->expect.min = field_integer(reader, tree_get(expect, "min"), 0, INT64_MAX, PLAN_UNSET);
    plan->expect.max = field_integer(reader, tree_get(expect, "max"), 0, INT64_MAX, PLAN_UNSET);
    plan->expect.max_deleted = field_integer(reader, tree_get(expect, "max_deleted"), 0, INT64_MAX, PLAN_UNSET);
    plan->expect.max_skipped = field_integer(reader, tree_get(expect, "max_skipped"), 0, INT64_MAX, PLAN_UNSET);
    if (plan->expect.max != PLAN_UNSET && plan->expect.min > plan->expect.max)
        field_refuse(reader, nullptr, "\"expect.min\" is greater than \"expect.max\"");
}

/* Lua that runs later may do so on another host, so the SQL files that it names are read now. */
static bool keep_sql_files(PlanText *text, const char *source, Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    const GPtrArray *paths = outline_sql_files(arena, source);
    FOR_EACH (const char, path, paths) {
        if (!plan_text_file(text, path, FILE_SQL, error))
            return false;
    }
    return true;
}

static bool keep_validation(PlanText *text, const Node *node, Error **error)
{
    const PlanPair file = {node->value.data, plan_text_file(text, node->value.data, FILE_LUA, error)};
    return (file.text && evaluate_check_syntax(&file, error) && keep_sql_files(text, file.text, error)) ||
           error_prefix(error, "%s", node->path);
}

static void read_validations(Reader *reader, const Node *fields, Phase phase)
{
    GPtrArray *names = reader->plan->validations[phase] = arena_list(reader->arena);
    const GPtrArray *items = field_items(reader, tree_get(fields, plan_phase_name(phase)));
    FOR_EACH (const Node, item, items) {
        if (item->kind == NODE_FUNCTION) {
            g_ptr_array_add(names, (char *)plan_phase_name(phase));
            continue;
        }
        if (!tree_is(item, VALUE_TEXT))
            field_expect(reader, item, "a file's path or a function");
        g_ptr_array_add(names, (char *)field_text(reader, item));
        if (!reader->error)
            keep_validation(reader->plan->text, item, &reader->error);
    }
}

static bool read_fields(Plan *plan, Error **error)
{
    const Node *fields = plan->text->fields;
    Reader reader = {.plan = plan, .arena = plan->arena};
    field_is_record(&reader, fields, field_names_of_plan);
    read_labels(&reader, fields);
    read_parameters(&reader, tree_get(fields, "params"));
    read_rows(&reader, fields);
    read_action(&reader, fields);
    read_pace(&reader, fields);
    read_expect(&reader, tree_get(fields, "expect"));
    plan->repeatable = field_flag(&reader, tree_get(fields, "repeatable"), false);
    plan->guard = field_text(&reader, tree_get(fields, "guard"));
    const Node *session = tree_get(fields, "session");
    plan->session = field_texts(&reader, tree_items(plan->arena, session)->len ? session : nullptr);
    check_combinations(&reader);
    read_validations(&reader, fields, PHASE_PRE);
    read_validations(&reader, fields, PHASE_POST);
    return reader.error ? error_move(error, &reader.error) : true;
}

/* Lua's own messages start with the file's bare name, which gives way to the origin. */
static void name_origin(const Plan *plan, Error **error)
{
    const char *file = arena_printf(plan->arena, "%s:", plan_text_own(plan->text)->name);
    if (!error || !g_str_has_prefix((*error)->message, file)) {
        error_prefix(error, "%s", plan->origin);
        return;
    }
    g_autofree char *message = (*error)->message;
    (*error)->message = g_strconcat(plan->origin, ":", message + strlen(file), nullptr);
}

/* Takes over the arena. `text` is NULL if it could not be had. */
static Plan *build(Arena *arena, PlanText *text, const char *origin, const char *const *settings, Error **error)
{
    g_autoptr(Plan) plan = arena_struct(arena, Plan);
    plan->arena = arena;
    plan->text = text;
    if (!text || !plan_text_add_settings(text, settings, error))
        return nullptr;
    plan->origin = arena_copy(arena, origin ? origin : text->default_name);
    const char *source = plan_text_own(text)->text;
    if (!evaluate_plan(text, error) || !read_fields(plan, error) ||
        (tree_has_function(text->fields) && !keep_sql_files(text, source, error))) {
        name_origin(plan, error);
        return nullptr;
    }
    text->sealed = true;
    plan->warnings = arena_list(arena);
    outline_repeated_fields(arena, source, plan->warnings);
    if (!origin)
        plan->origin = plan->name;
    return g_steal_pointer(&plan);
}

Plan *plan_read(const char *path, const char *const *settings, Error **error)
{
    Arena *arena = arena_new();
    return build(arena, plan_text_read(arena, path, error), path, settings, error);
}

Plan *plan_from_source(const char *name, const char *lua, Error **error)
{
    Arena *arena = arena_new();
    return build(arena, plan_text_of_source(arena, name, lua, error), nullptr, nullptr, error);
}

Plan *plan_restore(const char *stored, const char *const *settings, Error **error)
{
    Arena *arena = arena_new();
    return build(arena, plan_text_restore(arena, stored, error), nullptr, settings, error);
}

void plan_free(Plan *plan)
{
    if (plan)
        arena_free(plan->arena);
}

char *plan_store(const Plan *plan)
{
    return plan_text_store(plan->text);
}

const GPtrArray *plan_files(const Plan *plan)
{
    return plan->text->files;
}

const GPtrArray *plan_settings(const Plan *plan)
{
    return plan->text->settings;
}
