/* A source fills a run's staging table. One that is not the target itself first loads the run's data table. */
#pragma once

#include "source/target.h"

typedef struct Source Source;

typedef struct {
    /* Gives the stage its keys and carried columns, writing nothing. */
    bool (*describe)(Source *source, Error **error);
    /* Fills the data table (source/data.h). NULL if the keys come straight from the target. */
    bool (*load)(Source *source, Error **error);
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
