/* Several threads load several files, each of several chunks. */
#include "support/support.h"

constexpr int FILES = 3;
constexpr int LINES = 1500;
constexpr int PADDING = 3000;
constexpr int BAD_EVERY = 700;

static void every_line_is_loaded_once(Fixture *f)
{
    sql(f, "CREATE TABLE wide (id INTEGER PRIMARY KEY, padding TEXT)");
    g_autofree char *padding = g_strnfill(PADDING, 'x');
    for (int file = 0; file < FILES; file++) {
        g_autoptr(GString) text = g_string_new("id,padding\n");
        for (int line = 2; line <= LINES + 1; line++)
            g_string_append_printf(text, "%d%s,%s\n", line * FILES + file, line % BAD_EVERY ? "" : "?", padding);
        write_bytes(f, arena_printf(f->arena, "%d.csv", file), text->str, text->len);
    }
    batchfix(f, 4, "import 0.csv 1.csv 2.csv --table wide --name fix --threads 4 --max-bad-lines 6 --yes");
    assert_status(f, "fix", "total=4500 completed=4494 failed=6");
    assert_int_equal(4494, sql_int(f, "SELECT count(*) FROM wide WHERE length(padding) = %d", PADDING));
    assert_contains(program_out(batchfix(f, 0, "export fix --status failed")), ",2.csv,1400,,FAILED,");
}

static const char *fingerprint_of(Fixture *f, const char *text)
{
    write_file(f, "in.csv", "%s", text);
    batchfix(f, 0, "stage fix.lua --replace --yes");
    return json_text_at(plan_status(f, "fix"), "fingerprint");
}

static void the_fingerprint_follows_the_values(Fixture *f)
{
    make_counters(f, "counter", 2);
    write_plan(f, "table = 'counter', from = { file = 'in.csv' }, update = true");
    const char *first = fingerprint_of(f, "id,n\n1,5\n2,6\n");
    assert_string_equal(first, fingerprint_of(f, "ID;N\r\n2;6\r\n1;5\r\n"));
    assert_string_not_equal(first, fingerprint_of(f, "id,n\n1,6\n2,5\n"));
    assert_string_equal(first, fingerprint_of(f, "n,id\n5,1\n6,2\n"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EVERY_ENGINE(every_line_is_loaded_once),
        ON_SQLITE(the_fingerprint_follows_the_values),
    };
    return RUN_TESTS(tests);
}
