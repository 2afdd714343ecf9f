#include <jansson.h>
#include <unistd.h>

#include "textfile/bounds.h"
#include "textfile/layout.h"
#include "textfile/reading.h"

static void files_as_people_save_them_give_the_same_records([[maybe_unused]] void **state)
{
    static const char *const files[] = {
        "id,name\n1,Zoë\n2,\"a,b\"\n",
        "\uFEFFid,name\r\n1,Zoë\r\n2,\"a,b\"",
        "id,name\r1,Zoë\r2,\"a,b\"\r",
        "ID ; Na-me\n1;Zoë\n2;a,b\n",
        "id\tname\n1\tZoë\n2\ta,b\n\x1A",
        "\"id\"|\"name\"\n\"1\"|\"Zoë\"\n\"2\"|\"a,b\"\x1A",
        "sep=:\nid:name\n1:Zoë\n2:a,b\n",
        "Refunds, \"March\" 5\" list\n\nid;name\n1;Zoë\n2;a,b\n",
        "Name,\nid,name\n1,Zoë\n2,\"a,b\"\n",
        "Exported by,Ann\n,\nid,name\n1,Zoë\n2,\"a,b\"\n",
        "\n\nid,name\n\n1,Zoë\n,\n  \n,,,\n2,\"a,b\"\n,\n\n",
        "id,name,\n1,Zoë,\n2,\"a,b\"\n",
        "id,name\n1,Zoë,\n2,\"a,b\",\n",
        "id, name\n1, Zoë\n2, \"a,b\"\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        assert_reads(files[i], "1|Zoë\n2|a,b\n");
}

static void options_say_what_is_null_quoted_and_trimmed([[maybe_unused]] void **state)
{
    assert_reads("id,name\n1,\n2,\"\"\n3, a \n\"4\", b \n5,\\N\n", "1|~\n2|\n3| a \n4| b \n5|\\N\n");
    assert_reads_as("id,name\n1,\n2,\\N\n3,\"\\N\"\n", (TextFormat){.null = "\\N"}, "1|\n2|~\n3|\\N\n");
    assert_reads_as("id,name\n1,  \n2, a \n", (TextFormat){.trim = true}, "1|~\n2|a\n");
    assert_reads_as("id,name\n1,\"5\" x\n", (TextFormat){.no_quote = true}, "1|\"5\" x\n");
    assert_reads_as("id,name\n1,'a,''b'\n", (TextFormat){.quote = '\''}, "1|a,'b\n");
    assert_reads_as("1;a\n2;\n", (TextFormat){.no_header = true}, "1|a\n2|~\n");
    assert_reads_as("1,5;2,5\n", (TextFormat){.no_header = true}, "refused line 1: more than one*--separator*");
}

static void a_bad_line_is_named_and_costs_only_itself([[maybe_unused]] void **state)
{
    assert_reads("id,name\n1\n2,b\n", "bad line 2, column \"name\": the line has 1 field instead of 2*\n2|b\n");
    assert_reads("id,name\n1,\"a\nb\"\n2,x,y\n3,c\n", "1|a\nb\nbad line 4, column 3: *\n3|c\n");
    assert_reads("id,name\n1,a,\n2,b\n", "bad line 2, column 3: *\n2|b\n");
    assert_reads("id,name,\n1,a,b\n2,b,\n", "bad line 2, column 3: there is a value*\n2|b\n");
    assert_reads("id,name\n1,5\" x\n2,b\n", "bad line 2, column \"name\": stray quote*--quote false*\n2|b\n");
    assert_reads("id,name\n1,\"a\n2,b\n3,\"c\"\n", "bad line 2, column \"name\": a quote opens here*)\n2|b\n3|c\n");
    assert_reads("name,id\n\"a\nb\",\"1\nc,2", "bad line 3, column \"id\": a quote opens here*)\nc|2\n");
    assert_reads("id,name\n1,\"a\nZo\xEB\"\n2,b\n", "bad line 3, column \"name\": *not UTF-8*--encoding*\n2|b\n");
    static const char zero[] = "id,name\n1,a\0b\n2,b\n";
    assert_reads_bytes(zero, sizeof zero - 1, (TextFormat){}, "bad line 2, column \"name\": *NUL*\n2|b\n");
}

static void a_bad_line_keeps_its_text([[maybe_unused]] void **state)
{
    g_autoptr(Arena) arena = arena_new();
    const TextFormat format = {};
    g_autoptr(TextInput) input = text_input_open(temporary_file(arena, "a,b\r\n\r\n\"x\r\ny\",\xFF\r\n", -1), nullptr);
    g_autoptr(TextReader) reader = text_reader_new(input, &format, nullptr, nullptr);
    TextRecord record;
    assert_int_equal(text_reader_next(reader, &record, nullptr), TEXT_BAD_LINE);
    assert_int_equal(record.line, 3);
    assert_string_equal(arena_keep(arena, text_record_raw(&record), g_free), "\"x\r\ny\",\uFFFD");
}

static void a_doubtful_header_is_refused([[maybe_unused]] void **state)
{
    assert_reads("", "refused * is empty*");
    assert_reads(";;\n;;\n", "refused * is empty*");
    assert_reads("1,Ann\n\nid,name\n2,Bob\n", "refused line 1 looks like data, but the header is on line 3*");
    assert_reads("Ann,1\nname,id\nBob,2\n", "refused line 1 looks like data*");
    assert_reads("id,name,name\n", "refused line 1, column 3: the header has \"name\" twice*");
}

static void other_encodings_need_the_option([[maybe_unused]] void **state)
{
    static const char wide[] = "\xFE\xFF\0n\0a\0m\0e\0\n\0\xEB\xD8\x3D\xDE\x00\0\n";
    assert_reads_bytes(wide, sizeof wide - 1, (TextFormat){}, "refused line 1*not UTF-8*--encoding*");
    assert_reads_bytes(wide, sizeof wide - 1, (TextFormat){.encoding = "UTF-16"}, "ë😀\n");
    assert_reads_as("name\n\x80 \xEB", (TextFormat){.encoding = "windows-1252"}, "€ ë\n");
    assert_reads_as("name\na\nb\x81\n", (TextFormat){.encoding = "windows-1252"}, "a\nrefused line 3: *windows-1252*");
    assert_reads_as("name\n", (TextFormat){.encoding = "klingon"}, "refused unknown encoding*");
}

static void limits_are_refused([[maybe_unused]] void **state)
{
    g_autofree char *commas = g_strnfill(TEXT_MAX_COLUMNS, ',');
    g_autofree char *wide = g_strconcat("id", commas, "name\n", nullptr);
    assert_reads_as(wide, (TextFormat){.separator = ','}, "refused line 1*limit of 4096 columns*");
    g_autofree char *huge = g_strnfill(TEXT_MAX_FIELD_BYTES + 16, 'x');
    huge[1] = '\n';
    assert_reads_as(huge, (TextFormat){.separator = ','}, "refused line 2*limit of 64 MB*");
}

static void names_match_as_people_write_them([[maybe_unused]] void **state)
{
    const char *list[] = {"N-NUMBER", "Straße", "a", "A", "#", "%", "année"};
    const GPtrArray names = {(void **)list, G_N_ELEMENTS(list)};
    assert_int_equal(name_find(&names, "n_number"), 0);
    assert_int_equal(name_find(&names, "STRASSE"), 1);
    assert_int_equal(name_find(&names, "A"), 3);
    assert_int_equal(name_find(&names, "a "), NAME_AMBIGUOUS);
    assert_int_equal(name_find(&names, "% "), 5);
    assert_int_equal(name_find(&names, "ANNE\u0301E"), 6);
    assert_int_equal(name_find(&names, "annee"), NAME_MISSING);
}

static void a_pipe_can_be_hashed_and_then_read([[maybe_unused]] void **state)
{
    g_autoptr(Arena) arena = arena_new();
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], "abc", 3), 3);
    close(ends[1]);
    g_autoptr(TextInput) input = text_input_open(arena_printf(arena, "/dev/fd/%d", ends[0]), nullptr);
    close(ends[0]);
    assert_string_equal(arena_keep(arena, text_input_sha256(input, nullptr), g_free),
                        "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
    char again[4] = "";
    assert_int_equal(text_input_read(input, 0, again, 3, nullptr), 3);
    assert_string_equal(again, "abc");
    assert_null(text_input_folder(input));
}

