#include "plan/import.h"

#include <inttypes.h>

#include "plan/fields.h"
#include "textfile/input.h"
#include "textfile/layout.h"

constexpr int NAME_HASH_DIGITS = 12;
constexpr int NAME_TABLE_CHARACTERS = 60;

/* A Lua string of printable ASCII alone. */
static const char *quoted(Arena *arena, const char *text)
{
    g_autoptr(GString) out = g_string_new("\"");
    for (; *text; text++) {
        if (g_ascii_isprint(*text) && *text != '"' && *text != '\\')
            g_string_append_c(out, *text);
        else
            g_string_append_printf(out, "\\%03d", (unsigned char)*text);
    }
    return arena_printf(arena, "%s\"", out->str);
}

/* The items of options that may be repeated or hold commas. A comma in parentheses or after a backslash stays. */
static GPtrArray *split_items(Arena *arena, const char *const *options)
{
    GPtrArray *items = arena_list(arena);
    g_autoptr(GRegex) commas = g_regex_new("(?<!\\\\),(?![^(]*\\))", G_REGEX_RAW, 0, nullptr);
    for (; options && *options; options++) {
        g_auto(GStrv) parts = **options ? g_regex_split(commas, *options, 0) : g_strsplit(",", ",", 0);
        for (char **part = parts; *part; part++) {
            g_autoptr(GString) item = g_string_new(g_strstrip(*part));
            g_string_replace(item, "\\,", ",", 0);
            g_ptr_array_add(items, arena_copy(arena, item->str));
        }
    }
    return items;
}

static void add_list(Arena *arena, GPtrArray *fields, const char *name, const GPtrArray *texts)
{
    GPtrArray *items = arena_list(arena);
    FOR_EACH (const char, text, texts)
        g_ptr_array_add(items, (void *)quoted(arena, text));
    if (items->len)
        arena_add(arena, fields, "%s = { %s }", name, arena_join(arena, items, ", "));
}

/* Items are NAME=VALUE, or bare values that go by position. An empty value is false. */
static void add_map(Arena *arena, GPtrArray *fields, const char *name, char **options)
{
    const GPtrArray *items = split_items(arena, (const char *const *)options);
    GPtrArray *entries = arena_list(arena);
    FOR_EACH (char, item, items) {
        char *equals = strrchr(item, '=');
        const char *value = equals ? g_strstrip(equals + 1) : item;
        if (equals)
            *equals = '\0';
        arena_add(arena, entries, "[%s] = %s",
                  equals ? quoted(arena, g_strstrip(item)) : arena_printf(arena, "\"%u\"", entries->len + 1),
                  *value && !g_str_equal(value, "false") ? quoted(arena, value) : "false");
    }
    if (entries->len)
        arena_add(arena, fields, "%s = { %s }", name, arena_join(arena, entries, ", "));
}

static void add_text(Arena *arena, GPtrArray *fields, const char *name, const char *text)
{
    if (text)
        arena_add(arena, fields, "%s = %s", name, quoted(arena, text));
}

static void add_switch(Arena *arena, GPtrArray *fields, const char *name, const char *text)
{
    if (text && g_strv_contains(NAMES("true", "false"), text))
        arena_add(arena, fields, "%s = %s", name, text);
    else
        add_text(arena, fields, name, text);
}

/* Written out, so that the plan is the same wherever the layout's file lies. */
static bool add_layout(Arena *arena, GPtrArray *fields, const char *path, Error **error)
{
    const GPtrArray *layout = layout_load(arena, path, error);
    if (!layout)
        return false;
    GPtrArray *items = arena_list(arena);
    FOR_EACH (const FixedField, field, layout)
        arena_add(arena, items, "{ %s, %d, %d }", quoted(arena, field->name), field->start, field->length);
    arena_add(arena, fields, "layout = { %s }", arena_join(arena, items, ", "));
    return true;
}

