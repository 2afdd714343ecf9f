#include "catalog/fit.h"
#include "sql/transfer.h"
#include "support/sessions.h"
#include "support/support.h"

#include "base/text.h"

typedef struct {
    Rows *rows;
    size_t chunks;
    size_t most_chunks;
} Collected;

static bool collect(const Rows *chunk, void *context, [[maybe_unused]] Error **error)
{
    Collected *collected = context;
    for (size_t column = 0; collected->chunks == 0 && column < rows_width(chunk); column++)
        rows_add_column(collected->rows, rows_name(chunk, column));
    for (size_t cell = 0; cell < rows_count(chunk) * rows_width(chunk); cell++)
        rows_add_value(collected->rows, rows_value(chunk, 0, 0)[cell]);
    return ++collected->chunks != collected->most_chunks;
}

static Collected stream_some(Fixture *f, Session *session, const char *query, size_t most_chunks)
{
    Error *error = nullptr;
    Collected collected = {arena_keep(f->arena, rows_new(), (GDestroyNotify)rows_free), 0, most_chunks};
    assert_ok(transfer_stream(session, query, collect, &collected, &error), &error);
    return collected;
}

static const Rows *stream(Fixture *f, Session *session, const char *query)
{
    return stream_some(f, session, query, 0).rows;
}

/* Each cell as a letter for its kind, and its form. */
static const char *shown(Fixture *f, const Rows *rows)
{
    GPtrArray *cells = arena_list(f->arena);
    for (size_t cell = 0; cell < rows_count(rows) * rows_width(rows); cell++) {
        const Value *value = rows_value(rows, 0, 0) + cell;
        arena_add(f->arena, cells, "%c %s", "NTIDFBY"[value->kind], text_of_value(f->arena, value));
    }
    return arena_join(f->arena, cells, "|");
}

static GPtrArray *names_of(Fixture *f, const GPtrArray *columns)
{
    GPtrArray *names = arena_list(f->arena);
    FOR_EACH (const Column, column, columns)
        arena_add(f->arena, names, "%s", column->name);
    return names;
}

static const Rows *select_all(Fixture *f, Session *session, const GPtrArray *columns, const char *rest)
{
    Error *error = nullptr;
    Rows *rows = transfer_select(session, names_of(f, columns), columns, rest, &error);
    assert_ok(rows, &error);
    return arena_keep(f->arena, rows, (GDestroyNotify)rows_free);
}

static const GPtrArray *describe(Fixture *f, Session *session, const char *query)
{
    Error *error = nullptr;
    const GPtrArray *columns = transfer_describe(session, f->arena, query, &error);
    assert_ok(columns, &error);
    return columns;
}

static void fit_and_insert(Fixture *f, Session *session, const char *table, const GPtrArray *columns, const Rows *rows)
{
    Error *error = nullptr;
    Rows *fitted = arena_keep(f->arena, rows_new(), (GDestroyNotify)rows_free);
    FOR_EACH (const Column, column, columns)
        rows_add_column(fitted, column->name);
    for (size_t cell = 0; cell < rows_count(rows) * columns->len; cell++) {
        Value value = rows_value(rows, 0, 0)[cell];
        assert_ok(fit_value(f->arena, columns->pdata[cell % columns->len], &value, &error), &error);
        rows_add_value(fitted, value);
    }
    assert_ok(transfer_insert(session, table, columns, fitted, &error), &error);
}

/* A session whose settings spoil the driver's own reading. */
static Session *awkward_session(Fixture *f, SessionAccess access)
{
    Session *session = open_session(f, access);
    if (f->product == DB_POSTGRESQL)
        set_up_session(f, session,
                       "SELECT set_config('DateStyle', 'German', true), set_config('TimeZone', 'Europe/Berlin', true),"
                       " set_config('extra_float_digits', '-3', true), set_config('bytea_output', 'escape', true),"
                       " set_config('IntervalStyle', 'sql_standard', true)");
    else if (f->product != DB_SQLITE)
        set_up_session(f, session, "SET time_zone = '+05:30'");
    return session;
}

typedef struct {
    const char *type, *literal, *form;
} Sample;

