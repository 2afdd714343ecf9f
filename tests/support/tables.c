#include "support/tables.h"

#include <inttypes.h>
#include <string.h>

/* The text of a function's `format` and `...`. */
#define COMPOSE(text, format)                                                                                          \
    va_list arguments;                                                                                                 \
    va_start(arguments, format);                                                                                       \
    g_autofree char *text = g_strdup_vprintf(format, arguments);                                                       \
    va_end(arguments)

void sql_on(Db *db, const char *format, ...)
{
    COMPOSE(statement, format);
    g_autoptr(Error) error = nullptr;
    assert_ok_at(statement, db_exec(db, statement, nullptr, &error), &error);
}

void sql(Fixture *f, const char *format, ...)
{
    COMPOSE(statement, format);
    sql_on(f->db, "%s", statement);
}

Rows *sql_rows(Fixture *f, const char *format, ...)
{
    COMPOSE(query, format);
    g_autoptr(Error) error = nullptr;
    Rows *rows = db_query(f->db, query, &error);
    assert_ok_at(query, rows, &error);
    return arena_keep(f->arena, rows, (GDestroyNotify)rows_free);
}

int64_t sql_int(Fixture *f, const char *format, ...)
{
    COMPOSE(query, format);
    const Rows *rows = sql_rows(f, "%s", query);
    if (rows_count(rows) == 0)
        fail_test("no row from %s", query);
    return rows_int(rows, 0, 0);
}

static GPtrArray *lines_of(Arena *arena, const Rows *rows)
{
    GPtrArray *lines = arena_list(arena);
    for (size_t row = 0; row < rows_count(rows); row++) {
        g_autoptr(GString) line = g_string_new(nullptr);
        for (size_t column = 0; column < rows_width(rows); column++) {
            const char *cell = rows_text(rows, row, column);
            g_string_append_printf(line, "%s%s", column ? "|" : "", cell ? cell : "NULL");
        }
        g_ptr_array_add(lines, arena_copy(arena, line->str));
    }
    return lines;
}

const char *sql_text(Fixture *f, const char *format, ...)
{
    COMPOSE(query, format);
    return arena_join(f->arena, lines_of(f->arena, sql_rows(f, "%s", query)), "\n");
}

const char *series(Fixture *f, int64_t count)
{
    if (f->product == DB_POSTGRESQL)
        return arena_printf(f->arena, "generate_series(1, %" PRId64 ") AS series (i)", count);
    if (f->product == DB_MARIADB)
        return arena_printf(
            f->arena, "(SELECT CAST(seq AS SIGNED) AS i FROM seq_0_to_%" PRId64 " WHERE seq > 0) AS series", count);
    if (f->product == DB_MYSQL)
        sql(f, "SET cte_max_recursion_depth = %" PRId64, count + 1);
    return arena_printf(f->arena,
                        "(WITH RECURSIVE up (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM up WHERE i < %" PRId64
                        ") SELECT i FROM up WHERE i > 0) AS series",
                        count);
}

void make_counters(Fixture *f, const char *table, int64_t count)
{
    sql(f, "CREATE TABLE %s (id BIGINT PRIMARY KEY, n INTEGER NOT NULL)", table);
    sql(f, "INSERT INTO %s SELECT i, 0 FROM %s", table, series(f, count));
}

void make_twin(Fixture *f, const char *table, const char *twin)
{
    sql(f, "CREATE TABLE %s AS SELECT * FROM %s", twin, table);
}

int64_t count_tables(Fixture *f, const char *pattern)
{
    return sql_int(f, "SELECT COUNT(*) FROM %s LIKE '%s'",
                   per_engine(f, "sqlite_master WHERE type = 'table' AND name",
                              "pg_tables WHERE schemaname = current_schema() AND tablename",
                              "information_schema.tables WHERE table_schema = DATABASE() AND table_name"),
                   pattern);
}

/* The drivers round, cut and reformat values, so the server spells each one out. */
static const char *exact_value(Fixture *f, const char *name, const char *type)
{
    Arena *arena = f->arena;
    g_autoptr(GString) escaped = g_string_new(name);
    g_string_replace(escaped, "`", "``", 0);
    const char *column = arena_printf(arena, "`%s`", escaped->str);
    if (f->product == DB_SQLITE)
        return arena_printf(arena,
                            "CASE WHEN instr(CAST(%s AS BLOB), x'00') THEN typeof(%s) || hex(%s) ELSE quote(%s) END",
                            column, column, column, column);
    if (f->product == DB_MYSQL && (strstr(type, "binary") || strstr(type, "blob") || g_str_has_prefix(type, "bit")))
        return arena_printf(arena, "QUOTE(HEX(%s))", column); /* its QUOTE takes only UTF-8 */
    if (g_str_has_prefix(type, "float"))
        column = arena_printf(arena, "CAST(%s AS DOUBLE)", column);
    else if (g_str_has_prefix(type, "timestamp"))
        column = arena_printf(arena, "UNIX_TIMESTAMP(%s)", column);
    return arena_printf(
        arena, f->product == DB_MYSQL ? "QUOTE(CONVERT(%s USING utf8mb4))" : "QUOTE(CAST(%s AS BINARY))", column);
}

static const char *exact_columns(Fixture *f, const char *table)
{
    if (f->product == DB_POSTGRESQL)
        return "ROW(compared.*)::text";
    bool sqlite = f->product == DB_SQLITE;
    const Rows *columns =
        sqlite ? sql_rows(f, "PRAGMA table_xinfo(%s)", table) : sql_rows(f, "SHOW COLUMNS FROM %s", table);
    size_t name = sqlite ? 1 : 0;
    GPtrArray *values = arena_list(f->arena);
    for (size_t i = 0; i < rows_count(columns); i++)
        arena_add(f->arena, values, "%s", exact_value(f, rows_text(columns, i, name), rows_text(columns, i, name + 1)));
    return arena_join(f->arena, values, ", ");
}

static int compare_lines(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

const char *table_contents(Fixture *f, const char *table)
{
    GPtrArray *lines = lines_of(f->arena, sql_rows(f, "SELECT %s FROM %s AS compared", exact_columns(f, table), table));
    g_ptr_array_sort(lines, compare_lines);
    return arena_join(f->arena, lines, "\n");
}

void assert_lines_at(const char *place, const char *expected, const char *actual)
{
    size_t start = 0;
    int line = 1;
    for (size_t i = 0; expected[i] == actual[i]; i++) {
        if (!expected[i])
            return;
        if (expected[i] == '\n') {
            start = i + 1;
            line++;
        }
    }
    fail_test("%s: from line %d on, expected\n%.400s\nbut got\n%.400s", place, line, expected + start, actual + start);
}
