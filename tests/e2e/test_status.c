/* `status`, for programs and for people. */
#include "support/support.h"

static int64_t sum_of_counts(const json_t *counts)
{
    static const char *const statuses[] = {"pending",  "completed", "skipped", "failed",
                                           "in_doubt", "reverted",  "conflict"};
    int64_t sum = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(statuses); i++)
        sum += json_int_at(counts, statuses[i]);
    return sum;
}

static void make_mixed_run(Fixture *f)
{
    make_capped_counters(f, 4000, "id IN (1007, 1008)");
    write_plan(f, COUNT_UP "partitions = 4, ticket = 'CHG-7'");
    batchfix(f, 0, "stage fix.lua --yes");
    sql(f, "DELETE FROM counter WHERE id = 1");
    batchfix(f, 4, "run fix --yes --thread-id 0,1");
}

static void json_has_every_field_and_adds_up(Fixture *f)
{
    static const char *const fields[] = {"fingerprint", "rows_per_second", "eta_seconds", "waiting_for",
                                         "runners",     "errors",          "next"};
    make_mixed_run(f);
    const json_t *status = plan_status(f, "fix");
    assert_json(status,
                "name=fix run=1 state=stopped total=4000 completed=1997 skipped=1 failed=2 pending=2000 post=null");
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        assert_non_null(json_object_get(status, fields[i]));
    assert_int_equal(sum_of_counts(status), 4000);
    assert_int_equal(json_array_size(json_object_get(status, "runners")), 0);
    assert_int_not_equal(json_array_size(json_object_get(status, "errors")), 0);

    const json_t *partitions = json_object_get(status, "partitions");
    assert_int_equal(json_array_size(partitions), 4);
    for (size_t i = 0; i < 4; i++)
        assert_int_equal(sum_of_counts(json_array_get(partitions, i)), 1000);
    assert_json(json_array_get(partitions, 1), "thread_id=1 completed=998 failed=2");
}

static void text_leads_with_the_run_and_ends_with_the_next_command(Fixture *f)
{
    make_mixed_run(f);
    const char *text = program_out(batchfix(f, 0, "status fix"));
    assert_true(g_str_has_prefix(text, "fix"));
    assert_contains(text, "CHG-7");
    assert_contains(text, "1,997 completed");
    assert_contains(text, "THREAD_ID 1");
    assert_contains(text, "id=1007");
    assert_true(
        g_str_has_suffix(text, arena_printf(f->arena, "next: %s\n", json_text_at(plan_status(f, "fix"), "next"))));
}

static void without_a_plan_it_lists_all_runs(Fixture *f)
{
    batchfix(f, 0, "status");
    assert_error(batchfix_start(f, "status nothing"), 2, "nothing");
    assert_int_equal(count_tables(f, "%"), 0);
    make_counters(f, "counter", 2);
    write_plan(f, COUNT_UP "name = 'first_fix'");
    run_plan(f, 0);
    write_plan(f, COUNT_UP "name = 'second_fix'");
    batchfix(f, 0, "stage fix.lua --yes");
    const char *text = program_out(batchfix(f, 0, "status"));
    assert_contains(text, "first_fix");
    assert_contains(text, "second_fix");
    assert_int_equal(json_array_size(program_json(batchfix(f, 0, "status --json"))), 2);
}

/* "count first_key" of each cause. */
static const char *causes(Fixture *f)
{
    const json_t *errors = json_object_get(plan_status(f, "fix"), "errors");
    GPtrArray *parts = arena_list(f->arena);
    for (size_t i = 0; i < json_array_size(errors); i++)
        arena_add(f->arena, parts, "%d %s", (int)json_int_at(json_array_get(errors, i), "count"),
                  json_text_at(json_array_get(errors, i), "first_key"));
    return arena_join(f->arena, parts, ", ");
}

static void causes_follow_their_keys(Fixture *f)
{
    make_capped_counters(f, 10, "id IN (2, 3, 4, 9)");
    write_plan(f, COUNT_UP "partitions = 2, update = { n = 'CASE WHEN id <> 5 THEN n + 1 END' }");
    run_plan(f, 4);
    assert_string_equal(causes(f), "4 id=2, 1 id=5");
    batchfix(f, 0, "mark fix --keys 2,4,5 --as skipped --reason left");
    assert_string_equal(causes(f), "2 id=3");
    batchfix(f, 4, "retry fix --yes --status failed,skipped");
    assert_string_equal(causes(f), "4 id=2, 1 id=5");
    batchfix(f, 0, "clean fix --yes");
    assert_sql(f, "0", "SELECT COUNT(*) FROM batchfix_failure");
    assert_contains(program_out(batchfix(f, 0, "status fix")), "4 failed in THREAD_IDs 0 to 1");
}

static void a_message_for_each_key_makes_no_row_for_each(Fixture *f)
{
    make_counters(f, "counter", 105);
    write_plan(f, COUNT_UP "partitions = 1, sets = { 'n' }, update = function(row) error('no A' .. row.id) end");
    assert_contains(program_out(run_plan(f, 4)), "and 100 keys for other causes");
    assert_sql(f, "100", "SELECT COUNT(*) FROM batchfix_cause");
    assert_contains(program_out(batchfix(f, 0, "report fix")), ">85</td><td colspan=\"4\">for other causes");
    batchfix(f, 0, "mark fix --limit 102 --as skipped --reason left");
    assert_contains(program_out(batchfix(f, 0, "status fix")), "and 3 keys for other causes");
}

static void a_cause_holds_no_value(Fixture *f)
{
    make_counters(f, "counter", 2);
    sql(f, "ALTER TABLE counter ADD word VARCHAR(20)");
    sql(f, "UPDATE counter SET word = CONCAT(id, '%s')", per_engine(f, nullptr, "7777777777", "a7777777777"));
    write_plan(f, COUNT_UP "update = { n = 'CAST(word AS %s)' }", per_engine(f, nullptr, "INTEGER", "SIGNED"));
    run_plan(f, 4);
    assert_string_equal(causes(f), "2 id=1");
    assert_lacks(program_out(batchfix(f, 0, "report fix --no-values")), "7777777777");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EVERY_ENGINE(json_has_every_field_and_adds_up),
        ON_EVERY_ENGINE(text_leads_with_the_run_and_ends_with_the_next_command),
        ON_EVERY_ENGINE(without_a_plan_it_lists_all_runs),
        ON_EVERY_ENGINE(causes_follow_their_keys),
        ON_POSTGRESQL(a_message_for_each_key_makes_no_row_for_each),
        ON_SERVERS(a_cause_holds_no_value),
    };
    return RUN_TESTS(tests);
}
