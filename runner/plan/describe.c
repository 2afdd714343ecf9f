#include "plan/describe.h"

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
                            arena_join(arena, action->statements, "; "));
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
        return "NONE: the plan says backout = false, so there is no way back";
    }
}
