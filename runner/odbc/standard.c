#include "odbc/standard.h"

#include "odbc/diagnose.h"
#include "odbc/results.h"
#include "odbc/statement.h"

static SQLUSMALLINT short_info(const Db *db, SQLUSMALLINT question)
{
    SQLUSMALLINT answer = 0;
    SQLGetInfo(db->connection, question, &answer, sizeof answer, nullptr);
    return answer;
}

DbTraits db_traits(Db *db, Arena *arena)
{
    char quote[8] = "", catalog[1024] = "";
    SQLUINTEGER catalog_usage = 0;
    SQLGetInfo(db->connection, SQL_IDENTIFIER_QUOTE_CHAR, quote, sizeof quote, nullptr);
    SQLGetInfo(db->connection, SQL_CATALOG_USAGE, &catalog_usage, sizeof catalog_usage, nullptr);
    if (catalog_usage)
        SQLGetConnectAttr(db->connection, SQL_ATTR_CURRENT_CATALOG, catalog, sizeof catalog, nullptr);
    return (DbTraits){*g_strstrip(quote), short_info(db, SQL_TXN_CAPABLE) != SQL_TC_NONE,
                      short_info(db, SQL_IDENTIFIER_CASE) != SQL_IC_SENSITIVE,
                      *catalog ? arena_copy(arena, catalog) : nullptr};
}

DbProduct db_real_product(const Db *db)
{
    return db->product;
}

static bool check(Db *db, SQLRETURN result, Error **error)
{
    if (SQL_SUCCEEDED(result))
        return true;
    Error *failure = diagnose_read(db->product, SQL_HANDLE_DBC, db->connection);
    return error_move(error, &failure);
}

static bool set_attribute(Db *db, SQLINTEGER attribute, SQLULEN value, Error **error)
{
    return check(db, SQLSetConnectAttr(db->connection, attribute, GSIZE_TO_POINTER(value), 0), error);
}

bool db_begin(Db *db, Isolation isolation, Error **error)
{
    static const SQLUINTEGER levels[] = {SQL_TXN_READ_COMMITTED, SQL_TXN_REPEATABLE_READ, SQL_TXN_SERIALIZABLE};
    SQLUINTEGER offered = 0;
    if (db->is_lost)
        return error_set(error, ERROR_CONNECTION, CONNECTION_LOST);
    SQLGetInfo(db->connection, SQL_TXN_ISOLATION_OPTION, &offered, sizeof offered, nullptr);
    while (isolation < ISOLATION_SERIALIZABLE && !(offered & levels[isolation]))
        isolation++;
    return set_attribute(db, SQL_ATTR_TXN_ISOLATION, levels[isolation], error) &&
           set_attribute(db, SQL_ATTR_AUTOCOMMIT, SQL_AUTOCOMMIT_OFF, error);
}

/* Turning autocommit on would commit whatever is still open. */
bool db_end(Db *db, bool commit, Error **error)
{
    /* SQLite may have rolled back by itself. Its driver does not notice, and could then end no transaction again. */
    if (!commit && db->product == DB_SQLITE)
        db_exec(db, "SAVEPOINT batchfix_end", nullptr, nullptr);
    const bool ended =
        check(db, SQLEndTran(SQL_HANDLE_DBC, db->connection, commit ? SQL_COMMIT : SQL_ROLLBACK), error) &&
        set_attribute(db, SQL_ATTR_AUTOCOMMIT, SQL_AUTOCOMMIT_ON, error);
    /* A later commit must not take along what this rollback left. */
    db->is_lost |= !commit && !ended;
    return ended;
}

#define NAME(text) (SQLCHAR *)(text), (text) ? SQL_NTS : 0
#define NO_TABLE nullptr, 0, nullptr, 0, nullptr, 0

static SQLRETURN ask(SQLHSTMT statement, DbQuestion question, const char *catalog, const char *schema,
                     const char *table)
{
    switch (question) {
    case ASK_TABLES:
        return SQLTables(statement, NAME(catalog), NAME(schema), NAME(table), nullptr, 0);
    case ASK_COLUMNS:
        return SQLColumns(statement, NAME(catalog), NAME(schema), NAME(table), nullptr, 0);
    case ASK_PRIMARY_KEYS:
        return SQLPrimaryKeys(statement, NAME(catalog), NAME(schema), NAME(table));
    case ASK_STATISTICS:
        return SQLStatistics(statement, NAME(catalog), NAME(schema), NAME(table), SQL_INDEX_ALL, SQL_QUICK);
    case ASK_FOREIGN_KEYS_FROM:
        return SQLForeignKeys(statement, NO_TABLE, NAME(catalog), NAME(schema), NAME(table));
    case ASK_FOREIGN_KEYS_TO:
        return SQLForeignKeys(statement, NAME(catalog), NAME(schema), NAME(table), NO_TABLE);
    default:
        return SQLGetTypeInfo(statement, question == ASK_LONG_TEXT_TYPES ? SQL_LONGVARCHAR : SQL_LONGVARBINARY);
    }
}

static Rows *read_answer(Db *db, DbQuestion question, const char *catalog, const char *schema, const char *table,
                         Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Rows) rows = nullptr;
    SQLHSTMT statement = statement_new(db, arena, error);
    if (statement && diagnose_check(db, statement, ask(statement, question, catalog, schema, table), error) &&
        results_read(db, statement, &rows, nullptr, error))
        return rows ? g_steal_pointer(&rows) : rows_new();
    /* A driver may name only its own function that failed. */
    if (statement && error && error_is(*error, ERROR_CONNECTION))
        error_prefix(error, CONNECTION_LOST);
    return nullptr;
}

Rows *db_ask(Db *db, DbQuestion question, const char *catalog, const char *schema, const char *table, Error **error)
{
    if (db->product != DB_SQLITE || question == ASK_LONG_TEXT_TYPES || question == ASK_LONG_BINARY_TYPES)
        return read_answer(db, question, catalog, schema, table, error);
    /* sqliteodbc answers "none" while the file is locked, so a read lock is taken first and held. */
    if (!db_exec(db, "SAVEPOINT batchfix_ask", nullptr, error))
        return nullptr;
    Rows *rows = db_exec(db, "PRAGMA schema_version", nullptr, error)
                     ? read_answer(db, question, catalog, schema, table, error)
                     : nullptr;
    db_exec(db, "RELEASE batchfix_ask", nullptr, nullptr);
    return rows;
}
