#include "source/query.h"

#include <inttypes.h>
#include <pthread.h>

#include "base/interrupt.h"
#include "catalog/fit.h"
#include "source/data.h"
#include "source/difference.h"
#include "source/link.h"
#include "source/names.h"
#include "source/since.h"
#include "sql/dialect.h"
#include "sql/transfer.h"

typedef struct {
    Session *link; /* NULL on the run's own database */
    const char *sql;
    GPtrArray *offered, *chosen; /* Columns, as data_shape has them */
    const Column *since;         /* one of them, or NULL */
    int64_t checked;             /* rows, by check_chunk */
} Query;

static bool describe(Source *source, Error **error)
{
    const PlanSource *from = &source->plan->source;
    Query *query = source->details = arena_struct(source->arena, Query);
    if (from->link) {
        query->link = link_open(source->links, from->link, source->session, source->plan, error);
        if (!arena_keep(source->arena, query->link, (GDestroyNotify)session_close))
            return false;
    }
    Session *reader = query->link ? query->link : source->session;
    const Names names = {.session = reader, .plan = source->plan};
    if (!(query->sql = names_query(&names, source->arena, "from.query", from->query, error)))
        return false;
    if (!(query->offered = transfer_describe(reader, source->arena, query->sql, error)))
        return error_prefix(error, "from.query");
    if (data_needs_lines(source, query->offered)) {
        query->sql = arena_printf(source->arena, "SELECT row_number() OVER () AS %s, bf_q.* FROM (%s) AS bf_q",
                                  DATA_LINE_COLUMN, query->sql);
        if (!(query->offered = transfer_describe(reader, source->arena, query->sql, error)))
            return error_prefix(error, "from.query");
    }
    if (from->since_column && !(query->since = since_column(source, query->offered, error)))
        return false;
    /* Naming an origin gives carried columns the target's types. */
    const Session *origin = difference_applies(source->plan) ? reader : query->link;
    return (query->chosen = data_shape(source, query->offered, origin, error)) != nullptr;
}

static bool is_wider_decimal(const Column *from, const Column *to)
{
    return from->family == TYPE_DECIMAL && to->family == TYPE_DECIMAL &&
           (to->scale < 0 || (from->scale >= 0 && from->scale <= to->scale));
}

/* Whether the server either keeps a value whole or refuses it. */
static bool converts_exactly(const Column *from, const Column *to)
{
    return g_str_equal(from->type, to->type) || is_wider_decimal(from, to) ||
           (from->family == TYPE_INTEGER && (to->family == TYPE_INTEGER || to->family == TYPE_DECIMAL)) ||
           (from->family == TYPE_TEXT && to->family == TYPE_TEXT &&
            (to->length == 0 || (from->length && from->length <= to->length)));
}

static bool is_exact(const Source *source, const Query *query)
{
    const GPtrArray *types = stage_types(source->arena, stage_columns(source->stage, source->arena));
    bool exact = true;
    for (guint i = 0; i < types->len; i++)
        exact = exact && converts_exactly(query->chosen->pdata[i], types->pdata[i]);
    return exact;
}

static const char *relation(const Source *source)
{
    Arena *arena = source->arena;
    const Query *query = source->details;
    const GPtrArray *types = stage_types(arena, stage_columns(source->stage, arena));
    const GPtrArray *names = data_names(source->stage, arena);
    if (query->link || query->since)
        return nullptr;
    GPtrArray *values = arena_list(arena);
    FOR_EACH (const Column, from, query->chosen) {
        const Column *to = types->pdata[values->len];
        if (!g_str_equal(from->declaration, to->declaration) && !is_wider_decimal(from, to) &&
            !(from->family == TYPE_INTEGER && to->family == TYPE_INTEGER))
            return nullptr;
        arena_add(arena, values, "bf_q.%s AS %s", session_quote(source->session, arena, from->name),
                  (const char *)names->pdata[values->len]);
    }
    return arena_printf(arena, "(SELECT %s FROM (%s) AS bf_q)", arena_join(arena, values, ", "), query->sql);
}

static bool note_mark(Source *source, const Query *query, Error **error)
{
    Arena *arena = source->arena;
    guint place = 0;
    return !g_ptr_array_find(query->chosen, query->since, &place) ||
           since_note_table(source, source->stage->data, data_names(source->stage, arena)->pdata[place],
                            stage_types(arena, stage_columns(source->stage, arena))->pdata[place], error);
}

static bool load_in_server(const Source *source, const Query *query, const char *sql, Error **error)
{
    Arena *arena = source->arena;
    GPtrArray *values = arena_list(arena);
    FOR_EACH (const Column, column, query->chosen)
        arena_add(arena, values, "bf_q.%s", session_quote(source->session, arena, column->name));
    return session_exec(source->session, error,
                        "INSERT INTO %s (bf_line_id, %s) SELECT row_number() OVER (), %s FROM (%s) AS bf_q",
                        source->stage->data, arena_join(arena, data_names(source->stage, arena), ", "),
                        arena_join(arena, values, ", "), sql);
}

/* Rows on their way through this process. One chunk is inserted while the next is read. */
typedef struct {
    Source *source;
    int64_t count, last_key;
    bool is_unsorted; /* unless the key's first column is an integer that rises from row to row */
    Rows *sending;    /* NULL unless `sender` runs */
    pthread_t sender;
    Error *failure;
} Copy;

static void *send_rows(void *context)
{
    Copy *copy = context;
    data_insert(copy->source->stage, copy->source->session, copy->sending, &copy->failure);
    return nullptr;
}

static bool await_sender(Copy *copy, Error **error)
{
    if (copy->sending)
        pthread_join(copy->sender, nullptr);
    g_clear_pointer(&copy->sending, rows_free);
    return !copy->failure || error_move(error, &copy->failure);
}

