/* Files as the source of a run, and the commands import and export. */
#include <unistd.h>

#include "base/text.h"
#include "support/support.h"

#define CLEAN "id,full_name,amount,due\n1,Ann,1.50,2026-03-04\n2,007,-1234.25,2026-03-25\n"

static void make_refunds(Fixture *f)
{
    sql(f, "CREATE TABLE refund (id BIGINT PRIMARY KEY, full_name VARCHAR(8), amount DECIMAL(8, 2), due DATE)");
}

static void each_mode_is_backed_out(Fixture *f)
{
    make_counters(f, "counter", 3);
    const char *before = table_contents(f, "counter");
    write_file(f, "in.csv", "N;ID\n5;2\n6;9\n");
    static const char *const modes[][2] = {{"update", "1|0\n2|5\n3|0"},
                                           {"upsert", "1|0\n2|5\n3|0\n9|6"},
                                           {"sync", "1|0\n2|5\n3|0\n9|6"},
                                           {"delete", "1|0\n3|0"}};
    for (size_t i = 0; i < G_N_ELEMENTS(modes); i++) {
        json_t *run = program_json(batchfix(f, 0, "import in.csv --table counter --mode %s --json --yes", modes[i][0]));
        assert_sql(f, modes[i][1], "SELECT * FROM counter ORDER BY id");
        batchfix(f, 0, "backout %s --yes", json_text_at(run, "name"));
        assert_contents(f, "counter", before);
    }
}

static void the_same_bytes_are_loaded_once(Fixture *f)
{
    sql(f, "CREATE TABLE heap (n INTEGER CHECK (n > 0))");
    write_file(f, "in.csv", "n\n1\n0\n");
    write_file(f, "else where/it's \"a\" copy.csv", "n\n1\n0\n");
    batchfix(f, 4, "import %s --table heap --yes", text_shell_word(f->arena, "else where/it's \"a\" copy.csv"));
    assert_contains(program_err(batchfix(f, 4, "import in.csv --table heap --yes")), "already finished");
    assert_exit(program_start(f, "sh -c 'cat in.csv | %s import - --table heap --yes'", batchfix_path(f)), 4);
    assert_sql(f, "1", "SELECT n FROM heap");
    batchfix(f, 4, "import in.csv --table heap --name other --yes");
    assert_sql(f, "1\n1", "SELECT n FROM heap");
    write_file(f, "in.csv", "n\n2\n");
    assert_contains(program_err(batchfix(f, 2, "import in.csv --table heap --name other --yes")), "has changed");
    assert_exit(program_start(f, "sh -c 'cat in.csv | %s import - --table heap --yes'", batchfix_path(f)), 0);
    assert_sql(f, "1\n1\n2", "SELECT n FROM heap ORDER BY n");
}

static void files_in_another_order_are_loaded_once(Fixture *f)
{
    sql(f, "CREATE TABLE heap (n INTEGER)");
    write_file(f, "a.csv", "n\n1\n");
    write_file(f, "b.csv", "n\n2\n");
    batchfix(f, 0, "import a.csv b.csv --table heap --yes");
    assert_contains(program_err(batchfix(f, 0, "import b.csv a.csv --table heap --yes")), "already finished");
    assert_sql(f, "1\n2", "SELECT n FROM heap ORDER BY n");
}

static void a_table_spelled_otherwise_is_loaded_once(Fixture *f)
{
    sql(f, "CREATE TABLE heap (n INTEGER)");
    write_file(f, "in.csv", "n\n1\n");
    batchfix(f, 0, "import in.csv --table heap --yes");
    batchfix(f, 0, "import in.csv --table %s --yes", per_engine(f, "HEAP", "HEAP", "'`heap`'"));
    batchfix(f, 0, "import in.csv --table %s.heap --yes", per_engine(f, "main", "public", f->database));
    assert_sql(f, "1", "SELECT n FROM heap");
}

