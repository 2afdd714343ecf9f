/* An empty database and a temporary folder for each test, on each engine.
 *
 * BATCHFIX_TEST_POSTGRESQL, BATCHFIX_TEST_MARIADB   superuser URLs; without one, that engine's tests are skipped
 * BATCHFIX_TEST_MYSQL                               the same, but optional
 * BATCHFIX_TEST_ENGINES=sqlite,mariadb              only these engines
 * BATCHFIX_TEST_FILTER=text                         only tests whose "name/engine" holds the text; `*` is a wildcard
 */
#pragma once

#include "base/arena.h"
#include "odbc/db.h"
#include "support/asserts.h"

typedef struct {
    DbProduct product;
    Arena *arena;         /* freed after the test, also a failed one; it owns all that these helpers return */
    const char *folder;   /* also the program's working directory */
    const char *database; /* its name, or SQLite's file */
    const char *url;
    const Address *address;
    Db *db;             /* a superuser's connection, in autocommit */
    char **environment; /* the program's; BATCHFIX_DB is `url` */
    GPtrArray *logins;
} Fixture;

typedef struct {
    void (*function)(Fixture *f);
    DbProduct product;
} FixtureTest;

/* Entries of a `struct CMUnitTest` array, for a `void test(Fixture *f)`. They mix with plain cmocka_unit_test ones. */
#define ON_ENGINE(test, engine, product)                                                                               \
    {                                                                                                                  \
        #test "/" engine, fixture_run, nullptr, nullptr, &(FixtureTest)                                                \
        {                                                                                                              \
            test, product                                                                                              \
        }                                                                                                              \
    }
#define ON_SQLITE(test) ON_ENGINE(test, "sqlite", DB_SQLITE)
#define ON_POSTGRESQL(test) ON_ENGINE(test, "postgresql", DB_POSTGRESQL)
#define ON_MARIADB_ONLY(test) ON_ENGINE(test, "mariadb", DB_MARIADB)
#define ON_MYSQL(test) ON_ENGINE(test, "mysql", DB_MYSQL)
#define ON_MARIADB(test) ON_MARIADB_ONLY(test), ON_MYSQL(test)
#define ON_SERVERS(test) ON_POSTGRESQL(test), ON_MARIADB(test)
#define ON_EVERY_ENGINE(test) ON_SQLITE(test), ON_SERVERS(test)
#define RUN_TESTS(tests) fixture_run_all(__FILE__, tests, G_N_ELEMENTS(tests))

void fixture_run(void **state);
int fixture_run_all(const char *name, const struct CMUnitTest *tests, size_t count);

/* The variant for this engine; MySQL takes MariaDB's. */
const char *per_engine(const Fixture *f, const char *sqlite, const char *postgresql, const char *mariadb);
bool is_mariadb_or_mysql(const Fixture *f);

/* Another connection to the test's database, or to `url`. */
Db *fixture_connect(Fixture *f);
Db *fixture_connect_to(Fixture *f, const char *url);
/* `f->url` with another login (unless NULL) or port (unless 0). Servers only. */
const char *fixture_url_with(Fixture *f, const char *user, const char *password, int port);
/* Creates a login that has no privileges and is dropped after the test. Returns its name. Servers only. */
const char *fixture_add_login(Fixture *f, const char *password);
/* What follows FROM in a query of the sessions that sleep in the fixture's database. Servers only. */
const char *fixture_sleepers(Fixture *f);
/* For the programs that the test starts from now on. NULL unsets. */
void fixture_setenv(Fixture *f, const char *name, const char *value);

/* Files in the test's folder. Writing makes missing folders, and returns the whole path. */
const char *fixture_path(Fixture *f, const char *name);
const char *write_file(Fixture *f, const char *name, const char *format, ...) G_GNUC_PRINTF(3, 4);
const char *write_bytes(Fixture *f, const char *name, const void *bytes, size_t length);
const char *read_file(Fixture *f, const char *name); /* or a whole path */

/* The whole path of a file of this checkout. */
const char *source_path(Arena *arena, const char *name);
/* The same for public data in ../shared/data (or BATCHFIX_TEST_DATA); skips the test if the file is absent. */
const char *data_path(Arena *arena, const char *name);
