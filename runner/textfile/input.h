/* The bytes of a file or of standard input, which can be read any number of times and by several threads. */
#pragma once

#include <stdint.h>

#include "base/error.h"

typedef struct TextInput TextInput;

/* "-" is standard input. It, and any other pipe, is first copied to a private temporary file that has no name. */
TextInput *text_input_open(const char *path, Error **error);
/* The same for text that is in memory. */
TextInput *text_input_of_text(const char *name, const char *text, Error **error);
void text_input_free(TextInput *input);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TextInput, text_input_free)

/* What messages call it: the path, or "standard input". */
const char *text_input_name(const TextInput *input);
/* The folder that holds it; NULL for a pipe. */
const char *text_input_folder(const TextInput *input);
/* In hex; the caller frees it. It is computed once, so only one thread may ask. */
char *text_input_sha256(const TextInput *input, Error **error);
/* Fills `buffer` from `offset` and gives the count: 0 at the end, -1 on an error. A file that was written to since it
 * was opened is an error, so every pass sees the bytes that were hashed. */
int64_t text_input_read(const TextInput *input, int64_t offset, char *buffer, size_t size, Error **error);
