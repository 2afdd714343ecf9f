/* The driver holds each result whole. MySQL has cursors only in stored programs, and filling a temporary table from a
 * snapshot would lock the rows. So a long answer is asked for page by page, and the pages must add up to its checksum.
 */
#include "sql/mysql/paging.h"

#include <inttypes.h>

#include "odbc/stream.h"
#include "sql/mariadb/reading.h"

constexpr int PAGE_BYTES = 1 << 22;
constexpr int CELL_OVERHEAD = 24;
constexpr int GUESSED_LONG_CELL = 1 << 16;

/* The answer of the survey in read_pages. */
enum {
    SURVEYED_ROWS,
    SURVEYED_BYTES,
    SURVEYED_CHECKSUM,
    SURVEYED_KEYS,
};

typedef struct {
    Session *session;
    Receiver *receiver;
    const char *merged;  /* a WITH clause through which conditions reach the query's indexes */
    const char *ordered; /* one that keeps its order */
    const char *cells, *bytes, *checksum;
    bool may_seek; /* its order allows pages by the first column */

    int64_t rows, sum; /* so far */
    GString *last_key;
} Paging;

static Paging plan_pages(Session *session, Arena *arena, const char *query, Receiver *receiver)
{
    const GPtrArray *columns = receiver->columns;
    GPtrArray *cells = arena_list(arena), *lengths = arena_list(arena), *sums = arena_list(arena);
    FOR_EACH (const Column, column, columns) {
        const char *exact = mariadb_exact(arena, column, arena_printf(arena, "c%u", cells->len + 1));
        arena_add(arena, cells, "%s", exact);
        arena_add(arena, lengths, "IFNULL(LENGTH(%s), 0) + %d", exact, CELL_OVERHEAD);
        arena_add(arena, sums, "IFNULL(CRC32(%s), '')", exact);
    }
    const char *order = mariadb_outer_order(session, arena, query, columns);
    const Column *first = columns->pdata[0];
    /* Without a LIMIT, the ORDER BY of an inner query is dropped. */
    return (Paging){session,
                    receiver,
                    mariadb_with(arena, query, columns),
                    mariadb_with(arena, arena_printf(arena, "(%s) LIMIT %" PRId64, query, INT64_MAX), columns),
                    arena_join(arena, cells, ", "),
                    arena_join(arena, lengths, " + "),
                    arena_printf(arena, "CRC32(CONCAT_WS(',', %s))", arena_join(arena, sums, ", ")),
                    order && g_regex_match_simple("^(ORDER BY c1 (ASC)?(,.*)?)?$", order, G_REGEX_CASELESS, 0) &&
                        (first->family == TYPE_INTEGER || (first->family == TYPE_TEXT && first->length < 1024)),
                    .last_key = nullptr};
}

static bool add_page(const Rows *rows, void *context, Error **error)
{
    Paging *paging = context;
    const size_t count = rows_count(rows);
    for (size_t row = 0; row < count; row++)
        paging->sum += rows_int(rows, row, paging->receiver->columns->len);
    paging->rows += (int64_t)count;
    const Value *key = rows_value(rows, count - 1, 0);
    g_string_append_len(g_string_truncate(paging->last_key, 0), key->data, (gssize)key->length);
    return mariadb_add_rows(rows, paging->receiver, error);
}

static bool read_page(Paging *paging, int64_t length, bool seeks, Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    const Column *first = paging->receiver->columns->pdata[0];
    const Value last = {VALUE_TEXT, paging->last_key->str, paging->last_key->len};
    const char *after = first->family == TYPE_INTEGER ? last.data : mariadb_inline(arena, bind_value(arena, &last));
    const char *which = !seeks         ? arena_printf(arena, "LIMIT %" PRId64 ",", paging->rows)
                        : paging->rows ? arena_printf(arena, "WHERE c1 > %s ORDER BY c1 LIMIT", after)
                                       : "ORDER BY c1 LIMIT";
    return db_stream(session_db(paging->session),
                     arena_printf(arena, "%s SELECT %s, CONCAT(%s) FROM batchfix_query %s %" PRId64,
                                  seeks ? paging->merged : paging->ordered, paging->cells, paging->checksum, which,
                                  length),
                     add_page, paging, error);
}

static bool read_pages(Paging *paging, Error **error)
{
    g_autoptr(Rows) survey =
        session_query(paging->session, error, "%s SELECT COUNT(*), CEIL(AVG(%s)), SUM(%s), %s FROM batchfix_query",
                      paging->merged, paging->bytes, paging->checksum, paging->may_seek ? "COUNT(DISTINCT c1)" : "0");
    if (!survey)
        return false;
    const int64_t total = rows_int(survey, 0, SURVEYED_ROWS);
    const int64_t length = PAGE_BYTES / MAX(rows_int(survey, 0, SURVEYED_BYTES), 1) + 1;
    if (total < length)
        return read_page(paging, INT64_MAX, false, error);
    for (int64_t asked = 0; asked < total && asked == paging->rows; asked += length) {
        if (!read_page(paging, length, rows_int(survey, 0, SURVEYED_KEYS) == total, error))
            return false;
    }
    if (paging->rows == total && paging->sum == rows_int(survey, 0, SURVEYED_CHECKSUM))
        return true;
    error_set(error, ERROR_STATEMENT, "the query's answer changed while it was read in pages");
    return error_hint(error, "Select a unique key first, and leave out functions such as RAND() and UUID().");
}

/* How many rows surely fit in a page. */
static int64_t short_answer(const GPtrArray *columns)
{
    int64_t bytes = 1;
    FOR_EACH (const Column, column, columns) {
        const bool sized = column->family == TYPE_TEXT || column->family == TYPE_BYTES || column->family == TYPE_OTHER;
        bytes += CELL_OVERHEAD + (sized ? MIN(column->length ? column->length : INT64_MAX, GUESSED_LONG_CELL) : 0);
    }
    return PAGE_BYTES / bytes + 1;
}

static bool keep_rows(const Rows *chunk, void *context, [[maybe_unused]] Error **error)
{
    for (size_t i = 0, width = rows_width(chunk); i < rows_count(chunk) * width; i++)
        rows_add_value(context, *rows_value(chunk, i / width, i % width));
    return true;
}

bool mysql_stream_in_pages(Session *session, Arena *arena, const char *query, Receiver *receiver, Error **error)
{
    Paging paging = plan_pages(session, arena, query, receiver);
    const int64_t few = short_answer(receiver->columns);
    const char *with =
        mariadb_with(arena, arena_printf(arena, "(%s) LIMIT %" PRId64, query, few + 1), receiver->columns);
    g_autoptr(Rows) start = codec_arguments(receiver->columns->len);
    if (!db_stream(session_db(session),
                   arena_printf(arena, "%s SELECT %s FROM batchfix_query LIMIT %" PRId64, with, paging.cells, few + 1),
                   keep_rows, start, error))
        return false;
    if ((int64_t)rows_count(start) <= few)
        return mariadb_add_rows(start, receiver, error);

    g_autoptr(GString) last_key = g_string_new(nullptr);
    paging.last_key = last_key;
    /* NOW() must be the same on every page. */
    const bool read =
        session_exec(session, error, "SET timestamp = UNIX_TIMESTAMP(NOW(6))") && read_pages(&paging, error);
    db_exec(session_db(session), "SET timestamp = DEFAULT", nullptr, nullptr);
    return read;
}
