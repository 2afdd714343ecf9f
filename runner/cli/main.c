#include <signal.h>
#include <stdio.h>

#include "base/text.h"
#include "cli/commands.h"

#define VERSION "0.1.0"

static const Command *const commands[] = {
    &check_command,    &rehearse_command, &runbook_command, &stage_command,  &run_command,    &retry_command,
    &backout_command,  &validate_command, &status_command,  &report_command, &pause_command,  &resume_command,
    &stop_command,     &tune_command,     &mark_command,    &import_command, &export_command, &audit_command,
    &sequence_command, &init_command,     &clean_command,
};

static void print_help(void)
{
    console_print(
        "Usage: batchfix COMMAND [ARGUMENT]... [OPTION]...\n\n"
        "Changes many rows of a live database: in short batches, exactly once, with a way back.\n\nCommands:");
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        console_print("  %-9s %s", commands[i]->name, commands[i]->summary);
    console_print("\nPLAN is a plan's file or, once it is staged, its name. --db or BATCHFIX_DB names the database.\n"
                  "`batchfix COMMAND --help` lists a command's options, and --version prints the version.\n\n"
                  "Exit codes: 0 done, 1 could not go on, 2 refused before any change, 3 a check failed,\n"
                  "4 some keys failed, 5 stopped with work left.");
}

/* The command is the first word that is neither an option nor the value of one. */
static int find_command_word(int count, char **words)
{
    static const char *const with_value[] = {"--db", "--node", "--link", "--schema", "--dialect", nullptr};
    int place = 1;
    while (place < count && words[place][0] == '-')
        place += g_strv_contains(with_value, words[place]) ? 2 : 1;
    return place;
}

static ExitCode run_without_command(Cli *cli, const char *const *words)
{
    if (g_strv_contains(words, "--version")) {
        console_print("batchfix " VERSION);
    } else if (g_strv_contains(words, "--help") || g_strv_contains(words, "-h") || g_strv_contains(words, "help")) {
        print_help();
    } else {
        error_set(&cli->error, ERROR_REFUSED, "no command is given");
        error_hint(&cli->error, "See `batchfix --help`.");
    }
    return cli_exit(cli);
}

static ExitCode dispatch(Cli *cli, int count, char **words)
{
    const int place = find_command_word(count, words);
    if (place >= count || g_str_equal(words[place], "help"))
        return run_without_command(cli, (const char *const *)words);
    GPtrArray *names = arena_list(cli->arena);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        g_ptr_array_add(names, (void *)commands[i]->name);
        if (g_str_equal(commands[i]->name, words[place]))
            cli->command = commands[i];
    }
    if (!cli->command) {
        error_set(&cli->error, ERROR_REFUSED, "unknown command \"%s\"", words[place]);
        error_hint(&cli->error, "See `batchfix --help`.");
        text_suggest(&cli->error, words[place], names);
        return cli_exit(cli);
    }
    memmove(&words[place], &words[place + 1], (size_t)(count - place) * sizeof *words);
    cli->words = words;
    return cli->command->run(cli);
}

int main(int count, char **words)
{
    signal(SIGPIPE, SIG_IGN); /* a closed socket or pipe is an error like any other */
    Cli cli = {.arena = arena_new()};
    ExitCode code = dispatch(&cli, count, words);
    job_leave(&cli.job);
    if (code == EXIT_DONE && (fflush(stdout) != 0 || ferror(stdout))) {
        error_set(&cli.error, ERROR_FATAL, "cannot write to standard output");
        code = cli_exit(&cli);
    }
    error_free(cli.error);
    arena_free(cli.arena);
    return (int)code;
}
