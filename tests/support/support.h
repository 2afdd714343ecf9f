/* All that a test needs, cmocka included:
 *
 *     static void adds_one(Fixture *f)
 *     {
 *         make_counters(f, "counter", 100);
 *         write_file(f, "fix.lua", "return { table = 'counter', where = 'id <= 10', update = { n = 'n + 1' } }");
 *         batchfix(f, 0, "run fix.lua --yes");
 *         assert_sql(f, "0|90\n1|10", "SELECT n, COUNT(*) FROM counter GROUP BY n ORDER BY n");
 *         assert_status(f, "fix", "state=finished completed=10");
 *     }
 *
 *     int main(void)
 *     {
 *         const struct CMUnitTest tests[] = {ON_EVERY_ENGINE(adds_one)};
 *         return RUN_TESTS(tests);
 *     }
 */
#pragma once

#include "support/asserts.h"
#include "support/counters.h"
#include "support/fixture.h"
#include "support/program.h"
#include "support/servers.h"
#include "support/tables.h"
