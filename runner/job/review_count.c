/* Counts and samples a plan's source, and refuses the keys that staging would. */
#include "base/text.h"
#include "job/review.h"
#include "source/file.h"
#include "source/link.h"
#include "sql/transfer.h"

constexpr int SAMPLE_ROWS = 5;
constexpr int SAMPLE_COLUMNS = 8;

static GPtrArray *quoted_names(const Session *session, Arena *arena, const GPtrArray *columns)
{
    GPtrArray *names = arena_list(arena);
    FOR_EACH (const Column, column, columns)
        g_ptr_array_add(names, (void *)session_quote(session, arena, column->name));
    return names;
}

static Rows *begin_sample(Review *review, const GPtrArray *columns)
{
    review->sample = arena_keep(review->job->arena, rows_new(), (GDestroyNotify)rows_free);
    FOR_EACH (const Column, column, columns)
        rows_add_column(review->sample, column->name);
    return review->sample;
}

static bool read_sample(Review *review, Session *session, const GPtrArray *columns, const char *rest, Error **error)
{
    Arena *arena = review->job->arena;
    g_autoptr(Rows) rows = transfer_select(session, quoted_names(session, arena, columns), columns,
                                           arena_printf(arena, "%s LIMIT %d", rest, SAMPLE_ROWS), error);
    Rows *sample = begin_sample(review, columns);
    for (size_t cell = 0; rows && cell < rows_count(rows) * columns->len; cell++)
        rows_add_value(sample, *rows_value(rows, cell / columns->len, cell % columns->len));
    return rows != nullptr;
}

static bool refuse_null_key(const char *name, Error **error)
{
    error_set(error, ERROR_REFUSED, "key column \"%s\" is NULL in some rows of the source", name);
    return error_hint(error, "A NULL key names no row. Leave those rows out, or choose another key.");
}

static bool refuse_doubled_key(const Review *review, const Value *values, Error **error)
{
    error_set(error, ERROR_REFUSED, "the source has the key %s twice, and staging refuses a duplicate key",
              stage_label_values(review->source->stage, review->job->arena, values));
    return error_hint(error, "Make the source give each key once.");
}

static bool count_rows(Review *review, Session *session, const GPtrArray *key, const char *rest, Error **error)
{
    Arena *arena = review->job->arena;
    g_autoptr(Rows) counts = session_query(session, error, "SELECT count(*), count(%s) %s",
                                           arena_join(arena, quoted_names(session, arena, key), "), count("), rest);
    if (!counts)
        return false;
    review->count = rows_int(counts, 0, 0);
    for (guint i = 0; i < key->len; i++) {
        if (rows_int(counts, 0, i + 1) < review->count)
            return refuse_null_key(((const Column *)key->pdata[i])->name, error);
    }
    return true;
}

/* The key, what the action writes, and what `where` reads; for a delete, any others too. */
static GPtrArray *telling_columns(const Review *review)
{
    const Target *target = &review->source->target;
    const PlanAction *action = &review->job->plan->action;
    GPtrArray *columns = arena_list(review->job->arena), *candidates = arena_list(review->job->arena);
    g_ptr_array_extend(columns, target->key, nullptr, nullptr);
    FOR_EACH (const PlanPair, pair, action->assignments)
        g_ptr_array_add(candidates, (void *)catalog_match_column(target->table->columns, pair->name));
    FOR_EACH (const char, name, action->sets)
        g_ptr_array_add(candidates, (void *)catalog_match_column(target->table->columns, name));
    FOR_EACH (Column, column, target->table->columns) {
        if (action->kind == ACTION_DELETE ||
            scanner_mentions(&session_dialect(review->job->session)->syntax, review->source->where, column->name))
            g_ptr_array_add(candidates, column);
    }
    FOR_EACH (Column, column, candidates) {
        if (column && columns->len < SAMPLE_COLUMNS && !g_ptr_array_find(columns, column, nullptr))
            g_ptr_array_add(columns, column);
    }
    return columns;
}

static bool count_target(Review *review, Error **error)
{
    Arena *arena = review->job->arena;
    Session *session = review->job->session;
    const Target *target = &review->source->target;
    const char *key = arena_join(arena, quoted_names(session, arena, target->key), ", ");
    const char *rest = arena_printf(arena, "FROM %s WHERE %s", target->table->sql, review->source->where);
    review->picked = review->source->where;
    review_show(review, "stage", arena_printf(arena, "SELECT %s %s", key, rest));
    return count_rows(review, session, target->key, rest, error) &&
           read_sample(review, session, telling_columns(review), arena_printf(arena, "%s ORDER BY %s", rest, key),
                       error);
}

