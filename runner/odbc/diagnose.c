#include "odbc/diagnose.h"

#include <string.h>

#include "odbc/classify.h"

typedef struct {
    char state[6];
    SQLINTEGER native;
    char text[2048];
} Record;

static bool read_record(SQLSMALLINT handle_type, SQLHANDLE handle, int number, Record *record)
{
    SQLSMALLINT length = 0;
    *record = (Record){};
    return SQL_SUCCEEDED(SQLGetDiagRec(handle_type, handle, (SQLSMALLINT)number, (SQLCHAR *)record->state,
                                       &record->native, (SQLCHAR *)record->text, sizeof record->text, &length));
}

static char *without(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_DOTALL, 0, nullptr);
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return g_strstrip(g_regex_replace_literal(regex, valid, -1, 0, "", 0, nullptr));
}

static const char *decorations(DbProduct product)
{
    switch (product) {
    case DB_POSTGRESQL:
        return "^(\\[unixODBC\\])?(\\[Driver Manager\\]|(ERROR|FATAL|PANIC): +)?|;\\n[^\\n]*$";
    case DB_SQLITE:
        return "^(\\[(unixODBC|Driver Manager|SQLite)\\])+| \\(-?\\d+\\)$";
    default:
        return "^(\\[(unixODBC|Driver Manager|MySQL|ODBC [^]]*|(ma-|mysqld-)?\\d+\\.\\d+[^]]*)\\])+";
    }
}

static char *take_field(char *fields, const char *label)
{
    g_autofree char *pattern = g_strdup_printf("\\n%s: (.*?)(?=\\n[A-Z_]{4,} ?:|$)", label);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_DOTALL, 0, nullptr);
    g_autoptr(GMatchInfo) match = nullptr;
    return g_regex_match(regex, fields, 0, &match) ? g_match_info_fetch(match, 1) : nullptr;
}

/* Moves psqlODBC's labelled lines out of the message. Returns whether the error comes from a RAISE. */
static bool split_fields(Error *error)
{
    g_autofree char *whole = error->message;
    g_autofree char *context = take_field(whole, "CONTEXT");
    error->detail = take_field(whole, "DETAIL");
    error->hint = take_field(whole, "HINT");
    error->message = without("\\n(DETAIL|HINT|CONTEXT|[A-Z]+_(POSITION|QUERY|NAME)) ?:.*", whole);
    return context && g_str_has_suffix(g_strdelimit(context, "\n", '\0'), " at RAISE");
}

static void make_one_line(char *text)
{
    char *out = text;
    for (const char *at = text; *at; at++) {
        if (*at == '\n' || *at == '\r') {
            at += strspn(at, "\r\n\t ") - 1;
            *out++ = ' ';
        } else {
            *out++ = *at;
        }
    }
    *out = '\0';
}

static bool is_signal(const Error *error)
{
    return error->native == 1643 || error->native == 1644 || g_str_has_prefix(error->sqlstate, "45");
}

Error *diagnose_read(DbProduct product, SQLSMALLINT handle_type, SQLHANDLE handle)
{
    Error *error = nullptr;
    Record first, next;
    if (!read_record(handle_type, handle, 1, &first)) {
        error_set(&error, ERROR_FATAL, "the ODBC driver failed and gave no reason");
        return error;
    }
    /* psqlODBC spreads a long message over several records. */
    g_autoptr(GString) text = g_string_new(first.text);
    for (int i = 2; product == DB_POSTGRESQL && read_record(handle_type, handle, i, &next); i++) {
        if (g_str_equal(next.state, first.state))
            g_string_append(text, next.text + (g_str_has_prefix(next.text, "[unixODBC]") ? strlen("[unixODBC]") : 0));
    }
    error = g_new0(Error, 1);
    error->message = without(decorations(product), text->str);
    error->native = product == DB_POSTGRESQL ? 0 : first.native;
    g_strlcpy(error->sqlstate, first.state, sizeof error->sqlstate);
    const bool raised = product == DB_POSTGRESQL ? split_fields(error) : is_signal(error);
    make_one_line(error->message);
    classify_error(product, raised, error);
    const bool in_users_words = raised || (product == DB_SQLITE && error->class == ERROR_DATA);
    if (!in_users_words && error->message[0] && g_ascii_islower(error->message[1]))
        error->message[0] = g_ascii_tolower(error->message[0]);
    return error;
}

/* MariaDB's driver shows no warnings, and passes off as one any error with a warning's state, as "data truncated". */
static bool hides_failure(const Db *db, SQLHSTMT statement)
{
    Record record;
    for (int i = 1; read_record(SQL_HANDLE_STMT, statement, i, &record); i++) {
        const bool is_notice = g_str_has_prefix(record.state, "00") || g_str_has_prefix(record.state, "01");
        if (db_speaks_mysql(db) && (record.native || !is_notice))
            return true;
    }
    return false;
}

/* Only psqlODBC answers this without asking the server. */
static bool is_known_dead(const Db *db)
{
    SQLUINTEGER dead = SQL_CD_FALSE;
    return db->product == DB_POSTGRESQL &&
           SQL_SUCCEEDED(SQLGetConnectAttr(db->connection, SQL_ATTR_CONNECTION_DEAD, &dead, 0, nullptr)) &&
           dead == SQL_CD_TRUE;
}

bool diagnose_check(Db *db, SQLHSTMT statement, SQLRETURN result, Error **error)
{
    if (result == SQL_SUCCESS || result == SQL_NO_DATA ||
        (result == SQL_SUCCESS_WITH_INFO && !(db_speaks_mysql(db) && hides_failure(db, statement))))
        return true;
    Error *failure = diagnose_read(db->product, SQL_HANDLE_STMT, statement);
    if (is_known_dead(db))
        failure->class = ERROR_CONNECTION;
    else if (db->product == DB_POSTGRESQL && g_str_equal(failure->sqlstate, "07002"))
        error_hint(&failure, "ODBC takes every \"?\" for a parameter. For jsonb, use jsonb_exists().");
    else if (g_str_equal(failure->sqlstate, "42883") && g_str_has_prefix(failure->message, "procedure "))
        error_hint(&failure,
                   "Check its name, and the types that it takes (\\df in psql). A :column has its column's type, "
                   "and PostgreSQL does not narrow one: write, for example, CAST(:id AS integer).");
    else if (db_speaks_mysql(db) && (failure->native == 1153 || failure->native == 2020))
        error_hint(&failure, "Raise the server's max_allowed_packet.");
    return error_move(error, &failure);
}
