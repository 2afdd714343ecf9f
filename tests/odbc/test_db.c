#include <pthread.h>
#include <stdatomic.h>

#include "odbc/bind.h"
#include "odbc/standard.h"
#include "support/support.h"

static const Error *failure_on(Fixture *f, Db *db, const char *statement, ErrorClass class)
{
    Error *error = nullptr;
    if (db_exec(db, statement, nullptr, &error))
        fail_test("did not fail: %s", statement);
    arena_keep(f->arena, error, (GDestroyNotify)error_free);
    if (error->class != class)
        fail_test("%s\nhas class %d, not %d: %s %d %s", statement, error->class, class, error->sqlstate, error->native,
                  error->message);
    assert_true(error->message[0] != '[' && !strchr(error->message, '\n'));
    return error;
}

static const Error *failure(Fixture *f, const char *statement, ErrorClass class)
{
    return failure_on(f, f->db, statement, class);
}

static int64_t changed_by(Fixture *f, const char *statement)
{
    g_autoptr(Error) error = nullptr;
    int64_t changed = -2;
    assert_ok(db_exec(f->db, statement, &changed, &error), &error);
    return changed;
}

static const char *bound(Fixture *f, ValueKind kind, const char *text)
{
    const Value value = value_of(kind, text);
    return bind_value(f->arena, &value);
}

static void assert_same_value(const Value *actual, const Value *expected)
{
    assert_int_equal(actual->kind, expected->kind);
    assert_int_equal(actual->length, expected->length);
    assert_true(expected->data ? memcmp(actual->data, expected->data, expected->length + 1) == 0 : !actual->data);
}

static Value random_value(Fixture *f, GRand *random, ValueKind kind, size_t length)
{
    static const char *const pieces[] = {"'", "\\", "?", "{", ";", "--", "\r\n", "é", "😀", "\x01", "x"};
    GString *data = g_string_new(nullptr);
    while (data->len < length) {
        if (kind == VALUE_BYTES)
            g_string_append_c(data, (char)g_rand_int_range(random, 0, 256));
        else
            g_string_append(data, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
    }
    length = data->len;
    return (Value){kind, arena_keep(f->arena, g_string_free(data, false), g_free), length};
}

static void values_come_back_as_they_went(Fixture *f)
{
    static const size_t lengths[] = {0, 1, 1023, 1024, 1025, 2049, 100000};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < G_N_ELEMENTS(lengths); i++) {
        const Value values[] = {random_value(f, random, VALUE_TEXT, lengths[i]),
                                random_value(f, random, VALUE_BYTES, lengths[i]),
                                value_of(VALUE_INTEGER, i % 2 ? "-9223372036854775808" : "9007199254740993"),
                                value_of(VALUE_FLOAT, "-2.5"), value_of(VALUE_NULL, nullptr)};
        GPtrArray *tokens = arena_list(f->arena);
        for (size_t j = 0; j < G_N_ELEMENTS(values); j++)
            g_ptr_array_add(tokens, (char *)bind_value(f->arena, &values[j]));
        const Rows *rows = sql_rows(f, "SELECT %s", arena_join(f->arena, tokens, ", "));
        for (size_t j = 0; j < G_N_ELEMENTS(values); j++)
            assert_same_value(rows_value(rows, 0, j), &values[j]);
    }
    assert_sql(f, "1", "SELECT %s = %s + %s", bound(f, VALUE_FLOAT, "0.30000000000000004"),
               bound(f, VALUE_FLOAT, "0.1"), bound(f, VALUE_FLOAT, "0.2"));
}

static void decimals_are_added_exactly(Fixture *f)
{
    const Value sum = value_of(VALUE_DECIMAL, "12345678901234567891.10");
    assert_same_value(
        rows_value(sql_rows(f, "SELECT 1 + %s", bound(f, VALUE_DECIMAL, "12345678901234567890.10")), 0, 0), &sum);
}

static void refuses_values_that_would_be_garbled(Fixture *f)
{
    const Value with_nul = {VALUE_TEXT, "a\0b", 3};
    if (f->product == DB_POSTGRESQL) {
        failure(f, arena_printf(f->arena, "SELECT %s", bind_value(f->arena, &with_nul)), ERROR_DATA);
        failure(f, arena_printf(f->arena, "SELECT %s", bind_text(f->arena, "\xC3'")), ERROR_DATA);
    } else {
        assert_sql(f, "610062", "SELECT HEX(%s)", bind_value(f->arena, &with_nul));
        failure(f, arena_printf(f->arena, "SELECT %s", bound(f, VALUE_FLOAT, "NaN")), ERROR_DATA);
    }
    failure(f, arena_printf(f->arena, "SELECT %s", bound(f, VALUE_INTEGER, "9223372036854775808")), ERROR_DATA);
}

