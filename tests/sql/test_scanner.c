#include "odbc/bind.h"
#include "sql/scanner.h"
#include "support/asserts.h"

static const Syntax postgresql = {.dollar_quotes = true, .nested_comments = true};
static const Syntax mariadb = {.backslash_escapes = true, .hash_comments = true, .backtick_names = true};
static const Syntax sqlite = {.backtick_names = true, .bracket_names = true};

typedef struct {
    const Syntax *syntax;
    const char *sql;
    const char *expected; /* NULL for `sql` itself */
} Case;

typedef const char *(*Answer)(Arena *arena, const Case *c, Error **error);

static void check(const Case *cases, size_t count, Answer answer)
{
    for (const Case *c = cases; c < cases + count; c++) {
        g_autoptr(Arena) arena = arena_new();
        g_autoptr(Error) error = nullptr;
        const char *actual = answer(arena, c, &error), *expected = c->expected ? c->expected : c->sql;
        if (!actual)
            assert_int_equal(error->class, ERROR_REFUSED);
        if (!g_str_equal(actual ? actual : error->message, expected))
            fail_test("%s\ngives    %s\nexpected %s", c->sql, actual ? actual : error->message, expected);
    }
}

#define CHECK(cases, answer) check(cases, G_N_ELEMENTS(cases), answer)

static const char *split(Arena *arena, const Case *c, Error **error)
{
    const GPtrArray *statements = scanner_split(arena, c->syntax, c->sql, error);
    return statements ? arena_join(arena, statements, "|") : nullptr;
}

static void splits_at_semicolons_outside_quotes_and_comments([[maybe_unused]] void **state)
{
    static const Case cases[] = {
        {&sqlite, "\xEF\xBB\xBF-- it's;\r\nA\r\n1;;\r\nB /* ; */ 2; -- end", "A\n1|B 2"},
        {&sqlite, "A ';''', \";\", `;`, [;], '\\'; B", "A ';''', \";\", `;`, [;], '\\'|B"},
        {&sqlite, " /* a /* b */ ", ""},
        {&postgresql, "A $$;$$, $x$ $$; $x$, a$b$; B E'\\';' /* /* ; */ ; */", "A $$;$$, $x$ $$; $x$, a$b$|B E'\\';'"},
        {&postgresql, "A 'x' -- joined\n'y', 1 # 2, date'\\'; B", "A 'x'\n'y', 1 # 2, date'\\'|B"},
        {&mariadb, "A '\\';', \"\\\";\" # it's\n; B 1--2 -- c", "A '\\';', \"\\\";\"|B 1- -2"},
        {&mariadb, "A 1--/**/2", "A 1- - 2"},
        {&postgresql, "BEGIN; SELECT CASE WHEN a THEN 1 END; END", "BEGIN|SELECT CASE WHEN a THEN 1 END|END"},
        {&mariadb, "BEGIN; DROP TABLE IF EXISTS t; COMMIT", "BEGIN|DROP TABLE IF EXISTS t|COMMIT"},
        {&sqlite, "CREATE TABLE event (begin INT); COMMIT", "CREATE TABLE event (begin INT)|COMMIT"},
    };
    CHECK(cases, split);
}

static void keeps_a_block_in_one_statement([[maybe_unused]] void **state)
{
    static const Case blocks[] = {
        {&sqlite, "CREATE TRIGGER t AFTER UPDATE OF begin ON a BEGIN SELECT CASE WHEN 1 THEN NEW.end END; B; END",
         nullptr},
        {&postgresql, "CREATE FUNCTION f() RETURNS int BEGIN ATOMIC SELECT 1; SELECT CASE WHEN a THEN 2 END; END",
         nullptr},
        {&postgresql, "CREATE RULE r AS ON INSERT TO t DO (A; B)", nullptr},
        {&postgresql, "CREATE TRIGGER begin AFTER INSERT ON t EXECUTE FUNCTION f()", nullptr},
        {&mariadb, "BEGIN NOT ATOMIC DECLARE EXIT HANDLER FOR SQLEXCEPTION BEGIN END; BEGIN A; END; END", nullptr},
        {&mariadb, "CASE WHEN a THEN 1 END", nullptr},
        {&mariadb, "IF(a, 1, 2)", nullptr},
        {&mariadb, "IF (a) THEN SET b = IF(c, 1, 2); ELSE IF d THEN E; END IF; END IF", nullptr},
        {&mariadb, "CREATE TRIGGER t BEFORE INSERT ON a FOR EACH ROW IF NEW.n THEN SET NEW.n = 1; END IF", nullptr},
        {&mariadb,
         "CREATE DEFINER = a@b PROCEDURE IF NOT EXISTS p() x:BEGIN CASE a WHEN 1 THEN B; ELSE C; END CASE; "
         "l: LOOP LEAVE l; END LOOP l; REPEAT SET s = REPEAT('a', 2); UNTIL 1 END REPEAT; "
         "WHILE a DO SELECT CASE WHEN a THEN IF(a, 1, 2) END FROM (A) FOR UPDATE; END WHILE; "
         "FOR i IN 1..3 DO A; END FOR; END x",
         nullptr},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(blocks); i++) {
        g_autofree char *sql = g_strconcat(blocks[i].sql, "; COMMIT", nullptr);
        g_autofree char *expected = g_strconcat(blocks[i].sql, "|COMMIT", nullptr);
        check(&(Case){blocks[i].syntax, sql, expected}, 1, split);
    }
}

