#include "job/validate.h"
#include "cli/commands.h"
#include "cli/format.h"
#include "report/results.h"

static void print(const Cli *cli, Format format, Phase phase, const GPtrArray *results)
{
    if (format == FORMAT_JSON)
        console_print_json(results_json(cli->job.name, phase, results));
    else if (format == FORMAT_JUNIT)
        console_print("%s", results_junit(cli->arena, cli->job.name, phase, results));
    else if (format == FORMAT_TAP)
        console_print("%s", results_tap(cli->arena, results));
    else
        console_print("%s", console_results(cli->arena, phase, results));
}

static ExitCode validate(Cli *cli)
{
    gboolean pre = false, post = false;
    const char *format_name = nullptr;
    Format format;
    const GOptionEntry options[] = {
        FLAG_OPTION("pre", &pre, "the validations that come before the fix"),
        FLAG_OPTION("post", &post, "the validations that come after it"),
        TEXT_OPTION("format", &format_name, "FORMAT", "text, json, tap or junit"),
        {},
    };
    if (!cli_parse(cli, options) ||
        !format_choose(cli, format_name, FORMAT_BIT(FORMAT_TAP) | FORMAT_BIT(FORMAT_JUNIT), &format))
        return cli_exit(cli);
    if (pre == post)
        error_set(&cli->error, ERROR_REFUSED, "validate needs either --pre or --post");
    const Phase phase = pre ? PHASE_PRE : PHASE_POST;
    Validated validated;
    if (cli->error || !cli_open_plan(cli, SESSION_WRITER))
        return cli_exit(cli);
    cli_fail_on_signals();
    if (!validate_alone(&cli->job, phase, &validated, &cli->error))
        return cli_exit(cli);
    print(cli, format, phase, validated.results);
    return validated.verdict == VERDICT_PASSED ? EXIT_DONE : EXIT_CHECK_FAILED;
}

const Command validate_command = {"validate", "PLAN", "Run a plan's pre or post validations alone",
                                  1,          1,      TAKES_RUN | TAKES_JSON | TAKES_SETTINGS,
                                  validate};
