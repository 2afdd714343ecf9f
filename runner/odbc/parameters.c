#include "odbc/parameters.h"

#include <math.h>

#include "odbc/diagnose.h"

constexpr int MOST_PARAMETERS = 32766;
constexpr int MARIADB_DIGITS = 65;
constexpr int MARIADB_SCALE = 30;

static const char ZERO_BYTE[] = "PostgreSQL cannot store a zero byte (NUL) in text";

typedef struct {
    SQLSMALLINT c_type;
    SQLSMALLINT sql_type;
} Types;

static void append_mariadb_decimal(GString *sql, const char *numeral)
{
    const char *digits = numeral + (*numeral == '-' || *numeral == '+');
    const size_t whole = strspn(digits, G_CSET_DIGITS);
    const char *fraction = digits + whole + (digits[whole] == '.');
    const size_t scale = strspn(fraction, G_CSET_DIGITS);
    if (fraction[scale] || scale > MARIADB_SCALE || whole + scale > MARIADB_DIGITS)
        g_string_append_c(sql, '?');
    else
        g_string_append_printf(sql, "CAST(? AS DECIMAL(%d, %zu))", MARIADB_DIGITS, scale);
}

void parameters_append_marker(const Db *db, GString *sql, const Value *value)
{
    static const char *const on_postgresql[VALUE_BYTES + 1] = {
        [VALUE_INTEGER] = "?::int8",
        [VALUE_DECIMAL] = "?::numeric",
        [VALUE_FLOAT] = "?::float8",
        [VALUE_BYTES] = "?::bytea",
    };
    /* psqlODBC writes a quoted literal, which would merge with a word before it. */
    if (db->product == DB_POSTGRESQL && sql->len && g_ascii_isalnum(sql->str[sql->len - 1]))
        g_string_append_c(sql, ' ');
    if (db->product == DB_POSTGRESQL && on_postgresql[value->kind])
        g_string_append(sql, on_postgresql[value->kind]);
    else if (db_speaks_mysql(db) && value->kind == VALUE_DECIMAL)
        append_mariadb_decimal(sql, value->data);
    else if (db_speaks_mysql(db) && value->kind == VALUE_BYTES)
        g_string_append(sql, "CAST(? AS BINARY)");
    else
        g_string_append_c(sql, '?');
}

static Types types_of(const Db *db, ValueKind kind)
{
    if (db->product != DB_POSTGRESQL) {
        if (kind == VALUE_INTEGER || kind == VALUE_BOOLEAN)
            return (Types){SQL_C_SBIGINT, SQL_BIGINT};
        if (kind == VALUE_FLOAT)
            return (Types){SQL_C_DOUBLE, SQL_DOUBLE};
        if (kind == VALUE_BYTES)
            return (Types){SQL_C_BINARY, SQL_LONGVARBINARY};
    }
    return (Types){SQL_C_CHAR, SQL_VARCHAR};
}

static bool refuse(Error **error, const char *state, const char *problem)
{
    error_set(error, ERROR_DATA, "%s", problem);
    if (error)
        g_strlcpy((*error)->sqlstate, state, sizeof(*error)->sqlstate);
    return false;
}

static size_t room_for(const Db *db, Types types, const Value *value)
{
    if (types.c_type == SQL_C_SBIGINT || types.c_type == SQL_C_DOUBLE)
        return sizeof(int64_t);
    return db->product == DB_POSTGRESQL && value->kind == VALUE_BYTES ? 2 * value->length + 3 : value->length + 1;
}

static bool write_float(const Db *db, const Value *value, double *number, Error **error)
{
    char *end = nullptr;
    *number = g_ascii_strtod(value->data, &end);
    /* SQLite would store NULL for a NaN. */
    if (*end || end == value->data || isnan(*number) || (isinf(*number) && db_speaks_mysql(db)))
        return refuse(error, "22003", "a value is not a floating-point number that this database can hold");
    return true;
}

static SQLLEN write_hex(const Value *value, char *cell)
{
    static const char digits[] = "0123456789abcdef";
    char *at = g_stpcpy(cell, "\\x");
    for (size_t i = 0; i < value->length; i++) {
        *at++ = digits[(unsigned char)value->data[i] >> 4];
        *at++ = digits[value->data[i] & 15];
    }
    return at - cell;
}

