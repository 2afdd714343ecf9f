#include "textfile/layout.h"

#include <inttypes.h>

#include "textfile/bounds.h"
#include "textfile/names.h"
#include "textfile/reader.h"

enum {
    NAME,
    START,
    LENGTH,
    PARTS
};

static bool read_number(const Value *value, int *number)
{
    guint64 parsed = 0;
    const bool valid = value->data && g_ascii_string_to_unsigned(value->data, 10, 0, INT_MAX, &parsed, nullptr);
    *number = (int)parsed;
    return valid;
}

static bool read_fields(Arena *arena, TextReader *reader, const char *path, const int *at, GPtrArray *layout,
                        Error **error)
{
    TextRecord record;
    TextStep step = TEXT_END;
    while (layout->len <= TEXT_MAX_COLUMNS && (step = text_reader_next(reader, &record, error)) == TEXT_RECORD) {
        FixedField *field = arena_struct(arena, FixedField);
        field->name = arena_copy(arena, record.values[at[NAME]].data);
        if (!field->name || !read_number(&record.values[at[START]], &field->start) ||
            !read_number(&record.values[at[LENGTH]], &field->length))
            return error_set(error, ERROR_REFUSED,
                             "%s: line %" PRId64 ": a field needs a name, and whole numbers for its start and length",
                             path, record.line);
        g_ptr_array_add(layout, field);
    }
    return (step == TEXT_END || step == TEXT_RECORD) &&
           (layout_check(layout, error) || error_prefix(error, "%s", path));
}

GPtrArray *layout_load(Arena *arena, const char *path, Error **error)
{
    g_autoptr(TextInput) input = text_input_open(path, error);
    return input ? layout_read(arena, input, error) : nullptr;
}

GPtrArray *layout_read(Arena *arena, const TextInput *input, Error **error)
{
    const char *path = text_input_name(input);
    static const char *const parts[PARTS] = {"column", "start", "length"};
    static const TextFormat format = {.trim = true};
    GPtrArray *known = arena_list(arena);
    for (int i = 0; i < PARTS; i++)
        g_ptr_array_add(known, (char *)parts[i]);
    g_autoptr(TextReader) reader = text_reader_new(input, &format, known, error);
    if (!reader)
        return nullptr;
    int at[PARTS];
    for (int i = 0; i < PARTS; i++) {
        at[i] = name_find(text_reader_names(reader), parts[i]);
        if (at[i] < 0) {
            error_set(error, ERROR_REFUSED, "%s: the layout needs one column \"%s\"", path, parts[i]);
            error_hint(error, "Give it the header column,start,length and a line for each field.");
            return nullptr;
        }
    }
    GPtrArray *layout = arena_list(arena);
    return read_fields(arena, reader, path, at, layout, error) ? layout : nullptr;
}

bool layout_check(const GPtrArray *layout, Error **error)
{
    if (layout->len == 0 || layout->len > TEXT_MAX_COLUMNS)
        return error_set(error, ERROR_REFUSED, "a layout must have from 1 to %d fields", TEXT_MAX_COLUMNS);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (const FixedField, field, layout) {
        if (field->start < 1 || field->length < 1) {
            error_set(error, ERROR_REFUSED, "the layout's field \"%s\" has start %d and length %d", field->name,
                      field->start, field->length);
            return error_hint(error, "Count positions from 1, and give each field a length of at least 1.");
        }
        if (!g_hash_table_add(names, (char *)field->name))
            return error_set(error, ERROR_REFUSED, "the layout has the field \"%s\" twice", field->name);
    }
    return true;
}
