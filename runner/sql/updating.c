#include "sql/updating.h"

/* A table may declare ON CONFLICT REPLACE. Overruling that would also overrule the statements of its triggers. */
const char *updating_join(Session *session, Arena *arena, const Join *join, const GPtrArray *assignments,
                          bool has_triggers)
{
    const char *update = session_dialect(session)->update_join(session, arena, join, assignments);
    if (db_product(session_db(session)) != DB_SQLITE || has_triggers)
        return update;
    return arena_printf(arena, "UPDATE OR ABORT%s", update + strlen("UPDATE"));
}