static void shows_bound_values_as_literals([[maybe_unused]] void **state)
{
    g_autoptr(Arena) arena = arena_new();
    const Value bytes = {VALUE_BYTES, "\0\xff", 2}, number = value_of(VALUE_INTEGER, "-1");
    assert_string_equal(bind_display(arena, arena_printf(arena, "%s, %s, %s, 1-%s, \"\x01\"", bind_text(arena, "it's"),
                                                         bind_text(arena, nullptr), bind_value(arena, &bytes),
                                                         bind_value(arena, &number))),
                        "'it''s', NULL, X'00FF', 1- -1, \"\x01\"");
}

static void counts_the_rows_that_matched(Fixture *f)
{
    make_counters(f, "t", 5);
    assert_int_equal(changed_by(f, "UPDATE t SET n = n WHERE id > 2"), 3);
    assert_int_equal(changed_by(f, "DELETE FROM t WHERE id > 9"), 0);
    assert_int_equal(
        changed_by(f, per_engine(f, "WITH k(i) AS (VALUES (1), (2)) UPDATE t SET n = 1 FROM k WHERE id = i",
                                 "UPDATE t SET n = 0 WHERE id = 0; SELECT 1; UPDATE t SET n = 1 WHERE id < 3",
                                 "SET STATEMENT max_statement_time = 9 FOR UPDATE t SET n = 1 WHERE id < 3")),
        2);
    assert_true(changed_by(f, "BEGIN") <= 0);
    assert_sql(f, "1", "DELETE FROM t WHERE id = 1 RETURNING n");
}

static void leaves_transactions_to_sql(Fixture *f)
{
    make_counters(f, "t", 1);
    sql(f, "BEGIN");
    sql(f, "UPDATE t SET n = 1");
    sql(f, "SAVEPOINT s");
    failure(f, "INSERT INTO t VALUES (1, 1)", ERROR_DATA);
    sql(f, "ROLLBACK TO SAVEPOINT s");
    assert_sql(f, "1", "SELECT n FROM t");
    sql(f, "ROLLBACK");
    assert_sql(f, "0", "SELECT n FROM t");
}

static void closing_rolls_back_and_unlocks(Fixture *f)
{
    make_counters(f, "t", 1);
    Db *other = db_connect(f->address, nullptr);
    sql_on(other, "BEGIN");
    sql_on(other, "UPDATE t SET n = 5");
    db_close(other);
    sql(f, "UPDATE t SET n = n + 1");
    assert_sql(f, "1", "SELECT n FROM t");
}

static void tells_bad_data_from_bad_statements(Fixture *f)
{
    sql(f, "CREATE TABLE t (id BIGINT PRIMARY KEY, n INTEGER NOT NULL CHECK (n >= 0), up BIGINT, "
           "FOREIGN KEY (up) REFERENCES t (id))");
    sql(f, "INSERT INTO t VALUES (1, 1, NULL)");
    static const char *const violations[] = {"(1, 1, 1)", "(2, NULL, 1)", "(2, -1, 1)", "(2, 1, 9)"};
    for (size_t i = 0; i < G_N_ELEMENTS(violations); i++)
        assert_memory_equal(
            failure(f, arena_printf(f->arena, "INSERT INTO t VALUES %s", violations[i]), ERROR_DATA)->sqlstate,
            f->product == DB_MYSQL && i == 2 ? "HY" : "23", 2);
    failure(f, "SELECT ABS(-9223372036854775807 - id) FROM t", ERROR_DATA);
    failure(f, per_engine(f, "SELECT json('{')", "SELECT json '{'", "UPDATE t SET n = 'x'"), ERROR_DATA);
    failure(f, "SELEC 1", ERROR_STATEMENT);
    failure(f, "SELECT 1 FROM nowhere", ERROR_STATEMENT);
    failure(f, "SELECT id FROM t a, t b", ERROR_STATEMENT);
    assert_string_equal(failure(f, "SELECT nope FROM t", ERROR_STATEMENT)->sqlstate,
                        per_engine(f, "42S22", "42703", "42S22"));
}

