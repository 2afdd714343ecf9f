#include "sql/mariadb/reading.h"

#include <inttypes.h>

#include "odbc/stream.h"
#include "sql/mariadb/types.h"
#include "sql/moment.h"
#include "sql/spelling.h"

constexpr int LONGEST_VARCHAR = 16383;

/* Hex digits are safe under any sql_mode. */
static const char *literal(Arena *arena, const Value *value)
{
    char digits[FLOAT_TEXT_SIZE];
    if (value->kind == VALUE_FLOAT)
        return arena_copy(arena, g_ascii_formatd(digits, sizeof digits, "%.16e", g_ascii_strtod(value->data, nullptr)));
    return arena_printf(arena, "_utf8mb4 %s", codec_hex_literal(arena, value));
}

const char *mariadb_inline(Arena *arena, const char *query)
{
    return codec_inline(arena, query, literal);
}

const char *mariadb_with(Arena *arena, const char *query, const GPtrArray *columns)
{
    return arena_printf(arena, "WITH batchfix_query (%s) AS (%s)", codec_numbered(arena, "c#", columns->len), query);
}

static const char *described_type(Arena *arena, const Rows *described, size_t row)
{
    const char *name = arena_keep(arena, g_ascii_strdown(rows_text(described, row, DESCRIBED_TYPE), -1), g_free);
    const char *sign = rows_int(described, row, DESCRIBED_UNSIGNED) ? " unsigned" : "";
    const int64_t size = rows_int(described, row, DESCRIBED_SIZE);
    const int64_t scale = rows_int(described, row, DESCRIBED_SCALE);
    if (strcmp(name, "integer") == 0 || g_str_has_suffix(name, "int"))
        return arena_printf(arena, "%s%s", strcmp(name, "integer") == 0 ? "int" : name, sign);
    if (strcmp(name, "decimal") == 0)
        return arena_printf(arena, "decimal(%" PRId64 ",%" PRId64 ")", CLAMP(size, MAX(scale, 1), 65), scale);
    if (strstr(name, "time"))
        return arena_printf(arena, "%s(%" PRId64 ")", name, MIN(scale, 6));
    if (strcmp(name, "bit") == 0)
        return arena_printf(arena, "bit(%" PRId64 ")", size);
    const bool bytes = strstr(name, "blob") || strstr(name, "binary");
    if (!bytes && mariadb_column(arena, "", name, nullptr)->family != TYPE_TEXT && strcmp(name, "null") != 0 &&
        strcmp(name, "enum") != 0 && strcmp(name, "set") != 0 && strcmp(name, "json") != 0)
        return name;
    if (size > LONGEST_VARCHAR || size < 0 || strstr(name, "text") || strstr(name, "blob"))
        return bytes ? "longblob" : "longtext";
    return arena_printf(arena, "%s(%" PRId64 ")", bytes ? "varbinary" : "varchar", size);
}

GPtrArray *mariadb_describe_roughly(Session *session, Arena *arena, const char *query, Error **error)
{
    g_autoptr(Rows) described = db_describe(session_db(session), query, error);
    if (described && rows_count(described) == 0)
        error_set(error, ERROR_STATEMENT, "the query has no columns");
    if (!described || rows_count(described) == 0)
        return nullptr;
    GPtrArray *columns = arena_list(arena);
    for (size_t row = 0; row < rows_count(described); row++)
        g_ptr_array_add(columns, mariadb_column(arena, rows_text(described, row, DESCRIBED_NAME),
                                                described_type(arena, described, row), nullptr));
    return columns;
}

static bool add_collations(Session *session, Arena *arena, const char *with, GPtrArray *columns, Error **error)
{
    g_autoptr(Rows) collations = session_query(session, error, "%s SELECT %s FROM batchfix_query WHERE FALSE", with,
                                               codec_numbered(arena, "COLLATION(MAX(c#))", columns->len));
    for (guint i = 0; collations && i < columns->len; i++) {
        const Column *column = columns->pdata[i];
        if (column->family == TYPE_TEXT && strcmp(rows_text(collations, 0, i), "binary") != 0)
            columns->pdata[i] = mariadb_column(arena, column->name, column->type, rows_text(collations, 0, i));
    }
    return collations;
}

static bool take_from_table(Session *session, Arena *arena, GPtrArray *columns, Error **error)
{
    const GPtrArray *exact = mariadb_columns(session, arena, "batchfix_shape", error);
    for (guint i = 0; exact && i < columns->len; i++) {
        Column *column = exact->pdata[i];
        column->name = ((const Column *)columns->pdata[i])->name;
        column->nullable = true;
        column->has_default = column->auto_updated = false;
        columns->pdata[i] = column;
    }
    return session_exec(session, exact ? error : nullptr, "DROP TEMPORARY TABLE batchfix_shape") && exact;
}

