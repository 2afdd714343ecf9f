#include "support/program.h"

#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "support/unsupported.h"

constexpr int PATIENCE_SECONDS = 120;
constexpr int SIGNALLED = 128;
constexpr int SANITIZER_EXIT = 99; /* as scripts/test sets it */

struct Program {
    Arena *arena;
    const char *command;
    GPid pid;
    int exit_code; /* -1 while it runs */
    int last_signal;
    bool on_terminal;
    int out, err; /* files; on a terminal, `out` is its master side */
    GString *out_text, *err_text;
};

static void program_free(void *pointer)
{
    Program *program = pointer;
    if (program->pid && program->exit_code < 0) {
        kill(-program->pid, SIGKILL);
        waitpid(program->pid, nullptr, 0);
    }
    close(program->out);
    close(program->err);
    g_string_free(program->out_text, true);
    g_string_free(program->err_text, true);
    g_free(program);
}

/* A session of its own keeps the program off the terminal that runs the tests. */
static void prepare_child(void *pointer)
{
    const Program *program = pointer;
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    (void)signal(SIGINT, SIG_DFL);
    (void)signal(SIGPIPE, SIG_DFL);
    if (program->on_terminal)
        ioctl(STDIN_FILENO, TIOCSCTTY, 0);
}

static int open_output(Fixture *f)
{
    return g_mkstemp_full(arena_printf(f->arena, "%s/.output-XXXXXX", f->folder), O_RDWR | O_APPEND, 0600);
}

static Program *start(Fixture *f, const char *command, bool on_terminal)
{
    Program *program = arena_keep(f->arena, g_new0(Program, 1), program_free);
    *program = (Program){.arena = f->arena,
                         .command = command,
                         .exit_code = -1,
                         .on_terminal = on_terminal,
                         .err = open_output(f),
                         .out_text = g_string_new(nullptr),
                         .err_text = g_string_new(nullptr)};
    int terminal = -1;
    if (on_terminal)
        assert_return_code(openpty(&program->out, &terminal, nullptr, nullptr, &(struct winsize){24, 100, 0, 0}), 0);
    else
        program->out = open_output(f);

    g_auto(GStrv) words = nullptr;
    g_autoptr(GError) error = nullptr;
    if (!g_shell_parse_argv(command, nullptr, &words, &error) ||
        !g_spawn_async_with_fds(f->folder, words, f->environment, G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_SEARCH_PATH,
                                prepare_child, program, &program->pid, terminal, on_terminal ? terminal : program->out,
                                on_terminal ? terminal : program->err, &error))
        fail_test("%s: %s", command, error->message);
    if (on_terminal)
        close(terminal);
    return program;
}

const char *batchfix_path(Fixture *f)
{
    const char *path = g_getenv("BATCHFIX_BIN");
    return source_path(f->arena, path ? path : BUILD_FOLDER "/batchfix");
}

static Program *G_GNUC_PRINTF(3, 0) start_batchfix(Fixture *f, bool on_terminal, const char *format, va_list arguments)
{
    g_autofree char *words = g_strdup_vprintf(format, arguments);
    return start(f, arena_printf(f->arena, "%s %s", text_shell_word(f->arena, batchfix_path(f)), words), on_terminal);
}

Program *batchfix(Fixture *f, int expected, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Program *program = start_batchfix(f, false, format, arguments);
    va_end(arguments);
    assert_exit(program, expected);
    return program;
}

Program *batchfix_start(Fixture *f, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Program *program = start_batchfix(f, false, format, arguments);
    va_end(arguments);
    return program;
}

Program *batchfix_start_on_terminal(Fixture *f, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Program *program = start_batchfix(f, true, format, arguments);
    va_end(arguments);
    return program;
}

Program *program_start(Fixture *f, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *command = arena_keep(f->arena, g_strdup_vprintf(format, arguments), g_free);
    va_end(arguments);
    return start(f, command, false);
}

static void read_more(int file, GString *text, bool is_terminal)
{
    char buffer[4096];
    while (!is_terminal || poll(&(struct pollfd){file, POLLIN, 0}, 1, 0) > 0) {
        ssize_t length =
            is_terminal ? read(file, buffer, sizeof buffer) : pread(file, buffer, sizeof buffer, (off_t)text->len);
        if (length <= 0)
            return;
        g_string_append_len(text, buffer, length);
    }
}

static void collect_output(Program *program)
{
    read_more(program->out, program->out_text, program->on_terminal);
    read_more(program->err, program->err_text, false);
}

