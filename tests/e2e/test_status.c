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

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EVERY_ENGINE(json_has_every_field_and_adds_up),
        ON_EVERY_ENGINE(text_leads_with_the_run_and_ends_with_the_next_command),
        ON_EVERY_ENGINE(without_a_plan_it_lists_all_runs),
    };
    return RUN_TESTS(tests);
}
