/* Which rows of which tables a run images, and where it keeps the images. Part of the stored format.
 *
 * An image is a row with bf_seq, bf_change, the table's identifying columns, and its other columns before (bf_o1, ...)
 * and after (bf_n1, ...). An update of the target keeps it in the staging table; all others have a table
 * batchfix_<id>_image<generation>_<n>. A new generation begins when a run's action or tables change, so each key has
 * its images in one generation. */
#pragma once

#include "catalog/catalog.h"
#include "ledger/stage.h"
#include "sql/dialect.h"

/* The values of bf_change, and flags for what a capture can meet. */
typedef enum {
    ROW_NO_IMAGE = 0,
    ROW_UPDATED = 1,
    ROW_DELETED = 2,
    ROW_INSERTED = 4,
    ROW_UNTOUCHED = 8,
    ROW_CHANGED = ROW_UPDATED | ROW_DELETED | ROW_INSERTED,
} RowChange;

/* How the backout of an updated row treats a column. */
typedef enum {
    ROLE_KEY,
    ROLE_WRITTEN, /* restored; a later change is a conflict */
    ROLE_CHANGED, /* the same, in rows where the fix changed it */
    ROLE_STAMP,   /* set by the server at every update: restored unless it has changed since */
    ROLE_CONTEXT, /* left alone */
} ImageRole;

typedef struct {
    const Column *column;
    ImageRole role;
    const char *before, *after; /* its names in the image; NULL for a side that is not kept */
} ImageColumn;

typedef struct {
    const char *schema, *name;
    const Table *table; /* NULL for a stored capture until capture_attach */
    GPtrArray *columns; /* ImageColumn, the keys first */
    RowChange changes;
    const char *store; /* the suffix of its table's name; NULL for the staging table */
    const char *archive_schema, *archive_name;
    const Table *archive;
    bool may_be_shared; /* two keys can have images of one row of its table; set on one capture of the table */

    bool is_leaf;              /* keyless, under backout = false: only routes know it, and it has no images */
    bool is_listed;            /* the plan names it */
    const Error *unfollowable; /* why the rows that its deletes cascade to could not be imaged, if so */
} Capture;

/* How rows get into a capture. */
typedef struct {
    const Capture *parent; /* NULL: from the staged keys */
    Capture *capture;
    const char *on;
    const GPtrArray *by; /* the Columns of the capture's table that `on` looks up, if known */
    bool is_custom;      /* `on` is the user's */
} Route;

typedef struct {
    int generation;
    GPtrArray *captures; /* parents before their children */
    GPtrArray *routes;   /* of the generation being written */
} ImageSet;

ImageSet *image_set_new(Arena *arena, int generation);
/* Adds a capture that follows rows by the Columns `key`. One that has at most a row for each staged key, by that key,
 * may ask to live `in_stage`. */
Capture *capture_add(ImageSet *set, Arena *arena, const Table *table, const GPtrArray *key, RowChange changes,
                     bool in_stage);
/* Does nothing if the column is there already. */
ImageColumn *capture_add_column(Capture *capture, Arena *arena, const Column *column, ImageRole role);
const ImageColumn *capture_find_column(const Capture *capture, const char *name);
Route *capture_add_route(ImageSet *set, Arena *arena, Route route);
/* Whether a custom route finds its rows from the staged key alone, its `on` not naming its parent. */
bool capture_route_is_by_key(const Route *route, const Session *session);
/* Once all captures and routes are there: puts parents before children, and finds what may be shared. */
void image_set_finish(ImageSet *set, Arena *arena);
/* Whether `key` leads to the capture's table. */
bool capture_is_parent(const Capture *capture, const ForeignKey *key);
bool capture_same_table(const Capture *a, const Capture *b);

/* The StageExtras that hold its images in the staging table. */
GPtrArray *image_set_extras(const ImageSet *set, const Session *session, Arena *arena);
/* Creates its own tables. */
bool image_set_create(const ImageSet *set, const Stage *stage, Session *owner, Error **error);

/* `sets` holds an ImageSet for each generation. */
const char *image_sets_store(const GPtrArray *sets, Arena *arena);
GPtrArray *image_sets_restore(Arena *arena, const char *stored, Error **error);
bool image_set_equal(const ImageSet *a, const ImageSet *b);
/* Reads a stored capture's tables, and refuses a column that was dropped or retyped since. */
bool capture_attach(Capture *capture, Session *session, Arena *arena, Error **error);

/* SQL. The images' columns need no qualifier. */

const char *capture_store(const Capture *capture, const Stage *stage, const Session *session, Arena *arena);
/* For FROM: its images. */
const char *capture_images(const Capture *capture, const Stage *stage, const Session *session, Arena *arena);
/* The key's Columns, and their names in the image. */
GPtrArray *capture_key(const Capture *capture, Arena *arena);
GPtrArray *capture_key_names(const Capture *capture, Arena *arena);
/* The table, joined to its images that meet `filter`. */
Join capture_join(const Capture *capture, const Stage *stage, const Session *session, Arena *arena, const char *filter);

/* The context of capture_resolve. */
typedef struct {
    const GPtrArray *sets;
    const Stage *stage;
    const Session *session;
    const char *filter; /* on bf_seq; NULL for all keys whose change is in the database */
} ImageScope;

/* Resolves :before(table) and :after(table). */
const char *capture_resolve(const Placeholder *placeholder, Arena *arena, void *scope, Error **error);
