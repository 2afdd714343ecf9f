#include "step/sample.h"

#include <inttypes.h>

#include "base/text.h"
#include "sql/transfer.h"

enum {
    LONGEST_VALUE = 200,
    AT_SEQ = 0,
    AT_CHANGE,
    AT_VALUES, /* then each column's two sides */
};

static const Column number_column = {
    .name = "bf_number", .declaration = "BIGINT", .type = "BIGINT", .family = TYPE_INTEGER, .precision = 64};

const char *sample_change_name(RowChange change)
{
    return change == ROW_DELETED ? "deleted" : change == ROW_INSERTED ? "inserted" : "updated";
}

/* Text is quoted where it could otherwise be taken for NULL, or where blanks at its ends would not show. */
static const char *show(Arena *arena, const Value *value)
{
    const char *line = text_line(arena, text_of_value(arena, value), LONGEST_VALUE);
    const bool misleads = value->kind == VALUE_TEXT && (value->length == 0 || g_str_equal(value->data, "NULL") ||
                                                        value->data[0] == ' ' || value->data[value->length - 1] == ' ');
    return misleads ? arena_printf(arena, "'%s'", line) : line;
}

static bool is_same(const Value *a, const Value *b)
{
    return a->kind == b->kind && a->length == b->length && (a->length == 0 || memcmp(a->data, b->data, a->length) == 0);
}

static SampleRow *describe_row(Arena *arena, const Capture *capture, const Rows *rows, size_t at)
{
    SampleRow *row = arena_struct(arena, SampleRow);
    *row = (SampleRow){rows_int(rows, at, AT_SEQ), capture->name, nullptr, (RowChange)rows_int(rows, at, AT_CHANGE),
                       arena_list(arena)};
    GPtrArray *key = arena_list(arena);
    for (size_t i = 0; i < capture->columns->len; i++) {
        const ImageColumn *image = capture->columns->pdata[i];
        const Value *before = rows_value(rows, at, AT_VALUES + 2 * i), *after = before + 1;
        if (image->role == ROLE_KEY) {
            arena_add(arena, key, "%s=%s", image->column->name, show(arena, before));
        } else if (row->change != ROW_UPDATED || !is_same(before, after)) {
            SampleValue *value = arena_struct(arena, SampleValue);
            *value = (SampleValue){image->column->name, row->change == ROW_INSERTED ? nullptr : show(arena, before),
                                   row->change == ROW_DELETED ? nullptr : show(arena, after)};
            g_ptr_array_add(row->values, value);
        }
    }
    row->key = arena_join(arena, key, ", ");
    return row;
}

static Rows *select_images(Session *session, Arena *arena, const Stage *stage, const Capture *capture, const Keys *keys,
                           int64_t most, Error **error)
{
    GPtrArray *names = arena_list(arena), *types = arena_list(arena);
    arena_add(arena, names, "bf_seq");
    arena_add(arena, names, "bf_change");
    while (types->len < AT_VALUES)
        g_ptr_array_add(types, (void *)&number_column);
    FOR_EACH (const ImageColumn, image, capture->columns) {
        g_ptr_array_add(names, (void *)(image->before ? image->before : image->after));
        g_ptr_array_add(names, (void *)(image->after ? image->after : image->before));
        g_ptr_array_add(types, (void *)image->column);
        g_ptr_array_add(types, (void *)image->column);
    }
    return transfer_select(
        session, names, types,
        arena_printf(arena, "FROM %s WHERE %s AND bf_change IN (%d, %d, %d) ORDER BY bf_seq, %s LIMIT %" PRId64,
                     capture_images(capture, stage, session, arena), keys ? keys_sql(arena, keys, "bf_seq") : "1 = 1",
                     ROW_UPDATED, ROW_DELETED, ROW_INSERTED, arena_join(arena, capture_key_names(capture, arena), ", "),
                     most),
        error);
}

static int compare_seqs(const void *a, const void *b)
{
    const int64_t left = (*(const SampleRow *const *)a)->seq, right = (*(const SampleRow *const *)b)->seq;
    return (left > right) - (left < right);
}

GPtrArray *sample_read(Session *session, Arena *arena, const Stage *stage, const GPtrArray *sets, const Keys *keys,
                       int64_t most, Error **error)
{
    GPtrArray *sample = arena_list(arena);
    FOR_EACH (const ImageSet, set, sets) {
        FOR_EACH (const Capture, capture, set->captures) {
            g_autoptr(Rows) rows = select_images(session, arena, stage, capture, keys, most, error);
            if (!rows)
                return nullptr;
            for (size_t row = 0; row < rows_count(rows); row++)
                g_ptr_array_add(sample, describe_row(arena, capture, rows, row));
        }
    }
    g_ptr_array_sort(sample, compare_seqs); /* stable, so parents stay before their children */
    g_ptr_array_set_size(sample, (gint)MIN(sample->len, most));
    return sample;
}
