#include "base/rows.h"

constexpr int STORE_BLOCK_BYTES = 16384;

struct Rows {
    GPtrArray *names;
    GArray *cells;
    GStringChunk *store;
    size_t bytes;
};

Rows *rows_new(void)
{
    Rows *rows = g_new0(Rows, 1);
    rows->names = g_ptr_array_new_with_free_func(g_free);
    rows->cells = g_array_new(false, false, sizeof(Value));
    rows->store = g_string_chunk_new(STORE_BLOCK_BYTES);
    return rows;
}

void rows_free(Rows *rows)
{
    if (!rows)
        return;
    g_ptr_array_unref(rows->names);
    g_array_unref(rows->cells);
    g_string_chunk_free(rows->store);
    g_free(rows);
}

void rows_add_column(Rows *rows, const char *name)
{
    g_ptr_array_add(rows->names, g_strdup(name));
}

void rows_add_value(Rows *rows, Value value)
{
    if (value.data)
        value.data = g_string_chunk_insert_len(rows->store, value.data, (gssize)value.length);
    rows->bytes += value.length + sizeof value;
    g_array_append_val(rows->cells, value);
}

void rows_clear(Rows *rows)
{
    g_array_set_size(rows->cells, 0);
    g_string_chunk_clear(rows->store);
    rows->bytes = 0;
}

size_t rows_count(const Rows *rows)
{
    return rows->names->len ? rows->cells->len / rows->names->len : 0;
}

size_t rows_width(const Rows *rows)
{
    return rows->names->len;
}

size_t rows_bytes(const Rows *rows)
{
    return rows->bytes;
}

const char *rows_name(const Rows *rows, size_t column)
{
    return rows->names->pdata[column];
}

const Value *rows_value(const Rows *rows, size_t row, size_t column)
{
    const size_t cell = row * rows_width(rows) + column;
    g_assert(cell < rows->cells->len && column < rows_width(rows));
    return &g_array_index(rows->cells, Value, cell);
}

const char *rows_text(const Rows *rows, size_t row, size_t column)
{
    return rows_value(rows, row, column)->data;
}

int64_t rows_int(const Rows *rows, size_t row, size_t column)
{
    const char *text = rows_text(rows, row, column);
    return text ? g_ascii_strtoll(text, nullptr, 10) : 0;
}