static void a_file_that_changes_is_refused([[maybe_unused]] void **state)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Error) error = nullptr;
    const char *path = temporary_file(arena, "id\n1\n", -1);
    g_autoptr(TextInput) input = text_input_open(path, nullptr);
    assert_int_equal(truncate(path, 3), 0);
    assert_null(text_input_sha256(input, &error));
    assert_contains(error->message, "changed while");
}

static void attachments_stay_inside_the_folder([[maybe_unused]] void **state)
{
    g_autoptr(Arena) arena = arena_new();
    const char *outside = temporary_file(arena, "secret", -1);
    const char *folder = arena_keep(arena, g_dir_make_tmp("textfile-XXXXXX", nullptr), g_free);
    char *paths[] = {arena_printf(arena, "%s/a.bin", folder), arena_printf(arena, "%s/link", folder),
                     arena_printf(arena, "%s/big", folder), arena_printf(arena, "%s/in.csv", folder)};
    assert_true(g_file_set_contents(paths[0], "\0\xFF", 2, nullptr));
    assert_int_equal(symlink(outside, paths[1]), 0);
    assert_true(g_file_set_contents(paths[2], "", 0, nullptr) && truncate(paths[2], TEXT_MAX_FIELD_BYTES + 1) == 0);
    const char *text = arena_printf(arena, "id,photo\n1,a.bin\n2,\n3,link\n4,..%s\n5,%s\n6,big\n7,none\n",
                                    strrchr(outside, '/'), outside);
    assert_true(g_file_set_contents(paths[3], text, -1, nullptr));
    const char *shown = show_file(arena, paths[3], (TextFormat){});
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
        remove_file(paths[i]);
    remove_file((char *)folder);
    if (!g_pattern_match_simple("1|\\x00ff\n2|~\nbad line 4*not a path inside*\nbad line 5*not a path inside*\n"
                                "bad line 6*not a path inside*\nbad line 7*limit of 64 MB*\nbad line 8*cannot read*",
                                shown))
        fail_test("%s", shown);
}