GPtrArray *mariadb_describe(Session *session, Arena *arena, const char *query, Error **error)
{
    query = mariadb_inline(arena, query);
    GPtrArray *columns = mariadb_describe_roughly(session, arena, query, error);
    if (!columns)
        return nullptr;
    const char *with = mariadb_with(arena, query, columns);
    /* A reader is refused this, and so is a login without the privilege. Neither fails the session's transaction. */
    const bool created = db_exec(
        session_db(session),
        arena_printf(arena, "CREATE TEMPORARY TABLE batchfix_shape AS %s SELECT * FROM batchfix_query LIMIT 0", with),
        nullptr, nullptr);
    const bool refined = created ? take_from_table(session, arena, columns, error)
                                 : add_collations(session, arena, with, columns, error);
    return refined ? columns : nullptr;
}

static bool is_string(const Column *column)
{
    return column->family == TYPE_TEXT || column->family == TYPE_ENUM || column->family == TYPE_UUID ||
           column->family == TYPE_OTHER;
}

const char *mariadb_printed(Arena *arena, const Column *column, const char *expression)
{
    if (column->family == TYPE_BIT)
        return arena_printf(arena, "LPAD(BIN((%s) + 0), %" PRId64 ", '0')", expression, column->length);
    if (column->family == TYPE_INSTANT) /* the zero date has no seconds */
        return arena_printf(arena, "IFNULL(UNIX_TIMESTAMP(%s), IF((%s) IS NULL, NULL, 0))", expression, expression);
    return expression;
}

/* Long values pass through no function that would make them NULL beyond max_allowed_packet, as HEX and CAST do. */
const char *mariadb_exact(Arena *arena, const Column *column, const char *expression)
{
    if (is_string(column) || column->family == TYPE_BYTES)
        return arena_printf(arena, "CONVERT(%s USING %s)", expression, is_string(column) ? "utf8mb4" : "binary");
    if (column->family == TYPE_FLOAT)
        expression = arena_printf(arena, "CAST(%s AS DOUBLE)", expression);
    return arena_printf(arena, "CAST(%s AS BINARY)", mariadb_printed(arena, column, expression));
}

static void add_instant(Receiver *receiver, const char *text)
{
    char *end = nullptr;
    const int64_t seconds = g_ascii_strtoll(text, &end, 10);
    Moment moment = {};
    moment_set_epoch(&moment, seconds);
    if (*end == '.')
        moment_read_fraction(end + 1, &moment);
    char spelled[MOMENT_TEXT_SIZE];
    moment_format(moment, spelled);
    rows_add_value(receiver->chunk,
                   value_of(VALUE_TEXT, seconds || moment.microsecond ? spelled : "0000-00-00 00:00:00"));
}

void mariadb_add_cell(Receiver *receiver, const Column *column, const Value *cell, bool packed)
{
    if (cell->data && column->family == TYPE_INSTANT)
        add_instant(receiver, cell->data);
    else if (cell->data && column->family == TYPE_BYTES && !packed)
        rows_add_value(receiver->chunk, (Value){VALUE_BYTES, cell->data, cell->length});
    else
        receiver_add(receiver, column, cell->data, cell->length);
}

bool mariadb_add_rows(const Rows *rows, void *context, Error **error)
{
    Receiver *receiver = context;
    for (size_t row = 0; row < rows_count(rows); row++) {
        const Value *cell = rows_value(rows, row, 0);
        FOR_EACH (const Column, column, receiver->columns)
            mariadb_add_cell(receiver, column, cell++, false);
        if (!receiver_end_row(receiver, error))
            return false;
    }
    return true;
}

bool mariadb_read(Session *session, Arena *arena, const Selection *selection, Receiver *receiver, Error **error)
{
    GPtrArray *exact = arena_list(arena);
    for (guint i = 0; i < selection->columns->len; i++)
        arena_add(arena, exact, "%s AS batchfix_%u",
                  mariadb_exact(arena, selection->columns->pdata[i], selection->expressions->pdata[i]), i);
    g_autoptr(Rows) rows =
        session_query(session, error, "%s", codec_query_of(arena, &(Selection){exact, nullptr, selection->rest}));
    return rows && mariadb_add_rows(rows, receiver, error);
}
