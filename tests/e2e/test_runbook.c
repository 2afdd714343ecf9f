/* The runbook, the fingerprint that it carries, and the grants with which its commands must work. */
#include <stdio.h>

#include "base/text.h"
#include "support/support.h"

#define PASSWORD "0perat0r-s3cret"
#define VALIDATED                                                                                                      \
    "pre = function() it('is there', function() assert.is_true(run.total > 0) end) end, "                              \
    "post = function() it('is done', function() "                                                                      \
    "assert.equal(run.completed, db.value('SELECT count(*) FROM :after(counter)')) end) end, "

/* The lines of its blocks in `language`, or with `whole` the blocks themselves. */
static GPtrArray *blocks_of(Fixture *f, const char *markdown, const char *language, bool whole)
{
    GPtrArray *found = arena_list(f->arena);
    const char *fence = arena_printf(f->arena, "\n```%s\n", language);
    for (const char *at = markdown; (at = strstr(at, fence));) {
        at += strlen(fence);
        g_auto(GStrv) lines =
            g_strsplit(arena_printf(f->arena, "%.*s", (int)(strstr(at, "\n```") - at), at), "\n", whole ? 1 : 0);
        for (char **line = lines; *line; line++)
            arena_add(f->arena, found, "%s", *line);
    }
    return found;
}

/* As a person would: in a shell, with batchfix on the path. */
static void type(Fixture *f, const char *command, int expected)
{
    assert_exit(
        program_start(f, "sh -c %s %s",
                      text_shell_word(f->arena, arena_printf(f->arena, "batchfix() { \"$0\" \"$@\"; }; %s", command)),
                      text_shell_word(f->arena, batchfix_path(f))),
        expected);
}

static void follow(Fixture *f, const char *runbook, const char *fixed)
{
    const GPtrArray *commands = blocks_of(f, runbook, "sh", false);
    bool backed_out = false;
    FOR_EACH (const char, command, commands) {
        if (g_str_has_prefix(command, "batchfix backout")) {
            assert_counted(f, fixed);
            backed_out = true;
        }
        type(f, command, strstr(command, " --limit ") ? 5 : 0);
    }
    assert_true(backed_out);
    assert_counted(f, "1 = 0");
}

/* The URL of a new login that has the role. */
static const char *add_member(Fixture *f, const char *role)
{
    const char *login = fixture_add_login(f, PASSWORD);
    sql(f, "GRANT %s TO %s", role, login);
    if (is_mariadb_or_mysql(f))
        sql(f, "SET DEFAULT ROLE %s %s %s", role, f->product == DB_MYSQL ? "TO" : "FOR", login);
    return fixture_url_with(f, login, PASSWORD, 0);
}

typedef struct {
    const char *operator_role, *reader_role;
} Roles;

/* Runs what `init --print` prints, twice, as a DBA may. */
static Roles set_up(Fixture *f, const char *options)
{
    const Roles roles = {arena_printf(f->arena, "%s_op", f->database), arena_printf(f->arena, "%s_rd", f->database)};
    const char *script = program_out(batchfix(f, 0, "init --print fix.lua --operator %s --reader %s %s",
                                              roles.operator_role, roles.reader_role, options));
    assert_int_equal(count_tables(f, "batchfix%"), 0);
    /* The fixture drops these as it does logins. MariaDB's roles need a statement of their own. */
    if (f->product != DB_MARIADB && f->logins->len == 0) {
        g_ptr_array_add(f->logins, g_strdup(roles.operator_role));
        g_ptr_array_add(f->logins, g_strdup(roles.reader_role));
    }
    run_sql_file(f, write_file(f, "init.sql", "%s\n%s", script, script));
    return roles;
}

static void tear_down(Fixture *f, const Roles *roles)
{
    sql(f, "DROP SCHEMA %s_own%s", f->database, f->product == DB_POSTGRESQL ? " CASCADE" : "");
    if (f->product == DB_MARIADB)
        sql(f, "DROP ROLE %s, %s", roles->operator_role, roles->reader_role);
}