static void a_raised_error_is_data_in_its_own_words(Fixture *f)
{
    make_counters(f, "t", 1);
    if (f->product == DB_POSTGRESQL)
        sql(f, "CREATE FUNCTION no() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RAISE NOTICE 'first'; "
               "RAISE 'Too poor' USING ERRCODE = '42ABC', DETAIL = repeat('why ', 300) || '!', HINT = 'Pay.'; END$$");
    sql(f, "CREATE TRIGGER no BEFORE UPDATE ON t FOR EACH ROW %s",
        per_engine(f, "BEGIN SELECT RAISE(ABORT, 'Too poor'); END", "EXECUTE FUNCTION no()",
                   "BEGIN SET @a = 1; SIGNAL SQLSTATE '42ABC' SET MESSAGE_TEXT = 'Too poor'; END"));
    const Error *error = failure(f, "UPDATE t SET n = 1", ERROR_DATA);
    assert_string_equal(error->message, "Too poor");
    if (f->product == DB_POSTGRESQL) {
        assert_int_equal(strlen(error->detail), 1201);
        assert_string_equal(error->hint, "Pay.");
    }
}

static void a_lock_or_a_timeout_is_contention(Fixture *f)
{
    make_counters(f, "t", 1);
    Db *other = fixture_connect(f);
    sql(f, "BEGIN");
    sql(f, "UPDATE t SET n = 1");
    failure_on(f, other, f->product == DB_SQLITE ? "BEGIN IMMEDIATE" : "SELECT n FROM t FOR UPDATE NOWAIT",
               ERROR_CONTENTION);
    if (f->product != DB_SQLITE)
        failure_on(f, other,
                   per_engine(f, nullptr, "SET LOCAL statement_timeout = 10; UPDATE t SET n = 2",
                              "SET STATEMENT max_statement_time = 0.01 FOR UPDATE t SET n = 2"),
                   ERROR_CONTENTION);
}

static void a_lost_connection_never_commits(Fixture *f)
{
    sql(f, "BEGIN");
    failure(f, per_engine(f, nullptr, "SELECT pg_terminate_backend(pg_backend_pid())", "KILL CONNECTION_ID()"),
            f->product == DB_MYSQL ? ERROR_CONTENTION : ERROR_CONNECTION); /* MySQL calls it an interruption */
    for (int i = 0; i < 3; i++)
        failure(f, "COMMIT", ERROR_CONNECTION);
}

static void survives_the_postgresql_drivers_traps(Fixture *f)
{
    make_counters(f, "t", 1);
    assert_sql(f, "batchfix", "SELECT 1; SHOW application_name; SET LOCAL jit = off");
    failure(f, "SELECT 1; SELECT 1 / 0", ERROR_DATA);
    failure(f, "COPY t FROM STDIN", ERROR_STATEMENT);
    failure(f, "SET TRANSACTION READ ONLY; DELETE FROM t", ERROR_CONNECTION);
    assert_contains(failure(f, "SELECT jsonb '{}' ? 'a'", ERROR_STATEMENT)->hint, "jsonb_exists");
    sql(f, "CREATE PROCEDURE p() LANGUAGE plpgsql AS $$BEGIN COMMIT; END$$");
    assert_string_equal(failure(f, "BEGIN; CALL p()", ERROR_STATEMENT)->sqlstate, "2D000");
    sql(f, "ROLLBACK");
    sql(f, "BEGIN; SET LOCAL idle_in_transaction_session_timeout = 1");
    Db *idle = f->db;
    fixture_reconnect(f);
    WAIT_UNTIL(sql_int(f, "SELECT COUNT(*) FROM pg_stat_activity WHERE datname = current_database() "
                          "AND state = 'idle in transaction'") == 0);
    failure_on(f, idle, "COMMIT", ERROR_CONNECTION);
}

static void a_locked_catalog_is_not_an_empty_one(Fixture *f)
{
    make_counters(f, "t", 1);
    Db *other = fixture_connect(f);
    sql(f, "BEGIN EXCLUSIVE");
    g_autoptr(Error) error = nullptr;
    assert_null(db_ask(other, ASK_TABLES, nullptr, nullptr, nullptr, &error));
    assert_int_equal(error->class, ERROR_CONTENTION);
    sql(f, "COMMIT");
    g_autoptr(Rows) tables = db_ask(other, ASK_TABLES, nullptr, nullptr, nullptr, &error);
    assert_int_equal(rows_count(tables), 1);
    sql(f, "DROP TABLE t"); /* no lock is left */
}

