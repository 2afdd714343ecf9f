#include "cli/console.h"

#include <poll.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/interrupt.h"
#include "base/redact.h"
#include "base/text.h"
#include "report/status.h"
#include "report/words.h"

#define BAR_INTERVAL (200 * G_TIME_SPAN_MILLISECOND)
#define FIRST_LOG_LINE G_TIME_SPAN_SECOND
#define LONGEST_LOG_INTERVAL (60 * G_TIME_SPAN_SECOND)

constexpr int BAR_WIDTH = 20;
constexpr int USUAL_COLUMNS = 80;
constexpr int USUAL_ROWS = 24;
constexpr int ANSWER_POLL_MILLISECONDS = 100;

static void write_line(FILE *stream, const char *format, va_list arguments) G_GNUC_PRINTF(2, 0);
static void write_line(FILE *stream, const char *format, va_list arguments)
{
    g_autoptr(Arena) arena = arena_new();
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    fprintf(stream, "%s\n", text_printable(arena, redact(arena, text)));
    fflush(stream);
}

void console_print(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_line(stdout, format, arguments);
    va_end(arguments);
}

/* String by string, since escaping would disguise a password. */
static void redact_strings(json_t *json)
{
    g_autoptr(Arena) arena = arena_new();
    GPtrArray *values = arena_list(arena);
    g_ptr_array_add(values, json);
    for (guint i = 0; i < values->len; i++) {
        json_t *value = values->pdata[i];
        for (size_t item = 0; item < json_array_size(value); item++)
            g_ptr_array_add(values, json_array_get(value, item));
        for (void *field = json_object_iter(value); field; field = json_object_iter_next(value, field))
            g_ptr_array_add(values, json_object_iter_value(field));
        if (json_is_string(value))
            json_string_set(value, redact(arena, json_string_value(value)));
    }
}

void console_print_json(json_t *json)
{
    redact_strings(json);
    json_dumpf(json, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(6));
    json_decref(json);
    putchar('\n');
    fflush(stdout);
}

