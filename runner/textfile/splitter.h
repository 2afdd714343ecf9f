/* Cuts delimited or fixed-width text into rows of fields. It knows nothing of headers or NULL. */
#pragma once

#include "base/value.h"
#include "textfile/format.h"
#include "textfile/input.h"

typedef struct Splitter Splitter;

typedef enum {
    FAULT_NONE,
    FAULT_STRAY_QUOTE,
    FAULT_OPEN_QUOTE,
    FAULT_NOT_UTF8,
    FAULT_ZERO_BYTE,
    FAULT_TOO_WIDE,
} SplitFault;

/* Valid until the splitter's next call. The fields are VALUE_TEXT, and their bytes may be changed in place. */
typedef struct {
    int64_t line; /* the first; 0 at the end of the input */
    Value *fields;
    const bool *quoted;
    size_t count;
    const char *raw; /* the row as the file has it, followed by its line ending */
    size_t raw_length;
    SplitFault fault; /* with one, the fields are not to be used */
    int64_t fault_line;
    size_t fault_field;
} SplitRow;

Splitter *splitter_new(const TextInput *input, const TextFormat *format, Error **error);
void splitter_free(Splitter *splitter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Splitter, splitter_free)

/* Goes to the start of `line`, counted from 1, and splits at `separator` from there on. */
bool splitter_start(Splitter *splitter, int64_t line, char separator, Error **error);
/* A row with a faulty quote ends with the line on which that field began, so the rows after it are not lost. */
bool splitter_next(Splitter *splitter, SplitRow *row, Error **error);

/* Whether a field is unquoted and holds nothing but spaces and tabs. */
bool split_is_blank(const SplitRow *row, size_t field);
/* How many fields are not blank. */
size_t split_count_filled(const SplitRow *row);
/* Takes the spaces and tabs off both ends of a field, in place. */
void split_trim(Value *field);
/* Sets the error for a row's fault. `names` may be NULL. Returns false. */
bool split_report(const SplitRow *row, const TextInput *input, const GPtrArray *names, Error **error);
/* Puts the file, the line and the column before an error's message. Returns false. */
bool split_locate(const TextInput *input, int64_t line, const GPtrArray *names, size_t field, Error **error);
