#include "sql/rollback.h"

#include "odbc/standard.h"

constexpr int INCOMPLETE_ROLLBACK = 1196;

/* Columns of what the server says about its stored code. */
enum {
    CODE_KIND,
    CODE_NAME,
    CODE_SCHEMA,
    CODE_BODY,
    CODE_EVENT, /* NULL for a routine */
    CODE_TABLE,
};

static bool has_such_tables(const Session *session)
{
    const Db *db = session_db(session);
    return db && (db_real_product(db) == DB_MARIADB || db_real_product(db) == DB_MYSQL);
}

static bool finds(const char *before, const char *name, const char *after, const char *sql)
{
    g_autofree char *escaped = g_regex_escape_string(name, -1);
    g_autofree char *pattern = g_strdup_printf("%s`?(?<![\\w$])%s(?![\\w$])`?%s", before, escaped, after);
    return g_regex_match_simple(pattern, sql, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/* `event` is "INSERT", "UPDATE" or "DELETE"; NULL for any of them. */
static bool writes(const char *sql, const char *event, const char *schema, const char *table)
{
    g_autofree char *escaped = g_regex_escape_string(schema, -1);
    g_autofree char *before =
        g_strdup_printf("\\b(%s)(\\s+(LOW_PRIORITY|HIGH_PRIORITY|DELAYED|QUICK|IGNORE|INTO|FROM))*\\s+(`?%s`?\\.)?",
                        !event                         ? "INSERT|REPLACE|UPDATE|DELETE"
                        : g_str_equal(event, "INSERT") ? "INSERT|REPLACE"
                                                       : event,
                        escaped);
    return finds(before, table, "(?!`?\\.)", sql);
}

static bool sets_off(const char *sql, const Rows *code, size_t row)
{
    const char *event = rows_text(code, row, CODE_EVENT), *name = rows_text(code, row, CODE_NAME);
    if (event)
        return writes(sql, event, rows_text(code, row, CODE_SCHEMA), rows_text(code, row, CODE_TABLE));
    return finds("", name, "\\s*\\(", sql) || finds("\\bCALL\\s+", name, "", sql);
}

static bool check_body(const Rows *code, size_t row, const Rows *tables, Error **error)
{
    for (size_t table = 0; table < rows_count(tables); table++) {
        if (!writes(rows_text(code, row, CODE_BODY), nullptr, rows_text(tables, table, 0), rows_text(tables, table, 1)))
            continue;
        error_set(error, ERROR_REFUSED, "%s \"%s\" writes table \"%s\", whose %s engine cannot roll back",
                  rows_text(code, row, CODE_KIND), rows_text(code, row, CODE_NAME), rows_text(tables, table, 1),
                  rows_text(tables, table, 2));
        return error_hint(error, "A batch that is tried again would write it twice. Convert it to InnoDB first.");
    }
    return true;
}

/* Code in other databases, and code that this login may not read, is left to rollback_was_incomplete. */
bool rollback_check_reach(Session *session, const char *sql, Error **error)
{
    if (!has_such_tables(session))
        return true;
    g_autoptr(Rows) code = session_query(
        session, error,
        "SELECT 'trigger', TRIGGER_NAME, TRIGGER_SCHEMA, ACTION_STATEMENT, EVENT_MANIPULATION, EVENT_OBJECT_TABLE "
        "FROM information_schema.TRIGGERS WHERE EVENT_OBJECT_SCHEMA = DATABASE() AND ACTION_STATEMENT IS NOT NULL "
        "UNION ALL SELECT LOWER(ROUTINE_TYPE), ROUTINE_NAME, ROUTINE_SCHEMA, ROUTINE_DEFINITION, NULL, NULL "
        "FROM information_schema.ROUTINES WHERE ROUTINE_SCHEMA = DATABASE() AND ROUTINE_DEFINITION IS NOT NULL");
    if (!code || rows_count(code) == 0)
        return code != nullptr;
    g_autoptr(Rows) tables =
        session_query(session, error,
                      "SELECT TABLE_SCHEMA, TABLE_NAME, ENGINE FROM information_schema.TABLES WHERE TABLE_SCHEMA = "
                      "DATABASE() AND TABLE_TYPE <> 'SEQUENCE' AND ENGINE IN (SELECT ENGINE FROM "
                      "information_schema.ENGINES WHERE TRANSACTIONS = 'NO')");
    g_autoptr(GPtrArray) reached = g_ptr_array_new();
    g_autofree bool *is_reached = g_new0(bool, rows_count(code));
    g_ptr_array_add(reached, (void *)sql);
    for (guint i = 0; tables && rows_count(tables) && i < reached->len; i++) {
        for (size_t row = 0; row < rows_count(code); row++) {
            if (is_reached[row] || !sets_off(reached->pdata[i], code, row))
                continue;
            if (!check_body(code, row, tables, error))
                return false;
            is_reached[row] = true;
            g_ptr_array_add(reached, (void *)rows_text(code, row, CODE_BODY));
        }
    }
    return tables != nullptr;
}

bool rollback_was_incomplete(Session *session)
{
    if (!has_such_tables(session))
        return false;
    const bool is_mysql = db_product(session_db(session)) == DB_MYSQL; /* whose dialect keeps the warning's code */
    g_autoptr(Rows) warnings = session_query(session, nullptr, is_mysql ? "SELECT '', @bf_warning" : "SHOW WARNINGS");
    for (size_t row = 0; warnings && row < rows_count(warnings); row++) {
        if (rows_int(warnings, row, 1) == INCOMPLETE_ROLLBACK)
            return true;
    }
    return false;
}
