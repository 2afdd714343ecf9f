/* What differs between databases when rows are added to a user's table. */
#pragma once

#include "sql/column.h"
#include "sql/session.h"

/* The words before a table's name that insert rows, and never replace or ignore any. */
const char *inserting_verb(const Session *session, bool has_triggers);

/* Goes before an insert into a table with an identity column, inside a batch. */
const char *inserting_identity_prefix(const Session *session);

/* The most bytes that the values of one row may have on their way to the server, which would hang up on more. 0 if
 * there is no such limit; else `setting` names it. */
bool inserting_row_limit(Session *session, int64_t *bytes, const char **setting, Error **error);

/* An insert whose rows get their keys from the server. */
typedef struct {
    const char *table;
    const char *insert;   /* INSERT ... SELECT, in the order of the rows' numbers */
    const GPtrArray *key; /* Columns of the table */
    int64_t first;        /* the first row's number; the others follow without a gap */
    const char *record;   /* the table that gets a row for each */
    const char *number;   /* its column for the number */
    const GPtrArray *key_names, *constant_names, *constants;
} NumberedInsert;

/* Inserts the rows, and records which key each one got. */
bool inserting_numbered(Session *session, const NumberedInsert *insert, int64_t *inserted, Error **error);
/* Whether it takes only one row at a time. */
bool inserting_numbers_singly(const Session *session);
/* Fails if it cannot work on this table, whose key has the Columns `key`. Changes nothing. */
bool inserting_can_number(Session *session, const char *table, const GPtrArray *key, Error **error);

/* Makes the server number later rows of `column` above the answer of the query `greatest`. Never moves back. */
bool inserting_advance_identity(Session *session, const char *table, const Column *column, const char *greatest,
                                Error **error);

/* Lets this transaction's commit return before it is on disk, where the next ordinary commit will put it. */
bool inserting_defer_flush(Session *session, Error **error);

/* Empties a table. Unless the database has a single writer, this may commit. */
bool inserting_truncate(Session *session, const char *table, Error **error);
