/* SQL as a list of tokens, for the files that implement sql/scanner.h. */
#pragma once

#include "sql/scanner.h"

typedef enum {
    TOKEN_NONE, /* before the first and after the last */
    TOKEN_WORD,
    TOKEN_QUOTED_NAME,
    TOKEN_STRING,
    TOKEN_NUMBER,
    TOKEN_VARIABLE,    /* @name */
    TOKEN_PLACEHOLDER, /* :name or ? */
    TOKEN_BOUND,       /* of odbc/bind.h */
    TOKEN_SYMBOL,
} TokenKind;

typedef struct Token Token;

/* Tokens lie one after another, with enough of TOKEN_NONE at both ends to look three further. A group is a pair of
 * brackets of any shape, or CASE and END. */
struct Token {
    TokenKind kind;
    const char *start;
    size_t length;
    const Token *parent;  /* what opens the group around it, or NULL */
    const Token *partner; /* the other end, if it opens or closes a group */
    bool after_comment;
    bool among_tables; /* in the list after FROM, USING or UPDATE, that word included */
    bool ends_between; /* the AND of a BETWEEN */
};

/* The first token; they live in `arena` and point into `sql`. Refuses open quotes and comments, and stray brackets. */
const Token *tokens_read(Arena *arena, const Syntax *syntax, const char *sql, Error **error);
/* Links the groups and marks the clauses. */
bool tokens_link(Token *first, const char *sql, Error **error);
/* Refuses `sql` for `problem`, and shows where. Returns false. */
bool tokens_refuse(const char *sql, const char *at, const char *problem, Error **error);

/* Whether it is one of the blank-separated `choices`: keywords in upper case, or symbols. A word after a dot is a name.
 */
bool token_is(const Token *token, const char *choices);
bool token_is_name(const Token *token);
/* A name without its quotes, in lower case. */
const char *token_name(Arena *arena, const Token *token);
/* Whether it is a table's alias, given that it follows the table. */
bool token_is_alias(const Token *token);
/* The text from `first` to `last`, both included, without comments. */
const char *tokens_text(Arena *arena, const Token *first, const Token *last);
/* Appends what stands between `token` and the one before it, without comments. */
void token_append_gap(GString *text, const Token *token);

/* The semicolon or TOKEN_NONE that ends the statement which starts at `first`; NULL if a block in it has no END. */
const Token *tokens_statement_end(const Syntax *syntax, const Token *first);
/* What the placeholder's neighbours ask of it. */
Usage tokens_usage(const Token *placeholder);
