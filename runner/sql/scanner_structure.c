/* Groups, clauses and the ends of statements. */
#include "sql/scanner_tokens.h"

constexpr int DEEPEST = 1000;

typedef struct {
    Token *opener;
    bool is_query; /* so that its FROM is not that of EXTRACT or TRIM */
    bool has_select;
    bool among_tables;
    bool in_between;
} Level;

/* Not that of FOR UPDATE, ON DUPLICATE KEY or ON CONFLICT, but that of MariaDB's SET STATEMENT a = 1 FOR UPDATE t. */
static bool starts_update(const Level *level, const Token *update)
{
    return !token_is(update - 1, "KEY ON") && !token_is(update + 1, "SET") &&
           !(token_is(update - 1, "FOR") && level->has_select);
}

static void mark_clause(Level *level, Token *token)
{
    if (token_is(token, "SELECT UPDATE DELETE"))
        level->is_query = true;
    level->has_select = token_is(token, "SELECT") || (level->has_select && !token_is(token, ";"));
    if (token_is(token, "FROM") && !(token_is(token - 1, "DISTINCT") && token_is(token - 2, "IS NOT")))
        level->among_tables = level->is_query;
    else if (token_is(token, "UPDATE"))
        level->among_tables = starts_update(level, token);
    else if (token_is(token, "USING"))
        level->among_tables |= !level->opener;
    else if (token_is(token, "; SELECT WHERE SET GROUP ORDER HAVING LIMIT OFFSET FETCH UNION EXCEPT INTERSECT WINDOW "
                             "RETURNING VALUES WHEN INTO"))
        level->among_tables = false;
    token->among_tables = level->among_tables;
    token->ends_between = level->in_between && token_is(token, "AND");
    level->in_between = token_is(token, "BETWEEN") || (level->in_between && !token->ends_between);
}

static bool closes(const Token *opener, const Token *token)
{
    static const char *const pairs[][2] = {{"(", ")"}, {"[", "]"}, {"{", "}"}, {"CASE", "END"}};
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        if (token_is(token, pairs[i][1]))
            return token_is(opener, pairs[i][0]);
    }
    return false;
}

/* A CASE that meets a semicolon is a statement, and one that meets a bracket is the server's to refuse. */
static Level *leave_cases(Level *level)
{
    while (level->opener && level->opener->kind == TOKEN_WORD)
        level--;
    return level;
}

bool tokens_link(Token *first, const char *sql, Error **error)
{
    Level levels[DEEPEST + 1];
    Level *level = levels;
    *level = (Level){.is_query = true};
    for (Token *token = first; token->kind != TOKEN_NONE; token++) {
        if (token_is(token, "; ) ] }"))
            level = leave_cases(level);
        if (level->opener && closes(level->opener, token)) {
            token->partner = level->opener;
            level->opener->partner = token;
            level--;
        } else if (token_is(token, ") ] }")) {
            return tokens_refuse(sql, token->start, "a closing parenthesis or bracket that nothing opened", error);
        }
        token->parent = level->opener;
        mark_clause(level, token);
        if (!token_is(token, "( [ { CASE") || (token->kind == TOKEN_WORD && token_is(token - 1, "END")))
            continue;
        if (level == levels + DEEPEST)
            return tokens_refuse(sql, token->start, "more than 1,000 levels of nesting", error);
        *++level = (Level){.opener = token};
    }
    level = leave_cases(level);
    return !level->opener ||
           tokens_refuse(sql, level->opener->start, "a parenthesis or bracket that is never closed", error);
}

static bool opens_begin_block(const Syntax *syntax, const Token *token, bool in_program)
{
    if (!token_is(token, "BEGIN"))
        return false;
    if (syntax->dollar_quotes)
        return in_program && token_is(token + 1, "ATOMIC");
    if (token_is(token + 1, "NOT") && token_is(token + 2, "ATOMIC"))
        return true;
    /* It is not a reserved word, and so may be a column. */
    return in_program && token_is_name(token + 1) && !token_is(token + 1, "FROM ON AS IS IN AND OR THEN WHERE") &&
           (token[-1].kind != TOKEN_SYMBOL || token_is(token - 1, "; : )")) && !token_is(token - 1, "DECLARE");
}

/* MariaDB's IF, CASE and loops, where a statement may start. */
static bool opens_control_block(const Token *token, const Token *first)
{
    if (!token_is(token, "IF CASE LOOP WHILE REPEAT FOR"))
        return false;
    if (token_is(token - 1, ") DETERMINISTIC DATA INVOKER DEFINER"))
        return !token_is(token, "FOR");
    return token == first || token_is(token - 1, "; : THEN ELSE DO LOOP REPEAT BEGIN ATOMIC ROW");
}

static bool closes_block(const Token *token)
{
    return token_is(token, "END") && (token_is(token - 1, "; BEGIN ATOMIC") || token_is(token + 1, "REPEAT"));
}

static bool defines_program(const Token *first)
{
    if (!token_is(first, "CREATE ALTER"))
        return false;
    for (const Token *token = first; token->kind != TOKEN_NONE && !token_is(token, "; TABLE VIEW INDEX"); token++) {
        if (token_is(token, "TRIGGER PROCEDURE FUNCTION EVENT RULE"))
            return true;
    }
    return false;
}

/* Unless a block ends further on, a leading CASE, IF or REPEAT begins an expression. */
static bool has_block_end(const Token *first)
{
    for (const Token *token = first; token->kind != TOKEN_NONE; token++) {
        if (closes_block(token))
            return true;
    }
    return false;
}

const Token *tokens_statement_end(const Syntax *syntax, const Token *first)
{
    const bool has_control = syntax->hash_comments;
    const bool is_program =
        defines_program(first) ||
        (has_control && ((opens_control_block(first, first) && has_block_end(first)) || token_is(first + 1, ":")));
    size_t depth = 0;
    const Token *token = first;
    for (; token->kind != TOKEN_NONE && (depth || !token_is(token, ";")); token++) {
        const bool in_program = is_program || depth;
        if (in_program && token->partner && token->partner > token)
            token = token->partner;
        else if (opens_begin_block(syntax, token, in_program) ||
                 (has_control && in_program && opens_control_block(token, first)))
            depth++;
        else if (depth && closes_block(token))
            depth--;
    }
    return depth ? nullptr : token;
}
