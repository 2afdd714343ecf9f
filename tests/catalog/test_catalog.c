#include "support/sessions.h"
#include "support/support.h"

static const Table *table_named(Fixture *f, const char *written)
{
    return find_table(f, open_session(f, SESSION_READER), written);
}

/* Runs statements that are written with double quotes around names. */
static void create(Fixture *f, const char *statements)
{
    g_auto(GStrv) each = g_strsplit(statements, ";\n", -1);
    for (char **statement = each; *statement; statement++)
        sql(f, "%s", is_mariadb_or_mysql(f) ? g_strdelimit(*statement, "\"", '`') : *statement);
}

static const char *sorted(Fixture *f, GPtrArray *lines)
{
    for (guint i = 1; i < lines->len; i++) {
        for (guint j = i; j > 0 && strcmp(lines->pdata[j - 1], lines->pdata[j]) > 0; j--)
            g_ptr_array_insert(lines, (int)j - 1, g_ptr_array_steal_index(lines, j));
    }
    return arena_join(f->arena, lines, "; ");
}

static const char *names_of(Fixture *f, const GPtrArray *columns)
{
    GPtrArray *names = arena_list(f->arena);
    FOR_EACH (const Column, column, columns)
        arena_add(f->arena, names, "%s", column->name);
    return arena_join(f->arena, names, ",");
}

static const char *columns_of(Fixture *f, const Table *table)
{
    GPtrArray *lines = arena_list(f->arena);
    FOR_EACH (const Column, c, table->columns)
        arena_add(f->arena, lines, "%s %s%s%s%s%s%s", c->name, c->declaration, c->nullable ? "" : " required",
                  c->has_default ? " default" : "", c->generated ? " generated" : "", c->identity ? " identity" : "",
                  c->auto_updated ? " updated" : "");
    return arena_join(f->arena, lines, "\n");
}

static const char *indexes_of(Fixture *f, const Table *table)
{
    GPtrArray *lines = arena_list(f->arena);
    FOR_EACH (const Index, index, table->indexes)
        arena_add(f->arena, lines, "(%s)%s%s", names_of(f, index->columns), index->unique ? " unique" : "",
                  index->primary ? " primary" : "");
    return sorted(f, lines);
}

static const char *keys_of(Fixture *f, const GPtrArray *keys)
{
    static const char *const actions[] = {"restrict", "cascade", "null", "default"};
    GPtrArray *lines = arena_list(f->arena);
    FOR_EACH (const ForeignKey, key, keys)
        arena_add(f->arena, lines, "%s(%s) %s(%s) %s %s", key->child_table,
                  arena_join(f->arena, key->child_columns, ","), key->parent_table,
                  arena_join(f->arena, key->parent_columns, ","), actions[key->on_delete], actions[key->on_update]);
    return sorted(f, lines);
}

static const char *triggers_of(Fixture *f, const Table *table)
{
    GPtrArray *lines = arena_list(f->arena);
    FOR_EACH (const Trigger, trigger, table->triggers)
        arena_add(f->arena, lines, "%s %s%s%s", trigger->name, trigger->events & TRIGGER_INSERT ? "I" : "",
                  trigger->events & TRIGGER_UPDATE ? "U" : "", trigger->events & TRIGGER_DELETE ? "D" : "");
    return sorted(f, lines);
}

