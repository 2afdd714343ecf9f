#include "job/selector.h"

#include <inttypes.h>

#include "base/text.h"
#include "catalog/fit.h"
#include "sql/transfer.h"

constexpr int KEYS_AT_ONCE = 200;

bool selector_is_empty(const Selector *selector)
{
    return !selector->thread_ids && !selector->keys && !selector->statuses && !selector->limit;
}

static GPtrArray *status_words(Arena *arena, Statuses statuses, const char *(*spell)(KeyStatus))
{
    GPtrArray *words = arena_list(arena);
    for (KeyStatus status = 0; status < KEY_STATUS_COUNT; status++) {
        if (statuses & STATUS_BIT(status))
            g_ptr_array_add(words, (void *)spell(status));
    }
    return words;
}

bool selector_statuses(const Selector *selector, Statuses usual, Statuses allowed, Statuses *statuses, Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    g_auto(GStrv) words = g_strsplit(selector->statuses ? selector->statuses : "", ",", 0);
    *statuses = selector->statuses ? 0 : usual;
    for (char **word = words; *word || !*statuses; word++) {
        KeyStatus status = KEY_PENDING;
        if (!*word || !key_status_parse(g_strstrip(*word), &status) || !(allowed & STATUS_BIT(status))) {
            error_set(error, ERROR_REFUSED, "--status \"%s\" does not apply here", *word ? *word : "");
            return error_hint(error, "This command takes: %s.",
                              arena_join(arena, status_words(arena, allowed, key_status_field), ", "));
        }
        *statuses |= STATUS_BIT(status);
    }
    return true;
}

const char *selector_status_sql(Arena *arena, Statuses statuses)
{
    return arena_printf(arena, "status IN ('%s')",
                        arena_join(arena, status_words(arena, statuses, key_status_name), "', '"));
}

static bool narrow_to_threads(const char *list, GPtrArray *partitions, Arena *arena, GPtrArray **chosen, Error **error)
{
    g_auto(GStrv) words = g_strsplit(*list ? list : ",", ",", 0);
    GPtrArray *wanted = arena_list(arena);
    const int last = partitions->len ? ((const Partition *)partitions->pdata[partitions->len - 1])->thread_id : 0;
    for (char **word = words; *word; word++) {
        guint64 thread_id = 0;
        if (!g_ascii_string_to_unsigned(g_strstrip(*word), 10, 0, (guint64)last, &thread_id, nullptr)) {
            error_set(error, ERROR_REFUSED, "--thread-id: this run has no THREAD_ID \"%s\"", *word);
            return error_hint(error, "Its THREAD_IDs are 0 to %d. Separate several with commas.", last);
        }
        FOR_EACH (Partition, partition, partitions) {
            if (partition->thread_id == (int)thread_id)
                g_ptr_array_add(wanted, partition);
        }
    }
    *chosen = arena_list(arena);
    FOR_EACH (Partition, partition, partitions) {
        if (g_ptr_array_find(wanted, partition, nullptr))
            g_ptr_array_add(*chosen, partition);
    }
    return true;
}

/* Splits at `separator`, unless a backslash stands before it. */
static GPtrArray *split_escaped(Arena *arena, const char *text, char separator)
{
    GPtrArray *parts = arena_list(arena);
    g_autoptr(GString) part = g_string_new(nullptr);
    for (const char *at = text;; at++) {
        if (*at && *at != separator) {
            at += *at == '\\' && at[1] == separator;
            g_string_append_c(part, *at);
            continue;
        }
        g_ptr_array_add(parts, arena_copy(arena, part->str));
        g_string_truncate(part, 0);
        if (!*at)
            return parts;
    }
}

static const char *match_key(const Job *job, const char *key, Error **error)
{
    Arena *arena = job->arena;
    const GPtrArray *columns = job->stage->keys;
    GPtrArray *values = split_escaped(arena, key, columns->len > 1 ? '/' : '\0'), *parts = arena_list(arena);
    if (values->len != columns->len) {
        error_set(error, ERROR_REFUSED, "\"%s\" does not have the key's %u columns", key, columns->len);
        error_hint(error, "Put / between the columns of a key and a comma between keys, as in 7/1,7/2.");
        return nullptr;
    }
    FOR_EACH (const StageColumn, column, columns) {
        Value value = value_of(VALUE_TEXT, values->pdata[parts->len]);
        if (column->column->family == TYPE_ANY &&
            g_ascii_string_to_signed(value.data, 10, INT64_MIN, INT64_MAX, nullptr, nullptr)) {
            const Value number = value_of(VALUE_INTEGER, value.data);
            arena_add(arena, parts, "%s IN (%s, %s)", column->stored, bind_value(arena, &value),
                      bind_value(arena, &number));
        } else if (fit_value(arena, column->column, &value, error)) {
            arena_add(arena, parts, "%s = %s", column->stored,
                      transfer_operand(job->ledger->session, arena, column->column, &value));
        } else {
            return nullptr;
        }
    }
    return arena_join(arena, parts, " AND ");
}

