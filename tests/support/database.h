/* The servers behind the fixture. One test program keeps a connection to each, and empties its own database there
 * between tests, which on PostgreSQL is far cheaper than creating one. */
#pragma once

#include "support/fixture.h"

typedef struct {
    Arena *arena;
    const char *database;
    Db *admin[DB_OTHER]; /* NULL until a test needs that engine */
} TestServers;

const char *test_engine_name(DbProduct product);
/* NULL if its variable is not set. */
const char *test_server_url(DbProduct product);

/* Fills in the fixture's `database`, `url`, `address` and `db`. */
void test_database_open(TestServers *servers, Fixture *f);
/* The same for the fixture's `database` on that server. */
void test_database_use(Fixture *f, const char *server_url);
/* Call it once the test's own connections are closed. */
void test_database_release(TestServers *servers, DbProduct product, const GPtrArray *logins);
void test_databases_drop(TestServers *servers);