static void finds_tables_as_plans_write_them(Fixture *f)
{
    create(f, "CREATE TABLE account (id INT);\nCREATE TABLE \"Odd 'na.me?\" (\"a b\" INT, \"c.d\" INT);\n"
              "CREATE VIEW seen AS SELECT id FROM account");
    Session *session = open_session(f, SESSION_READER);
    const char *schema = catalog_current_schema(session, f->arena, nullptr);
    assert_string_equal(schema, per_engine(f, "main", "public", f->database));
    assert_string_equal(find_table(f, session, "account")->schema, schema);
    assert_string_equal(find_table(f, session, arena_printf(f->arena, "%s.account", schema))->name, "account");
    assert_string_equal(names_of(f, find_table(f, session, "Odd 'na.me?")->columns), "a b,c.d");
    const Table *odd = find_table(f, session, arena_printf(f->arena, "`%s`.\"Odd 'na.me?\"", schema));
    assert_sql(f, "0", "SELECT COUNT(%s.%s) FROM %s", odd->alias, session_quote(session, f->arena, "c.d"), odd->sql);
    assert_true(find_table(f, session, "seen")->is_view);
    assert_false(odd->is_view || odd->engine || odd->has_heirs || odd->triggers_hidden || odd->children_hidden);
    if (!is_mariadb_or_mysql(f))
        assert_string_equal(find_table(f, session, arena_printf(f->arena, "%s.ACCOUNT", schema))->name, "account");
    assert_string_equal(arena_join(f->arena, catalog_list(session, f->arena, schema, "ac", nullptr), ","), "account");
}

static void refuses_unknown_names_with_the_nearest(Fixture *f)
{
    create(f, "CREATE TABLE account (balance INT)");
    Session *session = open_session(f, SESSION_READER);
    static const char *const unknown[] = {"acount", "nowhere.account", "", "\"account", "a.b.c", "accoun_", "."};
    for (size_t i = 0; i < G_N_ELEMENTS(unknown); i++) {
        g_autoptr(Error) error = nullptr;
        assert_null(catalog_find(session, f->arena, unknown[i], &error));
        assert_int_equal(error->class, ERROR_REFUSED);
        if (i == 0)
            assert_string_equal(error->hint, "Did you mean \"account\"?");
    }
    g_autoptr(Error) error = nullptr;
    const Table *table = find_table(f, session, "account");
    assert_ptr_equal(catalog_column(table, "BALANCE", nullptr), table->columns->pdata[0]);
    assert_null(catalog_column(table, "balanse", &error));
    assert_string_equal(error->hint, "Did you mean \"balance\"?");
}

static void prefers_the_exact_name(Fixture *f)
{
    create(f, "CREATE TABLE \"Item\" (\"Ab\" INT, \"aB\" INT);\nCREATE TABLE item (id INT)");
    const Table *table = table_named(f, "Item");
    assert_string_equal(catalog_match_column(table->columns, "aB")->name, "aB");
    assert_null(catalog_match_column(table->columns, "ab"));
    assert_string_equal(table_named(f, "ITEM")->name, "item");
}

static void reads_postgresql_columns(Fixture *f)
{
    create(f, "CREATE TYPE mood AS ENUM ('ok', 'it''s \\ bad');\n"
              "CREATE DOMAIN code AS varchar(5) COLLATE \"C\" NOT NULL;\nCREATE DOMAIN subcode AS code DEFAULT 'x';\n"
              "CREATE TABLE t (a int GENERATED ALWAYS AS IDENTITY, gone int, b bigserial, c subcode, d mood, e mood[],"
              " f numeric(12,2) DEFAULT 1, g int GENERATED ALWAYS AS (a + 1) STORED, h timestamptz(3), i char(2)[]);\n"
              "ALTER TABLE t DROP gone");
    const Table *table = table_named(f, "t");
    assert_string_equal(columns_of(f, table), "a integer required identity\n"
                                              "b bigint required default identity\n"
                                              "c character varying(5) COLLATE pg_catalog.\"C\" required default\n"
                                              "d public.mood\n"
                                              "e public.mood[]\n"
                                              "f numeric(12,2) default\n"
                                              "g integer generated\n"
                                              "h timestamp(3) with time zone\n"
                                              "i character(2)[]");
    assert_int_equal(catalog_column(table, "c", nullptr)->length, 5);
    assert_string_equal(arena_join(f->arena, catalog_column(table, "d", nullptr)->labels, "|"), "ok|it's \\ bad");
}

