/* Reads a delimited or fixed-width file as records of text, in flat memory. records.h also converts the values. */
#pragma once

#include "base/value.h"
#include "textfile/format.h"
#include "textfile/input.h"

typedef struct TextReader TextReader;

typedef enum {
    TEXT_RECORD,
    TEXT_BAD_LINE, /* the error says what is wrong; the caller may set the line aside and read on */
    TEXT_END,
    TEXT_FAILED, /* the error says why the whole input is refused; do not read on */
} TextStep;

/* Valid until the next record is read. */
typedef struct {
    int64_t line;    /* the record's first, from 1 */
    Value *values;   /* one for each name, VALUE_TEXT or VALUE_NULL; NULL for a line that could not be split */
    const char *raw; /* the record as the file has it: any bytes, with no zero byte after them */
    size_t raw_length;
} TextRecord;

/* Reads the header. `known` (or NULL) lists names that it may hold, such as the table's columns and those of
 * `columns`: the first row with the most of them is the header. With none, the first row is. `input` and `format`
 * must outlive the reader. Every fault of a file is ERROR_REFUSED, and names the file, line and column. */
TextReader *text_reader_new(const TextInput *input, const TextFormat *format, const GPtrArray *known, Error **error);
/* Another reader of the same input, at its first record. */
TextReader *text_reader_again(const TextReader *reader, Error **error);
void text_reader_free(TextReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TextReader, text_reader_free)

/* The header's names, trimmed and distinct, or the layout's. A column without a name, as under `header = false`, is
 * called by its position: "1", "2". A file with a batchfix_error column comes without its batchfix_* columns, and with
 * its protection against formulas undone. */
const GPtrArray *text_reader_names(const TextReader *reader);
const TextInput *text_reader_input(const TextReader *reader);
const TextFormat *text_reader_format(const TextReader *reader);
/* 0 for fixed width. */
char text_reader_separator(const TextReader *reader);
/* How many rows of text above the header were passed over, for the caller to tell the user. */
int64_t text_reader_title_rows(const TextReader *reader);
/* Whether it has a batchfix_error column. */
bool text_reader_is_protected(const TextReader *reader);
/* Empty rows are skipped. Call this if a record may be NULL throughout (none of its columns is a key or NOT NULL):
 * they are then records in a one-column file, and in a file laid out exactly as writer.h writes it. */
void text_reader_allow_null_rows(TextReader *reader);

TextStep text_reader_next(TextReader *reader, TextRecord *record, Error **error);
/* The record's raw text as valid UTF-8, to keep with a bad line. The caller frees it. */
char *text_record_raw(const TextRecord *record);
