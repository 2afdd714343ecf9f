/* What the commands share: options, the connection, the job, and the exit code. */
#pragma once

#include "cli/console.h"
#include "job/selector.h"

typedef enum {
    EXIT_DONE = 0,
    EXIT_ERROR = 1,
    EXIT_REFUSED = 2,
    EXIT_CHECK_FAILED = 3,
    EXIT_KEYS_FAILED = 4,
    EXIT_WORK_LEFT = 5,
} ExitCode;

/* Flags for the groups of options that a command takes, beyond those that all do. */
typedef enum {
    TAKES_NOTHING_MORE = 0,
    TAKES_RUN = 1 << 0,
    TAKES_JSON = 1 << 1,
    TAKES_SETTINGS = 1 << 2,
    TAKES_SELECTOR = 1 << 3,
    TAKES_PACE = 1 << 4,
} OptionGroups;

constexpr int MOST_THREADS = 256;

typedef struct Cli Cli;

typedef struct {
    const char *name;
    const char *arguments; /* as --help shows them */
    const char *summary;
    int least_arguments, most_arguments;
    OptionGroups takes;
    ExitCode (*run)(Cli *cli);
} Command;

struct Cli {
    const Command *command;
    char **words; /* the command line without the command; after cli_parse, just its arguments */
    Arena *arena;
    Error *error;
    Terminal terminal;

    const char *db, *schema, *dialect;
    char **nodes, **links, **settings;
    gboolean json, wants_help;
    int64_t run_number;
    Selector selector;
    Pace pace;
    Job job;
};

/* An option that takes text. It gets the bytes as they were typed, whatever the locale; the arena owns them. */
#define TEXT_OPTION(name, place, value, help) {name, 0, 0, G_OPTION_ARG_FILENAME, place, help, value}
#define LIST_OPTION(name, place, value, help) {name, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, place, help, value}
#define FLAG_OPTION(name, place, help) {name, 0, 0, G_OPTION_ARG_NONE, place, help, nullptr}

/* Reads the options, with the command's `own` (ending in {}; or NULL). Also false, without an error, after --help. */
bool cli_parse(Cli *cli, const GOptionEntry *own);
/* Read an option's text, which may be NULL, and leave `*number` alone if it is. */
bool cli_integer(Cli *cli, const char *option, const char *text, int64_t least, int64_t most, int64_t *number);
bool cli_rate(Cli *cli, const char *text, double *rate);
bool cli_duration(Cli *cli, const char *option, const char *text, int64_t *seconds);

/* Connects, and gives the job its ledger, nodes and links. */
bool cli_connect(Cli *cli, SessionAccess access);
/* Reads PLAN, the first argument, as a file or a name; then connects. */
bool cli_open_plan(Cli *cli, SessionAccess access);
/* From now on a signal asks the work to stop, and cancels any statement but a batch's. A second one ends the process
 * at once, which is just as safe, with EXIT_WORK_LEFT. */
void cli_catch_signals(void);
/* The same for a command that moves no keys, and so ends with EXIT_ERROR. */
void cli_fail_on_signals(void);

/* Prints the status of the job's run to standard output. */
bool cli_show_status(Cli *cli);
/* Prints `cli->error` and gives its exit code; EXIT_DONE if there is none. */
ExitCode cli_exit(Cli *cli);
/* For commands that move keys: shows how the run stands, and gives the exit code for the error or the outcome. */
ExitCode cli_exit_after_work(Cli *cli, Outcome outcome);
