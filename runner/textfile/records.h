/* A file's records with numbers as plain numerals, dates and times in ISO 8601, and attachments as bytes.
 *
 *     input = text_input_open(path, error);
 *     reader = text_reader_new(input, format, known_names, error);
 *     ... match text_reader_names(reader) with name_find, and describe each in a TextColumn ...
 *     records = text_records_new(reader, columns, error);
 *     while ((step = text_records_next(records, &record, error)) ...
 *
 * The values stay VALUE_TEXT, and are not checked against their columns: that is for catalog/fit.h. What is not
 * recognised (NaN, infinity, BC dates) and what is already plain or ISO 8601 passes unchanged.
 *
 * A file has one decimal mark and one order of day and month. It is read once, unless an ambiguous value comes before
 * any that settles it: then a second reader looks ahead. A contradiction may come to light on the last line, so nothing
 * may be changed before TEXT_END. */
#pragma once

#include "sql/column.h"
#include "textfile/reader.h"

typedef struct TextRecords TextRecords;

/* All zeroes suits a column that is left out. */
typedef struct {
    TypeFamily family; /* in a column of numbers, dates, times, booleans or UUIDs, a blank value is NULL */
    bool required;     /* a key, or NOT NULL; see text_reader_allow_null_rows */
    bool attach;       /* the field is a path, and the value that file's content as VALUE_BYTES */
} TextColumn;

/* `columns` has an entry for each of the reader's names, and is copied. `reader` must outlive the result. */
TextRecords *text_records_new(TextReader *reader, const TextColumn *columns, Error **error);
void text_records_free(TextRecords *records);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TextRecords, text_records_free)

/* As text_reader_next. TEXT_BAD_LINE is also a date that does not exist, a value against `decimal` or `date_format`, or
 * a faulty attachment; the record then has its values, the faulty ones as written. What is ambiguous or contradicts
 * another line is TEXT_FAILED. */
TextStep text_records_next(TextRecords *records, TextRecord *record, Error **error);
/* Puts the file, the line and the column before the message of a caller's own error. Returns false. */
bool text_records_locate(const TextRecords *records, int64_t line, size_t column, Error **error);