static const Sample common_samples[] = {
    {"BIGINT", "-9223372036854775807", "I -9223372036854775807"},
    {"NUMERIC(10,2)", "1.5", "D 1.50"},
    {"NUMERIC(10,2)", "-7", "D -7.00"},
    {"DOUBLE PRECISION", "0.30000000000000004", "F 0.30000000000000004"},
    {"DOUBLE PRECISION", "1e20", "F 1e+20"},
    {"VARCHAR(40)", "'é😀 \"q\" ''s'' (a,b) {c} ? '", "T é😀 \"q\" 's' (a,b) {c} ? "},
    {"TEXT", "''", "T "},
    {"TEXT", "'NULL'", "T NULL"},
    {"TEXT", "'X''41'''", "T X'41'"},
    {"DATE", "'2024-02-29'", "T 2024-02-29"},
    {},
};

static const Sample sqlite_samples[] = {
    {"", "1", "I 1"},
    {"", "'1'", "T 1"},
    {"", "1.0", "F 1"},
    {"", "X''", "Y \\x"},
    {"BLOB", "X'00ff41'", "Y \\x00ff41"},
    {"TEXT", "'a' || char(0) || 'b'", "T a"},
    {"REAL", "-9e999", "F -Infinity"},
    {"NUMERIC(20,2)", "123456789012345678", "D 123456789012345678.00"},
    {"BOOLEAN", "1", "B 1"},
    {"DATETIME", "'2024-01-02T03:04:05.600Z'", "T 2024-01-02T03:04:05.600Z"},
    {"DATETIME", "1700000000", "I 1700000000"},
    {},
};

static const Sample postgresql_samples[] = {
    {"real", "0.1", "F 0.1"},
    {"numeric", "'NaN'", "F NaN"},
    {"boolean", "false", "B 0"},
    {"char(4)", "'a\\'", "T a\\"},
    {"bytea", "'\\x005cff'", "Y \\x005cff"},
    {"bytea", "''", "Y \\x"},
    {"bit(5)", "B'00101'", "T 00101"},
    {"uuid", "'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'", "T a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"},
    {"timestamptz", "'2024-10-27 02:30:00.000001+01'", "T 2024-10-27 01:30:00.000001+00:00"},
    {"timestamptz", "'0044-03-15 12:00:00+00 BC'", "T 0044-03-15 12:00:00+00:00 BC"},
    {"timestamptz", "'-infinity'", "T -infinity"},
    {"timestamp", "'12345-01-02 03:04:50'", "T 12345-01-02 03:04:50"},
    {"time(3)", "'10:00:00.5'", "T 10:00:00.5"},
    {"interval", "'-1 day +2 hours'", "T -1 days +02:00:00"},
    {"char(2)[]", "'{ab,NULL}'", "T {ab,NULL}"},
    {"date[]", "'{2024-01-02}'", "T {2024-01-02}"},
    {"jsonb", "'{\"a\": \"\\\"\"}'", "T {\"a\": \"\\\"\"}"},
    {"box", "'(1,1),(0,0)'", "T (1,1),(0,0)"},
    {},
};

static const Sample mariadb_samples[] = {
    {"float", "1.2345678", "F 1.2345678"},
    {"float", "3.402823466e38", "F 3.4028235e+38"},
    {"bigint unsigned", "18446744073709551615", "D 18446744073709551615"},
    {"int(5) zerofill", "42", "I 42"},
    {"decimal(65,30)", "0.000000000000000000000000000001", "D 0.000000000000000000000000000001"},
    {"year", "1999", "I 1999"},
    {"varchar(9) CHARACTER SET latin1", "'ÿþ\\\\'", "T ÿþ\\"},
    {"varchar(9) CHARACTER SET utf16", "'😀'", "T 😀"},
    {"text", "'a\\0b'", "T a"},
    {"enum('2','1')", "'1'", "T 1"},
    {"set('a','b')", "'a,b'", "T a,b"},
    {"varbinary(9)", "X'00fffe'", "Y \\x00fffe"},
    {"blob", "''", "Y \\x"},
    {"bit(5)", "b'101'", "T 00101"},
    {"bit(64)", "~0", "T 1111111111111111111111111111111111111111111111111111111111111111"},
    {"timestamp(6) NULL", "FROM_UNIXTIME(1729992600.000001)", "T 2024-10-27 01:30:00.000001+00:00"},
    {"datetime(6)", "'2024-01-02 03:04:50'", "T 2024-01-02 03:04:50"},
    {"time(3)", "'-800:00:00.5'", "T -800:00:00.5"},
    {},
};

