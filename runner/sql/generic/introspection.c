/* Tables as ODBC's catalog functions describe them. Those know nothing of triggers. */
#include <inttypes.h>

#include "base/interrupt.h"
#include "odbc/standard.h"
#include "sql/declaration.h"
#include "sql/generic/generic.h"

#define PATIENCE (60 * G_TIME_SPAN_SECOND)
#define PAUSE (10 * G_TIME_SPAN_MILLISECOND)

/* The columns of the answers. Each starts with a table's catalog, schema and name. */
enum {
    OF_CATALOG,
    OF_SCHEMA,
    OF_TABLE,
    TABLE_TYPE
};
constexpr int COLUMN_NAME = 3;
constexpr int COLUMN_TYPE = 5;
constexpr int COLUMN_SIZE = 6;
constexpr int COLUMN_DIGITS = 8;
constexpr int COLUMN_NULLABLE = 10;
constexpr int COLUMN_DEFAULT = 12;
constexpr int PRIMARY_COLUMN = 3;
constexpr int PART_NOT_UNIQUE = 3;
constexpr int PART_INDEX = 5;
constexpr int PART_COLUMN = 8;
constexpr int PART_FILTER = 12;
enum {
    KEY_PARENT = 0,
    KEY_CHILD = 4,
    KEY_POSITION = 8,
    KEY_ON_UPDATE,
    KEY_ON_DELETE,
    KEY_NAME
};

/* Where there are no schemas, the name of a catalog other than the current one serves as one. */
static const char *schema_at(Session *session, Arena *arena, const Rows *rows, size_t row, size_t table)
{
    if (session_dialect(session)->has_schemas)
        return rows_text(rows, row, table + OF_SCHEMA);
    const char *catalog = rows_text(rows, row, table + OF_CATALOG),
               *current = db_traits(session_db(session), arena).catalog;
    return current && catalog && *catalog && !g_str_equal(catalog, current) ? catalog : nullptr;
}

static const char *current_schema(Session *session, Arena *arena, Error **error)
{
    g_autoptr(Rows) rows = session_query(session, error, "%s", generic_introspection.current_schema);
    return rows ? arena_printf(arena, "%s", rows_text(rows, 0, 0) ? rows_text(rows, 0, 0) : "") : nullptr;
}

/* The answer lives in `arena`. */
static const Rows *ask(Session *session, Arena *arena, DbQuestion question, TableName table, Error **error)
{
    Db *db = session_db(session);
    const char *catalog = nullptr, *schema = table.schema && *table.schema ? table.schema : nullptr;
    if (!session_dialect(session)->has_schemas)
        catalog = schema ? g_steal_pointer(&schema) : db_traits(db, arena).catalog;
    else if (!schema && !(schema = current_schema(session, arena, error)))
        return nullptr;
    const int64_t deadline = g_get_monotonic_time() + (session_in_transaction(session) ? 0 : PATIENCE);
    g_autoptr(Error) failure = nullptr;
    Rows *rows = nullptr;
    do
        rows = db_ask(db, question, catalog, schema, table.name, &failure);
    while (!rows && failure->class == ERROR_CONTENTION && g_get_monotonic_time() < deadline && interrupt_sleep(PAUSE));
    if (!rows)
        error_move(error, &failure);
    return arena_keep(arena, rows, (GDestroyNotify)rows_free);
}

static bool is_about(Session *session, Arena *arena, const Rows *rows, size_t row, size_t column, TableName table)
{
    return (!table.schema || !*table.schema ||
            g_strcmp0(schema_at(session, arena, rows, row, column), table.schema) == 0) &&
           (!table.name || g_strcmp0(rows_text(rows, row, column + OF_TABLE), table.name) == 0);
}

static void add_texts(Rows *rows, const char *const *texts)
{
    for (size_t i = 0; i < rows_width(rows); i++)
        rows_add_value(rows, value_of(VALUE_TEXT, texts[i]));
}

