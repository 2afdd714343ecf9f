/* `expect`, `pre` and `post` as a run meets them, and the `validate` command. */
#include "support/support.h"

#define NOT_BLOCKED "it('is not blocked', function() assert.no_rows('SELECT reason FROM blocker') end)"

static void make_blocker(Fixture *f)
{
    make_counters(f, "counter", 10);
    sql(f, "CREATE TABLE blocker (reason VARCHAR(40))");
    sql(f, "INSERT INTO blocker VALUES ('month-end close')");
    write_file(f, "check.lua", NOT_BLOCKED);
}

static const char *all_output(Fixture *f, Program *program)
{
    return arena_printf(f->arena, "%s%s", program_out(program), program_err(program));
}

static void expect_bounds_the_staged_keys(Fixture *f)
{
    make_counters(f, "counter", 10);
    write_plan(f, COUNT_UP "name = 'few', expect = { min = 11 }");
    assert_contains(all_output(f, run_plan(f, 3)), "min");
    write_plan(f, COUNT_UP "name = 'many', expect = { max = 9 }");
    assert_contains(all_output(f, run_plan(f, 3)), "max");
    run_plan(f, 3);
    batchfix(f, 2, "retry many --yes");
    assert_counted(f, "1 = 0");
    write_plan(f, COUNT_UP "expect = { min = 10, max = 10 }");
    run_plan(f, 0);
    assert_counted(f, "1 = 1");
}

static void too_many_skipped_keys_fail_the_run(Fixture *f)
{
    make_counters(f, "counter", 10);
    const char *fields = COUNT_UP "from = { query = 'SELECT id FROM counter' }";
    write_plan(f, "%s, name = 'all_skipped', where = 'n = 9'", fields);
    run_plan(f, 3);
    write_plan(f, "%s, where = 'id > 2', expect = { max_skipped = 1 }", fields);
    assert_contains(all_output(f, run_plan(f, 3)), "max_skipped");
    assert_counted(f, "id > 2");
    write_plan(f, "%s, name = 'allowed', where = 'id > 2', expect = { max_skipped = 2 }", fields);
    run_plan(f, 0);
}

static void pre_must_pass_once_before_any_change(Fixture *f)
{
    make_blocker(f);
    write_plan(f, COUNT_UP "pre = 'check.lua'");
    const char *output = all_output(f, run_plan(f, 3));
    assert_contains(output, "is not blocked");
    assert_contains(output, "month-end close");
    run_plan(f, 3);
    assert_counted(f, "1 = 0");
    assert_status(f, "fix", "pre=failed post=null pending=10");

    sql(f, "DELETE FROM blocker");
    batchfix(f, 5, "run fix.lua --yes --limit 2");
    sql(f, "INSERT INTO blocker VALUES ('again')");
    run_plan(f, 0);
    assert_counted(f, "1 = 1");
    assert_status(f, "fix", "pre=passed");
}

static void the_latest_post_is_the_verdict(Fixture *f)
{
    make_blocker(f);
    write_plan(f, COUNT_UP "post = 'check.lua'");
    batchfix(f, 5, "run fix.lua --yes --limit 2");
    assert_status(f, "fix", "post=null");
    assert_contains(all_output(f, run_plan(f, 3)), "month-end close");
    assert_status(f, "fix", "completed=10 post=failed");
    run_plan(f, 3);

    sql(f, "DELETE FROM blocker");
    batchfix(f, 0, "validate fix --post");
    assert_status(f, "fix", "post=passed");
    run_plan(f, 0);
    assert_counted(f, "1 = 1");
}

static void failed_keys_outrank_a_failed_post(Fixture *f)
{
    make_capped_counters(f, 10, "id = 4");
    write_plan(
        f, COUNT_UP
        "post = function() it('none is left', function() assert.no_rows('SELECT id FROM counter WHERE n = 0') end) end");
    run_plan(f, 4);
    assert_status(f, "fix", "post=failed");
    sql(f, "UPDATE counter SET cap = 9");
    batchfix(f, 0, "retry fix --yes");
    assert_status(f, "fix", "post=passed");
}

