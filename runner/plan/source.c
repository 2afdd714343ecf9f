/* `from`. */
#include "base/text.h"
#include "plan/fields.h"
#include "textfile/bounds.h"
#include "textfile/date.h"
#include "textfile/layout.h"

#define QUERY_FIELDS "query", "link", "since"
#define FILE_FIELDS                                                                                                    \
    "file", "columns", "separator", "quote", "header", "null", "trim", "encoding", "date_format", "decimal", "layout", \
        "attach", "max_bad_lines"

static void refuse_fields(Reader *reader, const Node *from, const char *const *names, const char *rival)
{
    for (; *names; names++) {
        if (tree_get(from, *names))
            field_refuse(reader, nullptr, "\"from.%s\" does not go with \"from.%s\"", *names, rival);
    }
}

/* Takes over the verdict of a check in another layer. */
static void adopt_error(Reader *reader, const Node *node, Error **failure)
{
    error_prefix(failure, "%s", node->path);
    error_move(reader->error ? nullptr : &reader->error, failure);
}

static void read_since(Reader *reader, const Node *since, PlanSource *source)
{
    if (!field_is_record(reader, since, NAMES("column", "overlap")))
        return;
    source->since_column = field_text(reader, field_require(reader, since, "column"));
    const Node *overlap = tree_get(since, "overlap");
    if (tree_is(overlap, VALUE_INTEGER))
        source->since_overlap_seconds = field_integer(reader, overlap, 0, INT32_MAX, 0);
    else if (overlap && !(tree_is(overlap, VALUE_TEXT) &&
                          text_parse_duration(overlap->value.data, &source->since_overlap_seconds)))
        field_expect(reader, overlap, "a duration such as \"90s\", \"5m\", \"12h\" or \"2d\"");
}

static void read_columns(Reader *reader, const Node *columns, PlanSource *source)
{
    if (!columns)
        return;
    /* A list names the columns by position, as a file without a header needs. */
    const GPtrArray *entries = columns->items ? columns->items : field_entries(reader, columns);
    FOR_EACH (const Node, entry, entries) {
        if (!tree_is(entry, VALUE_TEXT) && !tree_is_false(entry))
            field_expect(reader, entry, "a column's name, or false to leave it out");
        plan_pairs_add(reader->arena, source->columns, entry->name,
                       tree_is_false(entry) ? nullptr : field_text(reader, entry));
    }
}

static char read_character(Reader *reader, const Node *node)
{
    const char *text = field_string(reader, node);
    if (!text)
        return '\0';
    if (g_strv_contains(NAMES("\t", "tab", "\\t"), text))
        return '\t';
    if (strlen(text) != 1 || *text == '\n' || *text == '\r')
        field_expect(reader, node, "one ASCII character");
    return *text;
}

static FixedField *read_fixed_field(Reader *reader, const Node *node)
{
    FixedField *field = arena_struct(reader->arena, FixedField);
    if (node->kind != NODE_LIST || node->items->len != 3) {
        field_expect(reader, node, "{ name, first position, length }");
        return field;
    }
    field->name = field_text(reader, node->items->pdata[0]);
    field->start = (int)field_integer(reader, node->items->pdata[1], 1, TEXT_MAX_RECORD_BYTES, 1);
    field->length = (int)field_integer(reader, node->items->pdata[2], 1, TEXT_MAX_FIELD_BYTES, 1);
    return field;
}

/* The file is kept with the plan, so that other hosts need no copy. */
static GPtrArray *read_layout_file(Reader *reader, const Node *node)
{
    Error *failure = nullptr;
    const char *text = plan_text_file(reader->plan->text, node->value.data, FILE_LUA, &failure);
    g_autoptr(TextInput) input = text ? text_input_of_text(node->value.data, text, &failure) : nullptr;
    GPtrArray *layout = input ? layout_read(reader->arena, input, &failure) : nullptr;
    if (!layout)
        adopt_error(reader, node, &failure);
    return layout;
}

