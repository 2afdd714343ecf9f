#include "lua/lexemes.h"

#include <string.h>

#define WORD_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

/* NULL unless [[ or [=[ starts here. */
static const char *skip_long_brackets(const char *at)
{
    const size_t level = *at == '[' ? strspn(at + 1, "=") : 0;
    if (*at != '[' || at[1 + level] != '[')
        return nullptr;
    for (at += level + 2; *at; at++) {
        if (*at == ']' && strspn(at + 1, "=") == level && at[1 + level] == ']')
            return at + level + 2;
    }
    return at;
}

static const char *skip_blanks_and_comments(const char *at)
{
    for (;;) {
        at += strspn(at, " \t\n\r\f\v");
        if (at[0] != '-' || at[1] != '-')
            return at;
        const char *end = skip_long_brackets(at + 2);
        at = end ? end : at + strcspn(at, "\r\n");
    }
}

static const char *skip_quoted(const char *at)
{
    const char quote = *at++;
    while (*at && *at != quote)
        at += *at == '\\' && at[1] ? 2 : 1;
    return at + (*at != '\0');
}

static const char *skip_number(const char *at)
{
    const char exponent = g_ascii_strncasecmp(at, "0x", 2) == 0 ? 'p' : 'e';
    while (g_ascii_isalnum(*at) || *at == '.')
        at += g_ascii_tolower(*at) == exponent && (at[1] == '+' || at[1] == '-') ? 2 : 1;
    return at;
}

static const char *skip_sign(const char *at)
{
    static const char *const long_signs[] = {"...", "..", "==", "~=", "<=", ">=", "<<", ">>", "//", "::"};
    for (size_t i = 0; i < G_N_ELEMENTS(long_signs); i++) {
        if (strncmp(at, long_signs[i], strlen(long_signs[i])) == 0)
            return at + strlen(long_signs[i]);
    }
    return at + 1;
}

static Lexeme read_lexeme(const char *at)
{
    const char *end = *at == '"' || *at == '\'' ? skip_quoted(at) : skip_long_brackets(at);
    if (end)
        return (Lexeme){at, (int)(end - at), LEXEME_STRING};
    if (g_ascii_isdigit(at[*at == '.']))
        return (Lexeme){at, (int)(skip_number(at) - at), LEXEME_NUMBER};
    if (g_ascii_isalpha(*at) || *at == '_')
        return (Lexeme){at, (int)strspn(at, WORD_CHARACTERS), LEXEME_WORD};
    return *at ? (Lexeme){at, (int)(skip_sign(at) - at), LEXEME_SIGN} : (Lexeme){at, 0, LEXEME_END};
}

const Lexeme *lexemes_split(Arena *arena, const char *source)
{
    GArray *lexemes = g_array_new(false, false, sizeof(Lexeme));
    Lexeme lexeme = {source, 0, LEXEME_END};
    g_array_append_val(lexemes, lexeme);
    do {
        lexeme = read_lexeme(skip_blanks_and_comments(lexeme.start + lexeme.length));
        g_array_append_val(lexemes, lexeme);
    } while (lexeme.kind != LEXEME_END);
    return (const Lexeme *)arena_keep(arena, g_array_free(lexemes, false), g_free) + 1;
}

bool lexeme_is(const Lexeme *lexeme, const char *text)
{
    return strlen(text) == (size_t)lexeme->length && memcmp(lexeme->start, text, (size_t)lexeme->length) == 0;
}

bool lexeme_is_any(const Lexeme *lexeme, const char *const *texts)
{
    while (*texts && !lexeme_is(lexeme, *texts))
        texts++;
    return *texts != nullptr;
}
