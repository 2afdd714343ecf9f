#include "odbc/rewrite.h"

#include <pthread.h>

#define BLANKS " \t\r\n"

bool rewrite_starts_with(const char *sql, const char *words)
{
    const char *start = sql + strspn(sql, BLANKS);
    const size_t length = strspn(start, G_CSET_a_2_z G_CSET_A_2_Z "_");
    char word[16] = " ";
    if (length == 0 || length > sizeof word - 3)
        return false;
    for (size_t i = 0; i < length; i++)
        word[i + 1] = g_ascii_toupper(start[i]);
    word[length + 1] = ' ';
    return strstr(words, word) != nullptr;
}

static bool matches(const char *pattern, const GString *sql)
{
    return g_regex_match_simple(pattern, sql->str, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/* Past the closing quote, or NULL if there is none. */
static const char *quoted_end(const char *open)
{
    const int quote = *open == '[' ? ']' : *open;
    const char *close = strchr(open + 1, quote);
    while (close && quote != ']' && close[1] == quote)
        close = strchr(close + 2, quote);
    return close ? close + 1 : nullptr;
}

static void append_in_double_quotes(GString *sql, const char *open, const char *end)
{
    g_string_append_c(sql, '"');
    for (const char *at = open + 1; at < end - 1; at++) {
        at += *open == '`' && *at == '`';
        if (*at == '"')
            g_string_append_c(sql, '"');
        g_string_append_c(sql, *at);
    }
    g_string_append_c(sql, '"');
}

/* sqliteodbc knows neither backticks nor brackets, and so acts on the quotes, "?", ";" and "{" inside them. */
static void requote_names(GString *sql)
{
    g_autofree char *original = g_strdup(sql->str);
    const char *rest = original;
    g_string_truncate(sql, 0);
    for (const char *open, *end; (open = strpbrk(rest, "'\"`[")) && (end = quoted_end(open)); rest = end) {
        g_string_append_len(sql, rest, open - rest);
        if ((*open == '`' || *open == '[') && open + strcspn(open, "'\"?;{") < end)
            append_in_double_quotes(sql, open, end);
        else
            g_string_append_len(sql, open, end - open);
    }
    g_string_append(sql, rest);
}

static void rewrite_for_sqlite(GString *sql, bool wants_rows)
{
    if (strpbrk(sql->str, "`["))
        requote_names(sql);
    /* The driver keeps the rows only of what starts like a query. */
    if (wants_rows && rewrite_starts_with(sql->str, " INSERT REPLACE UPDATE DELETE VALUES "))
        g_string_prepend(sql, "WITH batchfix_unused AS (SELECT 1) ");
}

/* The server skips all of this, as a comment for version 99.99.99 with another inside it, and defuses the inner one for
 * its replicas. The driver takes the first closing mark for the end, and so `words` for the start of the statement. */
#define SEEN_ONLY_BY_DRIVER(words) "/*!999999 /**/ " words " */ "

/* The driver goes by a statement's first two words. It reads rows only of those that it prepares, prepares EXECUTE
 * though the server cannot, and crashes on a semicolon in anything but a procedure or a block. */
static void rewrite_for_mariadb(GString *sql, bool wants_rows)
{
    const bool has_semicolon = strchr(sql->str, ';');
    if (rewrite_starts_with(sql->str, " EXECUTE ")) {
        g_string_prepend(sql, "BEGIN NOT ATOMIC ");
        g_string_append(sql, "; END");
    } else if (has_semicolon && rewrite_starts_with(sql->str, " CREATE ALTER ")) {
        g_string_prepend(sql, SEEN_ONLY_BY_DRIVER("CREATE PROCEDURE"));
    } else if (has_semicolon || rewrite_starts_with(sql->str, " VALUES TABLE CHECKSUM OPTIMIZE REPAIR ") ||
               (rewrite_starts_with(sql->str, " SET XA ") &&
                (wants_rows || matches("^\\s*SET\\s+STATEMENT\\b", sql)))) {
        g_string_prepend(sql, SEEN_ONLY_BY_DRIVER("BEGIN NOT ATOMIC"));
    }
}

static GRegex *client_copy;

static void compile_client_copy(void)
{
    client_copy =
        g_regex_new("(^|;)\\s*COPY\\b[^;]*\\b(FROM|TO)\\s+STD(IN|OUT)\\b", G_REGEX_CASELESS | G_REGEX_RAW, 0, nullptr);
}

static bool copies_through_client(const GString *sql)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, compile_client_copy);
    return g_regex_match(client_copy, sql->str, 0, nullptr);
}

bool rewrite_for_driver(const Db *db, GString *sql, bool wants_rows, Error **error)
{
    if (db->product == DB_SQLITE)
        rewrite_for_sqlite(sql, wants_rows);
    else if (db_speaks_mysql(db))
        rewrite_for_mariadb(sql, wants_rows);
    else if (db->product == DB_POSTGRESQL && copies_through_client(sql))
        return error_set(error, ERROR_STATEMENT, "COPY from STDIN or to STDOUT does not work through ODBC");
    return true;
}
