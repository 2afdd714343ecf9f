#include "sql/updating.h"

#include "odbc/standard.h"

/* A table may declare ON CONFLICT REPLACE. Overruling that would also overrule the statements of its triggers. */
const char *updating_join(Session *session, Arena *arena, const Join *join, const GPtrArray *assignments,
                          bool has_triggers)
{
    const char *update = session_dialect(session)->update_join(session, arena, join, assignments);
    if (db_product(session_db(session)) != DB_SQLITE || has_triggers)
        return update;
    return arena_printf(arena, "UPDATE OR ABORT%s", update + strlen("UPDATE"));
}

bool updating_check_table(Session *session, const char *schema, const char *name, bool has_triggers, Error **error)
{
    if (db_real_product(session_db(session)) != DB_SQLITE || !has_triggers)
        return true;
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Rows) rows =
        session_query(session, error, "SELECT sql FROM %s WHERE type = 'table' AND name = %s",
                      session_qualify(session, arena, schema, "sqlite_master"), bind_text(arena, name));
    if (!rows || rows_count(rows) == 0 ||
        !g_regex_match_simple("\\bCONFLICT(?:\\s|/\\*.*?\\*/|--[^\\n]*+)++REPLACE\\b", rows_text(rows, 0, 0),
                              G_REGEX_CASELESS | G_REGEX_DOTALL | G_REGEX_RAW, 0))
        return rows != nullptr;
    if (session_dialect(session)->is_generic) {
        error_set(error, ERROR_REFUSED,
                  "table \"%s\" has ON CONFLICT REPLACE, so with standard SQL a write could delete another row unseen",
                  name);
        return error_hint(error, "Leave --dialect out.");
    }
    error_set(error, ERROR_REFUSED,
              "table \"%s\" has both triggers and ON CONFLICT REPLACE, so a write could delete another row unseen",
              name);
    return error_hint(error, "Take that clause out of the table, or drop its triggers for the time of the change.");
}

bool updating_count_orphans(Session *session, const GPtrArray *names, int64_t *orphans, Error **error)
{
    *orphans = 0;
    if (db_real_product(session_db(session)) != DB_SQLITE || names->len == 0)
        return true;
    g_autoptr(Arena) arena = arena_new();
    GPtrArray *bound = arena_list(arena);
    FOR_EACH (const char, name, names)
        arena_add(arena, bound, "%s", bind_text(arena, name));
    const char *list = arena_join(arena, bound, ", ");
    return session_int(
        session, orphans, error,
        "SELECT coalesce(sum((SELECT count(*) FROM pragma_foreign_key_check(m.name))), 0) "
        "FROM sqlite_master m WHERE m.type = 'table' AND m.sql LIKE '%%DEFERRED%%' AND (m.name IN (%s) "
        "OR EXISTS (SELECT 1 FROM pragma_foreign_key_list(m.name) WHERE \"table\" COLLATE NOCASE IN (%s)))",
        list, list);
}