static void reads_mariadb_columns(Fixture *f)
{
    create(
        f,
        "CREATE TABLE t (a bigint unsigned AUTO_INCREMENT PRIMARY KEY, b varchar(5) COLLATE latin1_bin NOT NULL,"
        " c enum('ok', 'it''s \\\\ (1)') COLLATE utf8mb4_bin, d timestamp(3) NOT NULL DEFAULT NOW(3) ON UPDATE NOW(3),"
        " e date AS (DATE '2020-01-01') VIRTUAL, f decimal(12,2) INVISIBLE, g blob COMPRESSED) ENGINE = MyISAM");
    const Table *table = table_named(f, "t");
    assert_string_equal(columns_of(f, table),
                        "a bigint(20) unsigned required identity\n"
                        "b varchar(5) CHARACTER SET latin1 COLLATE latin1_bin required\n"
                        "c enum('ok','it''s \\\\ (1)') CHARACTER SET utf8mb4 COLLATE utf8mb4_bin\n"
                        "d timestamp(3) NULL required default updated\n"
                        "e date generated\n"
                        "f decimal(12,2)\n"
                        "g blob");
    assert_string_equal(arena_join(f->arena, catalog_column(table, "c", nullptr)->labels, "|"), "ok|it's \\ (1)");
    assert_string_equal(table->engine, "MyISAM");
}

static void reads_sqlite_columns(Fixture *f)
{
    create(f,
           "CREATE TABLE t (a INTEGER PRIMARY KEY, b VARCHAR(5) COLLATE NOCASE NOT NULL, c, d TEXT DEFAULT 'COLLATE',"
           " e NUMERIC(12, 2) AS (a + 1), f TEXT, g \"not null\", h COLLATE RTRIM, UNIQUE (f COLLATE NOCASE));\n"
           "CREATE TABLE s (a INTEGER, b ANY, PRIMARY KEY (a)) STRICT, WITHOUT ROWID");
    assert_string_equal(columns_of(f, table_named(f, "t")), "a INTEGER required identity\n"
                                                            "b VARCHAR(5) COLLATE NOCASE required\n"
                                                            "c \n"
                                                            "d TEXT default\n"
                                                            "e NUMERIC(12, 2) generated\n"
                                                            "f TEXT COLLATE NOCASE\n"
                                                            "g \"not null\"\n"
                                                            "h COLLATE RTRIM");
    assert_string_equal(indexes_of(f, table_named(f, "t")), "(a) unique primary; (f) unique");
    assert_string_equal(columns_of(f, table_named(f, "s")), "a INTEGER required\nb ");
    assert_string_equal(indexes_of(f, table_named(f, "s")), "(a) unique primary");
}

static void trusts_only_whole_unique_indexes(Fixture *f)
{
    create(f, "CREATE TABLE t (a INT, b INT NOT NULL, c VARCHAR(9) NOT NULL, d INT, UNIQUE (a), UNIQUE (c, b));\n"
              "CREATE INDEX plain ON t (d, a)");
    create(f, is_mariadb_or_mysql(f) ? "CREATE UNIQUE INDEX part ON t (b, c(2), d)"
                                     : "CREATE UNIQUE INDEX part ON t (b, lower(c), d);\n"
                                       "CREATE UNIQUE INDEX few ON t (c) WHERE d > 0");
    const Table *table = table_named(f, "t");
    assert_string_equal(indexes_of(f, table), is_mariadb_or_mysql(f) ? "(a) unique; (b); (c,b) unique; (d,a)"
                                                                     : "(a) unique; (b); (c); (c,b) unique; (d,a)");
    assert_string_equal(names_of(f, catalog_identity(table)), "c,b");
    GPtrArray *columns = arena_list(f->arena);
    g_ptr_array_add(columns, table->columns->pdata[1]);
    g_ptr_array_add(columns, table->columns->pdata[3]);
    assert_false(catalog_is_unique(table, columns));
    g_ptr_array_add(columns, table->columns->pdata[2]);
    assert_true(catalog_is_unique(table, columns));
}

