#include "report/report.h"

#include <inttypes.h>

#include "base/text.h"
#include "job/staging.h"
#include "ledger/layout.h"
#include "plan/describe.h"
#include "report/chart.h"
#include "report/words.h"
#include "step/sample.h"

constexpr int SAMPLE_ROWS = 10;
constexpr int SAMPLED_KEYS = 500; /* at the start of a partition, so that the time does not grow with the run */
constexpr int SAMPLED_PARTITIONS = 16;

static const unsigned char style[] = {
#embed "report.css" suffix(, 0)
};

typedef struct {
    const Job *job;
    const Status *status;
    bool with_values;
    Arena *arena;
    GPtrArray *lines;
} Page;

#define PUT(page, ...) arena_add((page)->arena, (page)->lines, __VA_ARGS__)

static const char *text(const Page *page, const char *users)
{
    return words_markup(page->arena, users);
}

static void put_verdict(Page *page)
{
    const Status *status = page->status;
    const Run *run = status->run;
    const char *tone = status->result == RESULT_OPEN ? "open" : "bad";
    if (status->result == RESULT_DONE)
        tone = status->state == STATE_REVERTED ? "back" : "good";
    g_autofree char *state = g_ascii_strup(status_state_name(status->state), -1);
    PUT(page, "<header><h1>%s</h1>\n<p>%s%s%s, run %" PRId64 ", on %s</p></header>",
        text(page, run->title ? run->title : run->name), text(page, run->ticket), run->ticket ? " &middot; " : "",
        text(page, run->name), run->number, text(page, status->database));
    PUT(page, "<div id=\"verdict\" class=\"%s\"><b>%s:</b> %s</div>\n<div id=\"counts\">", tone, state,
        text(page, status_explain(status, page->arena)));
    PUT(page, "<div><b>%s</b> staged</div>", text_count(page->arena, run->total));
    for (KeyStatus each = 0; each < KEY_STATUS_COUNT; each++) {
        if (status->tally.of[each] || each == KEY_COMPLETED || each == KEY_SKIPPED || each == KEY_FAILED)
            PUT(page, "<div><b>%s</b> %s</div>", text_count(page->arena, status->tally.of[each]),
                key_status_field(each));
    }
    PUT(page, "</div>");
}

static void put_fact(Page *page, const char *label, const char *value, bool is_code)
{
    if (value && *value)
        PUT(page, "<tr><th scope=\"row\">%s</th><td%s>%s</td></tr>", label, is_code ? " class=\"code\"" : "",
            text(page, value));
}

static void put_plan(Page *page)
{
    Arena *arena = page->arena;
    const Run *run = page->status->run;
    const Plan *plan = page->job->plan;
    PUT(page, "<section id=\"plan\"><h2>Plan</h2><table>");
    put_fact(page, "Notes", plan->notes, false);
    put_fact(page, "Table", page->status->stage->target_name, true);
    put_fact(page, "Source", describe_source(arena, plan), true);
    put_fact(page, "Action", describe_action(arena, plan), true);
    put_fact(page, "Guard", plan->guard, true);
    put_fact(page, "Parameters", describe_parameters(arena, plan), true);
    put_fact(page, "Expected", describe_expect(arena, plan), false);
    put_fact(page, "Way back",
             run->phase == RUN_CLEANED ? "none any more: the run was cleaned" : describe_backout(plan), false);
    put_fact(page, "Fingerprint", run->fingerprint, true);
    put_fact(page, "Of the plan alone", staging_fingerprint(arena, plan, nullptr), true);
    put_fact(page, "Staging table", run->phase == RUN_CLEANED ? nullptr : page->status->stage->name, true);
    PUT(page, "</table></section>");
}