static GPtrArray *read_layout(Reader *reader, const Node *node)
{
    GPtrArray *layout = arena_list(reader->arena);
    Error *failure = nullptr;
    if (tree_is(node, VALUE_TEXT))
        return read_layout_file(reader, node);
    if (node->kind != NODE_LIST) {
        field_expect(reader, node, "a list of { name, first position, length }, or the path of a CSV file");
        return layout;
    }
    FOR_EACH (const Node, item, node->items)
        g_ptr_array_add(layout, read_fixed_field(reader, item));
    if (!reader->error && !layout_check(layout, &failure))
        adopt_error(reader, node, &failure);
    return layout;
}

static void read_format(Reader *reader, const Node *from, TextFormat *format)
{
    const Node *quote = tree_get(from, "quote"), *decimal = tree_get(from, "decimal");
    const Node *layout = tree_get(from, "layout"), *date_format = tree_get(from, "date_format");
    format->separator = read_character(reader, tree_get(from, "separator"));
    format->no_quote = tree_is_false(quote);
    if (!tree_is(quote, VALUE_BOOLEAN))
        format->quote = read_character(reader, quote);
    if (!format->no_quote && format->separator == (format->quote ? format->quote : '"'))
        field_refuse(reader, nullptr, "\"from.separator\" and \"from.quote\" are the same character");
    format->no_header = !field_flag(reader, tree_get(from, "header"), true);
    format->trim = field_flag(reader, tree_get(from, "trim"), false);
    format->null = field_string(reader, tree_get(from, "null"));
    format->encoding = field_text(reader, tree_get(from, "encoding"));
    format->decimal = read_character(reader, decimal);
    if (decimal && format->decimal != '.' && format->decimal != ',')
        field_expect(reader, decimal, "\".\" or \",\"");

    DateFormat parsed;
    Error *failure = nullptr;
    format->date_format = field_text(reader, date_format);
    if (format->date_format && !date_format_parse(format->date_format, &parsed, &failure))
        adopt_error(reader, date_format, &failure);

    if (layout) {
        format->layout = read_layout(reader, layout);
        refuse_fields(reader, from, NAMES("separator"), "layout");
        if (format->quote || tree_is_true(tree_get(from, "header")))
            refuse_fields(reader, from, NAMES(format->quote ? "quote" : "header"), "layout");
    }
}

static void read_files(Reader *reader, const Node *from, PlanSource *source)
{
    const GPtrArray *paths = field_names(reader, tree_get(from, "file"));
    FOR_EACH (const char, path, paths)
        g_ptr_array_add(source->files,
                        (char *)(strcmp(path, "-") == 0 ? path : plan_text_locate(reader->plan->text, path)));
    read_columns(reader, tree_get(from, "columns"), source);
    source->max_bad_lines = field_integer(reader, tree_get(from, "max_bad_lines"), 0, INT64_MAX, 0);
    read_format(reader, from, &source->format);
}

void read_source(Reader *reader, const Node *from)
{
    PlanSource *source = &reader->plan->source;
    const bool given = field_is_record(reader, from, NAMES(QUERY_FIELDS, FILE_FIELDS, "types"));
    source->files = arena_list(reader->arena);
    source->columns = arena_list(reader->arena);
    source->types = field_pairs(reader, tree_get(from, "types"));
    source->attach = field_names(reader, tree_get(from, "attach"));
    if (!given)
        return;
    if (tree_get(from, "query")) {
        source->kind = SOURCE_QUERY;
        refuse_fields(reader, from, NAMES(FILE_FIELDS), "query");
        source->query = field_text(reader, tree_get(from, "query"));
        source->link = field_text(reader, tree_get(from, "link"));
        read_since(reader, tree_get(from, "since"), source);
    } else if (tree_get(from, "file")) {
        source->kind = SOURCE_FILE;
        refuse_fields(reader, from, NAMES(QUERY_FIELDS), "file");
        read_files(reader, from, source);
    } else {
        field_refuse(reader, nullptr, "\"from\" needs \"query\" or \"file\"");
    }
}
