/* Gives the `:names` in a plan's SQL their meanings. */
#pragma once

#include "ledger/stage.h"
#include "plan/plan.h"
#include "sql/scanner.h"

/* What a name may be in one place. Members that are NULL make such names errors. */
typedef struct {
    const Session *session;
    const Plan *plan;
    const Stage *stage;         /* its keys and carried columns */
    const GPtrArray *columns;   /* SQL for each of those, in the order of stage_columns; default: their work names */
    const char *batch;          /* the relation :batch */
    PlaceholderResolver images; /* for :before(t) and :after(t) */
    void *images_context;
    const Value *arguments; /* for each `?` */
    size_t argument_count;
} Names;

/* One statement or expression, ready to send. `field` says in messages where it came from. */
const char *names_expand(const Names *names, Arena *arena, const char *field, const char *sql, Error **error);
/* The same in parentheses. */
const char *names_expression(const Names *names, Arena *arena, const char *field, const char *sql, Error **error);
/* The same for SQL that may only read. */
const char *names_query(const Names *names, Arena *arena, const char *field, const char *sql, Error **error);
/* The single statements of a list of scripts, unexpanded. Refuses any that would end a transaction. */
GPtrArray *names_split(const Session *session, Arena *arena, const char *field, const GPtrArray *scripts,
                       Error **error);
/* Applies the plan's `session` statements. */
bool names_set_up(Session *session, const Plan *plan, Error **error);
