#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "cli/cli.h"

constexpr int USUAL_LOCK_WAIT_SECONDS = 300;

/* Options that are read as text and then converted. */
typedef struct {
    const char *run, *limit, *threads, *rate, *lock_wait;
} Numbers;

bool cli_integer(Cli *cli, const char *option, const char *text, int64_t least, int64_t most, int64_t *number)
{
    if (!text || g_ascii_string_to_signed(text, 10, least, most, number, nullptr))
        return true;
    return error_set(&cli->error, ERROR_REFUSED, "--%s: \"%s\" is not a whole number of at least %" PRId64 "%s", option,
                     text, least, most < INT32_MAX ? arena_printf(cli->arena, " and at most %" PRId64, most) : "");
}

bool cli_rate(Cli *cli, const char *text, double *rate)
{
    char *end = nullptr;
    if (text)
        *rate = g_ascii_strtod(text, &end);
    if (!text || (end != text && !*end && isfinite(*rate) && (*rate == 0 || *rate >= 0.001)))
        return true;
    error_set(&cli->error, ERROR_REFUSED, "--rate: \"%s\" is not a number of keys a second", text);
    return error_hint(&cli->error, "0 means no limit.");
}

bool cli_duration(Cli *cli, const char *option, const char *text, int64_t *seconds)
{
    if (!text || text_parse_duration(text, seconds))
        return true;
    error_set(&cli->error, ERROR_REFUSED, "--%s: \"%s\" is not a length of time", option, text);
    return error_hint(&cli->error, "Write it as 90s, 15m, 12h or 30d.");
}

static GArray *gather_options(Cli *cli, const GOptionEntry *own, Numbers *numbers)
{
    const struct {
        OptionGroups group;
        GOptionEntry entry;
    } shared[] = {
        {TAKES_SELECTOR, TEXT_OPTION("thread-id", &cli->selector.thread_ids, "N,...", "only these THREAD_IDs")},
        {TAKES_SELECTOR, TEXT_OPTION("keys", &cli->selector.keys, "KEY,...", "only these keys; 7/1 for two columns")},
        {TAKES_SELECTOR, TEXT_OPTION("status", &cli->selector.statuses, "STATUS,...", "only keys with this status")},
        {TAKES_SELECTOR, TEXT_OPTION("limit", &numbers->limit, "N", "at most this many keys")},
        {TAKES_PACE, TEXT_OPTION("threads", &numbers->threads, "N", "connections of this process")},
        {TAKES_PACE, TEXT_OPTION("rate", &numbers->rate, "N", "keys a second; 0 for no limit")},
        {TAKES_PACE,
         TEXT_OPTION("lock-wait", &numbers->lock_wait, "TIME", "before a key that stays locked fails (5m)")},
        {TAKES_SETTINGS, LIST_OPTION("set", &cli->settings, "NAME=VALUE", "override a parameter of the plan")},
        {TAKES_RUN, TEXT_OPTION("run", &numbers->run, "N", "an earlier run of the plan")},
        {TAKES_JSON, FLAG_OPTION("json", &cli->json, "print the result as JSON")},
        {0, TEXT_OPTION("db", &cli->db, "DB", "URL, DSN or connection string ($BATCHFIX_DB)")},
        {0, LIST_OPTION("node", &cli->nodes, "DB", "another writable node of the same cluster")},
        {0, LIST_OPTION("link", &cli->links, "NAME=DB", "another database to read from")},
        {0, TEXT_OPTION("schema", &cli->schema, "NAME", "where the batchfix_* tables are")},
        {0, TEXT_OPTION("dialect", &cli->dialect, "generic", "use only standard SQL ($BATCHFIX_DIALECT)")},
        {0, {"yes", 'y', 0, G_OPTION_ARG_NONE, &cli->terminal.yes, "do not ask for confirmation", nullptr}},
        {0, {"help", 'h', 0, G_OPTION_ARG_NONE, &cli->wants_help, "show this help", nullptr}},
    };
    GArray *entries = g_array_new(true, true, sizeof(GOptionEntry));
    for (; own && own->long_name; own++)
        g_array_append_vals(entries, own, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(shared); i++) {
        if (!shared[i].group || cli->command->takes & shared[i].group)
            g_array_append_vals(entries, &shared[i].entry, 1);
    }
    return entries;
}

