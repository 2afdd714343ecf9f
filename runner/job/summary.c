#include "job/summary.h"

#include <inttypes.h>

#include "base/redact.h"
#include "base/text.h"
#include "plan/describe.h"
#include "step/capture.h"

constexpr int LONGEST_LINE = 300;

static void add_line(const Job *job, GPtrArray *lines, const char *label, const char *text)
{
    if (text && *text)
        arena_add(job->arena, lines, "  %-9s %s", label, text_line(job->arena, redact(job->arena, text), LONGEST_LINE));
}

static const char *other_tables(const Job *job)
{
    GPtrArray *names = arena_list(job->arena);
    FOR_EACH (const ImageSet, set, job->image_sets) {
        FOR_EACH (const Capture, capture, set->captures) {
            if (g_strcmp0(capture->name, job->stage->target_name) != 0 &&
                !g_ptr_array_find_with_equal_func(names, capture->name, g_str_equal, nullptr))
                g_ptr_array_add(names, (void *)capture->name);
        }
    }
    return arena_join(job->arena, names, ", ");
}

static GPtrArray *common_lines(const Job *job, int64_t keys)
{
    Arena *arena = job->arena;
    const Plan *plan = job->plan;
    GPtrArray *lines = arena_list(arena);
    arena_add(arena, lines, "%s  run %" PRId64 "%s%s  on %s", job->name, job->run->number, plan->ticket ? "  " : "",
              plan->ticket ? text_line(arena, plan->ticket, LONGEST_LINE) : "",
              address_display(session_address(job->ledger->session)));
    add_line(job, lines, "title", plan->title);
    add_line(job, lines, "table", job->stage->target_name);
    add_line(job, lines, "also", other_tables(job));
    add_line(job, lines, "where", plan->where);
    add_line(job, lines, "action", describe_action(arena, plan));
    add_line(job, lines, "params", describe_parameters(arena, plan));
    add_line(job, lines, "keys",
             arena_printf(arena, "%s of %s staged", text_count(arena, keys), text_count(arena, job->run->total)));
    return lines;
}

const char *summary_of_fix(const Job *job, int64_t keys)
{
    GPtrArray *lines = common_lines(job, keys);
    add_line(job, lines, "backout", describe_backout(job->plan));
    return arena_join(job->arena, lines, "\n");
}

const char *summary_of_backout(const Job *job, int64_t keys)
{
    GPtrArray *lines = common_lines(job, keys);
    add_line(job, lines, "backout",
             job->plan->backout == BACKOUT_SQL ? arena_join(job->arena, job->plan->backout_statements, "; ")
                                               : describe_backout(job->plan));
    return arena_join(job->arena, lines, "\n");
}
