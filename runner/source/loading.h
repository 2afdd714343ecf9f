/* Reads files into a run's data table. Each thread has a connection, and reads a chunk while the others send theirs. */
#pragma once

#include "source/source.h"
#include "sql/transfer.h"
#include "textfile/records.h"

constexpr int PLACE_NONE = -1;
constexpr int PLACE_FILE = -2; /* the file's number */
constexpr int PLACE_LINE = -3;

typedef struct {
    const TextInput *input;
    GPtrArray *names;    /* of the file's columns */
    TextColumn *columns; /* for each of them */
    int *places;         /* for each of stage_columns: the file's column that fills it, or one of the above */
} LoadedFile;

/* `files` holds a LoadedFile for each of the stage's files, and `expected` is for text_reader_new. Gives the stage's
 * files their SHA-256, and the stage its digest. */
bool loading_run(Source *source, const GPtrArray *files, const GPtrArray *expected, Error **error);
/* As file_scan. */
bool loading_scan(const Source *source, const GPtrArray *files, const GPtrArray *expected, TransferSink sink,
                  void *context, int64_t *bad_lines, Error **error);
