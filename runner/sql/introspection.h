/* A dialect's catalog queries, in the shapes that catalog/ turns into Tables. All work for a read-only login. */
#pragma once

#include "sql/column.h"
#include "sql/session.h"

typedef struct {
    const char *schema;
    const char *name;
} TableName;

/* The columns of each answer. Truth is 1 or 0. */
enum {
    LOCATED_SCHEMA,
    LOCATED_NAME,
    LOCATED_IS_VIEW,
    LOCATED_HAS_HEIRS,
    LOCATED_ENGINE, /* NULL if it can roll back */
    LOCATED_ROWS,   /* NULL if unknown */
};

/* One row for each part of each index, in order. */
enum {
    INDEX_NAME,
    INDEX_UNIQUE,
    INDEX_PRIMARY,
    INDEX_COLUMN, /* NULL for an expression or a prefix */
};

/* One row for each pair of columns of each foreign key, in order. A key to its own table comes in both directions. */
enum {
    REFERENCE_INCOMING,
    REFERENCE_POSITION, /* from 1 */
    REFERENCE_NAME,
    REFERENCE_CHILD_SCHEMA,
    REFERENCE_CHILD_TABLE,
    REFERENCE_CHILD_COLUMN,
    REFERENCE_PARENT_SCHEMA,
    REFERENCE_PARENT_TABLE,
    REFERENCE_PARENT_COLUMN,
    REFERENCE_ON_DELETE, /* in SQL's words, such as SET NULL */
    REFERENCE_ON_UPDATE,
    REFERENCE_WIDTH,
};

enum {
    FIRING_NAME,
    FIRING_EVENTS, /* text that holds the words INSERT, UPDATE or DELETE */
};

typedef struct Introspection {
    const char *current_schema; /* a query */
    /* What the database makes of an unquoted name before it looks for it; NULL if nothing. */
    char *(*fold)(const char *name, gssize length);

    /* The table or view that these names reach when quoted, or no row. The schema may be NULL. */
    Rows *(*locate)(Session *session, Arena *arena, TableName table, Error **error);
    /* The names of the tables and views in `schema`; if that is NULL, of those that need none. */
    Rows *(*list)(Session *session, Arena *arena, const char *schema, Error **error);

    /* These take the names that `locate` gave. They set `*hidden` if the login may not see all there is. */
    GPtrArray *(*columns)(Session *session, Arena *arena, TableName table, Error **error);
    Rows *(*indexes)(Session *session, Arena *arena, TableName table, Error **error);
    Rows *(*references)(Session *session, Arena *arena, TableName table, bool *hidden, Error **error);
    Rows *(*triggers)(Session *session, Arena *arena, TableName table, bool *hidden, Error **error);
} Introspection;

extern const Introspection postgresql_introspection;
extern const Introspection mariadb_introspection;
extern const Introspection sqlite_introspection;
