/* information_schema opens every table of the server unless a query names the schema and the table as constants. */
#include "sql/introspection.h"

#include "sql/codec.h"
#include "sql/mariadb/types.h"

static bool is_mysql(const Session *session)
{
    return db_product(session_db(session)) == DB_MYSQL;
}

static const char *schema_sql(Arena *arena, const char *schema)
{
    return schema ? bind_text(arena, schema) : "DATABASE()";
}

/* The condition on the columns `<prefix>_schema` and `<prefix>_name`. */
static const char *names(Arena *arena, const char *prefix, TableName table)
{
    return arena_printf(arena, "%s_schema = %s AND %s_name = %s", prefix, schema_sql(arena, table.schema), prefix,
                        bind_text(arena, table.name));
}

/* Whether two names are the same table's, which information_schema's own collation does not tell. */
static const char *same_name(Arena *arena, const char *a, const char *b)
{
    return arena_printf(arena, "CAST(%s AS BINARY) = CAST(IF(@@lower_case_table_names, LOWER(%s), %s) AS BINARY)", a, b,
                        b);
}

static Rows *locate(Session *session, Arena *arena, TableName table, Error **error)
{
    return session_query(session, error,
                         "SELECT table_schema, table_name, table_type LIKE '%%VIEW', 0,"
                         "  (SELECT e.engine FROM information_schema.engines e"
                         "   WHERE e.engine = t.engine AND e.transactions <> 'YES'), table_rows "
                         "FROM information_schema.tables t WHERE %s",
                         names(arena, "table", table));
}

static Rows *list(Session *session, Arena *arena, const char *schema, Error **error)
{
    return session_query(session, error,
                         "SELECT table_name FROM information_schema.tables WHERE table_schema = %s "
                         "ORDER BY CAST(table_name AS BINARY)",
                         schema_sql(arena, schema));
}

static GPtrArray *columns(Session *session, Arena *arena, TableName table, Error **error)
{
    return mariadb_columns(session, arena, session_qualify(session, arena, table.schema, table.name), error);
}

static Rows *indexes(Session *session, Arena *arena, TableName table, Error **error)
{
    return session_query(session, error,
                         "SELECT index_name, non_unique = 0, index_name = 'PRIMARY',"
                         "  IF(sub_part IS NULL AND index_type NOT IN ('FULLTEXT', 'SPATIAL'), column_name, NULL) "
                         "FROM information_schema.statistics WHERE %s%s ORDER BY index_name, seq_in_index",
                         names(arena, "table", table), is_mysql(session) ? " AND is_visible = 'YES'" : "");
}

/* A query that a login may be refused, which must not fail the session's transaction. Then `*rows` is NULL. */
static bool ask_if_allowed(Session *session, const char *sql, Rows **rows, Error **error)
{
    g_autoptr(Error) failure = nullptr;
    *rows = db_query(session_db(session), sql, &failure);
    return *rows || failure->class == ERROR_STATEMENT || error_move(error, &failure);
}

/* InnoDB writes a table as "schema/name". MariaDB spells each as in a file's name. */
static const char *names_in(Arena *arena, const char *path, bool encoded)
{
    const char *part = arena_printf(arena, "SUBSTRING_INDEX(%s, '/', 3 - 2 * #)", path);
    if (encoded)
        part = arena_printf(arena, "CONVERT(CONVERT(CAST(%s AS BINARY) USING filename) USING utf8mb4)", part);
    return codec_numbered(arena, part, 2);
}

static const char *path_part(Arena *arena, const char *name, bool encoded)
{
    return arena_printf(arena, encoded ? "CONVERT(CAST(CONVERT(%s USING filename) AS BINARY) USING ascii)" : "%s",
                        bind_text(arena, name));
}

