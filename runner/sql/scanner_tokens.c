#include "sql/scanner_tokens.h"

#include "odbc/bind.h"

#define BLANKS " \t\r\n\f\v"
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

constexpr int MARGIN = 4;

typedef struct {
    const Syntax *syntax;
    const char *sql;
    GArray *tokens;
    int open_subscripts;
} Reader;

static bool starts_word(char c)
{
    return g_ascii_isalpha(c) || c == '_' || (unsigned char)c >= 0x80;
}

static const char *word_end(const char *at, bool with_dollars)
{
    while (starts_word(*at) || g_ascii_isdigit(*at) || (with_dollars && *at == '$'))
        at++;
    return at;
}

/* Each of these returns NULL for what stays open. */

static const char *block_comment_end(const char *at, bool nested)
{
    size_t depth = 1;
    for (at += 2; *at; at++) {
        if (at[0] == '*' && at[1] == '/') {
            if (--depth == 0)
                return at + 2;
            at++;
        } else if (nested && at[0] == '/' && at[1] == '*') {
            depth++;
            at++;
        }
    }
    return nullptr;
}

static const char *quoted_end(const char *at, bool backslash_escapes)
{
    const int quote = *at == '[' ? ']' : *at;
    for (at++; *at; at++) {
        if ((backslash_escapes && *at == '\\' && at[1]) || (*at == quote && at[1] == quote && quote != ']'))
            at++;
        else if (*at == quote)
            return at + 1;
    }
    return nullptr;
}

static const char *dollar_quoted_end(const char *at, const char *tag_end)
{
    const size_t length = (size_t)(tag_end - at);
    for (const char *close = strchr(tag_end, '$'); close; close = strchr(close + 1, '$')) {
        if (strncmp(close, at, length) == 0)
            return close + length;
    }
    return nullptr;
}

static bool starts_line_comment(const Syntax *syntax, const char *at)
{
    if (at[0] == '-' && at[1] == '-')
        return !syntax->hash_comments || (unsigned char)at[2] <= ' ';
    return syntax->hash_comments && *at == '#';
}

static const char *skip_gap(const Reader *reader, const char *at, bool *has_comment, Error **error)
{
    for (;;) {
        at += strspn(at, BLANKS);
        const char *end = nullptr;
        if (starts_line_comment(reader->syntax, at)) {
            end = at + strcspn(at, "\r\n");
        } else if (strncmp(at, BYTE_ORDER_MARK, 3) == 0) { /* also in the middle, where files were joined */
            end = at + 3;
        } else if (at[0] != '/' || at[1] != '*') {
            return at;
        } else if (reader->syntax->hash_comments && (at[2] == '!' || (at[2] == 'M' && at[3] == '!'))) {
            tokens_refuse(reader->sql, at, "an executable comment", error);
            error_hint(error, "Write its SQL without the comment marks, or remove it.");
            return nullptr;
        } else if (!(end = block_comment_end(at, reader->syntax->nested_comments))) {
            tokens_refuse(reader->sql, at, "a comment that is never closed", error);
            return nullptr;
        }
        *has_comment = true;
        at = end;
    }
}

static const char *number_end(const char *at)
{
    at += strspn(at, G_CSET_DIGITS);
    if (at[0] == '.' && at[1] != '.')
        at += 1 + strspn(at + 1, G_CSET_DIGITS);
    if ((*at == 'e' || *at == 'E') && (at[1] == '+' || at[1] == '-') && g_ascii_isdigit(at[2]))
        at += 2;
    return at;
}

static const char *symbol_end(const char *at)
{
    static const char *const long_symbols[] = {"<=>", "->>", "<->", "#>>", "::", ":=", "<=", ">=", "<>",
                                               "!=",  "->",  "=>",  "#>",  "<<", ">>", "<@", "@>", "||"};
    for (size_t i = 0; i < G_N_ELEMENTS(long_symbols); i++) {
        if (strncmp(at, long_symbols[i], strlen(long_symbols[i])) == 0)
            return at + strlen(long_symbols[i]);
    }
    return at + 1;
}

