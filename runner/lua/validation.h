/* What validations need from their surroundings, and what they give back. */
#pragma once

#include <stdint.h>

#include "base/arena.h"
#include "base/error.h"
#include "base/rows.h"

typedef struct {
    const char *name; /* the names of its groups and its own */
    const char *file;
    bool passed;
    const char *message; /* why it failed, with its line and any offending rows; NULL if it passed */
    double seconds;
} ValidationResult;

typedef struct {
    const char *link; /* NULL for the run's own database */
    const char *sql;
    const Value *arguments; /* for its `?` */
    size_t argument_count;
    size_t max_rows; /* the host may stop reading once it has this many */
} ValidationQuery;

typedef struct {
    int64_t total, completed, skipped, failed;
    const char *stage_table;

    void *context;
    /* ERROR_CONNECTION, ERROR_STOPPED and ERROR_FATAL end all validations, whatever pcall does; others fail one test.
     */
    Rows *(*query)(void *context, const ValidationQuery *query, Error **error);
    /* Names and their encoded values, both owned strings of ASCII-only JSON or UTF-8: `recall` reads, `remember` adds.
     */
    GHashTable *remembered;
} ValidationHost;