static void print_help(const Cli *cli, const GOptionEntry *entries)
{
    const Command *command = cli->command;
    console_print("Usage: batchfix %s%s%s [OPTION]...\n\n%s.\n\nOptions:", command->name,
                  *command->arguments ? " " : "", command->arguments, command->summary);
    for (; entries->long_name; entries++) {
        const char *value = entries->arg_description;
        console_print("  %-24s %s",
                      arena_printf(cli->arena, "%s--%s %s",
                                   entries->short_name ? arena_printf(cli->arena, "-%c, ", entries->short_name) : "",
                                   entries->long_name, value ? value : ""),
                      entries->description);
    }
}

/* Shows an unknown option without its value, which may be a password. */
static bool refuse_option(Cli *cli, const GOptionEntry *entries, const GError *failure)
{
    GPtrArray *known = arena_list(cli->arena);
    for (; entries->long_name; entries++)
        arena_add(cli->arena, known, "--%s", entries->long_name);
    char *message = arena_copy(cli->arena, failure->message);
    message[strcspn(message, "=")] = '\0';
    message[0] = g_ascii_tolower(message[0]);
    error_set(&cli->error, ERROR_REFUSED, "%s: %s", cli->command->name, message);
    error_hint(&cli->error, "See `batchfix %s --help`.", cli->command->name);
    const char *option = failure->code == G_OPTION_ERROR_UNKNOWN_OPTION ? strstr(message, "--") : nullptr;
    return option && text_suggest(&cli->error, option, known);
}

static bool check_arguments(Cli *cli)
{
    const Command *command = cli->command;
    int count = 0;
    for (char **word = cli->words + 1; *word; word++) {
        if (!g_str_equal(*word, "--"))
            cli->words[count++] = *word;
    }
    cli->words[count] = nullptr;
    if (count >= command->least_arguments && count <= command->most_arguments)
        return true;
    error_set(&cli->error, ERROR_REFUSED, "%s: too %s arguments", command->name,
              count < command->least_arguments ? "few" : "many");
    return error_hint(&cli->error, "Usage: batchfix %s %s [OPTION]...", command->name, command->arguments);
}

/* GLib would take --yes=false for --yes. */
static bool check_switches(Cli *cli, const GOptionEntry *entries)
{
    for (char **word = cli->words; *word && !g_str_equal(*word, "--"); word++) {
        const size_t end = strcspn(*word, "=");
        for (const GOptionEntry *entry = entries; (*word)[end] && entry->long_name; entry++) {
            if (entry->arg != G_OPTION_ARG_NONE ||
                !g_str_has_prefix(*word, arena_printf(cli->arena, "--%s=", entry->long_name)))
                continue;
            error_set(&cli->error, ERROR_REFUSED, "--%s takes no value", entry->long_name);
            return error_hint(&cli->error, "Give it alone, or leave it out.");
        }
    }
    return true;
}

bool cli_parse(Cli *cli, const GOptionEntry *own)
{
    Numbers numbers = {};
    g_autoptr(GArray) all = gather_options(cli, own, &numbers);
    const GOptionEntry *entries = &g_array_index(all, GOptionEntry, 0);
    g_autoptr(GOptionContext) context = g_option_context_new(nullptr);
    g_option_context_set_help_enabled(context, false);
    g_option_context_add_main_entries(context, entries, nullptr);
    g_autoptr(GError) failure = nullptr;
    int count = (int)g_strv_length(cli->words);
    if (!check_switches(cli, entries))
        return false;
    if (!g_option_context_parse(context, &count, &cli->words, &failure))
        return refuse_option(cli, entries, failure);
    cli->words[count] = nullptr;
    for (const GOptionEntry *entry = entries; entry->long_name; entry++) {
        if (entry->arg != G_OPTION_ARG_NONE)
            arena_keep(cli->arena, *(void **)entry->arg_data,
                       entry->arg == G_OPTION_ARG_FILENAME ? g_free : (GDestroyNotify)g_strfreev);
    }
    if (cli->wants_help) {
        print_help(cli, entries);
        return false;
    }
    cli->pace = (Pace){0, -1, USUAL_LOCK_WAIT_SECONDS};
    return check_arguments(cli) && cli_integer(cli, "run", numbers.run, 1, INT32_MAX, &cli->run_number) &&
           cli_integer(cli, "limit", numbers.limit, 1, INT64_MAX, &cli->selector.limit) &&
           cli_integer(cli, "threads", numbers.threads, 1, MOST_THREADS, &cli->pace.threads) &&
           cli_rate(cli, numbers.rate, &cli->pace.rate) &&
           cli_duration(cli, "lock-wait", numbers.lock_wait, &cli->pace.lock_wait_seconds);
}