/* A colon before a word may also end a label, or stand in a slice such as a[1:n] or in JSON_OBJECT('k':v). */
static bool is_placeholder(const Reader *reader, const char *colon)
{
    const Token *previous = &g_array_index(reader->tokens, Token, reader->tokens->len - 1);
    const bool touches = previous->kind != TOKEN_NONE && previous->start + previous->length == colon;
    const Token pair[] = {{},
                          {TOKEN_WORD, .start = colon + 1, .length = (size_t)(word_end(colon + 1, false) - colon - 1)}};
    if (!starts_word(colon[1]) || (touches && previous->kind == TOKEN_STRING))
        return false;
    if (touches && token_is_name(previous) && token_is(&pair[1], "BEGIN LOOP WHILE REPEAT FOR"))
        return false;
    if (reader->open_subscripts <= 0)
        return true;
    return previous->kind == TOKEN_WORD ? !touches : previous->kind == TOKEN_SYMBOL && !token_is(previous, ") ]");
}

static const char *quoted_token_end(const Syntax *syntax, const char *at, TokenKind *kind)
{
    const char *tag_end = *at == '$' && !g_ascii_isdigit(at[1]) ? word_end(at + 1, false) : nullptr;
    *kind = TOKEN_STRING;
    if (*at == '\'')
        return quoted_end(at, syntax->backslash_escapes);
    if (syntax->dollar_quotes && (*at == 'E' || *at == 'e') && at[1] == '\'')
        return quoted_end(at + 1, true);
    if (syntax->dollar_quotes && tag_end && *tag_end == '$')
        return dollar_quoted_end(at, tag_end + 1);
    *kind = TOKEN_QUOTED_NAME;
    if (*at == '"' || (*at == '`' && syntax->backtick_names) || (*at == '[' && syntax->bracket_names))
        return quoted_end(at, *at == '"' && syntax->backslash_escapes && !syntax->dollar_quotes);
    *kind = TOKEN_NONE;
    return nullptr;
}

static const char *token_end(const Reader *reader, const char *at, TokenKind *kind)
{
    const char *end = quoted_token_end(reader->syntax, at, kind);
    if (*kind != TOKEN_NONE)
        return end;
    if (*at == BIND_OPEN) {
        *kind = TOKEN_BOUND;
        end = word_end(at + 1, false);
        return end + (*end == BIND_CLOSE);
    }
    if (starts_word(*at)) {
        *kind = TOKEN_WORD;
        return word_end(at, true);
    }
    if (g_ascii_isdigit(*at)) {
        end = number_end(at);
        *kind = word_end(end, false) == end ? TOKEN_NUMBER : TOKEN_WORD; /* MariaDB's names may start with digits */
        return word_end(end, false);
    }
    if (*at == '?' || (*at == ':' && is_placeholder(reader, at))) {
        *kind = TOKEN_PLACEHOLDER;
        return *at == '?' ? at + 1 : word_end(at + 1, false);
    }
    if (*at == '@' && !reader->syntax->dollar_quotes) {
        *kind = TOKEN_VARIABLE;
        return word_end(at + 1, true);
    }
    *kind = TOKEN_SYMBOL;
    return symbol_end(at);
}

static bool read_all(Reader *reader, Error **error)
{
    for (const char *at = reader->sql;;) {
        Token token = {};
        token.start = skip_gap(reader, at, &token.after_comment, error);
        if (!token.start || !*token.start)
            return token.start != nullptr;
        at = token_end(reader, token.start, &token.kind);
        if (!at)
            return tokens_refuse(reader->sql, token.start, "a quote that is never closed", error);
        token.length = (size_t)(at - token.start);
        if (token.kind == TOKEN_SYMBOL)
            reader->open_subscripts += (*token.start == '[') - (*token.start == ']');
        g_array_append_val(reader->tokens, token);
    }
}

