#include "support/counters.h"

#include <string.h>

#include "base/text.h"
#include "support/tables.h"

void write_plan(Fixture *f, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *fields = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    write_file(f, "fix.lua", "return {\n%s\n}\n", fields);
}

Program *run_plan(Fixture *f, int expected)
{
    return batchfix(f, expected, "run fix.lua --yes");
}

void make_capped_counters(Fixture *f, int64_t count, const char *condition)
{
    sql(f, "CREATE TABLE counter (id BIGINT PRIMARY KEY, n INTEGER NOT NULL, cap INTEGER NOT NULL,"
           " CONSTRAINT capped CHECK (n <= cap))");
    sql(f, "INSERT INTO counter SELECT i, 0, 9 FROM %s", series(f, count));
    sql(f, "UPDATE counter SET cap = 0 WHERE %s", condition);
}

void assert_counted_at(const char *place, Fixture *f, const char *condition)
{
    assert_lines_at(
        arena_printf(f->arena, "%s: rows (id|n) that contradict \"%s\"", place, condition), "",
        sql_text(f, "SELECT id, n FROM counter WHERE n <> CASE WHEN %s THEN 1 ELSE 0 END ORDER BY id", condition));
}

void assert_error(Program *program, int expected, const char *cause)
{
    static const char label[] = "batchfix: error: ";
    assert_exit(program, expected);
    assert_contains(program_err(program), label);
    const char *message = strstr(program_err(program), label);
    assert_contains(message, cause);
    assert_lacks(message + 1, label);
}

void assert_plan_refused(Fixture *f, const char *fields, const char *cause)
{
    const char *before = table_contents(f, "counter");
    write_plan(f, "%s", fields);
    Program *program = batchfix_start(f, "run fix.lua --yes");
    if (program_wait(program) != 2)
        print_error("the plan: %s\n", fields);
    assert_error(program, 2, cause);
    assert_contents(f, "counter", before);
}

void run_sql_file(Fixture *f, const char *path)
{
    Arena *arena = f->arena;
    assert_exit(program_start(f, "bash -c 'source \"$0\" && run_sql \"$1\" <\"$2\"' %s %s %s",
                              text_shell_word(arena, source_path(arena, "scripts/lib/common.sh")),
                              text_shell_word(arena, f->url), text_shell_word(arena, path)),
                0);
}
