/* The driver holds each result whole, so a cursor in the server cuts the answer into many results.
 *
 * A result is one cell of packed rows. Each row's short cells come first, then its long ones. Since max_allowed_packet
 * limits packing, the long cells of a large row follow the pack as columns of their own, and end that result. */
#include "sql/mariadb/reading.h"

#include <inttypes.h>

#include "odbc/stream.h"
#include "sql/dialect.h"
#include "sql/mysql/paging.h"

constexpr int LONGEST_SHORT_VALUE = 16383;
constexpr int LONGEST_NUMERAL = 70;
constexpr int VARIABLES_IN_A_PASS = 40;
/* Appending to a variable copies it, so rows gather in two steps. The client keeps a little of each result. */
constexpr int HEAP_BYTES = 1 << 14;
constexpr int PACK_BYTES = 1 << 18;
constexpr int SLOW_READER_SECONDS = 86400;

static bool is_long(const Column *column)
{
    const bool sized = column->family == TYPE_TEXT || column->family == TYPE_BYTES || column->family == TYPE_OTHER;
    return sized && (!column->length || column->length > LONGEST_SHORT_VALUE);
}

typedef struct {
    Receiver *receiver;
    GArray *order; /* the columns' numbers, the short ones first */
    guint short_count;
    Value *cells;
} Unpacking;

static bool unpack_row(const Unpacking *unpacking, const char **at, const char *end, const Value **unpacked,
                       Error **error)
{
    const GPtrArray *columns = unpacking->receiver->columns;
    const Value *own = nullptr;
    for (guint i = 0; i < columns->len; i++) {
        Value *cell = &unpacking->cells[g_array_index(unpacking->order, guint, i)];
        if (i == unpacking->short_count && *at == end)
            own = g_steal_pointer(unpacked);
        if (own) {
            *cell = own->data ? (Value){VALUE_BYTES, own->data, own->length} : *own;
            own++;
            continue;
        }
        const char *separator = memchr(*at, '\xFF', (size_t)(end - *at));
        if (!separator)
            return error_set(error, ERROR_DATA, "the query's answer holds text that is not UTF-8");
        *cell = **at == '\xFE' ? value_of(VALUE_NULL, nullptr) : (Value){VALUE_TEXT, *at, (size_t)(separator - *at)};
        *at = separator + 1;
    }
    for (guint i = 0; i < columns->len; i++)
        mariadb_add_cell(unpacking->receiver, columns->pdata[i], &unpacking->cells[i],
                         unpacking->cells[i].kind == VALUE_TEXT);
    return receiver_end_row(unpacking->receiver, error);
}

static bool unpack(const Rows *result, void *unpacking, Error **error)
{
    const Value *pack = rows_value(result, 0, 0);
    const Value *unpacked = rows_width(result) > 1 ? pack + 1 : nullptr;
    if (!pack->data)
        return error_set(error, ERROR_FATAL, "the server's max_allowed_packet is too small for a row of the query");
    for (const char *at = pack->data, *end = at + pack->length; at < end || unpacked;) {
        if (!unpack_row(unpacking, &at, end, &unpacked, error))
            return false;
    }
    return true;
}

static const char *packed_cell(Arena *arena, const Column *column, const char *text)
{
    return arena_printf(arena, "IFNULL(%s(%s), " PACKED_NULL ")", column->family == TYPE_BYTES ? "HEX" : "", text);
}

static const char *packed_cells(Arena *arena, const GPtrArray *cells)
{
    return cells->len ? arena_printf(arena, "CONCAT_WS(" PACKED_SEPARATOR ", %s, '')", arena_join(arena, cells, ", "))
                      : "''";
}

static const char *variable_type(Arena *arena, const Column *column)
{
    switch (column->family) {
    case TYPE_TEXT:
    case TYPE_OTHER:
    case TYPE_UUID:
        if (is_long(column) || column->family != TYPE_TEXT)
            return "LONGTEXT CHARACTER SET utf8mb4";
        return arena_printf(arena, "%s CHARACTER SET utf8mb4", codec_sized(arena, "VARCHAR", column));
    case TYPE_BYTES:
        return "LONGBLOB";
    case TYPE_FLOAT:
        return "DOUBLE";
    case TYPE_BIT:
        return "BIGINT UNSIGNED";
    case TYPE_INSTANT:
        return "TIMESTAMP(6)";
    default:
        return "VARBINARY(100)";
    }
}

