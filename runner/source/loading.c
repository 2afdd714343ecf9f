#include "source/loading.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>

#include "base/interrupt.h"
#include "base/text.h"
#include "catalog/fit.h"
#include "source/data.h"
#include "source/rejects.h"
#include "sql/dialect.h"
#include "sql/inserting.h"
#include "textfile/splitter.h"

constexpr int CHUNK_BYTES = 2 * 1024 * 1024;
constexpr int MOST_LOADERS = 4;

/* A file while it is read. */
typedef struct {
    const LoadedFile *file;
    int64_t number; /* from 0 */
    pthread_mutex_t lock;
    TextReader *reader;
    TextRecords *records;
    bool is_done;
    bool is_unsorted; /* unless each record is on the next line, and has a greater integer key */
    int64_t first_line, last_line, last_key;
} Cursor;

typedef struct {
    const Source *source;
    const GPtrArray *expected, *types;
    const Column **targets; /* for each type, the target's column that its values must also fit, or NULL */
    int64_t row_limit;
    const char *row_limit_setting;
    Cursor *cursors;
    guint cursor_count;
    pthread_mutex_t writer; /* of the one session that a single writer has */
    atomic_int_fast64_t rejected, sent;
    atomic_bool has_failed;
    atomic_uint_fast64_t digest;
    int64_t sorted_at; /* as in Stage */
    TransferSink sink; /* if set, it takes the place of the data table */
    void *sink_context;
} Load;

typedef struct {
    Load *load;
    guint index;
    pthread_t thread;
    Session *session;
    Cursor *cursor;
    Rows *rows, *rejects;
    Value *row; /* bf_line_id, then stage_columns */
    Error *error;
} Loader;

static bool locate(const Cursor *cursor, int64_t line, guint column, Error **error)
{
    const int place = cursor->file->places[column];
    (*error)->class = ERROR_REFUSED;
    return split_locate(cursor->file->input, line, cursor->file->names, (size_t)MAX(place, 0), error);
}

static void add_row(Rows *rows, const Value *row)
{
    for (size_t i = 0; i < rows_width(rows); i++)
        rows_add_value(rows, row[i]);
}

/* Keeps the loader's row, or `text` if the line has no values, as rejected; or hands the fault on as the refusal. */
static bool set_aside(Loader *loader, Arena *arena, const char *text, Error **fault, Error **error)
{
    const Source *source = loader->load->source;
    if (atomic_fetch_add(&loader->load->rejected, 1) >= source->plan->source.max_bad_lines)
        return rejects_refuse(source->plan, fault, error);
    rejects_add(loader->rejects, arena, source->stage, loader->row, text, *fault);
    error_clear(fault);
    for (guint i = source->stage->by_line ? source->stage->keys->len : 0; i < loader->load->types->len; i++)
        loader->row[i + 1] = value_of(VALUE_NULL, nullptr);
    return true;
}

static Value number_value(Arena *arena, int64_t number)
{
    return value_of(VALUE_INTEGER, arena_printf(arena, "%" PRId64, number));
}

static void take_values(Loader *loader, Arena *arena, const TextRecord *record)
{
    const Cursor *cursor = loader->cursor;
    loader->row[0] = number_value(arena, cursor->number * STAGE_FILE_STRIDE + record->line);
    for (guint i = 0; i < loader->load->types->len; i++) {
        const int place = cursor->file->places[i];
        loader->row[i + 1] = place >= 0 && record->values ? record->values[place]
                             : place == PLACE_LINE        ? number_value(arena, record->line)
                             : place == PLACE_FILE        ? number_value(arena, cursor->number + 1)
                                                          : value_of(VALUE_NULL, nullptr);
    }
}

/* In a file of rejected rows, a line that could not be split has its text in a column that is not read. */
static bool is_uncorrected(const Loader *loader, const TextRecord *record)
{
    for (guint i = 0; i < loader->cursor->file->names->len; i++) {
        if (record->values[i].data)
            return false;
    }
    return text_reader_is_protected(loader->cursor->reader);
}

