#include "report/check.h"

#include <inttypes.h>

#include "base/text.h"
#include "job/staging.h"
#include "plan/describe.h"
#include "report/words.h"

constexpr int MEGABYTE = 1000000;
constexpr int WIDEST_CELL = 24;
constexpr int LONGEST_VALUE = 200;

const char *check_count(const Review *review)
{
    Arena *arena = review->job->arena;
    if (review->is_exact)
        return arena_printf(arena, "%s would be staged", text_counted(arena, review->count, "key"));
    return arena_printf(arena, "the source has %s, of which only %s would be staged",
                        text_counted(arena, review->count, "row"),
                        review->job->plan->action.kind == ACTION_SYNC ? "the differences" : "those since the last run");
}

const char *check_space(const Review *review)
{
    Arena *arena = review->job->arena;
    return review->bytes < MEGABYTE
               ? "less than 1 MB"
               : arena_printf(arena, "about %s MB", text_count(arena, (review->bytes + MEGABYTE / 2) / MEGABYTE));
}

static void add_field(Arena *arena, GPtrArray *lines, const char *label, const char *text)
{
    words_fold(arena, lines, arena_printf(arena, "  %-12s ", label), text);
}

static const char *key_names(const Review *review, Arena *arena)
{
    GPtrArray *names = arena_list(arena);
    FOR_EACH (const StageColumn, key, review->source->stage->keys)
        g_ptr_array_add(names, (void *)key->column->name);
    return arena_join(arena, names, ", ");
}

static void add_facts(const Review *review, Arena *arena, GPtrArray *lines)
{
    const Job *job = review->job;
    const Plan *plan = job->plan;
    add_field(arena, lines, "title", plan->title);
    add_field(arena, lines, "table", review->source->stage->target_name);
    add_field(arena, lines, "key", key_names(review, arena));
    add_field(arena, lines, "source", describe_source(arena, plan));
    add_field(arena, lines, "action", describe_action(arena, plan));
    add_field(arena, lines, "params", describe_parameters(arena, plan));
    add_field(arena, lines, "expect", describe_expect(arena, plan));
    add_field(arena, lines, "pre", arena_join(arena, plan->validations[PHASE_PRE], ", "));
    add_field(arena, lines, "post", arena_join(arena, plan->validations[PHASE_POST], ", "));
    add_field(arena, lines, "backout", describe_backout(plan));
    add_field(arena, lines, "space",
              arena_printf(arena, "%s for keys%s, until `clean`", check_space(review),
                           review->fix->keeps_images ? " and images" : ""));
    add_field(arena, lines, "fingerprint",
              arena_printf(arena, "%s (of the plan, without keys)", staging_fingerprint(arena, plan, nullptr)));
    if (job->run)
        add_field(arena, lines, "last run",
                  arena_printf(arena, "run %" PRId64 " has its own %s; the count here is for a new run",
                               job->run->number, text_counted(arena, job->run->total, "key")));
}

/* Row 0 is the heading. */
static const char *cell(const Rows *sample, Arena *arena, size_t row, size_t column)
{
    return row ? text_of_value(arena, rows_value(sample, row - 1, column)) : rows_name(sample, column);
}

static void add_sample(const Rows *sample, Arena *arena, GPtrArray *lines)
{
    if (!sample || rows_count(sample) == 0)
        return;
    arena_add(arena, lines, "\nsample");
    for (size_t row = 0; row <= rows_count(sample); row++) {
        const char *line = "";
        for (size_t column = 0; column < MIN(rows_width(sample), SCREEN_COLUMNS); column++) {
            size_t width = 1;
            for (size_t other = 0; other <= rows_count(sample); other++)
                width = MAX(width, strlen(words_cut(arena, cell(sample, arena, other, column), WIDEST_CELL)));
            line = arena_printf(arena, "%s  %s", line,
                                words_padded(arena, cell(sample, arena, row, column), (int)MIN(width, WIDEST_CELL)));
        }
        g_ptr_array_add(lines, (void *)words_cut(arena, g_strchomp(arena_copy(arena, line)), SCREEN_COLUMNS));
    }
}

const char *check_text(const Review *review)
{
    const Job *job = review->job;
    Arena *arena = job->arena;
    GPtrArray *lines = arena_list(arena);
    words_fold(arena, lines, "",
               arena_printf(arena, "%s%s%s  on %s", job->name, job->plan->ticket ? "  " : "",
                            words_plain(arena, job->plan->ticket),
                            address_display(session_address(job->ledger->session))));
    if (review->missed)
        words_fold(arena, lines, "NOT READY: ", review->missed);
    else
        words_fold(
            arena, lines, "READY: ",
            arena_printf(arena, "%s; %s", check_count(review), text_counted(arena, review->findings->len, "warning")));
    arena_add(arena, lines, "%s", "");
    add_facts(review, arena, lines);
    add_sample(review->sample, arena, lines);
    arena_add(arena, lines, "\nSQL (batches join it to their keys)");
    FOR_EACH (const PlanPair, statement, review->statements)
        add_field(arena, lines, statement->name, statement->text);
    if (review->findings->len)
        arena_add(arena, lines, "\nwarnings");
    FOR_EACH (const Finding, finding, review->findings)
        add_field(arena, lines, finding->kind, finding->text);
    return arena_join(arena, lines, "\n");
}

static json_t *sample_json(const Rows *sample, Arena *arena)
{
    json_t *list = json_array();
    for (size_t row = 0; sample && row < rows_count(sample); row++) {
        json_t *object = json_object();
        for (size_t column = 0; column < rows_width(sample); column++) {
            const Value *value = rows_value(sample, row, column);
            json_object_set_new(
                object, words_plain(arena, rows_name(sample, column)),
                words_json(value->data ? words_cut(arena, text_of_value(arena, value), LONGEST_VALUE) : nullptr));
        }
        json_array_append_new(list, object);
    }
    return list;
}

json_t *check_json(const Review *review)
{
    const Job *job = review->job;
    Arena *arena = job->arena;
    json_t *key = json_array(), *statements = json_array(), *warnings = json_array(), *needs = json_object();
    FOR_EACH (const StageColumn, column, review->source->stage->keys)
        json_array_append_new(key, words_json(column->column->name));
    FOR_EACH (const PlanPair, statement, review->statements)
        json_array_append_new(statements,
                              json_pack("{s:s, s:o}", "step", statement->name, "sql", words_json(statement->text)));
    FOR_EACH (const Finding, finding, review->findings)
        json_array_append_new(warnings,
                              json_pack("{s:s, s:o}", "kind", finding->kind, "message", words_json(finding->text)));
    FOR_EACH (const Need, need, review->needs)
        json_object_set_new(needs, words_plain(arena, need->table->name),
                            json_string(review_privileges(arena, need->privileges)));
    static const char *const backouts[] = {"automatic", "sql", "none"};
    return json_pack("{s:o, s:b, s:o, s:I, s:b, s:o, s:o, s:s, s:s, s:I, s:o, s:o, s:o, s:o}", "name",
                     words_json(job->name), "ready", !review->missed, "missed", words_json(review->missed), "count",
                     (json_int_t)review->count, "count_is_exact", review->is_exact, "table",
                     words_json(review->source->stage->target_name), "key", key, "backout",
                     backouts[job->plan->backout], "fingerprint", staging_fingerprint(arena, job->plan, nullptr),
                     "estimated_bytes", (json_int_t)review->bytes, "sample", sample_json(review->sample, arena), "sql",
                     statements, "privileges", needs, "warnings", warnings);
}