static void fixed_width_counts_characters([[maybe_unused]] void **state)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Error) error = nullptr;
    const char *schema = "Start;Length;Column\n1;4;name\n8;8;day\n5;3;id\n";
    const TextFormat format = {.layout = layout_load(arena, temporary_file(arena, schema, -1), &error)};
    assert_ok(format.layout, &error);
    assert_reads_as("Zoë 00720260304\r\n\n      8\n\x1A", format, "Zoë|2026-03-04|007\n~|~|8\n");
    assert_null(layout_load(arena, temporary_file(arena, "column,start,length\na,0,2\n", -1), &error));
    assert_contains(error->hint, "from 1");
}

static void the_census_file_gives_its_expected_records([[maybe_unused]] void **state)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Error) error = nullptr;
    const TextFormat format = {.layout =
                                   layout_load(arena, data_path(arena, "census/determination_schema.csv"), &error)};
    assert_ok(format.layout, &error);
    const char *shown = show_file(arena, data_path(arena, "census/VROUTFSJ.TXt"), format);
    assert_string_equal(shown, show_file(arena, data_path(arena, "census/determination.csv"), (TextFormat){}));
    g_auto(GStrv) lines = g_strsplit(shown, "\n", -1);
    assert_int_equal(g_strv_length(lines), 1555 + 1);
    assert_contains(lines[0], "0000|00|000|000|1|~|281421905|");
}

static void assert_spectrum(const char *name)
{
    g_autoptr(Arena) arena = arena_new();
    const char *csv = data_path(arena, arena_printf(arena, "csv-spectrum/csvs/%s.csv", name));
    json_t *expected =
        json_load_file(data_path(arena, arena_printf(arena, "csv-spectrum/json/%s.json", name)), 0, nullptr);
    const TextFormat format = {};
    g_autoptr(TextInput) input = text_input_open(csv, nullptr);
    g_autoptr(TextReader) reader = text_reader_new(input, &format, nullptr, nullptr);
    const GPtrArray *names = text_reader_names(reader);
    TextRecord record;
    assert_true(json_array_size(expected) > 0);
    for (size_t row = 0; row < json_array_size(expected); row++) {
        const json_t *object = json_array_get(expected, row);
        assert_int_equal(text_reader_next(reader, &record, nullptr), TEXT_RECORD);
        assert_int_equal(names->len, json_object_size(object));
        for (guint i = 0; i < names->len; i++)
            assert_string_equal(record.values[i].data, json_string_value(json_object_get(object, names->pdata[i])));
    }
    assert_int_equal(text_reader_next(reader, &record, nullptr), TEXT_END);
    json_decref(expected);
}

static void csv_spectrum_gives_its_expected_values([[maybe_unused]] void **state)
{
    static const char *const names[] = {"comma_in_quotes",
                                        "empty",
                                        "empty_crlf",
                                        "escaped_quotes",
                                        "json",
                                        "newlines",
                                        "newlines_crlf",
                                        "quotes_and_newlines",
                                        "simple",
                                        "simple_crlf",
                                        "utf8"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        assert_spectrum(names[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_as_people_save_them_give_the_same_records),
        cmocka_unit_test(options_say_what_is_null_quoted_and_trimmed),
        cmocka_unit_test(a_bad_line_is_named_and_costs_only_itself),
        cmocka_unit_test(a_bad_line_keeps_its_text),
        cmocka_unit_test(a_doubtful_header_is_refused),
        cmocka_unit_test(other_encodings_need_the_option),
        cmocka_unit_test(limits_are_refused),
        cmocka_unit_test(names_match_as_people_write_them),
        cmocka_unit_test(a_pipe_can_be_hashed_and_then_read),
        cmocka_unit_test(a_file_that_changes_is_refused),
        cmocka_unit_test(attachments_stay_inside_the_folder),
        cmocka_unit_test(fixed_width_counts_characters),
        cmocka_unit_test(the_census_file_gives_its_expected_records),
        cmocka_unit_test(csv_spectrum_gives_its_expected_values),
    };
    return RUN_TESTS(tests);
}
