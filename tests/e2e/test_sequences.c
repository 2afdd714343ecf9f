/* Named sequences, and the `number` of a plan. */
#include "support/support.h"

constexpr int DRAWERS = 16;
constexpr int WAVES = 4;
constexpr int SEED = 7;

#define NUMBERED "table = 'counter', update = { doc = ':doc' }, number = { doc = 'memo' }, where = 'id > 1', "

static int this_year(Fixture *f)
{
    return (int)g_ascii_strtoll(sql_text(f, "SELECT CURRENT_DATE"), nullptr, 10);
}

static void assert_next(Fixture *f, const char *arguments, const char *expected)
{
    assert_string_equal(expected, program_out(batchfix(f, 0, "sequence next %s", arguments)));
}

static void numbers_follow_their_format(Fixture *f)
{
    batchfix(f, 0, "sequence create memo --format \"CM%%y-%%05n'%%%%\" --start 41");
    const int year = this_year(f) % 100;
    assert_next(f, "memo --count 2", arena_printf(f->arena, "CM%02d-00041'%%\nCM%02d-00042'%%\n", year, year));
    const json_t *numbers = json_object_get(program_json(batchfix(f, 0, "sequence next memo --json")), "numbers");
    assert_contains(json_string_value(json_array_get(numbers, 0)), "-00043");
    assert_json(json_array_get(program_json(batchfix(f, 0, "sequence list --json")), 0), "name=memo left=99956");
    assert_error(batchfix_start(f, "sequence create memo"), 2, "exists already");
    assert_error(batchfix_start(f, "sequence next mem"), 2, "no sequence");
}

