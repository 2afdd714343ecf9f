#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "cli/commands.h"
#include "ledger/sequence.h"

constexpr int MOST_NUMBERS = 100000000;
constexpr int MOST_NUMBERS_IN_JSON = 100000;
constexpr int LINES_AT_ONCE = 4096;

typedef struct {
    const char *format, *start, *max, *reset, *count;
} Options;

static json_t *json_of(Arena *arena, const Sequence *sequence)
{
    const int64_t left = sequence_left(sequence);
    return json_pack("{s:s, s:s, s:I, s:o, s:s?, s:s?, s:I}", "name", sequence->name, "format", sequence->format,
                     "start", (json_int_t)sequence->start, "max",
                     sequence->max == SEQUENCE_NO_MAX ? json_null() : json_integer(sequence->max), "reset",
                     sequence->resets_yearly ? "yearly" : nullptr, "next",
                     left ? serial_spell(&sequence->serial, arena, sequence->next) : nullptr, "left", (json_int_t)left);
}

static void print_sequence(Arena *arena, const Sequence *sequence, int name_width)
{
    const int64_t left = sequence_left(sequence);
    const bool is_bounded = sequence->serial.width || sequence->max != SEQUENCE_NO_MAX;
    console_print("%-*s  %s  %s%s%s", name_width, sequence->name, sequence->format,
                  left ? arena_printf(arena, "next %s", serial_spell(&sequence->serial, arena, sequence->next))
                       : "exhausted",
                  left && is_bounded ? arena_printf(arena, ", %s left", text_count(arena, left)) : "",
                  sequence->resets_yearly ? ", resets yearly" : "");
}

static void create(Cli *cli, const Options *options)
{
    Sequence wanted = {.name = cli->words[1],
                       .format = options->format ? options->format : "%n",
                       .start = 1,
                       .max = SEQUENCE_NO_MAX,
                       .resets_yearly = g_strcmp0(options->reset, "yearly") == 0};
    if (options->reset && !wanted.resets_yearly && !g_str_equal(options->reset, "never")) {
        error_set(&cli->error, ERROR_REFUSED, "--reset: \"%s\" is neither yearly nor never", options->reset);
        return;
    }
    if (!cli_integer(cli, "start", options->start, 0, INT64_MAX, &wanted.start) ||
        !cli_integer(cli, "max", options->max, 0, INT64_MAX, &wanted.max) || !cli_connect(cli, SESSION_WRITER) ||
        !sequence_create(cli->job.ledger, &wanted, &cli->error))
        return;
    const Sequence *created = sequence_peek(cli->job.ledger, cli->arena, wanted.name, 0, &cli->error);
    if (created && cli->json)
        console_print_json(json_of(cli->arena, created));
    else if (created)
        print_sequence(cli->arena, created, 0);
}

static void print_numbers(const Sequence *sequence, int64_t count)
{
    for (int64_t done = 0; done < count && !ferror(stdout);) {
        g_autoptr(Arena) arena = arena_new();
        GPtrArray *lines = arena_list(arena);
        while (done < count && lines->len < LINES_AT_ONCE)
            g_ptr_array_add(lines, (void *)serial_spell(&sequence->serial, arena, sequence->next + done++));
        console_print("%s", arena_join(arena, lines, "\n"));
    }
}

static void next(Cli *cli, const Options *options)
{
    int64_t count = 1;
    if (!cli_integer(cli, "count", options->count, 1, cli->json ? MOST_NUMBERS_IN_JSON : MOST_NUMBERS, &count) ||
        !cli_connect(cli, SESSION_WRITER))
        return;
    const Sequence *drawn = sequence_draw(cli->job.ledger, cli->arena, cli->words[1], count, &cli->error);
    if (drawn && !cli->json)
        print_numbers(drawn, count);
    if (!drawn || !cli->json)
        return;
    json_t *numbers = json_array();
    for (int64_t i = 0; i < count; i++)
        json_array_append_new(numbers, json_string(serial_spell(&drawn->serial, cli->arena, drawn->next + i)));
    console_print_json(json_pack("{s:s, s:o}", "name", drawn->name, "numbers", numbers));
}

static void list(Cli *cli, [[maybe_unused]] const Options *options)
{
    const GPtrArray *all =
        cli_connect(cli, SESSION_READER) ? sequence_list(cli->job.ledger, cli->arena, &cli->error) : nullptr;
    if (!all)
        return;
    if (cli->json) {
        json_t *items = json_array();
        FOR_EACH (const Sequence, sequence, all)
            json_array_append_new(items, json_of(cli->arena, sequence));
        console_print_json(items);
        return;
    }
    size_t width = 0;
    FOR_EACH (const Sequence, sequence, all)
        width = MAX(width, strlen(sequence->name));
    FOR_EACH (const Sequence, sequence, all)
        print_sequence(cli->arena, sequence, (int)width);
    if (all->len == 0)
        console_say(&cli->terminal, "there are no sequences; `batchfix sequence create NAME` makes one");
}

static void dispatch(Cli *cli, const Options *options)
{
    const char *verb = cli->words[0];
    void (*const act)(Cli *, const Options *) = g_str_equal(verb, "create") ? create
                                                : g_str_equal(verb, "next") ? next
                                                : g_str_equal(verb, "list") ? list
                                                                            : nullptr;
    if (!act)
        error_set(&cli->error, ERROR_REFUSED, "sequence: \"%s\" is none of create, next and list", verb);
    else if ((act == list) != !cli->words[1])
        error_set(&cli->error, ERROR_REFUSED, "sequence %s %s name", verb, act == list ? "takes no" : "needs a");
    else if (act != create && (options->format || options->start || options->max || options->reset))
        error_set(&cli->error, ERROR_REFUSED, "--format, --start, --max and --reset go only with `sequence create`");
    else if (act != next && options->count)
        error_set(&cli->error, ERROR_REFUSED, "--count goes only with `sequence next`");
    if (cli->error)
        error_hint(&cli->error, "See `batchfix sequence --help`.");
    else if (act)
        act(cli, options);
}

static ExitCode sequence(Cli *cli)
{
    Options options = {};
    const GOptionEntry entries[] = {
        TEXT_OPTION("format", &options.format, "FORMAT", "create: how numbers read, as in CM%y-%05n (%n)"),
        TEXT_OPTION("start", &options.start, "N", "create: the first number (1)"),
        TEXT_OPTION("max", &options.max, "N", "create: the last number"),
        TEXT_OPTION("reset", &options.reset, "yearly", "create: go back to the start each year"),
        TEXT_OPTION("count", &options.count, "N", "next: take this many in a row (1)"),
        {},
    };
    if (cli_parse(cli, entries))
        dispatch(cli, &options);
    return cli_exit(cli);
}

const Command sequence_command = {
    "sequence", "create NAME | next NAME | list", "Hand out named numbers, each of them once", 1, 2, TAKES_JSON,
    sequence};