static void post_sees_the_run_its_images_and_what_pre_remembered(Fixture *f)
{
    sql(f, "CREATE TABLE account (id BIGINT PRIMARY KEY, balance NUMERIC(12, 2))");
    sql(f, "INSERT INTO account SELECT i, i FROM %s", series(f, 40));
    write_file(f, "pre.lua",
               "it('notes the sum', function()\n"
               "  remember('sum', db.value 'SELECT SUM(balance) FROM account')\n"
               "  assert.equal(30, run.total)\n"
               "end)");
    write_file(
        f, "post.lua",
        "describe('the run', function()\n"
        "  it('counts', function() assert.same({ 30, 30, 0, 0 }, { run.total, run.completed, run.skipped, run.failed }) end)\n"
        "  it('stages', function() assert.equal(30, db.value('SELECT COUNT(*) FROM ' .. run.stage_table)) end)\n"
        "  it('recalls', function() assert.equal(recall('sum') + decimal('7.5'), db.value 'SELECT SUM(balance) FROM account') end)\n"
        "  it('has images', function()\n"
        "    assert.equal(decimal(params.fee) * run.completed,\n"
        "      db.value 'SELECT SUM(a.balance - b.balance) FROM :after(account) a JOIN :before(account) b USING (id)')\n"
        "  end)\n"
        "end)");
    write_plan(
        f, "table = 'account', where = 'id > 10', params = { fee = '0.25' }, update = { balance = 'balance + :fee' },"
           " pre = 'pre.lua', post = { 'post.lua' }");
    batchfix(f, 5, "run fix.lua --yes --limit 3");
    batchfix(f, 0, "run fix --yes");
    assert_status(f, "fix", "pre=passed post=passed");
}

static void deleted_rows_have_before_images(Fixture *f)
{
    make_counters(f, "counter", 10);
    write_plan(f, "table = 'counter', where = 'id > 7', delete = true, post = function() it('images', function()"
                  " assert.equal(27, db.value 'SELECT SUM(id + n) FROM :before(counter)')"
                  " assert.no_rows('SELECT id FROM :after(counter)') end) end");
    run_plan(f, 0);
    assert_status(f, "fix", "post=passed");
}

static void values_reach_lua_exactly(Fixture *f)
{
    sql(f, "CREATE TABLE counter (id BIGINT PRIMARY KEY, n INTEGER, price NUMERIC(12, 2), note VARCHAR(9))");
    sql(f, "INSERT INTO counter VALUES (9007199254740993, 0, 0.10, NULL)");
    write_file(f, "check.lua",
               "it('reads', function()\n"
               "  local row = db.row('SELECT * FROM counter WHERE id = ?', 9007199254740993)\n"
               "  assert.is_true(row.id == 9007199254740993 and row.note == db.null)\n"
               "  assert.equal(decimal('0.30'), decimal(row.price) * 3)\n"
               "  assert.equal(0, #db.rows('SELECT id FROM counter WHERE note = ?', \"x' OR '1' = '1\"))\n"
               "  assert.equal(1, db.link('same').value('SELECT COUNT(*) FROM counter'))\n"
               "end)");
    write_plan(f, COUNT_UP "pre = 'check.lua'");
    batchfix(f, 0, "run fix.lua --yes --link 'same=%s'", f->url);
    assert_status(f, "fix", "pre=passed");
}

static void assert_pre_fails(Fixture *f, const char *lua)
{
    write_file(f, "check.lua", "%s", lua);
    write_plan(f, COUNT_UP "name = 'fix_%u', pre = 'check.lua'", g_str_hash(lua));
    run_plan(f, 3);
    assert_counted(f, "1 = 0");
}

static void a_validation_that_proves_nothing_fails(Fixture *f)
{
    make_counters(f, "counter", 3);
    assert_pre_fails(f, "-- no test");
    assert_pre_fails(f, "it('asserts nothing', function() end)");
    assert_pre_fails(f, "it('raises', function() assert.is_true(true) error('boom') end)");
    assert_pre_fails(f, "it('recalls', function() assert.is_nil(recall('never')) end)");
    assert_pre_fails(f, "it('has bad SQL', function() assert.no_rows('SELECT nothing FROM nowhere') end)");
}