static void a_sync_stages_the_differences_and_may_be_repeated(Fixture *f)
{
    make_counters(f, "counter", 3);
    write_file(f, "in.csv", "id,n\n1,0\n2,5\n9,6\n");
    const char *command = "import in.csv --table counter --mode sync --delete --json --yes --max-deleted";
    batchfix(f, 3, "%s 0", command);
    assert_json(program_json(batchfix(f, 0, "%s 1", command)), "total=3 completed=3");
    sql(f, "UPDATE counter SET n = 7 WHERE id = 1");
    assert_json(program_json(batchfix(f, 0, "%s 1 --again", command)), "total=1 completed=1");
    assert_sql(f, "1|0\n2|5\n9|6", "SELECT * FROM counter ORDER BY id");
}

static void a_killed_import_resumes(Fixture *f)
{
    sql(f, "CREATE TABLE heap (n INTEGER)");
    batchfix(f, 0, "export --query 'SELECT i AS n FROM %s' -o in.csv", series(f, 1000));
    Program *first = batchfix_start(f, "import in.csv --table heap --rate 200 --yes");
    WAIT_UNTIL(sql_int(f, "SELECT count(*) FROM heap") > 0);
    program_signal(first, SIGKILL);
    program_wait(first);
    batchfix(f, 0, "import in.csv --table heap --yes");
    assert_sql(f, "1000|1000", "SELECT count(*), count(DISTINCT n) FROM heap");
}

static void a_staged_run_needs_its_files_no_more(Fixture *f)
{
    make_counters(f, "counter", 3);
    const char *path = write_file(f, "in.csv", "Steps to take\n\nId,Step Size\n2,1\n");
    write_plan(f, "table = 'counter', from = { file = 'in.csv', types = { step_size = 'integer' } },"
                  " update = { n = 'n + :step_size' }");
    batchfix(f, 0, "stage fix.lua --yes");
    unlink(path);
    assert_contains(program_err(run_plan(f, 0)), "1 row above the header");
    write_file(f, "in.csv", "id,step_size\n3,1\n");
    assert_contains(program_err(run_plan(f, 2)), "in.csv has changed");
    assert_counted(f, "id = 2");
}

static void saved_files_give_the_same_rows(Fixture *f)
{
    make_refunds(f);
    write_file(f, "clean.csv", CLEAN);
    batchfix(f, 0, "import clean.csv --table refund --yes");
    const char *clean = table_contents(f, "refund");
    sql(f, "DELETE FROM refund");
    write_file(f, "a.csv", "\xEF\xBB\xBFRefunds\r\n\r\nDue;Full Name;ID;AMOUNT;\r\n4 Mar 2026;Ann;1;1,5;\r\n;;;;\r\n");
    write_file(f, "b.csv", "id|full-name|amount|due\n2|007|-1,234.25|3/25/2026\n");
    batchfix(f, 0, "import a.csv b.csv --table refund --yes");
    assert_contents(f, "refund", clean);
}

static void bad_input_is_refused_with_its_place(Fixture *f)
{
    static const char *const cases[][2] = {
        {"2abc,x,1,", "line 4, column \"id\""},
        {"3,far too long,1,", "line 4, column \"full_name\""},
        {"3,x,1.255,", "line 4, column \"amount\""},
        {"3,x,1,46085", "line 4, column \"due\""},
        {"Total,,-1232.75,", "line 4, column \"id\""},
        {",x,1,", "line 4, column \"id\": the key is NULL"},
        {"3,\"x,1,", "line 4"},
        {"3,x", "line 4"},
        {"01,x,1,", "line 4: duplicate key: id=1 comes twice, first on line 2"},
    };
    make_refunds(f);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        write_file(f, "in.csv", CLEAN "%s\n", cases[i][0]);
        assert_error(batchfix_start(f, "import in.csv --table refund --yes"), 2,
                     arena_printf(f->arena, "in.csv: %s", cases[i][1]));
    }
    write_file(f, "in.csv", "id,amont\n1,2\n");
    assert_error(batchfix_start(f, "import in.csv --table refund --yes"), 2, "\"amont\" is not in table");
    assert_sql(f, "", "SELECT * FROM refund");
    assert_int_equal(0, count_tables(f, "batchfix%data"));
    batchfix(f, 0, "import in.csv --table refund --columns amont=false --yes");
}

