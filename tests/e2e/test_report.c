/* `report`, in a browser too, and users' text in every kind of output. */
#include <unistd.h>

#include "base/text.h"
#include "support/support.h"

#define HOSTILE "</td><script>alert(1)</script><img src=x>"

/* A run with a failed key, a wait and a failed validation, in which each text is hostile. */
static void make_hostile_run(Fixture *f)
{
    sql(f,
        "CREATE TABLE item (code VARCHAR(100) PRIMARY KEY, note VARCHAR(100), CONSTRAINT short CHECK (length(note) < 60))");
    sql(f, "INSERT INTO item VALUES ('a" HOSTILE "', 'private'), ('b\033[2J" HOSTILE
           "', 'a note that is too long to grow')");
    write_plan(f,
               "title = [[" HOSTILE "]] .. '\\27]0;x\\7', ticket = '\"><h1>', notes = [[" HOSTILE "]], table = 'item', "
               "where = '1 = 1', update = { note = [[%s]] }, "
               "post = function() it([[" HOSTILE " # SKIP]], function() assert.no_rows('SELECT * FROM item') end) end",
               is_mariadb_or_mysql(f) ? "concat(note, '" HOSTILE "')" : "note || '" HOSTILE "'");
    run_plan(f, 4);
}

static guint count_of(const char *text, const char *part)
{
    guint count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

static void users_text_stays_text(Fixture *f)
{
    static const char *const commands[] = {
        "report fix",        "status fix",  "status",    "status fix --history",
        "status fix --json", "runbook fix", "check fix", "report fix --no-values",
    };
    make_hostile_run(f);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        assert_null(strpbrk(program_out(batchfix(f, 0, "%s", commands[i])), "\033\007"));
    batchfix(f, 0, "report fix -o report.html");
    const char *html = read_file(f, "report.html");
    assert_lacks(html, "<script");
    assert_lacks(html, "<img");
    assert_int_equal(count_of(html, "<h1>"), 1);
    assert_contains(html, "private&lt;/td&gt;&lt;script&gt;");
    assert_contains(html, "code=b\\x1b[2J&lt;/td&gt;");
    assert_contains(html, json_text_at(plan_status(f, "fix"), "fingerprint"));
    const char *bare = program_out(batchfix(f, 0, "report fix --no-values"));
    assert_lacks(bare, "private");
    assert_lacks(bare, "too long to grow");
    assert_lacks(bare, "[2J");
    assert_contains(bare, "short");
}

static void validate_speaks_tap_junit_and_json(Fixture *f)
{
    make_hostile_run(f);
    const char *tap = program_out(batchfix(f, 3, "validate fix --post --format tap"));
    assert_true(g_str_has_prefix(tap, "TAP version 13\n1..1\nnot ok 1 - " HOSTILE " \\# SKIP\n# "));
    assert_int_equal(count_of(tap, "\n") - count_of(tap, "\n# "), 3);
    const char *xml = program_out(batchfix(f, 3, "validate fix --post --format junit"));
    g_autoptr(GMarkupParseContext) parser = g_markup_parse_context_new(&(GMarkupParser){}, 0, nullptr, nullptr);
    assert_true(g_markup_parse_context_parse(parser, xml, -1, nullptr) &&
                g_markup_parse_context_end_parse(parser, nullptr));
    assert_contains(xml, "tests=\"1\" failures=\"1\"");
    assert_null(strchr(xml, '\033'));
    assert_json(program_json(batchfix(f, 3, "validate fix --post --json")), "phase=post verdict=failed failed=1");
    assert_error(batchfix_start(f, "validate fix --post --format xml"), 2, "xml");
}

static void no_password_gets_out(Fixture *f)
{
    static const char *const commands[] = {"status fix --json", "status fix --history", "report fix",
                                           "runbook fix",       "check fix --json",     "check fix"};
    sql(f, "CREATE TABLE secret (id INTEGER PRIMARY KEY, word VARCHAR(40))");
    sql(f, "INSERT INTO secret VALUES (1, 'Zq9<\"é&_*Zq9')");
    fixture_setenv(f, "BATCHFIX_PASSWORD_COPY", "Zq9<\"é&_*Zq9");
    write_plan(f, "table = 'secret', where = '1 = 1', update = { word = 'NULL' }, title = 'Zq9<\"é&_*Zq9'");
    const char *link = arena_printf(f->arena, "--link copy=%s", f->url);
    assert_lacks(program_out(batchfix(f, 0, "check fix.lua --json %s", link)), "Zq9");
    assert_lacks(program_err(batchfix(f, 0, "run fix.lua --yes %s", link)), "Zq9");
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        assert_lacks(program_out(batchfix(f, 0, "%s %s", commands[i], link)), "Zq9");
}

static void it_overwrites_only_a_report(Fixture *f)
{
    make_counters(f, "counter", 2);
    write_plan(f, COUNT_UP);
    batchfix(f, 0, "stage fix.lua");
    assert_error(batchfix_start(f, "report fix -o fix.lua"), 2, "not a report");
    assert_error(batchfix_start(f, "report fix -o missing/report.html"), 2, "cannot write");
    batchfix(f, 0, "report fix -o evidence");
    assert_contains(read_file(f, "evidence"), "STAGED");
    run_plan(f, 0);
    batchfix(f, 0, "report fix -o evidence");
    assert_contains(read_file(f, "evidence"), "FINISHED");
}

/* The document that the browser builds from the report. It may look up no name. */
static const char *browse(Fixture *f, const char *browser, const char *plan)
{
    batchfix(f, 0, "report %s -o report.html", plan);
    Program *program = program_start(
        f,
        "%s --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
        "--disable-component-update --disable-sync '--host-resolver-rules=MAP * ~NOTFOUND' %s --user-data-dir=%s "
        "--dump-dom file://%s",
        text_shell_word(f->arena, browser), geteuid() == 0 ? "--no-sandbox" : "", fixture_path(f, "profile"),
        fixture_path(f, "report.html"));
    assert_exit(program, 0);
    assert_lacks(program_err(program), "Content Security Policy"); /* it asked for nothing */
    return program_out(program);
}

static void a_browser_shows_it(Fixture *f)
{
    static const char *const sections[] = {"throughput", "plan", "validations", "history", "sample", "partitions"};
    const char *browser = arena_keep(f->arena, g_find_program_in_path("chromium"), g_free);
    if (!browser)
        skip_test("chromium is not installed");
    make_hostile_run(f);
    const char *page = browse(f, browser, "fix");
    assert_contains(page, "<div id=\"verdict\" class=\"bad\"><b>FINISHED:</b> 1 key failed; post failed</div>");
    assert_contains(page, "<h1>&lt;/td&gt;&lt;script&gt;alert(1)&lt;/script&gt;&lt;img src=x&gt;");
    assert_lacks(page, "<script");
    assert_lacks(page, "<img");
    assert_contains(page, "<section id=\"errors\">");
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++)
        assert_contains(page, arena_printf(f->arena, "</section>\n<section id=\"%s\">", sections[i]));

    batchfix(f, 0, "backout fix --yes");
    sql(f, "INSERT INTO batchfix_sample SELECT run_id, ended_at + 1, 0, ended_at, 'fix', 0, 'replica <lag>' "
           "FROM batchfix_sample");
    page = browse(f, browser, "fix");
    assert_contains(page, "<b>REVERTED:</b>");
    assert_contains(page, "<path class=\"backout\"");
    assert_contains(page, "<title>replica &lt;lag&gt;</title></rect>");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EVERY_ENGINE(users_text_stays_text), ON_SQLITE(validate_speaks_tap_junit_and_json),
        ON_POSTGRESQL(no_password_gets_out),    ON_SQLITE(it_overwrites_only_a_report),
        ON_SQLITE(a_browser_shows_it),
    };
    return RUN_TESTS(tests);
}
