#include "textfile/writer.h"

#include <csv.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "textfile/formula.h"

constexpr int FLUSH_BYTES = 128 * 1024;

struct TextWriter {
    WriteMode mode;
    FILE *stream;
    bool owns_stream;
    char *name;
    char *target, *temporary; /* NULL when writing directly */
    bool has_header;
    GString *pending;
    GString *cell;
};

static bool cannot_write(const TextWriter *writer, ErrorClass class, Error **error)
{
    return error_set(error, class, "cannot write %s: %s", writer->name, g_strerror(errno));
}

TextWriter *text_writer_to_stream(FILE *stream, const char *name, WriteMode mode)
{
    TextWriter *writer = g_new0(TextWriter, 1);
    writer->mode = mode;
    writer->stream = stream;
    writer->name = g_strdup(name);
    writer->pending = g_string_new(nullptr);
    writer->cell = g_string_new(nullptr);
    return writer;
}

/* `older` is NULL for a new file. A symbolic link to an older file stays one. */
static FILE *open_temporary(TextWriter *writer, const char *path, const struct stat *older)
{
    writer->target = older ? realpath(path, nullptr) : g_strdup(path);
    if (!writer->target)
        return nullptr;
    g_autofree char *folder = g_path_get_dirname(writer->target);
    g_autofree char *temporary = g_build_filename(folder, ".batchfix-XXXXXX", nullptr);
    const int descriptor = g_mkstemp_full(temporary, O_WRONLY | O_CLOEXEC, older ? S_IRUSR | S_IWUSR : DEFFILEMODE);
    if (descriptor < 0)
        return nullptr;
    writer->temporary = g_steal_pointer(&temporary);
    FILE *stream = !older || fchmod(descriptor, older->st_mode & ACCESSPERMS) == 0 ? fdopen(descriptor, "w") : nullptr;
    if (!stream)
        close(descriptor);
    return stream;
}

TextWriter *text_writer_open(const char *path, WriteMode mode, Error **error)
{
    g_autoptr(TextWriter) writer = text_writer_to_stream(nullptr, path, mode);
    struct stat older;
    const bool exists = stat(path, &older) == 0;
    writer->owns_stream = true;
    /* /dev/stdout may lead to a regular file, which the shell holds open. */
    if (exists && (!S_ISREG(older.st_mode) || g_str_has_prefix(path, "/dev/std") || g_str_has_prefix(path, "/dev/fd/")))
        writer->stream = fopen(path, "ae");
    else
        writer->stream = open_temporary(writer, path, exists ? &older : nullptr);
    if (writer->stream)
        return g_steal_pointer(&writer);
    cannot_write(writer, ERROR_REFUSED, error);
    return nullptr;
}

void text_writer_free(TextWriter *writer)
{
    if (!writer)
        return;
    if (writer->owns_stream && writer->stream)
        (void)fclose(writer->stream);
    if (writer->temporary)
        unlink(writer->temporary);
    g_free(writer->name);
    g_free(writer->target);
    g_free(writer->temporary);
    g_string_free(writer->pending, true);
    g_string_free(writer->cell, true);
    g_free(writer);
}

static bool flush(TextWriter *writer, Error **error)
{
    GString *pending = writer->pending;
    if (fwrite(pending->str, 1, pending->len, writer->stream) != pending->len)
        return cannot_write(writer, ERROR_FATAL, error);
    g_string_truncate(pending, 0);
    return true;
}

/* A large value is written piece by piece, and so is never copied whole. */
static bool add_bytes(TextWriter *writer, const Value *value, Error **error)
{
    static const char digits[] = "0123456789abcdef";
    GString *out = g_string_append(writer->pending, "\\x");
    for (size_t i = 0; i < value->length; i++) {
        const unsigned char byte = (unsigned char)value->data[i];
        g_string_append_c(out, digits[byte >> 4]);
        g_string_append_c(out, digits[byte & 0xF]);
        if (out->len >= FLUSH_BYTES && !flush(writer, error))
            return false;
    }
    return true;
}

