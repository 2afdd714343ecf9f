#include "report/results.h"

#include "lua/validation.h"
#include "report/words.h"

static guint count_failed(const GPtrArray *results)
{
    guint failed = 0;
    FOR_EACH (const ValidationResult, result, results)
        failed += !result->passed;
    return failed;
}

const char *results_tap(Arena *arena, const GPtrArray *results)
{
    GPtrArray *lines = arena_list(arena);
    arena_add(arena, lines, "TAP version 13\n1..%u", results->len);
    for (guint i = 0; i < results->len; i++) {
        const ValidationResult *result = results->pdata[i];
        /* A bare "# SKIP" in a name would turn a failure into a pass. */
        g_autoptr(GString) name = g_string_new(words_cut(arena, result->name, G_MAXINT));
        g_string_replace(name, "\\", "\\\\", 0);
        g_string_replace(name, "#", "\\#", 0);
        arena_add(arena, lines, "%sok %u - %s", result->passed ? "" : "not ", i + 1, name->str);
        g_auto(GStrv) message = g_strsplit(words_plain(arena, result->message), "\n", 0);
        for (char **line = message; *line; line++)
            arena_add(arena, lines, "# %s", *line);
    }
    return arena_join(arena, lines, "\n");
}

const char *results_junit(Arena *arena, const char *plan, Phase phase, const GPtrArray *results)
{
    GPtrArray *cases = arena_list(arena);
    const char *suite = arena_printf(arena, "%s.%s", words_markup(arena, plan), plan_phase_name(phase));
    double seconds = 0;
    FOR_EACH (const ValidationResult, result, results) {
        const char *message = words_plain(arena, result->message);
        const char *first_line = arena_printf(arena, "%.*s", (int)strcspn(message, "\n"), message);
        arena_add(arena, cases, "    <testcase classname=\"%s\" name=\"%s\" file=\"%s\" time=\"%.3f\"%s\n", suite,
                  words_markup(arena, result->name), words_markup(arena, result->file), result->seconds,
                  result->passed ? "/>"
                                 : arena_printf(arena, ">\n      <failure message=\"%s\">%s</failure>\n    </testcase>",
                                                words_markup(arena, first_line), words_markup(arena, message)));
        seconds += result->seconds;
    }
    return arena_printf(arena,
                        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
                        "  <testsuite name=\"%s\" tests=\"%u\" failures=\"%u\" errors=\"0\" time=\"%.3f\">\n"
                        "%s  </testsuite>\n</testsuites>",
                        suite, results->len, count_failed(results), seconds, arena_join(arena, cases, ""));
}

json_t *results_json(const char *plan, Phase phase, const GPtrArray *results)
{
    json_t *tests = json_array();
    FOR_EACH (const ValidationResult, result, results)
        json_array_append_new(tests, json_pack("{s:o, s:o, s:b, s:o, s:f}", "name", words_json(result->name), "file",
                                               words_json(result->file), "passed", result->passed, "message",
                                               words_json(result->message), "seconds", result->seconds));
    const guint failed = count_failed(results);
    return json_pack("{s:o, s:s, s:s, s:I, s:I, s:o}", "name", words_json(plan), "phase", plan_phase_name(phase),
                     "verdict", failed ? "failed" : "passed", "passed", (json_int_t)(results->len - failed), "failed",
                     (json_int_t)failed, "tests", tests);
}