/* From 1; 0 unless `name` is the position or the name of exactly one column. */
static guint column_number(const GPtrArray *columns, const char *name)
{
    guint64 position = 0;
    if (g_ascii_isdigit(*name))
        return g_ascii_string_to_unsigned(name, 10, 1, columns->len, &position, nullptr) ? (guint)position : 0;
    guint matches = 0;
    for (guint i = 0; i < columns->len; i++) {
        if (g_ascii_strcasecmp(((const Column *)columns->pdata[i])->name, name) == 0) {
            position = i + 1;
            matches++;
        }
    }
    return matches == 1 ? (guint)position : 0;
}

const char *mariadb_outer_order(Session *session, Arena *arena, const char *query, const GPtrArray *columns)
{
    const Syntax *syntax = &session_dialect(session)->syntax;
    if (!scanner_mentions(syntax, query, "ORDER"))
        return scanner_mentions(syntax, query, "GROUP") ? nullptr : "";
    g_autoptr(GRegex) tail = g_regex_new("\\sORDER\\s+BY\\s+([\\w\\s,]+?)(\\sLIMIT\\s+\\d+)?\\s*$",
                                         G_REGEX_CASELESS | G_REGEX_RAW, 0, nullptr);
    g_autoptr(GMatchInfo) match = nullptr;
    if (!g_regex_match(tail, query, 0, &match))
        return nullptr;
    g_autofree char *list = g_match_info_fetch(match, 1);
    g_auto(GStrv) items = g_strsplit(list, ",", -1);
    GPtrArray *keys = arena_list(arena);
    for (char **item = items; *item; item++) {
        char *name = g_strstrip(g_strdelimit(*item, "\t\r\n", ' '));
        const size_t length = strcspn(name, " ");
        const char *direction = name + length + strspn(name + length, " ");
        name[length] = '\0';
        const guint number = column_number(columns, name);
        if (!number ||
            (*direction && g_ascii_strcasecmp(direction, "ASC") != 0 && g_ascii_strcasecmp(direction, "DESC") != 0))
            return nullptr;
        arena_add(arena, keys, "c%u %s", number, direction);
    }
    return arena_printf(arena, "ORDER BY %s", arena_join(arena, keys, ", "));
}

/* The pieces of the cursor's loop, which fetches several rows in each pass unless it has long cells. */
typedef struct {
    const char *query;
    /* In these, # stands for the row's number within the pass. */
    GPtrArray *declarations;
    GPtrArray *variables;
    const char *packed_shorts;

    const char *packed_longs;
    const char *longs; /* each after a comma */
    const char *long_bytes;
    size_t rows;
} Loop;

static const char *declare(Arena *arena, Loop *loop, const char *suffix, const char *type)
{
    char *variable = arena_printf(arena, "bf_%u_%s", loop->variables->len, suffix);
    g_ptr_array_add(loop->variables, variable);
    arena_add(arena, loop->declarations, "DECLARE %s %s;", variable, type);
    return variable;
}

/* A query around the user's packs the short cells three times as fast as the loop does. */
static Loop plan_loop(Session *session, Arena *arena, const char *query, const GPtrArray *columns)
{
    const char *order = mariadb_outer_order(session, arena, query, columns);
    Loop loop = {query, arena_list(arena), arena_list(arena), .longs = "", .long_bytes = "0"};
    GPtrArray *shorts = arena_list(arena);
    GPtrArray *longs = arena_list(arena);
    GPtrArray *selected = arena_list(arena);
    int64_t row_bytes = 1;
    for (guint i = 0; i < columns->len; i++) {
        const Column *column = columns->pdata[i];
        const char *exact = mariadb_exact(arena, column, arena_printf(arena, "c%u", i + 1));
        row_bytes += is_long(column) ? PACK_BYTES : MAX(4 * column->length, LONGEST_NUMERAL);
        if (!is_long(column)) {
            const char *text =
                order ? exact
                      : mariadb_printed(arena, column, declare(arena, &loop, "#", variable_type(arena, column)));
            arena_add(arena, shorts, "%s", packed_cell(arena, column, text));
            continue;
        }
        const char *variable = declare(arena, &loop, "long", variable_type(arena, column));
        arena_add(arena, selected, "%s, ", exact);
        arena_add(arena, longs, "%s", packed_cell(arena, column, variable));
        loop.longs = arena_printf(arena, "%s, %s", loop.longs, variable);
        loop.long_bytes = arena_printf(arena, "%s + IFNULL(LENGTH(%s), 0)", loop.long_bytes, variable);
    }
    loop.packed_longs = packed_cells(arena, longs);
    loop.packed_shorts = packed_cells(arena, shorts);
    if (order) {
        loop.query = arena_printf(arena, "%s SELECT %s%s FROM batchfix_query %s", mariadb_with(arena, query, columns),
                                  arena_join(arena, selected, ""), loop.packed_shorts, order);
        loop.packed_shorts = declare(arena, &loop, "#", "LONGBLOB");
    }
    loop.rows = (size_t)MAX(MIN(PACK_BYTES / row_bytes, VARIABLES_IN_A_PASS / loop.variables->len), 1);
    return loop;
}

