/* Keeps a spreadsheet from running a cell as a formula, by apostrophes that can be taken out again exactly. */
#pragma once

#include <glib.h>

/* The column that marks a file as protected. */
#define FORMULA_MARKER_COLUMN "batchfix_error"

/* Appends the protected form of `text`. */
void formula_protect(GString *out, const char *text);
/* Undoes that in place, and gives the new length. */
size_t formula_restore(char *text);