/* InnoDB's own list is quick to read and complete, but takes the PROCESS privilege. */
static const char *innodb_references(Arena *arena, TableName table, bool on_mariadb)
{
    const char *path = arena_printf(arena, "CONCAT(%s, '/', %s)", path_part(arena, table.schema, on_mariadb),
                                    path_part(arena, table.name, on_mariadb));
    const char *list = on_mariadb ? "information_schema.innodb_sys_foreign" : "information_schema.innodb_foreign";
    return arena_printf(
        arena,
        "SELECT incoming, c.pos + %d, SUBSTRING(f.id, LOCATE('/', f.id) + 1), %s, c.for_col_name, %s, c.ref_col_name,"
        "  CASE WHEN f.type & 1 THEN 'CASCADE' WHEN f.type & 2 THEN 'SET NULL' ELSE 'RESTRICT' END,"
        "  CASE WHEN f.type & 4 THEN 'CASCADE' WHEN f.type & 8 THEN 'SET NULL' ELSE 'RESTRICT' END "
        "FROM (SELECT 0 AS incoming UNION ALL SELECT 1) d STRAIGHT_JOIN %s f ON %s"
        "  STRAIGHT_JOIN %s_cols c ON CAST(c.id AS BINARY) = CAST(f.id AS BINARY) "
        "ORDER BY 1, CAST(f.for_name AS BINARY), CAST(f.id AS BINARY), 2",
        on_mariadb, names_in(arena, "f.for_name", on_mariadb), names_in(arena, "f.ref_name", on_mariadb), list,
        same_name(arena, "IF(incoming, f.ref_name, f.for_name)", path), list);
}

/* What follows the parent's columns in the key's line of SHOW CREATE TABLE, or NULL. */
static const char *find_actions(Arena *arena, const char *definition, const char *name)
{
    for (const char *quote = "`\""; *quote; quote++) {
        g_autoptr(GString) quoted = g_string_new(name);
        g_string_replace(quoted, arena_printf(arena, "%c", *quote), arena_printf(arena, "%c%c", *quote, *quote), 0);
        const char *line =
            strstr(definition, arena_printf(arena, "\n  CONSTRAINT %c%s%c FOREIGN KEY", *quote, quoted->str, *quote));
        if (line)
            return strrchr(arena_printf(arena, "%.*s", (int)strcspn(line + 1, "\n"), line + 1), ')');
    }
    return nullptr;
}

/* Where the action cannot be seen, it is taken for the one that does most. */
static Value action_in(Arena *arena, const char *actions, const char *event)
{
    if (!actions || strstr(actions, arena_printf(arena, "ON %s CASCADE", event)))
        return value_of(VALUE_TEXT, "CASCADE");
    return value_of(VALUE_TEXT,
                    strstr(actions, arena_printf(arena, "ON %s SET NULL", event)) ? "SET NULL" : "RESTRICT");
}

/* information_schema hides a key's actions from a login that may only read the child; its definition shows them. */
static Rows *add_actions(Session *session, Arena *arena, const Rows *keys, Error **error)
{
    g_autoptr(Rows) rows = rows_new();
    for (size_t column = 0; column < REFERENCE_WIDTH; column++)
        rows_add_column(rows, "");
    const char *actions = nullptr;
    for (size_t row = 0; row < rows_count(keys); row++) {
        if (rows_int(keys, row, REFERENCE_POSITION) == 1) {
            const char *child = session_qualify(session, arena, rows_text(keys, row, REFERENCE_CHILD_SCHEMA),
                                                rows_text(keys, row, REFERENCE_CHILD_TABLE));
            g_autoptr(Rows) shown = nullptr;
            if (!ask_if_allowed(session, arena_printf(arena, "SHOW CREATE TABLE %s", child), &shown, error))
                return nullptr;
            actions =
                shown ? find_actions(arena, rows_text(shown, 0, 1), rows_text(keys, row, REFERENCE_NAME)) : nullptr;
        }
        for (size_t column = 0; column < REFERENCE_ON_DELETE; column++)
            rows_add_value(rows, *rows_value(keys, row, column));
        rows_add_value(rows, action_in(arena, actions, "DELETE"));
        rows_add_value(rows, action_in(arena, actions, "UPDATE"));
    }
    return g_steal_pointer(&rows);
}

