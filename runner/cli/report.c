#include "report/report.h"

#include <errno.h>
#include <stdio.h>

#include "cli/commands.h"

static const char *compose(Cli *cli, bool with_values)
{
    Job *job = &cli->job;
    if (!cli_open_plan(cli, SESSION_READER) || !job_require_run(job, &cli->error) ||
        !(job->plan = job_stored_plan(job, nullptr, &cli->error)))
        return nullptr;
    Status *status = status_read(job->ledger, cli->arena, job->run, !cli->run_number, &cli->error);
    return status && status_read_past(status, job->ledger, cli->arena, 0, &cli->error)
               ? report_html(job, status, with_values, &cli->error)
               : nullptr;
}

/* A slip such as `-o plan.lua` or `-o app.db` must not cost that file. */
static bool check_output(Cli *cli, const char *path)
{
    static const char begins[] = "<!DOCTYPE html";
    char first[sizeof begins] = "";
    FILE *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "rb") : nullptr;
    const bool has_content = file && fread(first, 1, sizeof first - 1, file) > 0;
    if (file)
        fclose(file);
    if (!has_content || g_str_equal(first, begins) || g_str_has_suffix(path, ".html"))
        return true;
    error_set(&cli->error, ERROR_REFUSED, "%s exists and is not a report", path);
    return error_hint(&cli->error, "Name another file.");
}

static void save(Cli *cli, const char *path, const char *html)
{
    g_autoptr(GError) failure = nullptr;
    /* Renaming would replace a device or a link itself. */
    const bool in_place = g_file_test(path, G_FILE_TEST_IS_SYMLINK) ||
                          (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR));
    FILE *file = in_place ? fopen(path, "wb") : nullptr;
    const bool written = file && fputs(html, file) >= 0;
    if (in_place ? !(file && fclose(file) == 0 && written) : !g_file_set_contents(path, html, -1, &failure))
        error_set(&cli->error, ERROR_REFUSED, "cannot write %s: %s", path,
                  failure ? failure->message : g_strerror(errno));
    else
        console_say(&cli->terminal, "wrote %s", path);
}

static ExitCode report(Cli *cli)
{
    const char *path = nullptr;
    gboolean no_values = false;
    const GOptionEntry options[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &path, "the HTML file to write (standard output)", "FILE"},
        FLAG_OPTION("no-values", &no_values, "leave out the sample, and all else from the rows"),
        {},
    };
    if (!cli_parse(cli, options))
        return cli_exit(cli);
    const bool to_file = path && !g_str_equal(path, "-");
    const char *html = !to_file || check_output(cli, path) ? compose(cli, !no_values) : nullptr;
    if (html && to_file)
        save(cli, path, html);
    else if (html)
        console_print("%s", html);
    return cli_exit(cli);
}

const Command report_command = {
    "report", "PLAN", "Write the evidence of a run as one HTML file", 1, 1, TAKES_RUN | TAKES_SETTINGS, report};