static void its_commands_work_with_the_least_grants(Fixture *f)
{
    make_counters(f, "counter", 40);
    write_plan(f, COUNT_UP VALIDATED "params = { most = 1 }, where = 'id <= :most'");
    const char *schema = arena_printf(f->arena, "%s_own", f->database);
    const Roles roles = set_up(f, arena_printf(f->arena, "--schema %s", schema));
    fixture_setenv(f, "BATCHFIX_DB", add_member(f, roles.reader_role));
    const char *runbook = program_out(batchfix(f, 0, "runbook fix.lua --set most=30 --schema %s", schema));
    assert_lacks(runbook, PASSWORD);
    fixture_setenv(f, "BATCHFIX_DB", add_member(f, roles.operator_role));
    assert_lacks(program_out(batchfix(f, 0, "check fix.lua --schema %s", schema)), "privilege");
    follow(f, runbook, "id <= 30");
    assert_int_equal(count_tables(f, "batchfix%"), 0);
    tear_down(f, &roles);
}

static void operators_share_a_run_and_a_reader_only_reads(Fixture *f)
{
    make_capped_counters(f, 20, "id = 7");
    write_plan(f, "table = 'counter', where = 'id <> 7', delete = true");
    const char *own = arena_printf(f->arena, "%s_own", f->database),
               *schema = arena_printf(f->arena, "--schema %s", own);
    const Roles roles = set_up(f, schema);
    const char *first = arena_printf(f->arena, "%s %s", add_member(f, roles.operator_role), schema);
    const char *second = arena_printf(f->arena, "%s %s", add_member(f, roles.operator_role), schema);
    const char *reader = arena_printf(f->arena, "%s %s", add_member(f, roles.reader_role), schema);
    batchfix(f, 5, "run fix.lua --limit 5 --yes --db %s", first);
    batchfix(f, 0, "run fix --yes --db %s", second);
    assert_contains(program_out(batchfix(f, 0, "report fix --db %s", reader)), "id=1");
    const char *history = program_out(batchfix(f, 0, "status fix --history --db %s", reader));
    assert_contains(history, f->logins->pdata[f->logins->len - 2]);
    assert_contains(history, f->logins->pdata[f->logins->len - 3]);
    assert_int_not_equal(program_wait(batchfix_start(f, "clean fix --yes --db %s", reader)), 0);
    batchfix(f, 0, "backout fix --yes --db %s", second);
    assert_sql(f, "20", "SELECT count(*) FROM counter");
    batchfix(f, 0, "clean fix --yes --db %s", second);
    assert_sql(
        f, "0",
        "SELECT count(*) FROM information_schema.tables WHERE table_schema = '%s' AND table_name LIKE 'batchfix_1%%'",
        own);
    tear_down(f, &roles);
}

static void the_least_grants_serve_every_action(Fixture *f)
{
    static const char *const plans[] = {
        "table = 'counter', where = 'id < 3', delete = { archive = 'counter_old' }",
        "table = 'counter', from = { file = 'rows.csv' }, upsert = true",
        "table = 'counter', from = { file = 'rows.csv' }, where = '1 = 1', sync = { delete = true }, expect = { max_deleted = 9 }",
        "table = 'counter', where = '1 = 1', sets = { 'n' }, update = function(row) return { n = 1 } end",
        "table = 'counter', where = '1 = 1', each = 'UPDATE counter SET n = 1 WHERE id = :id', capture = { { table = 'counter' } }",
    };
    make_counters(f, "counter", 3);
    make_twin(f, "counter", "twin");
    sql(f, "CREATE TABLE counter_old (id BIGINT PRIMARY KEY, n INTEGER NOT NULL)");
    write_file(f, "rows.csv", "id,n\n3,1\n4,1\n");
    const char *schema = arena_printf(f->arena, "--schema %s_own", f->database), *login = nullptr;
    Roles roles = {};
    for (size_t i = 0; i < G_N_ELEMENTS(plans); i++) {
        write_plan(f, "name = 'fix%zu', %s", i, plans[i]);
        if (login)
            sql(f, "REVOKE ALL ON counter FROM %s", roles.operator_role);
        roles = set_up(f, schema);
        login = login ? login : add_member(f, roles.operator_role);
        assert_lacks(program_out(batchfix(f, 0, "check fix.lua %s --db %s", schema, login)), "privilege");
        batchfix(f, 0, "run fix.lua --yes %s --db %s", schema, login);
        batchfix(f, 0, "backout fix.lua --yes %s --db %s", schema, login);
        assert_same_rows(f, "counter", "twin");
    }
    tear_down(f, &roles);
}

