#include "source/since.h"

#include <inttypes.h>

#include "base/text.h"
#include "sql/chronology.h"
#include "sql/moment.h"
#include "sql/transfer.h"

constexpr int LONGEST_SHOWN = 60;

/* A value of the column: a whole number, or a moment. */
typedef struct {
    bool is_moment;
    Moment moment;
    int64_t whole; /* the number, or the moment's seconds */
} Mark;

const Column *since_column(const Source *source, const GPtrArray *offered, Error **error)
{
    const char *name = source->plan->source.since_column;
    const Column *column = catalog_match_column(offered, name);
    if (!column) {
        error_set(error, ERROR_REFUSED, "from.since: the query has no column \"%s\"", name);
        error_hint(error, "Select it along with the others.");
        return nullptr;
    }
    const TypeFamily family = column->family;
    if (column->traits & TRAIT_DYNAMIC || family == TYPE_INTEGER || family == TYPE_DECIMAL || family == TYPE_DATE ||
        family == TYPE_TIMESTAMP || family == TYPE_INSTANT)
        return column;
    error_set(error, ERROR_REFUSED, "from.since: column \"%s\" is %s", name, column->type);
    error_hint(error, "Name a timestamp, a date or a whole number that rises with each change.");
    return nullptr;
}

static bool read_mark(const Source *source, const char *text, Mark *mark, Error **error)
{
    *mark = (Mark){};
    if (g_ascii_string_to_signed(text, 10, INT64_MIN, INT64_MAX, &mark->whole, nullptr))
        return true;
    mark->is_moment = moment_parse(text, strlen(text), &mark->moment) && mark->moment.has_date;
    if (mark->is_moment) {
        mark->whole = moment_epoch(&mark->moment);
        return true;
    }
    error_set(error, ERROR_REFUSED, "from.since: \"%s\" in column \"%s\" is no timestamp, date or whole number",
              text_line(source->arena, text, LONGEST_SHOWN), source->plan->source.since_column);
    return error_hint(error, "Correct that row, or leave it out of the query.");
}

static Value less_overlap(Arena *arena, Mark mark, int64_t overlap)
{
    const int64_t least = MAX(mark.whole, INT64_MIN + overlap) - overlap;
    if (!mark.is_moment)
        return value_of(VALUE_INTEGER, arena_printf(arena, "%" PRId64, least));
    Moment moment = mark.moment;
    moment_set_epoch(&moment, least);
    moment.has_time = mark.moment.has_time;
    moment.has_offset = mark.moment.has_offset;
    char *text = arena_alloc(arena, MOMENT_TEXT_SIZE);
    return (Value){VALUE_TEXT, text, moment_format(moment, text)};
}

const char *since_narrow(const Source *source, const Session *reader, const Column *column, const char *query,
                         Error **error)
{
    Arena *arena = source->arena;
    Mark mark;
    if (!source->since_mark)
        return query;
    if (!read_mark(source, source->since_mark, &mark, error))
        return nullptr;
    const Value least = less_overlap(arena, mark, source->plan->source.since_overlap_seconds);
    const char *name = arena_printf(arena, "bf_since.%s", session_quote(reader, arena, column->name));
    return arena_printf(arena, "SELECT * FROM (%s) AS bf_since WHERE %s", query,
                        chronology_from(reader, arena, column, name, &least));
}

/* What some servers have for "never". It comes before every mark. */
static bool is_never(const char *text)
{
    return g_str_has_prefix(text, "0000-00-00") || g_str_equal(text, "-infinity");
}

bool since_note_rows(Source *source, const Rows *rows, size_t place, Error **error)
{
    const char *greatest = source->since_mark;
    Mark best = {}, mark;
    if (greatest && !read_mark(source, greatest, &best, error))
        return false;
    for (size_t row = 0; row < rows_count(rows); row++) {
        const char *text = rows_text(rows, row, place);
        if (!text || is_never(text))
            continue;
        if (!read_mark(source, text, &mark, error))
            return false;
        if (greatest && mark.is_moment != best.is_moment)
            return error_set(error, ERROR_REFUSED, "from.since: column \"%s\" mixes times and numbers: %s and %s",
                             source->plan->source.since_column, greatest, text);
        if (!greatest || mark.whole > best.whole ||
            (mark.whole == best.whole && mark.moment.microsecond > best.moment.microsecond)) {
            best = mark;
            greatest = text;
        }
    }
    if (greatest != source->since_mark)
        source->since_mark = arena_copy(source->arena, greatest);
    return true;
}

bool since_note_table(Source *source, const char *table, const char *name, const Column *column, Error **error)
{
    Arena *arena = source->arena;
    GPtrArray *names = arena_list(arena), *types = arena_list(arena);
    g_ptr_array_add(names, (void *)name);
    g_ptr_array_add(types, (void *)column);
    const char *rest =
        arena_printf(arena, "FROM (SELECT %s FROM %s WHERE %s IS NOT NULL ORDER BY %s DESC LIMIT 1) AS bf_last", name,
                     table, name, chronology_order(source->session, arena, column, name));
    g_autoptr(Rows) rows = transfer_select(source->session, names, types, rest, error);
    return rows && since_note_rows(source, rows, 0, error);
}
