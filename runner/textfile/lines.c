#include "textfile/lines.h"

#include <inttypes.h>
#include <string.h>

#include "textfile/bounds.h"

constexpr int BLOCK_BYTES = 64 * 1024;
constexpr int MOST_GROWTH =
    4; /* bytes of UTF-8 for one byte of another encoding; a block that grows more takes two steps */
constexpr int CONTROL_Z = 0x1A;

struct Lines {
    const TextInput *input;
    const char *encoding; /* NULL without a converter */
    GIConv converter;
    char *undecoded;
    GString *text;
    size_t start;    /* of the window in `text` */
    int64_t offset;  /* of the next block in the input */
    int64_t dropped; /* lines before the window */
    bool ended;
};

Lines *lines_new(const TextInput *input, const char *encoding, Error **error)
{
    g_autoptr(Lines) lines = g_new0(Lines, 1);
    lines->input = input;
    lines->text = g_string_new(nullptr);
    if (encoding && g_ascii_strcasecmp(encoding, "UTF-8") != 0 && g_ascii_strcasecmp(encoding, "UTF8") != 0) {
        lines->converter = g_iconv_open("UTF-8", encoding);
        if ((intptr_t)lines->converter == -1) {
            error_set(error, ERROR_REFUSED, "unknown encoding \"%s\"", encoding);
            error_hint(error, "Use a name that `iconv --list` shows, such as windows-1252 or UTF-16.");
            return nullptr;
        }
        lines->encoding = encoding;
        lines->undecoded = g_malloc(BLOCK_BYTES);
    }
    return g_steal_pointer(&lines);
}

void lines_free(Lines *lines)
{
    if (!lines)
        return;
    if (lines->encoding)
        g_iconv_close(lines->converter);
    g_free(lines->undecoded);
    g_string_free(lines->text, true);
    g_free(lines);
}

void lines_rewind(Lines *lines)
{
    g_string_truncate(lines->text, 0);
    lines->start = 0;
    lines->offset = lines->dropped = 0;
    lines->ended = false;
    if (lines->encoding) {
        /* A reset converter would not look for UTF-16's byte order again. */
        g_iconv_close(lines->converter);
        lines->converter = g_iconv_open("UTF-8", lines->encoding);
    }
}

/* These two append to the text, and give the bytes of input that they used: 0 at its end, -1 on an error. */
static int64_t copy_block(Lines *lines, Error **error)
{
    const size_t kept = lines->text->len;
    g_string_set_size(lines->text, kept + BLOCK_BYTES);
    const int64_t count = text_input_read(lines->input, lines->offset, lines->text->str + kept, BLOCK_BYTES, error);
    g_string_truncate(lines->text, kept + (size_t)MAX(count, 0));
    return count;
}

static int64_t decode_block(Lines *lines, int64_t line_number, Error **error)
{
    const int64_t count = text_input_read(lines->input, lines->offset, lines->undecoded, BLOCK_BYTES, error);
    if (count < 0)
        return count;
    gsize left = (gsize)count;
    gsize room = (gsize)BLOCK_BYTES * MOST_GROWTH;
    g_string_set_size(lines->text, lines->text->len + room);
    char *from = lines->undecoded;
    char *to = lines->text->str + lines->text->len - room;
    /* At the end, the converter gives up a letter that it held back in case an accent followed. */
    g_iconv(lines->converter, count ? &from : nullptr, &left, &to, &room);
    g_string_truncate(lines->text, lines->text->len - room);
    if (count == 0 || left < (gsize)count)
        return count - (int64_t)left;
    error_set(error, ERROR_REFUSED, "%s: line %" PRId64 ": the text is not %s", text_input_name(lines->input),
              line_number, lines->encoding);
    error_hint(error, "Set `encoding` (--encoding) to the one that the file was saved in.");
    return -1;
}

static bool extend(Lines *lines, int64_t line_number, Error **error)
{
    GString *text = lines->text;
    g_string_erase(text, 0, (gssize)lines->start);
    lines->start = 0;
    const int64_t used = lines->encoding ? decode_block(lines, line_number, error) : copy_block(lines, error);
    if (used < 0)
        return false;
    if (lines->offset == 0 && strncmp(text->str, "\xEF\xBB\xBF", 3) == 0)
        lines->start = 3;
    lines->offset += used;
    lines->ended = used == 0;
    return true;
}

static bool refuse_length(const Lines *lines, Error **error)
{
    error_set(error, ERROR_REFUSED, "%s: line %" PRId64 ": the record is longer than the limit of %d MB",
              text_input_name(lines->input), lines->dropped + 1, TEXT_MAX_RECORD_BYTES / TEXT_MEGABYTE);
    return error_hint(error, "Check that this is a text file, with a record on each line.");
}

bool lines_find(Lines *lines, const Line *previous, Line *line, Error **error)
{
    const size_t start = previous ? previous->next : 0;
    const int64_t number = (previous ? previous->number : lines->dropped) + 1;
    for (size_t end = start;;) {
        const char *text = lines_text(lines);
        const size_t size = lines->text->len - lines->start;
        end += strcspn(text + end, "\r\n");
        while (end < size && text[end] != '\r' && text[end] != '\n')
            end++; /* past zero bytes, which the caller reports */
        if (end > TEXT_MAX_RECORD_BYTES)
            return refuse_length(lines, error);
        const bool may_go_on = end == size || (end + 1 == size && text[end] == '\r');
        if (!may_go_on || lines->ended) {
            const size_t ending = end == size ? 0 : 1 + (text[end] == '\r' && text[end + 1] == '\n');
            *line = (Line){start, end, end + ending, number};
            if (!ending && end > start && text[end - 1] == CONTROL_Z)
                line->next = --line->end;
            return true;
        }
        if (!extend(lines, number, error))
            return false;
    }
}

const char *lines_text(const Lines *lines)
{
    return lines->text->str + lines->start;
}

void lines_drop(Lines *lines, const Line *line)
{
    lines->start += line->next;
    lines->dropped = line->number;
}