#define KEY_COLUMNS                                                                                                    \
    "ordinal_position, constraint_name, table_schema, table_name, column_name, referenced_table_schema,"               \
    " referenced_table_name, referenced_column_name FROM information_schema.key_column_usage"

static Rows *visible_references(Session *session, Arena *arena, TableName table, Error **error)
{
    g_autoptr(Rows) keys =
        session_query(session, error,
                      "SELECT 0 AS incoming, " KEY_COLUMNS " WHERE %s AND referenced_table_name IS NOT NULL "
                      "UNION ALL SELECT 1, " KEY_COLUMNS " WHERE %s AND %s AND %s "
                      "ORDER BY 1, CAST(table_schema AS BINARY), CAST(table_name AS BINARY), 3, 2",
                      names(arena, "table", table), names(arena, "referenced_table", table),
                      same_name(arena, "referenced_table_schema", bind_text(arena, table.schema)),
                      same_name(arena, "referenced_table_name", bind_text(arena, table.name)));
    return keys ? add_actions(session, arena, keys, error) : nullptr;
}

/* Whether this login itself holds a privilege that `view` lists under `condition`. */
static const char *granted(Arena *arena, const char *view, const char *privilege, const char *condition)
{
    return arena_printf(arena,
                        "EXISTS (SELECT 1 FROM information_schema.%s_privileges WHERE privilege_type = '%s' AND %s"
                        " AND CAST(REPLACE(grantee, '''', '') AS BINARY) = CAST(CURRENT_USER() AS BINARY))",
                        view, privilege, condition);
}

static bool hidden_unless(Session *session, const char *condition, bool *hidden, Error **error)
{
    int64_t holds = 0;
    const bool asked = session_int(session, &holds, error, "SELECT %s", condition);
    *hidden = !holds;
    return asked;
}

static Rows *references(Session *session, Arena *arena, TableName table, bool *hidden, Error **error)
{
    Rows *rows = nullptr;
    if (!ask_if_allowed(session, innodb_references(arena, table, !is_mysql(session)), &rows, error))
        return nullptr;
    if (rows || !hidden_unless(session, granted(arena, "user", "SELECT", "TRUE"), hidden, error))
        return rows;
    return visible_references(session, arena, table, error);
}

/* The TRIGGER privilege shows them. On recent releases of MariaDB, so does any privilege to write. */
static const char *sees_triggers(Arena *arena, TableName table)
{
    const char *on_schema = arena_printf(arena, "%s LIKE table_schema", bind_text(arena, table.schema));
    return arena_printf(arena,
                        "(VERSION() REGEXP '^(10[.]11[.][1-9][0-9]|11[.][4-9]|1[2-9]).*MariaDB' AND EXISTS"
                        " (SELECT 1 FROM information_schema.columns WHERE %s AND privileges REGEXP 'insert|update'))"
                        " OR %s OR %s OR %s",
                        names(arena, "table", table), granted(arena, "user", "TRIGGER", "TRUE"),
                        granted(arena, "schema", "TRIGGER", on_schema),
                        granted(arena, "table", "TRIGGER", names(arena, "table", table)));
}

static Rows *triggers(Session *session, Arena *arena, TableName table, bool *hidden, Error **error)
{
    g_autoptr(Rows) rows = session_query(session, error,
                                         "SELECT trigger_name, event_manipulation FROM information_schema.triggers "
                                         "WHERE event_object_schema = %s AND event_object_table = %s ORDER BY 1",
                                         bind_text(arena, table.schema), bind_text(arena, table.name));
    if (rows && rows_count(rows) == 0 && !hidden_unless(session, sees_triggers(arena, table), hidden, error))
        return nullptr;
    return g_steal_pointer(&rows);
}

const Introspection mariadb_introspection = {
    .current_schema = "SELECT DATABASE()",
    .locate = locate,
    .list = list,
    .columns = columns,
    .indexes = indexes,
    .references = references,
    .triggers = triggers,
};