static const Sample mariadb_only_samples[] = {
    {"datetime", "'0000-00-00'", "T 0000-00-00 00:00:00"},
    {"timestamp NULL", "'0000-00-00'", "T 0000-00-00 00:00:00"},
    {"uuid", "'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'", "T a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"},
    {"inet6", "'::1'", "T ::1"},
    {"point", "POINT(0, 0)", "Y \\x00000000010100000000000000000000000000000000000000"},
    {},
};

/* Makes the table `t` with a row of the samples and a row of NULLs, and an empty `copy`. Returns their forms. */
static const char *make_samples(Fixture *f, const Sample *samples)
{
    GPtrArray *columns = arena_list(f->arena);
    GPtrArray *literals = arena_list(f->arena);
    GPtrArray *forms = arena_list(f->arena);
    for (const Sample *sample = samples; sample->type; sample++) {
        arena_add(f->arena, columns, "c%u %s", columns->len, sample->type);
        arena_add(f->arena, literals, "%s", sample->literal);
        arena_add(f->arena, forms, "%s", sample->form);
    }
    sql(f, "CREATE TABLE t (id INT, %s)", arena_join(f->arena, columns, ", "));
    sql(f, "CREATE TABLE copy (id INT, %s)", arena_join(f->arena, columns, ", "));
    sql(f, "INSERT INTO t VALUES (1, %s)", arena_join(f->arena, literals, ", "));
    sql(f, "INSERT INTO t (id) VALUES (2)");
    arena_add(f->arena, forms, "I 2");
    for (guint i = 0; i < columns->len; i++)
        arena_add(f->arena, forms, "N NULL");
    return arena_printf(f->arena, "I 1|%s", arena_join(f->arena, forms, "|"));
}

static void insert_as_operands(Fixture *f, Session *session, const GPtrArray *columns, const Rows *rows)
{
    Error *error = nullptr;
    for (size_t row = 0; row < rows_count(rows); row++) {
        GPtrArray *operands = arena_list(f->arena);
        FOR_EACH (const Column, column, columns)
            arena_add(f->arena, operands, "%s",
                      transfer_operand(session, f->arena, column, rows_value(rows, row, operands->len)));
        assert_ok(session_exec(session, &error, "INSERT INTO copy VALUES (%s)", arena_join(f->arena, operands, ", ")),
                  &error);
    }
}

static void round_trip(Fixture *f, const Sample *samples)
{
    const char *forms = make_samples(f, samples);
    Session *reader = awkward_session(f, SESSION_READER);
    Session *writer = awkward_session(f, SESSION_WRITER);
    const GPtrArray *columns = find_table(f, reader, "t")->columns;
    const Rows *rows = stream(f, reader, "SELECT * FROM t ORDER BY id");
    assert_string_equal(shown(f, rows), forms);
    assert_string_equal(shown(f, stream(f, reader, "SELECT * FROM t ORDER BY id + 0")), forms);
    assert_string_equal(shown(f, select_all(f, reader, columns, "FROM t ORDER BY id")), forms);

    fit_and_insert(f, writer, "copy", columns, rows);
    assert_same_rows(f, "copy", "t");
    g_autofree char *digest = transfer_digest(writer, names_of(f, columns), columns, "FROM t", nullptr);
    g_autofree char *plain =
        transfer_digest(open_session(f, SESSION_READER), names_of(f, columns), columns, "FROM copy", nullptr);
    assert_string_equal(digest, plain);

    sql(f, "DELETE FROM copy");
    insert_as_operands(f, writer, columns, rows);
    assert_same_rows(f, "copy", "t");
    sql(f, "DROP TABLE t");
    sql(f, "DROP TABLE copy");
}

static void values_keep_their_identity(Fixture *f)
{
    round_trip(f, common_samples);
    round_trip(f, f->product == DB_SQLITE  ? sqlite_samples
                  : is_mariadb_or_mysql(f) ? mariadb_samples
                                           : postgresql_samples);
    if (f->product == DB_MARIADB)
        round_trip(f, mariadb_only_samples);
}

