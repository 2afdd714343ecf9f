/* A window that slides over an input as UTF-8, without its byte order mark and final Ctrl-Z, and finds its lines. */
#pragma once

#include "textfile/input.h"

typedef struct Lines Lines;

/* Offsets from the start of the window. At the end of the input, `next` equals `start`. */
typedef struct {
    size_t start;
    size_t end;  /* before the LF, CRLF or CR */
    size_t next; /* after it */
    int64_t number;
} Line;

/* `encoding` is NULL for UTF-8, which is passed on unchecked. */
Lines *lines_new(const TextInput *input, const char *encoding, Error **error);
void lines_free(Lines *lines);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lines, lines_free)

void lines_rewind(Lines *lines);
/* Finds the line after `previous`, or with NULL the window's first. It may move the window in memory. */
bool lines_find(Lines *lines, const Line *previous, Line *line, Error **error);
/* The start of the window, which ends in a zero byte. */
const char *lines_text(const Lines *lines);
/* Starts the window after `line`. The text stays in place until the next `lines_find`. */
void lines_drop(Lines *lines, const Line *line);