static void survives_the_mariadb_drivers_traps(Fixture *f)
{
    sql(f, "CREATE TABLE t (e ENUM('a'))");
    assert_int_equal(
        failure(f, arena_printf(f->arena, "INSERT INTO t VALUES (%s)", bind_text(f->arena, "b")), ERROR_DATA)->native,
        1265);
    sql(f, "CREATE OR REPLACE PROCEDURE p() BEGIN SELECT 1; INSERT INTO t VALUES ('b'); END");
    failure(f, "CALL p()", ERROR_DATA);
    failure(f, "SELECT 1; SELECT 2", ERROR_STATEMENT);
    assert_sql(f, "1", "SET STATEMENT max_statement_time = 9 FOR SELECT 1");
    assert_sql(f, "x", "BEGIN NOT ATOMIC DO 1; SELECT %s; END", bind_text(f->arena, "x"));
    sql(f, "EXECUTE IMMEDIATE 'XA START ''%s'''", f->database);
    assert_int_equal(failure(f, "COMMIT", ERROR_STATEMENT)->native, 1399);
}

static void survives_the_sqlite_drivers_traps(Fixture *f)
{
    sql(f, "CREATE TABLE t (`it's?` DECIMAL(9, 2), [a;\"{b}] INTEGER)");
    sql(f, "INSERT INTO t VALUES (1.5, 'x')");
    const Rows *rows = sql_rows(f, "SELECT `it's?`, [a;\"{b}], %s AS `a.b` FROM t", bind_text(f->arena, "1"));
    assert_int_equal(rows_value(rows, 0, 0)->kind, VALUE_FLOAT);
    assert_int_equal(rows_value(rows, 0, 1)->kind, VALUE_TEXT);
    assert_int_equal(rows_value(rows, 0, 2)->kind, VALUE_TEXT);
    assert_string_equal(rows_name(rows, 2), "a.b");
    fixture_reconnect(f);
    assert_sql(f, "2", "PRAGMA synchronous");
    sql(f, "PRAGMA max_page_count = 3");
    failure(f, "INSERT INTO t VALUES (1, zeroblob(100000))", ERROR_FATAL);
}

static void runs_a_statement_for_each_row(Fixture *f)
{
    for (int i = 0; i < 2; i++)
        sql(f, "CREATE TABLE t%d (id BIGINT PRIMARY KEY, s TEXT, b %s)", i, per_engine(f, "BLOB", "bytea", "BLOB"));
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_autoptr(Rows) rows = rows_new();
    g_autoptr(Error) error = nullptr;
    for (int i = 0; i < 3; i++)
        rows_add_column(rows, "");
    sql(f, "BEGIN");
    for (int i = 0; i < 1200; i++) {
        const Value row[] = {value_of(i % 500 == 7 ? VALUE_TEXT : VALUE_INTEGER, arena_printf(f->arena, "%d", i)),
                             i % 5 ? random_value(f, random, VALUE_TEXT, i == 99 ? 20000 : i % 9) : (Value){},
                             i % 7 ? random_value(f, random, VALUE_BYTES, i % 4) : (Value){}};
        for (size_t j = 0; j < G_N_ELEMENTS(row); j++)
            rows_add_value(rows, row[j]);
        sql(f, "INSERT INTO t1 VALUES (%d, %s, %s)", i, bind_value(f->arena, &row[1]), bind_value(f->arena, &row[2]));
    }
    assert_ok(db_exec_each(f->db, "INSERT INTO t0 VALUES (?, ?, ?)", rows, &error), &error);
    assert_same_rows(f, "t0", "t1");
    assert_false(db_exec_each(f->db, "INSERT INTO t0 VALUES (?, ?, ?)", rows, &error));
    assert_int_equal(error->class, ERROR_DATA);
}

