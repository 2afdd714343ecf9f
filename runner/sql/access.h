/* Privileges: finding out which a login lacks, and the statements that give the least that batchfix needs. */
#pragma once

#include "sql/column.h"
#include "sql/session.h"

typedef enum {
    TRIAL_PASSED,
    TRIAL_DENIED, /* for want of a privilege */
    TRIAL_FAILED,
} Trial;

/* Has the server check a statement's names, types and privileges without running it. Sets `error` unless it passed. */
Trial access_try(Session *session, const char *statement, Error **error);
/* A NULL that takes the place of a value of `column` in such a statement, and that no planner folds away. */
const char *access_typed_null(const Session *session, Arena *arena, const Column *column);
/* Whether access_try can judge the statement. */
bool access_can_try(const Session *session, const char *statement);
/* The name in a CALL statement if this login sees no such procedure, else NULL. `*is_sure` that there is none. */
const char *access_missing_procedure(Session *session, Arena *arena, const char *statement, bool *is_sure);
/* False only if this login surely may not. */
bool access_may_create_tables(Session *session, const char *schema);

typedef struct {
    const char *operator_role, *reader_role;
    const char *schema;
    bool is_own_schema;      /* it holds nothing but batchfix's tables */
    const GPtrArray *tables; /* the control tables, as SQL */
    const char *history;     /* the one of them whose rows never change */
} Grantees;

/* Lines of a script that creates both roles and grants them the least they need on batchfix's own tables. */
GPtrArray *access_grants(const Session *session, Arena *arena, const Grantees *grantees);
/* Adds the lines that give `role` some privileges, as in "SELECT, DELETE", on a user's table. */
void access_grant_table(const Session *session, Arena *arena, GPtrArray *lines, const char *role,
                        const char *privileges, bool locks_rows, const char *schema, const char *table);
/* Adds the line that lets `role` see the foreign keys of all of `schema`, where that takes a grant. */
void access_grant_sight(const Session *session, Arena *arena, GPtrArray *lines, const char *role, const char *schema);
/* Where a new table is its creator's alone: opens those of `schema` that begin with `prefix` to whoever may use
 * `model`, a table's name as SQL, and hands them to the operators' role so that any of its members can drop them. */
bool access_share(Session *session, const char *schema, const char *prefix, const char *model, Error **error);