static const Rows *copy_across(Fixture *f, Session *from, const char *query, Session *to, const char *table)
{
    Error *error = nullptr;
    GPtrArray *columns = arena_list(f->arena);
    GPtrArray *declarations = arena_list(f->arena);
    const GPtrArray *described = describe(f, from, query);
    FOR_EACH (const Column, foreign, described) {
        Column *column = transfer_adopt(to, f->arena, from, foreign);
        g_ptr_array_add(columns, column);
        arena_add(f->arena, declarations, "%s %s", column->name, column->declaration);
    }
    assert_ok(session_exec(to, &error, "CREATE TABLE %s (%s)", table, arena_join(f->arena, declarations, ", ")),
              &error);
    fit_and_insert(f, to, table, columns, stream(f, from, query));
    return select_all(f, to, columns, arena_printf(f->arena, "FROM %s ORDER BY id", table));
}

static void values_cross_engines(Fixture *f)
{
    const char *forms = make_samples(f, common_samples);
    Session *server = open_session(f, SESSION_WRITER);
    Session *file =
        open_session_to(f, arena_printf(f->arena, "sqlite:%s", write_file(f, "other.db", "%s", "")), SESSION_WRITER);
    assert_string_equal(shown(f, copy_across(f, open_session(f, SESSION_READER), "SELECT * FROM t", file, "there")),
                        forms);
    assert_string_equal(shown(f, copy_across(f, file, "SELECT * FROM there", server, "back")), forms);
}

static void instants_survive_the_repeated_hour(Fixture *f)
{
    if (!sql_int(f, "SELECT CONVERT_TZ(NOW(), 'Europe/Berlin', '+00:00') IS NOT NULL"))
        skip_test("the server has no named time zones");
    sql(f, "CREATE TABLE t (id INT, at TIMESTAMP(6) NULL)");
    Session *session = open_session(f, SESSION_WRITER);
    set_up_session(f, session, "SET time_zone = 'Europe/Berlin'");
    const GPtrArray *columns = find_table(f, session, "t")->columns;
    fit_and_insert(f, session, "t", columns,
                   sql_rows(f,
                            "SELECT 1, '2024-10-27 02:30:00.5+02:00' UNION ALL SELECT 2, '2024-10-27 02:30:00.5+01:00'"
                            " UNION ALL SELECT 3, '2024-07-01 12:00:00'"));
    const char *forms =
        "I 1|T 2024-10-27 00:30:00.5+00:00|I 2|T 2024-10-27 01:30:00.5+00:00|I 3|T 2024-07-01 10:00:00+00:00";
    assert_sql(f, "1729989000.500000\n1729992600.500000\n1719828000.000000",
               "SELECT UNIX_TIMESTAMP(at) FROM t ORDER BY id");
    const Rows *rows = stream(f, session, "SELECT * FROM t ORDER BY id");
    assert_string_equal(shown(f, rows), forms);
    assert_string_equal(shown(f, stream(f, session, "SELECT * FROM t ORDER BY id + 0")), forms);
    assert_string_equal(shown(f, stream(f, session, "SELECT * FROM t ORDER BY id LIMIT 9")), forms);
    assert_string_equal(shown(f, select_all(f, session, columns, "FROM t ORDER BY id")), forms);

    g_autoptr(Error) error = nullptr;
    assert_false(session_exec(session, &error, "UPDATE t SET at = %s",
                              transfer_operand(session, f->arena, columns->pdata[1], rows_value(rows, 1, 1))));
    assert_contains(error->message, "repeated hour");
    assert_string_equal(shown(f, stream(f, session, "SELECT @@time_zone")), "T Europe/Berlin");
}

