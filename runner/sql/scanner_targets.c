/* The tables that a statement writes. */
#include "sql/scanner_tokens.h"

/* A name, perhaps with a schema before it and an alias after it. */
typedef struct {
    const Token *first;
    const Token *last;
    const Token *known_as; /* its alias, else `last` */
} Reference;

typedef struct {
    Arena *arena;
    GPtrArray *tables;
} Targets;

static Reference read_reference(const Token *first)
{
    const Token *last = first;
    while (token_is(last + 1, ".") && token_is_name(last + 2))
        last += 2;
    const Token *alias = last + 1 + token_is(last + 1, "AS");
    return (Reference){first, last, token_is_alias(alias) ? alias : last};
}

static void add(Targets *targets, Reference reference)
{
    if (!token_is_name(reference.first))
        return;
    const char *name = tokens_text(targets->arena, reference.first, reference.last);
    if (!g_ptr_array_find_with_equal_func(targets->tables, name, g_str_equal, nullptr))
        g_ptr_array_add(targets->tables, (char *)name);
}

static const Token *next_sibling(const Token *token)
{
    return (token->partner && token->partner > token ? token->partner : token) + 1;
}

static bool ends_statement(const Token *token)
{
    return token->kind == TOKEN_NONE || token_is(token, "; )");
}

static const Token *skip_modifiers(const Token *token)
{
    while (token_is(token, "LOW_PRIORITY HIGH_PRIORITY DELAYED QUICK IGNORE ONLY INTO OR") ||
           (token_is(token - 1, "OR") && token->kind == TOKEN_WORD))
        token++;
    return token;
}

/* Adds the tables of the list that starts at `first`: those known as `name`, or all if that is NULL. */
static bool add_from_list(Targets *targets, const Token *first, const Token *name)
{
    g_autoptr(Arena) arena = arena_new();
    bool found = false;
    for (const Token *token = first; token->among_tables && !ends_statement(token); token = next_sibling(token)) {
        if (!token_is_name(token) || (token != first && !token_is(token - 1, ", JOIN STRAIGHT_JOIN")))
            continue;
        const Reference reference = read_reference(token);
        if (!name || g_str_equal(token_name(arena, reference.known_as), token_name(arena, name))) {
            add(targets, reference);
            found = true;
        }
    }
    return found;
}

static const Token *find_sibling(const Token *token, const char *words)
{
    while (!ends_statement(token) && !token_is(token, words))
        token = next_sibling(token);
    return token;
}

/* Of MariaDB's joined tables, those are written whose columns are assigned. A bare column may be of any. */
static void add_updated(Targets *targets, const Token *list)
{
    for (const Token *token = find_sibling(list, "SET"); token_is(token, "SET ,");
         token = find_sibling(token + 1, ", FROM WHERE ORDER RETURNING")) {
        if (token[1].kind == TOKEN_NONE)
            return;
        const Reference column = read_reference(token + 1);
        if (column.first == column.last || !add_from_list(targets, list, column.last - 2))
            add_from_list(targets, list, nullptr);
    }
}

/* MariaDB's "DELETE a FROM t a" and "DELETE FROM a USING t a" name their targets by alias. */
static void add_deleted(Targets *targets, const Token *token)
{
    const Token *name = token_is(token, "FROM") ? skip_modifiers(token + 1) : token;
    const Token *list = find_sibling(name, "FROM USING WHERE");
    while (token_is_name(name)) {
        const Reference reference = read_reference(name);
        const bool may_be_alias = reference.known_as == reference.first && token_is(list, "FROM USING");
        if (!may_be_alias || !add_from_list(targets, list + 1, reference.last))
            add(targets, reference);
        name = find_sibling(name, ", FROM USING WHERE RETURNING ORDER");
        if (!token_is(name++, ","))
            return;
    }
}

/* The same words are also functions, and parts of FOR UPDATE, ON CONFLICT and MERGE. */
static bool starts_write(const Token *token)
{
    if (!token_is(token, "INSERT REPLACE UPDATE DELETE MERGE") || token_is(token - 1, "OR ON"))
        return false;
    if (token_is(token, "MERGE"))
        return token_is(token + 1, "INTO");
    if (token_is(token, "UPDATE"))
        return token->among_tables;
    return token_is_name(token + 1) && !token_is(token + 1, "SET VALUES DEFAULT OVERRIDING WHEN RETURNING");
}

GPtrArray *scanner_written_tables(Arena *arena, const Syntax *syntax, const char *sql)
{
    g_autoptr(Arena) scratch = arena_new();
    Targets targets = {arena, arena_list(arena)};
    for (const Token *token = tokens_read(scratch, syntax, sql, nullptr); token && token->kind != TOKEN_NONE; token++) {
        if (!starts_write(token))
            continue;
        const Token *rest = skip_modifiers(token + 1);
        if (token_is(token, "UPDATE"))
            add_updated(&targets, rest);
        else if (token_is(token, "DELETE"))
            add_deleted(&targets, rest);
        else
            add(&targets, read_reference(rest));
    }
    return targets.tables;
}
