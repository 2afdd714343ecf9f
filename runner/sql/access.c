#include "sql/access.h"

#include "sql/dialect.h"
#include "sql/transfer.h"

static DbProduct product_of(const Session *session)
{
    const DbProduct product = db_product(session_db(session));
    return product == DB_MYSQL ? DB_MARIADB : product;
}

static bool is_denial(const Session *session, const Error *error)
{
    static const int mariadb_codes[] = {1044, 1142, 1143, 1227, 1290, 1345, 1370};
    for (size_t i = 0; product_of(session) == DB_MARIADB && i < G_N_ELEMENTS(mariadb_codes); i++) {
        if (error->native == mariadb_codes[i])
            return true;
    }
    return g_str_equal(error->sqlstate, "42501") || g_str_equal(error->sqlstate, "25006");
}

/* The procedure's name, without a schema, if the statement is a CALL; else NULL. */
static const char *called_name(Arena *arena, const char *statement)
{
    g_autoptr(GRegex) call = g_regex_new("^\\s*CALL\\s+(?:\\w+\\.)?(\\w+)\\s*(\\(|$)", G_REGEX_CASELESS, 0, nullptr);
    g_autoptr(GMatchInfo) match = nullptr;
    return g_regex_match(call, statement, 0, &match) ? arena_keep(arena, g_match_info_fetch(match, 1), g_free)
                                                     : nullptr;
}

bool access_can_try(const Session *session, const char *statement)
{
    static const char *const verbs[] = {"SELECT", "INSERT", "UPDATE", "DELETE", "REPLACE", "MERGE", "WITH", nullptr};
    g_autoptr(Arena) arena = arena_new();
    if (called_name(arena, statement))
        return product_of(session) == DB_POSTGRESQL;
    return product_of(session) != DB_OTHER &&
           g_strv_contains(verbs, scanner_verb(arena, &session_dialect(session)->syntax, statement));
}

const char *access_typed_null(const Session *session, Arena *arena, const Column *column)
{
    if (product_of(session) == DB_OTHER)
        return transfer_operand(session, arena, column, &(Value){.kind = VALUE_NULL});
    return product_of(session) == DB_POSTGRESQL ? arena_printf(arena, "(SELECT CAST(NULL AS %s))", column->type)
                                                : "(SELECT NULL)";
}

/* PostgreSQL explains no CALL. But it looks for a function in the same way, and only then objects to a procedure.
 * That search leaves OUT arguments aside, so it says nothing about a procedure that has any. */
static Trial try_call(Session *session, Arena *arena, const char *name, const char *statement, Error **error)
{
    g_autoptr(Rows) taken = session_query(
        session, error,
        "SELECT string_agg(format('%%s(%%s)', proname, pg_get_function_arguments(oid)), ' or ') FROM pg_catalog.pg_proc "
        "WHERE proname = lower(%s) AND prokind = 'p' HAVING bool_and('o' <> ALL (coalesce(proargmodes, '{}')))",
        bind_text(arena, name));
    if (!taken)
        return TRIAL_FAILED;
    g_autoptr(Error) failure = nullptr;
    if (rows_count(taken) == 0 ||
        session_exec(session, &failure, "EXPLAIN SELECT %s", statement + strcspn(statement, "Cc") + strlen("CALL")) ||
        !g_str_equal(failure->sqlstate, "42883"))
        return TRIAL_PASSED;
    error_set(error, ERROR_STATEMENT, "the arguments do not fit procedure %s", rows_text(taken, 0, 0));
    error_detail(error, "%s", failure->message);
    error_hint(error, "A :column has its column's type. Cast it, as in CAST(:id AS integer).");
    return TRIAL_FAILED;
}

Trial access_try(Session *session, const char *statement, Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    const char *procedure = called_name(arena, statement);
    if (procedure)
        return try_call(session, arena, procedure, statement, error);
    /* MariaDB will not even explain a write to a read-only session. */
    const bool needs_writer = product_of(session) == DB_MARIADB;
    g_autoptr(Session) writer = needs_writer ? session_clone(session, nullptr, SESSION_WRITER, error) : nullptr;
    if (needs_writer && !(writer && session_begin(writer, TRANSACTION_PLAIN, error)))
        return TRIAL_FAILED;
    const bool passed = session_exec(writer ? writer : session, error, "EXPLAIN %s", statement);
    if (writer)
        session_rollback(writer);
    if (passed)
        return TRIAL_PASSED;
    return is_denial(session, *error) ? TRIAL_DENIED : TRIAL_FAILED;
}

