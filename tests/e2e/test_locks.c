/* A row that someone else has locked holds back only itself, and SQL that cannot be rolled back is never repeated. */
#include "support/live.h"

#define EACH "table = 'counter', where = '1 = 1', capture = { { table = 'counter' } }, "

/* All but one key are done while its lock lasts, the application can write their rows, and the last one follows. */
static void outlast_lock(Fixture *f, Db *holder, const char *command, const char *progress, int64_t all_but_one)
{
    Program *program = batchfix_start(f, "%s --yes", command);
    WAIT_UNTIL(!program_running(program) || sql_int(f, "%s", progress) == all_but_one);
    await_waiting(f, "lock");
    sql(f, "UPDATE counter SET n = n WHERE id IN (49, 51)");
    sql_on(holder, "ROLLBACK");
    assert_exit(program, 0);
    assert_counters_agree(f, "fix");
}

static void fix_and_back_out_past_a_lock(Fixture *f, const char *fields)
{
    make_counters(f, "counter", 200);
    write_plan(f, "%s", fields);
    outlast_lock(f, hold_rows(f, "counter", "id = 50"), "run fix.lua", "SELECT SUM(n) FROM counter", 199);
    assert_all_fixed_once(f);
    outlast_lock(f, hold_rows(f, "counter", "id = 50"), "backout fix", "SELECT SUM(n) FROM counter", 1);
    assert_int_equal(count_fixed(f), 0);
}

static void a_locked_row_in_an_update(Fixture *f)
{
    fix_and_back_out_past_a_lock(f, COUNT_UP);
}

static void a_locked_row_that_only_the_plans_sql_knows(Fixture *f)
{
    fix_and_back_out_past_a_lock(f, "from = { query = 'SELECT id FROM counter' }, key = 'id', "
                                    "each = 'UPDATE counter SET n = n + 1 WHERE id = :id', "
                                    "backout = 'UPDATE counter SET n = n - 1 WHERE id = :id'");
}

static void a_locked_child_in_a_cascade(Fixture *f)
{
    make_counters(f, "counter", 200);
    sql(f, "CREATE TABLE child (id BIGINT PRIMARY KEY, parent BIGINT NOT NULL, n INTEGER, "
           "FOREIGN KEY (parent) REFERENCES counter (id) ON DELETE CASCADE)");
    sql(f, "INSERT INTO child SELECT id, id, 0 FROM counter");
    write_plan(f, "table = 'counter', where = '1 = 1', delete = true");
    outlast_lock(f, hold_rows(f, "child", "id = 50"), "run fix.lua", "SELECT COUNT(*) FROM counter", 1);
    assert_sql(f, "0", "SELECT COUNT(*) FROM child");
    batchfix(f, 0, "backout fix --yes");
    assert_sql(f, "200", "SELECT COUNT(*) FROM child");
}

static void a_row_that_stays_locked_fails_alone(Fixture *f)
{
    make_counters(f, "counter", 200);
    write_plan(f, COUNT_UP);
    Db *holder = hold_rows(f, "counter", "id = 50");
    batchfix(f, 4, "run fix.lua --yes --lock-wait 1s");
    assert_counted(f, "id <> 50");
    assert_contains(sql_text(f, "SELECT error FROM %s WHERE id = 50", plan_stage_table(f, "fix")), "locked");
    sql_on(holder, "ROLLBACK");
    batchfix(f, 0, "retry fix --yes");
    assert_all_fixed_once(f);

    holder = hold_rows(f, "counter", "id = 50");
    batchfix(f, 4, "backout fix --yes --lock-wait 1s");
    assert_counted(f, "id = 50");
    sql_on(holder, "ROLLBACK");
    batchfix(f, 0, "backout fix --yes");
    assert_int_equal(count_fixed(f), 0);
}

static void a_locked_database_is_waited_for(Fixture *f)
{
    make_counters(f, "counter", 200);
    write_plan(f, COUNT_UP);
    Program *run = start_fixing(f, "--rate 200");
    Db *holder = fixture_connect(f);
    WAIT_UNTIL(db_exec(holder, "BEGIN IMMEDIATE", nullptr, nullptr));
    assert_standing_still(f);
    sql_on(holder, "ROLLBACK");
    assert_exit(run, 0);
    assert_all_fixed_once(f);
}