static const char *show(const Placeholder *p, Arena *arena, [[maybe_unused]] void *context, Error **error)
{
    static const char *const usages[] = {"", " ordering", " arithmetic"};
    if (g_strcmp0(p->name, "unknown") == 0) {
        error_set(error, ERROR_REFUSED, "no such name");
        return nullptr;
    }
    if (g_strcmp0(p->name, "word") == 0 || g_strcmp0(p->name, "minus") == 0)
        return p->name[0] == 'w' ? "w" : "-1";
    return arena_printf(arena, "<%s%s%s%s%s%s>", p->name ? p->name : "?", p->argument ? " of " : "",
                        p->argument ? p->argument : "", usages[p->usage], p->needs_alias ? " alias" : "",
                        p->is_list ? " list" : "");
}

static const char *expand(Arena *arena, const Case *c, Error **error)
{
    return scanner_expand(arena, c->syntax, c->sql, show, nullptr, error);
}

static void finds_placeholders_and_nothing_like_them([[maybe_unused]] void **state)
{
    static const Case cases[] = {
        {&postgresql, "a=:x AND b = ? -- :y\n;", "a=<x> AND b = <?>"},
        {&postgresql, "a::text, ':x ?', \":x\", $$:x$$, a[1:n], a[lo:hi], a[f(1):n], f(a := 1), o('k':v)", nullptr},
        {&postgresql, ":x::date, a[:i], ARRAY[:a, :b], a[1 : :n]", "<x>::date, a[<i>], ARRAY[<a>, <b>], a[1 : <n>]"},
        {&mariadb, "x:BEGIN SET @a:=:v; END", "x:BEGIN SET @a:=<v>; END"},
        {&sqlite, "[:x], {fn UCASE(:größe)}", "[:x], {fn UCASE(<größe>)}"},
        {&sqlite, "NOT:word'a', 1-:minus", "NOT w 'a', 1- -1"},
        {&sqlite, "a IN :ids OR a IN (:b) OR POSITION(a IN :c)", "a IN <ids list> OR a IN (<b>) OR POSITION(a IN <c>)"},
    };
    CHECK(cases, expand);
}

static void knows_where_a_relation_lacks_its_alias([[maybe_unused]] void **state)
{
    static const Case cases[] = {
        {&sqlite, "SELECT :a, :b FROM :batch", "SELECT <a>, <b> FROM <batch alias>"},
        {&sqlite, "SELECT 1 FROM :batch b, :batch AS c, :batch \"d\"",
         "SELECT 1 FROM <batch> b, <batch> AS c, <batch> \"d\""},
        {&sqlite, "SELECT 1 FROM :after( s.\"T\" ) JOIN :before(t) USING (id), :batch ORDER BY a, :x",
         "SELECT 1 FROM <after of s.\"T\" alias> JOIN <before of t alias> USING (id), <batch alias> ORDER BY a, <x>"},
        {&postgresql, "DELETE FROM t USING :batch WHERE a IS DISTINCT FROM :x AND EXTRACT(DAY FROM :d) = 1",
         "DELETE FROM t USING <batch alias> WHERE a IS DISTINCT FROM <x> AND EXTRACT(DAY FROM <d>) = 1"},
        {&mariadb, "UPDATE t, :batch SET a = f(1, :x)", "UPDATE t, <batch alias> SET a = f(1, <x>)"},
        {&mariadb, "id IN (SELECT id FROM :batch)", "id IN (SELECT id FROM <batch alias>)"},
    };
    CHECK(cases, expand);
}

