/* Tables as the database describes them. Works for a read-only login. Results live in the caller's arena. */
#pragma once

#include "sql/column.h"
#include "sql/session.h"

typedef enum {
    REFERENCE_RESTRICT, /* also NO ACTION */
    REFERENCE_CASCADE,
    REFERENCE_SET_NULL,
    REFERENCE_SET_DEFAULT,
} ReferenceAction;

typedef struct {
    const char *name;
    const char *child_schema, *child_table;
    const char *parent_schema, *parent_table;
    GPtrArray *child_columns, *parent_columns; /* names, pairwise, spelled as their tables spell them */
    ReferenceAction on_delete, on_update;
} ForeignKey;

typedef struct {
    const char *name;
    GPtrArray *columns; /* Column pointers of the table: the leading parts that are plain, whole columns */
    bool unique;        /* over exactly these columns, for all rows: not partial, invalid or on a prefix */
    bool primary;
} Index;

typedef enum {
    TRIGGER_INSERT = 1 << 0,
    TRIGGER_UPDATE = 1 << 1,
    TRIGGER_DELETE = 1 << 2,
} TriggerEvent;

typedef struct {
    const char *name;
    TriggerEvent events;
} Trigger;

typedef struct {
    const char *schema, *name; /* as the database spells them */
    const char *sql;           /* qualified and quoted */
    const char *alias;         /* the name alone, quoted: what qualifies its columns */
    GPtrArray *columns;        /* Column pointers, in order */
    GPtrArray *indexes;        /* Index pointers; SQLite's INTEGER PRIMARY KEY is one too */
    GPtrArray *parents;        /* ForeignKey pointers from this table */
    GPtrArray *children;       /* ForeignKey pointers to this table, from any schema */
    GPtrArray *triggers;       /* users' enabled Triggers, also on partitions; PostgreSQL's rules count as triggers */
    bool triggers_hidden;      /* this login may not see whether there are any */
    bool children_hidden;      /* there may be more `children`, in tables that this login may not see */
    bool is_view;
    bool has_heirs;         /* PostgreSQL's inheritance, under which a unique key holds only for each table alone */
    const char *engine;     /* the storage engine if it cannot roll back, else NULL */
    int64_t estimated_rows; /* from statistics; -1 if unknown */
} Table;

/* Finds a table as a plan writes it: exactly, else as the database matches unquoted names; it may carry a schema and
 * quotes. An unknown one is ERROR_REFUSED, with the nearest name. */
Table *catalog_find(Session *session, Arena *arena, const char *written, Error **error);
/* Reads a table whose exact names are known. A missing one is ERROR_REFUSED. */
Table *catalog_read(Session *session, Arena *arena, const char *schema, const char *name, Error **error);
/* The names of the tables and views in `schema` that begin with `prefix`. */
GPtrArray *catalog_list(Session *session, Arena *arena, const char *schema, const char *prefix, Error **error);
/* The schema in which this connection creates tables. */
const char *catalog_current_schema(Session *session, Arena *arena, Error **error);

/* The one of `columns` that is named exactly so, else the only one that differs in case alone; or NULL. */
const Column *catalog_match_column(const GPtrArray *columns, const char *written);
/* The same for a table, but an unknown one is ERROR_REFUSED, with the nearest name. */
const Column *catalog_column(const Table *table, const char *written, Error **error);
/* The columns that identify a row: the primary key, else a unique key without nullable columns, else NULL. */
const GPtrArray *catalog_identity(const Table *table);
/* Whether some unique index lies within `columns`. */
bool catalog_is_unique(const Table *table, const GPtrArray *columns);
/* Whether a trigger may fire on one of `events`. */
bool catalog_has_trigger(const Table *table, TriggerEvent events);
