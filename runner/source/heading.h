/* Gives the columns of a file their names in the run. */
#pragma once

#include "source/source.h"
#include "textfile/reader.h"

typedef struct {
    const char *name; /* NULL for a column that is left out */
    bool attach;
} Heading;

/* The names that a header may hold, for text_reader_new. */
GPtrArray *heading_expected(const Source *source);
/* A Heading for each of the reader's names. Refuses a column whose values the action would silently drop. */
GPtrArray *heading_match(const Source *source, const TextReader *reader, Error **error);
