/* The tests of what the generic dialect does not offer. */
#pragma once

/* `test` is "name/engine". */
void skip_unless_supported(const char *test);
/* Skips the test if the suite runs on the generic dialect, and the program's `messages` refuse one of its features. */
void skip_if_refused(const char *messages);
