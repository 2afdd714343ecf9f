#include "textfile/splitter.h"

#include <csv.h>
#include <inttypes.h>

#include "textfile/bounds.h"
#include "textfile/lines.h"

constexpr int PARSER_BLOCK_BYTES = 4096;

struct Splitter {
    const TextInput *input;
    const GPtrArray *layout;
    Lines *lines;
    char separator;
    char quote; /* 0 for none */
    struct csv_parser parser;
    size_t cursor; /* where in the window libcsv's current field began */
    bool row_ended;
    GString *store; /* the row's fields, each followed by a zero byte */
    size_t count;
    Value fields[TEXT_MAX_COLUMNS];
    bool quoted[TEXT_MAX_COLUMNS];
};

static void reset_parser(Splitter *splitter)
{
    csv_free(&splitter->parser);
    csv_init(&splitter->parser, CSV_STRICT | CSV_STRICT_FINI);
    csv_set_delim(&splitter->parser, (unsigned char)splitter->separator);
    csv_set_quote(&splitter->parser, (unsigned char)splitter->quote);
}

Splitter *splitter_new(const TextInput *input, const TextFormat *format, Error **error)
{
    Lines *lines = lines_new(input, format->encoding, error);
    if (!lines)
        return nullptr;
    Splitter *splitter = g_new0(Splitter, 1);
    splitter->input = input;
    splitter->layout = format->layout;
    splitter->lines = lines;
    if (!format->no_quote)
        splitter->quote = (char)(format->quote ? format->quote : '"');
    splitter->store = g_string_new(nullptr);
    return splitter;
}

void splitter_free(Splitter *splitter)
{
    if (!splitter)
        return;
    csv_free(&splitter->parser);
    lines_free(splitter->lines);
    g_string_free(splitter->store, true);
    g_free(splitter);
}

bool splitter_start(Splitter *splitter, int64_t line, char separator, Error **error)
{
    splitter->separator = separator;
    reset_parser(splitter);
    lines_rewind(splitter->lines);
    for (Line skipped = {}; skipped.number + 1 < line; lines_drop(splitter->lines, &skipped)) {
        if (!lines_find(splitter->lines, nullptr, &skipped, error))
            return false;
    }
    return true;
}

/* Counts a field whose bytes are, or will be, next in the store. */
static void count_field(Splitter *splitter, size_t length, bool quoted)
{
    if (splitter->count < TEXT_MAX_COLUMNS) {
        splitter->fields[splitter->count].length = length;
        splitter->quoted[splitter->count] = quoted;
    }
    splitter->count++;
}

static void add_field(Splitter *splitter, const char *text, size_t length, bool quoted)
{
    g_string_append_len(splitter->store, text, (gssize)length);
    g_string_append_c(splitter->store, '\0');
    count_field(splitter, length, quoted);
}

/* Most lines have no quote, and are cut several times faster than libcsv reads them. */
static void split_plain(Splitter *splitter, const char *text, size_t length)
{
    char *at = g_string_append_len(splitter->store, text, (gssize)length)->str;
    const char *end = at + length;
    for (char *mark; (mark = memchr(at, splitter->separator, (size_t)(end - at))); at = mark + 1) {
        *mark = '\0';
        count_field(splitter, (size_t)(mark - at), false);
    }
    count_field(splitter, (size_t)(end - at), false);
}

static bool is_ascii(const char *text, size_t length)
{
    uint64_t bits = 0;
    size_t at = 0;
    for (uint64_t word; at + sizeof word <= length; at += sizeof word) {
        memcpy(&word, text + at, sizeof word);
        bits |= word;
    }
    for (; at < length; at++)
        bits |= (unsigned char)text[at];
    return !(bits & UINT64_C(0x8080808080808080));
}

static const char *skip_characters(const char *at, const char *end, int count, bool ascii)
{
    if (ascii)
        return at + MIN(count, end - at);
    for (; count > 0 && at < end; count--)
        at = g_utf8_next_char(at);
    return MIN(at, end);
}