const char *access_missing_procedure(Session *session, Arena *arena, const char *statement, bool *is_sure)
{
    const char *name = called_name(arena, statement);
    if (!name || product_of(session) == DB_OTHER)
        return nullptr;
    *is_sure = product_of(session) != DB_MARIADB;
    int64_t found = 0;
    return product_of(session) == DB_SQLITE ||
                   (session_int(session, &found, nullptr, "SELECT count(*) FROM %s = lower(%s)",
                                *is_sure ? "pg_proc WHERE lower(proname)"
                                         : "information_schema.ROUTINES WHERE lower(ROUTINE_NAME)",
                                bind_text(arena, name)) &&
                    !found)
               ? name
               : nullptr;
}

bool access_may_create_tables(Session *session, const char *schema)
{
    g_autoptr(Arena) arena = arena_new();
    int64_t may = 1;
    if (product_of(session) == DB_POSTGRESQL)
        return !session_int(session, &may, nullptr, "SELECT count(*) WHERE has_schema_privilege(%s, 'CREATE')",
                            bind_text(arena, schema)) ||
               may;
    if (product_of(session) != DB_MARIADB)
        return true;
    /* Preparing checks privileges, and nothing executes it. */
    g_autoptr(Session) writer = session_clone(session, nullptr, SESSION_WRITER, nullptr);
    g_autoptr(Error) error = nullptr;
    const char *create =
        arena_printf(arena, "CREATE TABLE %s (n INTEGER)", session_qualify(session, arena, schema, "batchfix_0_stage"));
    return !writer || !session_exec(writer, nullptr, "SET @bf_trial = %s", bind_text(arena, create)) ||
           session_exec(writer, &error, "PREPARE bf_trial FROM @bf_trial") || !is_denial(session, error);
}

static void grant_on_postgresql(const Session *session, Arena *arena, const Grantees *grantees, GPtrArray *lines)
{
    const char *schema = session_quote(session, arena, grantees->schema);
    const char *const roles[] = {session_quote(session, arena, grantees->operator_role),
                                 session_quote(session, arena, grantees->reader_role)};
    for (size_t i = 0; i < G_N_ELEMENTS(roles); i++)
        arena_add(arena, lines, "DO $$BEGIN CREATE ROLE %s; EXCEPTION WHEN duplicate_object THEN NULL; END$$;",
                  roles[i]);
    arena_add(arena, lines, "\n-- An operator creates each run's tables, and batchfix opens them to both roles.");
    arena_add(arena, lines, "GRANT USAGE, CREATE ON SCHEMA %s TO %s;", schema, roles[0]);
    FOR_EACH (const char, table, grantees->tables)
        arena_add(arena, lines, "GRANT SELECT, INSERT, %sDELETE ON %s TO %s;",
                  g_str_equal(table, grantees->history) ? "" : "UPDATE, ", table, roles[0]);
    arena_add(arena, lines, "\nGRANT USAGE ON SCHEMA %s TO %s;", schema, roles[1]);
    FOR_EACH (const char, table, grantees->tables)
        arena_add(arena, lines, "GRANT SELECT ON %s TO %s;", table, roles[1]);
    arena_add(arena, lines, "\n-- For each login: GRANT %s TO some_login;", roles[0]);
}

/* In a grant on a whole database, its name is a pattern. */
static const char *database_pattern(const Session *session, Arena *arena, const char *name)
{
    g_autoptr(GString) pattern = g_string_new(name);
    g_string_replace(pattern, "\\", "\\\\", 0);
    g_string_replace(pattern, "_", "\\_", 0);
    g_string_replace(pattern, "%", "\\%", 0);
    return session_quote(session, arena, pattern->str);
}

static void grant_on_mariadb(const Session *session, Arena *arena, const Grantees *grantees, GPtrArray *lines)
{
    const char *operator_role = session_quote(session, arena, grantees->operator_role);
    const char *reader_role = session_quote(session, arena, grantees->reader_role);
    const char *schema = database_pattern(session, arena, grantees->schema);
    arena_add(arena, lines, "CREATE ROLE IF NOT EXISTS %s;\nCREATE ROLE IF NOT EXISTS %s;", operator_role, reader_role);
    arena_add(arena, lines, "\n-- Each run has tables of its own, so these grants must cover a whole database.");
    if (!grantees->is_own_schema)
        arena_add(arena, lines,
                  "-- That is the application's database here. `--schema batchfix` gives batchfix one of its own.");
    arena_add(arena, lines,
              "GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, ALTER, DROP, CREATE VIEW, SHOW VIEW ON %s.* TO %s;",
              schema, operator_role);
    arena_add(arena, lines, "GRANT SELECT ON %s.* TO %s;", schema, reader_role);
    arena_add(arena, lines, "\n-- For each login: GRANT %s TO some_login; SET DEFAULT ROLE %s %s some_login;",
              operator_role, operator_role, db_product(session_db(session)) == DB_MYSQL ? "TO" : "FOR");
}

