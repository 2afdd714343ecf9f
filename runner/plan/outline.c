#include "plan/outline.h"

#include <string.h>

#include "base/decimal.h"
#include "lua/tokens.h"

static int nesting_change(const Token *token)
{
    static const char *const openers[] = {"{", "(", "[", "function", "if", "do", "repeat", NULL};
    static const char *const closers[] = {"}", ")", "]", "end", "until", NULL};
    return token_is_any(token, openers) - token_is_any(token, closers);
}

static bool is_separator(const Token *token)
{
    return token_is(token, ",") || token_is(token, ";");
}

/* For a token that stands directly in a table's braces. */
static bool names_field(const Token *token)
{
    return token->kind == TOKEN_WORD && token_is(token + 1, "=");
}

static int line_of(const char *source, const Token *token)
{
    int line = 1;
    for (const char *at = source; at < token->start; at++)
        line += *at == '\n';
    return line;
}

static void free_names(void *names)
{
    if (names)
        g_hash_table_unref(names);
}

bool outline_check_fields(const char *source, Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GPtrArray) open = g_ptr_array_new_with_free_func(free_names); /* NULL for all but braces */
    for (const Token *token = tokens_split(arena, source); token->kind != TOKEN_END; token++) {
        GHashTable *names = open->len ? open->pdata[open->len - 1] : NULL;
        const int change = nesting_change(token);
        if (change > 0)
            g_ptr_array_add(open,
                            token_is(token, "{") ? g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL) : NULL);
        else if (change < 0)
            g_ptr_array_remove_index(open, open->len - 1);
        else if (names && names_field(token) && !g_hash_table_add(names, g_strndup(token->start, (gsize)token->length)))
            return error_set(error, ERROR_REFUSED, "line %d: field \"%.*s\" is given twice", line_of(source, token),
                             token->length, token->start);
    }
    return true;
}

GPtrArray *outline_sql_files(Arena *arena, const char *source)
{
    GPtrArray *paths = arena_list(arena);
    for (const Token *token = tokens_split(arena, source); token->kind != TOKEN_END; token++) {
        if (!token_is(token, "sql_file"))
            continue;
        const bool enclosed = token_is(token + 1, "(");
        const Token *path = token + 1 + enclosed;
        if (path->kind != TOKEN_STRING || (enclosed && !token_is(path + 1, ")")))
            continue;
        const int quote = *path->start == '[' ? 2 + (int)strspn(path->start + 1, "=") : 1;
        arena_add(arena, paths, "%.*s", path->length - 2 * quote, path->start + quote);
    }
    return paths;
}

bool outline_rounds_to(const char *source, double number)
{
    g_autoptr(Arena) arena = arena_new();
    Decimal written, kept;
    if (!decimal_from_double(ABS(number), &kept))
        return true;
    for (const Token *token = tokens_split(arena, source); token->kind != TOKEN_END; token++) {
        if (token->kind == TOKEN_NUMBER && token->length > DECIMAL_FLOAT_DIGITS &&
            g_ascii_strtod(token->start, NULL) == ABS(number) &&
            decimal_parse(token->start, (size_t)token->length, &written) && decimal_compare(&written, &kept) != 0)
            return true;
    }
    return false;
}

/* The brace of a `return { ... }` that ends the file, or NULL. No function can reach the fields of that table. */
static const Token *find_returned_table(const Token *token)
{
    while (token->kind != TOKEN_END)
        token++;
    token -= token_is(token - 1, ";") ? 2 : 1;
    if (!token_is(token, "}"))
        return NULL;
    for (int depth = -1; depth < 0;)
        depth += nesting_change(--token);
    return token_is(token - 1, "return") ? token : NULL;
}

/* The separator or brace after a field, or NULL if computing its value could have any effect. */
static const Token *skip_constant_field(const Token *token)
{
    static const char *const constants[] = {"true", "false", "nil", NULL};
    for (int depth = 0; depth > 0 || (!is_separator(token) && !token_is(token, "}")); token++) {
        if (token->kind == TOKEN_WORD && !names_field(token) && !token_is_any(token, constants))
            return NULL;
        depth += nesting_change(token);
    }
    return token;
}

const char *outline_code(Arena *arena, const char *source, const char *const *fields)
{
    const Token *token = tokens_split(arena, source), *table = find_returned_table(token);
    GString *code = g_string_new(NULL);
    for (int depth = 0; token->kind != TOKEN_END; token++) {
        const bool in_table = table && token > table && depth == 1;
        const Token *end =
            in_table && names_field(token) && token_is_any(token, fields) ? skip_constant_field(token) : NULL;
        token = end ? end : token;
        depth += nesting_change(token);
        /* Each field there starts with its name, so its separators say nothing. */
        if (!in_table || !is_separator(token))
            g_string_append_c(g_string_append_len(code, token->start, token->length), ' ');
    }
    return arena_keep(arena, g_string_free(code, false), g_free);
}
