#include "ledger/keys.h"
#include "support/support.h"

constexpr int UNIVERSE = 60;

static Keys random_keys(Arena *arena, GRand *random, bool *members)
{
    GArray *seqs = g_array_new(false, false, sizeof(int64_t));
    const double share = g_rand_double_range(random, -0.1, 1.1);
    for (int64_t seq = UNIVERSE; seq >= 1; seq--) {
        members[seq] = g_rand_double(random) < share;
        for (int copies = members[seq] ? g_rand_int_range(random, 1, 3) : 0; copies > 0; copies--)
            g_array_append_val(seqs, seq);
    }
    return keys_of_array(arena, seqs);
}

/* Ranges, runs of ranges and lists must all pick the same rows as the set has. */
static void a_set_of_keys_selects_exactly_its_members(Fixture *f)
{
    make_counters(f, "counter", UNIVERSE);
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    for (int round = 0; round < 60; round++) {
        bool some[UNIVERSE + 1], others[UNIVERSE + 1];
        const Keys all = random_keys(f->arena, random, some), removed = random_keys(f->arena, random, others);
        const Keys keys = keys_without(f->arena, &all, &removed);
        const Rows *rows = sql_rows(f, "SELECT id FROM counter WHERE %s ORDER BY id", keys_sql(f->arena, &keys, "id"));
        assert_int_equal(rows_count(rows), keys.count);
        for (int64_t seq = 1, place = 0; seq <= UNIVERSE; seq++) {
            assert_int_equal(keys_contain(&keys, seq), some[seq] && !others[seq]);
            if (keys_contain(&keys, seq)) {
                assert_int_equal(keys_at(&keys, place), seq);
                assert_int_equal(rows_int(rows, (size_t)place++, 0), seq);
            }
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {ON_EVERY_ENGINE(a_set_of_keys_selects_exactly_its_members)};
    return RUN_TESTS(tests);
}
