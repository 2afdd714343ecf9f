/* Any text is split or refused, and a statement that came out goes through again unchanged. */
#include <stdint.h>

#include "sql/scanner.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char *resolve([[maybe_unused]] const Placeholder *placeholder, [[maybe_unused]] Arena *arena,
                           [[maybe_unused]] void *context, [[maybe_unused]] Error **error)
{
    return "(1)";
}

static void examine(Arena *arena, const Syntax *syntax, const char *statement)
{
    const GPtrArray *again = scanner_split(arena, syntax, statement, nullptr);
    g_assert(again && again->len == 1 && g_str_equal(again->pdata[0], statement));
    g_assert(scanner_expand(arena, syntax, statement, resolve, nullptr, nullptr));
    scanner_verb(arena, syntax, statement);
    g_assert(!scanner_qualifies(syntax, statement, "t") || scanner_mentions(syntax, statement, "t"));
    scanner_is_pure(syntax, statement);
    scanner_written_tables(arena, syntax, statement);
}

/* Bytes from 0xC0 up stand for keywords, which the fuzzer would be slow to find. */
static char *spell_out(const uint8_t *data, size_t size)
{
    static const char *const words[] = {"BEGIN",    "END",     "CASE",    "IF",         "THEN",   "ELSE",   "LOOP",
                                        "REPEAT",   "CREATE",  "TRIGGER", "NOT ATOMIC", "SELECT", "UPDATE", "DELETE",
                                        "INSERT",   "INTO",    "SET",     "FROM",       "USING",  "JOIN",   "WHERE",
                                        "AS",       "OR",      "AND",     "IN",         "FOR",    "LIMIT",  "BETWEEN",
                                        "COALESCE", ":before", "t",       "ONLY"};
    GString *sql = g_string_new(nullptr);
    for (size_t i = 0; i < size; i++) {
        if (data[i] >= 0xC0 && data[i] - 0xC0U < G_N_ELEMENTS(words))
            g_string_append_printf(sql, " %s ", words[data[i] - 0xC0]);
        else
            g_string_append_c(sql, (char)data[i]);
    }
    return g_string_free(sql, false);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const Syntax syntaxes[] = {
        {.dollar_quotes = true, .nested_comments = true},
        {.backslash_escapes = true, .hash_comments = true, .backtick_names = true},
        {.backtick_names = true, .bracket_names = true},
    };
    g_autofree char *sql = spell_out(data, size);
    for (const Syntax *syntax = syntaxes; syntax < syntaxes + G_N_ELEMENTS(syntaxes); syntax++) {
        g_autoptr(Arena) arena = arena_new();
        g_autoptr(Error) error = nullptr;
        const GPtrArray *statements = scanner_split(arena, syntax, sql, &error);
        g_assert(statements || error_is(error, ERROR_REFUSED));
        for (guint i = 0; statements && i < statements->len; i++)
            examine(arena, syntax, statements->pdata[i]);
    }
    return 0;
}
