/* Values survive files: public samples, every type, and the way from one engine to another. */
#include "base/text.h"
#include "support/database.h"
#include "support/support.h"

static const char *word(Fixture *f, const char *text)
{
    return text_shell_word(f->arena, text);
}

static const char *export_table(Fixture *f, const char *table, const char *options)
{
    return program_out(batchfix(f, 0, "export --query 'SELECT * FROM %s ORDER BY 1, 2' %s", table, options));
}

static void assert_comes_back(Fixture *f, const char *table)
{
    const char *before = table_contents(f, table);
    export_table(f, table, "-o out.csv");
    sql(f, "DELETE FROM %s", table);
    batchfix(f, 0, "import out.csv --table %s --name back --yes", table);
    assert_contents(f, table, before);
    batchfix(f, 0, "backout back --yes");
    assert_contents(f, table, "");
}

static void text_keeps_every_character(Fixture *f)
{
    static const char file[] =
        "id,body\n1,\xF0\x9F\x99\x82\n2,a\tb\n3,\"a\r\nb\"\n4,\"a\"\"b\"\n5,a\\\n6,\n7,\"\"\n8,\\N\n";
    sql(f, "CREATE TABLE note (id INTEGER PRIMARY KEY, body VARCHAR(9))");
    fixture_setenv(f, "LC_ALL", "C");
    write_file(f, "in.csv", "%s", file);
    batchfix(f, 0, "import in.csv --table note --yes");
    assert_sql(f, "\xF0\x9F\x99\x82\na\tb\na\r\nb\na\"b\na\\\nNULL\n\n\\N", "SELECT body FROM note ORDER BY id");
    assert_comes_back(f, "note");
}

static void every_type_is_exact(Fixture *f)
{
    sql(f, "CREATE TABLE mixed (id BIGINT PRIMARY KEY, twice BIGINT GENERATED ALWAYS AS (id %% 7) STORED, %s)",
        per_engine(f, "r REAL, b BLOB, t TEXT, n NUMERIC, d DATE, m DATETIME",
                   "r real, dd float8, b bytea, n numeric, d date, m timestamp, z timetz, i interval, j json, "
                   "a text[], u uuid, v bit(3), y boolean, c char(4)",
                   "r FLOAT, dd DOUBLE, b BLOB, n DECIMAL(65, 30), d DATE, m DATETIME(6), z TIME(6), j JSON, "
                   "u BIGINT UNSIGNED, v BIT(3), e ENUM('a', 'b,c'), s SET('x', 'y'), y YEAR"));
    sql(f, "INSERT INTO mixed %s",
        per_engine(f,
                   "VALUES (9007199254740993, 0.1 + 0.2, x'00ff', '007', 1.5, '2026-03-04', '2026-03-04 05:06:07.5'), "
                   "(-1, 1e-300, x'', '', 12, NULL, NULL)",
                   "VALUES (9007199254740993, DEFAULT, 1.2345678, 0.1::float8 + 0.2, '\\x00ff', "
                   "1234567890123456789012345.1000, '0044-03-15 BC', 'infinity', '05:06:07.5+05:30', "
                   "'1 mon -2 days 03:00', '{\"a\":  [1,2]}', '{\"a,b\",NULL}', "
                   "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '010', true, 'a'), (-1, DEFAULT, 'NaN', '-Infinity', '', "
                   "1.234, NULL, '2026-03-04 05:06:07.000001', NULL, NULL, 'null', '{}', NULL, NULL, false, '')",
                   "VALUES (9007199254740993, DEFAULT, 1.2345678, 1e-1 + 2e-1, x'00ff', 1234567890123456789012345.1, "
                   "'1000-01-01', '2026-03-04 05:06:07.000001', '-838:59:58.5', '{\"a\":  [1,2]}', "
                   "18446744073709551615, b'010', 'b,c', 'x,y', 2026), "
                   "(-1, DEFAULT, -0.5, 1e-300, '', 1.234, NULL, NULL, NULL, 'null', 0, NULL, 'a', '', NULL)"));
    sql(f, "INSERT INTO mixed (id) VALUES (0)");
    assert_comes_back(f, "mixed");
}

/* Both passes of the hour that Berlin repeats, with the server's sessions and the client in other zones. */
static void instants_do_not_shift(Fixture *f)
{
    const bool is_postgresql = f->product == DB_POSTGRESQL;
    sql(f, "CREATE TABLE moment (id INTEGER PRIMARY KEY, at %s)", is_postgresql ? "timestamptz" : "TIMESTAMP(6) NULL");
    fixture_setenv(f, "TZ", "America/Los_Angeles");
    fixture_setenv(f, "PGTZ", "Europe/Berlin");
    write_file(f, "in.csv", "id,at\n1,2026-10-25 02:30:00.000001+02:00\n2,2026-10-25 02:30:00.000001+01:00\n");
    write_plan(f, "table = 'moment', from = { file = 'in.csv' }, insert = true, session = \"%s\"",
               is_postgresql ? "SET TimeZone = 'Europe/Berlin'" : "SET time_zone = '+05:30'");
    run_plan(f, 0);
    assert_sql(f, "1792888200.000001\n1792891800.000001", "SELECT %s FROM moment ORDER BY id",
               is_postgresql ? "extract(epoch FROM at)" : "UNIX_TIMESTAMP(at)");
    assert_comes_back(f, "moment");
}

