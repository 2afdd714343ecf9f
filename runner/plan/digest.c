#include "plan/outline.h"
#include "plan/text.h"

/* Any field that is not listed counts, so a new one cannot be forgotten. */
static const char *const fields_without_effect[] = {
    "name",       "title", "ticket",   "notes",  "threads",      "batch_ms",
    "batch_rows", "rate",  "throttle", "window", "max_failures", nullptr,
};

/* With its zero byte, so that no text runs into the next. */
static void add(GChecksum *checksum, const char *text)
{
    g_checksum_update(checksum, (const guchar *)text, (gssize)strlen(text) + 1);
}

static void add_field(GChecksum *checksum, Arena *arena, const Node *field)
{
    add(checksum, field->path);
    add(checksum, tree_text(arena, field));
}

static void add_validations(GChecksum *checksum, Arena *arena, const PlanText *text, const Node *field)
{
    const GPtrArray *items = tree_items(arena, field);
    FOR_EACH (const Node, item, items) {
        add(checksum, field->name);
        add(checksum, item->kind == NODE_FUNCTION ? "" : plan_pairs_find(text->files, item->value.data)->text);
    }
}

static void add_fields(GChecksum *checksum, Arena *arena, const PlanText *text)
{
    FOR_EACH (const Node, field, text->fields->items) {
        if (strcmp(field->name, "pre") == 0 || strcmp(field->name, "post") == 0) {
            add_validations(checksum, arena, text, field);
        } else if (strcmp(field->name, "from") == 0) {
            FOR_EACH (const Node, option, field->items) {
                if (strcmp(option->name, "file") != 0)
                    add_field(checksum, arena, option);
            }
        } else if (strcmp(field->name, "params") != 0 && !g_strv_contains(fields_without_effect, field->name)) {
            add_field(checksum, arena, field);
        }
    }
}

char *plan_digest(const Plan *plan)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    const PlanText *text = plan->text;
    add_fields(checksum, arena, text);
    FOR_EACH (const PlanParameter, parameter, plan->parameters) {
        add(checksum, parameter->name);
        add(checksum, tree_value_text(arena, &parameter->value));
    }
    FOR_EACH (const PlanPair, file, text->files) {
        if (file != plan_text_own(text))
            add(checksum, file->text);
    }
    /* A function may use anything else in the file, and its bytecode differs between releases of Lua. */
    if (tree_has_function(text->fields))
        add(checksum, outline_code(arena, plan_text_own(text)->text, fields_without_effect));
    return g_strdup(g_checksum_get_string(checksum));
}