static void an_exhausted_sequence_hands_out_nothing(Fixture *f)
{
    static const char *const cases[][2] = {{"capped --max 9", "maximum is 9"}, {"narrow --format %01n", "too wide"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *name = i ? "narrow" : "capped";
        batchfix(f, 0, "sequence create %s --start 8", cases[i][0]);
        Program *greedy = batchfix_start(f, "sequence next %s --count 3", name);
        assert_error(greedy, 2, cases[i][1]);
        assert_string_equal("", program_out(greedy));
        assert_next(f, arena_printf(f->arena, "%s --count 2", name), "8\n9\n");
        assert_error(batchfix_start(f, "sequence next %s", name), 2, "exhausted");
    }
}

static void bad_definitions_are_refused(Fixture *f)
{
    static const char *const cases[][2] = {
        {"create a --format CM%05n --reset yearly", "would repeat"},
        {"create a --format CM%m-%n --reset yearly", "would repeat"},
        {"create a --format CM%y", "has no %n"},
        {"create a --format %n%n", "twice"},
        {"create a --format %n%q", "unknown field"},
        {"create a --format %n%", "unknown field"},
        {"create a --format %019n", "18 digits"},
        {"create a --format '%n\n'", "control character"},
        {"create a --format %02n --start 100", "too wide"},
        {"create a --start 5 --max 4", "above the maximum"},
        {"create a --reset daily", "yearly"},
        {"create 'a b'", "cannot name"},
        {"next a --count 0", "--count"},
        {"next a --start 3", "only with"},
        {"next", "needs a name"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_error(batchfix_start(f, "sequence %s", cases[i][0]), 2, cases[i][1]);
    assert_int_equal(0, count_tables(f, "batchfix%"));
}

/* A stored year that is not the server's is what a new year, or a clock that stepped back, looks like. */
static void the_year_only_moves_forward(Fixture *f)
{
    const int year = this_year(f);
    batchfix(f, 0, "sequence create yearly --format %%Y-%%n --reset yearly");
    batchfix(f, 0, "sequence create steady --format %%Y-%%n");
    sql(f, "UPDATE batchfix_sequence SET period = %d, next_value = 50", year - 1);
    assert_next(f, "yearly", arena_printf(f->arena, "%d-1\n", year));
    assert_next(f, "steady", arena_printf(f->arena, "%d-50\n", year));
    sql(f, "UPDATE batchfix_sequence SET period = %d", year + 1);
    assert_next(f, "yearly", arena_printf(f->arena, "%d-2\n", year + 1));
}

static void collect(Fixture *f, Program *drawer, GHashTable *seen)
{
    char **lines = arena_keep(f->arena, g_strsplit(program_out(drawer), "\n", 0), (GDestroyNotify)g_strfreev);
    for (; lines[0] && lines[1]; lines++) {
        if (!g_hash_table_add(seen, *lines))
            fail_test("%s was handed out twice", *lines);
    }
}

/* The first wave races to reset last year's sequence. Midway, the row is put into next year, as by a node whose clock
 * is there already. */
static void no_number_comes_twice(Fixture *f)
{
    const int year = this_year(f);
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    batchfix(f, 0, "sequence create memo --format %%Y-%%n --reset yearly");
    sql(f, "UPDATE batchfix_sequence SET period = %d, next_value = 5", year - 1);
    guint promised = 0;
    for (int wave = 0; wave < WAVES; wave++) {
        Program *drawers[DRAWERS];
        for (int i = 0; i < DRAWERS; i++)
            drawers[i] = batchfix_start(f, "sequence next memo --count %d", 1 + i % 3);
        if (wave == WAVES / 2)
            sql(f, "UPDATE batchfix_sequence SET period = %d, next_value = 1", year + 1);
        for (int i = 0; i < DRAWERS; i += 4) {
            g_usleep((gulong)g_rand_int_range(random, 0, 10000));
            program_signal(drawers[i], SIGKILL);
        }
        for (int i = 0; i < DRAWERS; i++) {
            if (i % 4) {
                assert_exit(drawers[i], 0);
                promised += 1 + i % 3;
            }
            program_wait(drawers[i]);
            collect(f, drawers[i], seen);
        }
    }
    assert_true(g_hash_table_size(seen) >= promised);
}

static void make_documents(Fixture *f)
{
    make_capped_counters(f, 5, "id = 3");
    sql(f, "ALTER TABLE counter ADD doc VARCHAR(12)");
    batchfix(f, 0, "sequence create memo --format \"M'%%03n/\" --start 98");
}

static void assert_documents(Fixture *f, const char *numbers)
{
    GPtrArray *lines = arena_list(f->arena);
    g_auto(GStrv) each = g_strsplit(numbers, " ", 0);
    for (char **number = each; *number; number++)
        arena_add(f->arena, lines, "M'%s/", *number);
    assert_sql(f, arena_join(f->arena, lines, "\n"), "SELECT doc FROM counter WHERE doc IS NOT NULL ORDER BY id");
}

static void a_resume_and_a_retry_keep_each_keys_number(Fixture *f)
{
    make_documents(f);
    write_plan(f, NUMBERED "update = { doc = ':doc', n = 'n + 1' }");
    batchfix(f, 5, "run fix.lua --yes --limit 1");
    assert_next(f, "memo", "M'102/\n");
    run_plan(f, 4);
    sql(f, "UPDATE counter SET cap = 9");
    batchfix(f, 0, "retry fix --yes");
    assert_documents(f, "098 099 100 101");
    assert_next(f, "memo", "M'103/\n");
    batchfix(f, 0, "backout fix --yes");
    assert_sql(f, "0", "SELECT COUNT(doc) FROM counter");
}

static void numbers_follow_order_by(Fixture *f)
{
    static const char *const cases[][2] = {
        {"order_by = 'id DESC'", "101 100 099 098"},
        {"partition_by = 'id % 2'", "102 103 104 105"},
        {"from = { query = 'SELECT id FROM counter WHERE id > 1 ORDER BY id DESC' }", "106 107 108 109"},
        {"from = { query = 'SELECT id, 0 - id AS place FROM counter WHERE id > 1' }, partition_by = 'id % 2', "
         "order_by = { 'n', 'place' }",
         "113 112 111 110"},
        {"update = nil, each = 'UPDATE counter SET doc = :doc WHERE id = :id', backout = false", "114 115 116 117"},
    };
    make_documents(f);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        write_plan(f, NUMBERED "name = 'case%zu', %s", i, cases[i][0]);
        run_plan(f, 0);
        assert_documents(f, cases[i][1]);
    }
}

static void what_is_refused_or_only_tried_draws_nothing(Fixture *f)
{
    make_documents(f);
    batchfix(f, 0, "sequence create short --max 3");
    assert_plan_refused(f, NUMBERED "number = { doc = 'short' }", "exhausted");
    assert_plan_refused(f, NUMBERED "number = { doc = 'absent' }", "no sequence");
    assert_plan_refused(f, NUMBERED "update = { doc = ':doc', n = 'absent' }", "absent");
    assert_plan_refused(f, NUMBERED "from = { query = 'SELECT 2 AS id FROM counter' }", "twice");
    write_plan(f, NUMBERED);
    batchfix(f, 0, "check fix.lua");
    assert_contains(program_out(batchfix(f, 0, "rehearse fix.lua --yes")), "098/");
    assert_next(f, "memo", "M'098/\n");
    assert_next(f, "short", "1\n");
}

static void numbers_leave_the_fingerprint_alone(Fixture *f)
{
    make_documents(f);
    write_plan(f, NUMBERED "from = { query = 'SELECT id, n AS m FROM counter' }");
    const char *first = json_text_at(program_json(batchfix(f, 0, "stage fix.lua --json")), "fingerprint");
    assert_string_equal(first,
                        json_text_at(program_json(batchfix(f, 0, "stage fix.lua --replace --json")), "fingerprint"));
}

static void a_number_has_its_columns_type(Fixture *f)
{
    make_documents(f);
    sql(f, "ALTER TABLE counter ADD serial INTEGER");
    batchfix(f, 0, "sequence create digits --format 7%%02n");
    assert_plan_refused(f, NUMBERED "number = { serial = 'memo' }, update = { serial = ':serial' }", "number.serial");
    assert_next(f, "memo", "M'098/\n");
    write_plan(f, NUMBERED "number = { serial = 'digits' }, update = { serial = ':serial' }");
    run_plan(f, 0);
    assert_sql(f, "NULL\n701\n702\n703\n704", "SELECT serial FROM counter ORDER BY id");
}

static void a_number_may_be_an_inserts_key(Fixture *f)
{
    sql(f, "CREATE TABLE memo (doc VARCHAR(9) PRIMARY KEY, amount INTEGER)");
    batchfix(f, 0, "sequence create memo --format M%%n");
    write_file(f, "in.csv", "amount\n30\n10\n");
    write_plan(f, "table = 'memo', from = { file = 'in.csv' }, insert = true, number = { doc = 'memo' }");
    run_plan(f, 0);
    assert_sql(f, "M1|30\nM2|10", "SELECT * FROM memo ORDER BY doc");
    batchfix(f, 0, "backout fix --yes");
    assert_sql(f, "", "SELECT * FROM memo");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EVERY_ENGINE(numbers_follow_their_format),    ON_EVERY_ENGINE(an_exhausted_sequence_hands_out_nothing),
        ON_SQLITE(bad_definitions_are_refused),          ON_EVERY_ENGINE(the_year_only_moves_forward),
        ON_EVERY_ENGINE(no_number_comes_twice),          ON_EVERY_ENGINE(a_resume_and_a_retry_keep_each_keys_number),
        ON_EVERY_ENGINE(numbers_follow_order_by),        ON_EVERY_ENGINE(what_is_refused_or_only_tried_draws_nothing),
        ON_SQLITE(numbers_leave_the_fingerprint_alone),  ON_EVERY_ENGINE(a_number_has_its_columns_type),
        ON_SQLITE(a_number_may_be_an_inserts_key),       ON_POSTGRESQL(a_number_may_be_an_inserts_key),
        ON_MARIADB_ONLY(a_number_may_be_an_inserts_key),
    };
    return RUN_TESTS(tests);
}