const Token *tokens_read(Arena *arena, const Syntax *syntax, const char *sql, Error **error)
{
    Reader reader = {syntax, sql, g_array_new(false, true, sizeof(Token)), 0};
    arena_keep(arena, g_array_set_size(reader.tokens, MARGIN), (GDestroyNotify)g_array_unref);
    if (!read_all(&reader, error))
        return nullptr;
    g_array_set_size(reader.tokens, reader.tokens->len + MARGIN);
    Token *first = &g_array_index(reader.tokens, Token, MARGIN);
    return tokens_link(first, sql, error) ? first : nullptr;
}

bool tokens_refuse(const char *sql, const char *at, const char *problem, Error **error)
{
    size_t line = 1;
    for (const char *before = sql; before < at; before++)
        line += *before == '\n';
    g_autofree char *excerpt = g_utf8_make_valid(at, (gssize)MIN(strcspn(at, "\r\n"), 60));
    error_set(error, ERROR_REFUSED, "line %zu of the SQL has %s", line, problem);
    return error_detail(error, "at: %s", excerpt);
}

bool token_is(const Token *token, const char *choices)
{
    if (token->kind != TOKEN_WORD && token->kind != TOKEN_SYMBOL)
        return false;
    if (token->kind == TOKEN_WORD && token[-1].kind == TOKEN_SYMBOL && *token[-1].start == '.')
        return false;
    for (const char *choice = choices; *choice; choice += *choice == ' ') {
        const size_t length = strcspn(choice, " ");
        if (length == token->length && g_ascii_strncasecmp(choice, token->start, length) == 0)
            return true;
        choice += length;
    }
    return false;
}

bool token_is_name(const Token *token)
{
    return token->kind == TOKEN_WORD || token->kind == TOKEN_QUOTED_NAME;
}

const char *token_name(Arena *arena, const Token *token)
{
    const bool quoted = token->kind == TOKEN_QUOTED_NAME;
    GString *name = g_string_new(nullptr);
    for (size_t i = quoted; i < token->length - quoted; i++) {
        g_string_append_c(name, token->start[i]);
        i += quoted && token->start[i] == *token->start && *token->start != '[';
    }
    char *lower =
        g_utf8_validate(name->str, -1, nullptr) ? g_utf8_strdown(name->str, -1) : g_ascii_strdown(name->str, -1);
    g_string_free(name, true);
    return arena_keep(arena, lower, g_free);
}

bool token_is_alias(const Token *token)
{
    return token_is_name(token) &&
           !token_is(token, "WHERE ON USING SET JOIN INNER LEFT RIGHT FULL CROSS NATURAL STRAIGHT_JOIN GROUP ORDER "
                            "HAVING LIMIT OFFSET FETCH UNION EXCEPT INTERSECT WINDOW RETURNING FOR LOCK INTO FROM "
                            "USE FORCE IGNORE PARTITION TABLESAMPLE INDEXED NOT WHEN WITH LOOP DO");
}

void token_append_gap(GString *text, const Token *token)
{
    const char *gap = token[-1].start + token[-1].length;
    const size_t length = (size_t)(token->start - gap);
    if (token->after_comment) {
        /* PostgreSQL joins two strings only across a line's end. */
        g_string_append_c(text, memchr(gap, '\n', length) || memchr(gap, '\r', length) ? '\n' : ' ');
    } else if (length == 0 && token[-1].kind == TOKEN_SYMBOL && gap[-1] == '-' && *gap == '-') {
        g_string_append_c(text, ' '); /* MariaDB's a--1, which a blank after it would turn into a comment */
    } else {
        for (size_t i = 0; i < length; i++) {
            if (gap[i] != '\r' || gap[i + 1] != '\n')
                g_string_append_c(text, gap[i]);
        }
    }
}

const char *tokens_text(Arena *arena, const Token *first, const Token *last)
{
    GString *text = g_string_new(nullptr);
    for (const Token *token = first; token <= last; token++) {
        if (token > first)
            token_append_gap(text, token);
        g_string_append_len(text, token->start, (gssize)token->length);
    }
    return arena_keep(arena, g_string_free(text, false), g_free);
}
