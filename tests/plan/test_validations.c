#include "odbc/bind.h"
#include "plan/plans.h"
#include "plan/script.h"
#include "support/tables.h"

static Rows *query_fixture(void *context, const ValidationQuery *query, Error **error)
{
    Fixture *f = context;
    if (g_strcmp0(query->link, "down") == 0) {
        error_set(error, ERROR_CONNECTION, "the link is down");
        return nullptr;
    }
    g_autoptr(GString) sql = g_string_new(query->sql);
    for (size_t i = 0; i < query->argument_count; i++)
        g_string_replace(sql, "?", bind_value(f->arena, &query->arguments[i]), 1);
    return db_query(f->db, sql->str, error);
}

static ValidationHost new_host(Fixture *f)
{
    GHashTable *remembered = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return (ValidationHost){.total = 10,
                            .completed = 7,
                            .stage_table = "stage",
                            .context = f,
                            .query = query_fixture,
                            .remembered = arena_keep(f->arena, remembered, (GDestroyNotify)g_hash_table_unref)};
}

/* A line for each test: "name: ok", or "name: " and the message. */
static const char *validate(Fixture *f, const Plan *plan, Phase phase, const ValidationHost *host)
{
    g_autoptr(Error) error = nullptr;
    const GPtrArray *results = script_validate(restored(f, plan, nullptr), phase, host, f->arena, &error);
    assert_ok(results != nullptr, &error);
    GPtrArray *lines = arena_list(f->arena);
    FOR_EACH (const ValidationResult, result, results)
        arena_add(f->arena, lines, "%s: %s", result->name, result->passed ? "ok" : result->message);
    return arena_join(f->arena, lines, "\n");
}

static const Plan *plan_with(Fixture *f, const char *validation)
{
    save(f, "plans/v.lua", validation);
    return plan_of(f, UPDATE "params = { fee = '5.00' }, pre = 'v.lua', post = 'v.lua'");
}

static const char *run_file(Fixture *f, const char *validation)
{
    const ValidationHost host = new_host(f);
    return validate(f, plan_with(f, validation), PHASE_PRE, &host);
}

static const char *run_body(Fixture *f, const char *body)
{
    return run_file(f, arena_printf(f->arena, "local checks = require 'checks' it('t', function() %s end)", body));
}

static void fails_what_checks_nothing(Fixture *f)
{
    assert_string_equal(run_file(f, "describe('a', function() describe('b', function()\n"
                                    "it('c', function() print('hidden') assert(true) end)\n"
                                    "it('d', function() print('shown') error('no') end) end) end)\n"
                                    "it('e', function() end) error('late')"),
                        "a b c: ok\na b d: v.lua:3: no\nprinted: shown\n"
                        "e: the test has no assertion, so it checks nothing\nv.lua: v.lua:4: late");
    assert_contains(run_file(f, "assert(true) describe('a', function() end)"), "v.lua: the file has no test");
    assert_string_equal(run_file(f, "describe('a', function() error('no') end)"), "a: v.lua:1: no");
    assert_contains(run_body(f, "it('inner', function() assert(true) end)"), "cannot hold another");
}

static void runs_inline_functions(Fixture *f)
{
    const ValidationHost host = new_host(f);
    save(f, "plans/one.sql", "SELECT 1");
    const Plan *plan = plan_of(f, UPDATE "params = { n = 1 }, post = function() return true end, pre = {"
                                         "function() assert.equal(params.n, db.value(sql_file 'one.sql')) end,"
                                         "function() it('named', function() assert.equal('pre', run.phase) end) end,"
                                         "function() assert.equal(8, run.completed) end }");
    assert_string_equal(validate(f, plan, PHASE_PRE, &host),
                        "pre[1]: ok\nnamed: ok\npre[3]: fix.lua:1: expected 8, got 7");
    assert_contains(validate(f, plan, PHASE_POST, &host), "post: the function has no assertion");
}

