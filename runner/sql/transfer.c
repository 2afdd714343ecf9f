#include "sql/transfer.h"

#include <inttypes.h>

#include "sql/codec.h"
#include "sql/declaration.h"
#include "sql/dialect.h"

static const Codec *codec_of(const Session *session)
{
    return session_dialect(session)->codec;
}

GPtrArray *transfer_describe(Session *session, Arena *arena, const char *query, Error **error)
{
    return codec_of(session)->describe(session, arena, query, error);
}

Column *transfer_parse_type(Session *session, Arena *arena, const char *name, const char *type, Error **error)
{
    g_autoptr(Error) failure = nullptr;
    Column *column = nullptr;
    if (declaration_is_type(type))
        column = codec_of(session)->parse_type(session, arena, name, g_strstrip(arena_copy(arena, type)), &failure);
    if (column)
        return column;
    if (failure && failure->class != ERROR_STATEMENT && failure->class != ERROR_DATA) {
        error_move(error, &failure);
        return nullptr;
    }
    error_set(error, ERROR_REFUSED, "\"%s\" is not a type of this database", type);
    if (failure)
        error_detail(error, "%s", failure->message);
    error_hint(error, "Write only a type, such as bigint, numeric(12,2), varchar(40) or date.");
    return nullptr;
}

Column *transfer_adopt(Session *session, Arena *arena, const Session *origin, const Column *foreign)
{
    const Codec *codec = codec_of(session);
    if (db_product(session_db(session)) != db_product(session_db(origin)) ||
        (codec->knows && !codec->knows(session, arena, foreign)))
        return codec->adopt(session, arena, foreign);
    Column *column = arena_struct(arena, Column);
    *column = *foreign;
    return column;
}

Rows *transfer_select(Session *session, const GPtrArray *expressions, const GPtrArray *columns, const char *rest,
                      Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Receiver) receiver = receiver_new(nullptr, nullptr);
    receiver_start(receiver, columns);
    if (!codec_of(session)->read(session, arena, &(Selection){expressions, columns, rest}, receiver, error))
        return nullptr;
    return g_steal_pointer(&receiver->chunk);
}

/* SHOW, PRAGMA and the like: short answers that no other query can wrap. */
static bool stream_command(Session *session, const char *command, Receiver *receiver, Error **error)
{
    if (session_dialect(session)->is_generic)
        return error_set(error, ERROR_STATEMENT,
                         "the generic dialect has no read-only connection, so it runs only queries here");
    Rows *rows = session_query(session, error, "%s", command);
    if (!rows)
        return false;
    rows_free(receiver->chunk);
    receiver->chunk = rows;
    return receiver_finish(receiver, error);
}

bool transfer_stream(Session *session, const char *query, TransferSink sink, void *context, Error **error)
{
    static const char *const query_verbs[] = {"SELECT", "WITH", "VALUES", "TABLE", nullptr};
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Receiver) receiver = receiver_new(sink, context);
    if (!g_strv_contains(query_verbs, scanner_verb(arena, &session_dialect(session)->syntax, query)))
        return stream_command(session, query, receiver, error);
    const bool inside = session_in_transaction(session);
    if (!inside && !session_begin(session, TRANSACTION_SNAPSHOT, error))
        return false;
    const bool read = codec_of(session)->stream(session, arena, query, receiver, error);
    if (!inside)
        session_rollback(session);
    return read ? receiver_finish(receiver, error) : receiver->satisfied;
}

const char *transfer_operand(const Session *session, Arena *arena, const Column *column, const Value *value)
{
    return codec_of(session)->operand(arena, column, value);
}

bool transfer_insert(Session *session, const char *table, const GPtrArray *columns, const Rows *rows, Error **error)
{
    if (rows_count(rows) == 0)
        return true;
    g_assert(rows_width(rows) == columns->len);
    g_autoptr(Arena) arena = arena_new();
    GPtrArray *names = arena_list(arena);
    FOR_EACH (const Column, column, columns)
        g_ptr_array_add(names, (void *)session_quote(session, arena, column->name));
    const char *into = arena_printf(arena, "INSERT INTO %s (%s)", table, arena_join(arena, names, ", "));
    if (session_in_transaction(session))
        return codec_of(session)->insert(session, arena, into, columns, rows, error);
    return session_begin(session, TRANSACTION_PLAIN, error) &&
           session_finish(session, codec_of(session)->insert(session, arena, into, columns, rows, error), error);
}

typedef struct {
    GChecksum *checksum;
    uint64_t count;
    uint64_t sums[2];
} Tally;

static bool tally_rows(const Rows *chunk, void *context, [[maybe_unused]] Error **error)
{
    Tally *tally = context;
    for (size_t row = 0; row < rows_count(chunk); row++, tally->count++) {
        g_checksum_reset(tally->checksum);
        for (size_t column = 0; column < rows_width(chunk); column++) {
            const Value *value = rows_value(chunk, row, column);
            const uint64_t header = GUINT64_TO_LE((uint64_t)value->length << 8 | value->kind);
            g_checksum_update(tally->checksum, (const guchar *)&header, sizeof header);
            g_checksum_update(tally->checksum, (const guchar *)value->data, (gssize)value->length);
        }
        uint64_t hash[2];
        gsize size = sizeof hash;
        g_checksum_get_digest(tally->checksum, (guint8 *)hash, &size);
        tally->sums[0] += GUINT64_FROM_LE(hash[0]);
        tally->sums[1] += GUINT64_FROM_LE(hash[1]);
    }
    return true;
}

static const char *sum_here(Session *session, Arena *arena, const Selection *selection, Error **error)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_MD5);
    Tally tally = {.checksum = checksum};
    g_autoptr(Receiver) receiver = receiver_new(tally_rows, &tally);
    receiver_start(receiver, selection->columns);
    if (!codec_of(session)->read(session, arena, selection, receiver, error) || !receiver_finish(receiver, error))
        return nullptr;
    return arena_printf(arena, "%" PRIu64 " %" PRIu64 " %" PRIu64, tally.count, tally.sums[0], tally.sums[1]);
}

static const char *sum_in_server(Session *session, Arena *arena, const Selection *selection, Error **error)
{
    GPtrArray *names = arena_list(arena);
    GPtrArray *named = arena_list(arena);
    for (guint i = 0; i < selection->expressions->len; i++) {
        arena_add(arena, names, "batchfix_%u", i);
        arena_add(arena, named, "%s AS batchfix_%u", (const char *)selection->expressions->pdata[i], i);
    }
    g_autoptr(Rows) sums =
        session_query(session, error, "SELECT COUNT(*), COALESCE(SUM(%s), 0) FROM (%s) batchfix_rows",
                      codec_of(session)->hash(arena, &(Selection){names, selection->columns, nullptr}),
                      codec_query_of(arena, &(Selection){named, nullptr, selection->rest}));
    return sums ? arena_printf(arena, "%s %s", rows_text(sums, 0, 0), rows_text(sums, 0, 1)) : nullptr;
}

char *transfer_digest(Session *session, const GPtrArray *expressions, const GPtrArray *columns, const char *rest,
                      Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    const Selection selection = {expressions, columns, rest};
    const char *sums = (codec_of(session)->hash ? sum_in_server : sum_here)(session, arena, &selection, error);
    return sums ? g_compute_checksum_for_string(G_CHECKSUM_SHA256, sums, -1) : nullptr;
}