/* Takes over `rows`. */
static bool start_sender(Copy *copy, Rows *rows, Error **error)
{
    copy->sending = rows;
    if (pthread_create(&copy->sender, nullptr, send_rows, copy) == 0)
        return true;
    g_clear_pointer(&copy->sending, rows_free);
    return error_set(error, ERROR_FATAL, "cannot start a thread");
}

static void note_key(Copy *copy, const Value *key)
{
    const int64_t number = key->kind == VALUE_INTEGER ? g_ascii_strtoll(key->data, nullptr, 10) : 0;
    copy->is_unsorted |= key->kind != VALUE_INTEGER || (copy->count > 1 && number <= copy->last_key);
    copy->last_key = number;
}

/* The chunk as data_insert takes it. */
static Rows *fit_chunk(Copy *copy, const Rows *chunk, Error **error)
{
    const Query *query = copy->source->details;
    g_autoptr(Arena) arena = arena_new();
    const GPtrArray *types = stage_types(arena, stage_columns(copy->source->stage, arena));
    guint *places = arena_alloc(arena, types->len * sizeof(guint));
    g_autoptr(Rows) rows = rows_new();
    rows_add_column(rows, "");
    for (guint i = 0; i < types->len; i++) {
        g_ptr_array_find(query->offered, query->chosen->pdata[i], &places[i]);
        rows_add_column(rows, "");
    }
    for (size_t row = 0, count = rows_count(chunk); row < count; row++) {
        const Value *cells = rows_value(chunk, row, 0);
        char number[24];
        g_snprintf(number, sizeof number, "%" PRId64, ++copy->count);
        rows_add_value(rows, value_of(VALUE_INTEGER, number));
        for (guint i = 0; i < types->len; i++) {
            const Column *type = types->pdata[i];
            Value value = cells[places[i]];
            if (!fit_value(arena, type, &value, error)) {
                error_prefix(error, "row %s, column \"%s\"", number, type->name);
                return nullptr;
            }
            if (i == 0)
                note_key(copy, &value);
            rows_add_value(rows, value);
        }
    }
    return g_steal_pointer(&rows);
}

static bool copy_chunk(const Rows *chunk, void *context, Error **error)
{
    Copy *copy = context;
    const Query *query = copy->source->details;
    g_autoptr(Rows) rows = fit_chunk(copy, chunk, error);
    guint since = 0;
    if (!rows ||
        (g_ptr_array_find(query->offered, query->since, &since) && !since_note_rows(copy->source, chunk, since, error)))
        return false;
    if (interrupt_requested())
        return error_set(error, ERROR_STOPPED, "stopped while staging");
    return await_sender(copy, error) && start_sender(copy, g_steal_pointer(&rows), error);
}

static bool copy_rows(Source *source, Session *reader, const char *sql, Error **error)
{
    Copy copy = {.source = source};
    const bool is_read = transfer_stream(reader, sql, copy_chunk, &copy, error);
    const bool is_sent = await_sender(&copy, is_read ? error : nullptr);
    const Column *key = ((const StageColumn *)source->stage->keys->pdata[0])->column;
    if (!copy.is_unsorted && key->family == TYPE_INTEGER)
        source->distinct_keys = copy.count;
    return is_read && is_sent;
}

static bool check_chunk(const Rows *chunk, void *context, Error **error)
{
    const Source *source = context;
    Query *query = source->details;
    g_autoptr(Arena) arena = arena_new();
    const GPtrArray *types = stage_types(arena, stage_columns(source->stage, arena));
    for (guint i = 0, place = 0; i < types->len; i++) {
        const Column *type = types->pdata[i];
        g_ptr_array_find(query->offered, query->chosen->pdata[i], &place);
        for (size_t row = 0; !converts_exactly(query->chosen->pdata[i], type) && row < rows_count(chunk); row++) {
            Value value = *rows_value(chunk, row, place);
            char digits[G_ASCII_DTOSTR_BUF_SIZE];
            /* Such a database computes decimals in floating point, whose last digits are noise. */
            if (value.kind == VALUE_FLOAT && type->family == TYPE_DECIMAL)
                value = value_of(VALUE_FLOAT,
                                 g_ascii_formatd(digits, sizeof digits, "%.14g", g_ascii_strtod(value.data, nullptr)));
            if (!fit_value(arena, type, &value, error))
                return error_prefix(error, "row %" PRId64 ", column \"%s\"", query->checked + (int64_t)row + 1,
                                    type->name);
        }
    }
    query->checked += (int64_t)rows_count(chunk);
    return !interrupt_requested() || error_set(error, ERROR_STOPPED, "stopped while staging");
}

static bool load(Source *source, Error **error)
{
    const Query *query = source->details;
    const char *sql =
        since_narrow(source, query->link ? query->link : source->session, query->since, query->sql, error);
    if (!sql)
        return false;
    /* A single writer could not load the table while another connection reads, so it reads the query twice. */
    const bool reads_twice =
        !query->link && !is_exact(source, query) && session_dialect(source->session)->single_writer;
    if (reads_twice && !transfer_stream(source->session, sql, check_chunk, source, error))
        return error_prefix(error, "from.query");
    if (reads_twice || (!query->link && is_exact(source, query)))
        return (load_in_server(source, query, sql, error) || error_prefix(error, "from.query")) &&
               note_mark(source, query, error);
    g_autoptr(Session) own = query->link ? nullptr : session_clone(source->session, nullptr, SESSION_READER, error);
    Session *reader = query->link ? query->link : own;
    return (reader && copy_rows(source, reader, sql, error)) || error_prefix(error, "from.query");
}

const SourceType query_source = {.describe = describe, .load = load, .relation = relation};