static void streams_everyday_queries(Fixture *f)
{
    make_counters(f, "t", 3);
    Session *session = open_session(f, SESSION_READER);
    const Rows *twice =
        stream(f, session, "SELECT a.id, b.id, 1 + 1 FROM t a JOIN t b ON b.id = a.id + 1 ORDER BY 1 DESC");
    assert_string_equal(shown(f, twice), "I 2|I 3|I 2|I 1|I 2|I 2");
    assert_string_equal(rows_name(twice, 1), "id");
    assert_string_equal(shown(f, stream(f, session, "SELECT COUNT(*), SUM(id) FROM t")),
                        per_engine(f, "I 3|I 6", "I 3|D 6", "I 3|D 6"));
    assert_string_equal(
        shown(f, stream(f, session, "WITH w AS (SELECT id FROM t) SELECT id FROM w ORDER BY id DESC LIMIT 2")),
        "I 3|I 2");
    assert_string_equal(
        shown(f, stream(f, session,
                        f->product == DB_MYSQL ? "VALUES ROW(1, 'a'), ROW(2, NULL)" : "VALUES (1, 'a'), (2, NULL)")),
        "I 1|T a|I 2|N NULL");
    assert_string_equal(shown(f, stream(f, session, "SELECT NULL")), "N NULL");
    assert_string_equal(shown(f, stream(f, session, "WITH w AS (SELECT id FROM t) SELECT id FROM w ORDER BY id DESC")),
                        "I 3|I 2|I 1");
    assert_string_equal(shown(f, stream(f, session, "SELECT id FROM t UNION SELECT 7 ORDER BY 1 DESC")),
                        "I 7|I 3|I 2|I 1");
    const Rows *none = stream(f, session, "SELECT id AS absent FROM t WHERE id < 0");
    assert_int_equal(rows_count(none), 0);
    assert_string_equal(rows_name(none, 0), "absent");
    const char *bound = arena_printf(f->arena, "SELECT %s FROM t WHERE id = 0-%s", bind_text(f->arena, "'; \\ $$ ? é"),
                                     bind_value(f->arena, &(Value){VALUE_INTEGER, "-2", 2}));
    assert_string_equal(shown(f, stream(f, session, bound)), "T '; \\ $$ ? é");
    assert_int_equal(
        rows_count(stream(f, session, per_engine(f, "PRAGMA user_version", "SHOW DateStyle", "SHOW TABLES"))), 1);

    g_autoptr(Error) error = nullptr;
    assert_false(transfer_stream(session, "SELECT missing FROM t", collect, nullptr, &error));
    assert_int_equal(error->class, ERROR_STATEMENT);
    assert_false(session_exec(session, nullptr, "DELETE FROM t"));
    assert_int_equal(rows_count(stream(f, session, "SELECT id FROM t")), 3);
}

static void streams_long_answers_in_order(Fixture *f)
{
    constexpr int COUNT = 30000;
    make_counters(f, "t", COUNT);
    Session *session = open_session(f, SESSION_WRITER);
    const char *query = "SELECT id, n, 'some text to fill the chunks' FROM t ORDER BY id DESC";
    Error *error = nullptr;
    assert_ok(session_begin(session, TRANSACTION_PLAIN, &error), &error);
    assert_int_equal(stream_some(f, session, query, 1).chunks, 1);
    const Collected all = stream_some(f, session, query, 0);
    assert_ok(session_commit(session, &error), &error);
    assert_true(all.chunks > 2);
    assert_int_equal(rows_count(all.rows), COUNT);
    for (size_t row = 0; row < COUNT; row++)
        assert_int_equal(rows_int(all.rows, row, 0), COUNT - row);
}

static void a_late_error_fails_the_stream(Fixture *f)
{
    make_counters(f, "t", 5000);
    Session *session = open_session(f, SESSION_READER);
    Collected collected = {arena_keep(f->arena, rows_new(), (GDestroyNotify)rows_free), 0, 0};
    g_autoptr(Error) error = nullptr;
    assert_false(transfer_stream(session, "SELECT abs(-9223372036854770808 - id) FROM t", collect, &collected, &error));
    assert_non_null(error);
    assert_string_equal(shown(f, stream(f, session, "SELECT MAX(id) FROM t")), "I 5000");
}

static void streams_every_count_of_rows(Fixture *f)
{
    make_counters(f, "t", 100);
    Session *session = open_session(f, SESSION_READER);
    for (size_t count = 0; count <= 100; count++) {
        const Rows *rows =
            stream(f, session, arena_printf(f->arena, "SELECT id FROM t WHERE id <= %zu ORDER BY id", count));
        assert_int_equal(rows_count(rows), count);
        assert_true(count == 0 || rows_int(rows, count - 1, 0) == (int64_t)count);
    }
}

static void assert_same_cells(const Rows *read, const Rows *rows)
{
    assert_int_equal(rows_count(read), rows_count(rows));
    for (size_t cell = 0; cell < rows_width(rows) * rows_count(rows); cell++) {
        const Value *given = rows_value(rows, 0, 0) + cell;
        const Value *got = rows_value(read, 0, 0) + cell;
        assert_int_equal(got->kind, given->kind);
        assert_int_equal(got->length, given->length);
        assert_true(!given->data || memcmp(got->data, given->data, given->length) == 0);
    }
}

