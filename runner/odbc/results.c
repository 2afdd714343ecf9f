#include "odbc/results.h"

#include "odbc/diagnose.h"

constexpr int FIRST_ROOM = 1024;

static ValueKind kind_of_type(SQLSMALLINT type)
{
    switch (type) {
    case SQL_TINYINT:
    case SQL_SMALLINT:
    case SQL_INTEGER:
    case SQL_BIGINT:
        return VALUE_INTEGER;
    case SQL_NUMERIC:
    case SQL_DECIMAL:
        return VALUE_DECIMAL;
    case SQL_REAL:
    case SQL_FLOAT:
    case SQL_DOUBLE:
        return VALUE_FLOAT;
    case SQL_BIT:
        return VALUE_BOOLEAN;
    case SQL_BINARY:
    case SQL_VARBINARY:
    case SQL_LONGVARBINARY:
        return VALUE_BYTES;
    default:
        return VALUE_TEXT;
    }
}

static bool describe(Db *db, SQLHSTMT statement, SQLUSMALLINT column, Rows *rows, ValueKind *kind, Error **error)
{
    /* Asked for the concise type, psqlODBC sends a query to the catalog, and sqliteodbc gives a C type. */
    const SQLUSMALLINT type_field = db->product == DB_OTHER ? SQL_DESC_CONCISE_TYPE : SQL_DESC_TYPE;
    const SQLUSMALLINT name_field = db->product == DB_SQLITE ? SQL_DESC_LABEL : SQL_DESC_NAME;
    char name[1024] = "", declared[64] = "";
    SQLSMALLINT length = 0;
    SQLLEN type = 0;
    if (!diagnose_check(db, statement, SQLColAttribute(statement, column, type_field, nullptr, 0, nullptr, &type),
                        error) ||
        !diagnose_check(db, statement,
                        SQLColAttribute(statement, column, name_field, name, sizeof name, &length, nullptr), error))
        return false;
    if (db->product == DB_SQLITE) /* whose driver takes DECIMAL for text */
        SQLColAttribute(statement, column, SQL_DESC_TYPE_NAME, declared, sizeof declared, &length, nullptr);
    *kind = g_ascii_strncasecmp(declared, "dec", 3) == 0 ? VALUE_FLOAT : kind_of_type((SQLSMALLINT)type);
    rows_add_column(rows, name);
    return true;
}

bool results_read_cell(Db *db, SQLHSTMT statement, SQLUSMALLINT column, SQLSMALLINT c_type, GString *cell,
                       bool *is_null, Error **error)
{
    const size_t terminator = c_type == SQL_C_CHAR;
    size_t filled = 0, room = FIRST_ROOM;
    for (;;) {
        SQLLEN left = 0;
        g_string_set_size(cell, filled + room);
        const SQLRETURN result =
            SQLGetData(statement, column, c_type, cell->str + filled, (SQLLEN)(room + terminator), &left);
        if (!diagnose_check(db, statement, result, error))
            return false;
        *is_null = left == SQL_NULL_DATA;
        if (*is_null || result == SQL_NO_DATA || (left != SQL_NO_TOTAL && (size_t)left <= room)) {
            g_string_truncate(cell, filled + (size_t)MAX(left, 0));
            return true;
        }
        filled += room;
        room = left == SQL_NO_TOTAL ? filled : (size_t)left - room;
    }
}

static bool is_integer(const char *text)
{
    return g_ascii_string_to_signed(text, 10, G_MININT64, G_MAXINT64, nullptr, nullptr);
}

static bool is_float(const char *text)
{
    char *end = nullptr;
    g_ascii_strtod(text, &end);
    return end > text && !*end;
}

static bool decode_blob_literal(GString *cell)
{
    if (cell->len < 3 || cell->len % 2 == 0 || !g_str_has_prefix(cell->str, "X'") ||
        strcmp(cell->str + 2 + strspn(cell->str + 2, "0123456789ABCDEF"), "'") != 0)
        return false;
    const size_t length = (cell->len - 3) / 2;
    for (size_t i = 0; i < length; i++)
        cell->str[i] =
            (char)(g_ascii_xdigit_value(cell->str[2 + 2 * i]) << 4 | g_ascii_xdigit_value(cell->str[3 + 2 * i]));
    g_string_truncate(cell, length);
    return true;
}

/* A SQLite column may hold anything, whatever its declared type or its first row. */
static ValueKind settle_on_sqlite(ValueKind kind, GString *cell)
{
    if (kind == VALUE_TEXT)
        return kind;
    if (decode_blob_literal(cell))
        return VALUE_BYTES;
    if (kind == VALUE_BOOLEAN && (g_str_equal(cell->str, "0") || g_str_equal(cell->str, "1")))
        return kind;
    if (is_integer(cell->str))
        return VALUE_INTEGER;
    return is_float(cell->str) ? VALUE_FLOAT : VALUE_TEXT;
}

