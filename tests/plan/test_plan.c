#include "plan/plans.h"

#define QUERY "table = 't', from = { query = 'q' }, "
#define FILE_WITH(options) "table = 't', insert = true, from = { file = 'a.csv', " options " }"
#define ITEM(Type, list, index) ((const Type *)(list)->pdata[index])

static void has_defaults(Fixture *f)
{
    const Plan *plan = plan_of(f, UPDATE);
    assert_string_equal(plan->name, "fix");
    assert_true(plan->source.kind == SOURCE_WHERE && plan->action.kind == ACTION_UPDATE);
    assert_true(plan->threads == 2 && plan->batch_ms == 20 && plan->rate == 0 && !plan->window && !plan->repeatable);
    assert_true(plan->partitions == PLAN_UNSET && plan->batch_rows == PLAN_UNSET && plan->expect.min == PLAN_UNSET);
    assert_true(plan->backout == BACKOUT_AUTOMATIC && plan->key->len == 0 && plan->source.files->len == 0);
    assert_int_equal(plan_of(f, QUERY)->action.kind, ACTION_NONE);
}

static void reads_a_query_and_its_pace(Fixture *f)
{
    const Plan *plan = plan_of(
        f, "name = 'März 1', ticket = 1042, key = { 'a', 'b' }, repeatable = true, session = 'SET x', guard = 'g',"
           "from = { query = 'q', link = 'replica', types = { n = 'int' }, since = { column = 'c', overlap = '5m' } },"
           "each = { 'one', 'two' }, capture = { { table = 't', on = 'o', columns = 'c' }, 'u' }, backout = 'undo',"
           "number = { doc = 'memo' }, partition_by = 'a', order_by = { 'b', 'c' }, partitions = 4, rate = 0.5,"
           "expect = { min = 0, max = 1e6 }, throttle = { { query = 'p', max = 1.5 }, { replica_lag = 2 } },"
           "window = { from = '22:00', to = '5:30', zone = 'UTC', days = { 'mon', 'Sunday' } }");
    assert_string_equal(plan->ticket, "1042");
    assert_string_equal(arena_join(f->arena, plan->action.statements, "|"), "one|two");
    assert_string_equal(plan->source.link, "replica");
    assert_string_equal(ITEM(PlanPair, plan->source.types, 0)->text, "int");
    assert_string_equal(ITEM(PlanPair, plan->numbers, 0)->text, "memo");
    assert_string_equal(ITEM(PlanCapture, plan->captures, 0)->columns->pdata[0], "c");
    assert_string_equal(ITEM(PlanCapture, plan->captures, 1)->table, "u");
    assert_true(plan->source.since_overlap_seconds == 300 && plan->backout == BACKOUT_SQL && plan->rate == 0.5);
    assert_true(plan->expect.min == 0 && plan->expect.max == 1000000 && plan->order_by->len == 2);
    assert_true(ITEM(PlanProbe, plan->throttle, 0)->max == 1.5);
    assert_int_equal(ITEM(PlanProbe, plan->throttle, 1)->kind, PROBE_REPLICA_LAG);
    assert_true(plan->window->from_minute == 1320 && plan->window->to_minute == 330 && plan->window->days == 0x41);
}