static void carries_rows_of_mixed_sizes(Fixture *f)
{
    sql(f, "CREATE TABLE t (a %s, id BIGINT, b %s)", per_engine(f, "TEXT", "text", "LONGTEXT CHARACTER SET utf8mb4"),
        per_engine(f, "BLOB", "bytea", "LONGBLOB"));
    Session *session = open_session(f, SESSION_WRITER);
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    Rows *rows = arena_keep(f->arena, rows_new(), (GDestroyNotify)rows_free);
    const GPtrArray *columns = find_table(f, session, "t")->columns;
    FOR_EACH (const Column, column, columns)
        rows_add_column(rows, column->name);
    for (int id = 1; id <= 301; id++) {
        const size_t size = id % 50 == 1 ? 300000 : (size_t)g_rand_int_range(random, 0, 9000);
        g_autofree char *filled = g_strnfill(size, "a\"\\'"[id % 4]);
        rows_add_value(rows, value_of(VALUE_TEXT, id % 3 ? filled : nullptr));
        rows_add_value(rows, value_of(VALUE_INTEGER, arena_printf(f->arena, "%d", id)));
        rows_add_value(rows, value_of(VALUE_BYTES, id % 7 ? memset(filled, 0xFF - id % 2, size) : nullptr));
    }
    fit_and_insert(f, session, "t", columns, rows);
    assert_sql(f, "201|258", "SELECT COUNT(a), COUNT(b) FROM t");
    assert_same_cells(stream(f, session, "SELECT * FROM t ORDER BY id"), rows);
    assert_same_cells(stream(f, session, "SELECT * FROM t ORDER BY id ASC LIMIT 999"), rows);
    assert_same_cells(stream(f, session, "SELECT * FROM t ORDER BY -id DESC"), rows);
}

static void carries_large_values(Fixture *f)
{
    constexpr int SIZE = 9 << 20;
    sql(f, "CREATE TABLE t (data %s)", per_engine(f, "BLOB", "bytea", "LONGBLOB"));
    Session *session = open_session(f, SESSION_WRITER);
    char *bytes = memset(arena_alloc(f->arena, SIZE + 1), 0xFE, SIZE);
    Rows *rows = arena_keep(f->arena, rows_new(), (GDestroyNotify)rows_free);
    rows_add_column(rows, "data");
    rows_add_value(rows, (Value){VALUE_BYTES, bytes, SIZE});
    fit_and_insert(f, session, "t", find_table(f, session, "t")->columns, rows);
    const Value *read = rows_value(stream(f, session, "SELECT data FROM t"), 0, 0);
    assert_int_equal(read->length, SIZE);
    assert_memory_equal(read->data, bytes, SIZE);
}

static void reading_leaves_settings_alone(Fixture *f)
{
    make_counters(f, "t", 1);
    Session *session = awkward_session(f, SESSION_WRITER);
    assert_true(session_begin(session, TRANSACTION_PLAIN, nullptr));
    stream(f, session, "SELECT * FROM t");
    select_all(f, session, find_table(f, session, "t")->columns, "FROM t FOR UPDATE");
    g_autoptr(Rows) printed = session_query(session, nullptr, "SELECT DATE '2024-01-02'::text");
    assert_string_equal(rows_text(printed, 0, 0), "02.01.2024");
}

static void describes_queries(Fixture *f)
{
    sql(f, "CREATE TABLE t (a VARCHAR(255) COLLATE %s, b NUMERIC(12,2), c %s)",
        per_engine(f, "NOCASE", "\"C\"", "latin1_bin"), per_engine(f, "BIGINT", "timestamptz(3)", "TIMESTAMP(3) NULL"));
    for (SessionAccess access = SESSION_WRITER; access <= SESSION_READER; access++) {
        const char *query =
            arena_printf(f->arena, "SELECT a, b, c, c, COUNT(*) AS n FROM t WHERE a <> %s GROUP BY a, b, c",
                         bind_text(f->arena, "x"));
        const GPtrArray *columns = describe(f, open_session(f, access), query);
        const GPtrArray *real = find_table(f, open_session(f, access), "t")->columns;
        assert_string_equal(arena_join(f->arena, names_of(f, columns), ","), "a,b,c,c,n");
        for (guint i = 0; i < real->len; i++) {
            const Column *column = columns->pdata[i];
            const Column *expected = real->pdata[i];
            assert_string_equal(column->declaration, expected->declaration);
            assert_true(column->length == expected->length && column->scale == expected->scale);
        }
        assert_int_equal(((const Column *)columns->pdata[4])->family,
                         f->product == DB_SQLITE ? TYPE_ANY : TYPE_INTEGER);
    }
}