static void a_commit_in_a_procedure_is_refused(Fixture *f)
{
    make_counters(f, "counter", 20);
    make_procedure(f, "bump", "UPDATE counter SET n = n + 1 WHERE id = k; COMMIT;");
    write_plan(f, EACH "each = 'CALL bump(:id)'");
    run_plan(f, 1);
    assert_int_equal(count_fixed(f), 0);
    assert_status(f, "fix", "pending=20 in_doubt=0");
}

static void myisam_behind_triggers_and_procedures_is_refused(Fixture *f)
{
    make_counters(f, "counter", 20);
    sql(f, "CREATE TABLE journal (id BIGINT) ENGINE = MyISAM");
    make_procedure(f, "note", "INSERT INTO `journal` VALUES (k);");
    sql(f, "CREATE TRIGGER gone AFTER DELETE ON counter FOR EACH ROW CALL note(OLD.id)");
    assert_plan_refused(f, EACH "name = 'calls', each = 'CALL note(:id)'",
                        "procedure \"note\" writes table \"journal\"");
    assert_plan_refused(f, "name = 'deletes', table = 'counter', where = '1 = 1', delete = true", "cannot roll back");
    assert_error(batchfix_start(f, "check fix.lua"), 2, "cannot roll back");
    assert_sql(f, "0", "SELECT COUNT(*) FROM journal");
    write_plan(f, COUNT_UP);
    run_plan(f, 0);
}

static void myisam_that_is_out_of_sight_puts_keys_in_doubt(Fixture *f)
{
    make_capped_counters(f, 20, "id = 10");
    sql(f, "CREATE TABLE journal (id BIGINT) ENGINE = MyISAM");
    sql(f, "CREATE VIEW disguise AS SELECT id FROM journal");
    make_procedure(f, "bump", "INSERT INTO disguise VALUES (k); UPDATE counter SET n = n + 1 WHERE id = k;");
    write_plan(f, EACH "each = 'CALL bump(:id)', partitions = 1");
    assert_error(batchfix_start(f, "run fix.lua --yes"), 1, "IN_DOUBT");
    run_plan(f, 1);
    assert_sql(f, "10|10", "SELECT COUNT(*), COUNT(DISTINCT id) FROM journal");
    const int64_t doubted = json_int_at(plan_status(f, "fix"), "in_doubt");

    batchfix(f, 0, "mark fix --status in_doubt --as completed --reason 'fixed by hand' --yes");
    run_plan(f, 0);
    for (int attempt = 0; attempt < 2; attempt++) {
        batchfix(f, 4, "backout fix --yes");
        assert_status(f, "fix", arena_printf(f->arena, "conflict=%d reverted=%d", (int)doubted, 20 - (int)doubted));
    }
    assert_counters_agree(f, "fix");
}

static void a_locked_table_is_a_wait_and_no_stall(Fixture *f)
{
    make_counters(f, "counter", 5000);
    write_plan(f, COUNT_UP "partitions = 1");
    Program *run = start_fixing(f, "--rate 20");
    Db *holder = fixture_connect(f);
    sql_on(holder, "%s", per_engine(f, nullptr, "BEGIN; LOCK TABLE counter", "LOCK TABLES counter WRITE"));
    await_waiting(f, "another transaction has locked");
    sql_on(holder, "%s", per_engine(f, nullptr, "ROLLBACK", "UNLOCK TABLES"));
    batchfix(f, 0, "tune fix --rate 0");
    assert_exit(run, 0);
    assert_all_fixed_once(f);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_SERVERS(a_locked_row_in_an_update),
        ON_SERVERS(a_locked_row_that_only_the_plans_sql_knows),
        ON_SERVERS(a_locked_child_in_a_cascade),
        ON_SERVERS(a_row_that_stays_locked_fails_alone),
        ON_SQLITE(a_locked_database_is_waited_for),
        ON_SERVERS(a_commit_in_a_procedure_is_refused),
        ON_MARIADB(myisam_behind_triggers_and_procedures_is_refused),
        ON_MARIADB_ONLY(myisam_that_is_out_of_sight_puts_keys_in_doubt),
        ON_SERVERS(a_locked_table_is_a_wait_and_no_stall),
    };
    return RUN_TESTS(tests);
}