static void reads_files_and_deletes(Fixture *f)
{
    const Plan *plan = plan_of(f, "table = 't', from = { file = { 'a.csv', '-' }, separator = '\\t', quote = false,"
                                  "  header = false, null = '', decimal = ',', columns = { 'id', false } },"
                                  "delete = { archive = 'old', children = { { table = 'line', archive = false,"
                                  "  children = { table = 'note', on = 'x', archive = 'old_note' } } } }");
    const TextFormat *format = &plan->source.format;
    assert_string_equal(plan->source.files->pdata[0], fixture_path(f, "plans/a.csv"));
    assert_string_equal(plan->source.files->pdata[1], "-");
    assert_true(format->separator == '\t' && format->no_quote && format->no_header && format->decimal == ',');
    assert_string_equal(ITEM(PlanPair, plan->source.columns, 1)->name, "2");
    assert_null(ITEM(PlanPair, plan->source.columns, 1)->text);
    const PlanDelete *line = plan->action.deletion.children->pdata[0];
    assert_null(line->archive);
    assert_string_equal(ITEM(PlanDelete, line->children, 0)->archive, "old_note");

    plan = plan_of(f, FILE_WITH("layout = { { 'a', 1, 5 }, { 'b', 6, 2 } }"));
    assert_int_equal(ITEM(FixedField, plan->source.format.layout, 1)->start, 6);
}

static void assert_parameter(const Plan *plan, guint index, ValueKind kind, const char *text)
{
    assert_int_equal(ITEM(PlanParameter, plan->parameters, index)->value.kind, kind);
    assert_string_equal(ITEM(PlanParameter, plan->parameters, index)->value.data, text);
}

static void keeps_numbers_exact(Fixture *f)
{
    const char *source = "return { " UPDATE "params = { d = '5', c = true, b = 7, a = 1.1 } }";
    const Plan *plan = plan_of_file(f, source, nullptr);
    assert_parameter(plan, 0, VALUE_DECIMAL, "1.1");
    assert_parameter(plan, 1, VALUE_INTEGER, "7");
    plan = plan_of_file(f, source, SETTINGS("a=2", "b=-8", "c=false", "d=x=007"));
    assert_parameter(plan, 0, VALUE_DECIMAL, "2.0");
    assert_parameter(plan, 1, VALUE_INTEGER, "-8");
    assert_parameter(plan, 2, VALUE_BOOLEAN, "0");
    assert_parameter(plan, 3, VALUE_TEXT, "x=007");
    assert_contains(refusal_of_file(f, source, SETTINGS("b=1; DROP")), "--set b takes a number");
    assert_contains(refusal_of_file(f, source, SETTINGS("c=maybe")), "true or false");
    assert_contains(refusal_of_file(f, source, SETTINGS("aa=1")), "no parameter \"aa\"\nDid you mean \"a\"?");
    assert_contains(refusal_of_file(f, source, SETTINGS("a")), "name=value");
    assert_contains(refusal_of_file(f, source, SETTINGS("a=1", "a=2")), "two values");

    plan = plan_of(f, "table = 't', where = 'w', update = { d = db.null, c = decimal('1.50'), b = 1e-7, a = -3 }");
    const char *const expected[] = {"-3", "0.0000001", "1.50", "NULL"};
    for (guint i = 0; i < G_N_ELEMENTS(expected); i++)
        assert_string_equal(ITEM(PlanPair, plan->action.assignments, i)->text, expected[i]);
}

