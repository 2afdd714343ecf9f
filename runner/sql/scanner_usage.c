#include "sql/scanner_tokens.h"

#define ARITHMETIC "+ - * / % DIV MOD"
#define ORDERING "< <= > >= BETWEEN"
#define NUMERIC_FUNCTIONS                                                                                              \
    "ABS AVG CEIL CEILING EXP FLOOR GREATEST LEAST LN LOG LOG10 MAX MIN MOD POW POWER ROUND SIGN SQRT SUM TRUNC "      \
    "TRUNCATE"
#define BEFORE_EXPRESSION                                                                                              \
    "AND OR NOT CASE WHEN THEN ELSE SELECT WHERE HAVING ON BY BETWEEN LIMIT OFFSET DIV RETURN RETURNING DISTINCT"

/* An expression that has the placeholder's value. */
typedef struct {
    const Token *first;
    const Token *last;
} Span;

static bool counts_rows(const Token *first)
{
    return token_is(first - 1, "LIMIT OFFSET") || (token_is(first - 1, ",") && token_is(first - 3, "LIMIT")) ||
           (token_is(first - 1, "FIRST NEXT") && token_is(first - 2, "FETCH"));
}

static bool is_argument(Span span)
{
    return span.first->parent && token_is(span.first->parent, "(") && token_is(span.first - 1, "( ,") &&
           token_is(span.last + 1, ") ,");
}

static Usage usage_in_place(Span span)
{
    const Token *before = span.first - 1, *after = span.last + 1;
    if (token_is(after, ":: ||") || token_is(before, "|| -> ->>"))
        return USAGE_PLAIN;
    if (token_is(before, ARITHMETIC) || token_is(after, ARITHMETIC) || counts_rows(span.first) ||
        (is_argument(span) && token_is(span.first->parent - 1, NUMERIC_FUNCTIONS)))
        return USAGE_ARITHMETIC;
    if (token_is(before, ORDERING) || before->ends_between || token_is(after, ORDERING) ||
        (token_is(after, "NOT") && token_is(after + 1, "BETWEEN")))
        return USAGE_ORDERING;
    return USAGE_PLAIN;
}

/* Widens the span to the expression around it, if that hands its value on. */
static bool widen(Span *span)
{
    const Token *opener = span->first->parent;
    if (!opener || !opener->partner)
        return false;
    const Token *function = opener - 1;
    if (token_is(opener, "CASE")) {
        if (!token_is(span->first - 1, "THEN ELSE") || !token_is(span->last + 1, "WHEN ELSE END"))
            return false;
        *span = (Span){opener, opener->partner};
        return true;
    }
    if (!is_argument(*span))
        return false;
    if (token_is(function, "COALESCE IFNULL NULLIF NVL") || (token_is(function, "IF IIF") && span->first - 1 != opener))
        *span = (Span){function, opener->partner};
    else if (!token_is_name(function) || token_is(function, BEFORE_EXPRESSION))
        *span = (Span){opener, opener->partner};
    else
        return false;
    return true;
}

Usage tokens_usage(const Token *placeholder)
{
    Span span = {placeholder, placeholder};
    Usage usage = usage_in_place(span);
    while (usage == USAGE_PLAIN && widen(&span))
        usage = usage_in_place(span);
    return usage;
}