static void parses_only_types(Fixture *f)
{
    Session *session = open_session(f, SESSION_READER);
    const Column *money = transfer_parse_type(session, f->arena, "amount", "NUMERIC (12, 2)", nullptr);
    assert_true(money && money->family == TYPE_DECIMAL && money->precision == 12 && money->scale == 2);
    assert_string_equal(money->name, "amount");
    assert_int_equal(transfer_parse_type(session, f->arena, "c", "character varying(7)", nullptr)->length, 7);
    assert_int_equal(transfer_parse_type(session, f->arena, "c", "double precision", nullptr)->family, TYPE_FLOAT);
    static const char *const others[] = {"",         "numric",        "int not null", "int default 1",
                                         "int), (1", "int; SELECT 1", "int --"};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
        g_autoptr(Error) error = nullptr;
        assert_null(transfer_parse_type(session, f->arena, "c", others[i], &error));
        assert_int_equal(error->class, ERROR_REFUSED);
    }
}

static const char *digest_of(Fixture *f, Session *session, const char *values)
{
    Error *error = nullptr;
    sql(f, "DELETE FROM t");
    sql(f, "INSERT INTO t VALUES %s", values);
    const GPtrArray *columns = find_table(f, session, "t")->columns;
    char *digest = transfer_digest(session, names_of(f, columns), columns, "FROM t", &error);
    assert_ok(digest, &error);
    return arena_keep(f->arena, digest, g_free);
}

static void digests_tell_rows_apart(Fixture *f)
{
    static const char *const tables[] = {
        "(1, NULL)", "(1, '')",     "(1, 'a')",           "(1, 'A')",           "(1, 'a ')",          "(1, '23')",
        "(12, '3')", "(NULL, '1')", "(1, 'a'), (1, 'a')", "(1, 'b'), (2, 'a')", "(1, 'a'), (2, 'b')",
    };
    sql(f, "CREATE TABLE t (k BIGINT, v VARCHAR(9))");
    Session *session = open_session(f, SESSION_READER);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        assert_true(g_hash_table_add(seen, (void *)digest_of(f, session, tables[i])));
    assert_string_equal(digest_of(f, session, "(2, 'b'), (1, 'a')"), digest_of(f, session, "(1, 'a'), (2, 'b')"));
}

static void a_failed_insert_leaves_nothing(Fixture *f)
{
    make_counters(f, "t", 1);
    Session *session = open_session(f, SESSION_WRITER);
    g_autoptr(Error) error = nullptr;
    assert_false(transfer_insert(session, "t", find_table(f, session, "t")->columns,
                                 sql_rows(f, "SELECT 2, 0 UNION ALL SELECT 1, 0"), &error));
    assert_int_equal(error->class, ERROR_DATA);
    assert_sql(f, "1", "SELECT id FROM t");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EVERY_ENGINE(values_keep_their_identity),
        ON_SERVERS(values_cross_engines),
        ON_MARIADB(instants_survive_the_repeated_hour),
        ON_EVERY_ENGINE(streams_everyday_queries),
        ON_EVERY_ENGINE(streams_long_answers_in_order),
        ON_EVERY_ENGINE(a_late_error_fails_the_stream),
        ON_EVERY_ENGINE(streams_every_count_of_rows),
        ON_EVERY_ENGINE(carries_rows_of_mixed_sizes),
        ON_EVERY_ENGINE(carries_large_values),
        ON_POSTGRESQL(reading_leaves_settings_alone),
        ON_EVERY_ENGINE(describes_queries),
        ON_EVERY_ENGINE(parses_only_types),
        ON_EVERY_ENGINE(digests_tell_rows_apart),
        ON_EVERY_ENGINE(a_failed_insert_leaves_nothing),
    };
    return RUN_TESTS(tests);
}