static void a_value_that_only_the_server_refuses_has_its_line(Fixture *f)
{
    sql(f, "CREATE TABLE doc (id INTEGER PRIMARY KEY, body %s)",
        per_engine(f, "", "jsonb", "VARCHAR(9) CHARACTER SET latin1"));
    write_file(f, "in.csv", "id,body\n1,1\n2,\xF0\x9F\x99\x82\n3,3\n");
    assert_error(batchfix_start(f, "import in.csv --table doc --yes"), 2, "in.csv: line 3, column \"body\"");
    write_plan(f, "table = 'doc', from = { file = 'in.csv' }");
    assert_error(batchfix_start(f, "audit fix.lua"), 2, "in.csv: line 3, column \"body\"");
    batchfix(f, 4, "import in.csv --table doc --max-bad-lines 1 --yes");
    assert_sql(f, "1\n3", "SELECT id FROM doc ORDER BY id");
}

static void bad_lines_are_set_aside_and_come_back(Fixture *f)
{
    make_refunds(f);
    write_file(f, "in.csv", CLEAN "3x,=1+1,-5,\n4,ragged\n1,again,1,\n5,too long a name,,\n6,fine,,\n");
    assert_error(batchfix_start(f, "import in.csv --table refund --max-bad-lines 3 --yes"), 2, "line 6");
    batchfix(f, 4, "import in.csv --table refund --max-bad-lines 4 --name fix --yes");
    batchfix(f, 4, "retry fix --yes");
    assert_status(f, "fix", "total=7 completed=3 failed=4 pending=0");
    assert_sql(f, "1|Ann\n2|007\n6|fine", "SELECT id, full_name FROM refund ORDER BY id");
    assert_sql(f, "1\n5", "SELECT id FROM %s WHERE status = 'FAILED' AND id > 0 ORDER BY id",
               plan_stage_table(f, "fix"));

    batchfix(f, 0, "export fix --status failed -o failed.csv");
    g_autoptr(GString) failed = g_string_new(read_file(f, "failed.csv"));
    assert_contains(failed->str, ",batchfix_error\n3x,'=1+1,'-5,,in.csv,4,,FAILED,");
    assert_contains(failed->str, "\n,,,,in.csv,5,\"4,ragged\",FAILED,");
    g_string_replace(failed, "\n3x,", "\n3,", 1);
    g_string_replace(failed, "\n,,,,", "\n4,,,,", 1);
    g_string_replace(failed, "\n1,again", "\n7,again", 1);
    g_string_replace(failed, "\n5,too long a name", "\n5,short", 1);
    write_file(f, "failed.csv", "%s", failed->str);
    batchfix(f, 0, "import failed.csv --table refund --yes");
    assert_sql(f, "=1+1", "SELECT full_name FROM refund WHERE id = 3 AND amount = -5");
    assert_int_equal(7, sql_int(f, "SELECT count(*) FROM refund"));

    batchfix(f, 0, "mark fix --status failed --as skipped --reason corrected --yes");
    batchfix(f, 0, "retry fix --status skipped --yes");
    assert_status(f, "fix", "completed=3 skipped=4");
}

static void a_sync_sets_bad_lines_aside_too(Fixture *f)
{
    make_counters(f, "counter", 3);
    write_file(f, "in.csv", "id,n\n1,0\n2,1\n3,x\n2,0\n");
    batchfix(f, 4, "import in.csv --table counter --mode sync --max-bad-lines 2 --name fix --yes");
    assert_status(f, "fix", "total=3 completed=1 failed=2");
    assert_counted(f, "id = 2");
}

