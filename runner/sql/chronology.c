#include "sql/chronology.h"

#include <inttypes.h>

#include "sql/moment.h"
#include "sql/transfer.h"

constexpr int SECONDS_IN_A_DAY = 86400;

/* MariaDB compares a TIMESTAMP as the session's zone shows it, in which an hour of each autumn comes twice. */
static bool compares_local_times(const Session *session, const Column *column)
{
    const DbProduct product = db_product(session_db(session));
    return column->family == TYPE_INSTANT && (product == DB_MARIADB || product == DB_MYSQL);
}

const char *chronology_order(const Session *session, Arena *arena, const Column *column, const char *expression)
{
    if (compares_local_times(session, column))
        return arena_printf(arena, "UNIX_TIMESTAMP(%s)", expression);
    if (!(column->traits & TRAIT_DYNAMIC) || column->family == TYPE_INTEGER)
        return expression;
    /* SQLite keeps times as text in many forms. Text that is no time stays text, and so sorts after all that are. */
    return arena_printf(arena,
                        "coalesce(CASE WHEN typeof(%s) = 'text' AND %s LIKE '____-%%' THEN julianday(%s) END, %s)",
                        expression, expression, expression, expression);
}

const char *chronology_from(const Session *session, Arena *arena, const Column *column, const char *expression,
                            const Value *least)
{
    const char *order = chronology_order(session, arena, column, expression);
    Moment moment;
    if (!compares_local_times(session, column) || !moment_parse(least->data, least->length, &moment))
        return arena_printf(arena, "%s >= %s", order,
                            chronology_order(session, arena, column, transfer_operand(session, arena, column, least)));
    /* The first comparison is for an index. */
    const int64_t seconds = MAX(moment_epoch(&moment), 0);
    return arena_printf(arena, "%s >= FROM_UNIXTIME(%" PRId64 ") AND %s >= %" PRId64 ".%06d", expression,
                        MAX(seconds - SECONDS_IN_A_DAY, 0), order, seconds, moment.microsecond);
}
