#include "job/rehearse.h"
#include "base/text.h"
#include "cli/commands.h"

constexpr int WIDEST_CELL = 40;
constexpr int CELLS = 5;

static const struct {
    const char *field, *words;
} results[REHEARSED_RESULT_COUNT] = {
    [REHEARSED_RESTORED] = {"restored", "fixed and backed out exactly"},
    [REHEARSED_UNCHECKED] = {"unchecked", "fixed and backed out, with no capture to compare"},
    [REHEARSED_FIXED] = {"fixed", "fixed, with no way back"},
    [REHEARSED_SKIPPED] = {"skipped", "would be skipped"},
    [REHEARSED_UNTRIED] = {"untried", "could not be tried"},
    [REHEARSED_FAILED] = {"failed", "would fail"},
    [REHEARSED_UNRESTORED] = {"unrestored", "would not come back"},
};

static bool has_failed(const Rehearsal *rehearsal)
{
    return rehearsal->counts[REHEARSED_FAILED] + rehearsal->counts[REHEARSED_UNRESTORED] > 0;
}

static bool is_incomplete(const Rehearsal *rehearsal)
{
    return rehearsal->counts[REHEARSED_UNTRIED] > 0;
}

static json_t *json_of_row(const SampleRow *row)
{
    json_t *values = json_array();
    FOR_EACH (const SampleValue, value, row->values)
        json_array_append_new(
            values, json_pack("{s:s, s:s?, s:s?}", "column", value->column, "old", value->before, "new", value->after));
    return json_pack("{s:s, s:s, s:s, s:o}", "table", row->table, "key", row->key, "change",
                     sample_change_name(row->change), "values", values);
}

static json_t *json_of(const Cli *cli, const Rehearsal *rehearsal)
{
    json_t *keys = json_array(), *rows = json_array(), *effects = json_array();
    FOR_EACH (const RehearsedKey, key, rehearsal->keys)
        json_array_append_new(keys, json_pack("{s:s, s:s, s:s?}", "key", key->label, "result",
                                              results[key->result].field, "reason", key->reason));
    FOR_EACH (const SampleRow, row, rehearsal->rows)
        json_array_append_new(rows, json_of_row(row));
    FOR_EACH (const char, effect, rehearsal->effects)
        json_array_append_new(effects, json_string(effect));
    json_t *json = json_pack("{s:s, s:b, s:I, s:I}", "name", cli->job.name, "passed",
                             !has_failed(rehearsal) && !is_incomplete(rehearsal), "total", (json_int_t)rehearsal->total,
                             "sampled", (json_int_t)rehearsal->keys->len);
    for (RehearsedResult result = 0; result < REHEARSED_RESULT_COUNT; result++)
        json_object_set_new(json, results[result].field, json_integer(rehearsal->counts[result]));
    json_object_set_new(json, "estimated_seconds",
                        rehearsal->key_seconds > 0 ? json_real(rehearsal->most_seconds) : json_null());
    json_object_set_new(json, "keys", keys);
    json_object_set_new(json, "rows", rows);
    json_object_set_new(json, "effects", effects);
    return json;
}

static void add_cells(Arena *arena, GPtrArray *cells, const char *const line[CELLS])
{
    for (size_t i = 0; i < CELLS; i++)
        g_ptr_array_add(cells, (void *)text_line(arena, line[i], G_MAXINT16));
}

static GPtrArray *cells_of(Arena *arena, const GPtrArray *rows)
{
    static const SampleValue nothing = {"", "", ""};
    GPtrArray *cells = arena_list(arena);
    add_cells(arena, cells, (const char *[]){"row", "change", "column", "old", "new"});
    FOR_EACH (const SampleRow, row, rows) {
        for (guint i = 0; i < MAX(row->values->len, 1); i++) {
            const SampleValue *value = row->values->len ? row->values->pdata[i] : &nothing;
            const char *change =
                row->values->len || row->change != ROW_UPDATED ? sample_change_name(row->change) : "same";
            add_cells(arena, cells,
                      (const char *[]){i ? "" : arena_printf(arena, "%s %s", row->table, row->key), i ? "" : change,
                                       value->column, value->before ? value->before : "",
                                       value->after ? value->after : ""});
        }
    }
    return cells;
}

