/* The installed program, away from the checkout and in the hands of a user who is not root. */
#include <unistd.h>

#include "base/text.h"
#include "support/support.h"

/* Runs a script in the test's folder, where $SOURCE is the checkout, and returns its output. */
static const char *shell(Fixture *f, const char *script)
{
    fixture_setenv(f, "SOURCE", SOURCE_FOLDER);
    fixture_setenv(f, "MAKEFLAGS", nullptr);
    Program *program = program_start(f, "bash -euo pipefail -c %s", text_shell_word(f->arena, script));
    assert_exit(program, 0);
    return program_out(program);
}

static void make(Fixture *f, const char *arguments)
{
    shell(f, arena_printf(f->arena, "make -C \"$SOURCE\" BUILD=%s --old-file %s/batchfix %s", BUILD_FOLDER,
                          BUILD_FOLDER, arguments));
}

static void assert_fixes_as_a_user(Fixture *f, const char *prefix)
{
    const char *examples = arena_printf(f->arena, "%s/share/batchfix/examples", prefix);
    run_sql_file(f, fixture_path(f, arena_printf(f->arena, "%s/scripts/samples/billing.sql", examples)));
    sql(f, "UPDATE account SET cap_cents = cap_cents + 500");
    const bool is_root = geteuid() == 0;
    if (is_root)
        shell(f, "chown nobody . test.db");
    shell(f, arena_printf(f->arena, "%s %s/bin/batchfix run %s/plans/eu_fee_refund.lua --yes",
                          is_root ? "setpriv --reuid nobody --regid $(id -g nobody) --clear-groups" : "", prefix,
                          examples));
    assert_status(f, "eu_fee_refund", "state=finished completed=2500 pre=passed post=passed");
    assert_sql(f, "0", "SELECT COUNT(*) FROM account WHERE fee_count = 2");
}

static void from_the_debian_package(Fixture *f)
{
    if (!g_file_test("/etc/debian_version", G_FILE_TEST_EXISTS))
        skip_test("a Debian package is built only on Debian and its kin");
#ifdef __SANITIZE_ADDRESS__
    skip_test("a sanitizer's library may belong to no Debian package");
#endif
    make(f, "deb DEB_FOLDER=\"$PWD\"");
    const char *depends = shell(f, "dpkg-deb --field batchfix_*.deb Depends");
    assert_contains(depends, "libodbc");
    assert_contains(depends, "liblua5.4");
    assert_contains(shell(f, "dpkg-deb --field batchfix_*.deb Recommends"), "odbc-postgresql");
    shell(f, "dpkg-deb --extract batchfix_*.deb root");
    assert_fixes_as_a_user(f, "root/usr");
}

static void from_a_clone(Fixture *f)
{
    require_slow_tests();
    if (!g_file_test(SOURCE_FOLDER "/.git", G_FILE_TEST_EXISTS))
        skip_test("the source is not a git repository");
    shell(f, "git clone --quiet --depth 1 \"file://$SOURCE\" clone;"
             "make -C clone --jobs $(nproc) install BUILD=build CFLAGS=-O0 PREFIX=\"$PWD/local\"; rm -rf clone");
    assert_fixes_as_a_user(f, "local");
}

static void uninstall_leaves_only_what_is_not_its_own(Fixture *f)
{
    write_file(f, "a root/opt/share/batchfix/examples/plans/mine.lua", "return {}");
    make(f, "install DESTDIR=\"$PWD/a root\" PREFIX=/opt");
    const char *manual = read_file(f, "a root/opt/share/man/man1/batchfix.1");
    assert_contains(manual, "backout PLAN");
    assert_contains(manual, "fingerprint HASH");
    assert_contains(read_file(f, "a root/opt/share/man/man5/batchfix-plan.5"), "/opt/share/doc/batchfix");
    make(f, "uninstall DESTDIR=\"$PWD/a root\" PREFIX=/opt");
    assert_string_equal(shell(f, "find 'a root' -type f"), "a root/opt/share/batchfix/examples/plans/mine.lua\n");
}

static void assert_completes(Fixture *f, const char *script, const char *words, const char *offered, const char *unfit)
{
    const char *offers = shell(
        f, arena_printf(f->arena, "set -- %s %s; %s", text_shell_word(f->arena, batchfix_path(f)), words, script));
    assert_contains(offers, offered);
    assert_lacks(offers, unfit);
}

static void completions_follow_the_help(Fixture *f)
{
    static const char bash[] = "set +e; source \"$SOURCE/packaging/batchfix.bash\"; COMP_WORDS=(\"$@\");"
                               "COMP_CWORD=$(($# - 1)); _batchfix \"$1\" \"${@: -1}\" \"${@: -2:1}\";"
                               "echo \"${COMPREPLY[@]}\"";
    /* Without a terminal, zsh's two functions that show the offers give way to ones that print them. */
    static const char zsh[] = "zsh -f -o extendedglob -c '_describe() { print -l -- ${(P)2} }; _files() { print $~2 };"
                              "words=(\"$@\") CURRENT=$# PREFIX=$@[-1]; f() { source $SOURCE/packaging/_batchfix }; f'"
                              " zsh \"$@\"";
    write_file(f, "fix.lua", "return {}");
    for (size_t i = 0; i < 2; i++) {
        assert_completes(f, i ? zsh : bash, "''", "backout", "--db");
        assert_completes(f, i ? zsh : bash, "run fix.lua --", "--fingerprint", "--replace");
        assert_completes(f, i ? zsh : bash, "stage --", "--yes", "--fingerprint");
        assert_completes(f, i ? zsh : bash, "run ''", "fix.lua", "test.db");
    }
}

static void an_old_compiler_is_refused(Fixture *f)
{
    Program *make = program_start(f, "make -C '%s' BUILD='%s' 'CC=cc -undef -D__GNUC__=15'", source_path(f->arena, "."),
                                  fixture_path(f, "build"));
    assert_int_equal(2, program_wait(make));
    assert_contains(program_err(make), "needs GCC 16");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_SQLITE(from_the_debian_package),
        ON_SQLITE(from_a_clone),
        ON_SQLITE(uninstall_leaves_only_what_is_not_its_own),
        ON_SQLITE(completions_follow_the_help),
        ON_SQLITE(an_old_compiler_is_refused),
    };
    return RUN_TESTS(tests);
}
