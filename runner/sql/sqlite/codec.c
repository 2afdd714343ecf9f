#include "sql/codec.h"

#include <float.h>
#include <math.h>

#include "odbc/stream.h"
#include "sql/dialect.h"
#include "sql/spelling.h"
#include "sql/sqlite/types.h"

#define SHAPE_VIEW "batchfix_shape"

constexpr int VALUES_IN_A_STATEMENT = 400;

/* The driver streams only a query without parameters, and a view takes none. */
static const char *literal(Arena *arena, const Value *value)
{
    if (value->kind == VALUE_FLOAT) {
        const double number = g_ascii_strtod(value->data, nullptr);
        char digits[FLOAT_TEXT_SIZE];
        if (!isfinite(number))
            return isnan(number) ? "NULL" : number > 0 ? "9e999" : "-9e999";
        return arena_copy(arena, g_ascii_formatd(digits, sizeof digits, "%.18e", number));
    }
    GPtrArray *parts = arena_list(arena);
    for (const char *at = value->data; at <= value->data + value->length; at += strlen(at) + 1) {
        g_auto(GStrv) pieces = g_strsplit(at, "'", -1);
        g_autofree char *doubled = g_strjoinv("''", pieces);
        arena_add(arena, parts, "'%s'", doubled);
    }
    return arena_printf(arena, "(%s)", arena_join(arena, parts, " || char(0) || "));
}

/* A view calls the second column of a name "name:1". */
static void restore_names(Arena *arena, const GPtrArray *columns)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    FOR_EACH (Column, column, columns) {
        const char *colon = strrchr(column->name, ':');
        g_autofree char *stem = colon ? g_ascii_strdown(column->name, colon - column->name) : nullptr;
        if (stem && is_spelled_integer(colon + 1, strlen(colon + 1)) && g_hash_table_contains(seen, stem))
            column->name = arena_printf(arena, "%.*s", (int)strlen(stem), column->name);
        g_hash_table_add(seen, g_ascii_strdown(column->name, -1));
    }
}

static GPtrArray *read_view(Session *session, Arena *arena, bool compound, Error **error)
{
    const TableName view = {"temp", SHAPE_VIEW};
    GPtrArray *columns = sqlite_columns(session, arena, view, error);
    g_autoptr(Rows) collations = columns ? sqlite_collations(session, arena, view, columns, error) : nullptr;
    if (!collations)
        return nullptr;
    for (guint i = 0; i < columns->len; i++) {
        Column *column = columns->pdata[i];
        /* The declared type speaks for only one side of a union, and ANY has no affinity in a STRICT table. */
        if (compound || g_ascii_strcasecmp(column->type, "ANY") == 0)
            *column = *sqlite_column(arena, column->name, "");
        sqlite_collate(arena, column, rows_count(collations) ? rows_text(collations, 0, i) : "BINARY");
    }
    restore_names(arena, columns);
    return columns;
}

/* A temporary view is this connection's own and runs nothing, yet a reader must be allowed to create it. */
static GPtrArray *describe(Session *session, Arena *arena, const char *query, Error **error)
{
    int64_t query_only = 0;
    if (!session_int(session, &query_only, error, "PRAGMA query_only") ||
        !session_exec(session, error, "PRAGMA query_only = OFF"))
        return nullptr;
    GPtrArray *columns = nullptr;
    if (session_exec(session, error, "CREATE TEMP VIEW " SHAPE_VIEW " AS SELECT * FROM (%s)",
                     codec_inline(arena, query, literal)))
        columns = read_view(session, arena, scanner_mentions(&session_dialect(session)->syntax, query, "UNION"), error);
    const bool dropped = session_exec(session, columns ? error : nullptr, "DROP VIEW IF EXISTS temp." SHAPE_VIEW);
    const bool guarded =
        session_exec(session, columns && dropped ? error : nullptr, "PRAGMA query_only = %d", (int)query_only);
    return dropped && guarded ? columns : nullptr;
}