static bool count_query(Review *review, Error **error)
{
    const Job *job = review->job;
    Arena *arena = job->arena;
    const PlanSource *from = &job->plan->source;
    g_autoptr(Session) link = from->link ? link_open(job->links, from->link, job->session, job->plan, error) : nullptr;
    Session *session = from->link ? link : job->session;
    const char *query =
        session ? names_query(&(Names){.session = session, .plan = job->plan}, arena, "from.query", from->query, error)
                : nullptr;
    const GPtrArray *offered = query ? transfer_describe(session, arena, query, error) : nullptr;
    if (!offered)
        return false;
    review_show(review, "stage", query);
    const Stage *stage = review->source->stage;
    GPtrArray *key = arena_list(arena);
    FOR_EACH (const StageColumn, column, stage->keys) {
        const Column *found = catalog_match_column(offered, column->column->name);
        if (found)
            g_ptr_array_add(key, (void *)found);
    }
    const char *rest = arena_printf(arena, "FROM (%s) AS bf_q", query);
    if (!read_sample(review, session, offered, rest, error))
        return false;
    if (key->len < stage->keys->len) /* its rows are numbered instead */
        return session_int(session, &review->count, error, "SELECT count(*) %s", rest);
    const GPtrArray *names = quoted_names(session, arena, key);
    const char *list = arena_join(arena, names, ", ");
    const Target *target = &review->source->target;
    if (target->table && !link)
        review->picked = arena_printf(arena, "(%s) IN (SELECT %s %s)",
                                      arena_join(arena, quoted_names(session, arena, target->key), ", "), list, rest);
    g_autoptr(Rows) twice =
        count_rows(review, session, key, rest, error)
            ? transfer_select(session, names, key,
                              arena_printf(arena,
                                           "FROM (SELECT %s %s GROUP BY %s HAVING count(*) > 1 LIMIT 1) AS bf_two",
                                           list, rest, list),
                              error)
            : nullptr;
    return twice && (rows_count(twice) == 0 || refuse_doubled_key(review, rows_value(twice, 0, 0), error));
}

/* The keys of a file that have been seen, as hashes, up to a number that keeps memory flat. */
typedef struct {
    Review *review;
    GHashTable *seen;
    int64_t repeats;
} FileKeys;

constexpr int MOST_COMPARED_KEYS = 1000000;

static bool take_line(FileKeys *keys, const Value *values, Error **error)
{
    const Stage *stage = keys->review->source->stage;
    guint64 hash = 14695981039346656037U; /* FNV-1a, over each value with its closing zero */
    for (guint i = 0; i < stage->keys->len; i++) {
        if (!values[i].data)
            return refuse_null_key(((const StageColumn *)stage->keys->pdata[i])->column->name, error);
        for (size_t at = 0; at <= values[i].length; at++)
            hash = (hash ^ (guchar)values[i].data[at]) * 1099511628211U;
    }
    void *item = GSIZE_TO_POINTER(hash); // NOLINT(performance-no-int-to-ptr)
    const bool is_new = g_hash_table_size(keys->seen) < MOST_COMPARED_KEYS ? g_hash_table_add(keys->seen, item)
                                                                           : !g_hash_table_contains(keys->seen, item);
    return is_new || ++keys->repeats <= keys->review->job->plan->source.max_bad_lines ||
           refuse_doubled_key(keys->review, values, error);
}

static bool take_lines(const Rows *chunk, void *context, Error **error)
{
    FileKeys *keys = context;
    Review *review = keys->review;
    for (size_t row = 0; row < rows_count(chunk); row++) {
        const Value *values = rows_value(chunk, row, 1);
        for (size_t i = 0; review->count < SAMPLE_ROWS && i < rows_width(review->sample); i++)
            rows_add_value(review->sample, values[i]);
        review->count++;
        if (!take_line(keys, values, error))
            return false;
    }
    return true;
}

static bool count_file(Review *review, Error **error)
{
    Arena *arena = review->job->arena;
    g_autoptr(GHashTable) seen = g_hash_table_new(nullptr, nullptr);
    int64_t bad_lines = 0;
    review->count = 0;
    begin_sample(review, stage_types(arena, stage_columns(review->source->stage, arena)));
    FileKeys keys = {review, seen, 0};
    if (!file_scan(review->source, take_lines, &keys, &bad_lines, error))
        return false;
    review->count += bad_lines;
    bad_lines += keys.repeats;
    if (bad_lines > review->job->plan->source.max_bad_lines)
        return error_set(error, ERROR_REFUSED, "the source has %s, more than from.max_bad_lines allows",
                         text_counted(arena, bad_lines, "bad line"));
    if (review->count > MOST_COMPARED_KEYS)
        review_note(review, "source", "a key that comes twice after the first %s lines shows only at staging",
                    text_count(arena, MOST_COMPARED_KEYS));
    if (bad_lines)
        review_note(review, "source", "%s will be set aside as FAILED", text_counted(arena, bad_lines, "bad line"));
    return true;
}

bool review_count(Review *review, Error **error)
{
    const Plan *plan = review->job->plan;
    review->is_exact = plan->action.kind != ACTION_SYNC && !(plan->source.since_column && review->job->run);
    switch (plan->source.kind) {
    case SOURCE_WHERE:
        return count_target(review, error);
    case SOURCE_QUERY:
        return count_query(review, error) || (!error_is(*error, ERROR_REFUSED) && error_prefix(error, "from.query"));
    default:
        return count_file(review, error);
    }
}
