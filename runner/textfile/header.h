/* Finds a delimited file's separator and the line of its header. */
#pragma once

#include "textfile/splitter.h"

typedef struct {
    char separator;
    int64_t line;       /* of the header, or without one of the first record; 0 if the file has no rows */
    int64_t title_rows; /* rows with text above it */
} HeaderPlace;

/* Leaves the splitter anywhere. `known` may be NULL. */
bool header_find(Splitter *splitter, const TextInput *input, const TextFormat *format, const GPtrArray *known,
                 HeaderPlace *place, Error **error);
