/* What the fuzz targets of text files share. */
#pragma once

#include <stdio.h>

#include "textfile/records.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline TextInput *input_of(const uint8_t *data, size_t size)
{
    FILE *file = tmpfile();
    const bool written = file && fwrite(data, 1, size, file) == size && fflush(file) == 0;
    g_assert(written);
    g_autofree char *path = g_strdup_printf("/dev/fd/%d", fileno(file));
    TextInput *input = text_input_open(path, nullptr);
    g_assert(input);
    (void)fclose(file);
    return input;
}

/* Reads every record, and checks that lines go forward and that values are whole UTF-8. */
static inline void read_through(const uint8_t *data, size_t size, const TextFormat *format, const GPtrArray *known)
{
    static const TypeFamily families[] = {TYPE_TEXT, TYPE_DECIMAL, TYPE_TIMESTAMP};
    g_autoptr(Error) error = nullptr;
    g_autoptr(TextInput) input = input_of(data, size);
    g_autoptr(TextReader) reader = text_reader_new(input, format, known, &error);
    if (!reader) {
        g_assert(error);
        return;
    }
    const size_t width = text_reader_names(reader)->len;
    g_autofree TextColumn *columns = g_new0(TextColumn, width);
    for (size_t i = 0; i < width; i++)
        columns[i].family = families[i % G_N_ELEMENTS(families)];
    g_autoptr(TextRecords) records = text_records_new(reader, columns, &error);
    TextRecord record;
    for (int64_t line = 0;; line = record.line) {
        error_clear(&error);
        const TextStep step = text_records_next(records, &record, &error);
        g_assert((step == TEXT_BAD_LINE || step == TEXT_FAILED) == (error != nullptr));
        if (step == TEXT_END || step == TEXT_FAILED)
            return;
        g_assert(record.line > line);
        g_free(text_record_raw(&record));
        for (size_t i = 0; record.values && i < width; i++) {
            const Value *value = &record.values[i];
            g_assert(!value->data ||
                     (strlen(value->data) == value->length && g_utf8_validate(value->data, -1, nullptr)));
        }
    }
}