static void put_errors(Page *page)
{
    if (tally_troubled(&page->status->tally) == 0)
        return;
    PUT(page,
        "<section id=\"errors\"><h2>Errors</h2><table>\n<tr><th class=\"number\">Keys</th><th>Status</th>"
        "<th>In</th><th>Cause</th><th>%s</th></tr>",
        page->with_values ? "First key" : "");
    FOR_EACH (const FailureGroup, group, page->status->errors)
        PUT(page,
            "<tr><td class=\"number\">%s</td><td class=\"word failed\">%s</td><td class=\"word\">%s</td>"
            "<td class=\"code\">%s</td><td class=\"code\" style=\"min-width: 8em\">%s</td></tr>",
            text_count(page->arena, group->count), key_status_name(group->status),
            status_threads_of(group, page->arena), text(page, page->with_values ? group->message : group->cause),
            text(page, page->with_values ? group->first_key : nullptr));
    const int64_t others = status_other_causes(page->status, G_MAXUINT);
    if (others)
        PUT(page, "<tr><td class=\"number\">%s</td><td colspan=\"4\">for other causes</td></tr>",
            text_count(page->arena, others));
    PUT(page, "</table></section>");
}

static bool put_validations(Page *page, Error **error)
{
    const Run *run = page->status->run;
    PUT(page, "<section id=\"validations\"><h2>Validations</h2><table>");
    for (Phase phase = PHASE_PRE; phase <= PHASE_POST; phase++) {
        const bool has_run = (phase == PHASE_PRE ? run->pre : run->post) != VERDICT_NONE;
        const char *stored = phase == PHASE_PRE ? run->pre_results : run->post_results;
        const json_t *results = has_run ? layout_parse(page->arena, stored, error) : nullptr;
        if (has_run && !results)
            return false;
        if (!has_run)
            PUT(page, "<tr><th scope=\"row\">%s</th><td colspan=\"2\">%s</td></tr>", plan_phase_name(phase),
                page->job->plan->validations[phase]->len ? "has not run" : "the plan has none");
        for (size_t i = 0; i < json_array_size(results); i++) {
            const json_t *result = json_array_get(results, i);
            const char *verdict = json_is_true(json_object_get(result, "passed")) ? "passed" : "failed";
            const char *message = page->with_values ? layout_string(result, "message") : nullptr;
            PUT(page, "<tr><th scope=\"row\">%s</th><td>%s%s</td><td class=\"number %s\">%s</td></tr>",
                plan_phase_name(phase), text(page, layout_string(result, "name")),
                message ? arena_printf(page->arena, "<pre>%s</pre>", text(page, message)) : "", verdict, verdict);
        }
    }
    PUT(page, "</table></section>");
    return true;
}

static void put_history(Page *page)
{
    PUT(page, "<section id=\"history\"><h2>History</h2><table>\n<tr><th>When (UTC)</th><th>What</th><th>Detail</th>"
              "<th>System user</th><th>Host</th><th>Database user</th></tr>");
    FOR_EACH (const Event, event, page->status->events)
        PUT(page,
            "<tr><td class=\"word\">%s</td><td class=\"word\">%s</td><td>%s</td><td>%s</td><td>%s</td><td>%s</td></tr>",
            words_time(page->arena, event->happened_at), text(page, event->kind), text(page, event->detail),
            text(page, event->os_user), text(page, event->host), text(page, event->db_user));
    PUT(page, "</table></section>");
}

static void put_partitions(Page *page)
{
    const Tally *sum = &page->status->tally;
    PUT(page, "<section id=\"partitions\"><h2>Partitions</h2><table>\n"
              "<tr><th>THREAD_ID</th><th class=\"number\">keys</th>");
    for (KeyStatus each = 0; each < KEY_STATUS_COUNT; each++) {
        if (sum->of[each])
            PUT(page, "<th class=\"number\">%s</th>", key_status_field(each));
    }
    FOR_EACH (const Partition, partition, page->status->partitions) {
        PUT(page, "</tr><tr><td>%d</td><td class=\"number\">%s</td>", partition->thread_id,
            text_count(page->arena, tally_total(&partition->tally)));
        for (KeyStatus each = 0; each < KEY_STATUS_COUNT; each++) {
            const int64_t count = partition->tally.of[each];
            if (sum->of[each])
                PUT(page, "<td class=\"number%s\">%s</td>", count && key_status_is_trouble(each) ? " failed" : "",
                    text_count(page->arena, count));
        }
    }
    PUT(page, "</tr></table></section>");
}

