/* What ODBC itself offers for any database: transactions, and answers about the catalog. */
#pragma once

#include "base/arena.h"
#include "odbc/db.h"

typedef enum {
    ISOLATION_READ_COMMITTED,
    ISOLATION_REPEATABLE_READ,
    ISOLATION_SERIALIZABLE,
} Isolation;

typedef struct {
    char quote; /* of names; 0 if there is none */
    bool has_transactions;
    bool folds_names;
    const char *catalog; /* the current one; NULL if there is none */
} DbTraits;

DbTraits db_traits(Db *db, Arena *arena);
/* The product even where the generic dialect is forced. Only for keeping that dialect from costing data. */
DbProduct db_real_product(const Db *db);

/* Leaves autocommit mode, at `isolation` or the next stricter level that the driver has. */
bool db_begin(Db *db, Isolation isolation, Error **error);
/* Returns to it. After a commit that failed, the transaction is still to be rolled back. After a rollback
 * that failed, the connection counts as lost. */
bool db_end(Db *db, bool commit, Error **error);

/* Each gives the columns of ODBC's function of that name, counted from 0 in the enums of its caller. */
typedef enum {
    ASK_TABLES,
    ASK_COLUMNS,
    ASK_PRIMARY_KEYS,
    ASK_STATISTICS,
    ASK_FOREIGN_KEYS_FROM,
    ASK_FOREIGN_KEYS_TO,
    ASK_LONG_TEXT_TYPES, /* takes no names */
    ASK_LONG_BINARY_TYPES,
} DbQuestion;

/* Any name may be NULL. A driver may take one for a pattern, and so answer for more than was asked. */
Rows *db_ask(Db *db, DbQuestion question, const char *catalog, const char *schema, const char *table, Error **error);