/* SQLite takes any word for a type, so a misspelt one must be caught here. */
static Column *parse_type([[maybe_unused]] Session *session, Arena *arena, const char *name, const char *type,
                          [[maybe_unused]] Error **error)
{
    if (g_regex_match_simple("^(jsonb?|uuid)$", type, G_REGEX_CASELESS, 0))
        return sqlite_column(arena, name, "TEXT");
    Column *column = sqlite_column(arena, name, g_ascii_strcasecmp(type, "ANY") == 0 ? "" : type);
    const bool known = g_regex_match_simple(
        "^(any|(unsigned )?(tiny|small|medium|big ?)?int(eger|[248])?|numeric|decimal|real|float[48]?|double|bool(ean)?|"
        "n?(var)?char|character|(tiny|medium|long)?(text|blob)|clob|bytea|(var)?binary|date(time)?|time(stamp(tz)?)?)\\b",
        type, G_REGEX_CASELESS, 0);
    return known ? column : nullptr;
}

static const char *nearest_type(Arena *arena, const Column *foreign)
{
    switch (foreign->family) {
    case TYPE_INTEGER:
        return codec_signed_bits(foreign) <= 64 ? "BIGINT" : "NUMERIC(20,0)";
    case TYPE_DECIMAL:
        return codec_sized(arena, "NUMERIC", foreign);
    case TYPE_FLOAT:
        return "REAL";
    case TYPE_BOOLEAN:
        return "BOOLEAN";
    case TYPE_BYTES:
        return "BLOB";
    default:
        return "TEXT";
    }
}

static Column *adopt([[maybe_unused]] Session *session, Arena *arena, const Column *foreign)
{
    return sqlite_column(arena, foreign->name, nearest_type(arena, foreign));
}

/* A number of a decimal column is shown with the column's scale, as other databases show it. */
static void add_decimal(Receiver *receiver, const Column *column, const char *digits)
{
    GString *text = g_string_assign(receiver->scratch, digits);
    const char *point = strchr(digits, '.');
    if (!point && column->scale > 0)
        g_string_append_c(text, '.');
    for (int scale = point ? (int)strlen(point + 1) : 0; scale < column->scale; scale++)
        g_string_append_c(text, '0');
    rows_add_value(receiver->chunk, (Value){VALUE_DECIMAL, text->str, text->len});
}

static void add_real(Receiver *receiver, const Column *column, const char *printed)
{
    char digits[FLOAT_TEXT_SIZE];
    spell_float(g_ascii_strtod(printed, nullptr), false, digits);
    if (column->family == TYPE_DECIMAL && !strpbrk(digits, "eI"))
        add_decimal(receiver, column, digits);
    else
        rows_add_value(receiver->chunk, value_of(VALUE_FLOAT, digits));
}

static void add_integer(Receiver *receiver, const Column *column, const Value *cell)
{
    const bool truth = column->family == TYPE_BOOLEAN && cell->length == 1 && *cell->data <= '1';
    if (column->family == TYPE_DECIMAL)
        add_decimal(receiver, column, cell->data);
    else
        rows_add_value(receiver->chunk, (Value){truth ? VALUE_BOOLEAN : VALUE_INTEGER, cell->data, cell->length});
}

/* Each value has its own type, which a letter in front tells. The driver would cut reals, and text at a zero byte. */
#define TAGGED                                                                                                         \
    "CASE typeof(c#) WHEN 'text' THEN CASE WHEN instr(c#, char(0)) THEN 'z' || hex(c#) ELSE 't' || c# END"             \
    " WHEN 'real' THEN printf('r%!.20e', c#) WHEN 'blob' THEN 'b' || hex(c#) ELSE c# END"

static void add_tagged(Receiver *receiver, const Column *column, const Value *cell)
{
    if (!cell->data)
        rows_add_value(receiver->chunk, *cell);
    else if (*cell->data == 't')
        rows_add_value(receiver->chunk, (Value){VALUE_TEXT, cell->data + 1, cell->length - 1});
    else if (*cell->data == 'b' || *cell->data == 'z')
        receiver_add_bytes(receiver, *cell->data == 'b' ? VALUE_BYTES : VALUE_TEXT, cell->data + 1, cell->length - 1);
    else if (*cell->data == 'r')
        add_real(receiver, column, cell->data + 1);
    else
        add_integer(receiver, column, cell);
}

