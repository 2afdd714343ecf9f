/* A source fills a run's staging table. One that is not the target itself first loads the run's data table. */
#pragma once

#include "source/target.h"

typedef struct Source Source;

typedef struct {
    /* Gives the stage its keys and carried columns, writing nothing. */
    bool (*describe)(Source *source, Error **error);
    /* Fills the data table (source/data.h). NULL if the keys come straight from the target. */
    bool (*load)(Source *source, Error **error);
    /* If set, gives a relation of the rows that `load` would add, without bf_line_id; or NULL if they need loading. */
    const char *(*relation)(const Source *source);
} SourceType;

struct Source {
    Arena *arena;
    const Plan *plan;
    Session *session; /* set up for the plan */
    GHashTable *links;
    Target target;
    Stage *stage;
    const SourceType *type;
    const char *where; /* of the target's rows, if they are the source */
    void *details;     /* the type's own */
    /* For `from.since`: the mark to read from, or NULL for all rows. Loading raises it to the greatest value read. */
    const char *since_mark;
    int64_t distinct_keys; /* the number of rows loaded, if loading has shown that no key comes twice; else 0 */
    bool defers_numbers;   /* the caller gives them out (source/serials.h); else staging only previews them */
};

/* Finds the target and the shape of the stage, writing nothing. Lives in `arena`. */
Source *source_open(Arena *arena, const Plan *plan, Session *session, GHashTable *links, Error **error);

typedef struct {
    int64_t total;
    GPtrArray *partitions; /* Partition */
    const char *digest;    /* of the keys and carried values */
} Staged;

/* Creates the staging table, with the StageExtras `extras`, and the data table. `owner` is the session that creates
 * tables. */
bool source_create(const Source *source, Session *owner, const GPtrArray *extras, Error **error);
/* Fills them. Refuses a NULL key and a key that comes twice. */
bool source_stage(Source *source, Session *owner, const GPtrArray *extras, Staged *staged, Error **error);
