#include "engine/sizer.h"

#include <glib.h>

constexpr int QUICK_GROWTH = 4;

int64_t sizer_next(const Sizer *sizer, int64_t most)
{
    return CLAMP(sizer->suspects ? sizer->suspects / 2 : sizer->size, 1, most);
}

static void count_good(Sizer *sizer, int64_t keys)
{
    sizer->suspects = MAX(sizer->suspects - keys, 0);
    sizer->since_bad += keys;
}

void sizer_passed(Sizer *sizer, int64_t keys)
{
    count_good(sizer, keys);
    sizer->size = MAX(sizer->size, 2 * keys);
}

void sizer_succeeded(Sizer *sizer, int64_t keys, int64_t elapsed, int64_t target)
{
    count_good(sizer, keys);
    if (sizer->fixed_cost == 0 || elapsed < sizer->fixed_cost)
        sizer->fixed_cost = MAX(elapsed, 1);
    /* A batch that was cut short says little about a full one, unless it was slow all the same. */
    if (keys < sizer->size / 2 && elapsed - sizer->fixed_cost < target)
        return;
    if (keys > 1)
        sizer->key_cost = (double)(elapsed - sizer->fixed_cost) / (double)(keys - 1);
    /* The first sizes leap, as long as even the whole time multiplied stays within the target. */
    const int64_t grown = elapsed * QUICK_GROWTH < target && keys < 100 ? keys * QUICK_GROWTH : keys + (keys + 1) / 2;
    const double fitting = sizer->key_cost > 0 ? 1 + (double)target / sizer->key_cost : (double)grown;
    sizer->size = (int64_t)MIN(fitting, (double)MAX(grown, sizer->size));
    if (keys == 1)
        sizer->key_cost *= 0.9; /* so that one spike does not pin the size at 1 */
}

void sizer_failed(Sizer *sizer, int64_t keys)
{
    sizer->suspects = keys;
}

void sizer_isolated(Sizer *sizer)
{
    sizer->size = MIN(sizer->size, sizer->since_bad);
    sizer->suspects = sizer->since_bad = 0;
}

void sizer_split(Sizer *sizer, int64_t keys)
{
    sizer->size = keys / 2;
    sizer->suspects = 0;
}
