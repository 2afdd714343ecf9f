#include "source/names.h"

#include "base/text.h"
#include "sql/dialect.h"

typedef struct {
    const Names *names;
    const char *sql;
    size_t arguments_used;
} Expansion;

/* The kind of number that `text` spells in the usual way; "007" is text. */
static ValueKind numeral_kind(const char *text)
{
    const char *digits = text + (*text == '-');
    const size_t whole = strspn(digits, G_CSET_DIGITS);
    if (whole == 0 || (whole > 1 && *digits == '0'))
        return VALUE_TEXT;
    if (!digits[whole])
        return g_ascii_string_to_signed(text, 10, INT64_MIN, INT64_MAX, nullptr, nullptr) ? VALUE_INTEGER
                                                                                          : VALUE_DECIMAL;
    const char *fraction = digits + whole + 1;
    return digits[whole] == '.' && *fraction && !fraction[strspn(fraction, G_CSET_DIGITS)] ? VALUE_DECIMAL : VALUE_TEXT;
}

static const char *parameter(const Names *names, Arena *arena, Value value, Usage usage)
{
    if (value.kind == VALUE_TEXT && usage != USAGE_PLAIN)
        value.kind = numeral_kind(value.data);
    return session_dialect(names->session)->parameter(arena, &value, usage);
}

static const char *argument(Expansion *expansion, const Placeholder *placeholder, Arena *arena, Error **error)
{
    const Names *names = expansion->names;
    if (expansion->arguments_used < names->argument_count)
        return parameter(names, arena, names->arguments[expansion->arguments_used++], placeholder->usage);
    error_set(error, ERROR_REFUSED, "a ? has no value");
    error_hint(error, "A plan names its values, as in :fee; a validation passes one argument for each ?. For "
                      "PostgreSQL's ? operators, call jsonb_exists, jsonb_exists_any or jsonb_exists_all.");
    return nullptr;
}

static const char *relation(const Names *names, const Placeholder *placeholder, Arena *arena, Error **error)
{
    const char *sql = nullptr;
    if (placeholder->argument && names->images)
        sql = names->images(placeholder, arena, names->images_context, error);
    else if (placeholder->argument || !(sql = names->batch))
        error_set(error, ERROR_REFUSED, ":%s cannot be used here", placeholder->name);
    if (!sql || !placeholder->needs_alias)
        return sql;
    return arena_printf(arena, "%s AS %s", sql, session_quote(names->session, arena, placeholder->name));
}

static const char *value(const Names *names, const Placeholder *placeholder, Arena *arena, Error **error)
{
    GPtrArray *known = arena_list(arena);
    FOR_EACH (const PlanParameter, given, names->plan->parameters) {
        if (g_str_equal(given->name, placeholder->name))
            return parameter(names, arena, given->value, placeholder->usage);
        g_ptr_array_add(known, (void *)given->name);
    }
    const GPtrArray *columns = names->stage ? stage_columns(names->stage, arena) : arena_list(arena);
    const char *loosely = nullptr;
    for (guint i = 0; i < columns->len; i++) {
        const StageColumn *column = columns->pdata[i];
        const char *sql = names->columns ? names->columns->pdata[i] : column->work;
        if (g_str_equal(column->column->name, placeholder->name))
            return sql;
        if (g_ascii_strcasecmp(column->column->name, placeholder->name) == 0)
            loosely = sql;
        g_ptr_array_add(known, (void *)column->column->name);
    }
    if (!loosely) {
        error_set(error, ERROR_REFUSED, ":%s is not %s", placeholder->name,
                  names->stage ? "a parameter, a key or a carried column" : "a parameter");
        if (known->len)
            error_hint(error, "The names here are :%s.", arena_join(arena, known, ", :"));
        text_suggest(error, placeholder->name, known);
    }
    return loosely;
}

/* MariaDB would take "1,2" for 1 there, and SQLite would match nothing. */
static bool check_not_list(const Expansion *expansion, const char *name, Arena *arena, Error **error)
{
    FOR_EACH (const PlanParameter, given, expansion->names->plan->parameters) {
        if (g_str_equal(given->name, name) && given->value.kind == VALUE_TEXT && strchr(given->value.data, ',') &&
            g_regex_match_simple(arena_printf(arena, "\\b(?i:IN)\\s*\\(\\s*:\\Q%s\\E\\s*\\)", name), expansion->sql,
                                 G_REGEX_RAW, 0)) {
            error_set(error, ERROR_REFUSED, "IN (:%s) would take \"%s\" as one value, not as a list", name,
                      text_line(arena, given->value.data, 60));
            return error_hint(error,
                              "Give each value a parameter of its own, or stage the list with `from`. For one "
                              "value with a comma in it, write = :%s.",
                              name);
        }
    }
    return true;
}

static const char *resolve(const Placeholder *placeholder, Arena *arena, void *context, Error **error)
{
    Expansion *expansion = context;
    if (!placeholder->name)
        return argument(expansion, placeholder, arena, error);
    if (placeholder->argument || g_str_equal(placeholder->name, "batch"))
        return relation(expansion->names, placeholder, arena, error);
    return check_not_list(expansion, placeholder->name, arena, error)
               ? value(expansion->names, placeholder, arena, error)
               : nullptr;
}