static void asserts_by_value(Fixture *f)
{
    static const char *const cases[][2] = {
        {"assert.equal(decimal('1250.00'), 1250.0000000000002) assert.equal(35, decimal(params.fee) * run.completed)"
         "assert.equal(params.fee, 5) assert.equal(db.null, db.null) assert.are.equal('a', 'a')",
         "t: ok"},
        {"assert.same({ 1, { a = decimal(2) } }, { 1.0, { a = 2 } }) assert.near(10, decimal('10.4'), 0.5)"
         "assert.between(1, 3, decimal(3)) assert.between('2026-01-01', '2026-12-31', '2026-03-04')"
         "assert.is_true(true) assert.is_false(false) assert.is_nil(nil) assert.no_rows({})",
         "t: ok"},
        {"assert.equal(decimal('1250.00'), 1250.01, 'sum')", "t: v.lua:1: sum: expected 1250.00, got 1250.01"},
        {"assert.equal(decimal('3.00'), 2.9999999999999845)", "t: ok"},
        {"assert.equal(decimal('1000000000.00'), 1000000000.01)", "got 1000000000.01"},
        {"assert.equal(decimal('0.000001'), 0.000002)", "expected 0.000001"},
        {"assert.equal(9007199254740993, 9007199254740992)", "expected 9007199254740993"},
        {"assert.equal('007', 7)", "expected \"007\", got 7"},
        {"assert.equal('1.0', '1')", "expected"},
        {"assert.equal(0, db.null)", "got db.null"},
        {"assert.equal(nil)", "takes 2 values"},
        {"assert.equal({}, {})", "assert.same"},
        {"assert.same({ { a = 1 } }, { { a = 2 } })", "expected 1, got 2 at [1].a"},
        {"assert.same({}, { b = { 1, c = 'x' } })", "expected nil, got { 1, c = \"x\" } at b"},
        {"assert.near(10, 10.6, 0.5)", "expected 10 give or take 0.5, got 10.6"},
        {"assert.between(1, 3, 4)", "expected between 1 and 3, got 4"},
        {"assert.between(1, 3, db.null)", "got db.null"},
        {"assert.is_true(0)", "expected true, got 0"},
        {"assert.is_nil(false)", "expected nil, got false"},
        {"assert(db.null)", "assertion failed: got db.null"},
        {"assert(false, 'why\\27')", "t: v.lua:1: why\\x1b"},
        {"assert.equals(1, 1)", "did you mean \"equal\"?"},
        {"assert(run.complete)", "did you mean \"completed\"?"},
        {"assert(sql_file('a' .. '.sql'))", "was not stored with the plan"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_contains(run_body(f, cases[i][0]), cases[i][1]);
}

static void queries_the_database(Fixture *f)
{
    make_counters(f, "t", 12);
    assert_string_equal(
        run_body(f, "assert(db.value('SELECT SUM(id) FROM t') == 78)"
                    "assert.is_nil(db.value('SELECT id FROM t WHERE id = ?', 99))"
                    "assert.is_nil(db.row('SELECT id FROM t WHERE id < 0'))"
                    "assert.equal(db.null, db.link('r').value('SELECT MAX(id) FROM t WHERE id < 0'))"
                    "assert.same({ { id = 1 }, { id = 2 } }, db.rows('SELECT id FROM t WHERE id < 3 ORDER BY id'))"
                    "assert.no_rows('SELECT id FROM t WHERE n <> ?', 0)"),
        "t: ok");
    assert_string_equal(run_body(f, "assert.no_rows('SELECT id * 50 AS id, n FROM t WHERE id < 3 ORDER BY 1')"),
                        "t: v.lua:1: expected no rows, got 2 rows:\n  id   n\n  50   0\n  100  0");
    assert_contains(run_body(f, "assert.no_rows('SELECT id FROM t')"), "more than 10 rows");
    assert_contains(run_body(f, "assert(db.value('SELECT id FROM t'))"), "more than one row");
    assert_contains(run_body(f, "assert(db.row('SELECT id FROM t'))"), "more than one row");
    assert_contains(run_body(f, "assert(db.value('SELECT 1, 2'))"), "2 columns");
    assert_contains(run_body(f, "assert(db.row('SELECT 1 AS a, 2 AS a'))"), "two columns named \"a\"");
    assert_contains(run_body(f, "assert(db.row('SELECT 1 AS total').totl)"), "did you mean \"total\"?");
    assert_contains(run_body(f, "assert(db.value('SELECT ?', nil))"), "parameter 1 is nil");
    assert_contains(run_body(f, "assert(db.value('SELECT 1 FROM nowhere'))"), "nowhere");
}

static void stops_when_the_host_cannot_go_on(Fixture *f)
{
    g_autoptr(Error) error = nullptr;
    const ValidationHost host = new_host(f);
    const Plan *plan = plan_with(f, "it('t', function() pcall(db.link('down').value, 'SELECT 1') assert(true) end)");
    assert_null(script_validate(plan, PHASE_PRE, &host, f->arena, &error));
    assert_true(error_is(error, ERROR_CONNECTION));
}

static void reports_an_abort_once(Fixture *f)
{
    const char *verdict =
        run_file(f, "describe('a', function() it('b', function() pcall(sql_file, 'x' .. '.sql') end) end)"
                    "it('c', function() assert(true) end)");
    assert_contains(verdict, "a b: v.lua:1: x.sql was not stored");
    assert_lacks(verdict, "\n");
}

static void remembers_exactly(Fixture *f)
{
    const ValidationHost host = new_host(f);
    const Plan *plan = plan_with(
        f, "local v = { math.mininteger, 2.0, 0.1 + 0.2, decimal('1.50'), 'a\\0\\255', 'ü', false, db.null, 1 / 0,"
           "  { [5] = { x = {} }, ['5'] = '' } }\n"
           "it('t', function() if run.phase == 'pre' then remember('v', v) end local r = recall('v') assert.same(v, r)"
           "  for i = 1, 9 do assert(tostring(v[i]) == tostring(r[i]) and type(v[i]) == type(r[i])) end"
           "  assert(r[3] == v[3]) end)");
    assert_string_equal(validate(f, plan, PHASE_PRE, &host), "t: ok");
    assert_true(g_str_is_ascii(g_hash_table_lookup(host.remembered, "v")));
    assert_string_equal(validate(f, plan, PHASE_POST, &host), "t: ok");
    assert_contains(run_body(f, "remember('total', 1) recall('totl')"), "did you mean \"total\"?");
    assert_contains(run_body(f, "remember('a', nil)"), "cannot remember nil");
    assert_contains(run_body(f, "local t = {} t[1] = t remember('a', t)"), "holds itself");
    assert_contains(run_body(f, "remember('a', ('x'):rep(3000000))"), "2 MB");
}

static void has_a_library_of_checks(Fixture *f)
{
    make_counters(f, "parent", 3);
    sql(f, "CREATE TABLE child (id INTEGER, parent_id INTEGER, amount NUMERIC(10, 2))");
    sql(f, "INSERT INTO child VALUES (1, 1, 0.10), (2, 1, 0.20), (3, NULL, 1.00), (4, NULL, 0), (5, 9, NULL)");
    assert_string_equal(run_body(f, "checks.no_orphans('child', 'parent_id', 'parent', 'id', 'id < 5')"
                                    "checks.unique('child', { 'id', 'parent_id' })"
                                    "checks.unique('child', 'parent_id', 'id > 1') checks.not_null('child', 'id')"),
                        "t: ok");
    assert_string_equal(run_body(f, "checks.no_orphans('child', 'parent_id', 'parent', 'id')"),
                        "t: v.lua:1: expected no rows, got 1 row:\n  parent_id\n  9");
    assert_contains(run_body(f, "checks.unique('child', 'parent_id')"), "parent_id  copies\n  1          2");
    assert_contains(run_body(f, "checks.not_null('child', { 'parent_id', 'amount' })"), "got 3 rows");

    const ValidationHost host = new_host(f);
    const Plan *plan = plan_with(f, "local checks = require 'checks'\n"
                                    "it('count', function() checks.count_unchanged('child') end)\n"
                                    "it('sum', function() checks.sum_unchanged('child', 'amount', 'id < 4') end)");
    assert_contains(validate(f, plan, PHASE_POST, &host), "make the same check in pre");
    assert_string_equal(validate(f, plan, PHASE_PRE, &host), "count: ok\nsum: ok");
    sql(f, "UPDATE child SET amount = CASE id WHEN 1 THEN 0.70 WHEN 2 THEN 0.10 ELSE 0.50 END");
    assert_string_equal(validate(f, plan, PHASE_POST, &host), "count: ok\nsum: ok");
    sql(f, "DELETE FROM child WHERE id = 1");
    const char *verdict = validate(f, plan, PHASE_POST, &host);
    assert_contains(verdict, "count: v.lua:2: the count of child changed: expected 5, got 4");
    assert_contains(verdict, "the sum of amount of child where id < 4 changed: expected 1.3");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_SQLITE(fails_what_checks_nothing),
        ON_SQLITE(runs_inline_functions),
        ON_SQLITE(asserts_by_value),
        ON_EVERY_ENGINE(queries_the_database),
        ON_SQLITE(stops_when_the_host_cannot_go_on),
        ON_SQLITE(reports_an_abort_once),
        ON_SQLITE(remembers_exactly),
        ON_EVERY_ENGINE(has_a_library_of_checks),
    };
    return RUN_TESTS(tests);
}