static Rows *locate(Session *session, Arena *arena, TableName table, Error **error)
{
    const DbTraits traits = db_traits(session_db(session), arena);
    if (!session_dialect(session)->has_schemas && g_strcmp0(table.schema, traits.catalog) == 0)
        table.schema = nullptr;
    const Rows *all = ask(session, arena, ASK_TABLES, (TableName){table.schema, nullptr}, error);
    size_t found = SIZE_MAX;
    for (size_t row = 0; all && row < rows_count(all); row++) {
        const char *name = rows_text(all, row, OF_TABLE);
        if (is_about(session, arena, all, row, 0, (TableName){table.schema, nullptr}) &&
            (g_str_equal(name, table.name) ||
             (found == SIZE_MAX && traits.folds_names && g_ascii_strcasecmp(name, table.name) == 0)))
            found = row;
    }
    if (found == SIZE_MAX)
        return all ? codec_arguments(LOCATED_ROWS + 1) : nullptr;
    table = (TableName){schema_at(session, arena, all, found, 0), rows_text(all, found, OF_TABLE)};
    g_autoptr(Rows) stored = forced_locate(session, arena, table, error);
    if (!stored)
        return nullptr;
    Rows *rows = codec_arguments(LOCATED_ROWS + 1);
    add_texts(rows,
              (const char *[]){table.schema, table.name, strstr(rows_text(all, found, TABLE_TYPE), "VIEW") ? "1" : "0",
                               rows_count(stored) ? rows_text(stored, 0, LOCATED_HAS_HEIRS) : "0",
                               rows_count(stored) ? rows_text(stored, 0, LOCATED_ENGINE) : nullptr, nullptr});
    return rows;
}

static Rows *list(Session *session, Arena *arena, const char *schema, Error **error)
{
    const Rows *all = ask(session, arena, ASK_TABLES, (TableName){schema, nullptr}, error);
    Rows *names = all ? codec_arguments(1) : nullptr;
    for (size_t row = 0; all && row < rows_count(all); row++) {
        if (is_about(session, arena, all, row, 0, (TableName){schema, nullptr}))
            rows_add_value(names, *rows_value(all, row, OF_TABLE));
    }
    return names;
}

/* ODBC cannot tell how a column compares or whether the server fills it in, and drivers make up a size for a type that
 * has none. The standard's own view knows all three. */
static bool refine_columns(Session *session, Arena *arena, TableName table, GPtrArray *columns, Error **error)
{
    const Dialect *dialect = session_dialect(session);
    if (!dialect->has_information_schema)
        return true;
    g_autoptr(Rows) rows = session_query(
        session, error,
        "SELECT column_name, is_generated, %s, COALESCE(numeric_precision, character_maximum_length), collation_name "
        "FROM information_schema.columns WHERE table_schema = %s AND table_name = %s",
        *dialect->identity_override ? "is_identity" : "'NO'",
        bind_text(arena, table.schema ? table.schema : db_traits(session_db(session), arena).catalog),
        bind_text(arena, table.name));
    for (size_t row = 0; rows && row < rows_count(rows); row++) {
        FOR_EACH (Column, column, columns) {
            if (!g_str_equal(column->name, rows_text(rows, row, 0)))
                continue;
            if (!rows_text(rows, row, 3) && (column->family == TYPE_DECIMAL || column->family == TYPE_TEXT)) {
                column->type = column->declaration = declaration_bare(arena, column->type);
                column->length = column->precision = 0;
                column->scale = -1;
            }
            if (rows_text(rows, row, 4) && column->family == TYPE_TEXT)
                column->declaration = arena_printf(arena, "%s COLLATE %s", column->type,
                                                   session_quote(session, arena, rows_text(rows, row, 4)));
            column->generated = g_strcmp0(rows_text(rows, row, 1), "ALWAYS") == 0;
            column->identity |= g_strcmp0(rows_text(rows, row, 2), "YES") == 0;
        }
    }
    return rows;
}

static GPtrArray *columns(Session *session, Arena *arena, TableName table, Error **error)
{
    const Rows *rows = ask(session, arena, ASK_COLUMNS, table, error);
    GPtrArray *columns = arena_list(arena);
    for (size_t row = 0; rows && row < rows_count(rows); row++) {
        if (!is_about(session, arena, rows, row, 0, table))
            continue;
        const char *type = rows_text(rows, row, COLUMN_TYPE);
        Column *column = generic_column(arena, rows_text(rows, row, COLUMN_NAME), type ? type : "",
                                        rows_int(rows, row, COLUMN_SIZE), rows_int(rows, row, COLUMN_DIGITS));
        column->nullable = rows_int(rows, row, COLUMN_NULLABLE);
        column->has_default = rows_text(rows, row, COLUMN_DEFAULT);
        column->identity = column->has_default && g_str_has_prefix(rows_text(rows, row, COLUMN_DEFAULT), "nextval(");
        g_ptr_array_add(columns, forced_classify(session, column));
    }
    const bool refined = rows && refine_columns(session, arena, table, columns, error) &&
                         forced_refine_columns(session, arena, table, columns, error);
    return refined ? columns : nullptr;
}

