/* Writes rows as CSV in UTF-8: NULL is an unquoted empty field, the empty string is "", bytes are \x and hex digits. */
#pragma once

#include <stdio.h>

#include "base/error.h"
#include "base/rows.h"

typedef struct TextWriter TextWriter;

typedef enum {
    WRITE_EXACT,      /* for programs: every value as it is */
    WRITE_FOR_PEOPLE, /* no cell can run as a formula; the reader undoes this if there is a batchfix_error column */
} WriteMode;

/* The file appears at `path`, whole, when the writer is finished; until then an older one stays as it is. It keeps the
 * older one's permissions. A path that names a pipe or a device is written directly. */
TextWriter *text_writer_open(const char *path, WriteMode mode, Error **error);
/* The stream stays the caller's. `name` is what messages call it. */
TextWriter *text_writer_to_stream(FILE *stream, const char *name, WriteMode mode);
/* Leaves no file behind unless the writer was finished. */
void text_writer_free(TextWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TextWriter, text_writer_free)

/* Writes one chunk, after the header if it is the first. For a file without rows, pass a chunk without rows. */
bool text_writer_add(TextWriter *writer, const Rows *rows, Error **error);
bool text_writer_finish(TextWriter *writer, Error **error);
