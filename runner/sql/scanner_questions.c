/* What a statement or an expression says, as far as its words show. */
#include "sql/scanner_tokens.h"

#define UNSTEADY_WORDS                                                                                                 \
    "SELECT TABLE VALUES OVER DEFAULT NEXT PREVIOUS ROWNUM SYSDATE CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP "       \
    "LOCALTIME LOCALTIMESTAMP UTC_DATE UTC_TIME UTC_TIMESTAMP CURRENT_USER CURRENT_ROLE SESSION_USER := ;"
#define WORDS_BEFORE_PARENTHESES                                                                                       \
    "AND OR XOR NOT IN IS LIKE ILIKE BETWEEN CASE WHEN THEN ELSE DIV FROM FOR INTERVAL ANY ALL SOME ROW ZONE BINARY "  \
    "VARYING CHAR DECIMAL"
#define PURE_FUNCTIONS                                                                                                 \
    "ABS ADDDATE ASCII BTRIM CAST CEIL CEILING CHAR_LENGTH CHARACTER_LENGTH CHR COALESCE CONCAT CONCAT_WS CONVERT "    \
    "DATE DATE_ADD DATE_FORMAT DATE_PART DATE_SUB DATE_TRUNC DATEDIFF DAY EXP EXTRACT FLOOR GREATEST HEX IF IFNULL "   \
    "IIF INITCAP INSTR JSON_EXTRACT JSON_REMOVE JSON_REPLACE JSON_SET JSON_UNQUOTE JSON_VALUE JSONB_SET LCASE LEAST "  \
    "LEFT LENGTH LN LOCATE LOG LOG10 LOWER LPAD LTRIM MD5 MOD MONTH NULLIF NVL OCTET_LENGTH OVERLAY POSITION POW "     \
    "POWER REGEXP_REPLACE REGEXP_SUBSTR REPEAT REPLACE REVERSE RIGHT ROUND RPAD RTRIM SHA1 SHA2 SIGN SPLIT_PART SQRT " \
    "STRPOS SUBDATE SUBSTR SUBSTRING SUBSTRING_INDEX TIMESTAMPADD TIMESTAMPDIFF TO_JSONB TRANSLATE TRIM TRUNC "        \
    "TRUNCATE TYPEOF UCASE UNHEX UPPER YEAR"

const char *scanner_verb(Arena *arena, const Syntax *syntax, const char *sql)
{
    g_autoptr(Arena) scratch = arena_new();
    const Token *token = tokens_read(scratch, syntax, sql, nullptr);
    /* The drivers take the braces off {call ...}. */
    while (token && token_is(token, "( {"))
        token++;
    if (!token || token->kind != TOKEN_WORD)
        return "";
    return arena_keep(arena, g_ascii_strup(token->start, (gssize)token->length), g_free);
}

static bool has_name(const Syntax *syntax, const char *sql, const char *name, bool before_dot)
{
    g_autoptr(Arena) arena = arena_new();
    const char *wanted = token_name(arena, &(Token){TOKEN_WORD, .start = name, .length = strlen(name)});
    for (const Token *token = tokens_read(arena, syntax, sql, nullptr); token && token->kind != TOKEN_NONE; token++) {
        if (token_is_name(token) && (!before_dot || token_is(token + 1, ".")) &&
            g_str_equal(token_name(arena, token), wanted))
            return true;
    }
    return false;
}

bool scanner_mentions(const Syntax *syntax, const char *sql, const char *word)
{
    return has_name(syntax, sql, word, false);
}

bool scanner_qualifies(const Syntax *syntax, const char *sql, const char *name)
{
    return has_name(syntax, sql, name, true);
}

static bool is_written_as(const Token *token, const char *const *spellings)
{
    for (; *spellings; spellings++) {
        if (token->length == strlen(*spellings) && g_ascii_strncasecmp(token->start, *spellings, token->length) == 0)
            return true;
    }
    return false;
}

static bool is_steady(const Token *token)
{
    static const char *const moving[] = {"'now'",   "'today'", "'tomorrow'", "'yesterday'",
                                         "nextval", "currval", nullptr};
    if (token->kind == TOKEN_VARIABLE || token_is(token, UNSTEADY_WORDS) || is_written_as(token, moving))
        return false;
    /* SQLite's "x IN name" reads a table. */
    if (token_is(token, "IN") && token_is_name(token + 1))
        return token->parent && token_is(token->parent - 1, "POSITION");
    if (!token_is_name(token) || !token_is(token + 1, "(") || token_is(token - 1, "AS ::"))
        return true;
    return token_is(token, WORDS_BEFORE_PARENTHESES) || (token_is(token, PURE_FUNCTIONS) && !token_is(token + 2, ")"));
}

bool scanner_is_pure(const Syntax *syntax, const char *sql)
{
    g_autoptr(Arena) arena = arena_new();
    const Token *token = tokens_read(arena, syntax, sql, nullptr);
    while (token && token->kind != TOKEN_NONE && is_steady(token))
        token++;
    return token && token->kind == TOKEN_NONE;
}