static bool add_source(Arena *arena, GPtrArray *plan, const ImportOptions *options, const GPtrArray *files,
                       Error **error)
{
    GPtrArray *from = arena_list(arena);
    add_list(arena, from, "file", files);
    add_map(arena, from, "columns", options->columns);
    add_map(arena, from, "types", options->types);
    add_list(arena, from, "attach", split_items(arena, (const char *const *)options->attach));
    add_text(arena, from, "separator", options->separator);
    add_switch(arena, from, "quote", options->no_quote ? "false" : options->quote);
    add_switch(arena, from, "header", options->no_header ? "false" : options->header);
    add_switch(arena, from, "trim", options->trim);
    add_text(arena, from, "null", options->null);
    add_text(arena, from, "encoding", options->encoding);
    add_text(arena, from, "date_format", options->date_format);
    add_text(arena, from, "decimal", options->decimal);
    if (options->max_bad_lines != PLAN_UNSET)
        arena_add(arena, from, "max_bad_lines = %" PRId64, options->max_bad_lines);
    if (options->layout && !add_layout(arena, from, options->layout, error))
        return false;
    arena_add(arena, plan, "from = {\n    %s,\n  }", arena_join(arena, from, ",\n    "));
    return true;
}

static const char *mode_of(const ImportOptions *options)
{
    return options->mode ? options->mode : "insert";
}

static bool check_options(const ImportOptions *options, Error **error)
{
    if (!options->table) {
        error_set(error, ERROR_REFUSED, "import needs --table");
        return error_hint(error, "As in `batchfix import prices.csv --table price`.");
    }
    if (!g_strv_contains(NAMES("insert", "update", "upsert", "delete", "sync"), mode_of(options))) {
        error_set(error, ERROR_REFUSED, "--mode \"%s\" is unknown", options->mode);
        return error_hint(error, "It is insert, update, upsert, delete or sync.");
    }
    if (options->deletes && !g_str_equal(mode_of(options), "sync"))
        return error_set(error, ERROR_REFUSED, "--delete goes only with --mode sync");
    return !options->deletes || options->max_deleted != PLAN_UNSET ||
           error_set(error, ERROR_REFUSED, "--delete needs --max-deleted, the most rows that may go");
}

Plan *import_plan(const ImportOptions *options, const char *name, const GPtrArray *files, Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    GPtrArray *plan = arena_list(arena);
    if (!check_options(options, error))
        return nullptr;
    add_text(arena, plan, "table", options->table);
    add_list(arena, plan, "key", split_items(arena, NAMES(options->key)));
    if (!add_source(arena, plan, options, files, error))
        return nullptr;
    arena_add(arena, plan, "%s = %s", mode_of(options), options->deletes ? "{ delete = true }" : "true");
    if (options->max_deleted != PLAN_UNSET)
        arena_add(arena, plan, "expect = { max_deleted = %" PRId64 " }", options->max_deleted);
    add_switch(arena, plan, "repeatable", g_str_equal(mode_of(options), "sync") ? "true" : nullptr);
    add_switch(arena, plan, "backout", options->no_backout ? "false" : nullptr);
    return plan_from_source(name, arena_printf(arena, "return {\n  %s,\n}\n", arena_join(arena, plan, ",\n  ")), error);
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

const char *import_name(Arena *arena, const ImportOptions *options, const Table *table, const GPtrArray *inputs,
                        Error **error)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(
        checksum, (const guchar *)arena_printf(arena, "%s.%s", table->schema ? table->schema : "", table->name), -1);
    GPtrArray *hashes = arena_list(arena);
    FOR_EACH (const TextInput, input, inputs) {
        char *hash = arena_keep(arena, text_input_sha256(input, error), g_free);
        if (!hash)
            return nullptr;
        g_ptr_array_add(hashes, hash);
    }
    /* The order in which a shell lists *.csv depends on the locale. */
    g_ptr_array_sort(hashes, compare_texts);
    FOR_EACH (const char, hash, hashes)
        g_checksum_update(checksum, (const guchar *)hash, -1);
    char *word = arena_printf(arena, "%.*s", NAME_TABLE_CHARACTERS, table->name);
    g_strcanon(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
    return arena_printf(arena, "%s_%s_%.*s", mode_of(options), word, NAME_HASH_DIGITS, g_checksum_get_string(checksum));
}

GPtrArray *import_files(Arena *arena, const Plan *plan)
{
    Reader reader = {(Plan *)plan, arena, nullptr};
    const Node *from = tree_get(plan->text->fields, "from");
    GPtrArray *files = field_texts(&reader, from ? tree_get(from, "file") : nullptr);
    error_clear(&reader.error);
    return files;
}