GPtrArray *access_grants(const Session *session, Arena *arena, const Grantees *grantees)
{
    GPtrArray *lines = arena_list(arena);
    if (product_of(session) == DB_POSTGRESQL)
        grant_on_postgresql(session, arena, grantees, lines);
    else if (product_of(session) == DB_MARIADB)
        grant_on_mariadb(session, arena, grantees, lines);
    else if (product_of(session) == DB_SQLITE)
        arena_add(arena, lines, "-- SQLite has no grants. An operator writes the file and its folder; a reader reads.");
    else
        arena_add(arena, lines,
                  "-- An operator reads and writes these tables, and creates tables and views beside them.\n"
                  "-- A reader needs SELECT on all of those.");
    return lines;
}

void access_grant_table(const Session *session, Arena *arena, GPtrArray *lines, const char *role,
                        const char *privileges, bool locks_rows, const char *schema, const char *table)
{
    if (product_of(session) == DB_SQLITE)
        return;
    const char *grantee = session_quote(session, arena, role);
    if (product_of(session) == DB_POSTGRESQL) {
        const char *usage =
            arena_printf(arena, "GRANT USAGE ON SCHEMA %s TO %s;", session_quote(session, arena, schema), grantee);
        if (!g_ptr_array_find_with_equal_func(lines, usage, g_str_equal, nullptr))
            g_ptr_array_add(lines, (void *)usage);
    }
    /* PostgreSQL locks rows only for a login that may update them. */
    const bool locks = product_of(session) == DB_POSTGRESQL && locks_rows && !strstr(privileges, "UPDATE");
    arena_add(arena, lines, "GRANT %s%s ON %s TO %s;", privileges, locks ? ", UPDATE" : "",
              session_qualify(session, arena, schema, table), grantee);
}

void access_grant_sight(const Session *session, Arena *arena, GPtrArray *lines, const char *role, const char *schema)
{
    if (product_of(session) != DB_MARIADB)
        return;
    const char *grant =
        arena_printf(arena, "GRANT SELECT ON %s.* TO %s; -- to see every table that a delete cascades to",
                     database_pattern(session, arena, schema), session_quote(session, arena, role));
    if (!g_ptr_array_find_with_equal_func(lines, grant, g_str_equal, nullptr))
        g_ptr_array_add(lines, (void *)grant);
}

bool access_share(Session *session, const char *schema, const char *prefix, const char *model, Error **error)
{
    if (product_of(session) != DB_POSTGRESQL)
        return true;
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Rows) statements = session_query(
        session, error,
        "WITH mine AS (SELECT c.oid, relnamespace FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace "
        "  WHERE nspname = %s AND starts_with(relname, %s) AND relkind IN ('r', 'v') "
        "  AND pg_get_userbyid(relowner) = current_user), "
        "users AS (SELECT rolname, r.oid, rolcanlogin, bool_or(privilege_type = 'UPDATE') AS operates "
        "  FROM pg_class c, aclexplode(relacl) a, pg_roles r WHERE c.oid = CAST(CAST(%s AS text) AS regclass) "
        "  AND r.oid = grantee AND privilege_type IN ('SELECT', 'UPDATE') AND rolname <> current_user GROUP BY 1, 2, 3) "
        "SELECT 1, format('GRANT %%s ON %%s TO %%I', CASE WHEN operates THEN 'SELECT, INSERT, UPDATE, DELETE' "
        "  ELSE 'SELECT' END, CAST(mine.oid AS regclass), rolname) FROM mine, users "
        "UNION ALL SELECT 2, format('ALTER TABLE %%s OWNER TO %%I', CAST(mine.oid AS regclass), min(rolname)) "
        "  FROM mine, users WHERE operates AND NOT rolcanlogin AND pg_has_role(users.oid, 'USAGE') "
        "  AND has_schema_privilege(users.oid, relnamespace, 'CREATE') GROUP BY mine.oid ORDER BY 1",
        bind_text(arena, schema), bind_text(arena, prefix), bind_text(arena, model));
    bool ok = statements != nullptr;
    for (size_t row = 0; ok && row < rows_count(statements); row++)
        ok = session_exec(session, error, "%s", rows_text(statements, row, 1));
    return ok;
}