static void distrusts_an_index_that_is_finer_than_its_column(Fixture *f)
{
    create(f, f->product == DB_SQLITE ? "CREATE TABLE t (k TEXT COLLATE NOCASE NOT NULL, UNIQUE (k COLLATE BINARY))"
                                      : "CREATE COLLATION blind (provider = icu, locale = 'und-u-ks-level2',"
                                        " deterministic = false);\nCREATE TABLE t (k text COLLATE blind NOT NULL);\n"
                                        "CREATE UNIQUE INDEX ON t (k COLLATE \"C\")");
    assert_null(catalog_identity(table_named(f, "t")));
}

static void reads_foreign_keys_both_ways(Fixture *f)
{
    create(f, "CREATE TABLE \"p é.\" (a INT, b INT, PRIMARY KEY (b, a));\n"
              "CREATE TABLE c (id INT PRIMARY KEY, x INT, y INT, up INT,"
              " FOREIGN KEY (y, x) REFERENCES \"p é.\" (b, a) ON DELETE CASCADE,"
              " FOREIGN KEY (up) REFERENCES c (id) ON DELETE SET NULL ON UPDATE CASCADE)");
    assert_string_equal(keys_of(f, table_named(f, "p é.")->children), "c(y,x) p é.(b,a) cascade restrict");
    assert_string_equal(keys_of(f, table_named(f, "p é.")->parents), "");
    const Table *child = table_named(f, "c");
    assert_string_equal(keys_of(f, child->parents), "c(up) c(id) null cascade; c(y,x) p é.(b,a) cascade restrict");
    assert_string_equal(keys_of(f, child->children), "c(up) c(id) null cascade");
}

static void respells_sqlite_foreign_keys(Fixture *f)
{
    create(f, "CREATE TABLE Parent (A, B, C UNIQUE, PRIMARY KEY (B, A));\n"
              "CREATE TABLE Child (X, Y, FOREIGN KEY (x, y) REFERENCES PARENT ON DELETE SET DEFAULT,"
              " FOREIGN KEY (y) REFERENCES parent (c))");
    assert_string_equal(keys_of(f, table_named(f, "parent")->children),
                        "Child(X,Y) Parent(B,A) default restrict; Child(Y) Parent(C) restrict restrict");
}

static void sees_through_partitions(Fixture *f)
{
    create(f, "CREATE TABLE p (id int PRIMARY KEY) PARTITION BY HASH (id);\n"
              "CREATE TABLE p0 PARTITION OF p FOR VALUES WITH (MODULUS 2, REMAINDER 0);\n"
              "CREATE TABLE p1 PARTITION OF p FOR VALUES WITH (MODULUS 2, REMAINDER 1);\nCREATE SCHEMA other;\n"
              "CREATE TABLE other.c (id int REFERENCES p ON DELETE CASCADE) PARTITION BY LIST (id);\n"
              "CREATE TABLE other.c0 PARTITION OF other.c DEFAULT;\n"
              "CREATE FUNCTION pass() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';\n"
              "CREATE TRIGGER on_all AFTER INSERT OR DELETE ON p FOR EACH ROW EXECUTE FUNCTION pass();\n"
              "CREATE TRIGGER on_one BEFORE UPDATE ON p1 FOR EACH ROW EXECUTE FUNCTION pass();\n"
              "CREATE TRIGGER unused BEFORE UPDATE ON p0 FOR EACH ROW EXECUTE FUNCTION pass();\n"
              "ALTER TABLE p0 DISABLE TRIGGER unused;\nINSERT INTO p SELECT generate_series(1, 50);\nANALYZE p;\n"
              "CREATE TABLE elder (id int);\nCREATE TABLE heir () INHERITS (elder);\n"
              "CREATE RULE keep AS ON DELETE TO elder DO INSTEAD NOTHING");
    const Table *parent = table_named(f, "p");
    assert_string_equal(keys_of(f, parent->children), "c(id) p(id) cascade restrict");
    assert_string_equal(keys_of(f, table_named(f, "other.c")->parents), "c(id) p(id) cascade restrict");
    assert_string_equal(keys_of(f, table_named(f, "other.c0")->parents), "c0(id) p(id) cascade restrict");
    assert_string_equal(keys_of(f, table_named(f, "p0")->children), "c(id) p0(id) cascade restrict");
    assert_string_equal(triggers_of(f, parent), "on_all ID; on_one U");
    assert_int_equal(parent->estimated_rows, 50);
    assert_false(parent->has_heirs);
    assert_true(table_named(f, "elder")->has_heirs);
    assert_string_equal(triggers_of(f, table_named(f, "elder")), "keep D");
}