const char *names_expand(const Names *names, Arena *arena, const char *field, const char *sql, Error **error)
{
    Expansion expansion = {names, sql, 0};
    const char *expanded =
        scanner_expand(arena, &session_dialect(names->session)->syntax, sql, resolve, &expansion, error);
    if (expanded && expansion.arguments_used == names->argument_count)
        return expanded;
    if (expanded)
        error_set(error, ERROR_REFUSED, "there are %zu arguments for %zu ?", names->argument_count,
                  expansion.arguments_used);
    error_prefix(error, "%s", field);
    return nullptr;
}

const char *names_expression(const Names *names, Arena *arena, const char *field, const char *sql, Error **error)
{
    const char *expanded = names_expand(names, arena, field, sql, error);
    return expanded ? arena_printf(arena, "(%s)", expanded) : nullptr;
}

const char *names_query(const Names *names, Arena *arena, const char *field, const char *sql, Error **error)
{
    static const char *const reading[] = {"SELECT", "WITH", "VALUES", "TABLE", "SHOW", nullptr};
    const Syntax *syntax = &session_dialect(names->session)->syntax;
    const char *query = names_expand(names, arena, field, sql, error);
    if (!query)
        return nullptr;
    const char *verb = scanner_verb(arena, syntax, query);
    const bool writes_file = scanner_mentions(syntax, query, "INTO") && (scanner_mentions(syntax, query, "OUTFILE") ||
                                                                         scanner_mentions(syntax, query, "DUMPFILE"));
    if (g_strv_contains(reading, verb) && !writes_file)
        return query;
    error_set(error, ERROR_REFUSED, "%s is read-only, so it cannot %s", field, writes_file ? "write a file" : verb);
    error_hint(error, "Use a SELECT.");
    return nullptr;
}

static GPtrArray *split_all(const Session *session, Arena *arena, const char *field, const GPtrArray *scripts,
                            Error **error)
{
    GPtrArray *statements = arena_list(arena);
    FOR_EACH (const char, script, scripts) {
        GPtrArray *more = scanner_split(arena, &session_dialect(session)->syntax, script, error);
        if (!more) {
            error_prefix(error, "%s", field);
            return nullptr;
        }
        g_ptr_array_extend(statements, more, nullptr, nullptr);
    }
    return statements;
}

static bool ends_transaction(const Syntax *syntax, const char *verb, const char *statement)
{
    static const char *const verbs[] = {
        "START",   "COMMIT",   "END",   "ROLLBACK", "ABORT",  "XA",     "PREPARE", "CREATE",  "ALTER",    "DROP",
        "RENAME",  "TRUNCATE", "GRANT", "REVOKE",   "LOCK",   "UNLOCK", "ANALYZE", "VACUUM",  "OPTIMIZE", "REPAIR",
        "REINDEX", "FLUSH",    "COPY",  "LOAD",     "ATTACH", "DETACH", "PRAGMA",  "CLUSTER", nullptr};
    return g_strv_contains(verbs, verb) ||
           (g_str_equal(verb, "BEGIN") && !scanner_mentions(syntax, statement, "ATOMIC")) ||
           (g_str_equal(verb, "SET") && scanner_mentions(syntax, statement, "autocommit"));
}

GPtrArray *names_split(const Session *session, Arena *arena, const char *field, const GPtrArray *scripts, Error **error)
{
    const Syntax *syntax = &session_dialect(session)->syntax;
    GPtrArray *statements = split_all(session, arena, field, scripts, error);
    if (statements && statements->len == 0) {
        error_set(error, ERROR_REFUSED, "%s holds no statement", field);
        return nullptr;
    }
    for (guint i = 0; statements && i < statements->len; i++) {
        const char *verb = scanner_verb(arena, syntax, statements->pdata[i]);
        if (ends_transaction(syntax, verb, statements->pdata[i])) {
            error_set(error, ERROR_REFUSED, "%s: %s cannot be part of a batch's transaction", field, verb);
            error_hint(error, "batchfix commits each batch itself, with its statuses. Take the statement out, and run "
                              "any change of the schema before the plan.");
            return nullptr;
        }
    }
    return statements;
}

bool names_set_up(Session *session, const Plan *plan, Error **error)
{
    static const char *const verbs[] = {"SET", "USE", "PRAGMA", "SELECT", "ATTACH", "RESET", nullptr};
    g_autoptr(Arena) arena = arena_new();
    const Syntax *syntax = &session_dialect(session)->syntax;
    const Names names = {.session = session, .plan = plan};
    GPtrArray *statements = split_all(session, arena, "session", plan->session, error);
    for (guint i = 0; statements && i < statements->len; i++) {
        const char *statement = names_expand(&names, arena, "session", statements->pdata[i], error);
        if (!statement)
            return false;
        if (!g_strv_contains(verbs, scanner_verb(arena, syntax, statement)) ||
            scanner_mentions(syntax, statement, "autocommit")) {
            error_set(error, ERROR_REFUSED, "session: \"%s\" does not set up a connection",
                      text_line(arena, statements->pdata[i], 60));
            return error_hint(error, "These statements run on every connection. Use them for a role, a search path or "
                                     "a setting, and leave transactions to batchfix.");
        }
        statements->pdata[i] = (void *)statement;
    }
    if (!statements || session_set_up(session, statements, error))
        return statements != nullptr;
    error_prefix(error, "session");
    return error_refuse(error);
}
