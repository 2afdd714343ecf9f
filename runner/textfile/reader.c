#include "textfile/reader.h"

#include "textfile/formula.h"
#include "textfile/header.h"
#include "textfile/layout.h"

constexpr int SAMPLED_ROWS = 100;

struct TextReader {
    const TextInput *input;
    const TextFormat *format;
    Splitter *splitter;
    HeaderPlace place;
    GPtrArray *file_names; /* of all the file's columns */
    GPtrArray *names;      /* of those that are passed on; borrowed from `file_names` */
    size_t *positions;     /* of `names` among `file_names` */
    Value *values;
    size_t fewest_fields, most_fields; /* those past the named ones must be blank */
    bool spaced;                       /* a space follows each separator */
    bool protected;
    bool like_export;
    bool null_rows;
};

static bool check_format(const TextFormat *format, Error **error)
{
    if (format->layout)
        return layout_check(format->layout, error);
    const char quote = (char)(format->quote ? format->quote : '"');
    const char separator = format->separator;
    if (separator == '\r' || separator == '\n' || (separator & 0x80) || (!format->no_quote && separator == quote))
        return error_set(error, ERROR_REFUSED, "`separator` must be an ASCII character, not the quote or a line break");
    if (!g_ascii_ispunct(quote) || (!separator && strchr(",;|", quote)))
        return error_set(error, ERROR_REFUSED, "`quote` must be a punctuation mark other than the separator");
    return true;
}

static bool is_spaced(const SplitRow *header, size_t named)
{
    bool spaced = false;
    for (size_t i = 1; i < named; i++) {
        if (header->quoted[i])
            continue;
        if (header->fields[i].data[0] != ' ')
            return false;
        spaced = true;
    }
    return spaced;
}

static bool add_name(TextReader *reader, const char *name, Error **error)
{
    char *copy = *name ? g_strdup(name) : g_strdup_printf("%u", reader->file_names->len + 1);
    const bool repeated = g_ptr_array_find_with_equal_func(reader->file_names, copy, g_str_equal, nullptr);
    g_ptr_array_add(reader->file_names, copy);
    if (!repeated)
        return true;
    error_set(error, ERROR_REFUSED, "the header has \"%s\" twice", copy);
    error_hint(error, "Rename or remove one of the two columns.");
    return split_locate(reader->input, reader->place.line, nullptr, reader->file_names->len - 1, error);
}

static bool take_header(TextReader *reader, const SplitRow *header, Error **error)
{
    const bool has_names = !reader->format->no_header;
    size_t named = header->count;
    while (has_names && named > 1 && split_is_blank(header, named - 1))
        named--;
    reader->fewest_fields = named;
    reader->most_fields = header->count;
    reader->spaced = has_names && is_spaced(header, named);
    reader->like_export = has_names && header->line == 1 && reader->place.separator == ',' && named == header->count &&
                          header->raw[header->raw_length] == '\n';
    for (size_t i = 0; has_names && i < named; i++) {
        split_trim(&header->fields[i]);
        reader->protected |= g_ascii_strcasecmp(header->fields[i].data, FORMULA_MARKER_COLUMN) == 0;
    }
    for (size_t i = 0; i < named; i++) {
        if (reader->protected)
            formula_restore((char *)header->fields[i].data);
        if (!add_name(reader, has_names ? header->fields[i].data : "", error))
            return false;
    }
    return true;
}

/* Where only the records end in a separator, all must: in a single one, it may be a value that has shifted the rest. */
static void detect_trailing_separator(TextReader *reader)
{
    size_t trailing = 0;
    size_t others = 0;
    SplitRow row;
    for (int i = 0; i < SAMPLED_ROWS && splitter_next(reader->splitter, &row, nullptr) && row.line; i++) {
        if (row.fault || !split_count_filled(&row))
            continue;
        trailing += row.count == reader->most_fields + 1 && split_is_blank(&row, row.count - 1);
        others += row.count == reader->most_fields;
    }
    if (trailing > others)
        reader->fewest_fields = ++reader->most_fields;
}

static bool go_to_header(TextReader *reader, SplitRow *header, Error **error)
{
    return splitter_start(reader->splitter, reader->place.line, reader->place.separator, error) &&
           splitter_next(reader->splitter, header, error) &&
           (!header->fault || split_report(header, reader->input, nullptr, error));
}

static bool start_delimited(TextReader *reader, Error **error)
{
    if (!reader->place.line) {
        error_set(error, ERROR_REFUSED, "%s is empty", text_input_name(reader->input));
        return error_hint(error, "Check that the file was saved or copied in full.");
    }
    SplitRow header;
    if (!go_to_header(reader, &header, error) || !take_header(reader, &header, error))
        return false;
    if (reader->format->no_header) {
        /* In a file of one column, empty lines at the top may be records too. */
        const int64_t first = reader->most_fields == 1 && reader->place.separator == ',' ? 1 : reader->place.line;
        return splitter_start(reader->splitter, first, reader->place.separator, error);
    }
    if (reader->fewest_fields == reader->most_fields)
        detect_trailing_separator(reader);
    return go_to_header(reader, &header, error);
}

static bool start_fixed(TextReader *reader)
{
    FOR_EACH (const FixedField, field, reader->format->layout)
        g_ptr_array_add(reader->file_names, g_strdup(field->name));
    reader->fewest_fields = reader->most_fields = reader->file_names->len;
    return true;
}