static void check_spectrum_file(Fixture *f, const char *name)
{
    const char *path = data_path(f->arena, arena_printf(f->arena, "csv-spectrum/json/%s.json", name)),
               *column = nullptr;
    json_t *records = json_load_file(path, 0, nullptr), *value = nullptr;
    GPtrArray *columns = arena_list(f->arena), *lines = arena_list(f->arena);
    json_object_foreach(json_array_get(records, 0), column, value) arena_add(f->arena, columns, "`%s`", column);
    for (size_t i = 0; i < json_array_size(records); i++) {
        GPtrArray *cells = arena_list(f->arena);
        json_object_foreach(json_array_get(records, i), column, value)
            arena_add(f->arena, cells, "%s", json_string_value(value));
        g_ptr_array_add(lines, arena_join(f->arena, cells, "|"));
    }
    json_decref(records);
    sql(f, "CREATE TABLE t_%s (%s TEXT)", name, arena_join(f->arena, columns, " TEXT, "));
    batchfix(f, 0, "import %s --table t_%s --yes",
             word(f, data_path(f->arena, arena_printf(f->arena, "csv-spectrum/csvs/%s.csv", name))), name);
    assert_sql(f, arena_join(f->arena, lines, "\n"), "SELECT * FROM t_%s ORDER BY rowid", name);
}

