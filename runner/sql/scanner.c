/* Splitting SQL, and replacing its placeholders. */
#include "sql/scanner.h"

#include "odbc/bind.h"
#include "sql/scanner_tokens.h"

static const Token *read_users_sql(Arena *arena, const Syntax *syntax, const char *sql, Error **error)
{
    const char *control = strpbrk(sql, (const char[]){BIND_OPEN, BIND_CLOSE, '\0'});
    if (control) {
        tokens_refuse(sql, control, "the control character U+0001 or U+0002", error);
        return nullptr;
    }
    return tokens_read(arena, syntax, sql, error);
}

static const Token *skip_semicolons(const Token *token)
{
    while (token_is(token, ";"))
        token++;
    return token;
}

static const Token *statement_end(const Syntax *syntax, const char *sql, const Token *first, Error **error)
{
    if (syntax->hash_comments && token_is(first, "DELIMITER") && first[1].kind == TOKEN_SYMBOL &&
        !token_is(first + 1, "= + - * < > <> <= >= != . ,")) {
        tokens_refuse(sql, first->start, "DELIMITER, which is a command of the mariadb client", error);
        error_hint(error, "Remove it, and end each statement with a semicolon.");
        return nullptr;
    }
    const Token *end = tokens_statement_end(syntax, first);
    if (!end) {
        tokens_refuse(sql, first->start, "a block that has no END", error);
    } else if (end->parent && end->parent->partner) {
        tokens_refuse(sql, end->start, "a semicolon inside parentheses", error);
        return nullptr;
    }
    return end;
}

GPtrArray *scanner_split(Arena *arena, const Syntax *syntax, const char *sql, Error **error)
{
    g_autoptr(Arena) scratch = arena_new();
    const Token *first = read_users_sql(scratch, syntax, sql, error);
    if (!first)
        return nullptr;
    GPtrArray *statements = arena_list(arena);
    while ((first = skip_semicolons(first))->kind != TOKEN_NONE) {
        const Token *end = statement_end(syntax, sql, first, error);
        if (!end)
            return nullptr;
        g_ptr_array_add(statements, (char *)tokens_text(arena, first, end - 1));
        first = end;
    }
    return statements;
}

static bool stands_for_table(const Token *token)
{
    return token_is(token - 1, "JOIN STRAIGHT_JOIN") ||
           (token->among_tables && token_is(token - 1, "FROM USING UPDATE ,") && !token_is(token - 2, "DISTINCT"));
}

/* Returns the placeholder's last token. */
static const Token *describe(Arena *arena, const Token *token, Placeholder *placeholder)
{
    const Token *last = token;
    if (*token->start == ':')
        placeholder->name = arena_printf(arena, "%.*s", (int)token->length - 1, token->start + 1);
    const bool is_image = g_strcmp0(placeholder->name, "before") == 0 || g_strcmp0(placeholder->name, "after") == 0;
    if (is_image && token_is(token + 1, "(")) {
        last = token[1].partner;
        placeholder->argument = tokens_text(arena, token + 2, last - 1);
    }
    placeholder->usage = tokens_usage(token);
    placeholder->needs_alias = stands_for_table(token) && !token_is_alias(last + 1);
    placeholder->is_list = token_is(token - 1, "IN") && !(token->parent && token_is(token->parent - 1, "POSITION"));
    return last;
}

static bool is_part_of_word(char c)
{
    return g_ascii_isalnum(c) || (unsigned char)c >= 0x80 || (c && strchr("_$'\"`\x01\x02", c));
}

/* What replaces a placeholder must not merge with its neighbours into one word, or into a comment. */
static void append_apart(GString *text, const char *piece, size_t length)
{
    const char last = *(text->len ? text->str + text->len - 1 : " ");
    if ((is_part_of_word(last) && is_part_of_word(*piece)) || (last == '-' && *piece == '-'))
        g_string_append_c(text, ' ');
    g_string_append_len(text, piece, (gssize)length);
}

static const char *replace_placeholders(Arena *arena, const Token *first, const Token *end, PlaceholderResolver resolve,
                                        void *context, Error **error)
{
    g_autoptr(GString) text = g_string_new(nullptr);
    bool follows_replacement = false;
    for (const Token *token = first; token < end; token++) {
        if (token > first)
            token_append_gap(text, token);
        const bool replaces = token->kind == TOKEN_PLACEHOLDER;
        if (replaces) {
            Placeholder placeholder = {};
            token = describe(arena, token, &placeholder);
            const char *replacement = resolve(&placeholder, arena, context, error);
            if (!replacement)
                return nullptr;
            append_apart(text, replacement, strlen(replacement));
        } else if (follows_replacement) {
            append_apart(text, token->start, token->length);
        } else {
            g_string_append_len(text, token->start, (gssize)token->length);
        }
        follows_replacement = replaces;
    }
    return arena_copy(arena, text->str);
}

const char *scanner_expand(Arena *arena, const Syntax *syntax, const char *sql, PlaceholderResolver resolve,
                           void *context, Error **error)
{
    g_autoptr(Arena) scratch = arena_new();
    const Token *first = read_users_sql(scratch, syntax, sql, error);
    if (!first)
        return nullptr;
    first = skip_semicolons(first);
    if (first->kind == TOKEN_NONE) {
        error_set(error, ERROR_REFUSED, "the SQL is empty, or only a comment");
        return nullptr;
    }
    const Token *end = statement_end(syntax, sql, first, error);
    if (!end)
        return nullptr;
    const Token *second = skip_semicolons(end);
    if (second->kind != TOKEN_NONE) {
        tokens_refuse(sql, second->start, "a second statement, where only one may stand", error);
        return nullptr;
    }
    return replace_placeholders(arena, first, end, resolve, context, error);
}
