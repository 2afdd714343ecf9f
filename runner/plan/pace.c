/* The fields that say how fast and when a plan runs. */
#include "plan/fields.h"

constexpr int DEFAULT_THREADS = 2;
constexpr int MAX_THREADS = 256;
constexpr int DEFAULT_BATCH_MS = 20;
constexpr int MAX_BATCH_MS = 600000;
constexpr int MAX_BATCH_ROWS = 100000000;
constexpr int MINUTES_A_DAY = 24 * 60;
constexpr int EVERY_DAY = 0x7F;

static PlanProbe *read_probe(Reader *reader, const Node *node)
{
    PlanProbe *probe = arena_struct(reader->arena, PlanProbe);
    if (!field_is_record(reader, node, NAMES("query", "max", "link", "replica_lag", "active_sessions")))
        return probe;
    const Node *query = tree_get(node, "query"), *lag = tree_get(node, "replica_lag");
    const Node *sessions = tree_get(node, "active_sessions");
    if ((query != nullptr) + (lag != nullptr) + (sessions != nullptr) != 1)
        field_refuse(reader, "Give each probe its own braces.",
                     "\"%s\" needs exactly one of \"query\", \"replica_lag\" and \"active_sessions\"", node->path);
    if (!query && tree_get(node, "max"))
        field_refuse(reader, nullptr, "\"%s.max\" goes only with \"query\"", node->path);
    probe->query = field_text(reader, query);
    probe->link = field_text(reader, tree_get(node, "link"));
    if (query) {
        probe->kind = PROBE_QUERY;
        probe->max = field_number(reader, field_require(reader, node, "max"));
    } else {
        probe->kind = lag ? PROBE_REPLICA_LAG : PROBE_ACTIVE_SESSIONS;
        probe->max = field_number(reader, lag ? lag : sessions);
    }
    return probe;
}

static int read_time_of_day(Reader *reader, const Node *node)
{
    const char *text = field_string(reader, node);
    if (!text)
        return 0;
    if (!g_regex_match_simple("^(([01]?[0-9]|2[0-3]):[0-5][0-9]|24:00)$", text, G_REGEX_DOLLAR_ENDONLY, 0)) {
        field_expect(reader, node, "a time of day such as \"22:00\"");
        return 0;
    }
    char *colon;
    const int64_t hour = g_ascii_strtoll(text, &colon, 10);
    return (int)(hour * 60 + g_ascii_strtoll(colon + 1, nullptr, 10));
}

static unsigned read_day(Reader *reader, const Node *node)
{
    static const char *const days[] = {"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"};
    const char *text = field_string(reader, node);
    for (size_t day = 0; text && day < G_N_ELEMENTS(days); day++) {
        if (strlen(text) >= 3 && g_ascii_strncasecmp(text, days[day], strlen(text)) == 0)
            return 1U << day;
    }
    field_expect(reader, node, "one of mon, tue, wed, thu, fri, sat and sun");
    return 0;
}

static const char *read_zone(Reader *reader, const Node *node)
{
    const char *name = field_text(reader, node);
    g_autoptr(GTimeZone) zone = name && *name != '/' && !strchr(name, '.') ? g_time_zone_new_identifier(name) : nullptr;
    if (name && !zone)
        field_refuse(reader, "Use a name such as \"Europe/Berlin\" or \"UTC\". This host needs the tzdata package.",
                     "\"%s\": there is no time zone \"%s\"", node->path, name);
    return name;
}

static const PlanWindow *read_window(Reader *reader, const Node *node)
{
    if (!field_is_record(reader, node, NAMES("from", "to", "zone", "days")))
        return nullptr;
    PlanWindow *window = arena_struct(reader->arena, PlanWindow);
    window->from_minute = read_time_of_day(reader, field_require(reader, node, "from")) % MINUTES_A_DAY;
    window->to_minute = read_time_of_day(reader, field_require(reader, node, "to"));
    if (window->from_minute == window->to_minute)
        field_refuse(reader, "A whole day is from = \"00:00\", to = \"24:00\".", "\"window\" ends when it starts");
    window->zone = read_zone(reader, tree_get(node, "zone"));

    const Node *days = tree_get(node, "days");
    const GPtrArray *items = field_items(reader, days);
    window->days = days ? 0 : EVERY_DAY;
    FOR_EACH (const Node, item, items)
        window->days |= read_day(reader, item);
    if (window->days == 0)
        field_refuse(reader, "Leave it out for every day.", "\"window.days\" is empty");
    return window;
}

void read_pace(Reader *reader, const Node *fields)
{
    Plan *plan = reader->plan;
    plan->threads = field_integer(reader, tree_get(fields, "threads"), 1, MAX_THREADS, DEFAULT_THREADS);
    plan->batch_ms = field_integer(reader, tree_get(fields, "batch_ms"), 1, MAX_BATCH_MS, DEFAULT_BATCH_MS);
    plan->batch_rows = field_integer(reader, tree_get(fields, "batch_rows"), 1, MAX_BATCH_ROWS, PLAN_UNSET);
    plan->max_failures = field_integer(reader, tree_get(fields, "max_failures"), 0, INT64_MAX, PLAN_UNSET);

    const Node *rate = tree_get(fields, "rate");
    plan->rate = field_number(reader, rate);
    if (rate && plan->rate == 0)
        field_refuse(reader, "Leave it out for no limit.", "\"rate\" must be more than 0");

    const GPtrArray *probes = field_items(reader, tree_get(fields, "throttle"));
    plan->throttle = arena_list(reader->arena);
    FOR_EACH (const Node, probe, probes)
        g_ptr_array_add(plan->throttle, read_probe(reader, probe));
    plan->window = read_window(reader, tree_get(fields, "window"));
}
