#include "engine/probe.h"

#include <math.h>

#include "base/text.h"
#include "source/link.h"
#include "source/names.h"
#include "sql/cluster.h"
#include "sql/load.h"

constexpr int LONGEST_QUOTE = 60;

struct Probe {
    Arena *arena;
    ProbeSite site;
    const PlanProbe *planned;
    const char *name;
    const Session
        *like; /* NULL for a built-in probe, which needs the login's rights and not those of the plan's role */
    Session *main, *link;
    LagHistory *history;
};

Probe *probe_new(ProbeSite site, const PlanProbe *planned)
{
    Arena *arena = arena_new();
    Probe *probe = arena_struct(arena, Probe);
    const char *name = planned->kind == PROBE_REPLICA_LAG ? "replica_lag" : "active_sessions";
    if (planned->kind == PROBE_QUERY)
        name = arena_printf(arena, "\"%s\"", text_line(arena, planned->query, LONGEST_QUOTE));
    site.like = arena_keep(arena, session_like(site.like, SESSION_READER), (GDestroyNotify)session_close);
    *probe = (Probe){arena,
                     site,
                     planned,
                     planned->link ? arena_printf(arena, "%s on link \"%s\"", name, planned->link) : name,
                     planned->kind == PROBE_QUERY ? site.like : nullptr,
                     .history = arena_keep(arena, lag_history_new(), (GDestroyNotify)lag_history_free)};
    return probe;
}

static void disconnect(Probe *probe)
{
    g_clear_pointer(&probe->main, session_close);
    g_clear_pointer(&probe->link, session_close);
}

void probe_free(Probe *probe)
{
    disconnect(probe);
    arena_free(probe->arena);
}

const char *probe_name(const Probe *probe)
{
    return probe->name;
}

static bool connect_probe(Probe *probe, Error **error)
{
    const ProbeSite *site = &probe->site;
    const char *link = probe->planned->link;
    if (link && !probe->link &&
        !(probe->link = link_open(site->links, link, site->like, probe->like ? site->plan : nullptr, error)))
        return false;
    Outage outage = {.nodes = site->nodes};
    return probe->main || (link && probe->planned->kind != PROBE_REPLICA_LAG) ||
           (probe->main = outage_connect(&outage, probe->like, SESSION_READER, error));
}

static Session *asked(const Probe *probe)
{
    return probe->link ? probe->link : probe->main;
}

static const char *query_of(const Probe *probe, Arena *arena, Error **error)
{
    const Names names = {.session = asked(probe), .plan = probe->site.plan};
    return names_query(&names, arena, "the query", probe->planned->query, error);
}

/* The greatest value of the first column. */
static bool read_query(const Probe *probe, double *value, Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    const char *query = query_of(probe, arena, error);
    g_autoptr(Rows) rows = query ? session_query(asked(probe), error, "%s", query) : nullptr;
    *value = -INFINITY;
    for (size_t row = 0; rows && row < rows_count(rows); row++) {
        const char *text = rows_text(rows, row, 0);
        if (!text)
            return error_set(error, ERROR_DATA, "it returned NULL");
        char *end = nullptr;
        const double number = g_ascii_strtod(text, &end);
        if (end == text || *end || isnan(number))
            return error_set(error, ERROR_DATA, "it returned something other than a number");
        *value = fmax(*value, number);
    }
    return rows && (rows_count(rows) || error_set(error, ERROR_DATA, "it returned no row"));
}

static bool read_connected(Probe *probe, double *value, Error **error)
{
    switch (probe->planned->kind) {
    case PROBE_REPLICA_LAG:
        return load_replica_lag(probe->main, probe->link, probe->history, value, error);
    case PROBE_ACTIVE_SESSIONS:
        return load_active_sessions(asked(probe), value, error);
    default:
        return read_query(probe, value, error);
    }
}

bool probe_check(Probe *probe, Error **error)
{
    double value = 0;
    if (probe->planned->kind == PROBE_QUERY)
        return connect_probe(probe, error) && query_of(probe, probe->arena, error);
    return probe_read(probe, &value, error);
}

bool probe_read(Probe *probe, double *value, Error **error)
{
    if (connect_probe(probe, error) && read_connected(probe, value, error))
        return true;
    disconnect(probe); /* another node may be the primary by now */
    return false;
}
