#include "plan/outline.h"

#include <string.h>

#include "base/decimal.h"
#include "lua/lexemes.h"

static int nesting_change(const Lexeme *lexeme)
{
    static const char *const openers[] = {"{", "(", "[", "function", "if", "do", "repeat", nullptr};
    static const char *const closers[] = {"}", ")", "]", "end", "until", nullptr};
    return lexeme_is_any(lexeme, openers) - lexeme_is_any(lexeme, closers);
}

static bool is_separator(const Lexeme *lexeme)
{
    return lexeme_is(lexeme, ",") || lexeme_is(lexeme, ";");
}

/* For a lexeme that stands directly in a table's braces. */
static bool names_field(const Lexeme *lexeme)
{
    return lexeme->kind == LEXEME_WORD && lexeme_is(lexeme + 1, "=");
}

static int line_of(const char *source, const Lexeme *lexeme)
{
    int line = 1;
    for (const char *at = source; at < lexeme->start; at++)
        line += *at == '\n';
    return line;
}

static void free_names(void *names)
{
    if (names)
        g_hash_table_unref(names);
}

void outline_repeated_fields(Arena *arena, const char *source, GPtrArray *messages)
{
    g_autoptr(GPtrArray) open = g_ptr_array_new_with_free_func(free_names); /* NULL for all but braces */
    for (const Lexeme *lexeme = lexemes_split(arena, source); lexeme->kind != LEXEME_END; lexeme++) {
        GHashTable *names = open->len ? open->pdata[open->len - 1] : nullptr;
        const int change = nesting_change(lexeme);
        if (change > 0)
            g_ptr_array_add(open, lexeme_is(lexeme, "{")
                                      ? g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr)
                                      : nullptr);
        else if (change < 0)
            g_ptr_array_remove_index(open, open->len - 1);
        else if (names && names_field(lexeme) &&
                 !g_hash_table_add(names, g_strndup(lexeme->start, (gsize)lexeme->length)))
            arena_add(arena, messages, "line %d: field \"%.*s\" is given twice, and only the last counts",
                      line_of(source, lexeme), lexeme->length, lexeme->start);
    }
}

GPtrArray *outline_sql_files(Arena *arena, const char *source)
{
    GPtrArray *paths = arena_list(arena);
    for (const Lexeme *lexeme = lexemes_split(arena, source); lexeme->kind != LEXEME_END; lexeme++) {
        if (!lexeme_is(lexeme, "sql_file"))
            continue;
        const bool enclosed = lexeme_is(lexeme + 1, "(");
        const Lexeme *path = lexeme + 1 + enclosed;
        if (path->kind != LEXEME_STRING || (enclosed && !lexeme_is(path + 1, ")")))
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
    for (const Lexeme *lexeme = lexemes_split(arena, source); lexeme->kind != LEXEME_END; lexeme++) {
        if (lexeme->kind == LEXEME_NUMBER && lexeme->length > DECIMAL_FLOAT_DIGITS &&
            g_ascii_strtod(lexeme->start, nullptr) == ABS(number) &&
            decimal_parse(lexeme->start, (size_t)lexeme->length, &written) && decimal_compare(&written, &kept) != 0)
            return true;
    }
    return false;
}

/* The brace of a `return { ... }` that ends the file, or NULL. No function can reach the fields of that table. */
static const Lexeme *find_returned_table(const Lexeme *lexeme)
{
    while (lexeme->kind != LEXEME_END)
        lexeme++;
    lexeme -= lexeme_is(lexeme - 1, ";") ? 2 : 1;
    if (!lexeme_is(lexeme, "}"))
        return nullptr;
    for (int depth = -1; depth < 0;)
        depth += nesting_change(--lexeme);
    return lexeme_is(lexeme - 1, "return") ? lexeme : nullptr;
}

/* The separator or brace after a field, or NULL if computing its value could have any effect. */
static const Lexeme *skip_constant_field(const Lexeme *lexeme)
{
    static const char *const constants[] = {"true", "false", "nil", nullptr};
    for (int depth = 0; depth > 0 || (!is_separator(lexeme) && !lexeme_is(lexeme, "}")); lexeme++) {
        if (lexeme->kind == LEXEME_WORD && !names_field(lexeme) && !lexeme_is_any(lexeme, constants))
            return nullptr;
        depth += nesting_change(lexeme);
    }
    return lexeme;
}

const char *outline_code(Arena *arena, const char *source, const char *const *fields)
{
    const Lexeme *lexeme = lexemes_split(arena, source), *table = find_returned_table(lexeme);
    GString *code = g_string_new(nullptr);
    for (int depth = 0; lexeme->kind != LEXEME_END; lexeme++) {
        const bool in_table = table && lexeme > table && depth == 1;
        const Lexeme *end =
            in_table && names_field(lexeme) && lexeme_is_any(lexeme, fields) ? skip_constant_field(lexeme) : nullptr;
        lexeme = end ? end : lexeme;
        depth += nesting_change(lexeme);
        /* Each field there starts with its name, so its separators say nothing. */
        if (!in_table || !is_separator(lexeme))
            g_string_append_c(g_string_append_len(code, lexeme->start, lexeme->length), ' ');
    }
    return arena_keep(arena, g_string_free(code, false), g_free);
}
