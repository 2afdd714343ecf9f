/* Standard output, standard error and the keyboard. All text is stripped of passwords and of terminal escapes. */
#pragma once

#include <jansson.h>

#include "job/job.h"

typedef struct {
    gboolean yes;
    bool shows_bar; /* a progress bar is on the last line */
    int64_t began_at, shown_at;
    bool shows_wait; /* the last progress line gave a reason to wait */
} Terminal;

/* A line of results, to standard output. */
void console_print(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* Takes over `json`. */
void console_print_json(json_t *json);
/* Whether standard output is a terminal on which console_redraw works. */
bool console_can_redraw(void);
/* Replaces the `*drawn` lines of the last call. All but the last screen are cut to the terminal's size. */
void console_redraw(const char *screen, bool is_last, int *drawn);
/* A message, to standard error. */
void console_say(Terminal *terminal, const char *format, ...) G_GNUC_PRINTF(2, 3);
void console_report(Terminal *terminal, const Error *error);
void console_end_progress(Terminal *terminal);
/* A line for each ValidationResult of `results`, and a summary. */
const char *console_results(Arena *arena, Phase phase, const GPtrArray *results);

bool console_can_ask(void);
/* NULL if there is nobody to ask. Valid until the next call. */
const char *console_ask_password(const char *database);

Console console_on(Terminal *terminal);