static const char *cursor_loop(Arena *arena, Loop loop)
{
    const char *fetch = arena_printf(arena, "FETCH bf_rows INTO %s;", arena_join(arena, loop.variables, ", "));
    const char *rows = codec_numbered(arena, loop.packed_shorts, loop.rows);
    const char *if_fetched = arena_printf(arena, "IF(# + bf_missed <= %zu, %s, '')", loop.rows, loop.packed_shorts);
    return arena_printf(
        arena,
        "SET STATEMENT net_write_timeout = %d FOR BEGIN NOT ATOMIC"
        "  DECLARE bf_missed INT DEFAULT 0; DECLARE bf_pack, bf_heap LONGBLOB DEFAULT ''; %s"
        "  DECLARE bf_rows CURSOR FOR %s; OPEN bf_rows;"
        "  BEGIN DECLARE CONTINUE HANDLER FOR NOT FOUND SET bf_missed = bf_missed + 1;"
        "    reading: LOOP %s"
        "      IF bf_missed THEN LEAVE reading;"
        "      ELSEIF %s > %d THEN SELECT CONCAT(bf_pack, bf_heap, %s) AS p%s; SET bf_pack = '', bf_heap = '';"
        "      ELSE SET bf_heap = CONCAT(bf_heap, %s, %s); END IF;"
        "      IF LENGTH(bf_heap) > %d THEN SET bf_pack = CONCAT(bf_pack, bf_heap), bf_heap = '';"
        "        IF LENGTH(bf_pack) > %d THEN SELECT bf_pack; SET bf_pack = ''; END IF;"
        "      END IF;"
        "    END LOOP;"
        "  END; SELECT CONCAT(bf_pack, bf_heap, %s) AS p; END",
        SLOW_READER_SECONDS, codec_repeated(arena, arena_join(arena, loop.declarations, " "), loop.rows, " "),
        loop.query, codec_repeated(arena, fetch, loop.rows, " "), loop.long_bytes, PACK_BYTES,
        *loop.longs ? rows : "''", loop.longs, rows, loop.packed_longs, HEAP_BYTES, PACK_BYTES,
        codec_numbered(arena, if_fetched, loop.rows));
}

static bool stream_by_cursor(Session *session, Arena *arena, const char *query, Receiver *receiver, Error **error)
{
    const GPtrArray *columns = receiver->columns;
    g_autoptr(GArray) order = g_array_new(false, false, sizeof(guint));
    Unpacking unpacking = {receiver, order, 0, arena_alloc(arena, columns->len * sizeof(Value))};
    for (guint i = 0; i < columns->len; i++) {
        const guint place = is_long(columns->pdata[i]) ? order->len : unpacking.short_count++;
        g_array_insert_val(order, place, i);
    }
    return db_stream(session_db(session), cursor_loop(arena, plan_loop(session, arena, query, columns)), unpack,
                     &unpacking, error);
}

bool mariadb_stream(Session *session, Arena *arena, const char *query, Receiver *receiver, Error **error)
{
    query = mariadb_inline(arena, query);
    const GPtrArray *columns = mariadb_describe_roughly(session, arena, query, error);
    if (!columns)
        return false;
    receiver_start(receiver, columns);
    return (db_product(session_db(session)) == DB_MYSQL ? mysql_stream_in_pages
                                                        : stream_by_cursor)(session, arena, query, receiver, error);
}