static bool fit_row(Loader *loader, Arena *arena, const TextRecord *record, Error **fault)
{
    const Load *load = loader->load;
    for (guint i = 0; i < load->types->len; i++) {
        Value *value = &loader->row[i + 1], copy = *value;
        if (!value->data && i < load->source->stage->keys->len) {
            error_set(fault, ERROR_REFUSED, "the key is NULL (empty)");
            error_hint(fault, "A NULL key names no row. Fill it in, or remove the line.%s",
                       ((const Column *)load->types->pdata[i])->identity
                           ? " For the database to number new rows, leave the column out with `columns` (--columns)."
                           : "");
            return locate(loader->cursor, record->line, i, fault);
        }
        if (value->data && ((load->targets[i] && !fit_value(arena, load->targets[i], &copy, fault)) ||
                            !fit_value(arena, load->types->pdata[i], value, fault)))
            return locate(loader->cursor, record->line, i, fault);
    }
    if (!is_uncorrected(loader, record))
        return true;
    error_set(fault, ERROR_REFUSED, "the rejected line has not been given any values");
    error_hint(fault, "Fill them in from batchfix_text, or remove the line.");
    return split_locate(loader->cursor->file->input, record->line, loader->cursor->file->names, 0, fault);
}

/* Not even the rejected lines' table could take such a row. */
static bool check_size(const Loader *loader, Arena *arena, const TextRecord *record, Error **error)
{
    const Load *load = loader->load;
    size_t bytes = 0;
    guint longest = 0;
    for (guint i = 0; load->row_limit && i < load->types->len; i++) {
        bytes += loader->row[i + 1].length;
        longest = loader->row[i + 1].length > loader->row[longest + 1].length ? i : longest;
    }
    if ((int64_t)bytes <= load->row_limit)
        return true;
    error_set(error, ERROR_REFUSED, "the record has %s, more than the server takes at once",
              text_counted(arena, (int64_t)bytes, "byte"));
    error_hint(error, "Raise the server's %s.", load->row_limit_setting);
    return locate(loader->cursor, record->line, longest, error);
}

static void close_cursor(Cursor *cursor)
{
    g_clear_pointer(&cursor->records, text_records_free);
    g_clear_pointer(&cursor->reader, text_reader_free);
    cursor->is_done = true;
}

static void note_order(Cursor *cursor, int64_t line, const Value *key)
{
    const int64_t number = key->kind == VALUE_INTEGER ? g_ascii_strtoll(key->data, nullptr, 10) : 0;
    cursor->is_unsorted |= key->kind != VALUE_INTEGER ||
                           (cursor->first_line && (line != cursor->last_line + 1 || number <= cursor->last_key));
    cursor->first_line = cursor->first_line ? cursor->first_line : line;
    cursor->last_line = line;
    cursor->last_key = number;
}

static bool read_record(Loader *loader, Arena *arena, Error **error)
{
    TextRecord record;
    g_autoptr(Error) fault = nullptr;
    const TextStep step = text_records_next(loader->cursor->records, &record, &fault);
    if (step == TEXT_FAILED)
        return error_move(error, &fault);
    if (step == TEXT_END) {
        close_cursor(loader->cursor);
        return true;
    }
    take_values(loader, arena, &record);
    const bool is_bad = step == TEXT_BAD_LINE || !fit_row(loader, arena, &record, &fault);
    if (!check_size(loader, arena, &record, error))
        return false;
    if (is_bad) {
        g_autofree char *text = record.values ? nullptr : text_record_raw(&record);
        if (!set_aside(loader, arena, text, &fault, error))
            return false;
        if (loader->load->sink)
            return true;
    }
    note_order(loader->cursor, record.line, &loader->row[1]);
    add_row(loader->rows, loader->row);
    return true;
}