/* The kind that this cell of a column of `kind` really has. */
static ValueKind settle(const Db *db, ValueKind kind, GString *cell)
{
    if (db->product == DB_SQLITE)
        return settle_on_sqlite(kind, cell);
    if (kind == VALUE_INTEGER && cell->len > 18 && !is_integer(cell->str))
        return VALUE_DECIMAL; /* BIGINT UNSIGNED */
    if ((kind == VALUE_DECIMAL && strpbrk(cell->str, "NI")) || (kind == VALUE_FLOAT && !is_float(cell->str)))
        return VALUE_TEXT; /* NaN and Infinity; money */
    if (kind == VALUE_BOOLEAN && cell->len == 1 && (unsigned char)cell->str[0] <= 1)
        cell->str[0] += '0'; /* BIT(1) */
    return kind;
}

/* As text, a driver may give only some of the digits. */
static bool read_double(Db *db, SQLHSTMT statement, SQLUSMALLINT column, Rows *rows, Error **error)
{
    double number = 0;
    SQLLEN length = 0;
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    if (!diagnose_check(db, statement, SQLGetData(statement, column, SQL_C_DOUBLE, &number, sizeof number, &length),
                        error))
        return false;
    rows_add_value(
        rows, value_of(VALUE_FLOAT, length == SQL_NULL_DATA ? nullptr : g_ascii_dtostr(text, sizeof text, number)));
    return true;
}

static bool read_row(Db *db, SQLHSTMT statement, const ValueKind *kinds, GString *cell, Rows *rows, Error **error)
{
    const bool rounds = db->product == DB_OTHER || (db->is_generic && db->product == DB_MARIADB);
    for (size_t i = 0; i < rows_width(rows); i++) {
        if (rounds && kinds[i] == VALUE_FLOAT) {
            if (!read_double(db, statement, (SQLUSMALLINT)(i + 1), rows, error))
                return false;
            continue;
        }
        const bool binary = kinds[i] == VALUE_BYTES && db->product != DB_SQLITE;
        bool is_null = false;
        if (!results_read_cell(db, statement, (SQLUSMALLINT)(i + 1), binary ? SQL_C_BINARY : SQL_C_CHAR, cell, &is_null,
                               error))
            return false;
        const ValueKind kind = is_null ? VALUE_NULL : settle(db, kinds[i], cell);
        rows_add_value(rows, (Value){kind, is_null ? nullptr : cell->str, cell->len});
    }
    return true;
}

typedef struct {
    size_t chunk_bytes;
    DbSink sink;
    void *context;
} Outlet;

/* Only counts the rows if `rows` is NULL. Unless `outlet` is NULL, it takes each chunk that is full. */
static bool read_table(Db *db, SQLHSTMT statement, SQLSMALLINT width, Rows *rows, const Outlet *outlet, int64_t *count,
                       Error **error)
{
    g_autofree ValueKind *kinds = g_new0(ValueKind, width);
    g_autoptr(GString) cell = g_string_sized_new(FIRST_ROOM);
    for (SQLSMALLINT i = 0; rows && i < width; i++) {
        if (!describe(db, statement, (SQLUSMALLINT)(i + 1), rows, &kinds[i], error))
            return false;
    }
    for (*count = 0;; ++*count) {
        const SQLRETURN result = SQLFetch(statement);
        if (result == SQL_NO_DATA)
            return true;
        if (!diagnose_check(db, statement, result, error) ||
            (rows && !read_row(db, statement, kinds, cell, rows, error)))
            return false;
        if (outlet && rows_bytes(rows) >= outlet->chunk_bytes) {
            if (!outlet->sink(rows, outlet->context, error))
                return false;
            rows_clear(rows);
        }
    }
}

bool results_stream(Db *db, SQLHSTMT statement, size_t chunk_bytes, DbSink sink, void *context, Error **error)
{
    g_autoptr(Rows) rows = rows_new();
    SQLSMALLINT width = 0;
    int64_t count = 0;
    return diagnose_check(db, statement, SQLNumResultCols(statement, &width), error) &&
           read_table(db, statement, width, rows, &(Outlet){chunk_bytes, sink, context}, &count, error) &&
           sink(rows, context, error);
}

static bool read_result(Db *db, SQLHSTMT statement, Rows **rows, int64_t *count, Error **error)
{
    SQLSMALLINT width = 0;
    if (!diagnose_check(db, statement, SQLNumResultCols(statement, &width), error))
        return false;
    if (width > 0) {
        if (rows) {
            rows_free(*rows);
            *rows = rows_new();
        }
        return read_table(db, statement, width, rows ? *rows : nullptr, nullptr, count, error);
    }
    SQLLEN matched = -1; /* psqlODBC leaves it alone where there is no count */
    SQLRowCount(statement, &matched);
    *count = matched;
    return true;
}

bool results_read(Db *db, SQLHSTMT statement, Rows **rows, int64_t *count, Error **error)
{
    int64_t unwanted = 0;
    for (;;) {
        if ((rows || count) && !read_result(db, statement, rows, count ? count : &unwanted, error))
            return false;
        const SQLRETURN result = SQLMoreResults(statement);
        if (result == SQL_NO_DATA)
            return true;
        if (!diagnose_check(db, statement, result, error))
            return false;
    }
}
