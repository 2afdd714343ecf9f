#include <sys/stat.h>

#include "textfile/reading.h"
#include "textfile/writer.h"

static Rows *make_rows(const char *header, const char *const *cells, size_t count)
{
    Rows *rows = rows_new();
    g_auto(GStrv) names = g_strsplit(header, ",", -1);
    for (char **name = names; *name; name++)
        rows_add_column(rows, *name);
    for (size_t i = 0; i < count; i++)
        rows_add_value(rows, value_of(VALUE_TEXT, cells[i]));
    return rows;
}

static const char *write_rows(Arena *arena, const Rows *rows, WriteMode mode)
{
    g_autoptr(Error) error = nullptr;
    const char *path = temporary_file(arena, "", 0);
    g_autoptr(TextWriter) writer = text_writer_open(path, mode, &error);
    assert_ok(writer && text_writer_add(writer, rows, &error) && text_writer_finish(writer, &error), &error);
    return path;
}

static const char *content_of(Arena *arena, const char *path)
{
    char *content = nullptr;
    assert_true(g_file_get_contents(path, &content, nullptr, nullptr));
    return arena_keep(arena, content, g_free);
}

/* Reads the first `width` columns back. */
static void assert_comes_back(const char *path, const Rows *rows, size_t width)
{
    g_autoptr(Error) error = nullptr;
    const TextFormat format = {};
    g_autoptr(TextInput) input = text_input_open(path, &error);
    g_autoptr(TextReader) reader = text_reader_new(input, &format, nullptr, &error);
    assert_ok(reader, &error);
    text_reader_allow_null_rows(reader);
    assert_int_equal(text_reader_names(reader)->len, width);
    for (size_t i = 0; i < width; i++)
        assert_string_equal(text_reader_names(reader)->pdata[i], rows_name(rows, i));
    TextRecord record;
    for (size_t row = 0; row < rows_count(rows); row++) {
        assert_ok(text_reader_next(reader, &record, &error) == TEXT_RECORD, &error);
        for (size_t i = 0; i < width; i++) {
            assert_int_equal(record.values[i].length, rows_value(rows, row, i)->length);
            assert_int_equal(g_strcmp0(record.values[i].data, rows_text(rows, row, i)), 0);
        }
    }
    assert_int_equal(text_reader_next(reader, &record, &error), TEXT_END);
}

static void awkward_values_keep_their_columns_and_characters([[maybe_unused]] void **state)
{
    g_autoptr(Arena) arena = arena_new();
    static const char *const cells[] = {"😀",    "a\tb", "a\r\nb", "say \"hi\"", "end\\",
                                        nullptr, "",     "\\N",    "=1+1",       "-5"};
    g_autoptr(Rows) rows = make_rows("a,b", cells, G_N_ELEMENTS(cells));
    assert_comes_back(write_rows(arena, rows, WRITE_EXACT), rows, 2);
    rows_add_value(rows, (Value){VALUE_BYTES, "\0\xFF", 2});
    rows_add_value(rows, (Value){VALUE_BYTES, "", 0});
    assert_string_equal(content_of(arena, write_rows(arena, rows, WRITE_EXACT)),
                        "a,b\n😀,a\tb\n\"a\r\nb\",\"say \"\"hi\"\"\"\nend\\,\n\"\",\\N\n=1+1,-5\n\\x00ff,\\x\n");
}

static void rows_of_nulls_are_records_only_where_they_can_be([[maybe_unused]] void **state)
{
    assert_reads("name\n\na\n\n", "~\na\n~\n");
    assert_reads("id\n\n1\n\n", "1\n");
    assert_reads("name,day\n,\n\n", "~|~\n");
    assert_reads("name,day\r\n,\r\n", "");
}

