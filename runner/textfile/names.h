/* Matches column names as people write them: "N-NUMBER", "n_number" and "N Number" are one name. */
#pragma once

#include <glib.h>

constexpr int NAME_MISSING = -1;
constexpr int NAME_AMBIGUOUS = -2;

/* The name without case, spaces and punctuation. Accents and symbols count. The caller frees it. */
char *name_fold(const char *name);
/* The index of `name` in `names`: the one that is equal, else the only one that folds alike. */
int name_find(const GPtrArray *names, const char *name);
