#include "sql/introspection.h"

#include "sql/postgresql/types.h"

#define TABLE_KINDS "('r', 'p', 'v', 'm', 'f')"

/* Unlike a cast to regclass, this needs no privilege on the schema. */
static const char *oid_of(Arena *arena, TableName table)
{
    const char *place = table.schema ? arena_printf(arena,
                                                    "relnamespace = (SELECT oid FROM pg_catalog.pg_namespace"
                                                    " WHERE nspname = %s)",
                                                    bind_text(arena, table.schema))
                                     : "pg_table_is_visible(oid)";
    return arena_printf(arena, "(SELECT oid FROM pg_catalog.pg_class WHERE relname = %s AND %s)",
                        bind_text(arena, table.name), place);
}

/* Starts a query with `tree`, whose one row has an array of the table and its partitions and heirs at any depth. */
static const char *with_tree(Arena *arena, TableName table)
{
    return arena_printf(arena,
                        WITHOUT_JIT "WITH RECURSIVE member (id) AS (SELECT %s UNION"
                                    "  SELECT inhrelid FROM member JOIN pg_catalog.pg_inherits ON inhparent = id),"
                                    " tree AS (SELECT array_agg(id) AS ids FROM member)",
                        oid_of(arena, table));
}

static Rows *locate(Session *session, Arena *arena, TableName table, Error **error)
{
    return session_query(session, error,
                         "%s SELECT n.nspname, c.relname, (c.relkind IN ('v', 'm'))::int,"
                         "  (c.relkind <> 'p' AND cardinality(ids) > 1)::int,"
                         "  CASE WHEN EXISTS (SELECT FROM pg_catalog.pg_foreign_table WHERE ftrelid = ANY (ids))"
                         "       THEN 'a foreign-data wrapper' END,"
                         "  (SELECT sum(reltuples::bigint) FROM pg_catalog.pg_class"
                         "   WHERE oid = ANY (ids) AND relkind IN ('r', 'm') AND reltuples >= 0) "
                         "FROM tree, pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace "
                         "WHERE c.oid = %s AND c.relkind IN " TABLE_KINDS,
                         with_tree(arena, table), oid_of(arena, table));
}

static Rows *list(Session *session, Arena *arena, const char *schema, Error **error)
{
    return session_query(session, error,
                         "SELECT relname FROM pg_catalog.pg_class c"
                         " JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace "
                         "WHERE relkind IN " TABLE_KINDS " AND %s ORDER BY 1",
                         schema ? arena_printf(arena, "nspname = %s", bind_text(arena, schema))
                                : "nspname = ANY (current_schemas(false))");
}

static GPtrArray *columns(Session *session, Arena *arena, TableName table, Error **error)
{
    const char *attributes = arena_printf(
        arena,
        "SELECT attnum, attname, atttypid, atttypmod, attcollation, attnotnull,"
        "  atthasdef AND attgenerated = '', attgenerated <> '',"
        "  attidentity <> '' OR EXISTS (SELECT FROM pg_catalog.pg_attrdef WHERE adrelid = attrelid AND adnum = attnum"
        "    AND atthasdef AND attgenerated = '' AND starts_with(pg_get_expr(adbin, 0), 'nextval(')) "
        "FROM pg_catalog.pg_attribute WHERE attrelid = %s AND attnum > 0 AND NOT attisdropped",
        oid_of(arena, table));
    return postgresql_columns(session, arena, attributes, error);
}

/* An index in another collation says nothing about a column whose own takes different strings for equal. */
static Rows *indexes(Session *session, Arena *arena, TableName table, Error **error)
{
    return session_query(
        session, error,
        "SELECT c.relname, (indisunique AND indisvalid AND indpred IS NULL)::int, indisprimary::int,"
        "  (SELECT attname FROM pg_catalog.pg_attribute WHERE attrelid = indrelid AND attnum = indkey[n]"
        "   AND (attcollation = indcollation[n] OR NOT EXISTS"
        "        (SELECT FROM pg_catalog.pg_collation WHERE oid = attcollation AND NOT collisdeterministic))) "
        "FROM pg_catalog.pg_index JOIN pg_catalog.pg_class c ON c.oid = indexrelid,"
        "  generate_series(0, indnkeyatts - 1) n "
        "WHERE indrelid = %s ORDER BY 1, n",
        oid_of(arena, table));
}

#define NAMES_OF(table, key)                                                                                           \
    "(SELECT nspname FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace s ON s.oid = relnamespace"                \
    " WHERE c.oid = " table "), (SELECT relname FROM pg_catalog.pg_class WHERE oid = " table "),"                      \
    "(SELECT attname FROM pg_catalog.pg_attribute WHERE attrelid = " table " AND attnum = " key "[n])"
#define ACTION_OF(code)                                                                                                \
    "CASE " code " WHEN 'c' THEN 'CASCADE' WHEN 'n' THEN 'SET NULL' WHEN 'd' THEN 'SET DEFAULT' ELSE 'RESTRICT' END"
/* The server copies a key for each partition on either side. A copy is left out where its original is listed. */
#define KEYS_BY(side)                                                                                                  \
    "k.* FROM tree, pg_catalog.pg_constraint k WHERE k.contype = 'f' AND k." side " = ANY (ids) AND NOT "              \
    "COALESCE((SELECT o." side " = ANY (ids) FROM pg_catalog.pg_constraint o WHERE o.oid = k.conparentid), false)"

static Rows *references(Session *session, Arena *arena, TableName table, [[maybe_unused]] bool *hidden, Error **error)
{
    return session_query(session, error,
                         "%s SELECT incoming, n, conname, %s, %s, %s, %s "
                         "FROM (SELECT 0 AS incoming, %s UNION ALL SELECT 1, %s) k, generate_subscripts(conkey, 1) n "
                         "ORDER BY 1, 4, 5, 3, k.oid, n",
                         with_tree(arena, table), NAMES_OF("conrelid", "conkey"), NAMES_OF("confrelid", "confkey"),
                         ACTION_OF("confdeltype"), ACTION_OF("confupdtype"), KEYS_BY("conrelid"), KEYS_BY("confrelid"));
}

static Rows *triggers(Session *session, Arena *arena, TableName table, [[maybe_unused]] bool *hidden, Error **error)
{
    return session_query(
        session, error,
        "%s SELECT name, concat(CASE WHEN bit_or(events) & 4 > 0 THEN 'INSERT ' END,"
        "  CASE WHEN bit_or(events) & 8 > 0 THEN 'DELETE ' END, CASE WHEN bit_or(events) & 16 > 0 THEN 'UPDATE' END) "
        "FROM (SELECT tgname, tgtype::int, tgenabled FROM tree, pg_catalog.pg_trigger"
        "      WHERE tgrelid = ANY (ids) AND NOT tgisinternal"
        "      UNION ALL SELECT rulename, CASE ev_type WHEN '2' THEN 16 WHEN '3' THEN 4 ELSE 8 END, ev_enabled"
        "      FROM tree, pg_catalog.pg_rewrite WHERE ev_class = ANY (ids) AND ev_type <> '1'"
        "     ) t (name, events, enabled) "
        "WHERE enabled::text IN ('A', CASE current_setting('session_replication_role') WHEN 'replica' THEN 'R'"
        "                             ELSE 'O' END) "
        "GROUP BY 1 ORDER BY 1",
        with_tree(arena, table));
}

const Introspection postgresql_introspection = {
    .current_schema = "SELECT current_schema()",
    .fold = g_ascii_strdown,
    .locate = locate,
    .list = list,
    .columns = columns,
    .indexes = indexes,
    .references = references,
    .triggers = triggers,
};