static bool start(TextReader *reader, Error **error)
{
    if (!(reader->format->layout ? start_fixed(reader) : start_delimited(reader, error)))
        return false;
    reader->positions = g_new(size_t, reader->file_names->len);
    reader->values = g_new0(Value, reader->file_names->len);
    for (guint i = 0; i < reader->file_names->len; i++) {
        char *name = reader->file_names->pdata[i];
        if (reader->protected && g_ascii_strncasecmp(name, "batchfix_", strlen("batchfix_")) == 0)
            continue;
        reader->positions[reader->names->len] = i;
        g_ptr_array_add(reader->names, name);
    }
    return true;
}

static TextReader *allocate(const TextInput *input, const TextFormat *format, Error **error)
{
    Splitter *splitter = check_format(format, error) ? splitter_new(input, format, error) : nullptr;
    if (!splitter)
        return nullptr;
    TextReader *reader = g_new0(TextReader, 1);
    reader->input = input;
    reader->format = format;
    reader->splitter = splitter;
    reader->file_names = g_ptr_array_new_with_free_func(g_free);
    reader->names = g_ptr_array_new();
    return reader;
}

TextReader *text_reader_new(const TextInput *input, const TextFormat *format, const GPtrArray *known, Error **error)
{
    g_autoptr(TextReader) reader = allocate(input, format, error);
    if (!reader || (!format->layout && !header_find(reader->splitter, input, format, known, &reader->place, error)))
        return nullptr;
    return start(reader, error) ? g_steal_pointer(&reader) : nullptr;
}

TextReader *text_reader_again(const TextReader *reader, Error **error)
{
    g_autoptr(TextReader) other = allocate(reader->input, reader->format, error);
    if (!other)
        return nullptr;
    other->place = reader->place;
    return start(other, error) ? g_steal_pointer(&other) : nullptr;
}

void text_reader_free(TextReader *reader)
{
    if (!reader)
        return;
    splitter_free(reader->splitter);
    g_ptr_array_unref(reader->names);
    g_ptr_array_unref(reader->file_names);
    g_free(reader->positions);
    g_free(reader->values);
    g_free(reader);
}

const GPtrArray *text_reader_names(const TextReader *reader)
{
    return reader->names;
}

const TextInput *text_reader_input(const TextReader *reader)
{
    return reader->input;
}

const TextFormat *text_reader_format(const TextReader *reader)
{
    return reader->format;
}

char text_reader_separator(const TextReader *reader)
{
    return reader->place.separator;
}

int64_t text_reader_title_rows(const TextReader *reader)
{
    return reader->place.title_rows;
}

bool text_reader_is_protected(const TextReader *reader)
{
    return reader->protected;
}

void text_reader_allow_null_rows(TextReader *reader)
{
    reader->null_rows =
        !reader->format->null && !reader->format->layout && (reader->like_export || reader->most_fields == 1);
}

static bool is_skipped(const TextReader *reader, const SplitRow *row)
{
    if (row->fault)
        return false;
    if (reader->format->layout)
        return strspn(row->raw, " \t") >= row->raw_length;
    if (reader->null_rows && row->count == reader->most_fields)
        return false;
    return split_is_blank(row, 0) && !split_count_filled(row);
}

static bool check_width(const TextReader *reader, const SplitRow *row, Error **error)
{
    const size_t named = reader->file_names->len;
    if (row->count < reader->fewest_fields || row->count > reader->most_fields) {
        error_set(error, ERROR_REFUSED, "the line has %zu field%s instead of %zu", row->count,
                  row->count == 1 ? "" : "s", reader->most_fields);
        error_hint(error, "Put a value that holds the separator or a line break in quotes, and check `separator` "
                          "(--separator).");
        return split_locate(reader->input, row->line, reader->file_names, MIN(row->count, reader->most_fields), error);
    }
    for (size_t i = named; i < row->count; i++) {
        if (row->fields[i].length && !split_is_blank(row, i)) {
            error_set(error, ERROR_REFUSED, "there is a value, but the header has no name for it");
            error_hint(error, "Name the column, or put a value that holds the separator in quotes.");
            return split_locate(reader->input, row->line, nullptr, i, error);
        }
    }
    return true;
}

static Value take_value(const TextReader *reader, const SplitRow *row, size_t position)
{
    const TextFormat *format = reader->format;
    const bool quoted = row->quoted[position];
    Value value = row->fields[position];
    if (format->trim || format->layout) {
        split_trim(&value);
    } else if (reader->spaced && position > 0 && !quoted && value.data[0] == ' ') {
        value.data++;
        value.length--;
    }
    if (!quoted && ((!value.length && (!format->null || format->layout)) ||
                    (format->null && strcmp(value.data, format->null) == 0)))
        return (Value){VALUE_NULL, nullptr, 0};
    if (reader->protected)
        value.length = formula_restore((char *)value.data);
    return value;
}

TextStep text_reader_next(TextReader *reader, TextRecord *record, Error **error)
{
    SplitRow row;
    do {
        if (!splitter_next(reader->splitter, &row, error))
            return TEXT_FAILED;
        if (!row.line)
            return TEXT_END;
    } while (is_skipped(reader, &row));
    *record = (TextRecord){row.line, nullptr, row.raw, row.raw_length};
    if (!(row.fault ? split_report(&row, reader->input, reader->file_names, error) : check_width(reader, &row, error)))
        return TEXT_BAD_LINE;
    for (guint i = 0; i < reader->names->len; i++)
        reader->values[i] = take_value(reader, &row, reader->positions[i]);
    record->values = reader->values;
    return TEXT_RECORD;
}

char *text_record_raw(const TextRecord *record)
{
    return g_utf8_make_valid(record->raw, (gssize)record->raw_length);
}
