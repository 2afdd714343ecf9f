#include "ledger/layout.h"

static const char *const families[] = {
    [TYPE_OTHER] = "other",         [TYPE_INTEGER] = "integer", [TYPE_DECIMAL] = "decimal", [TYPE_FLOAT] = "float",
    [TYPE_BOOLEAN] = "boolean",     [TYPE_TEXT] = "text",       [TYPE_ENUM] = "enum",       [TYPE_UUID] = "uuid",
    [TYPE_BYTES] = "bytes",         [TYPE_BIT] = "bit",         [TYPE_DATE] = "date",       [TYPE_TIME] = "time",
    [TYPE_TIMESTAMP] = "timestamp", [TYPE_INSTANT] = "instant", [TYPE_ANY] = "any",
};

static void release(void *json)
{
    json_decref(json);
}

const json_t *layout_parse(Arena *arena, const char *text, Error **error)
{
    json_error_t fault = {};
    json_t *json = json_loads(text ? text : "", JSON_ALLOW_NUL, &fault);
    if (!json)
        error_set(error, ERROR_FATAL, "the control tables are damaged: %s", fault.text);
    return arena_keep(arena, json, release);
}

const char *layout_text(Arena *arena, json_t *json)
{
    char *text = json_dumps(json, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_SORT_KEYS);
    json_decref(json);
    return arena_keep(arena, text, free);
}

const char *layout_string(const json_t *object, const char *field)
{
    return json_string_value(json_object_get(object, field));
}

json_t *layout_of_column(const Column *column)
{
    return json_pack("{s:s, s:s, s:s, s:s, s:I, s:i, s:i, s:b}", "name", column->name, "declaration",
                     column->declaration, "type", column->type, "family", families[column->family], "length",
                     (json_int_t)column->length, "precision", column->precision, "scale", column->scale, "unsigned",
                     column->is_unsigned);
}

Column *layout_to_column(Arena *arena, const json_t *json)
{
    Column *column = arena_struct(arena, Column);
    *column = (Column){
        .name = layout_string(json, "name"),
        .declaration = layout_string(json, "declaration"),
        .type = layout_string(json, "type"),
        .length = json_integer_value(json_object_get(json, "length")),
        .precision = (int)json_integer_value(json_object_get(json, "precision")),
        .scale = (int)json_integer_value(json_object_get(json, "scale")),
        .is_unsigned = json_is_true(json_object_get(json, "unsigned")),
        .nullable = true,
    };
    for (size_t family = 0; family < G_N_ELEMENTS(families); family++) {
        if (g_strcmp0(families[family], layout_string(json, "family")) == 0)
            column->family = (TypeFamily)family;
    }
    return column;
}
