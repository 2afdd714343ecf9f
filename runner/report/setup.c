#include "report/setup.h"

#include "sql/access.h"

static void add_plan_grants(const Review *review, Arena *arena, const char *const roles[2], GPtrArray *lines)
{
    const Session *session = review->job->session;
    GPtrArray *grants = arena_list(arena);
    FOR_EACH (const Need, need, review->needs) {
        const Table *table = need->table;
        const bool locks = table == review->source->target.table || need->privileges;
        access_grant_table(session, arena, grants, roles[0], review_privileges(arena, need->privileges), locks,
                           table->schema, table->name);
        access_grant_table(session, arena, grants, roles[1], "SELECT", false, table->schema, table->name);
    }
    FOR_EACH (const Capture, capture, review->fix->images->captures) {
        if (capture->changes & ROW_DELETED)
            access_grant_sight(session, arena, grants, roles[0], capture->schema);
    }
    if (grants->len)
        arena_add(arena, lines,
                  "\n-- The plan's tables. Add those that only its queries, procedures, triggers and validations use.");
    g_ptr_array_extend(lines, grants, nullptr, nullptr);
}

const char *setup_script(const Ledger *ledger, Arena *arena, const char *operator_role, const char *reader_role,
                         const Review *review)
{
    GPtrArray *lines = arena_list(arena), *definitions = ledger_definitions(ledger, arena);
    arena_add(arena, lines, "-- The control tables of batchfix.");
    if (ledger->is_elsewhere)
        arena_add(arena, lines, "CREATE SCHEMA IF NOT EXISTS %s;",
                  session_quote(ledger->session, arena, ledger->schema));
    for (guint i = 0; i + 1 < definitions->len; i++)
        arena_add(arena, lines, "%s;", (const char *)definitions->pdata[i]);
    arena_add(arena, lines,
              "INSERT INTO %s (id, version, last_id) SELECT 1, %d, 0 "
              "FROM (SELECT count(*) AS n FROM %s) AS present WHERE n = 0;\n",
              ledger->format, LEDGER_FORMAT, ledger->format);
    const Grantees grantees = {
        operator_role, reader_role, ledger->schema, ledger->is_elsewhere, ledger_tables(ledger, arena), ledger->event};
    g_ptr_array_extend(lines, access_grants(ledger->session, arena, &grantees), nullptr, nullptr);
    if (review)
        add_plan_grants(review, arena, (const char *const[]){operator_role, reader_role}, lines);
    return arena_join(arena, lines, "\n");
}