bool console_can_redraw(void)
{
    return isatty(STDOUT_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

void console_redraw(const char *screen, bool is_last, int *drawn)
{
    g_autoptr(Arena) arena = arena_new();
    struct winsize size = {};
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || !size.ws_col || !size.ws_row)
        size = (struct winsize){.ws_row = USUAL_ROWS, .ws_col = USUAL_COLUMNS};
    g_autoptr(GString) frame = g_string_new(*drawn ? arena_printf(arena, "\r\033[%dA\033[J", *drawn) : "");
    g_auto(GStrv) lines = g_strsplit(words_plain(arena, screen), "\n", 0);
    /* A line that wraps or scrolls away could not be taken back. */
    for (*drawn = 0; lines[*drawn] && (is_last || *drawn < size.ws_row - 1); ++*drawn)
        g_string_append_printf(frame, "%s\n", is_last ? lines[*drawn] : words_cut(arena, lines[*drawn], size.ws_col));
    fputs(frame->str, stdout);
    fflush(stdout);
}

void console_end_progress(Terminal *terminal)
{
    if (terminal->shows_bar)
        fputs("\r\033[K", stderr);
    terminal->shows_bar = false;
}

void console_say(Terminal *terminal, const char *format, ...)
{
    console_end_progress(terminal);
    va_list arguments;
    va_start(arguments, format);
    write_line(stderr, format, arguments);
    va_end(arguments);
}

void console_report(Terminal *terminal, const Error *error)
{
    console_say(terminal, "batchfix: %s%s", error->class == ERROR_STOPPED ? "" : "error: ", error->message);
    if (error->detail)
        console_say(terminal, "%s", error->detail);
    if (error->hint)
        console_say(terminal, "hint: %s", error->hint);
}

const char *console_results(Arena *arena, Phase phase, const GPtrArray *results)
{
    GPtrArray *lines = arena_list(arena);
    guint failed = 0;
    FOR_EACH (const ValidationResult, result, results) {
        arena_add(arena, lines, "  %s  %s", result->passed ? "ok  " : "FAIL", result->name);
        g_auto(GStrv) message = g_strsplit(result->message ? result->message : "", "\n", 0);
        for (char **line = message; *line; line++)
            arena_add(arena, lines, "        %s", *line);
        failed += !result->passed;
    }
    arena_add(arena, lines, "%s %s: %u of %u tests passed", phase == PHASE_PRE ? "pre" : "post",
              failed ? "FAILED" : "passed", results->len - failed, results->len);
    return arena_join(arena, lines, "\n");
}

bool console_can_ask(void)
{
    return isatty(STDIN_FILENO);
}

const char *console_ask_password(const char *database)
{
    g_autofree char *prompt = g_strdup_printf("Password for %s: ", database);
    return console_can_ask() ? getpass(prompt) : nullptr;
}

static void say(void *terminal, const char *message)
{
    console_say(terminal, "%s", message);
}

static void show_results(void *terminal, Phase phase, const GPtrArray *results)
{
    g_autoptr(Arena) arena = arena_new();
    console_say(terminal, "%s", console_results(arena, phase, results));
}

static const char *describe_progress(Arena *arena, const Progress *progress, bool with_bar)
{
    const Tally *tally = &progress->tally;
    const int64_t left = tally->of[progress->from];
    const int64_t total =
        progress->from == KEY_PENDING ? tally_total(tally) : tally_applied(tally) + tally->of[KEY_REVERTED];
    const KeyStatus bad = progress->from == KEY_PENDING ? KEY_FAILED : KEY_CONFLICT;
    GPtrArray *parts = arena_list(arena);
    if (with_bar)
        arena_add(arena, parts, "%s", status_bar(arena, total - left, total, BAR_WIDTH));
    arena_add(arena, parts, "%d%%  %s of %s", total ? (int)((total - left) * 100 / total) : 100,
              text_count(arena, total - left), text_count(arena, total));
    if (progress->waiting_for)
        arena_add(arena, parts, "waiting for %s", progress->waiting_for);
    else if (progress->keys_per_second > 0)
        arena_add(arena, parts, "%s/s  ETA %s", words_rate(arena, progress->keys_per_second),
                  text_duration(arena, (double)left / progress->keys_per_second));
    if (tally->of[bad])
        arena_add(arena, parts, "%s %s", text_count(arena, tally->of[bad]), key_status_field(bad));
    return arena_join(arena, parts, "  ");
}

/* A log gets a line now and then, ever more rarely, and whenever the reason to wait changes. */
static void show_progress(const Progress *progress, void *context)
{
    Terminal *terminal = context;
    const int64_t now = g_get_monotonic_time();
    const bool draws_bar = isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    if (!terminal->began_at)
        terminal->began_at = now;
    const bool is_news = progress->waiting_for && !terminal->shows_wait;
    const int64_t interval = draws_bar ? BAR_INTERVAL
                             : is_news ? FIRST_LOG_LINE
                                       : CLAMP((now - terminal->began_at) / 2, FIRST_LOG_LINE, LONGEST_LOG_INTERVAL);
    if (now - MAX(terminal->shown_at, draws_bar ? 0 : terminal->began_at) < interval)
        return;
    terminal->shown_at = now;
    terminal->shows_wait = progress->waiting_for != nullptr;
    g_autoptr(Arena) arena = arena_new();
    const char *line = describe_progress(arena, progress, draws_bar);
    if (!draws_bar) {
        console_say(terminal, "progress: %s", line);
        return;
    }
    struct winsize size = {};
    const size_t columns = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : USUAL_COLUMNS;
    fprintf(stderr, "\r%s\033[K", text_line(arena, redact(arena, line), columns - 1));
    terminal->shows_bar = true;
}

static bool can_confirm(void *context, Error **error)
{
    if (((const Terminal *)context)->yes || console_can_ask())
        return true;
    error_set(error, ERROR_REFUSED, "this command changes data, and there is no terminal to ask on");
    return error_hint(error, "Add --yes.");
}

static bool confirm(void *context, const char *summary, const char *question, Error **error)
{
    Terminal *terminal = context;
    if (!can_confirm(context, error))
        return false;
    console_say(terminal, "%s", summary);
    if (terminal->yes)
        return true;
    fprintf(stderr, "%s [y/N] ", question);
    struct pollfd keyboard = {.fd = STDIN_FILENO, .events = POLLIN};
    while (!interrupt_requested() && poll(&keyboard, 1, ANSWER_POLL_MILLISECONDS) <= 0)
        continue;
    char answer[64] = "";
    if (interrupt_requested() || !fgets(answer, sizeof answer, stdin))
        fputc('\n', stderr);
    if (interrupt_requested())
        return error_set(error, ERROR_STOPPED, "stopped at the question, so nothing was changed");
    g_strstrip(answer);
    return g_ascii_strcasecmp(answer, "y") == 0 || g_ascii_strcasecmp(answer, "yes") == 0 ||
           error_set(error, ERROR_REFUSED, "not confirmed, so nothing was changed");
}

Console console_on(Terminal *terminal)
{
    return (Console){terminal, say, show_progress, show_results, can_confirm, confirm};
}