static void a_corrected_import_replaces_one_that_never_began(Fixture *f)
{
    make_counters(f, "counter", 3);
    write_file(f, "in.csv", "id,n\n2,1\n");
    batchfix(f, 3, "import in.csv --table counter --mode sync --delete --max-deleted 1 --yes");
    batchfix(f, 0, "import in.csv --table counter --mode sync --delete --max-deleted 2 --yes");
    assert_sql(f, "2|1", "SELECT * FROM counter");
    assert_error(batchfix_start(f, "import in.csv --table counter --mode sync --yes"), 2, "other options");
}

static void a_record_past_the_packet_limit_is_refused(Fixture *f)
{
    sql(f, "CREATE TABLE doc (id INTEGER PRIMARY KEY, body LONGTEXT)");
    g_autofree char *body = g_strnfill((size_t)sql_int(f, "SELECT @@max_allowed_packet"), 'x');
    write_file(f, "in.csv", "id,body\n1,%s\n", body);
    assert_error(batchfix_start(f, "import in.csv --table doc --yes"), 2, "line 2, column \"body\"");
}

static void check_reads_the_file(Fixture *f)
{
    make_refunds(f);
    write_plan(f, "table = 'refund', from = { file = 'in.csv' }, insert = true");
    write_file(f, "in.csv", CLEAN);
    batchfix(f, 0, "check fix.lua");
    write_file(f, "in.csv", CLEAN "3x,,,\n");
    batchfix(f, 2, "check fix.lua");
    assert_int_equal(0, count_tables(f, "batchfix%"));
}

static void attachments_stay_in_their_folder(Fixture *f)
{
    sql(f, "CREATE TABLE person (id INTEGER PRIMARY KEY, photo %s)", per_engine(f, "BLOB", "bytea", "BLOB"));
    write_bytes(f, "in/a.png", "\0\xff", 2);
    write_file(f, "outside", "x");
    write_file(f, "in/bad.csv", "id,photo\n1,../outside\n");
    assert_error(batchfix_start(f, "import in/bad.csv --table person --attach photo --yes"), 2,
                 "line 2, column \"photo\"");
    write_file(f, "in/good.csv", "id,photo\n1,a.png\n2,\n");
    batchfix(f, 0, "import in/good.csv --table person --attach photo --yes");
    assert_string_equal("id,photo\n1,\\x00ff\n2,\n",
                        program_out(batchfix(f, 0, "export --query 'SELECT * FROM person ORDER BY id'")));
}

static void a_layout_file_is_kept_with_the_plan(Fixture *f)
{
    make_counters(f, "counter", 12);
    const char *layout = write_file(f, "layout.csv", "column,start,length\nid,1,3\nn,4,1\n");
    write_file(f, "in.txt", "0111\n");
    write_plan(f, "table = 'counter', from = { file = 'in.txt', layout = 'layout.csv' }, update = true");
    batchfix(f, 0, "stage fix.lua --yes");
    unlink(layout);
    batchfix(f, 0, "run fix --yes");
    assert_counted(f, "id = 11");
}

static void a_file_without_a_header_goes_by_position(Fixture *f)
{
    make_counters(f, "counter", 3);
    write_file(f, "a.csv", "1,1\n");
    write_file(f, "b.csv", "1,x,3\n");
    batchfix(f, 0, "import a.csv --table counter --mode update --no-header --yes");
    batchfix(f, 0, "import b.csv --table counter --mode update --header false --columns n,false,id --yes");
    assert_counted(f, "id <> 2");
}

static void export_only_reads(Fixture *f)
{
    make_counters(f, "counter", 3);
    assert_string_equal("a\n=1+1\n", program_out(batchfix(f, 0, "export --query \"SELECT '=1+1' AS a\"")));
    batchfix(f, 2, "export --query 'DELETE FROM counter' -o out.csv");
    batchfix(f, 2, "export --query 'SELECT nothing_such FROM counter' -o out.csv");
    assert_false(g_file_test(fixture_path(f, "out.csv"), G_FILE_TEST_EXISTS));
    assert_int_equal(0, count_tables(f, "batchfix%"));
    write_plan(f, COUNT_UP);
    run_plan(f, 0);
    assert_string_equal("id,batchfix_status,batchfix_error\n2,COMPLETED,\n",
                        program_out(batchfix(f, 0, "export fix --keys 2")));
    assert_string_equal(
        "n\n1\n",
        program_out(batchfix(f, 0, "export fix --keys 2 --query 'SELECT n FROM :after(counter) a, :batch b'")));
}