static void an_error_in_an_array_is_never_lost(Fixture *f)
{
    static const char *const statements[] = {"INSERT INTO t VALUES (?)", "UPDATE u SET e = ?"};
    sql(f, "CREATE TABLE t (e %s)", per_engine(f, "TEXT CHECK (e = 'a')", "TEXT CHECK (e = 'a')", "ENUM('a')"));
    sql(f, "CREATE TABLE u (e %s)", per_engine(f, "TEXT CHECK (e = 'a')", "TEXT CHECK (e = 'a')", "ENUM('a')"));
    sql(f, "INSERT INTO u VALUES ('a')");
    g_autoptr(Rows) rows = rows_new();
    rows_add_column(rows, "");
    for (int i = 0; i < 2000; i++)
        rows_add_value(rows, value_of(VALUE_TEXT, i == 1003 ? "b" : "a"));
    for (size_t i = 0; i < G_N_ELEMENTS(statements); i++) {
        g_autoptr(Error) error = nullptr;
        sql(f, "BEGIN");
        assert_false(db_exec_each(f->db, statements[i], rows, &error));
        assert_int_equal(error->class, ERROR_DATA);
        sql(f, "COMMIT");
    }
    assert_true(sql_int(f, "SELECT COUNT(*) FROM t") <= 1003);
}

static void a_call_is_one_request(Fixture *f)
{
    make_counters(f, "t", 3);
    Proxy *proxy = proxy_start(f);
    f->db = fixture_connect_to(f, g_environ_getenv(f->environment, "BATCHFIX_DB"));
    const int64_t before = proxy_requests(proxy);
    sql(f, "BEGIN");
    assert_int_equal(changed_by(f, arena_printf(f->arena, "UPDATE t SET n = %s", bound(f, VALUE_INTEGER, "4"))), 3);
    assert_sql(f, "1|4", "SELECT id, n FROM t WHERE id = 1");
    sql(f, "COMMIT");
    assert_int_equal(proxy_requests(proxy) - before, 4);
}

typedef struct {
    Db *db;
    atomic_bool done;
} Canceller;

static void *keep_cancelling(void *pointer)
{
    Canceller *canceller = pointer;
    for (; !canceller->done; g_usleep(20000))
        db_cancel(canceller->db);
    return nullptr;
}

static void another_thread_can_cancel(Fixture *f)
{
    make_counters(f, "t", 1);
    sql(f, "BEGIN");
    sql(f, "UPDATE t SET n = 1");
    Canceller canceller = {fixture_connect(f), false};
    g_autoptr(Error) error = nullptr;
    pthread_t thread;
    pthread_create(&thread, nullptr, keep_cancelling, &canceller);
    const bool succeeded = db_exec(canceller.db, "UPDATE t SET n = 2", nullptr, &error);
    canceller.done = true;
    pthread_join(thread, nullptr);
    assert_true(!succeeded && error->class == ERROR_STOPPED);
    db_cancel(canceller.db);
    sql_on(canceller.db, "SELECT n FROM t");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shows_bound_values_as_literals),
        ON_EVERY_ENGINE(values_come_back_as_they_went),
        ON_SERVERS(decimals_are_added_exactly),
        ON_EVERY_ENGINE(refuses_values_that_would_be_garbled),
        ON_SQLITE(counts_the_rows_that_matched),
        ON_POSTGRESQL(counts_the_rows_that_matched),
        ON_MARIADB_ONLY(counts_the_rows_that_matched),
        ON_EVERY_ENGINE(leaves_transactions_to_sql),
        ON_EVERY_ENGINE(closing_rolls_back_and_unlocks),
        ON_EVERY_ENGINE(tells_bad_data_from_bad_statements),
        ON_EVERY_ENGINE(a_raised_error_is_data_in_its_own_words),
        ON_SQLITE(a_lock_or_a_timeout_is_contention),
        ON_POSTGRESQL(a_lock_or_a_timeout_is_contention),
        ON_MARIADB_ONLY(a_lock_or_a_timeout_is_contention),
        ON_SERVERS(a_lost_connection_never_commits),
        ON_POSTGRESQL(survives_the_postgresql_drivers_traps),
        ON_MARIADB_ONLY(survives_the_mariadb_drivers_traps),
        ON_SQLITE(survives_the_sqlite_drivers_traps),
        ON_EVERY_ENGINE(runs_a_statement_for_each_row),
        ON_EVERY_ENGINE(an_error_in_an_array_is_never_lost),
        ON_POSTGRESQL(a_call_is_one_request),
        ON_MARIADB_ONLY(a_call_is_one_request),
        ON_SERVERS(another_thread_can_cancel),
        ON_SQLITE(a_locked_catalog_is_not_an_empty_one),
    };
    return RUN_TESTS(tests);
}
