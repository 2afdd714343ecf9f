/* Running statements. */
#include "odbc/db.h"

#include "odbc/bind.h"
#include "odbc/diagnose.h"
#include "odbc/parameters.h"
#include "odbc/results.h"
#include "odbc/rewrite.h"
#include "odbc/statement.h"

constexpr int ARRAY_ROWS = 1000;
constexpr int ARRAY_BYTES = 1 << 20;
constexpr int PSQLODBC_SERVER_SIDE_PREPARE = 65540;

static void free_statement(void *statement)
{
    SQLFreeHandle(SQL_HANDLE_STMT, statement);
}

SQLHSTMT statement_new(Db *db, Arena *arena, Error **error)
{
    SQLHSTMT statement = nullptr;
    if (db->is_lost || !SQL_SUCCEEDED(SQLAllocHandle(SQL_HANDLE_STMT, db->connection, &statement))) {
        error_set(error, ERROR_CONNECTION, CONNECTION_LOST);
        return nullptr;
    }
    /* With a forward-only cursor, which db_stream asks for, sqliteodbc runs a query only as its rows are fetched. */
    if (db->product == DB_SQLITE)
        SQLSetStmtAttr(statement, SQL_ATTR_CURSOR_TYPE, (SQLPOINTER)SQL_CURSOR_STATIC, 0);
    return arena_keep(arena, statement, free_statement);
}

bool statement_set_running(Db *db, SQLHSTMT statement)
{
    pthread_mutex_lock(&db->lock);
    const bool cancelled = db->cancelled;
    db->cancelled = false;
    db->running = statement;
    db->running_since = g_get_monotonic_time();
    pthread_mutex_unlock(&db->lock);
    return cancelled;
}

/* `sql` is NULL for a prepared statement. */
static bool execute(Db *db, SQLHSTMT statement, const char *sql, Rows **rows, int64_t *count, Error **error)
{
    statement_set_running(db, statement);
    const SQLRETURN result =
        (SQLRETURN)(sql ? SQLExecDirect(statement, (SQLCHAR *)sql, SQL_NTS) : SQLExecute(statement));
    /* MariaDB's server is still at work until the last result. Elsewhere a late SQLCancel may close the results. */
    bool cancelled = !db_speaks_mysql(db) && statement_set_running(db, nullptr);
    Error *failure = nullptr;
    const bool succeeded = diagnose_check(db, statement, result, &failure) && !(cancelled && (rows || count)) &&
                           results_read(db, statement, rows, count, &failure);
    cancelled |= statement_set_running(db, nullptr);
    if (!succeeded && cancelled && !error_is(failure, ERROR_CONNECTION))
        error_set(&failure, ERROR_STOPPED, "the statement was cancelled");
    return succeeded || error_move(error, &failure);
}

SQLHSTMT statement_bind(Db *db, Arena *arena, const char *sql, bool wants_rows, const char **bound, Error **error)
{
    Arena *buffers = arena_keep(arena, arena_new(), (GDestroyNotify)arena_free); /* outlives the handle */
    GPtrArray *pieces = arena_list(buffers), *values = arena_list(buffers);
    bind_split(buffers, sql, pieces, values);
    Value *row = arena_alloc(buffers, (values->len + 1) * sizeof(Value));
    g_autoptr(GString) text = g_string_new(pieces->pdata[0]);
    for (guint i = 0; i < values->len; i++) {
        row[i] = *(const Value *)values->pdata[i];
        parameters_append_marker(db, text, &row[i]);
        g_string_append(text, pieces->pdata[i + 1]);
    }
    SQLHSTMT statement = statement_new(db, arena, error);
    if (!statement || !rewrite_for_driver(db, text, wants_rows, error) ||
        !parameters_bind(db, statement, buffers, row, values->len, 1, error))
        return nullptr;
    *bound = arena_keep(buffers, g_string_free(g_steal_pointer(&text), false), g_free);
    return statement;
}

static bool run(Db *db, const char *sql, Rows **rows, int64_t *count, Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    SQLHSTMT statement = statement_bind(db, arena, sql, rows != nullptr, &sql, error);
    return statement && execute(db, statement, sql, rows, count, error);
}

/* sqliteodbc reports 0 after a WITH, and an earlier statement's count after one that has none. */
static bool count_on_sqlite(Db *db, const char *sql, int64_t *changed, Error **error)
{
    if (rewrite_starts_with(sql, " INSERT REPLACE UPDATE DELETE SELECT "))
        return run(db, sql, nullptr, changed, error);
    g_autoptr(Rows) rows = nullptr;
    if (!run(db, sql, &rows, changed, error))
        return false;
    if (rows)
        return true;
    *changed = -1;
    if (!rewrite_starts_with(sql, " WITH "))
        return true;
    if (!run(db, "SELECT changes()", &rows, nullptr, error))
        return false;
    *changed = rows_int(rows, 0, 0);
    return true;
}

