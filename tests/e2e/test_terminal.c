/* What a person at a terminal, or a log, gets: the confirmation, progress, Ctrl-C and help. */
#include "support/support.h"

static Program *answer(Fixture *f, const char *keys)
{
    make_counters(f, "counter", 1234);
    write_plan(f, COUNT_UP);
    Program *run = batchfix_start_on_terminal(f, "run fix.lua");
    program_await(run, "[y/N]");
    assert_contains(program_out(run), "1,234");
    assert_contains(program_out(run), "counter");
    assert_counted(f, "1 = 0");
    program_type(run, keys);
    return run;
}

static void yes_goes_ahead(Fixture *f)
{
    assert_exit(answer(f, "y\n"), 0);
    assert_counted(f, "1 = 1");
}

static void assert_declined(Fixture *f, const char *keys)
{
    int code = program_wait(answer(f, keys));
    assert_true(code == 2 || code == 5);
    assert_counted(f, "1 = 0");
}

static void a_switch_takes_no_value(Fixture *f)
{
    make_counters(f, "counter", 3);
    write_plan(f, COUNT_UP);
    assert_contains(program_err(batchfix(f, 2, "run fix.lua --yes=false")), "--yes takes no value");
    assert_counted(f, "1 = 0");
}

static void no_changes_nothing(Fixture *f)
{
    assert_declined(f, "n\n");
}

static void enter_alone_changes_nothing(Fixture *f)
{
    assert_declined(f, "\n");
}

static void end_of_input_changes_nothing(Fixture *f)
{
    assert_declined(f, "\004");
}

static void ctrl_c_at_the_question_changes_nothing(Fixture *f)
{
    assert_declined(f, "\003");
}

static void the_question_says_when_there_is_no_way_back(Fixture *f)
{
    make_counters(f, "counter", 3);
    write_plan(f, COUNT_UP "backout = false");
    Program *run = batchfix_start_on_terminal(f, "run fix.lua");
    program_await(run, "[y/N]");
    assert_contains(program_out(run), "backout = false");
}

static void without_a_terminal_yes_is_needed(Fixture *f)
{
    make_capped_counters(f, 3, "id = 2");
    write_plan(f, COUNT_UP);
    assert_error(batchfix_start(f, "run fix.lua"), 2, "--yes");
    assert_counted(f, "1 = 0");
    run_plan(f, 4);
    sql(f, "UPDATE counter SET cap = 9");
    assert_error(batchfix_start(f, "retry fix"), 2, "--yes");
    assert_status(f, "fix", "failed=1");
}

static void make_slow_plan(Fixture *f)
{
    make_counters(f, "counter", 3000);
    write_plan(f, COUNT_UP);
}

static void assert_stopped_cleanly(Fixture *f, Program *run)
{
    assert_exit(run, 5);
    const json_t *status = plan_status(f, "fix");
    assert_json(status, "state=stopped failed=0");
    assert_int_equal(json_int_at(status, "completed"), sql_int(f, "SELECT SUM(n) FROM counter"));
    assert_contains(json_text_at(status, "next"), "batchfix run fix");
    batchfix(f, 0, "run fix.lua --yes --rate 1000000");
    assert_counted(f, "1 = 1");
}

static void a_terminal_shows_a_bar_and_ctrl_c_stops(Fixture *f)
{
    make_slow_plan(f);
    fixture_setenv(f, "TERM", "xterm");
    Program *run = batchfix_start_on_terminal(f, "run fix.lua --yes --rate 100 --threads 3");
    program_await(run, "....]");
    program_await(run, "/s");
    program_await(run, "ETA");
    program_type(run, "\003");
    assert_stopped_cleanly(f, run);
}

static void a_log_gets_plain_lines_and_sigterm_stops(Fixture *f)
{
    make_slow_plan(f);
    Program *run = batchfix_start(f, "run fix.lua --yes --rate 100");
    WAIT_UNTIL(!program_running(run) || sql_int(f, "SELECT SUM(n) FROM counter") > 0);
    assert_status(f, "fix", "state=running");
    program_signal(run, SIGTERM);
    assert_stopped_cleanly(f, run);
    assert_lacks(program_err(run), "\r");
    assert_lacks(program_err(run), "\033");
}

static void users_text_cannot_steer_the_terminal(Fixture *f)
{
    make_counters(f, "counter", 3);
    write_plan(f, COUNT_UP "title = 'a\\27[2Jb', ticket = 'c\\27]0;d\\7'");
    Program *run = run_plan(f, 0);
    assert_lacks(program_out(run), "\033");
    assert_lacks(program_err(run), "\033");
    assert_lacks(program_out(batchfix(f, 0, "status fix")), "\033");
}

static void help_and_version_need_no_database(Fixture *f)
{
    static const char *const commands[] = {"stage", "run", "retry", "validate", "status", "backout"};
    fixture_setenv(f, "BATCHFIX_DB", nullptr);
    assert_true(g_regex_match_simple("^batchfix \\d+\\.\\d+", program_out(batchfix(f, 0, "--version")), 0, 0));
    const char *help = program_out(batchfix(f, 0, "--help"));
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        assert_contains(help, commands[i]);
        assert_contains(program_out(batchfix(f, 0, "%s --help", commands[i])), "--db");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EVERY_ENGINE(yes_goes_ahead),
        ON_SQLITE(a_switch_takes_no_value),
        ON_SQLITE(no_changes_nothing),
        ON_SQLITE(enter_alone_changes_nothing),
        ON_SQLITE(end_of_input_changes_nothing),
        ON_SQLITE(ctrl_c_at_the_question_changes_nothing),
        ON_SQLITE(the_question_says_when_there_is_no_way_back),
        ON_SQLITE(without_a_terminal_yes_is_needed),
        ON_EVERY_ENGINE(a_terminal_shows_a_bar_and_ctrl_c_stops),
        ON_EVERY_ENGINE(a_log_gets_plain_lines_and_sigterm_stops),
        ON_SQLITE(users_text_cannot_steer_the_terminal),
        ON_SQLITE(help_and_version_need_no_database),
    };
    return RUN_TESTS(tests);
}