static void split_fixed(Splitter *splitter, const char *text, size_t length)
{
    const bool ascii = is_ascii(text, length);
    const char *end = text + length;
    const char *to = text;
    int64_t position = 1; /* of `to` */
    for (guint i = 0; i < splitter->layout->len; i++) {
        const FixedField *field = splitter->layout->pdata[i];
        const char *from = field->start >= position ? skip_characters(to, end, (int)(field->start - position), ascii)
                                                    : skip_characters(text, end, field->start - 1, ascii);
        to = skip_characters(from, end, field->length, ascii);
        position = (int64_t)field->start + field->length;
        add_field(splitter, from, (size_t)(to - from), false);
    }
}

static const char *skip_padding(const Splitter *splitter, const char *at)
{
    while ((*at == ' ' || *at == '\t') && *at != splitter->separator)
        at++;
    return at;
}

/* libcsv does not say whether a field was quoted, and trims those that were not, so this follows it in the text. */
static void on_field(void *content, size_t length, void *context)
{
    Splitter *splitter = context;
    const char *start = lines_text(splitter->lines) + splitter->cursor;
    const char *end = skip_padding(splitter, start);
    if (*end == splitter->quote) {
        const char *text = content;
        end += length + 2;
        for (const char *at = text; (at = memchr(at, splitter->quote, length - (size_t)(at - text))); at++)
            end++;
        end = skip_padding(splitter, end);
        add_field(splitter, text, length, true);
    } else {
        end = skip_padding(splitter, end + length);
        add_field(splitter, start, (size_t)(end - start), false);
    }
    splitter->cursor += (size_t)(end - start) + 1;
}

static void on_row([[maybe_unused]] int ending, void *context)
{
    ((Splitter *)context)->row_ended = true;
}

static bool refuse_field(const Splitter *splitter, int64_t line, size_t field, Error **error)
{
    error_set(error, ERROR_REFUSED, "the field is longer than the limit of %d MB",
              TEXT_MAX_FIELD_BYTES / TEXT_MEGABYTE);
    error_hint(error, "Look for a quote that opens there and is not closed.");
    return split_locate(splitter->input, line, nullptr, field, error);
}

/* Feeds libcsv from `line` on until the row ends, and leaves the row's last line in `line`. */
static bool split_quoted(Splitter *splitter, Line *line, SplitRow *row, Error **error)
{
    struct csv_parser *parser = &splitter->parser;
    splitter->cursor = 0;
    splitter->row_ended = false;
    for (Line opening = *line;;) {
        const size_t length = line->next - line->start;
        csv_set_blk_size(parser, MAX(csv_get_buffer_size(parser), PARSER_BLOCK_BYTES));
        bool parsed =
            csv_parse(parser, lines_text(splitter->lines) + line->start, length, on_field, on_row, splitter) == length;
        const bool at_end = parsed && line->next == line->end;
        if (at_end)
            parsed = csv_fini(parser, on_field, on_row, splitter) == 0;
        if (splitter->row_ended)
            return true;
        if (splitter->cursor >= line->start)
            opening = *line;
        if (!parsed) {
            row->fault = at_end || opening.number < line->number ? FAULT_OPEN_QUOTE : FAULT_STRAY_QUOTE;
            row->fault_line = opening.number;
            row->fault_field = splitter->count;
            *line = opening;
            reset_parser(splitter);
            return true;
        }
        if (line->next - splitter->cursor > TEXT_MAX_FIELD_BYTES)
            return refuse_field(splitter, opening.number, splitter->count, error);
        const Line previous = *line;
        if (!lines_find(splitter->lines, &previous, line, error))
            return false;
    }
}

static void check_text(SplitRow *row)
{
    const char *bad = nullptr;
    if ((is_ascii(row->raw, row->raw_length) && !memchr(row->raw, '\0', row->raw_length)) ||
        g_utf8_validate_len(row->raw, row->raw_length, &bad))
        return;
    row->fault = *bad ? FAULT_NOT_UTF8 : FAULT_ZERO_BYTE;
    row->fault_line = row->line;
    for (const char *at = row->raw; at < bad; at++)
        row->fault_line += *at == '\n' || (*at == '\r' && at[1] != '\n');
    row->fault_field = 0;
    while (row->fault_field < row->count &&
           g_utf8_validate_len(row->fields[row->fault_field].data, row->fields[row->fault_field].length, nullptr))
        row->fault_field++;
}

