/* A plan, checked as far as that is possible without a database. Lists are never NULL; absent text is NULL. */
#pragma once

#include <stdint.h>

#include "base/arena.h"
#include "base/error.h"
#include "base/value.h"
#include "textfile/format.h"

#define PLAN_UNSET (-1) /* a number that the plan leaves out, where that has no default */

typedef struct {
    const char *name;
    Value value; /* a Lua number or boolean keeps its kind, also under --set */
} PlanParameter;

typedef struct {
    const char *name;
    const char *text;
} PlanPair;

typedef enum {
    SOURCE_WHERE,
    SOURCE_QUERY,
    SOURCE_FILE,
} SourceKind;

typedef struct {
    SourceKind kind;
    const char *query;
    const char *link;
    GPtrArray *types; /* PlanPair: column, type */
    const char *since_column;
    int64_t since_overlap_seconds;
    GPtrArray *files;   /* paths that this process can open; "-" is standard input */
    GPtrArray *inputs;  /* a TextInput for each, if the command has opened them already; else NULL */
    GPtrArray *columns; /* PlanPair: the file's column, and its new name or NULL to leave it out */
    GPtrArray *attach;  /* names */
    int64_t max_bad_lines;
    TextFormat format;
} PlanSource;

typedef enum {
    ACTION_NONE,           /* only `audit` takes such a plan */
    ACTION_UPDATE,         /* update = { column = "SQL" } */
    ACTION_UPDATE_CARRIED, /* update = true */
    ACTION_UPDATE_LUA,
    ACTION_DELETE,
    ACTION_INSERT,
    ACTION_UPSERT,
    ACTION_SYNC,
    ACTION_EACH,
    ACTION_BATCH,
} ActionKind;

/* A table that a delete empties: the target, or one of its children at any depth. */
typedef struct {
    const char *table; /* NULL for the target */
    const char *on;
    const char *archive;
    GPtrArray *children; /* PlanDelete */
} PlanDelete;

typedef struct {
    const char *table;
    const char *on;
    GPtrArray *columns; /* names; empty for all */
} PlanCapture;

typedef struct {
    ActionKind kind;
    GPtrArray *assignments; /* PlanPair: column, SQL; in order of name */
    GPtrArray *sets;        /* names that a Lua update may set */
    GPtrArray *statements;  /* of `each` or `batch`; an item may hold several */
    PlanDelete deletion;
    bool truncate;
    bool sync_deletes;
} PlanAction;

typedef enum {
    BACKOUT_AUTOMATIC, /* from images: those of the action, or `capture` */
    BACKOUT_SQL,
    BACKOUT_NONE,
} BackoutKind;

typedef enum {
    PROBE_QUERY,
    PROBE_REPLICA_LAG,
    PROBE_ACTIVE_SESSIONS,
} ProbeKind;

typedef struct {
    ProbeKind kind;
    const char *query;
    const char *link;
    double max;
} PlanProbe;

typedef struct {
    int from_minute, to_minute; /* of the day; a window that ends earlier than it starts crosses midnight */
    const char *zone;           /* NULL for the runner's own */
    unsigned days;              /* on which it opens: bit 0 is Monday */
} PlanWindow;

typedef enum {
    PHASE_PRE,
    PHASE_POST,
} Phase;

const char *plan_phase_name(Phase phase);

typedef struct PlanText PlanText; /* the files that the plan was read from, and its --set values */

typedef struct {
    Arena *arena;
    PlanText *text;
    const char *origin; /* what messages call it: its path, or its name */

    GPtrArray *warnings; /* about what is valid Lua but probably not meant */

    const char *name, *title, *ticket, *notes;
    GPtrArray *parameters; /* PlanParameter, in order of name */
    bool repeatable;

    const char *table;
    GPtrArray *key; /* names; empty for the primary key */
    const char *where;
    PlanSource source;
    GPtrArray *numbers; /* PlanPair: carried column, sequence */
    PlanAction action;
    const char *guard;
    GPtrArray *session;

    BackoutKind backout;
    GPtrArray *captures;           /* PlanCapture */
    GPtrArray *backout_statements; /* an item may hold several */

    struct {
        int64_t min, max, max_deleted, max_skipped;
    } expect;
    GPtrArray *validations[2]; /* by Phase: what to call each, a file's path or "pre" or "post" for a function */

    int64_t partitions;                 /* PLAN_UNSET unless stated */
    GPtrArray *partition_by, *order_by; /* SQL expressions */

    int64_t threads, batch_ms;
    int64_t batch_rows, max_failures; /* or PLAN_UNSET */
    double rate;                      /* 0 for no limit */
    GPtrArray *throttle;              /* PlanProbe */
    const PlanWindow *window;
} Plan;

/* Every fault of a plan is ERROR_REFUSED. `settings` holds the "name=value" texts of --set, ends in NULL, and may be
 * NULL. */
Plan *plan_read(const char *path, const char *const *settings, Error **error);
/* A plan that a command wrote itself, such as `import`. Paths in it are relative to the working directory. */
Plan *plan_from_source(const char *name, const char *lua, Error **error);
void plan_free(Plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_free)

/* The plan with its validations, SQL files and --set values, as the ASCII-only JSON that a run keeps; and back again,
 * on any host. `settings` apply on top of the stored ones. */
char *plan_store(const Plan *plan);
Plan *plan_restore(const char *stored, const char *const *settings, Error **error);

/* Its files as PlanPair (path, content), the plan's own first. */
const GPtrArray *plan_files(const Plan *plan);
/* Its --set values as PlanPair. */
const GPtrArray *plan_settings(const Plan *plan);

typedef enum {
    CHANGE_NONE,
    CHANGE_ACCEPTABLE, /* --accept-changes may take it */
    CHANGE_OF_ROWS, /* another table, source, key or partitioning, or a parameter that `from` or a source's `where` uses
                     */
} PlanChange;

/* `description` gets what differs, a line for each field, parameter or file. */
PlanChange plan_compare(const Plan *stored, const Plan *given, char **description);

/* SHA-256, in hex, of all that decides what changes and how it is checked: not pace, titles, paths or line endings. */
char *plan_digest(const Plan *plan);
