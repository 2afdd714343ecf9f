/* The selector narrows what is acted on, never what is staged. */
#include "support/support.h"

static void make_plan(Fixture *f, const char *capped)
{
    make_capped_counters(f, 100, capped);
    write_plan(f, COUNT_UP "partitions = 10");
}

static void limit_takes_exactly_that_many_over_all_threads(Fixture *f)
{
    make_plan(f, "1 = 0");
    batchfix(f, 5, "run fix.lua --yes --limit 37 --threads 4");
    assert_status(f, "fix", "state=stopped total=100 completed=37 pending=63");
    assert_sql(f, "37", "SELECT SUM(n) FROM counter");
    batchfix(f, 0, "run fix.lua --yes --limit 63");
    assert_counted(f, "1 = 1");
}

static void limit_counts_keys_whatever_their_outcome(Fixture *f)
{
    make_plan(f, "id % 2 = 0");
    batchfix(f, 4, "run fix.lua --yes --limit 10 --thread-id 0,1");
    assert_status(f, "fix", "pending=90");
}

static void thread_id_takes_whole_partitions(Fixture *f)
{
    make_plan(f, "1 = 0");
    batchfix(f, 5, "run fix.lua --yes --thread-id 3,5");
    assert_counted(f, "id BETWEEN 31 AND 40 OR id BETWEEN 51 AND 60");
    run_plan(f, 0);
    assert_counted(f, "1 = 1");
}

static void keys_takes_single_keys_once(Fixture *f)
{
    make_plan(f, "1 = 0");
    batchfix(f, 5, "run fix.lua --yes --keys 15,99,100");
    batchfix(f, 5, "run fix.lua --yes --keys 15,16");
    assert_counted(f, "id IN (15, 16, 99, 100)");
    run_plan(f, 0);
    assert_counted(f, "1 = 1");
}

static void retry_takes_only_the_selected_failures(Fixture *f)
{
    make_plan(f, "id IN (5, 35, 36, 75, 85, 95)");
    run_plan(f, 4);
    sql(f, "UPDATE counter SET cap = 9");
    batchfix(f, 4, "retry fix --yes --thread-id 3");
    batchfix(f, 4, "retry fix --yes --keys 5,6");
    assert_counted(f, "id NOT IN (75, 85, 95)");
    batchfix(f, 4, "retry fix --yes --status failed --limit 2");
    assert_status(f, "fix", "completed=99 failed=1 pending=0");
    batchfix(f, 0, "retry fix --yes");
    assert_counted(f, "1 = 1");
}

static void a_bad_selector_is_refused(Fixture *f)
{
    static const char *const selectors[] = {"--thread-id 10", "--thread-id three", "--limit -1", "--limit 1x",
                                            "--status done",  "--keys 1abc",       "--keys ''",  "--thread-id ''"};
    make_plan(f, "1 = 0");
    batchfix(f, 0, "stage fix.lua --yes");
    for (size_t i = 0; i < G_N_ELEMENTS(selectors); i++)
        batchfix(f, 2, "run fix.lua --yes %s", selectors[i]);
    assert_counted(f, "1 = 0");
}

static void retry_never_repeats_completed_keys(Fixture *f)
{
    make_plan(f, "1 = 0");
    run_plan(f, 0);
    batchfix(f, 2, "retry fix --yes --status completed");
    batchfix(f, 0, "retry fix --yes");
    assert_counted(f, "1 = 1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EVERY_ENGINE(limit_takes_exactly_that_many_over_all_threads),
        ON_EVERY_ENGINE(limit_counts_keys_whatever_their_outcome),
        ON_EVERY_ENGINE(thread_id_takes_whole_partitions),
        ON_EVERY_ENGINE(keys_takes_single_keys_once),
        ON_EVERY_ENGINE(retry_takes_only_the_selected_failures),
        ON_EVERY_ENGINE(a_bad_selector_is_refused),
        ON_SQLITE(retry_never_repeats_completed_keys),
    };
    return RUN_TESTS(tests);
}