static void a_validation_cannot_write(Fixture *f)
{
    make_counters(f, "counter", 3);
    assert_pre_fails(f, "it('writes', function() db.rows('UPDATE counter SET n = 5') assert.is_true(true) end)");
    assert_pre_fails(f, "it('creates', function() db.rows('CREATE TABLE made (id INTEGER)') assert.is_true(true) end)");
    assert_int_equal(count_tables(f, "made"), 0);
    if (f->product == DB_SQLITE)
        return;
    sql(f, "CREATE FUNCTION bump() RETURNS INTEGER %s",
        per_engine(f, nullptr, "LANGUAGE sql AS $$ UPDATE counter SET n = 5; SELECT 1 $$",
                   "DETERMINISTIC BEGIN UPDATE counter SET n = 5; RETURN 1; END"));
    assert_pre_fails(f, "it('calls', function() assert.equal(1, db.value 'SELECT bump()') end)");
}

static void a_validation_cannot_reach_the_operating_system(Fixture *f)
{
    make_counters(f, "counter", 3);
    assert_pre_fails(f, "it('opens', function() io.open('made', 'w'):close() assert.is_true(true) end)");
    assert_pre_fails(f, "it('runs', function() os.execute('touch made') assert.is_true(true) end)");
    assert_pre_fails(f, "it('copies', function() db.rows([[VACUUM INTO 'made']]) assert.is_true(true) end)");
    assert_false(g_file_test(fixture_path(f, "made"), G_FILE_TEST_EXISTS));
}

static void validate_runs_alone_and_speaks_tap_and_junit(Fixture *f)
{
    make_blocker(f);
    write_plan(f, COUNT_UP "pre = 'check.lua'");
    batchfix(f, 0, "stage fix.lua --yes");
    const char *tap = program_out(batchfix(f, 3, "validate fix --pre --format tap"));
    assert_contains(tap, "1..1");
    assert_contains(tap, "not ok 1");
    const char *junit = program_out(batchfix(f, 3, "validate fix --pre --format junit"));
    assert_contains(junit, "<testcase");
    assert_contains(junit, "<failure");
    sql(f, "DELETE FROM blocker");
    assert_lacks(program_out(batchfix(f, 0, "validate fix.lua --pre --format tap")), "not ok");
    assert_counted(f, "1 = 0");
}

/* Joined row against row, these would outlast the watchdog. */
static void the_images_of_a_large_run_can_be_joined(Fixture *f)
{
    make_counters(f, "counter", 60000);
    write_plan(f, COUNT_UP "post = function() assert.equal(60000, db.value [[SELECT SUM(a.n - b.n)"
                           " FROM :after(counter) a JOIN :before(counter) b USING (id)]]) end");
    run_plan(f, 0);
    assert_status(f, "fix", "post=passed");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EVERY_ENGINE(the_images_of_a_large_run_can_be_joined),
        ON_EVERY_ENGINE(expect_bounds_the_staged_keys),
        ON_EVERY_ENGINE(too_many_skipped_keys_fail_the_run),
        ON_EVERY_ENGINE(pre_must_pass_once_before_any_change),
        ON_EVERY_ENGINE(the_latest_post_is_the_verdict),
        ON_EVERY_ENGINE(failed_keys_outrank_a_failed_post),
        ON_EVERY_ENGINE(post_sees_the_run_its_images_and_what_pre_remembered),
        ON_EVERY_ENGINE(deleted_rows_have_before_images),
        ON_EVERY_ENGINE(values_reach_lua_exactly),
        ON_SQLITE(a_validation_that_proves_nothing_fails),
        ON_EVERY_ENGINE(a_validation_cannot_write),
        ON_SQLITE(a_validation_cannot_reach_the_operating_system),
        ON_EVERY_ENGINE(validate_runs_alone_and_speaks_tap_and_junit),
    };
    return RUN_TESTS(tests);
}