static void print_table(const GPtrArray *cells)
{
    long widths[CELLS] = {};
    for (guint i = 0; i < cells->len; i++)
        widths[i % CELLS] = MAX(widths[i % CELLS], MIN(g_utf8_strlen(cells->pdata[i], -1), WIDEST_CELL));
    for (guint first = 0; first < cells->len; first += CELLS) {
        g_autoptr(GString) line = g_string_new(nullptr);
        for (guint i = 0; i < CELLS; i++) {
            const char *cell = cells->pdata[first + i];
            g_string_append_printf(line, "  %s%*s", cell, (int)MAX(widths[i] - g_utf8_strlen(cell, -1), 0), "");
        }
        console_print("%s", g_strchomp(line->str));
    }
}

static void print_verdict(const Cli *cli, const Rehearsal *rehearsal)
{
    Arena *arena = cli->arena;
    GPtrArray *counts = arena_list(arena);
    for (RehearsedResult result = 0; result < REHEARSED_RESULT_COUNT; result++) {
        if (rehearsal->counts[result])
            arena_add(arena, counts, "%s %s", text_count(arena, rehearsal->counts[result]), results[result].words);
    }
    console_print("%s  rehearsal of %s of %s, rolled back", cli->job.name, text_count(arena, rehearsal->keys->len),
                  text_counted(arena, rehearsal->total, "key"));
    if (counts->len)
        console_print("%s: %s",
                      has_failed(rehearsal)      ? "FAILED"
                      : is_incomplete(rehearsal) ? "INCOMPLETE"
                                                 : "PASSED",
                      arena_join(arena, counts, ", "));
    else
        console_print("EMPTY: no selected key is there to rehearse");
}

static void print_text(const Cli *cli, const Rehearsal *rehearsal)
{
    Arena *arena = cli->arena;
    print_verdict(cli, rehearsal);
    if (rehearsal->keys->len == 0)
        return;
    console_print("%s", "");
    if (rehearsal->rows->len)
        print_table(cells_of(arena, rehearsal->rows));
    else
        console_print("  %s", rehearsal->has_images ? "no imaged row changed"
                                                    : "no old and new values: the plan images no table; see `capture`");
    console_print("%s", rehearsal->has_more_rows ? "  and more rows\n" : "");
    FOR_EACH (const RehearsedKey, key, rehearsal->keys) {
        if (key->reason)
            console_print("  %s %s: %s", key->label, results[key->result].words, key->reason);
    }
    FOR_EACH (const char, effect, rehearsal->effects)
        console_print("  note: %s", effect);
    if (rehearsal->key_seconds > 0)
        console_print("  estimate: up to %s for %s; a larger --limit gives a closer figure",
                      text_duration(arena, MAX(rehearsal->most_seconds, 1)),
                      text_counted(arena, rehearsal->total, "key"));
    if (!has_failed(rehearsal) && !cli->selector.statuses && !cli->settings)
        console_print("\nnext: batchfix run %s", text_shell_word(arena, cli->words[0]));
}

static ExitCode rehearse(Cli *cli)
{
    if (!cli_parse(cli, nullptr) || !cli_open_plan(cli, SESSION_WRITER))
        return cli_exit(cli);
    cli_catch_signals();
    Rehearsal rehearsal;
    const bool rehearsed = rehearse_run(&cli->job, &cli->selector, &rehearsal, &cli->error);
    if (!rehearsed)
        return cli_exit_after_work(cli, OUTCOME_DONE);
    job_leave(&cli->job);
    if (cli->json)
        console_print_json(json_of(cli, &rehearsal));
    else
        print_text(cli, &rehearsal);
    return has_failed(&rehearsal) ? EXIT_KEYS_FAILED : is_incomplete(&rehearsal) ? EXIT_WORK_LEFT : EXIT_DONE;
}

const Command rehearse_command = {
    "rehearse", "PLAN", "Fix a sample, back it out, show old and new values, and roll back",
    1,          1,      TAKES_RUN | TAKES_JSON | TAKES_SETTINGS | TAKES_SELECTOR,
    rehearse};
