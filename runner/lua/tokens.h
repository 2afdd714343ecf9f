/* Lua source as its words and signs, without blanks and comments. */
#pragma once

#include "base/arena.h"

typedef enum {
    TOKEN_END,
    TOKEN_WORD,
    TOKEN_NUMBER,
    TOKEN_STRING,
    TOKEN_SIGN,
} TokenKind;

typedef struct {
    const char *start;
    int length;
    TokenKind kind;
} Token;

/* Splits source that compiles. The list has a TOKEN_END before its first token and after its last. */
const Token *tokens_split(Arena *arena, const char *source);
bool token_is(const Token *token, const char *text);
bool token_is_any(const Token *token, const char *const *texts);