static const char *const faults[][2] = {
    {UPDATE "wehre = 'x'", "fix.lua: unknown field \"wehre\"\nDid you mean \"where\"?"},
    {UPDATE "expect = { mx = 1 }", "unknown field \"expect.mx\"\nDid you mean \"max\"?"},
    {UPDATE "throttle = { { replica_lag = 1 }, { replica_lg = 1 } }", "\"throttle[2].replica_lg\""},
    {UPDATE "'stray'", "a value without a field's name: \"stray\""},
    {UPDATE "threads = '4'", "\"threads\" must be a whole number from 1 to 256, not \"4\""},
    {UPDATE "partitions = 0", "\"partitions\" must be"},
    {UPDATE "batch_ms = 1.5", "\"batch_ms\" must be"},
    {UPDATE "rate = 0", "more than 0"},
    {UPDATE "rate = 0/0", "\"rate\" must be"},
    {UPDATE "expect = { min = 2, max = 1 }", "greater than"},
    {UPDATE "expect = 5", "must be a table"},
    {UPDATE "key = { 'id', nil, 'b' }", "without gaps"},
    {UPDATE "key = { 'id', 'id' }", "twice"},
    {UPDATE "key = 'a'", "may not change the key"},
    {UPDATE "guard = ' '", "\"guard\" is empty"},
    {UPDATE "title = '\\xff'", "UTF-8"},
    {UPDATE "name = 'a\\nb'", "printable"},
    {UPDATE "name = ('x'):rep(101)", "1 to 100"},
    {UPDATE "delete = true", "one action"},
    {UPDATE "sets = 'a'", "only with an \"update\" function"},
    {UPDATE "capture = 't'", "only with \"each\""},
    {UPDATE "backout = 'x'", "only with \"each\""},
    {UPDATE "params = { Batch = 1 }", "reserved"},
    {UPDATE "params = { ['a b'] = 1 }", "as :name"},
    {UPDATE "params = { a = {} }", "a string, a number or a boolean"},
    {UPDATE "params = { a = 1/3 }", "not exact"},
    {UPDATE "params = { a = 1.00000000000000001 }", "not exact"},
    {UPDATE "params = { a = 10000000000000000001 }", "not exact"},
    {UPDATE "params = { n = 1 }, number = { N = 's' }", "two things"},
    {UPDATE "params = { id = 1 }, key = 'id'", "two things"},
    {UPDATE "window = { from = '22:00', to = '25:00' }", "time of day"},
    {UPDATE "window = { from = '22:00' }", "needs \"to\""},
    {UPDATE "window = { from = '1:00', to = '2:00', zone = 'Europe/Berln' }", "no time zone"},
    {UPDATE "window = { from = '1:00', to = '2:00', zone = 'Berlin' }", "no time zone"},
    {UPDATE "window = { from = '1:00', to = '2:00', days = 'weekend' }", "one of mon"},
    {UPDATE "throttle = { query = 'q' }", "needs \"max\""},
    {UPDATE "pre = 'missing.lua'", "pre: cannot read"},
    {UPDATE "post = true", "a file's path or a function"},
    {UPDATE "guard = sql_file('missing.sql')", "fix.lua:1: cannot read"},
    {UPDATE "guard = sql_file('fix.lua')", "*.sql"},
    {UPDATE "guard = wher", "fix.lua:1: \"wher\" is not defined"},
    {UPDATE "guard = tostring({})", "different each time"},
    {"table = 't', where = 'w'", "no action"},
    {"table = 't', delete = true", "where = \"1 = 1\""},
    {"where = 'w', delete = true", "needs \"table\""},
    {"table = 't', where = 'w', delete = false", "true or {"},
    {"table = 't', where = 'w', update = {}", "\"update\" must be"},
    {"table = 't', where = 'w', update = { 'a = 1' }", "\"update\" must be"},
    {"table = 't', where = 'w', update = true", "needs \"from\""},
    {"table = 't', where = 'w', update = function() end", "needs \"sets\""},
    {"table = 't', where = 'w', each = 'x'", "way back"},
    {"table = 't', where = 'w', delete = { archive = 'a', children = { 'c' } }", "archive = false"},
    {"table = 't', where = 'w', delete = { archive = 't' }", "its own archive"},
    {"from = { query = 'q' }, batch = 'x', backout = false", "needs \"key\""},
    {QUERY "delete = true", "from a query needs \"where\""},
    {QUERY "insert = true, where = 'w'", "does not go with \"insert\""},
    {QUERY "insert = { truncate = true }", "backout = false"},
    {QUERY "sync = { delete = true }", "max_deleted"},
    {"table = 't', from = { query = 'q', since = { column = 'c' } }, sync = true", "repeatable"},
    {"table = 't', from = { file = 'a', max_bad_lines = 1 }, sync = { delete = true }, expect = { max_deleted = 1 }",
     "\"from.max_bad_lines\""},
    {"table = 't', from = {}, insert = true", "\"query\" or \"file\""},
    {FILE_WITH("query = 'q'"), "does not go with"},
    {FILE_WITH("seperator = ';'"), "Did you mean \"separator\"?"},
    {FILE_WITH("separator = '||'"), "one ASCII character"},
    {FILE_WITH("date_format = 'soon'"), "from.date_format"},
    {FILE_WITH("layout = { { 'a', 0, 1 } }"), "from.layout[1][2]"},
};