static bool find_some_keys(const Job *job, const GPtrArray *keys, guint first, GArray *seqs, Error **error)
{
    Arena *arena = job->arena;
    GPtrArray *matches = arena_list(arena), *lookups = arena_list(arena);
    for (guint i = first; i < MIN(first + KEYS_AT_ONCE, keys->len); i++) {
        const char *match = match_key(job, keys->pdata[i], error);
        if (!match)
            return false;
        g_ptr_array_add(matches, (void *)match);
        arena_add(arena, lookups, "max(CASE WHEN %s THEN seq END)", match);
    }
    g_autoptr(Rows) found =
        session_query(job->ledger->session, error, "SELECT %s FROM %s WHERE %s", arena_join(arena, lookups, ", "),
                      job->stage->table, arena_join(arena, matches, " OR "));
    for (guint i = 0; found && i < matches->len; i++) {
        if (!rows_text(found, 0, i))
            return error_set(error, ERROR_REFUSED, "key %s is not staged in this run",
                             (const char *)keys->pdata[first + i]);
        g_array_append_vals(seqs, &(int64_t){rows_int(found, 0, i)}, 1);
    }
    return found != nullptr;
}

static bool find_keys(const Job *job, const char *list, Keys *found, Error **error)
{
    const GPtrArray *keys = split_escaped(job->arena, list, ',');
    g_autoptr(GArray) seqs = g_array_new(false, false, sizeof(int64_t));
    for (guint first = 0; first < keys->len; first += KEYS_AT_ONCE) {
        if (!find_some_keys(job, keys, first, seqs, error)) {
            error_prefix(error, "--keys");
            return error_refuse(error);
        }
    }
    *found = keys_of_array(job->arena, g_steal_pointer(&seqs));
    return true;
}

static void lay_lanes(Arena *arena, const GPtrArray *partitions, const Keys *bounds, Selection *selection)
{
    GPtrArray *ranges = arena_list(arena);
    Keys range = keys_range(1, 0);
    selection->lanes = arena_list(arena);
    FOR_EACH (const Partition, partition, partitions) {
        Lane *lane = arena_struct(arena, Lane);
        *lane = (Lane){partition->thread_id, MAX(partition->first_seq, bounds->first),
                       MIN(partition->last_seq, bounds->last)};
        if (lane->first > lane->last)
            continue;
        g_ptr_array_add(selection->lanes, lane);
        if (range.count && lane->first != range.last + 1)
            arena_add(arena, ranges, "%s", keys_sql(arena, &range, "seq"));
        range = keys_range(range.count && lane->first == range.last + 1 ? range.first : lane->first, lane->last);
    }
    arena_add(arena, ranges, "%s", keys_sql(arena, &range, "seq"));
    selection->sql = arena_printf(arena, "(%s) AND %s", arena_join(arena, ranges, " OR "),
                                  selection->filter ? selection->filter : "1 = 1");
}

bool selector_resolve(const Selector *selector, const Job *job, Statuses statuses, const char *condition,
                      bool backwards, Selection *selection, Error **error)
{
    Arena *arena = job->arena;
    GPtrArray *partitions = partition_list(job->ledger, arena, job->run->id, nullptr, error);
    Keys bounds = keys_range(1, job->run->total);
    if (!partitions ||
        (selector->thread_ids && !narrow_to_threads(selector->thread_ids, partitions, arena, &partitions, error)) ||
        (selector->keys && !find_keys(job, selector->keys, &bounds, error)))
        return false;
    *selection = (Selection){.filter = bounds.list ? keys_sql(arena, &bounds, "seq") : nullptr};
    lay_lanes(arena, partitions, &bounds, selection);
    FOR_EACH (const Partition, partition, partitions) {
        for (KeyStatus status = 0; status < KEY_STATUS_COUNT; status++)
            selection->count += statuses & STATUS_BIT(status) ? partition->tally.of[status] : 0;
    }
    if (selection->count == 0 || (!selector->keys && !selector->limit && !condition))
        return true;
    /* A limit becomes a range, so that it takes the same keys whatever the threads do. */
    const char *limit = selector->limit ? arena_printf(arena, " ORDER BY seq%s LIMIT %" PRId64,
                                                       backwards ? " DESC" : "", selector->limit)
                                        : "";
    g_autoptr(Rows) taken = session_query(
        job->ledger->session, error,
        "SELECT count(*), min(seq), max(seq) FROM (SELECT seq FROM %s WHERE %s AND %s AND %s%s) AS bf_taken",
        job->stage->table, selection->sql, selector_status_sql(arena, statuses), condition ? condition : "1 = 1",
        limit);
    if (!taken)
        return false;
    selection->count = rows_int(taken, 0, 0);
    if (selector->limit) {
        bounds = keys_range(rows_int(taken, 0, 1), rows_int(taken, 0, 2));
        lay_lanes(arena, partitions, &bounds, selection);
    }
    return true;
}
