#include "odbc/stream.h"

#include <inttypes.h>

#include "odbc/diagnose.h"
#include "odbc/results.h"
#include "odbc/rewrite.h"
#include "odbc/statement.h"

constexpr int CHUNK_BYTES = 1 << 16;
constexpr int NAME_SIZE = 1024;

typedef struct {
    Db *db;
    SQLHSTMT statement;
    DbSink sink;
    void *context;
    GString *cell;
} Stream;

static bool add_row(const Stream *stream, Rows *chunk, Error **error)
{
    const SQLSMALLINT c_type = db_speaks_mysql(stream->db) ? SQL_C_BINARY : SQL_C_CHAR;
    GString *cell = stream->cell;
    for (size_t i = 0, width = rows_width(chunk); i < width; i++) {
        bool is_null = false;
        if (!results_read_cell(stream->db, stream->statement, (SQLUSMALLINT)(i + 1), c_type, cell, &is_null, error))
            return false;
        rows_add_value(chunk, is_null ? value_of(VALUE_NULL, nullptr) : (Value){VALUE_TEXT, cell->str, cell->len});
    }
    return true;
}

static bool stream_result(const Stream *stream, Error **error)
{
    SQLSMALLINT width = 0;
    if (!diagnose_check(stream->db, stream->statement, SQLNumResultCols(stream->statement, &width), error))
        return false;
    g_autoptr(Rows) chunk = rows_new();
    for (SQLSMALLINT i = 0; i < width; i++)
        rows_add_column(chunk, "");
    for (SQLRETURN result; width > 0 && (result = SQLFetch(stream->statement)) != SQL_NO_DATA;) {
        if (!diagnose_check(stream->db, stream->statement, result, error) || !add_row(stream, chunk, error))
            return false;
        if (rows_bytes(chunk) < CHUNK_BYTES)
            continue;
        if (!stream->sink(chunk, stream->context, error))
            return false;
        rows_clear(chunk);
    }
    /* MariaDB's client library frees a result only if some row of it is still ahead. */
    if (width > 0 && db_speaks_mysql(stream->db))
        SQLFetchScroll(stream->statement, SQL_FETCH_ABSOLUTE, 0);
    return rows_count(chunk) == 0 || stream->sink(chunk, stream->context, error);
}

static bool stream_results(const Stream *stream, SQLRETURN result, Error **error)
{
    do {
        if (!diagnose_check(stream->db, stream->statement, result, error) || !stream_result(stream, error))
            return false;
        result = SQLMoreResults(stream->statement);
    } while (result != SQL_NO_DATA);
    return true;
}

bool db_stream(Db *db, const char *sql, DbSink sink, void *context, Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GString) text = g_string_new(sql);
    g_autoptr(GString) cell = g_string_new(nullptr);
    const Stream stream = {db, statement_new(db, arena, error), sink, context, cell};
    if (!stream.statement || !rewrite_for_driver(db, text, true, error))
        return false;
    if (db->product == DB_SQLITE)
        SQLSetStmtAttr(stream.statement, SQL_ATTR_CURSOR_TYPE, (SQLPOINTER)SQL_CURSOR_FORWARD_ONLY, 0);
    /* Only MariaDB's way of cancelling is safe while rows are being read. */
    statement_set_running(db, db_speaks_mysql(db) ? stream.statement : nullptr);
    const bool streamed =
        stream_results(&stream, SQLExecDirect(stream.statement, (SQLCHAR *)text->str, SQL_NTS), error);
    if (statement_set_running(db, nullptr) && !streamed)
        return error_set(error, ERROR_STOPPED, "the statement was cancelled");
    return streamed;
}

static SQLHSTMT start_query(Db *db, Arena *arena, const char *sql, Error **error)
{
    SQLHSTMT statement = statement_bind(db, arena, sql, true, &sql, error);
    if (!statement)
        return nullptr;
    statement_set_running(db, statement);
    const SQLRETURN result = SQLExecDirect(statement, (SQLCHAR *)sql, SQL_NTS);
    /* Even if it succeeded, a late SQLCancel may have closed its results. */
    if (statement_set_running(db, nullptr)) {
        error_set(error, ERROR_STOPPED, "the statement was cancelled");
        return nullptr;
    }
    return diagnose_check(db, statement, result, error) ? statement : nullptr;
}

bool db_stream_values(Db *db, const char *sql, DbSink sink, void *context, Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    SQLHSTMT statement = start_query(db, arena, sql, error);
    return statement && results_stream(db, statement, CHUNK_BYTES, sink, context, error);
}

static void add_number(Rows *rows, int64_t number)
{
    char digits[32];
    g_snprintf(digits, sizeof digits, "%" PRId64, number);
    rows_add_value(rows, value_of(VALUE_INTEGER, digits));
}

static bool describe_column(Db *db, SQLHSTMT statement, SQLUSMALLINT column, Rows *rows, Error **error)
{
    char name[NAME_SIZE] = "";
    char type_name[NAME_SIZE] = "";
    SQLSMALLINT length = 0, type = 0, scale = 0, nullable = 0;
    SQLULEN size = 0;
    SQLLEN is_unsigned = 0;
    if (!diagnose_check(
            db, statement,
            SQLDescribeCol(statement, column, (SQLCHAR *)name, sizeof name, &length, &type, &size, &scale, &nullable),
            error))
        return false;
    SQLColAttribute(statement, column, SQL_DESC_TYPE_NAME, type_name, sizeof type_name, &length, nullptr);
    SQLColAttribute(statement, column, SQL_DESC_UNSIGNED, nullptr, 0, nullptr, &is_unsigned);
    rows_add_value(rows, value_of(VALUE_TEXT, name));
    rows_add_value(rows, value_of(VALUE_TEXT, type_name));
    add_number(rows, (int64_t)size);
    add_number(rows, scale);
    add_number(rows, is_unsigned != 0);
    return true;
}

static Rows *describe_result(Db *db, SQLHSTMT statement, Error **error)
{
    SQLSMALLINT width = 0;
    if (!diagnose_check(db, statement, SQLNumResultCols(statement, &width), error))
        return nullptr;
    g_autoptr(Rows) rows = rows_new();
    for (int i = 0; i <= DESCRIBED_UNSIGNED; i++)
        rows_add_column(rows, "");
    for (SQLUSMALLINT column = 1; column <= width; column++) {
        if (!describe_column(db, statement, column, rows, error))
            return nullptr;
    }
    return g_steal_pointer(&rows);
}

Rows *db_describe(Db *db, const char *sql, Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    SQLHSTMT statement = statement_bind(db, arena, sql, true, &sql, error);
    if (!statement || !diagnose_check(db, statement, SQLPrepare(statement, (SQLCHAR *)sql, SQL_NTS), error))
        return nullptr;
    return describe_result(db, statement, error);
}

Rows *db_describe_by_running(Db *db, const char *sql, Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    SQLHSTMT statement = start_query(db, arena, sql, error);
    return statement ? describe_result(db, statement, error) : nullptr;
}
