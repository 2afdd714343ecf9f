/* PostgreSQL. Every setting is local to a transaction, so that a pooler may hand the connection to others in between.
 */
#include "sql/dialect.h"

extern const Introspection postgresql_introspection;
extern const Codec postgresql_codec;

static bool greet([[maybe_unused]] Db *db, [[maybe_unused]] Dialect *dialect, [[maybe_unused]] SessionAccess access,
                  [[maybe_unused]] Error **error)
{
    return true;
}

static const char *localise(Arena *arena, const char *statement)
{
    g_autoptr(GRegex) set =
        g_regex_new("^\\s*SET\\s+(LOCAL\\s+|SESSION\\s+(?!AUTHORIZATION))?", G_REGEX_CASELESS, 0, nullptr);
    return arena_keep(arena, g_regex_replace_literal(set, statement, -1, 0, "SET LOCAL ", 0, nullptr), g_free);
}

static void begin(Arena *arena, [[maybe_unused]] const Dialect *dialect, TransactionMode mode, GPtrArray *statements)
{
    arena_add(arena, statements, "BEGIN ISOLATION LEVEL %s",
              mode & TRANSACTION_SNAPSHOT ? "REPEATABLE READ READ ONLY" : "READ COMMITTED");
    if (mode & (TRANSACTION_BATCH | TRANSACTION_LEDGER))
        arena_add(arena, statements, "SET LOCAL idle_in_transaction_session_timeout = %d",
                  SILENCE_LIMIT_SECONDS * 1000);
    if (mode & TRANSACTION_BATCH)
        arena_add(arena, statements,
                  "SET LOCAL lock_timeout = 50; "
                  "SET LOCAL jit = off; SET LOCAL random_page_cost = 1.1; SET LOCAL extra_float_digits = 3");
    if (mode & TRANSACTION_KEYED)
        arena_add(arena, statements,
                  "SET LOCAL enable_seqscan = off; SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off; "
                  "SET LOCAL enable_material = off");
}

static void end(Arena *arena, [[maybe_unused]] const Dialect *dialect, [[maybe_unused]] TransactionMode mode,
                bool commit, GPtrArray *statements)
{
    arena_add(arena, statements, commit ? "COMMIT" : "ROLLBACK");
}

/* An untyped value takes the type that its place asks for, which is right except where that would refuse a fraction. */
static const char *parameter(Arena *arena, const Value *value, Usage usage)
{
    const char *untyped = bind_text(arena, value->data);
    if (value->kind == VALUE_BYTES || value->kind == VALUE_FLOAT)
        return bind_value(arena, value);
    if (value->kind == VALUE_DECIMAL && usage != USAGE_PLAIN)
        return arena_printf(arena, "CAST(%s AS numeric)", untyped);
    if (value->kind == VALUE_INTEGER && usage == USAGE_ARITHMETIC)
        return arena_printf(arena, "CAST(%s AS %s)", untyped, value->length < 10 ? "integer" : "bigint");
    return untyped;
}

static const char *same(Arena *arena, const Column *column, const char *a, const char *b)
{
    switch (column->family) {
    case TYPE_DECIMAL:
        if (column->scale < 0)
            break;
        [[fallthrough]];
    case TYPE_INTEGER:
    case TYPE_BOOLEAN:
    case TYPE_UUID:
    case TYPE_BYTES:
    case TYPE_DATE:
    case TYPE_TIMESTAMP:
    case TYPE_INSTANT:
        return arena_printf(arena, "(%s IS NOT DISTINCT FROM %s)", a, b);
    default:
        break;
    }
    /* Equality is missing for some types (json) and loose for others (citext, 1.0 and 1.00, 1 day and 24 hours). */
    return arena_printf(arena, "(CAST(%s AS text) COLLATE \"C\" IS NOT DISTINCT FROM CAST(%s AS text) COLLATE \"C\")",
                        a, b);
}

static const char *lock(Arena *arena, const char *alias, RowLock how)
{
    return arena_printf(arena, " FOR %s OF %s %s", how & LOCK_TO_DELETE ? "UPDATE" : "NO KEY UPDATE", alias,
                        how & LOCK_SKIPPING ? "SKIP LOCKED" : "NOWAIT");
}

static const char *delete_join([[maybe_unused]] Session *session, Arena *arena, const Join *join,
                               [[maybe_unused]] const char *columns)
{
    return arena_printf(arena, "DELETE FROM %s AS %s USING %s WHERE %s AND %s", join->table, join->alias, join->other,
                        join->on, join->filter);
}