/* With the cursor's lock. */
static bool read_chunk(Loader *loader, Error **error)
{
    Cursor *cursor = loader->cursor;
    g_autoptr(Arena) arena = arena_new();
    if (!cursor->is_done && !cursor->reader) {
        cursor->reader = text_reader_new(cursor->file->input, &loader->load->source->plan->source.format,
                                         loader->load->expected, error);
        cursor->records = cursor->reader ? text_records_new(cursor->reader, cursor->file->columns, error) : nullptr;
    }
    while (!*error && !cursor->is_done && rows_bytes(loader->rows) + rows_bytes(loader->rejects) < CHUNK_BYTES)
        read_record(loader, arena, error);
    if (*error)
        close_cursor(cursor);
    return !*error;
}

static Rows *new_rows(size_t width)
{
    Rows *rows = rows_new();
    while (rows_width(rows) < width)
        rows_add_column(rows, "");
    return rows;
}

/* An audit may load inside a transaction, which must outlive the server's refusal of a value. */
static bool insert_or_undo(const Loader *loader, const Rows *rows, Error **error)
{
    const Stage *stage = loader->load->source->stage;
    Session *session = loader->session;
    if (!session_in_transaction(session))
        return data_insert(stage, session, rows, error);
    if (!session_exec(session, error, "SAVEPOINT bf_rows"))
        return false;
    if (data_insert(stage, session, rows, error))
        return session_exec(session, error, "RELEASE SAVEPOINT bf_rows");
    session_exec(session, nullptr, "ROLLBACK TO SAVEPOINT bf_rows");
    return false;
}

static bool send_row(Loader *loader, const Value *row, Error **error)
{
    g_autoptr(Rows) one = new_rows(rows_width(loader->rows));
    add_row(one, row);
    return insert_or_undo(loader, one, error);
}

/* The first column whose value alone the server refuses. */
static guint blame_column(Loader *loader, Arena *arena)
{
    const guint width = loader->load->types->len;
    for (guint i = 0; i < width; i++) {
        Value *alone = arena_alloc(arena, (width + 1) * sizeof(Value));
        alone[0] = loader->row[0];
        alone[i + 1] = loader->row[i + 1];
        const bool is_own = !session_in_transaction(loader->session);
        const bool is_taken =
            (!is_own || session_begin(loader->session, TRANSACTION_PLAIN, nullptr)) && send_row(loader, alone, nullptr);
        if (is_own)
            session_rollback(loader->session);
        if (!is_taken)
            return i;
    }
    return 0;
}

/* A sync goes on to change the data table, so its rows cannot be counted against the staged keys. */
static bool is_counted(const Source *source)
{
    return source->plan->action.kind != ACTION_SYNC;
}

/* Numbering flushes the rows, and notices if the server has lost any meanwhile. */
static bool insert_rows(const Loader *loader, const Rows *rows, Error **error)
{
    const Source *source = loader->load->source;
    Session *session = loader->session;
    if (!is_counted(source) || session_in_transaction(session) || rows_count(rows) == 0)
        return insert_or_undo(loader, rows, error);
    return session_begin(session, TRANSACTION_PLAIN, error) &&
           session_finish(session,
                          inserting_defer_flush(session, error) && data_insert(source->stage, session, rows, error),
                          error);
}

/* Only the server can judge some values, such as JSON or text for a narrow character set. Halving finds their lines. */
static bool send_rows(Loader *loader, const Rows *rows, Error **error)
{
    g_autoptr(Error) fault = nullptr;
    const size_t count = rows_count(rows), width = rows_width(rows);
    if (insert_rows(loader, rows, &fault))
        return true;
    if (fault->class != ERROR_DATA)
        return error_move(error, &fault);
    if (count == 1) {
        g_autoptr(Arena) arena = arena_new();
        memcpy(loader->row, rows_value(rows, 0, 0), width * sizeof(Value));
        locate(loader->cursor, rows_int(rows, 0, 0) % STAGE_FILE_STRIDE, blame_column(loader, arena), &fault);
        return set_aside(loader, arena, nullptr, &fault, error) && send_row(loader, loader->row, error);
    }
    g_autoptr(Rows) first = new_rows(width), second = new_rows(width);
    for (size_t row = 0; row < count; row++)
        add_row(row < count / 2 ? first : second, rows_value(rows, row, 0));
    return send_rows(loader, first, error) && send_rows(loader, second, error);
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9E3779B97F4A7C15);
    return hash ^ hash >> 29;
}