static void put_sample_row(Page *page, const SampleRow *row)
{
    PUT(page, "<tr><td rowspan=\"%u\">%s <span class=\"code\">%s</span> %s</td>", MAX(row->values->len, 1),
        text(page, row->table), text(page, row->key), sample_change_name(row->change));
    if (row->values->len == 0)
        PUT(page, "<td colspan=\"3\">no value differs</td></tr>");
    FOR_EACH (const SampleValue, value, row->values)
        PUT(page, "%s<td>%s</td><td class=\"code\">%s</td><td class=\"code\">%s</td></tr>",
            value == row->values->pdata[0] ? "" : "<tr>", text(page, value->column), text(page, value->before),
            text(page, value->after));
}

static GPtrArray *read_sample(const Page *page, Error **error)
{
    const Job *job = page->job;
    GPtrArray *sample = arena_list(page->arena);
    int tried = 0;
    FOR_EACH (const Partition, partition, page->status->partitions) {
        if (tally_applied(&partition->tally) + partition->tally.of[KEY_REVERTED] == 0)
            continue;
        const Keys keys =
            keys_range(partition->first_seq, MIN(partition->last_seq, partition->first_seq + SAMPLED_KEYS - 1));
        GPtrArray *rows = sample_read(job->ledger->session, page->arena, job->stage, job->image_sets, &keys,
                                      SAMPLE_ROWS - sample->len, error);
        if (!rows)
            return nullptr;
        g_ptr_array_extend(sample, rows, nullptr, nullptr);
        if (sample->len >= SAMPLE_ROWS || ++tried == SAMPLED_PARTITIONS)
            break;
    }
    return sample;
}

static bool put_sample(Page *page, Error **error)
{
    const Job *job = page->job;
    const char *excuse = !page->with_values               ? "Left out."
                         : job->run->phase == RUN_CLEANED ? "The run was cleaned, so its images are gone."
                                                          : nullptr;
    const GPtrArray *rows = excuse ? nullptr : read_sample(page, error);
    if (error_is(*error, ERROR_STATEMENT)) {
        job_say(job, "the report has no sample of values: %s", (*error)->message);
        error_clear(error);
        excuse = "This login could not read the images.";
    }
    if (*error)
        return false;
    PUT(page, "<section id=\"sample\"><h2>Sample of old and new values</h2>");
    if (!rows || rows->len == 0) {
        PUT(page, "<p>%s</p></section>", excuse ? excuse : "The first keys of its partitions have no images.");
        return true;
    }
    PUT(page, "<table>\n<tr><th>Row</th><th>Column</th><th>Before the fix</th><th>After the fix</th></tr>");
    FOR_EACH (const SampleRow, row, rows)
        put_sample_row(page, row);
    PUT(page, "</table></section>");
    return true;
}

const char *report_html(const Job *job, const Status *status, bool with_values, Error **error)
{
    Page page = {job, status, with_values, job->arena, arena_list(job->arena)};
    const Run *run = status->run;
    const char *chart = chart_html(job->ledger, job->arena, run->id, error);
    if (!chart)
        return nullptr;
    PUT(&page,
        "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
        "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
        "<title>%s, run %" PRId64 "</title>\n<style>\n%s</style></head><body>",
        text(&page, run->name), run->number, (const char *)style);
    put_verdict(&page);
    put_errors(&page);
    PUT(&page, "<section id=\"throughput\"><h2>Throughput</h2>\n%s</section>", chart);
    put_plan(&page);
    if (!put_validations(&page, error))
        return nullptr;
    put_history(&page);
    if (!put_sample(&page, error))
        return nullptr;
    put_partitions(&page);
    PUT(&page, "<section id=\"files\"><h2>The plan's files</h2>");
    FOR_EACH (const PlanPair, file, plan_files(job->plan))
        PUT(&page, "<h3>%s</h3><pre>%s</pre>", text(&page, file->name), text(&page, file->text));
    PUT(&page,
        "</section>\n<footer>Written by batchfix from the database's own records, at %s UTC.</footer>\n"
        "</body></html>\n",
        words_time(job->arena, run->read_at));
    return arena_join(job->arena, page.lines, "\n");
}
