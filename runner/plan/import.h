/* The plan that `import` writes for itself. */
#pragma once

#include "catalog/catalog.h"
#include "plan/plan.h"

/* As typed; NULL where absent. */
typedef struct {
    const char *table, *mode, *key;
    char **columns, **attach, **types;
    const char *separator, *quote, *header, *trim, *null, *encoding, *date_format, *decimal, *layout;
    int64_t max_bad_lines, max_deleted; /* or PLAN_UNSET */
    gboolean no_header, no_quote, deletes, no_backout;
} ImportOptions;

/* `files` holds paths. */
Plan *import_plan(const ImportOptions *options, const char *name, const GPtrArray *files, Error **error);
/* The name that the same bytes always get for one table, however either is named. `inputs` holds TextInputs. */
const char *import_name(Arena *arena, const ImportOptions *options, const Table *table, const GPtrArray *inputs,
                        Error **error);
/* The paths that a plan of import_plan was given. */
GPtrArray *import_files(Arena *arena, const Plan *plan);
