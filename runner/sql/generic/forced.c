/* The generic dialect may be forced on a database that has one of its own. What standard SQL cannot see there, and what
 * would therefore cost data, is asked of that one. */
#include "odbc/standard.h"
#include "sql/generic/generic.h"

/* NULL for a database that really has no dialect. */
static const Introspection *own_introspection(const Session *session)
{
    switch (db_real_product(session_db(session))) {
    case DB_SQLITE:
        return &sqlite_introspection;
    case DB_POSTGRESQL:
        return &postgresql_introspection;
    case DB_MARIADB:
        return &mariadb_introspection;
    default:
        return nullptr;
    }
}

Rows *forced_locate(Session *session, Arena *arena, TableName table, Error **error)
{
    const Introspection *own = own_introspection(session);
    return own ? own->locate(session, arena, table, error) : rows_new();
}

/* MariaDB's TIMESTAMP is shown in the session's zone, in which an hour of each autumn comes twice. */
Column *forced_classify(const Session *session, Column *column)
{
    if (db_real_product(session_db(session)) == DB_MARIADB &&
        g_ascii_strncasecmp(column->type, "timestamp", strlen("timestamp")) == 0)
        column->family = TYPE_INSTANT;
    return column;
}

bool forced_refine_columns(Session *session, Arena *arena, TableName table, GPtrArray *columns, Error **error)
{
    const DbProduct product = db_real_product(session_db(session));
    if (product != DB_SQLITE && product != DB_MARIADB)
        return true;
    table.schema = product == DB_SQLITE ? "main" : table.schema;
    const GPtrArray *known = own_introspection(session)->columns(session, arena, table, error);
    if (!known)
        return false;
    FOR_EACH (const Column, own, known) {
        const char *collation = product == DB_SQLITE ? strstr(own->declaration, " COLLATE ") : nullptr;
        FOR_EACH (Column, column, columns) {
            if (!g_str_equal(column->name, own->name))
                continue;
            column->auto_updated = own->auto_updated;
            if (collation)
                column->declaration = arena_printf(arena, "%s%s", column->declaration, collation);
        }
    }
    return true;
}

/* MariaDB's driver leaves out the tables on which this login has no privilege. */
bool forced_may_hide_children(const Session *session)
{
    return db_real_product(session_db(session)) == DB_MARIADB;
}

const char *forced_exact(const Session *session, Arena *arena, const Column *column, const char *value)
{
    const DbProduct product = db_real_product(session_db(session));
    /* psqlODBC alters infinite dates, and years outside 1 to 9999. */
    if (product == DB_POSTGRESQL && (column->family == TYPE_DATE || column->family == TYPE_TIMESTAMP))
        return arena_printf(arena, "CAST(%s AS VARCHAR)", value);
    /* sqliteodbc has only 15 digits of a float. */
    if (product == DB_SQLITE && column->family == TYPE_FLOAT)
        return arena_printf(arena, "CASE typeof(%s) WHEN 'real' THEN quote(%s) ELSE %s END", value, value, value);
    return value;
}