static void trim_is_a_switch_or_takes_a_value(Fixture *f)
{
    sql(f, "CREATE TABLE word (w VARCHAR(9))");
    write_file(f, "in.csv", "w\n x \n");
    static const char *const cases[][2] = {
        {"--trim", "x"}, {"--trim true", "x"}, {"--trim false", " x "}, {"--trim=false", " x "}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        batchfix(f, 0, "import %s in.csv --table word --name n%zu --yes", cases[i][0], i);
        assert_sql(f, cases[i][1], "SELECT w FROM word");
        sql(f, "DELETE FROM word");
    }
}

static void the_order_of_lines_does_not_change_the_numbering(Fixture *f)
{
    static const int sizes[] = {3, 37};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        const char *numbered[2];
        for (int down = 0; down < 2; down++) {
            const char *name = arena_printf(f->arena, "t%zu_%d", i, down);
            sql(f, "CREATE TABLE %s (id BIGINT PRIMARY KEY)", name);
            batchfix(f, 0, "export --query 'SELECT 3 * i - 9 AS id FROM %s ORDER BY 1 %s' -o in.csv",
                     series(f, sizes[i]), down ? "DESC" : "");
            json_t *run = program_json(batchfix(f, 0, "import in.csv --table %s --json --yes", name));
            numbered[down] = program_out(batchfix(f, 0, "export --query 'SELECT seq, thread_id, id FROM %s ORDER BY 1'",
                                                  json_text_at(run, "stage_table")));
        }
        assert_string_equal(numbered[1], numbered[0]);
    }
    write_file(f, "in.csv", "id\n100\n101\n0101\n");
    assert_contains(program_err(batchfix(f, 2, "import in.csv --table t0_0 --yes")), "line 4: duplicate key");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EVERY_ENGINE(each_mode_is_backed_out),
        ON_EVERY_ENGINE(the_same_bytes_are_loaded_once),
        ON_SQLITE(files_in_another_order_are_loaded_once),
        ON_EVERY_ENGINE(a_table_spelled_otherwise_is_loaded_once),
        ON_EVERY_ENGINE(a_sync_stages_the_differences_and_may_be_repeated),
        ON_POSTGRESQL(a_killed_import_resumes),
        ON_EVERY_ENGINE(a_staged_run_needs_its_files_no_more),
        ON_EVERY_ENGINE(saved_files_give_the_same_rows),
        ON_EVERY_ENGINE(bad_input_is_refused_with_its_place),
        ON_SERVERS(a_value_that_only_the_server_refuses_has_its_line),
        ON_EVERY_ENGINE(bad_lines_are_set_aside_and_come_back),
        ON_EVERY_ENGINE(a_sync_sets_bad_lines_aside_too),
        ON_SQLITE(a_corrected_import_replaces_one_that_never_began),
        ON_MARIADB_ONLY(a_record_past_the_packet_limit_is_refused),
        ON_EVERY_ENGINE(check_reads_the_file),
        ON_EVERY_ENGINE(attachments_stay_in_their_folder),
        ON_SQLITE(a_layout_file_is_kept_with_the_plan),
        ON_SQLITE(a_file_without_a_header_goes_by_position),
        ON_SQLITE(trim_is_a_switch_or_takes_a_value),
        ON_EVERY_ENGINE(the_order_of_lines_does_not_change_the_numbering),
        ON_EVERY_ENGINE(export_only_reads),
    };
    return RUN_TESTS(tests);
}