static bool add_rows(const Rows *tagged, void *context, Error **error)
{
    Receiver *receiver = context;
    for (size_t row = 0; row < rows_count(tagged); row++) {
        const Value *cell = rows_value(tagged, row, 0);
        FOR_EACH (const Column, column, receiver->columns)
            add_tagged(receiver, column, cell++);
        if (!receiver_end_row(receiver, error))
            return false;
    }
    return true;
}

/* The OFFSET keeps SQLite from evaluating the query's expressions once for each mention. */
static bool read_query(Session *session, Arena *arena, const char *query, Receiver *receiver, Error **error)
{
    const size_t width = receiver->columns->len;
    const char *sql =
        arena_printf(arena,
                     "SELECT %s FROM (WITH batchfix_query (%s) AS (SELECT * FROM (%s))"
                     " SELECT * FROM batchfix_query LIMIT -1 OFFSET 0)",
                     codec_numbered(arena, TAGGED " AS v#", width), codec_numbered(arena, "c#", width), query);
    if (receiver->sink)
        return db_stream(session_db(session), codec_inline(arena, sql, literal), add_rows, receiver, error);
    g_autoptr(Rows) tagged = session_query(session, error, "%s", sql);
    return tagged && add_rows(tagged, receiver, error);
}

static bool read_selection(Session *session, Arena *arena, const Selection *selection, Receiver *receiver,
                           Error **error)
{
    return read_query(session, arena, codec_query_of(arena, selection), receiver, error);
}

static bool stream(Session *session, Arena *arena, const char *query, Receiver *receiver, Error **error)
{
    const GPtrArray *columns = describe(session, arena, query, error);
    if (!columns)
        return false;
    receiver_start(receiver, columns);
    return read_query(session, arena, query, receiver, error);
}

/* SQLite's own reading of a numeral may miss the nearest double, and takes a long integer with a point for one. */
static Value storable(Arena *arena, const Column *column, Value value)
{
    if (value.data && column->family == TYPE_TEXT && value.kind != VALUE_BYTES)
        value.kind = VALUE_TEXT;
    if (!value.data || value.kind != VALUE_DECIMAL)
        return value;
    const size_t whole = strcspn(value.data, ".");
    if (is_spelled_integer(value.data, whole) && whole + strspn(value.data + whole, ".0") == value.length)
        return value_of(VALUE_INTEGER, arena_printf(arena, "%.*s", (int)whole, value.data));
    const bool too_long = column->family == TYPE_ANY && value.length > DBL_DIG + 1;
    return (Value){too_long ? VALUE_TEXT : VALUE_FLOAT, value.data, value.length};
}

static const char *operand(Arena *arena, const Column *column, const Value *value)
{
    const Value bound = storable(arena, column, *value);
    return bind_value(arena, &bound);
}

/* Inserts `statements` times `together` rows, from `first` on. */
static bool insert_together(Db *db, Arena *arena, const char *into, const GPtrArray *columns, const Value *first,
                            size_t statements, size_t together, Error **error)
{
    g_autoptr(Rows) arguments = codec_arguments(together * columns->len);
    for (size_t row = 0; row < statements * together; row++) {
        FOR_EACH (const Column, column, columns)
            rows_add_value(arguments, storable(arena, column, *first++));
    }
    const char *row = arena_printf(arena, "(%s)", codec_numbered(arena, "?", columns->len));
    return db_exec_each(db, arena_printf(arena, "%s VALUES %s", into, codec_numbered(arena, row, together)), arguments,
                        error);
}

/* The driver has SQLite compile a statement anew each time, so one takes many rows. */
static bool insert(Session *session, Arena *arena, const char *into, const GPtrArray *columns, const Rows *rows,
                   Error **error)
{
    const size_t count = rows_count(rows);
    const size_t together = CLAMP(VALUES_IN_A_STATEMENT / columns->len, 1, count);
    const size_t left = count % together;
    Db *db = session_db(session);
    return insert_together(db, arena, into, columns, rows_value(rows, 0, 0), count / together, together, error) &&
           (!left || insert_together(db, arena, into, columns, rows_value(rows, count - left, 0), 1, left, error));
}

const Codec sqlite_codec = {
    .describe = describe,
    .parse_type = parse_type,
    .adopt = adopt,
    .read = read_selection,
    .stream = stream,
    .operand = operand,
    .insert = insert,
};
