#include "report/invocation.h"

#include "report/words.h"

Invocation invocation_of(const Job *job, bool names_database)
{
    Arena *arena = job->arena;
    GPtrArray *options = arena_list(arena);
    for (guint i = names_database ? 0 : 1; i < job->nodes->len; i++)
        arena_add(arena, options, " --%s %s", i ? "node" : "db",
                  words_shell(arena, address_display(job->nodes->pdata[i])));
    if (job->ledger->is_elsewhere)
        arena_add(arena, options, " --schema %s", words_shell(arena, job->ledger->schema));
    return (Invocation){arena_join(arena, options, ""), job->links};
}

const char *invocation_command(Arena *arena, const char *verb, const char *plan, const char *options)
{
    if (*plan == '-')
        return arena_printf(arena, "batchfix %s%s -- %s", verb, options, words_shell(arena, plan));
    return arena_printf(arena, "batchfix %s %s%s", verb, words_shell(arena, plan), options);
}

static GList *with_name(GList *names, const char *name)
{
    return !name || g_list_find_custom(names, name, (GCompareFunc)strcmp) ? names : g_list_prepend(names, (void *)name);
}

const char *invocation_links(const Invocation *invocation, Arena *arena, const Plan *plan, bool to_stage)
{
    g_autoptr(GList) names = invocation->links ? g_hash_table_get_keys(invocation->links) : nullptr;
    if (plan) {
        names = with_name(names, to_stage ? plan->source.link : nullptr);
        FOR_EACH (const PlanProbe, probe, plan->throttle)
            names = with_name(names, probe->link);
    }
    names = g_list_sort(names, (GCompareFunc)strcmp);
    GPtrArray *options = arena_list(arena);
    for (const GList *name = names; name; name = name->next) {
        const Address *address = invocation->links ? g_hash_table_lookup(invocation->links, name->data) : nullptr;
        g_autofree char *variable = g_strcanon(g_ascii_strup(name->data, -1), G_CSET_A_2_Z G_CSET_DIGITS, '_');
        arena_add(arena, options, " --link %s=%s", words_shell(arena, name->data),
                  address ? words_shell(arena, address_display(address)) : arena_printf(arena, "\"$%s_DB\"", variable));
    }
    return arena_join(arena, options, "");
}