static const char *usage(Arena *arena, const Case *c, Error **error)
{
    const char *text = expand(arena, c, error);
    return strstr(text, "<x>") ? "plain" : strstr(text, "<x ordering>") ? "ordering" : "arithmetic";
}

static void tells_how_a_value_is_used([[maybe_unused]] void **state)
{
    static const char *const examples[][14] = {
        {"plain", "a = :x", "a <> :x", "f(:x) + 1", "a || :x < b", "a IN (:x)", "COALESCE(a, :x)", "j ->> :x > 1",
         "a BETWEEN 1 AND 2 AND :x", "1 + CASE WHEN a = :x THEN 1 END", "1 + CASE a WHEN :x THEN 1 END", "2 * :x::int",
         "IF(:x, 1, 2) + 1"},
        {"ordering", "a < :x", ":x >= a", "a BETWEEN :x AND 2", "a BETWEEN f(1 AND 2) AND :x", ":x NOT BETWEEN 1 AND 2",
         "a > COALESCE(b, (:x))", "(a, b) > (1, :x)"},
        {"arithmetic", "a + :x", "a < :x * 2", "-:x", "LIMIT :x", "LIMIT 1, :x", "ROUND(a, :x)", "greatest(:x, 0)",
         "a * (:x)", "a AND (:x) / 2", "a - COALESCE(b, :x)", "CASE WHEN a THEN 1 ELSE (:x) END % 2",
         "ABS(IF(a, :x, 0))"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(examples); i++) {
        for (const char *const *sql = examples[i] + 1; *sql; sql++)
            check(&(Case){&postgresql, *sql, examples[i][0]}, 1, usage);
    }
}

static void refuses_what_could_not_stand_inside_other_sql([[maybe_unused]] void **state)
{
    g_autofree char *deep = g_strnfill(5000, '(');
    const Case cases[] = {
        {&sqlite, "a = 1\nAND b = 'x", "line 2 of the SQL has a quote that is never closed"},
        {&mariadb, "a = 'x\\'", "line 1 of the SQL has a quote that is never closed"},
        {&postgresql, "$a$ x $b$", "line 1 of the SQL has a quote that is never closed"},
        {&postgresql, "a /* /* */", "line 1 of the SQL has a comment that is never closed"},
        {&mariadb, "a /*!50000 OR 1 */", "line 1 of the SQL has an executable comment"},
        {&mariadb, "a /*M! OR 1 */", "line 1 of the SQL has an executable comment"},
        {&sqlite, "a) OR (b", "line 1 of the SQL has a closing parenthesis or bracket that nothing opened"},
        {&sqlite, "f(a", "line 1 of the SQL has a parenthesis or bracket that is never closed"},
        {&sqlite, "f(a; b)", "line 1 of the SQL has a semicolon inside parentheses"},
        {&sqlite, "a;\nCOMMIT", "line 2 of the SQL has a second statement, where only one may stand"},
        {&sqlite, "'\x01h41\x02'", "line 1 of the SQL has the control character U+0001 or U+0002"},
        {&sqlite, "-- a", "the SQL is empty, or only a comment"},
        {&mariadb, "BEGIN NOT ATOMIC A;", "line 1 of the SQL has a block that has no END"},
        {&mariadb, "DELIMITER //\nA//", "line 1 of the SQL has DELIMITER, which is a command of the mariadb client"},
        {&sqlite, deep, "line 1 of the SQL has more than 1,000 levels of nesting"},
        {&sqlite, "a = :unknown", "no such name"},
    };
    CHECK(cases, expand);
}

static void answers_questions_about_words([[maybe_unused]] void **state)
{
    g_autoptr(Arena) arena = arena_new();
    assert_string_equal(scanner_verb(arena, &sqlite, " ((select 1))"), "SELECT");
    assert_string_equal(scanner_verb(arena, &mariadb, "{commit}"), "COMMIT");
    assert_string_equal(scanner_verb(arena, &sqlite, "'a'"), "");
    const char *sql = arena_printf(arena, "`A``b` + T . Öl + 'text' + %s + longer", bind_text(arena, "a"));
    assert_true(scanner_mentions(&mariadb, sql, "a`B") && scanner_mentions(&mariadb, sql, "öl"));
    assert_false(scanner_mentions(&mariadb, sql, "text") || scanner_mentions(&mariadb, sql, "long") ||
                 scanner_mentions(&mariadb, sql, "h61"));
    assert_true(scanner_qualifies(&mariadb, sql, "t"));
    assert_false(scanner_qualifies(&mariadb, sql, "longer"));
}

static void is_pure_only_when_sure([[maybe_unused]] void **state)
{
    static const char *const pure[] = {"a + :fee",
                                       "ROUND(t.a * 1.1, 2)",
                                       "CAST(a AS NUMERIC(9, 2))",
                                       "'rand()'",
                                       "CASE WHEN a IN (1, 2) AND (b) THEN lower(c) END",
                                       "\x01h61\x02 || t.next"};
    static const char *const impure[] = {
        "(SELECT 1)", "rand()",      "f(a)",   "s.lower(a)", "`lower`(a)", "@a",         "NEXT VALUE FOR s",
        "s.nextval",  "date('now')", "date()", "DEFAULT",    "a IN other", "{fn NOW()}", "current_timestamp"};
    for (size_t i = 0; i < G_N_ELEMENTS(pure); i++) {
        if (!scanner_is_pure(&mariadb, pure[i]))
            fail_test("%s is pure", pure[i]);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(impure); i++) {
        if (scanner_is_pure(&mariadb, impure[i]))
            fail_test("%s is not pure", impure[i]);
    }
}

static const char *written(Arena *arena, const Case *c, [[maybe_unused]] Error **error)
{
    return arena_join(arena, scanner_written_tables(arena, c->syntax, c->sql), "|");
}

static void names_the_tables_that_are_written([[maybe_unused]] void **state)
{
    static const Case cases[] = {
        {&sqlite, "INSERT OR REPLACE INTO main.[a b] SELECT replace(x, 1, 2) FROM c", "main.[a b]"},
        {&sqlite, "UPDATE OR IGNORE t SET (a, b) = (1, 2) FROM u, v", "t"},
        {&sqlite, "DELETE FROM t RETURNING a, b", "t"},
        {&postgresql, "INSERT INTO t VALUES (1) ON CONFLICT (a) DO UPDATE SET b = 1", "t"},
        {&postgresql, "WITH d AS (DELETE FROM ONLY s.\"A\" x USING u RETURNING *) UPDATE b SET c.f = 1", "s.\"A\"|b"},
        {&postgresql,
         "MERGE INTO t USING u ON a WHEN MATCHED AND b THEN DELETE WHEN MATCHED THEN UPDATE SET c = 1 "
         "WHEN NOT MATCHED THEN INSERT VALUES (1)",
         "t"},
        {&postgresql, "SELECT 1 FROM t FOR UPDATE OF t", ""},
        {&mariadb, "INSERT IGNORE t SET a = 1 ON DUPLICATE KEY UPDATE b = 2", "t"},
        {&mariadb, "UPDATE :batch b JOIN t x ON f(a, b) JOIN u ON c, v SET x.a = f(1, 2), u.b = 2", "t|u"},
        {&mariadb, "UPDATE t JOIN u USING (id) SET a = 1", "t|u"},
        {&mariadb, "DELETE x, u.* FROM t AS x JOIN u JOIN v", "t|u"},
        {&mariadb, "DELETE FROM x USING u JOIN t x", "t"},
        {&mariadb, "SET STATEMENT a = 1 FOR UPDATE t SET b = 1", "t"},
        {&mariadb, "BEGIN NOT ATOMIC REPLACE t VALUES (1); WHILE a DO UPDATE u SET b = 1; END WHILE; END", "t|u"},
    };
    CHECK(cases, written);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(splits_at_semicolons_outside_quotes_and_comments),
        cmocka_unit_test(keeps_a_block_in_one_statement),
        cmocka_unit_test(finds_placeholders_and_nothing_like_them),
        cmocka_unit_test(knows_where_a_relation_lacks_its_alias),
        cmocka_unit_test(tells_how_a_value_is_used),
        cmocka_unit_test(refuses_what_could_not_stand_inside_other_sql),
        cmocka_unit_test(answers_questions_about_words),
        cmocka_unit_test(is_pure_only_when_sure),
        cmocka_unit_test(names_the_tables_that_are_written),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