/* Beyond RFC 4180: a row of blanks would be read as an empty row, PostgreSQL's COPY stops at \. alone, and a header
 * must not suggest another separator or a byte order mark. */
static bool needs_quotes(const char *text, size_t length, bool header)
{
    if (length == 0 || *text == ' ' || *text == '\t' || (length == 2 && strcmp(text, "\\.") == 0))
        return true;
    if (header && (strpbrk(text, ";|\t=") || g_str_has_prefix(text, "\uFEFF")))
        return true;
    return strcspn(text, ",\"\r\n") < length;
}

static void add_text(TextWriter *writer, const char *text, size_t length, bool header)
{
    GString *out = writer->pending;
    if (writer->mode == WRITE_FOR_PEOPLE) {
        formula_protect(g_string_truncate(writer->cell, 0), text);
        text = writer->cell->str;
        length = writer->cell->len;
    }
    if (!needs_quotes(text, length, header)) {
        g_string_append_len(out, text, (gssize)length);
        return;
    }
    const size_t start = out->len;
    const size_t most = 2 * length + 2;
    g_string_set_size(out, start + most);
    g_string_truncate(out, start + csv_write(out->str + start, most, text, length));
}

/* Most values are short and plain, and one pass both shows that and copies them. */
static bool add_plain(GString *out, const Value *value)
{
    static const bool special[256] = {['\0'] = true, [','] = true, ['"'] = true, ['\r'] = true, ['\n'] = true};
    const char *text = value->data;
    const size_t length = value->length;
    if (length == 0 || *text == ' ' || *text == '\t' || *text == '\\' || out->len + length >= out->allocated_len)
        return false;
    char *at = out->str + out->len;
    for (size_t i = 0; i < length; i++) {
        if (special[(unsigned char)text[i]])
            return false;
        at[i] = text[i];
    }
    out->len += length;
    return true;
}

static bool add_row(TextWriter *writer, const Rows *rows, size_t row, Error **error)
{
    const size_t width = rows_width(rows);
    const Value *values = rows_value(rows, row, 0);
    for (size_t i = 0; i < width; i++) {
        const Value *value = &values[i];
        if (value->kind == VALUE_BYTES) {
            if (!add_bytes(writer, value, error))
                return false;
        } else if (value->data && !(writer->mode == WRITE_EXACT && add_plain(writer->pending, value))) {
            if (strlen(value->data) != value->length) {
                error_set(error, ERROR_REFUSED, "cannot write %s: a text in column \"%s\" holds a NUL byte",
                          writer->name, rows_name(rows, i));
                return error_hint(error, "Cast the column to a binary type in the query.");
            }
            add_text(writer, value->data, value->length, false);
        }
        g_string_append_c(writer->pending, i + 1 < width ? ',' : '\n');
    }
    return writer->pending->len < FLUSH_BYTES || flush(writer, error);
}

bool text_writer_add(TextWriter *writer, const Rows *rows, Error **error)
{
    const size_t width = rows_width(rows);
    for (size_t i = 0; !writer->has_header && i < width; i++) {
        add_text(writer, rows_name(rows, i), strlen(rows_name(rows, i)), true);
        g_string_append_c(writer->pending, i + 1 < width ? ',' : '\n');
    }
    writer->has_header = true;
    for (size_t row = 0, count = rows_count(rows); row < count; row++) {
        if (!add_row(writer, rows, row, error))
            return false;
    }
    return true;
}

bool text_writer_finish(TextWriter *writer, Error **error)
{
    if (!flush(writer, error))
        return false;
    if (fflush(writer->stream) != 0 || (writer->temporary && fsync(fileno(writer->stream)) != 0) ||
        (writer->owns_stream && fclose(g_steal_pointer(&writer->stream)) != 0) ||
        (writer->temporary && rename(writer->temporary, writer->target) != 0))
        return cannot_write(writer, ERROR_FATAL, error);
    g_clear_pointer(&writer->temporary, g_free);
    return true;
}
