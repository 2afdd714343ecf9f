/* Users' text made safe for each kind of output. Passwords go first, since cutting or escaping would disguise them. */
#pragma once

#include <jansson.h>

#include "base/arena.h"

constexpr int SCREEN_COLUMNS = 80;

/* Printable and without passwords; "" for NULL. */
const char *words_plain(Arena *arena, const char *text);
/* The same on one line, cut to `columns` of a terminal. */
const char *words_cut(Arena *arena, const char *text, int columns);
/* The same, filled up to `columns`. */
const char *words_padded(Arena *arena, const char *text, int columns);
/* Adds `text` to `lines`, after `lead` and folded to the screen under its own beginning. */
void words_fold(Arena *arena, GPtrArray *lines, const char *lead, const char *text);

/* For HTML and XML, in an element or an attribute. */
const char *words_markup(Arena *arena, const char *text);
/* One line of Markdown that renders as `text`. */
const char *words_markdown(Arena *arena, const char *text);
/* A fenced block of Markdown that `text` cannot close. */
const char *words_fenced(Arena *arena, const char *language, const char *text);
/* One word of a shell command, on one line and without control characters. */
const char *words_shell(Arena *arena, const char *text);
/* A string, or null for NULL. */
json_t *words_json(const char *text);

/* Keys a second: "1,200", or "0.35" where a whole number would say too little. */
const char *words_rate(Arena *arena, double rate);
/* "2027-01-04 22:42:08", in UTC, from the ledger's microseconds. */
const char *words_time(Arena *arena, int64_t moment);
/* The same in ISO 8601, or null for 0. */
json_t *words_json_time(int64_t moment);
