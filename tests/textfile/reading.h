/* What the tests of text files share. */
#pragma once

#include <glib/gstdio.h>
#include <inttypes.h>

#include "base/text.h"
#include "support/support.h"
#include "textfile/names.h"
#include "textfile/records.h"

static inline void remove_file(void *path)
{
    (void)g_remove(path);
}

/* A file that goes with the arena. A negative length means up to the zero byte. */
static inline const char *temporary_file(Arena *arena, const char *bytes, gssize length)
{
    char *path = nullptr;
    assert_true(g_close(g_file_open_tmp("textfile-XXXXXX", &path, nullptr), nullptr));
    arena_keep(arena, arena_copy(arena, path), remove_file);
    assert_true(g_file_set_contents_full(path, bytes, length, G_FILE_SET_CONTENTS_NONE, 0600, nullptr));
    return arena_keep(arena, path, g_free);
}

static inline TextColumn column_called(const char *name)
{
    g_autofree char *folded = name_fold(name);
    if (strcmp(folded, "id") == 0)
        return (TextColumn){.family = TYPE_INTEGER, .required = true};
    if (strcmp(folded, "photo") == 0)
        return (TextColumn){.attach = true};
    if (strcmp(folded, "day") == 0)
        return (TextColumn){.family = TYPE_TIMESTAMP};
    return (TextColumn){.family = strcmp(folded, "amount") == 0 ? TYPE_DECIMAL : TYPE_TEXT};
}

static inline void show_error(GString *out, const char *kind, const Error *error)
{
    const char *place = strstr(error->message, "line ");
    g_string_append_printf(out, "%s %s (%s)\n", kind, place ? place : error->message, error->hint ? error->hint : "");
}

/* A file's records, a line for each with "|" between values and "~" for NULL. A bad line shows as "bad" and its
 * message, a refusal as "refused". The table has id, name, amount, day and photo. */
static inline const char *show_file(Arena *arena, const char *path, TextFormat format)
{
    GPtrArray *known = arena_list(arena);
    static const char *const table[] = {"id", "name", "amount", "day", "photo"};
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++)
        arena_add(arena, known, "%s", table[i]);
    g_autoptr(Error) error = nullptr;
    g_autoptr(GString) out = g_string_new(nullptr);
    g_autoptr(TextInput) input = text_input_open(path, &error);
    g_autoptr(TextReader) reader = input ? text_reader_new(input, &format, known, &error) : nullptr;
    const GPtrArray *names = reader ? text_reader_names(reader) : arena_list(arena);
    TextColumn *columns = arena_alloc(arena, (names->len + 1) * sizeof *columns);
    for (guint i = 0; i < names->len; i++)
        columns[i] = column_called(names->pdata[i]);
    g_autoptr(TextRecords) records = reader ? text_records_new(reader, columns, &error) : nullptr;
    TextRecord record;
    TextStep step = TEXT_FAILED;
    while (records && (step = text_records_next(records, &record, &error)) != TEXT_END && step != TEXT_FAILED) {
        if (step == TEXT_BAD_LINE)
            show_error(out, "bad", error);
        for (guint i = 0; step == TEXT_RECORD && i < names->len; i++)
            g_string_append_printf(out, "%s%c", record.values[i].data ? text_of_value(arena, &record.values[i]) : "~",
                                   i + 1 < names->len ? '|' : '\n');
    }
    if (step == TEXT_FAILED)
        show_error(out, "refused", error);
    return arena_copy(arena, out->str);
}

/* In `expected`, "*" stands for any text. */
static inline void assert_reads_bytes(const char *bytes, gssize length, TextFormat format, const char *expected)
{
    g_autoptr(Arena) arena = arena_new();
    const char *shown = show_file(arena, temporary_file(arena, bytes, length), format);
    if (!g_pattern_match_simple(expected, shown))
        fail_test("the file\n%.300s\ngave\n%.900s\ninstead of\n%.900s", bytes, shown, expected);
}

static inline void assert_reads_as(const char *text, TextFormat format, const char *expected)
{
    assert_reads_bytes(text, -1, format, expected);
}

static inline void assert_reads(const char *text, const char *expected)
{
    assert_reads_as(text, (TextFormat){}, expected);
}