static void csv_spectrum(Fixture *f)
{
    static const char *const names[] = {"comma_in_quotes",
                                        "empty",
                                        "empty_crlf",
                                        "escaped_quotes",
                                        "json",
                                        "newlines",
                                        "newlines_crlf",
                                        "quotes_and_newlines",
                                        "simple",
                                        "simple_crlf",
                                        "utf8"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        check_spectrum_file(f, names[i]);
}

static void census(Fixture *f)
{
    const char *expected = data_path(f->arena, "census/determination.csv"), *text = read_file(f, expected);
    g_autoptr(GString) columns = g_string_new_len(text, (gssize)strcspn(text, "\r\n"));
    g_string_replace(columns, ",", " TEXT, ", 0);
    sql(f, "CREATE TABLE fixed (%s TEXT)", columns->str);
    sql(f, "CREATE TABLE twin (%s TEXT)", columns->str);
    batchfix(f, 0, "import %s --table twin --yes", word(f, expected));
    batchfix(f, 0, "import %s --layout %s --table fixed --yes", word(f, data_path(f->arena, "census/VROUTFSJ.TXt")),
             word(f, data_path(f->arena, "census/determination_schema.csv")));
    assert_int_equal(1555, sql_int(f, "SELECT count(*) FROM fixed"));
    assert_sql(f, "0000|281421905", "SELECT aianhh, pop FROM fixed WHERE name1 = 'U.S.'");
    assert_same_rows(f, "fixed", "twin");
}

static void the_aircraft_feed_goes_on_top_of_yesterdays(Fixture *f)
{
    run_sql_file(f, source_path(f->arena, "scripts/samples/aircraft.sql"));
    const char *before = table_contents(f, "aircraft");
    batchfix(f, 0, "run %s --yes", word(f, source_path(f->arena, "plans/aircraft_register.lua")));
    assert_status(f, "aircraft_register", "completed=3 skipped=1 post=passed");
    assert_sql(f,
               "100|EXAMPLE FLYING CLUB|1 RUNWAY RD|00501|1998|2026-03-04|NULL\n"
               "101AB|\"SAMPLE\" AIR CHARTER|HANGAR 4 \"EAST|00544|NULL|2026-03-03|NULL\n"
               "102CD|CORRECTED BY HAND|NULL|NULL|NULL|2026-02-01|NULL\n"
               "103EF|TEST GLIDER SCHOOL|3 RIDGE WAY|00602|2024|2026-03-04|12\" PROP WORKS\n"
               "99ZZ|NOT IN THE FEED|NULL|NULL|NULL|2020-01-01|NULL",
               "SELECT n_number, name, street, zip_code, year_mfr, last_action_date, kit_mfr FROM aircraft ORDER BY 1");
    batchfix(f, 0, "backout aircraft_register --yes");
    assert_contents(f, "aircraft", before);
}

/* Parents first. PostgreSQL's dump spells names in another way. */
static const char *const chinook[][2] = {
    {"Artist", "artist"},
    {"Album", "album"},
    {"Genre", "genre"},
    {"MediaType", "media_type"},
    {"Track", "track"},
    {"Employee", "employee"},
    {"Customer", "customer"},
    {"Invoice", "invoice"},
    {"InvoiceLine", "invoice_line"},
    {"Playlist", "playlist"},
    {"PlaylistTrack", "playlist_track"},
};

static void load_chinook(Fixture *f, bool with_rows)
{
    const char *name = arena_printf(f->arena, "chinook/Chinook_%s.sql", per_engine(f, "Sqlite", "PostgreSql", "MySql"));
    const char *tables = strstr(read_file(f, data_path(f->arena, name)), "CREATE TABLE");
    const int length = with_rows ? (int)strlen(tables) : (int)(strstr(tables, "INSERT INTO") - tables);
    run_sql_file(f, write_file(f, "chinook.sql", "BEGIN;\n%.*s\nCOMMIT;\n", length, tables));
}

/* A database of another engine, in the same folder. */
static Fixture *open_other(Fixture *f, DbProduct product)
{
    Fixture *other = arena_struct(f->arena, Fixture);
    *other = *f;
    other->product = product;
    if (product == DB_SQLITE) {
        other->database = write_bytes(f, "other.db", "", 0);
        other->url = arena_printf(f->arena, "sqlite:%s", other->database);
        other->db = fixture_connect_to(f, other->url);
        return other;
    }
    if (!test_server_url(product))
        skip_test("no server for %s", test_engine_name(product));
    other->database = arena_printf(f->arena, "other_%08x", g_random_int());
    sql_on(fixture_connect_to(f, test_server_url(product)), "CREATE DATABASE %s", other->database);
    test_database_use(other, test_server_url(product));
    return other;
}

/* Without the header, which the engines spell differently, and without zeroes after a price, which SQLite drops. */
static const char *records_of(Fixture *f, const char *file)
{
    g_autoptr(GRegex) zeroes = g_regex_new("(?<=\\.[0-9])0(?=,|$)", G_REGEX_MULTILINE, 0, nullptr);
    return arena_keep(f->arena, g_regex_replace_literal(zeroes, strchr(file, '\n'), -1, 0, "", 0, nullptr), g_free);
}

static void copy_table(Fixture *from, Fixture *to, size_t i, const char *name)
{
    const char *source = chinook[i][from->product == DB_POSTGRESQL], *target = chinook[i][to->product == DB_POSTGRESQL];
    const char *file = export_table(from, source, arena_printf(from->arena, "--db %s", word(from, from->url)));
    write_file(to, "table.csv", "%s", file);
    batchfix(to, 0, "import table.csv --table %s --db %s --name %s_%s --yes", target, word(to, to->url), name, target);
    assert_lines_at(target, records_of(from, file),
                    records_of(to, export_table(to, target, arena_printf(to->arena, "--db %s", word(to, to->url)))));
}

/* There and back, to the next engine in a ring. */
static void chinook_goes_to_another_engine_and_back(Fixture *f)
{
    load_chinook(f, true);
    Fixture *other = open_other(f, f->product == DB_SQLITE       ? DB_POSTGRESQL
                                   : f->product == DB_POSTGRESQL ? DB_MARIADB
                                                                 : DB_SQLITE);
    load_chinook(other, false);
    const char *before[G_N_ELEMENTS(chinook)];
    for (size_t i = 0; i < G_N_ELEMENTS(chinook); i++)
        copy_table(f, other, i, "there");
    for (size_t i = G_N_ELEMENTS(chinook); i-- > 0;) {
        const char *table = chinook[i][f->product == DB_POSTGRESQL];
        before[i] = table_contents(f, table);
        sql(f, "DELETE FROM %s%s", table, is_mariadb_or_mysql(f) && i == 5 ? " ORDER BY EmployeeId DESC" : "");
    }
    for (size_t i = 0; i < G_N_ELEMENTS(chinook); i++) {
        copy_table(other, f, i, "back");
        assert_contents(f, chinook[i][f->product == DB_POSTGRESQL], before[i]);
    }
    if (other->product != DB_SQLITE)
        sql_on(fixture_connect_to(f, test_server_url(other->product)), "DROP DATABASE %s%s", other->database,
               other->product == DB_POSTGRESQL ? " WITH (FORCE)" : "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EVERY_ENGINE(text_keeps_every_character),
        ON_EVERY_ENGINE(every_type_is_exact),
        ON_SERVERS(instants_do_not_shift),
        ON_SQLITE(csv_spectrum),
        ON_EVERY_ENGINE(census),
        ON_EVERY_ENGINE(the_aircraft_feed_goes_on_top_of_yesterdays),
        ON_SQLITE(chinook_goes_to_another_engine_and_back),
        ON_POSTGRESQL(chinook_goes_to_another_engine_and_back),
        ON_MARIADB_ONLY(chinook_goes_to_another_engine_and_back),
    };
    return RUN_TESTS(tests);
}