static bool finish_row(Splitter *splitter, SplitRow *row, Error **error)
{
    row->count = MIN(splitter->count, TEXT_MAX_COLUMNS);
    const char *at = splitter->store->str;
    for (size_t i = 0; i < row->count; i++) {
        Value *field = &row->fields[i];
        if (field->length > TEXT_MAX_FIELD_BYTES)
            return refuse_field(splitter, row->line, i, error);
        field->kind = VALUE_TEXT;
        field->data = at;
        at += field->length + 1;
    }
    if (splitter->count > TEXT_MAX_COLUMNS) {
        row->fault = FAULT_TOO_WIDE;
        row->fault_line = row->line;
        row->fault_field = TEXT_MAX_COLUMNS;
    }
    check_text(row);
    return true;
}

bool splitter_next(Splitter *splitter, SplitRow *row, Error **error)
{
    Line line;
    *row = (SplitRow){.fields = splitter->fields, .quoted = splitter->quoted};
    if (!lines_find(splitter->lines, nullptr, &line, error))
        return false;
    if (line.next == 0)
        return true;
    row->line = line.number;
    splitter->count = 0;
    g_string_truncate(splitter->store, 0);
    const char *text = lines_text(splitter->lines);
    if (splitter->layout)
        split_fixed(splitter, text, line.end);
    else if (!splitter->quote || !memchr(text, splitter->quote, line.end))
        split_plain(splitter, text, line.end);
    else if (!split_quoted(splitter, &line, row, error))
        return false;
    row->raw = lines_text(splitter->lines);
    row->raw_length = line.end;
    lines_drop(splitter->lines, &line);
    return finish_row(splitter, row, error);
}

bool split_is_blank(const SplitRow *row, size_t field)
{
    return !row->quoted[field] && strspn(row->fields[field].data, " \t") == row->fields[field].length;
}

size_t split_count_filled(const SplitRow *row)
{
    size_t filled = 0;
    for (size_t i = 0; i < row->count; i++)
        filled += !split_is_blank(row, i);
    return filled;
}

void split_trim(Value *field)
{
    char *start = (char *)field->data;
    char *end = start + field->length;
    while (end > start && (end[-1] == ' ' || end[-1] == '\t'))
        end--;
    *end = '\0';
    while (*start == ' ' || *start == '\t')
        start++;
    field->data = start;
    field->length = (size_t)(end - start);
}

bool split_report(const SplitRow *row, const TextInput *input, const GPtrArray *names, Error **error)
{
    switch (row->fault) {
    case FAULT_STRAY_QUOTE:
    case FAULT_OPEN_QUOTE:
        error_set(error, ERROR_REFUSED, "%s",
                  row->fault == FAULT_OPEN_QUOTE ? "a quote opens here and is not closed" : "stray quote in the field");
        error_hint(error, "Put the field in quotes and double each quote inside it. If the file never quotes its "
                          "fields, set `quote = false` (--quote false).");
        break;
    case FAULT_NOT_UTF8:
    case FAULT_ZERO_BYTE:
        error_set(error, ERROR_REFUSED, "%s",
                  row->fault == FAULT_NOT_UTF8 ? "the text is not UTF-8" : "the text holds a NUL byte");
        error_hint(error, "Save the file as CSV in UTF-8, or set `encoding` (--encoding) to the one that it has, such "
                          "as windows-1252 or UTF-16.");
        break;
    default:
        error_set(error, ERROR_REFUSED, "the line has more than the limit of %d columns", TEXT_MAX_COLUMNS);
    }
    return split_locate(input, row->fault_line, names, row->fault_field, error);
}

bool split_locate(const TextInput *input, int64_t line, const GPtrArray *names, size_t field, Error **error)
{
    if (names && field < names->len)
        return error_prefix(error, "%s: line %" PRId64 ", column \"%s\"", text_input_name(input), line,
                            (const char *)names->pdata[field]);
    return error_prefix(error, "%s: line %" PRId64 ", column %zu", text_input_name(input), line, field + 1);
}
