/* Text for people. */
#pragma once

#include <stdint.h>

#include "base/arena.h"
#include "base/error.h"
#include "base/value.h"

/* 1234567 as "1,234,567". */
const char *text_count(Arena *arena, int64_t count);
/* "1 key", "2,000 keys". */
const char *text_counted(Arena *arena, int64_t count, const char *noun);
/* "12 s", "14 min", "3 h 05 min". */
const char *text_duration(Arena *arena, double seconds);
/* Reads "90s", "5m", "12h" or "30d". */
bool text_parse_duration(const char *text, int64_t *seconds);
/* Valid UTF-8 in which control characters other than line feeds are spelled out, so that no terminal acts on them. */
const char *text_printable(Arena *arena, const char *text);
/* The same on one line, cut to `max_characters` with an ellipsis. */
const char *text_line(Arena *arena, const char *text, size_t max_characters);
/* A value as a person reads it: NULL, or bytes as \x and hex digits. */
const char *text_of_value(Arena *arena, const Value *value);
/* One word of a shell command, quoted only where it must be. */
const char *text_shell_word(Arena *arena, const char *text);
/* The one of `candidates` that `name` is probably a misspelling of, or NULL. */
const char *text_nearest(const char *name, const GPtrArray *candidates);
/* Adds a "Did you mean" hint to `error` if there is such a candidate. Returns false. */
bool text_suggest(Error **error, const char *name, const GPtrArray *candidates);
