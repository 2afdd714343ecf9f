#include "base/text.h"
#include "plan/fields.h"

constexpr int SHOWN_CHARACTERS = 100;
constexpr int SHOWN_BEFORE_DIFFERENCE = 30;

typedef struct {
    Arena *arena;
    const Plan *stored, *given;
    GPtrArray *lines;
    PlanChange change;
} Comparison;

static void note(Comparison *comparison, bool of_rows, const char *subject, const char *what)
{
    Arena *arena = comparison->arena;
    arena_add(arena, comparison->lines, "%s: %s", text_line(arena, subject, SIZE_MAX), what);
    comparison->change = MAX(comparison->change, of_rows ? CHANGE_OF_ROWS : CHANGE_ACCEPTABLE);
}

static size_t common_length(const char *a, const char *b)
{
    size_t length = 0;
    while (a[length] && a[length] == b[length])
        length++;
    return length;
}

/* Long texts are shown from a little before the place where they part. */
static void note_difference(Comparison *comparison, bool of_rows, const char *subject, const char *old, const char *new)
{
    Arena *arena = comparison->arena;
    const size_t common = common_length(old, new);
    const bool is_long = MAX(strlen(old), strlen(new)) > SHOWN_CHARACTERS && common > 2L * SHOWN_BEFORE_DIFFERENCE;
    const size_t skipped =
        is_long ? (size_t)(g_utf8_find_prev_char(old, old + common - SHOWN_BEFORE_DIFFERENCE) - old) : 0;
    const char *dots = is_long ? "..." : "";
    note(comparison, of_rows, subject,
         arena_printf(arena, "%s%s -> %s%s", dots, text_line(arena, old + skipped, SHOWN_CHARACTERS), dots,
                      text_line(arena, new + skipped, SHOWN_CHARACTERS)));
}

/* A sync stages differences, which depend on its `where` and on whether it deletes. */
static bool decides_rows(const Plan *plan, const char *field)
{
    if (strcmp(field, "where") == 0)
        return plan->source.kind == SOURCE_WHERE || plan->action.kind == ACTION_SYNC;
    return g_strv_contains(NAMES("table", "key", "from", "number", "sync", "partitions", "partition_by", "order_by"),
                           field);
}

/* `key = "id"` and `key = { "id" }` mean the same. */
static const Node *unwrap(const Node *node)
{
    const bool single = node && node->kind == NODE_LIST && node->items->len == 1;
    return single && strcmp(node->path, "from.columns") != 0 ? node->items->pdata[0] : node;
}

static void compare_items(Comparison *comparison, const Node *old, const Node *new, bool of_rows);

static void compare_nodes(Comparison *comparison, const Node *old, const Node *new, bool of_rows)
{
    const Node *either = old ? old : new;
    if (strcmp(either->path, "params") == 0)
        return;
    of_rows = of_rows || decides_rows(comparison->stored, either->path);
    if (old && new && old->kind == NODE_MAP && new->kind == NODE_MAP) {
        compare_items(comparison, old, new, of_rows);
        return;
    }
    const char *old_text = tree_text(comparison->arena, unwrap(old));
    const char *new_text = tree_text(comparison->arena, unwrap(new));
    if (strcmp(old_text, new_text) != 0)
        note_difference(comparison, of_rows, either->path, old_text, new_text);
}

static void compare_items(Comparison *comparison, const Node *old, const Node *new, bool of_rows)
{
    FOR_EACH (const Node, item, old->items)
        compare_nodes(comparison, item, tree_get(new, item->name), of_rows);
    FOR_EACH (const Node, item, new->items) {
        if (!tree_get(old, item->name))
            compare_nodes(comparison, nullptr, item, of_rows);
    }
}

/* Errs towards yes: it also looks into strings and comments, whose rules depend on the database. */
static bool rows_depend_on(Arena *arena, const Plan *plan, const char *parameter)
{
    const char *pattern = arena_printf(arena, "(?<!:):%s\\b", parameter);
    FOR_EACH (const Node, field, plan->text->fields->items) {
        if (decides_rows(plan, field->name) &&
            g_regex_match_simple(pattern, tree_text(arena, field), G_REGEX_CASELESS, 0))
            return true;
    }
    return false;
}

static const char *parameter_text(Arena *arena, const Plan *plan, const char *name)
{
    FOR_EACH (const PlanParameter, parameter, plan->parameters) {
        if (strcmp(parameter->name, name) == 0)
            return tree_value_text(arena, &parameter->value);
    }
    return "nil";
}

static void compare_parameter(Comparison *comparison, const char *name)
{
    Arena *arena = comparison->arena;
    const char *old = parameter_text(arena, comparison->stored, name);
    const char *new = parameter_text(arena, comparison->given, name);
    if (strcmp(old, new) != 0)
        note_difference(comparison, rows_depend_on(arena, comparison->stored, name),
                        arena_printf(arena, "params.%s", name), old, new);
}

static const char *show_line(Arena *arena, const char *line)
{
    if (!*line)
        return "(the end)";
    const char *text = g_strstrip(arena_printf(arena, "%.*s", (int)strcspn(line, "\n"), line));
    return *text ? text : "(a blank line)";
}

static void compare_file(Comparison *comparison, const PlanPair *old, const PlanPair *new)
{
    Arena *arena = comparison->arena;
    if (!old || !new) {
        note(comparison, false, (old ? old : new)->name, old ? "no longer used" : "newly used");
        return;
    }
    if (strcmp(old->text, new->text) == 0)
        return;
    size_t start = 0;
    int line = 1;
    for (size_t i = 0, common = common_length(old->text, new->text); i < common; i++) {
        if (old->text[i] == '\n') {
            start = i + 1;
            line++;
        }
    }
    const char *subject = arena_printf(arena, "%s: line %d", new->name, line);
    const char *old_line = show_line(arena, old->text + start), *new_line = show_line(arena, new->text + start);
    if (strcmp(old_line, new_line) == 0)
        note(comparison, false, subject, "the spacing differs");
    else
        note_difference(comparison, false, subject, old_line, new_line);
}

static void compare_files(Comparison *comparison, const PlanText *old, const PlanText *new)
{
    compare_file(comparison, plan_text_own(old), plan_text_own(new));
    FOR_EACH (const PlanPair, file, old->files) {
        if (file != plan_text_own(old))
            compare_file(comparison, file, plan_pairs_find(new->files, file->name));
    }
    FOR_EACH (const PlanPair, file, new->files) {
        if (file != plan_text_own(new) && !plan_pairs_find(old->files, file->name))
            compare_file(comparison, nullptr, file);
    }
}

PlanChange plan_compare(const Plan *stored, const Plan *given, char **description)
{
    g_autoptr(Arena) arena = arena_new();
    Comparison comparison = {arena, stored, given, arena_list(arena), CHANGE_NONE};
    compare_items(&comparison, stored->text->fields, given->text->fields, false);
    FOR_EACH (const PlanParameter, parameter, stored->parameters)
        compare_parameter(&comparison, parameter->name);
    FOR_EACH (const PlanParameter, parameter, given->parameters) {
        if (!tree_get(tree_get(stored->text->fields, "params"), parameter->name))
            compare_parameter(&comparison, parameter->name);
    }
    compare_files(&comparison, stored->text, given->text);
    if (description)
        *description = g_strdup(arena_join(arena, comparison.lines, "\n"));
    return comparison.change;
}