static uint64_t mix_value(uint64_t hash, const Value *value)
{
    if (!value->data)
        return mix(hash, 1);
    hash = mix(hash, value->length + 2);
    size_t at = 0;
    for (uint64_t word; at + sizeof word <= value->length; at += sizeof word) {
        memcpy(&word, value->data + at, sizeof word);
        hash = mix(hash, GUINT64_FROM_LE(word));
    }
    uint64_t rest = 0;
    for (; at < value->length; at++)
        rest = rest << 8 | (unsigned char)value->data[at];
    return mix(hash, rest);
}

/* A hash of each row's values, summed so that neither lines nor their order count. */
static uint64_t digest_of(const Rows *rows)
{
    uint64_t sum = 0;
    for (size_t row = 0, count = rows_count(rows), width = rows_width(rows); row < count; row++) {
        const Value *cells = rows_value(rows, row, 0);
        uint64_t hash = 0;
        for (const Value *cell = cells + 1; cell < cells + width; cell++)
            hash = mix_value(hash, cell);
        sum += mix(hash, width);
    }
    return sum;
}

static bool send_chunk(Loader *loader, Error **error)
{
    Load *load = loader->load;
    const bool shares_session = loader->session == load->source->session;
    load->digest += digest_of(loader->rows);
    load->sent += (int64_t)rows_count(loader->rows);
    if (shares_session)
        pthread_mutex_lock(&load->writer);
    const bool sent = load->sink ? load->sink(loader->rows, load->sink_context, error)
                                 : send_rows(loader, loader->rows, error) &&
                                       rejects_insert(load->source->stage, loader->session, loader->rejects, error);
    if (shares_session)
        pthread_mutex_unlock(&load->writer);
    rows_clear(loader->rows);
    rows_clear(loader->rejects);
    return sent;
}

static bool load_file(Loader *loader, Cursor *cursor, Error **error)
{
    loader->cursor = cursor;
    for (bool is_done = false; !is_done && !loader->load->has_failed;) {
        if (interrupt_requested())
            return error_set(error, ERROR_STOPPED, "stopped while staging");
        pthread_mutex_lock(&cursor->lock);
        const bool is_read = read_chunk(loader, error);
        is_done = cursor->is_done;
        pthread_mutex_unlock(&cursor->lock);
        if (!is_read || !send_chunk(loader, error))
            return false;
    }
    return true;
}

/* Each loader begins with another file, and then helps with the rest. */
static void *run_loader(void *context)
{
    Loader *loader = context;
    Load *load = loader->load;
    for (guint i = 0; i < load->cursor_count && !loader->error; i++)
        load_file(loader, &load->cursors[(loader->index + i) % load->cursor_count], &loader->error);
    if (loader->error)
        load->has_failed = true;
    return nullptr;
}

static const Column **find_targets(const Source *source, Arena *arena, const GPtrArray *types)
{
    const Column **targets = (const Column **)arena_alloc(arena, types->len * sizeof(void *));
    for (guint i = 0; data_is_written(source->plan) && i < types->len; i++) {
        const Column *type = types->pdata[i], *target = catalog_match_column(source->target.table->columns, type->name);
        targets[i] = target != type ? target : nullptr;
    }
    return targets;
}