static void it_serves_a_staged_run_with_awkward_words(Fixture *f)
{
    make_counters(f, "counter", 20);
    write_plan(f,
               COUNT_UP VALIDATED "title = '<b>x</b> | *y* [z](u)\\n# \\27[2J', notes = '1. ```sh\\nbatchfix clean', "
                                  "params = { word = '' }, where = \":word <> ''\"");
    const char *setting = text_shell_word(f->arena, "word=it's $(false)\n\t`x`; \033");
    batchfix(f, 0, "stage fix.lua --set %s", setting);
    const char *runbook = program_out(batchfix(f, 0, "runbook fix.lua --set %s --db %s", setting, f->url));
    assert_true(g_str_has_prefix(runbook, "# Runbook: &lt;b\\>x&lt;/b\\> \\| \\*y\\* \\[z\\](u) \\# \\\\x1b\\[2J\n"));
    assert_contains(runbook, "\n1\\. \\`\\`\\`sh batchfix clean\n");
    assert_lacks(runbook, "\033");
    assert_contains(runbook, json_text_at(plan_status(f, "fix"), "fingerprint"));
    fixture_setenv(f, "BATCHFIX_DB", nullptr);
    follow(f, runbook, "1 = 1");
    g_auto(GStrv) queries = g_strsplit(blocks_of(f, runbook, "sql", true)->pdata[0], ";", 0);
    assert_int_equal(rows_count(sql_rows(f, "%s", queries[0])), 16);
    assert_int_equal(rows_count(sql_rows(f, "%s", queries[1])), 0);
    /* After the backout, it is for a new run. */
    follow(f, program_out(batchfix(f, 0, "runbook fix --db %s", f->url)), "1 = 1");
}

static void it_carries_links_and_says_when_there_is_no_way_back(Fixture *f)
{
    make_counters(f, "counter", 20);
    write_plan(f, COUNT_UP "from = { query = 'SELECT id FROM counter', link = 'copy' }");
    follow(f, program_out(batchfix(f, 0, "runbook fix.lua --link copy=%s", f->url)), "1 = 1");
    write_plan(f, COUNT_UP "name = 'final', backout = false");
    const char *runbook = program_out(batchfix(f, 0, "runbook fix.lua"));
    assert_contains(runbook, "**There is no way back**");
    assert_lacks(runbook, "batchfix backout");
}

static void a_staged_run_needs_no_file(Fixture *f)
{
    make_counters(f, "counter", 3);
    const char *rows = write_file(f, "rows.csv", "id,n\n1,1\n2,1\n");
    write_plan(f, "table = 'counter', from = { file = 'rows.csv' }, update = true");
    batchfix(f, 0, "stage fix.lua");
    assert_int_equal(remove(rows), 0);
    follow(f, program_out(batchfix(f, 0, "runbook fix")), "id < 3");
}

static const char *fingerprint(Fixture *f, const char *fields, const char *options)
{
    write_plan(f, COUNT_UP "params = { step = 1 }, from = { query = 'SELECT id, n AS was FROM counter' }, %s", fields);
    return json_text_at(program_json(batchfix(f, 0, "stage fix.lua --replace --json %s", options)), "fingerprint");
}