const char *program_out(Program *program)
{
    collect_output(program);
    return arena_copy(program->arena, program->out_text->str);
}

const char *program_err(Program *program)
{
    collect_output(program);
    return arena_copy(program->arena, (program->on_terminal ? program->out_text : program->err_text)->str);
}

[[noreturn]] static void fail_program(Program *program, const char *problem)
{
    collect_output(program);
    fail_test("%s\n%s\n--- standard output\n%s--- standard error\n%s---", program->command, problem,
              program->out_text->str, program->err_text->str);
}

bool program_running(Program *program)
{
    int status = 0;
    collect_output(program);
    if (program->exit_code >= 0 || waitpid(program->pid, &status, WNOHANG) <= 0)
        return program->exit_code < 0;
    program->exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : SIGNALLED + WTERMSIG(status);
    if (WIFSIGNALED(status) && WTERMSIG(status) != program->last_signal)
        fail_program(program, g_strsignal(WTERMSIG(status)));
    if (program->exit_code == SANITIZER_EXIT)
        fail_program(program, "a sanitizer found a fault");
    collect_output(program);
    return false;
}

void program_signal(Program *program, int signal_number)
{
    program->last_signal = signal_number;
    if (program->exit_code < 0)
        kill(program->pid, signal_number);
}

static bool has_written(const Program *program, const char *text)
{
    return text && (strstr(program->out_text->str, text) || strstr(program->err_text->str, text));
}

/* Until it ends, or has written `text` unless that is NULL. */
static void follow(Program *program, const char *text)
{
    int64_t deadline = g_get_monotonic_time() + (int64_t)PATIENCE_SECONDS * G_USEC_PER_SEC;
    while (program_running(program) && !has_written(program, text)) {
        if (g_get_monotonic_time() > deadline)
            fail_program(program, "gave up waiting for it");
        g_usleep(2000);
    }
}

int program_wait(Program *program)
{
    follow(program, nullptr);
    return program->exit_code;
}

void assert_exit(Program *program, int expected)
{
    if (program_wait(program) == expected)
        return;
    skip_if_refused(program_err(program));
    fail_program(program, arena_printf(program->arena, "exited %d, not %d", program->exit_code, expected));
}

void program_await(Program *program, const char *text)
{
    follow(program, text);
    if (!has_written(program, text))
        fail_program(program, arena_printf(program->arena, "ended without writing \"%s\"", text));
}

void program_type(Program *program, const char *keys)
{
    if (strchr(keys, '\003'))
        program->last_signal = SIGINT;
    assert_int_equal(write(program->out, keys, strlen(keys)), strlen(keys));
}

static void release_json(void *json)
{
    json_decref(json);
}

json_t *program_json(Program *program)
{
    json_error_t error;
    json_t *json = json_loads(program_out(program), JSON_REJECT_DUPLICATES, &error);
    if (!json)
        fail_program(program, arena_printf(program->arena, "did not print JSON: %s", error.text));
    return arena_keep(program->arena, json, release_json);
}

json_t *plan_status(Fixture *f, const char *plan)
{
    return program_json(batchfix(f, 0, "status %s --json", plan));
}

const char *plan_stage_table(Fixture *f, const char *plan)
{
    return json_text_at(plan_status(f, plan), "stage_table");
}

int64_t json_int_at(const json_t *object, const char *name)
{
    if (!json_is_integer(json_object_get(object, name)))
        fail_test("no integer \"%s\" in %s", name, json_dumps(object, 0));
    return json_integer_value(json_object_get(object, name));
}

const char *json_text_at(const json_t *object, const char *name)
{
    if (!json_is_string(json_object_get(object, name)))
        fail_test("no string \"%s\" in %s", name, json_dumps(object, 0));
    return json_string_value(json_object_get(object, name));
}

void assert_json_at(const char *place, const json_t *object, const char *fields)
{
    g_auto(GStrv) expectations = g_strsplit(fields, " ", 0);
    for (char **expectation = expectations; *expectation; expectation++) {
        g_auto(GStrv) sides = g_strsplit(*expectation, "=", 2);
        const json_t *value = json_object_get(object, sides[0]);
        g_autofree char *encoded = json_dumps(value, JSON_ENCODE_ANY);
        if (!value || g_strcmp0(json_is_string(value) ? json_string_value(value) : encoded, sides[1]) != 0)
            fail_test("%s: expected %s in %s", place, *expectation, json_dumps(object, 0));
    }
}