static Rows *indexes(Session *session, Arena *arena, TableName table, Error **error)
{
    const Rows *primary = ask(session, arena, ASK_PRIMARY_KEYS, table, error);
    const Rows *parts = primary ? ask(session, arena, ASK_STATISTICS, table, error) : nullptr;
    if (!parts)
        return nullptr;
    Rows *rows = codec_arguments(INDEX_COLUMN + 1);
    for (size_t row = 0; row < rows_count(primary); row++)
        add_texts(rows, (const char *[]){"primary key", "1", "1", rows_text(primary, row, PRIMARY_COLUMN)});
    for (size_t row = 0; row < rows_count(parts); row++) {
        const char *filter = rows_text(parts, row, PART_FILTER);
        const bool unique = !rows_int(parts, row, PART_NOT_UNIQUE) && !(filter && *filter);
        if (rows_text(parts, row, PART_INDEX))
            add_texts(rows, (const char *[]){rows_text(parts, row, PART_INDEX), unique ? "1" : "0", "0",
                                             rows_text(parts, row, PART_COLUMN)});
    }
    return rows;
}

static const char *action_at(const Rows *keys, size_t row, size_t column)
{
    static const char *const actions[] = {"CASCADE", "RESTRICT", "SET NULL", "NO ACTION", "SET DEFAULT"};
    return actions[CLAMP(rows_int(keys, row, column), 0, (int64_t)G_N_ELEMENTS(actions) - 1)];
}

static bool same_key(const Rows *keys, size_t a, size_t b)
{
    static const size_t parts[] = {KEY_NAME, KEY_PARENT + OF_TABLE, KEY_CHILD + OF_CATALOG, KEY_CHILD + OF_SCHEMA,
                                   KEY_CHILD + OF_TABLE};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (g_strcmp0(rows_text(keys, a, parts[i]), rows_text(keys, b, parts[i])) != 0)
            return false;
    }
    return true;
}

/* ODBC sorts by position, so the columns of two keys between the same tables may alternate. */
static void add_key(Session *session, Arena *arena, Rows *rows, const Rows *keys, size_t first, bool incoming)
{
    int64_t position = 1;
    for (size_t row = first; row < rows_count(keys); row++) {
        if (!same_key(keys, first, row))
            continue;
        const char *name = rows_text(keys, row, KEY_NAME);
        if (rows_int(keys, row, KEY_POSITION) != position && !(name && *name))
            return;
        add_texts(rows,
                  (const char *[]){
                      incoming ? "1" : "0", arena_printf(arena, "%" PRId64, position++), name ? name : "",
                      schema_at(session, arena, keys, row, KEY_CHILD), rows_text(keys, row, KEY_CHILD + OF_TABLE),
                      rows_text(keys, row, KEY_CHILD + COLUMN_NAME), schema_at(session, arena, keys, row, KEY_PARENT),
                      rows_text(keys, row, KEY_PARENT + OF_TABLE), rows_text(keys, row, KEY_PARENT + COLUMN_NAME),
                      action_at(keys, row, KEY_ON_DELETE), action_at(keys, row, KEY_ON_UPDATE)});
    }
}

static Rows *references(Session *session, Arena *arena, TableName table, bool *hidden, Error **error)
{
    *hidden = forced_may_hide_children(session);
    g_autoptr(Rows) rows = codec_arguments(REFERENCE_WIDTH);
    for (int incoming = 0; incoming < 2; incoming++) {
        const Rows *keys = ask(session, arena, incoming ? ASK_FOREIGN_KEYS_TO : ASK_FOREIGN_KEYS_FROM, table, error);
        if (!keys)
            return nullptr;
        for (size_t row = 0; row < rows_count(keys); row++) {
            if (rows_int(keys, row, KEY_POSITION) == 1 &&
                is_about(session, arena, keys, row, incoming ? KEY_PARENT : KEY_CHILD, table))
                add_key(session, arena, rows, keys, row, incoming);
        }
    }
    return g_steal_pointer(&rows);
}

static Rows *triggers([[maybe_unused]] Session *session, [[maybe_unused]] Arena *arena,
                      [[maybe_unused]] TableName table, bool *hidden, [[maybe_unused]] Error **error)
{
    *hidden = true;
    return rows_new();
}

#define QUESTIONS                                                                                                      \
    .fold = g_ascii_strdown, .locate = locate, .list = list, .columns = columns, .indexes = indexes,                   \
    .references = references, .triggers = triggers

const Introspection generic_introspection = {.current_schema = "SELECT CURRENT_SCHEMA", QUESTIONS};
const Introspection generic_schemaless_introspection = {.current_schema = "SELECT ''", QUESTIONS};
