/* The control tables, which are all the state that batchfix has. */
#pragma once

#include "sql/session.h"

constexpr int LEDGER_FORMAT = 1;

/* The tables' names as SQL, and the connection that reaches them. A thread copies it and puts in its own session. */
typedef struct {
    Session *session;
    const char *schema; /* NULL where the database has none */
    bool is_elsewhere;  /* --schema named it */
    bool exists;
    const char *format, *plan, *run, *partition, *failure, *cause, *runner, *event, *sample, *sequence;
} Ledger;

/* Writes nothing. `schema` is NULL for the connection's own. Refuses a format newer than LEDGER_FORMAT. */
Ledger *ledger_open(Session *session, Arena *arena, const char *schema, Error **error);
/* Creates what is missing. Safe when several processes do so at once. */
bool ledger_create(Ledger *ledger, Error **error);
/* The statements that ledger_create runs. */
GPtrArray *ledger_definitions(const Ledger *ledger, Arena *arena);
/* The control tables' names as SQL. */
GPtrArray *ledger_tables(const Ledger *ledger, Arena *arena);

/* Lets those who may use the control tables use the tables of run `run_id` too. */
bool ledger_share(const Ledger *ledger, int64_t run_id, Error **error);

/* A number that no run has had. */
bool ledger_next_id(const Ledger *ledger, int64_t *id, Error **error);
/* SQL for the server's clock, in microseconds since 1970. Every time in the ledger is in that form. */
const char *ledger_now(const Ledger *ledger);

static inline Ledger ledger_on(const Ledger *ledger, Session *session)
{
    Ledger copy = *ledger;
    copy.session = session;
    return copy;
}