static void no_cell_for_people_is_a_formula([[maybe_unused]] void **state)
{
    g_autoptr(Arena) arena = arena_new();
    static const char *const cells[] = {"=1+1", "@x", "-5", "+x", "'a", "x", " =a", "x", "a;=b", "x"};
    g_autoptr(Rows) rows = make_rows("=a,batchfix_error", cells, G_N_ELEMENTS(cells));
    const char *path = write_rows(arena, rows, WRITE_FOR_PEOPLE);
    assert_string_equal(content_of(arena, path),
                        "\"'=a\",batchfix_error\n'=1+1,'@x\n'-5,'+x\n''a,x\n' =a,x\na;'=b,x\n");
    assert_comes_back(path, rows, 1);
    assert_reads("batchfix_line,name,batchfix_error\n7,'tis,x\n8,-5,x\n", "'tis\n-5\n");
    assert_reads("id,name\n1,'=1\n", "1|'=1\n");
}

static void add_random_value(GRand *random, Rows *rows)
{
    static const char *const pieces[] = {"a", "ë", "😀", " ", "\t", "\r", "\n",   "\"",     ",", ";",
                                         "|", "'", "=",  "-", "\\", ".",  "\x1A", "\uFEFF", "＝"};
    g_autoptr(GString) text = g_string_new(nullptr);
    const int count = g_rand_int_range(random, -1, 6);
    for (int i = 0; i < count; i++)
        g_string_append(text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
    rows_add_value(rows, value_of(VALUE_TEXT, count < 0 ? nullptr : text->str));
}

static void whatever_is_written_is_read_back([[maybe_unused]] void **state)
{
    static const char *const headers[] = {"a;b", "a,b|c", "sep=;,b,c", "a,batchfix_error", "-a,'b,batchfix_error"};
    g_autoptr(GRand) random = g_rand_new_with_seed(4180);
    for (size_t i = 0; i < G_N_ELEMENTS(headers); i++) {
        g_autoptr(Arena) arena = arena_new();
        g_autoptr(Rows) rows = make_rows(headers[i], nullptr, 0);
        const bool for_people = strstr(headers[i], "batchfix_error");
        for (size_t cell = 0; cell < 30000 * rows_width(rows); cell++)
            add_random_value(random, rows);
        assert_comes_back(write_rows(arena, rows, for_people ? WRITE_FOR_PEOPLE : WRITE_EXACT), rows,
                          rows_width(rows) - for_people);
    }
}

static void a_file_appears_whole_with_the_older_permissions([[maybe_unused]] void **state)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Rows) rows = make_rows("a", nullptr, 0);
    const char *path = temporary_file(arena, "older", -1);
    assert_int_equal(chmod(path, 0640), 0);
    g_autoptr(TextWriter) writer = text_writer_open(path, WRITE_EXACT, nullptr);
    assert_true(text_writer_add(writer, rows, nullptr));
    assert_string_equal(content_of(arena, path), "older");
    assert_true(text_writer_finish(writer, nullptr));
    assert_string_equal(content_of(arena, path), "a\n");
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    assert_int_equal(status.st_mode & 0777, 0640);
}

static void a_write_error_is_noticed([[maybe_unused]] void **state)
{
    g_autoptr(Error) error = nullptr;
    g_autoptr(Rows) rows = make_rows("a_long_name", nullptr, 0);
    char room[4];
    FILE *stream = fmemopen(room, sizeof room, "w");
    g_autoptr(TextWriter) writer = text_writer_to_stream(stream, "the output", WRITE_EXACT);
    assert_false(text_writer_add(writer, rows, &error) && text_writer_finish(writer, &error));
    assert_contains(error->message, "cannot write the output");
    (void)fclose(stream);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(awkward_values_keep_their_columns_and_characters),
        cmocka_unit_test(rows_of_nulls_are_records_only_where_they_can_be),
        cmocka_unit_test(no_cell_for_people_is_a_formula),
        cmocka_unit_test(whatever_is_written_is_read_back),
        cmocka_unit_test(a_file_appears_whole_with_the_older_permissions),
        cmocka_unit_test(a_write_error_is_noticed),
    };
    return RUN_TESTS(tests);
}
