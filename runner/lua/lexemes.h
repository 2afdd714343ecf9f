/* Lua source as its words and signs, without blanks and comments. */
#pragma once

#include "base/arena.h"

typedef enum {
    LEXEME_END,
    LEXEME_WORD,
    LEXEME_NUMBER,
    LEXEME_STRING,
    LEXEME_SIGN,
} LexemeKind;

typedef struct {
    const char *start;
    int length;
    LexemeKind kind;
} Lexeme;

/* Splits source that compiles. The list has a LEXEME_END before its first lexeme and after its last. */
const Lexeme *lexemes_split(Arena *arena, const char *source);
bool lexeme_is(const Lexeme *lexeme, const char *text);
bool lexeme_is_any(const Lexeme *lexeme, const char *const *texts);
