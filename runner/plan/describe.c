#include "plan/describe.h"

#include <inttypes.h>

#include "base/text.h"

/* On one line, a comment would seem to swallow the SQL after it. */
static const char *without_comments(Arena *arena, const char *sql)
{
    g_autoptr(GRegex) comment = g_regex_new("^\\s*--.*\\n", G_REGEX_MULTILINE, 0, nullptr);
    char *bare = arena_keep(arena, g_regex_replace_literal(comment, sql, -1, 0, "", 0, nullptr), g_free);
    return bare ? g_strstrip(bare) : sql;
}

const char *describe_action(Arena *arena, const Plan *plan)
{
    const PlanAction *action = &plan->action;
    GPtrArray *parts = arena_list(arena);
    switch (action->kind) {
    case ACTION_UPDATE:
        FOR_EACH (const PlanPair, pair, action->assignments)
            arena_add(arena, parts, "%s = %s", pair->name, pair->text);
        return arena_printf(arena, "update %s", arena_join(arena, parts, ", "));
    case ACTION_UPDATE_CARRIED:
        return "update from the source's columns";
    case ACTION_UPDATE_LUA:
        return arena_printf(arena, "update %s, computed in Lua", arena_join(arena, action->sets, ", "));
    case ACTION_DELETE:
        return arena_printf(arena, "delete%s%s%s", action->deletion.children->len ? ", with children" : "",
                            action->deletion.archive ? ", archiving to " : "",
                            action->deletion.archive ? action->deletion.archive : "");
    case ACTION_INSERT:
        return action->truncate ? "EMPTY THE TABLE, then insert" : "insert";
    case ACTION_UPSERT:
        return "insert, or update where the key exists";
    case ACTION_SYNC:
        return action->sync_deletes ? "sync: insert, update and delete the differences"
                                    : "sync: insert and update the differences";
    case ACTION_EACH:
    case ACTION_BATCH:
        return arena_printf(arena, "for each %s: %s", action->kind == ACTION_EACH ? "key" : "batch",
                            without_comments(arena, arena_join(arena, action->statements, "; ")));
    default:
        return "none";
    }
}

const char *describe_backout(const Plan *plan)
{
    switch (plan->backout) {
    case BACKOUT_AUTOMATIC:
        return "automatic, from saved images";
    case BACKOUT_SQL:
        return "by the plan's own SQL";
    default:
        return "NONE: there is no way back (backout = false)";
    }
}

const char *describe_source(Arena *arena, const Plan *plan)
{
    const PlanSource *source = &plan->source;
    if (source->kind == SOURCE_WHERE)
        return arena_printf(arena, "the rows where %s", plan->where);
    GPtrArray *parts = arena_list(arena);
    FOR_EACH (const char, path, source->files)
        arena_add(arena, parts, "file %s", (const char *)arena_keep(arena, g_path_get_basename(path), g_free));
    if (source->query)
        arena_add(arena, parts, "%s", source->query);
    if (source->link)
        arena_add(arena, parts, "read from link %s", source->link);
    if (source->since_column)
        arena_add(arena, parts, "by %s since the last run", source->since_column);
    if (plan->where)
        arena_add(arena, parts, "for rows where %s", plan->where);
    return arena_join(arena, parts, ", ");
}

const char *describe_parameters(Arena *arena, const Plan *plan)
{
    GPtrArray *parts = arena_list(arena);
    FOR_EACH (const PlanParameter, parameter, plan->parameters)
        arena_add(arena, parts, "%s=%s", parameter->name, text_of_value(arena, &parameter->value));
    return arena_join(arena, parts, ", ");
}

const char *describe_expect(Arena *arena, const Plan *plan)
{
    const struct {
        const char *bound, *noun;
        int64_t limit;
    } limits[] = {{"least", "key", plan->expect.min},
                  {"most", "key", plan->expect.max},
                  {"most", "deleted row", plan->expect.max_deleted},
                  {"most", "skipped key", plan->expect.max_skipped}};
    GPtrArray *parts = arena_list(arena);
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
        if (limits[i].limit != PLAN_UNSET)
            arena_add(arena, parts, "at %s %s", limits[i].bound, text_counted(arena, limits[i].limit, limits[i].noun));
    }
    return arena_join(arena, parts, ", ");
}

const char *describe_pace(Arena *arena, const Plan *plan)
{
    GPtrArray *parts = arena_list(arena);
    arena_add(arena, parts, "%s, batches of about %" PRId64 " ms", text_counted(arena, plan->threads, "thread"),
              plan->batch_ms);
    if (plan->rate > 0)
        arena_add(arena, parts, "at most %g keys a second", plan->rate);
    if (plan->throttle->len)
        arena_add(arena, parts, "throttled by %s", text_counted(arena, plan->throttle->len, "probe"));
    const PlanWindow *window = plan->window;
    if (window)
        arena_add(arena, parts, "only from %02d:%02d to %02d:%02d %s", window->from_minute / 60,
                  window->from_minute % 60, window->to_minute / 60, window->to_minute % 60,
                  window->zone ? window->zone : "local time");
    return arena_join(arena, parts, ", ");
}