static bool staged_update(Session *session, const StagedUpdate *update, int64_t *keys, Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    const Join *join = &update->join;
    GPtrArray *before = arena_list(arena), *both = arena_list(arena), *copies = arena_list(arena);
    FOR_EACH (const StagedImage, image, update->images) {
        const guint n = before->len;
        arena_add(arena, before, ", %s.%s AS bf_was%u", join->alias, image->column, n);
        arena_add(arena, both, ", bf_was%u, %s.%s AS bf_is%u", n, join->alias, image->column, n);
        arena_add(arena, copies, ", %s = bf_was%u, %s = bf_is%u", image->before, n, image->after, n);
    }
    return session_change(session, keys, error,
                          "WITH bf_locked AS MATERIALIZED (SELECT %s%s FROM %s WHERE %s%s), "
                          "bf_changed AS (UPDATE %s AS %s SET %s FROM bf_locked WHERE %s RETURNING bf_seq%s) "
                          "UPDATE %s SET %s%s FROM bf_changed WHERE seq = bf_seq",
                          update->work_columns, arena_join(arena, before, ""), dialect_joined(session, arena, join),
                          join->filter, lock(arena, join->alias, LOCK_TO_UPDATE | LOCK_SKIPPING), join->table,
                          join->alias, dialect_assignments(arena, update->assignments, ""), join->on,
                          arena_join(arena, both, ""), update->stage, update->outcome, arena_join(arena, copies, ""));
}

/* A DO block takes no parameters, so its text and its values are bound, and the server itself puts them together. */
static const char *run_block(Arena *arena, const char *block)
{
    GPtrArray *pieces = arena_list(arena), *values = arena_list(arena), *parts = arena_list(arena);
    bind_split(arena, block, pieces, values);
    for (guint i = 0; i < pieces->len; i++) {
        arena_add(arena, parts, "CAST(%s AS text)", bind_text(arena, pieces->pdata[i]));
        if (i < values->len)
            arena_add(arena, parts, "quote_nullable(%s)", bind_value(arena, values->pdata[i]));
    }
    return arena_printf(arena,
                        "SELECT length(set_config('batchfix.block', %s, true)); "
                        "DO $$BEGIN EXECUTE 'DO ' || quote_literal(current_setting('batchfix.block')); END$$",
                        arena_join(arena, parts, " || "));
}

static const char *loop(Arena *arena, const Dialect *dialect, const char *query, const GPtrArray *statements)
{
    static const char *const verbs[] = {"CALL", "INSERT", "UPDATE", "DELETE", "MERGE", "SELECT", nullptr};
    GPtrArray *body = arena_list(arena);
    FOR_EACH (const char, statement, statements) {
        const char *verb = scanner_verb(arena, &dialect->syntax, statement);
        const bool selects = g_str_equal(verb, "SELECT");
        if (!g_strv_contains(verbs, verb) || scanner_mentions(&dialect->syntax, statement, "RETURNING"))
            return nullptr;
        arena_add(arena, body, selects ? "FOR bf_unused IN %s LOOP END LOOP;" : "%s;", statement);
    }
    return run_block(
        arena, arena_printf(arena,
                            "#variable_conflict use_column\n"
                            "DECLARE bf_key record; bf_unused record; BEGIN FOR bf_key IN %s LOOP %s END LOOP; END",
                            query, arena_join(arena, body, " ")));
}

const Dialect postgresql_dialect = {
    .name = "postgresql",
    .syntax = {.dollar_quotes = true, .nested_comments = true},
    .introspection = &postgresql_introspection,
    .codec = &postgresql_codec,
    .quote = '"',
    .has_schemas = true,
    .pipelines = true,
    .guards_commit = true,
    .name_type = "varchar(200)",
    .text_type = "text",
    .status_type = "varchar(9)",
    .message_type = "text",
    .serial_type = "bigint",
    .table_options = "",
    /* Room on each page for a second version of its rows keeps the index out of every status change. */
    .stage_options = " WITH (fillfactor = 45)",
    .view_options = "",
    .ordered_join = "JOIN",
    .identity_override = "OVERRIDING SYSTEM VALUE ",
    /* A small sample tells enough about a key. */
    .analyze = "SELECT set_config('default_statistics_target', '10', true); ANALYZE",
    .explain = "EXPLAIN ",
    .now = "CAST(extract(epoch FROM statement_timestamp()) * 1000000 AS bigint)",
    .current_user = "session_user",
    .role = "current_user",
    .session_id = "pg_backend_pid()",
    .greet = greet,
    .localise = localise,
    .read_only = "SET TRANSACTION READ ONLY",
    .begin = begin,
    .end = end,
    .parameter = parameter,
    .same = same,
    .lock = lock,
    .update_join = dialect_update_from,
    .delete_join = delete_join,
    .fill_stage = dialect_fill_by_window,
    .indexes_after_load = true,
    .staged_update = staged_update,
    .loop = loop,
};