static void the_fingerprint_covers_what_changes_and_nothing_else(Fixture *f)
{
    make_counters(f, "counter", 30);
    const char *reviewed = fingerprint(f, "", "");
    assert_string_equal(fingerprint(f, "threads = 7, rate = 5, batch_ms = 9, title = 'new'", ""), reviewed);
    assert_string_not_equal(fingerprint(f, "update = { n = 'n + 2' }", ""), reviewed);
    assert_string_not_equal(fingerprint(f, VALIDATED, ""), reviewed);
    assert_string_not_equal(fingerprint(f, "", "--set step=2"), reviewed);
    sql(f, "UPDATE counter SET n = 5 WHERE id = 9");
    assert_string_not_equal(fingerprint(f, "", ""), reviewed);
    sql(f, "DELETE FROM counter WHERE id = 9");
    assert_string_not_equal(fingerprint(f, "", ""), reviewed);
    assert_error(batchfix_start(f, "run fix --yes --fingerprint %s", reviewed), 2, "fingerprint");
    assert_counted(f, "1 = 0");
    sql(f, "INSERT INTO counter VALUES (9, 0)"); /* the same rows, in another order */
    assert_string_equal(fingerprint(f, "", ""), reviewed);
    batchfix(f, 0, "run fix --yes --threads 3 --fingerprint %s", reviewed);
    assert_counted(f, "1 = 1");
}

static void a_files_order_is_not_in_the_fingerprint(Fixture *f)
{
    make_counters(f, "counter", 3);
    write_file(f, "rows.csv", "id,was\n1,a\n2,b\n");
    const char *reviewed = fingerprint(f, "from = { file = 'rows.csv' }", "");
    write_file(f, "rows.csv", "id,was\n2,b\n1,a\n");
    assert_string_equal(fingerprint(f, "from = { file = 'rows.csv' }", ""), reviewed);
    write_file(f, "rows.csv", "id,was\n2,a\n1,b\n");
    assert_string_not_equal(fingerprint(f, "from = { file = 'rows.csv' }", ""), reviewed);
}

static void init_creates_the_tables_once(Fixture *f)
{
    assert_contains(program_out(batchfix(f, 0, "init --print")), "CREATE TABLE");
    assert_int_equal(count_tables(f, "%"), 0);
    assert_error(batchfix_start(f, "init --print --reader 'x;y'"), 2, "--reader");
    assert_contains(program_out(batchfix(f, 0, "init")), "created");
    assert_contains(program_out(batchfix(f, 0, "init")), "already");
    assert_int_equal(count_tables(f, "batchfix_run"), 1);
}

static void another_fingerprint_leaves_the_reviewed_run_alone(Fixture *f)
{
    static const char *const options[] = {"--accept-changes", "--again"};
    make_counters(f, "counter", 3);
    const char *reviewed = fingerprint(f, "", "");
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        assert_error(batchfix_start(f, "run fix --yes --set step=2 --fingerprint %s %s", reviewed, options[i]), 2,
                     "fingerprint");
        assert_status(f, "fix", arena_printf(f->arena, "run=1 fingerprint=%s", reviewed));
    }
    assert_error(batchfix_start(f, "run fix --yes --at '2999-01-01 00:00' --fingerprint 0"), 2, "fingerprint");
    batchfix(f, 0, "run fix --yes --fingerprint %s", reviewed);
    assert_counted(f, "1 = 1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_SERVERS(its_commands_work_with_the_least_grants),
        ON_SERVERS(operators_share_a_run_and_a_reader_only_reads),
        ON_SERVERS(the_least_grants_serve_every_action),
        ON_SQLITE(it_serves_a_staged_run_with_awkward_words),
        ON_SQLITE(a_staged_run_needs_no_file),
        ON_SQLITE(it_carries_links_and_says_when_there_is_no_way_back),
        ON_EVERY_ENGINE(the_fingerprint_covers_what_changes_and_nothing_else),
        ON_SQLITE(a_files_order_is_not_in_the_fingerprint),
        ON_EVERY_ENGINE(init_creates_the_tables_once),
        ON_SQLITE(another_fingerprint_leaves_the_reviewed_run_alone),
    };
    return RUN_TESTS(tests);
}
