#include "plan/plans.h"
#include "plan/script.h"

typedef struct {
    Value values[2];
    bool assigned[2], skipped;
    Error *error;
} Outcome;

static RowFunction *function_of(Fixture *f, const char *body)
{
    g_autoptr(Error) error = nullptr;
    const char *source = arena_printf(f->arena,
                                      "local own = { factor = 2.5 }\n"
                                      "return { table = 't', where = 'w', params = own, sets = { 'a', 'b' },\n"
                                      "update = function(row) %s end }",
                                      body);
    RowFunction *function =
        row_function_new(restored(f, plan_of_file(f, source, SETTINGS("factor=1.1")), nullptr), &error);
    assert_ok(function != nullptr, &error);
    return arena_keep(f->arena, function, (GDestroyNotify)row_function_free);
}

static Outcome call(Fixture *f, RowFunction *function, Value price)
{
    g_autoptr(Rows) rows = rows_new();
    Outcome outcome = {};
    rows_add_column(rows, "price");
    rows_add_value(rows, price);
    const bool succeeded = row_function_call(function, rows, 0, f->arena, outcome.values, outcome.assigned,
                                             &outcome.skipped, &outcome.error);
    assert_int_equal(succeeded, !outcome.error);
    arena_keep(f->arena, outcome.error, (GDestroyNotify)error_free);
    return outcome;
}

static void gives_values_back_unchanged(Fixture *f)
{
    const Value values[] = {
        value_of(VALUE_NULL, nullptr),
        value_of(VALUE_TEXT, "Zoë"),
        value_of(VALUE_BOOLEAN, "0"),
        value_of(VALUE_INTEGER, "-9223372036854775808"),
        value_of(VALUE_FLOAT, "0.30000000000000004"),
        value_of(VALUE_DECIMAL, "123456789012345678901234567890.10"),
        value_of(VALUE_DECIMAL, "5"),
        {VALUE_BYTES, "a\0\xff", 3},
    };
    RowFunction *function = function_of(f, "return { B = row.PRICE }");
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++) {
        const Outcome outcome = call(f, function, values[i]);
        assert_true(!outcome.error && !outcome.skipped && !outcome.assigned[0] && outcome.assigned[1]);
        assert_int_equal(outcome.values[1].kind, values[i].kind);
        assert_int_equal(outcome.values[1].length, values[i].length);
        assert_memory_equal(outcome.values[1].data, values[i].data, values[i].length);
    }
}

static void sees_the_parameters_as_set(Fixture *f)
{
    RowFunction *function = function_of(f, "if row.price == db.null then return nil end "
                                           "return { a = (row.price * params.factor):round(2), b = own.factor }");
    const Outcome outcome = call(f, function, value_of(VALUE_DECIMAL, "19.95"));
    assert_string_equal(outcome.values[0].data, "21.95");
    assert_string_equal(outcome.values[1].data, "1.1");
    assert_string_equal(call(f, function, value_of(VALUE_FLOAT, "19.95")).values[0].data, "21.95");
    assert_true(call(f, function, value_of(VALUE_NULL, nullptr)).skipped);
}

static void tells_a_bad_key_from_a_bad_function(Fixture *f)
{
    static const struct {
        const char *body;
        ErrorClass class;
        const char *message;
    } cases[] = {
        {"error('too cheap')", ERROR_DATA, "fix.lua:3: too cheap"},
        {"return { a = row.prize }", ERROR_DATA, "fix.lua:3: the row has no column \"prize\"; did you mean \"price\"?"},
        {"return { a = params.factr }", ERROR_DATA, "did you mean \"factor\"?"},
        {"return { a = 1 / 0 }", ERROR_DATA, "inf for column \"a\""},
        {"return { a = {} }", ERROR_DATA, "{} for column \"a\""},
        {"return db.value('SELECT 1')", ERROR_DATA, "outside validations"},
        {"return { c = 1 }", ERROR_STATEMENT, "\"c\", which is not in \"sets\" (a, b)"},
        {"return false", ERROR_STATEMENT, "or nil, not false"},
        {"while true do end", ERROR_STATEMENT, "loop without end"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        RowFunction *function =
            function_of(f, arena_printf(f->arena, "if row.price == 2 then return {} end %s", cases[i].body));
        const Error *error = call(f, function, value_of(VALUE_INTEGER, "1")).error;
        assert_true(error_is(error, cases[i].class));
        assert_contains(error->message, cases[i].message);
        assert_null(call(f, function, value_of(VALUE_INTEGER, "2")).error);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_SQLITE(gives_values_back_unchanged),
        ON_SQLITE(sees_the_parameters_as_set),
        ON_SQLITE(tells_a_bad_key_from_a_bad_function),
    };
    return RUN_TESTS(tests);
}
