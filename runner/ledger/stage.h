/* A run's own tables, all named batchfix_<id>_*:
 *
 *   stage  a row for each key, with its status. DBAs query it.
 *   work   a view of it whose names all begin with bf_, so that none can clash with a name in the user's SQL.
 *   data   the source's rows, unless the source is the target itself. They stay apart so that a change of status
 *          rewrites a narrow row.
 *   rejected  the lines of files that were set aside (source/rejects.h).
 *
 * Images have further tables (step/capture.h). */
#pragma once

#include "ledger/keys.h"
#include "ledger/ledger.h"
#include "sql/column.h"

typedef struct {
    const Column *column;
    const char *work;   /* its name in `Stage.source`: bf_k1, bf_c1 */
    const char *stored; /* a key's name in the staging table, quoted */
} StageColumn;

/* A file that was staged. */
typedef struct {
    const char *name, *sha256;
    int64_t title_rows; /* passed over above its header */
} StageFile;

/* The bf_row of a key from a file is its line, plus this for each earlier file. */
#define STAGE_FILE_STRIDE INT64_C(1000000000000)

/* A further column of the staging table and its view. One that has a carried column's name is that column. */
typedef struct {
    const char *name;
    const char *declaration;
    const char *filler; /* the target's column, quoted, whose value takes up the same room; or NULL */
} StageExtra;

typedef struct {
    int64_t run_id;
    const char *target_schema, *target_name; /* NULL without a target */
    GPtrArray *keys, *carried;               /* StageColumn */
    bool has_data;
    GPtrArray *files;   /* StageFile */
    bool has_lines;     /* bf_row gives each key's file and line */
    bool has_rejects;   /* there is a table of rejected lines */
    const char *digest; /* of the data table's rows, if the source has just taken it while loading them */
    int64_t loaded;     /* likewise their number, or 0 */
    int64_t sorted_at;  /* likewise the first bf_line_id, if they have no gap and follow the key; else 0 */
    bool by_line;       /* the keys are places in the source, and no columns of the target */
    bool ordered;       /* keys have a bf_group, whose keys are adjacent and are applied in order */

    const Ledger *ledger;
    const char *schema;
    const char *name; /* of the staging table, as a DBA would type it */
    const char *table, *work, *data, *rejected;
    const char *source; /* for FROM: the view as bf_w, with the carried columns */
} Stage;

Stage *stage_new(Arena *arena);
void stage_add_key(Stage *stage, const Session *session, Arena *arena, const Column *column);
void stage_add_carried(Stage *stage, Arena *arena, const Column *column);
/* Gives it the names of a run, once its shape is complete. */
void stage_assign(Stage *stage, const Ledger *ledger, Arena *arena, int64_t run_id);
/* The SQL name of another table of the run. */
const char *stage_sibling(const Stage *stage, const Session *session, Arena *arena, const char *suffix);

const char *stage_store(const Stage *stage, Arena *arena);
Stage *stage_restore(const Ledger *ledger, Arena *arena, int64_t run_id, const char *stored, Error **error);

/* Keys, then carried columns. */
GPtrArray *stage_columns(const Stage *stage, Arena *arena);
/* The names in `Stage.source` of some StageColumns, as a list. */
GPtrArray *stage_work_names(Arena *arena, const GPtrArray *columns);
/* Their Columns. */
GPtrArray *stage_types(Arena *arena, const GPtrArray *columns);
/* A relation of the keys and carried columns, under their own names, of the keys that meet `filter`. */
const char *stage_relation(const Stage *stage, const Session *session, Arena *arena, const char *filter);
/* "id=80184". */
const char *stage_key_label(const Stage *stage, Session *session, Arena *arena, int64_t seq, Error **error);
/* The same for a row of key values. */
const char *stage_label_values(const Stage *stage, Arena *arena, const Value *values);

/* The file that a bf_row lies in, or NULL. */
const StageFile *stage_file_of(const Stage *stage, int64_t row);

/* `extras` are StageExtra. The dialect's fill_stage is what fills it unless `numbered_by_caller`. */
bool stage_create(const Stage *stage, Session *session, const GPtrArray *extras, bool numbered_by_caller,
                  Error **error);
/* Makes a filled staging table ready for batches. */
bool stage_complete(const Stage *stage, Session *session, const GPtrArray *extras, Error **error);
/* The definitions of some Columns whose names need no quotes. */
const char *stage_declare(Arena *arena, const GPtrArray *columns);
/* Creates another table of the run, replacing any that a failed attempt left. It has its primary key at once unless it
 * is `loaded` and then given to stage_index.
 */
bool stage_create_sibling(Session *session, const char *table, const char *columns, const char *key, bool loaded,
                          Error **error);
bool stage_index(Session *session, const char *table, const char *key, Error **error);

/* The unquoted names of all tables and views that a run has. */
GPtrArray *stage_list(const Ledger *ledger, Arena *arena, int64_t run_id, Error **error);
/* Drops them, giving way to any lock. */
bool stage_drop(const Ledger *ledger, int64_t run_id, Error **error);