bool db_exec(Db *db, const char *sql, int64_t *changed, Error **error)
{
    return changed && db->product == DB_SQLITE ? count_on_sqlite(db, sql, changed, error)
                                               : run(db, sql, nullptr, changed, error);
}

Rows *db_query(Db *db, const char *sql, Error **error)
{
    g_autoptr(Rows) rows = nullptr;
    if (!run(db, sql, &rows, nullptr, error))
        return nullptr;
    return rows ? g_steal_pointer(&rows) : rows_new();
}

/* psqlODBC otherwise quotes each byte into the statement's text, and the server scans them all again. */
bool db_exec_untouched(Db *db, const char *sql, const Value *texts, size_t count, Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    SQLSetConnectAttr(db->connection, PSQLODBC_SERVER_SIDE_PREPARE, (SQLPOINTER)1, 0);
    SQLHSTMT statement = statement_new(db, arena, error);
    const bool ok = statement && parameters_bind_untouched(db, statement, arena, texts, count, error) &&
                    execute(db, statement, sql, nullptr, nullptr, error);
    SQLSetConnectAttr(db->connection, PSQLODBC_SERVER_SIDE_PREPARE, (SQLPOINTER)0, 0);
    return ok;
}

/* MariaDB's driver sends other arrays row by row and goes on after an error, or the server refuses them. */
static bool takes_arrays(const Db *db, const char *sql)
{
    if (db->product == DB_MARIADB)
        return rewrite_starts_with(sql, " INSERT ") &&
               !g_regex_match_simple("\\b(SELECT|RETURNING|IGNORE|DUPLICATE)\\b", sql, G_REGEX_CASELESS | G_REGEX_RAW,
                                     0);
    return db->product == DB_POSTGRESQL;
}

/* How many rows from `first` on fit in one array, in which a column has one kind and the width of its widest value. */
static size_t array_length(const Rows *arguments, size_t first)
{
    const size_t width = rows_width(arguments);
    g_autofree Value *widest = g_new0(Value, width);
    size_t length = 0;
    for (; length < ARRAY_ROWS && first + length < rows_count(arguments); length++) {
        const Value *row = rows_value(arguments, first + length, 0);
        size_t bytes = 0;
        for (size_t i = 0; i < width; i++) {
            if (row[i].data && widest[i].kind != VALUE_NULL && widest[i].kind != row[i].kind)
                return length;
            widest[i].kind = row[i].data ? row[i].kind : widest[i].kind;
            widest[i].length = MAX(widest[i].length, row[i].length);
            bytes += widest[i].length + sizeof(int64_t);
        }
        if (length && bytes * (length + 1) > ARRAY_BYTES)
            break;
    }
    return length;
}

static bool execute_array(Db *db, SQLHSTMT statement, const Rows *arguments, size_t first, size_t length, Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    const bool is_bulk = db->product == DB_MARIADB && length > 1;
    int64_t inserted = 0;
    SQLSetStmtAttr(statement, SQL_ATTR_PARAMSET_SIZE, GSIZE_TO_POINTER(length), 0);
    if (!parameters_bind(db, statement, arena, rows_value(arguments, first, 0), rows_width(arguments), length, error) ||
        !execute(db, statement, nullptr, nullptr, is_bulk ? &inserted : nullptr, error))
        return false;
    /* The driver drops a bulk error that has a warning's state. Nothing was inserted, and row by row it shows. */
    for (size_t i = 0; is_bulk && inserted <= 0 && i < length; i++) {
        if (!execute_array(db, statement, arguments, first + i, 1, error))
            return false;
    }
    return true;
}

bool db_exec_each(Db *db, const char *sql, const Rows *arguments, Error **error)
{
    if (rows_count(arguments) == 0)
        return true;
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GString) text = g_string_new(sql);
    SQLHSTMT statement = statement_new(db, arena, error);
    if (!statement || !rewrite_for_driver(db, text, false, error) ||
        !diagnose_check(db, statement, SQLPrepare(statement, (SQLCHAR *)text->str, SQL_NTS), error))
        return false;
    const bool in_arrays = takes_arrays(db, sql);
    for (size_t first = 0, length; first < rows_count(arguments); first += length) {
        length = in_arrays ? array_length(arguments, first) : 1;
        if (!execute_array(db, statement, arguments, first, length, error))
            return false;
    }
    return true;
}