static bool write_cell(const Db *db, Types types, const Value *value, void *cell, SQLLEN *length, Error **error)
{
    *length = value->data ? (SQLLEN)value->length : SQL_NULL_DATA;
    if (!value->data)
        return true;
    if (types.c_type == SQL_C_SBIGINT)
        return g_ascii_string_to_signed(value->data, 10, G_MININT64, G_MAXINT64, cell, nullptr) ||
               refuse(error, "22003", "a value is not an integer of 64 bits");
    if (types.c_type == SQL_C_DOUBLE)
        return write_float(db, value, cell, error);
    if (db->product == DB_POSTGRESQL && value->kind == VALUE_BYTES) {
        *length = write_hex(value, cell);
        return true;
    }
    /* psqlODBC cuts text at a zero byte, and can miss a quote that follows a broken character. */
    if (db->product == DB_POSTGRESQL && !g_utf8_validate_len(value->data, value->length, nullptr))
        return refuse(error, "22021", memchr(value->data, 0, value->length) ? ZERO_BYTE : "a value is not valid UTF-8");
    if (cell != value->data)
        memcpy(cell, value->data, value->length);
    return true;
}

static bool bind_column(Db *db, SQLHSTMT statement, Arena *arena, size_t column, const Value *first, size_t stride,
                        size_t rows, Error **error)
{
    ValueKind kind = VALUE_NULL;
    for (size_t row = 0; row < rows && kind == VALUE_NULL; row++)
        kind = first[row * stride].kind;
    const Types types = types_of(db, kind);
    size_t room = 0;
    for (size_t row = 0; row < rows; row++)
        room = MAX(room, room_for(db, types, &first[row * stride]));
    /* A single value that needs no conversion is bound where it lies, since it may be large. */
    const bool in_place = rows == 1 && (kind == VALUE_TEXT || types.c_type == SQL_C_BINARY) && first->data;
    SQLLEN *lengths = arena_alloc(arena, rows * (sizeof(SQLLEN) + (in_place ? 0 : room)));
    char *cells = in_place ? (char *)first->data : (char *)(lengths + rows);
    for (size_t row = 0; row < rows; row++) {
        if (!write_cell(db, types, &first[row * stride], cells + row * room, &lengths[row], error))
            return false;
    }
    return diagnose_check(db, statement,
                          SQLBindParameter(statement, (SQLUSMALLINT)(column + 1), SQL_PARAM_INPUT, types.c_type,
                                           types.sql_type, room, 0, cells, (SQLLEN)room, lengths),
                          error);
}

bool parameters_bind(Db *db, SQLHSTMT statement, Arena *arena, const Value *values, size_t width, size_t rows,
                     Error **error)
{
    if (width > MOST_PARAMETERS)
        return error_set(error, ERROR_STATEMENT, "a statement has %zu values, and ODBC takes at most %d", width,
                         MOST_PARAMETERS);
    /* From the last one down, a driver makes room for all of them at once. */
    for (size_t column = width; column-- > 0;) {
        if (!bind_column(db, statement, arena, column, values + column, width, rows, error))
            return false;
    }
    return true;
}

bool parameters_bind_untouched(Db *db, SQLHSTMT statement, Arena *arena, const Value *texts, size_t count,
                               Error **error)
{
    SQLLEN *lengths = arena_alloc(arena, count * sizeof(SQLLEN));
    for (size_t i = count; i-- > 0;) {
        lengths[i] = (SQLLEN)texts[i].length;
        if (memchr(texts[i].data, 0, texts[i].length))
            return refuse(error, "22021", ZERO_BYTE);
        if (!diagnose_check(db, statement,
                            SQLBindParameter(statement, (SQLUSMALLINT)(i + 1), SQL_PARAM_INPUT, SQL_C_BINARY,
                                             SQL_VARBINARY, texts[i].length, 0, (char *)texts[i].data, lengths[i],
                                             &lengths[i]),
                            error))
            return false;
    }
    return true;
}
