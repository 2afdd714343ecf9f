/* What differs between databases. The layers above compose standard SQL and ask here for the rest.
 * Every `const char *` that holds SQL has its names quoted and its values bound already. */
#pragma once

#include "sql/column.h"
#include "sql/scanner.h"
#include "sql/session.h"

typedef struct Introspection Introspection;
typedef struct Codec Codec;

constexpr int SILENCE_LIMIT_SECONDS =
    10; /* after which the server ends the transaction of a runner that sends nothing */

/* Stands in SQL for this host's time, where the server's cannot be had. */
#define CLIENT_CLOCK "{batchfix clock}"

typedef enum {
    LOCK_NONE = 0,
    LOCK_TO_UPDATE = 1 << 0,
    LOCK_TO_DELETE = 1 << 1, /* also keeps new children away */
    LOCK_SKIPPING = 1 << 2,  /* passes over locked rows instead of failing */
} RowLock;

typedef struct {
    const char *column;
    const char *value;
} Assignment;

/* A table to change, joined to the relation that says which of its rows. */
typedef struct {
    const char *table;
    const char *alias;
    const char *index; /* the name, unquoted, of the index that the join should use; or NULL */
    const char *other;
    const char *on;
    const char *filter;
    bool table_leads; /* `filter` picks rows of `table`, and `other` is looked up */
} Join;

typedef struct {
    const char *column;
    const char *before, *after; /* the staging table's columns for it */
    const char *value;          /* what the update assigns, if evaluating that again gives the same; else NULL */
} StagedImage;

/* An update of the target together with the statuses and images of its keys. `join.other` is the work view. */
typedef struct {
    Join join;
    const char *stage;
    const char *work_columns; /* those that the assignments and `join.on` may use, `bf_seq` among them */
    const GPtrArray *assignments;
    const GPtrArray *images;     /* StagedImage */
    const char *keys;            /* a condition on bf_seq that `join.filter` implies */
    bool has_triggers;           /* on the target's updates */
    const char *outcome;         /* assignments to the staging table that record the new status */
    const char *outcome_in_view; /* the same by the work view's names */
} StagedUpdate;

/* Keys that are numbered in key order and cut into runs of equal length, the longer ones first. */
typedef struct {
    const char *stage;
    const char *columns; /* beyond seq and thread_id */
    const char *values;
    const char *rest; /* FROM ... WHERE ... */
    const char *order;
    int64_t partitions;
} StageFill;

struct Dialect {
    const char *name;
    Syntax syntax;
    const Introspection *introspection;
    const Codec *codec;

    char quote;
    bool is_generic;             /* so only `lock` is sure not to wait, and only standard types are known */
    bool has_information_schema; /* of the generic dialect */
    bool has_unbounded_numeric;  /* the same: a NUMERIC without a size keeps every digit */
    bool has_schemas;
    bool single_writer;        /* one transaction at a time, for the whole database */
    bool pipelines;            /* several statements may travel together */
    bool guards_commit;        /* see TRANSACTION_GUARDED */
    bool checks_row_by_row;    /* foreign keys must hold after each row, not only after each statement */
    bool computes_after_image; /* staged_update evaluates the assignments again instead of reading the row back */
    bool reserves_images;      /* staged rows should start at their full size */
    bool derives_thread_id;    /* fill_stage adds that column itself */

    const char *name_type;     /* up to 200 characters, compared exactly */
    const char *text_type;     /* of any length */
    const char *bytes_type;    /* of the generic dialect */
    const char *status_type;   /* in which %s stands for the list of statuses */
    const char *message_type;  /* up to 1,000 characters */
    const char *serial_type;   /* 64 bits, and the table's own order when it is the primary key */
    const char *primary_index; /* what every primary key's index is called, where use_index is set */
    const char *table_options;
    const char *stage_options; /* for a table whose every row is rewritten once */
    const char *view_options;
    const char *ordered_join;      /* an inner join whose left side leads */
    const char *identity_override; /* before the SELECT of an insert that gives identity columns */
    const char *explain;           /* before a statement, to have it checked and not run; may be empty */
    const char *analyze;           /* before a table's name; NULL where statistics do not matter */