static void reads_triggers(Fixture *f)
{
    create(f, "CREATE TABLE t (id INT)");
    create(f, per_engine(f, "CREATE TRIGGER \"insert me\" AFTER DELETE ON T BEGIN UPDATE t SET id = 1; END", "",
                         "CREATE TRIGGER \"insert me\" AFTER DELETE ON t FOR EACH ROW SET @deleted = 1"));
    const Table *table = table_named(f, "t");
    assert_string_equal(triggers_of(f, table), "insert me D");
    assert_true(catalog_has_trigger(table, TRIGGER_DELETE | TRIGGER_UPDATE));
    assert_false(catalog_has_trigger(table, TRIGGER_INSERT | TRIGGER_UPDATE));
}

static void says_what_a_login_cannot_see(Fixture *f)
{
    const char *other = arena_printf(f->arena, "%s_other", f->database);
    create(f, "CREATE TABLE p (id INT PRIMARY KEY)");
    const char *login = fixture_add_login(f, "secret");
    const char *url = fixture_url_with(f, login, "secret", 0);
    sql(f, "CREATE DATABASE %s", other);
    sql(f, "CREATE TABLE %s.c (id INT, CONSTRAINT `k)` FOREIGN KEY (id) REFERENCES %s.p (id) ON DELETE SET NULL)",
        other, f->database);
    sql(f, "GRANT SELECT ON p TO %s", login);
    const Table *blind = find_table(f, open_session_to(f, url, SESSION_READER), "p");
    sql(f, "GRANT SELECT ON %s.c TO %s", other, login);
    sql(f, "GRANT TRIGGER ON p TO %s", login);
    const Table *sighted = find_table(f, open_session_to(f, url, SESSION_READER), "p");
    const Table *whole = table_named(f, "p");
    sql(f, "DROP DATABASE %s", other);

    assert_true(blind->children_hidden || blind->children->len == 1); /* MySQL shows InnoDB's list to all */
    assert_true(blind->triggers_hidden && catalog_has_trigger(blind, TRIGGER_UPDATE));
    assert_false(sighted->triggers_hidden);
    assert_false(whole->children_hidden);
    assert_string_equal(keys_of(f, sighted->children), "c(id) p(id) null restrict");
    assert_string_equal(keys_of(f, whole->children), "c(id) p(id) null restrict");
    assert_string_equal(((const ForeignKey *)whole->children->pdata[0])->child_schema, other);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EVERY_ENGINE(finds_tables_as_plans_write_them),
        ON_EVERY_ENGINE(refuses_unknown_names_with_the_nearest),
        ON_POSTGRESQL(prefers_the_exact_name),
        ON_POSTGRESQL(reads_postgresql_columns),
        ON_MARIADB_ONLY(reads_mariadb_columns),
        ON_SQLITE(reads_sqlite_columns),
        ON_EVERY_ENGINE(trusts_only_whole_unique_indexes),
        ON_SQLITE(distrusts_an_index_that_is_finer_than_its_column),
        ON_POSTGRESQL(distrusts_an_index_that_is_finer_than_its_column),
        ON_EVERY_ENGINE(reads_foreign_keys_both_ways),
        ON_SQLITE(respells_sqlite_foreign_keys),
        ON_POSTGRESQL(sees_through_partitions),
        ON_SQLITE(reads_triggers),
        ON_MARIADB(reads_triggers),
        ON_MARIADB(says_what_a_login_cannot_see),
    };
    return RUN_TESTS(tests);
}