static void refuses_each_fault(Fixture *f)
{
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++)
        assert_contains(refusal_of_file(f, arena_printf(f->arena, "return { %s }", faults[i][0]), nullptr),
                        faults[i][1]);
}

static void refuses_what_is_no_plan(Fixture *f)
{
    assert_contains(refusal_of_file(f, "", nullptr), "must return a table");
    assert_contains(refusal_of_file(f, "return {\n a = 1\n b = 2 }", nullptr), "plans/fix.lua:3: '}' expected");
    assert_contains(refusal_of_file(f, "\n-- caf\xe9\nreturn {}", nullptr), "line 2 is not UTF-8");
    assert_contains(refusal_of_file(f, "local t = {} t.t = t return t", nullptr), "holds itself");
    assert_contains(refusal_of_file(f, "local t = {} for _ = 1, 50 do t = { t, t } end return t", nullptr),
                    "too large");
    assert_contains(refusal_of_file(f, arena_printf(f->arena, "%5000000s", ""), nullptr), "4 MB");
    assert_contains(refusal_of_file(f, "while true do end", nullptr), "loop without end");
    save(f, "plans/bad.lua", "it('x', function()");
    assert_contains(refusal_of_file(f, "return { " UPDATE "post = 'bad.lua' }", nullptr),
                    "post: bad.lua:1: 'end' expected");
    save(f, "plans/bad.lua", "it('x', function() assert.no_rows(sql_file 'gone.sql') end)");
    assert_contains(refusal_of_file(f, "return { " UPDATE "post = 'bad.lua' }", nullptr), "gone.sql");
}

/* Every field, with every kind of value, is taken or refused. */
static void survives_any_value_anywhere(Fixture *f)
{
    static const char *const places[] = {
        "name = @",
        "params = @",
        "params = { a = @ }",
        "key = @",
        "from = @",
        "number = @",
        "update = @",
        "update = { a = @ }",
        "delete = @",
        "delete = { children = @ }",
        "capture = @",
        "backout = @",
        "expect = @",
        "pre = @",
        "throttle = @",
        "window = @",
        "session = @",
        "each = @",
        "from = { file = 'a', layout = @ }",
        "from = { file = 'a', columns = @, quote = @ }",
        "from = { query = 'q', since = @, types = @ }",
    };
    static const char *const values[] = {
        "false",        "-1.5",           "''", "db.null", "print", "{}", "{ {} }", "{ [''] = 1 }", "{ 1, a = print }",
        "{ [{}] = 1 }", "{ { 1, 2, 3 } }"};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        for (size_t j = 0; j < G_N_ELEMENTS(values); j++) {
            g_autoptr(GString) source = g_string_new(arena_printf(f->arena, "return { table = 't', %s }", places[i]));
            g_string_replace(source, "@", values[j], 0);
            g_autoptr(Error) error = nullptr;
            g_autoptr(Plan) plan = plan_from_source("fix", source->str, &error);
            assert_true(plan ? !error : error_is(error, ERROR_REFUSED));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_SQLITE(has_defaults),
        ON_SQLITE(reads_a_query_and_its_pace),
        ON_SQLITE(reads_files_and_deletes),
        ON_SQLITE(keeps_numbers_exact),
        ON_SQLITE(refuses_each_fault),
        ON_SQLITE(refuses_what_is_no_plan),
        ON_SQLITE(survives_any_value_anywhere),
    };
    return RUN_TESTS(tests);
}