    const char *now; /* microseconds since 1970 by the server's clock, as of this statement */
    const char *current_user;
    const char *role; /* the one that a plan's `session` may put in place of the login; NULL if that loses no rights */
    const char *session_id;
    char transaction_name[48]; /* that `greet` gives this connection's XA transactions */

    /* Prepares a new connection, and may adapt the session's own copy of the dialect to the server. */
    bool (*greet)(Db *db, Dialect *dialect, SessionAccess access, Error **error);
    /* If set, a plan's `session` statements are sent with every transaction, each in the form that this gives it. */
    const char *(*localise)(Arena *arena, const char *statement);
    const char *read_only; /* where `localise` is set or `begin` is not: what makes a transaction read only */
    /* If set, gives the statement that adapts the connection whenever the mode differs from the last transaction's. */
    const char *(*switch_mode)(Arena *arena, const Dialect *dialect, TransactionMode mode);
    /* If these are unset, transactions are ODBC's own. */
    void (*begin)(Arena *arena, const Dialect *dialect, TransactionMode mode, GPtrArray *statements);
    void (*end)(Arena *arena, const Dialect *dialect, TransactionMode mode, bool commit, GPtrArray *statements);
    const char *keep_warning; /* if set, must follow a rollback for rollback_was_incomplete to work */

    /* SQL for a parameter. `value` is a number where `usage` or the plan makes it one. */
    const char *(*parameter)(Arena *arena, const Value *value, Usage usage);
    /* Whether `a` and `b`, both of `column`'s type, are the same to the byte or both NULL. Never NULL itself. */
    const char *(*same)(Arena *arena, const Column *column, const char *a, const char *b);
    /* Ends a SELECT, to lock the rows of `alias` without waiting. */
    const char *(*lock)(Arena *arena, const char *alias, RowLock lock);
    /* If set, goes before a statement that locks with LOCK_SKIPPING. */
    const char *skipping_prefix;
    /* If set, lets the session keep the keys of a large table in the server's memory while it compares them. */
    const char *make_room;
    /* If set, gives what follows a table in FROM to make it use an index. */
    const char *(*use_index)(Arena *arena, const char *quoted_index);
    const char *(*update_join)(Session *session, Arena *arena, const Join *join, const GPtrArray *assignments);
    /* `columns`, qualified by the alias, identify the table's rows; NULL if none do. */
    const char *(*delete_join)(Session *session, Arena *arena, const Join *join, const char *columns);

    /* Fills an empty staging table. */
    bool (*fill_stage)(Session *session, const StageFill *fill, int64_t *total, Error **error);
    bool indexes_after_load; /* a loaded table gets its primary key afterwards */

    /* If set, does all of it without a key passing through the client, leaving locked rows alone or failing with
     * ERROR_CONTENTION. */
    bool (*staged_update)(Session *session, const StagedUpdate *update, int64_t *keys, Error **error);
    /* If set, gives one statement that runs `statements` for each row of `query`, whose columns they name as
     * `bf_key.<column>`; or NULL if the server cannot loop over these. */
    const char *(*loop)(Arena *arena, const Dialect *dialect, const char *query, const GPtrArray *statements);
};

extern const Dialect postgresql_dialect;
extern const Dialect mariadb_dialect;
extern const Dialect sqlite_dialect;
extern const Dialect generic_dialect;
Dialect mysql_dialect(void);

/* Pieces that several dialects share. */

Assignment *dialect_assignment(Arena *arena, const char *column, const char *value);
/* "a = 1, b = 2", each column after `prefix`. */
const char *dialect_assignments(Arena *arena, const GPtrArray *assignments, const char *prefix);
/* A table in FROM, with its alias and, unless `index` is NULL, the index to use. */
const char *dialect_table(const Session *session, Arena *arena, const char *table, const char *alias,
                          const char *index);
/* Both sides of a join, the leading one first, with ON. */
const char *dialect_joined(const Session *session, Arena *arena, const Join *join);
const char *dialect_update_from(Session *session, Arena *arena, const Join *join, const GPtrArray *assignments);
/* The THREAD_ID of the key number `seq`, as StageFill has it. `divide` is the operator that divides integers. */
const char *dialect_thread_id(Arena *arena, const char *seq, const char *divide, int64_t total, int64_t partitions);
bool dialect_fill_by_window(Session *session, const StageFill *fill, int64_t *total, Error **error);