/* A further connection is only a help, so one that cannot be had is left out. */
static guint prepare_loaders(Load *load, Arena *arena, Loader *loaders)
{
    const Source *source = load->source;
    guint count = 0;
    for (; count < (load->sink ? 1 : MIN(source->plan->threads, MOST_LOADERS)); count++) {
        Session *session = source->session;
        if (count > 0 && !session_dialect(session)->single_writer)
            session = arena_keep(arena, session_clone(session, nullptr, SESSION_WRITER, nullptr),
                                 (GDestroyNotify)session_close);
        if (!session)
            break;
        loaders[count] = (Loader){load,
                                  count,
                                  .session = session,
                                  .rows = arena_keep(arena, new_rows(load->types->len + 1), (GDestroyNotify)rows_free),
                                  .rejects = arena_keep(arena, rejects_new(source->stage), (GDestroyNotify)rows_free),
                                  .row = arena_alloc(arena, (load->types->len + 1) * sizeof(Value))};
    }
    return count;
}

static bool hash_files(const Source *source, const GPtrArray *files, Error **error)
{
    for (guint i = 0; i < files->len; i++) {
        StageFile *file = source->stage->files->pdata[i];
        char *hash = text_input_sha256(((const LoadedFile *)files->pdata[i])->input, error);
        if (!(file->sha256 = arena_keep(source->arena, hash, g_free)))
            return false;
    }
    return true;
}

static bool run_load(Load *load, const GPtrArray *files, Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    if (!inserting_row_limit(load->source->session, &load->row_limit, &load->row_limit_setting, error))
        return false;
    load->types = stage_types(arena, stage_columns(load->source->stage, arena));
    load->targets = find_targets(load->source, arena, load->types);
    load->cursors = arena_alloc(arena, files->len * sizeof(Cursor));
    load->cursor_count = files->len;
    for (guint i = 0; i < files->len; i++)
        load->cursors[i] = (Cursor){files->pdata[i], i, .lock = PTHREAD_MUTEX_INITIALIZER};
    Loader loaders[MOST_LOADERS];
    const guint count = prepare_loaders(load, arena, loaders);
    guint started = 0;
    while (started < count && pthread_create(&loaders[started].thread, nullptr, run_loader, &loaders[started]) == 0)
        started++;
    bool ok = started ? load->sink || hash_files(load->source, files, error)
                      : error_set(error, ERROR_FATAL, "cannot start a thread");
    for (guint i = 0; i < started; i++) {
        pthread_join(loaders[i].thread, nullptr);
        if (ok && loaders[i].error)
            ok = error_move(error, &loaders[i].error);
        error_clear(&loaders[i].error);
    }
    for (guint i = 0; i < files->len; i++)
        close_cursor(&load->cursors[i]);
    if (files->len == 1 && !load->cursors->is_unsorted && !load->rejected &&
        ((const Column *)load->types->pdata[0])->family == TYPE_INTEGER)
        load->sorted_at = load->cursors->first_line;
    return ok;
}

bool loading_run(Source *source, const GPtrArray *files, const GPtrArray *expected, Error **error)
{
    Load load = {source, expected, .writer = PTHREAD_MUTEX_INITIALIZER};
    if (!run_load(&load, files, error))
        return false;
    /* Lines may yet be set aside, and then the table holds other values than were sent. */
    if (!source->stage->has_rejects)
        source->stage->digest = arena_printf(source->arena, "%016" PRIx64, (uint64_t)load.digest);
    if (is_counted(source)) {
        source->stage->loaded = load.sent;
        source->stage->sorted_at = load.sorted_at;
    }
    source->distinct_keys = load.sent;
    return load.sorted_at || rejects_find_repeats(source, load.rejected, error);
}

bool loading_scan(const Source *source, const GPtrArray *files, const GPtrArray *expected, TransferSink sink,
                  void *context, int64_t *bad_lines, Error **error)
{
    Load load = {source, expected, .writer = PTHREAD_MUTEX_INITIALIZER, .sink = sink, .sink_context = context};
    const bool scanned = run_load(&load, files, error);
    *bad_lines = load.rejected;
    return scanned;
}
