/* Where bad keys are common, they are isolated between savepoints, and each still costs only itself. */
#include "support/support.h"

#define BAD "id % 23 = 0 OR id BETWEEN 100 AND 120"
#define CAPTURED "table = 'counter', where = '1 = 1', capture = { { table = 'counter' } }, "

constexpr int KEYS = 400;
constexpr int BAD_KEYS = 37;

static void assert_bad_keys_fail(Fixture *f, int failed)
{
    run_plan(f, 4);
    assert_status(f, "fix", arena_printf(f->arena, "completed=%d failed=%d pending=0", KEYS - failed, failed));
    assert_counted(f, "cap > 0");
    assert_sql(f, "0", "SELECT COUNT(*) FROM %s s JOIN counter USING (id) WHERE (status = 'FAILED') <> (cap = 0)",
               plan_stage_table(f, "fix"));
}

static void bad_keys_share_their_commits(Fixture *f)
{
    make_capped_counters(f, KEYS, BAD);
    write_plan(f, COUNT_UP "partitions = 1, batch_ms = 60000");
    assert_bad_keys_fail(f, BAD_KEYS);
    /* FAILED is written outside every savepoint, so its xmin names the transaction. */
    assert_in_range(
        sql_int(f, "SELECT COUNT(DISTINCT xmin::text) FROM %s WHERE status = 'FAILED'", plan_stage_table(f, "fix")), 1,
        BAD_KEYS / 3);
}

static void batches_that_run_out_of_time_lose_no_key(Fixture *f)
{
    make_capped_counters(f, KEYS, BAD);
    write_plan(f, COUNT_UP "partitions = 2, batch_ms = 2");
    assert_bad_keys_fail(f, BAD_KEYS);

    sql(f, "CREATE UNIQUE INDEX counted ON counter (id, n)");
    sql(f, "CREATE TABLE holder (id BIGINT, n INTEGER, FOREIGN KEY (id, n) REFERENCES counter (id, n))");
    sql(f, "INSERT INTO holder SELECT id, n FROM counter WHERE id %% 19 = 0 AND n = 1");
    batchfix(f, 4, "backout fix --yes");
    assert_counted(f, "cap > 0 AND id % 19 = 0");
    assert_status(f, "fix", "completed=0 conflict=20 reverted=343");
}

static void a_guard_and_a_constraint_each_fail_their_own_keys(Fixture *f)
{
    make_capped_counters(f, KEYS, BAD);
    write_plan(f, CAPTURED "partitions = 1, batch_ms = 5, each = 'UPDATE counter SET n = n + 1 WHERE id = :id',"
                           "guard = 'SELECT id FROM :after(counter) WHERE id %% 50 = 1'");
    run_plan(f, 4);
    assert_counted(f, "cap > 0 AND id % 50 <> 1");
    assert_status(f, "fix", "completed=356 failed=44 pending=0");
    batchfix(f, 0, "backout fix --yes");
    assert_counted(f, "1 = 0");
}

static void an_error_that_ends_the_transaction_loses_no_key(Fixture *f)
{
    make_capped_counters(f, KEYS, BAD);
    sql(f, "CREATE TRIGGER abrupt BEFORE UPDATE ON counter WHEN NEW.id %% 2 = 0 AND NEW.cap = 0 "
           "BEGIN SELECT RAISE(ROLLBACK, 'not this one'); END");
    write_plan(f, COUNT_UP "partitions = 1");
    assert_bad_keys_fail(f, BAD_KEYS);
}

static void a_late_write_that_cannot_roll_back_puts_keys_in_doubt(Fixture *f)
{
    make_capped_counters(f, KEYS, BAD);
    sql(f, "CREATE TABLE journal (id BIGINT) ENGINE = MyISAM");
    sql(f, "CREATE VIEW front AS SELECT id FROM journal");
    sql(f, "CREATE TRIGGER noted BEFORE UPDATE ON counter FOR EACH ROW "
           "IF NEW.id = 230 THEN INSERT INTO front VALUES (NEW.id); END IF");
    write_plan(f, COUNT_UP "partitions = 1");
    assert_error(batchfix_start(f, "run fix.lua --yes"), 1, "IN_DOUBT");
    assert_sql(f, "230", "SELECT id FROM journal");
    assert_sql(f, "IN_DOUBT", "SELECT status FROM %s WHERE id = 230", plan_stage_table(f, "fix"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_POSTGRESQL(bad_keys_share_their_commits),
        ON_EVERY_ENGINE(batches_that_run_out_of_time_lose_no_key),
        ON_EVERY_ENGINE(a_guard_and_a_constraint_each_fail_their_own_keys),
        ON_SQLITE(an_error_that_ends_the_transaction_loses_no_key),
        ON_MARIADB_ONLY(a_late_write_that_cannot_roll_back_puts_keys_in_doubt),
    };
    return RUN_TESTS(tests);
}
