/* The manual's examples work, and it names every command and option. */
#include "base/text.h"
#include "plan/plan.h"
#include "support/support.h"

/* What the first group of `pattern` matches, each time. */
static GPtrArray *find_all(Fixture *f, const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_DOTALL | G_REGEX_MULTILINE, 0, nullptr);
    g_autoptr(GMatchInfo) match = nullptr;
    GPtrArray *found = arena_list(f->arena);
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match); g_match_info_next(match, nullptr))
        g_ptr_array_add(found, arena_keep(f->arena, g_match_info_fetch(match, 1), g_free));
    return found;
}

static GPtrArray *examples(Fixture *f, const char *page, const char *language)
{
    return find_all(f, arena_printf(f->arena, "^```%s\n(.*?)^```", language),
                    read_file(f, source_path(f->arena, page)));
}

static void the_first_fix_works_as_typed(Fixture *f)
{
    const GPtrArray *files = examples(f, "docs/first-fix.md", "lua");
    FOR_EACH (const char, file, files)
        write_file(f, find_all(f, "\\A-- (\\S+)", file)->pdata[0], "%s", file);
    g_autoptr(GString) script = g_string_new(arena_join(f->arena, examples(f, "docs/first-fix.md", "sh"), ""));
    g_string_replace(script, "# exits ", "&& false || test $? = ", 0);
    g_string_prepend(script, "batchfix() { \"$0\" \"$@\"; }\n");
    g_string_append(script, "sqlite3 billing.db \"SELECT 'refunded', COUNT(*) FROM account WHERE fees = 1\"");
    Program *program = program_start(f, "bash -e -c %s %s", text_shell_word(f->arena, script->str),
                                     text_shell_word(f->arena, batchfix_path(f)));
    assert_exit(program, 0);
    assert_contains(program_out(program), "COMPLETED|10\nPENDING|240");
    assert_contains(read_file(f, "refund.html"), "each account gained exactly the fee");
    assert_contains(program_out(program), "refunded|750");
}

static guint load_plans(Fixture *f, const char *page)
{
    guint count = 0;
    const GPtrArray *blocks = examples(f, page, "lua");
    FOR_EACH (const char, block, blocks) {
        if (!g_regex_match_simple("^return \\{", block, G_REGEX_MULTILINE, 0))
            continue;
        const GPtrArray *named = find_all(f, "\"([\\w./]+\\.(?:lua|sql))\"", block);
        FOR_EACH (const char, name, named)
            write_file(f, arena_printf(f->arena, "plans/%s", name), "%s",
                       g_str_has_suffix(name, ".sql") ? "SELECT 1" : "it('x', print)");
        g_autoptr(Error) error = nullptr;
        Plan *plan = plan_read(write_file(f, "plans/example.lua", "%s", block), nullptr, &error);
        if (!plan)
            fail_test("%s: %s", page, error->message);
        plan_free(plan);
        count++;
    }
    return count;
}

static void every_whole_plan_loads(Fixture *f)
{
    GDir *docs =
        arena_keep(f->arena, g_dir_open(source_path(f->arena, "docs"), 0, nullptr), (GDestroyNotify)g_dir_close);
    guint count = load_plans(f, "README.md");
    for (const char *name; (name = g_dir_read_name(docs));)
        count += g_str_has_suffix(name, ".md") ? load_plans(f, arena_printf(f->arena, "docs/%s", name)) : 0;
    assert_true(count >= 3);
}

static void every_command_and_option_is_listed(Fixture *f)
{
    const char *page = read_file(f, source_path(f->arena, "docs/commands.md"));
    const GPtrArray *commands = find_all(f, "^  ([a-z]+) ", program_out(batchfix(f, 0, "--help")));
    assert_true(commands->len > 20);
    FOR_EACH (const char, command, commands) {
        GPtrArray *names = find_all(f, "^  (?:-., )?(--[a-z-]+)", program_out(batchfix(f, 0, "%s --help", command)));
        g_ptr_array_add(names, (void *)command);
        FOR_EACH (const char, name, names) {
            if (!find_all(f, arena_printf(f->arena, "(`%s[ `])", name), page)->len)
                fail_test("docs/commands.md lacks %s", name);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {ON_SQLITE(the_first_fix_works_as_typed), ON_SQLITE(every_whole_plan_loads),
                                       ON_SQLITE(every_command_and_option_is_listed)};
    return RUN_TESTS(tests);
}
