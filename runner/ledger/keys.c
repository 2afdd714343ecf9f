#include "ledger/keys.h"

#include <inttypes.h>
#include <stdlib.h>

constexpr int MOST_RANGES = 8; /* beyond that, a list is cheaper to plan */

static const char *const names[] = {"PENDING", "COMPLETED", "SKIPPED", "FAILED", "IN_DOUBT", "REVERTED", "CONFLICT"};
static const char *const fields[] = {"pending", "completed", "skipped", "failed", "in_doubt", "reverted", "conflict"};

const char *key_status_name(KeyStatus status)
{
    return names[status];
}

const char *key_status_field(KeyStatus status)
{
    return fields[status];
}

bool key_status_parse(const char *text, KeyStatus *status)
{
    g_autofree char *spelled = g_strdelimit(g_ascii_strup(text, -1), "-", '_');
    for (*status = 0; *status < KEY_STATUS_COUNT; (*status)++) {
        if (g_str_equal(spelled, names[*status]))
            return true;
    }
    return false;
}

bool key_status_is_trouble(KeyStatus status)
{
    return status == KEY_FAILED || status == KEY_IN_DOUBT || status == KEY_CONFLICT;
}

void tally_add(Tally *sum, const Tally *more)
{
    for (KeyStatus status = 0; status < KEY_STATUS_COUNT; status++)
        sum->of[status] += more->of[status];
    sum->images += more->images;
}

int64_t tally_total(const Tally *tally)
{
    int64_t total = 0;
    for (KeyStatus status = 0; status < KEY_STATUS_COUNT; status++)
        total += tally->of[status];
    return total;
}

int64_t tally_applied(const Tally *tally)
{
    return tally->of[KEY_COMPLETED] + tally->of[KEY_CONFLICT] + tally->of[KEY_IN_DOUBT];
}

int64_t tally_troubled(const Tally *tally)
{
    int64_t total = 0;
    for (KeyStatus status = 0; status < KEY_STATUS_COUNT; status++)
        total += key_status_is_trouble(status) ? tally->of[status] : 0;
    return total;
}

Keys keys_range(int64_t first, int64_t last)
{
    return (Keys){first, last, last - first + 1, nullptr};
}

static int compare_seqs(const void *a, const void *b)
{
    const int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

Keys keys_of_array(Arena *arena, GArray *seqs)
{
    g_array_sort(seqs, compare_seqs);
    const guint length = seqs->len;
    int64_t *list = arena_keep(arena, g_array_free(seqs, false), g_free);
    int64_t count = 0;
    for (guint i = 0; i < length; i++) {
        if (count == 0 || list[i] != list[count - 1])
            list[count++] = list[i];
    }
    if (count == 0)
        return keys_range(1, 0);
    return (Keys){list[0], list[count - 1], count, list[count - 1] - list[0] + 1 == count ? nullptr : list};
}

Keys keys_of_rows(Arena *arena, const Rows *rows)
{
    GArray *seqs = g_array_sized_new(false, false, sizeof(int64_t), (guint)rows_count(rows));
    for (size_t row = 0; row < rows_count(rows); row++) {
        const int64_t seq = rows_int(rows, row, 0);
        g_array_append_val(seqs, seq);
    }
    return keys_of_array(arena, seqs);
}

Keys keys_without(Arena *arena, const Keys *keys, const Keys *others)
{
    if (others->count == 0)
        return *keys;
    GArray *seqs = g_array_new(false, false, sizeof(int64_t));
    for (int64_t i = 0; i < keys->count; i++) {
        const int64_t seq = keys_at(keys, i);
        if (!keys_contain(others, seq))
            g_array_append_val(seqs, seq);
    }
    return keys_of_array(arena, seqs);
}

Keys keys_slice(const Keys *keys, int64_t start, int64_t count)
{
    if (count <= 0)
        return keys_range(1, 0);
    const int64_t first = keys_at(keys, start), last = keys_at(keys, start + count - 1);
    return (Keys){first, last, count, last - first + 1 == count ? nullptr : keys->list + start};
}

int64_t keys_at(const Keys *keys, int64_t index)
{
    return keys->list ? keys->list[index] : keys->first + index;
}

bool keys_contain(const Keys *keys, int64_t seq)
{
    return seq >= keys->first && seq <= keys->last &&
           (!keys->list || bsearch(&seq, keys->list, (size_t)keys->count, sizeof seq, compare_seqs));
}

static const char *between(Arena *arena, const char *column, int64_t first, int64_t last)
{
    return arena_printf(arena, "%s BETWEEN %" PRId64 " AND %" PRId64, column, first, last);
}

const char *keys_sql(Arena *arena, const Keys *keys, const char *column)
{
    if (!keys->list)
        return between(arena, column, keys->first, keys->last);
    GPtrArray *ranges = arena_list(arena);
    for (int64_t start = 0, i = 1; i <= keys->count && ranges->len <= MOST_RANGES; i++) {
        if (i == keys->count || keys->list[i] != keys->list[i - 1] + 1) {
            arena_add(arena, ranges, "%s", between(arena, column, keys->list[start], keys->list[i - 1]));
            start = i;
        }
    }
    if (ranges->len <= MOST_RANGES)
        return arena_printf(arena, "(%s)", arena_join(arena, ranges, " OR "));
    g_autoptr(GString) list = g_string_new(nullptr);
    for (int64_t i = 0; i < keys->count; i++)
        g_string_append_printf(list, "%s%" PRId64, i ? "," : "", keys->list[i]);
    return arena_printf(arena, "%s IN (%s)", column, list->str);
}
