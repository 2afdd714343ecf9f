/* Reads users' SQL just far enough to know its strings, comments, statements and `:names`. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* The lexical rules of a dialect. */
typedef struct {
    bool backslash_escapes; /* in every string; E'...' has them wherever dollar_quotes holds */
    bool dollar_quotes;
    bool nested_comments;
    bool hash_comments; /* and `--` starts a comment only before a blank */
    bool backtick_names;
    bool bracket_names;
} Syntax;

/* What the words around a `:name` ask of it. It decides whether a numeral given as text is a number. */
typedef enum {
    USAGE_PLAIN,
    USAGE_ORDERING,   /* beside <, <=, >, >= or in BETWEEN */
    USAGE_ARITHMETIC, /* beside + - * / %, after LIMIT, or an argument of ROUND, ABS, GREATEST, MAX and the like; also
                       * through parentheses, COALESCE and CASE that stand in such a place */
} Usage;

typedef struct {
    const char *name;     /* without the colon; NULL for a `?` */
    const char *argument; /* of :before(...) and :after(...), as written; else NULL */
    Usage usage;
    bool needs_alias; /* it follows FROM, JOIN, USING or a comma of such a list, and no alias follows it */
    bool is_list;     /* it directly follows IN, without parentheses */
} Placeholder;

/* Returns the SQL that takes the placeholder's place, or NULL with an error. */
typedef const char *(*PlaceholderResolver)(const Placeholder *placeholder, Arena *arena, void *context, Error **error);

/* Each function refuses (ERROR_REFUSED) an open quote or comment, and the control bytes of odbc/bind.h. */

/* The statements of `sql`, without comments and closing semicolons. */
GPtrArray *scanner_split(Arena *arena, const Syntax *syntax, const char *sql, Error **error);

/* One statement or expression without comments or a closing semicolon, its placeholders replaced. Refuses a second
 * statement and unbalanced parentheses, so that the result can stand inside other SQL. */
const char *scanner_expand(Arena *arena, const Syntax *syntax, const char *sql, PlaceholderResolver resolve,
                           void *context, Error **error);

/* The rest take SQL that passed one of the above, and may hold bind tokens. Words are compared without regard to case.
 */

/* The first word in upper case, past any opening parentheses; "" if there is none. */
const char *scanner_verb(Arena *arena, const Syntax *syntax, const char *sql);
/* Whether `word` stands in `sql` as a keyword or a name, quoted or not. */
bool scanner_mentions(const Syntax *syntax, const char *sql, const char *word);
/* Whether `name` stands before a dot. */
bool scanner_qualifies(const Syntax *syntax, const char *sql, const char *name);
/* Whether an expression surely depends on its own row alone, and gives the same value each time: it has no subquery,
 * variable or sequence, and calls only well-known pure functions. */
bool scanner_is_pure(const Syntax *syntax, const char *sql);
/* The tables that an INSERT, REPLACE, UPDATE, DELETE or MERGE names as its targets, as written. */
GPtrArray *scanner_written_tables(Arena *arena, const Syntax *syntax, const char *sql);
