/* Servers that a test may break, and what stands between them and the program. All end with the test. */
#pragma once

#include "support/fixture.h"
#include "support/proxy.h"

/* Skips the test unless BATCHFIX_TEST_SLOW is set, as by `scripts/test --slow`. Call it before starting a server. */
void require_slow_tests(void);

/* `scripts/servers start ARGUMENTS`, as in "--set log_bin=log mariadb", "replica URL", "pgbouncer URL" or "galera".
 * Returns the URLs, of which only a cluster has more than one. */
char **server_start(Fixture *f, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* `command` is "crash", "shutdown" or "restart". Afterwards call fixture_reconnect. */
void server_control(Fixture *f, const char *command, const char *url);
/* Moves the fixture and the program to an empty database on a server from server_start. */
void fixture_move_to(Fixture *f, const char *server_url);
void fixture_reconnect(Fixture *f);
/* The URL of the test's database, with its login, at another port: a replica's, a pool's or a node's. */
const char *fixture_url_via(Fixture *f, const char *server_url);

/* Sends the programs that the test starts from now on through a proxy. `f->db` and `f->url` stay direct. */
Proxy *proxy_start(Fixture *f);
Proxy *proxy_start_delayed(Fixture *f, int64_t delay_microseconds);
