#include "odbc/classify.h"

#include <string.h>

/* The first row that fits holds. A state that is in none belongs to the data, or to the procedure that raised it. */
static const struct {
    const char *prefix;
    ErrorClass class;
} states[] = {
    {"08", ERROR_CONNECTION},    {"25006", ERROR_CONNECTION}, /* read-only: a primary that has become a replica */
    {"25P03", ERROR_CONNECTION},                              /* ended for idling in a transaction */
    {"25P04", ERROR_CONNECTION}, {"40003", ERROR_CONNECTION}, /* outcome unknown */
    {"53300", ERROR_CONNECTION},                              /* too many connections */
    {"57P", ERROR_CONNECTION},   {"40002", ERROR_DATA},
    {"40", ERROR_CONTENTION},    {"55006", ERROR_CONTENTION}, /* object in use */
    {"55P03", ERROR_CONTENTION},                              /* lock timeout */
    {"57014", ERROR_CONTENTION},                              /* statement timeout */
    {"HYT", ERROR_CONTENTION},   {"53", ERROR_FATAL},         /* disk or memory full */
    {"58", ERROR_FATAL},         {"F0", ERROR_FATAL},
    {"XX", ERROR_FATAL},         {"IM", ERROR_FATAL},
    {"HY001", ERROR_FATAL},      {"54000", ERROR_DATA}, /* a value too large for its index or page */
    {"21S", ERROR_STATEMENT},    {"2F005", ERROR_DATA}, /* a function's branch without RETURN */
};

static const char statement_classes[] = "07 0A 0B 0L 0P 24 25 26 28 2B 2D 2F 34 3B 3D 3F 42 54 55 HV HY XA";

static ErrorClass class_of_state(const char *state)
{
    for (size_t i = 0; i < G_N_ELEMENTS(states); i++) {
        if (g_str_has_prefix(state, states[i].prefix))
            return states[i].class;
    }
    const char class[] = {state[0], state[1], '\0'};
    return strstr(statement_classes, class) ? ERROR_STATEMENT : ERROR_DATA;
}

/* Only codes whose SQLSTATE misleads, as the catch-all HY000 does. */
static ErrorClass class_on_mariadb(const Error *error)
{
    switch (error->native) {
    case 1290: /* an option of the server forbids it */
        return strstr(error->message, "read-only") || strstr(error->message, "read_only") ? ERROR_CONNECTION
                                                                                          : ERROR_STATEMENT;
    case 1047: /* a Galera node that is not ready */
    case 1180: /* COMMIT failed in the engine or the cluster */
    case 1836: /* read-only mode */
    case 1927: /* connection killed */
    case 2002:
    case 2003:
    case 2006:
    case 2013:
    case 2026: /* TLS broke off */
    case 2055:
    case 4031: /* ended for idling */
    case 5013: /* the socket cannot be read, */
    case 5014: /* or written */
        return ERROR_CONNECTION;
    case 1020: /* changed since the snapshot */
    case 1205: /* lock timeout */
    case 1467: /* the same, for the AUTO-INC lock that INSERT ... SELECT takes */
    case 1206: /* too many locks */
    case 1213: /* deadlock, or a Galera certification conflict */
    case 1317: /* interrupted */
    case 1402: /* an XA transaction was rolled back, */
    case 1613: /* for a timeout, */
    case 1614: /* or for a deadlock */
    case 1412: /* the table was altered meanwhile */
    case 1615:
    case 1637: /* too many transactions */
    case 1689: /* lock wait aborted */
    case 1969: /* statement timeout */
    case 3024:
    case 3572: /* NOWAIT */
        return ERROR_CONTENTION;
    case 3: /* cannot write a file */
    case 1021:
    case 1026:
    case 1030:
    case 1114: /* table or disk full */
    case 1041: /* out of memory */
    case 1153: /* max_allowed_packet */
    case 2020:
        return ERROR_FATAL;
    case 1052: /* ambiguous column */
    case 1222: /* unequal numbers of columns */
    case 1241:
    case 1792: /* a write in a transaction that was declared read-only */
        return ERROR_STATEMENT;
    case 1118: /* row too large */
    case 1139: /* bad regular expression */
    case 1172: /* several rows for INTO */
    case 1300: /* invalid characters */
    case 1301: /* a function's result is too large */
    case 1364: /* no default */
    case 1366: /* wrong value */
    case 1411:
    case 1525:
    case 1977:
    case 1369: /* CHECK OPTION */
    case 1526: /* no partition for the value */
    case 1748:
    case 3819: /* CHECK */
    case 3988: /* text that the column's character set lacks */
    case 4035: /* malformed JSON */
    case 4036:
    case 4037:
    case 4038:
        return ERROR_DATA;
    default:
        return class_of_state(error->sqlstate);
    }
}

/* SQLite has one code for all constraints, and one for bad statements and bad values alike. */
static const struct {
    int code;
    const char *prefix;
    const char *state;
} sqlite_states[] = {
    {1, "integer overflow", "22003"},
    {1, "malformed JSON", "22032"},
    {1, "JSON ", "22032"},
    {1, "bad JSON path", "22032"},
    {1, "json_object() labels", "22032"},
    {1, "ESCAPE expression", "22019"},
    {1, "LIKE or GLOB pattern", "22000"},
    {1, "too many levels of trigger recursion", "54000"},
    {1, "no such table", "42S02"},
    {1, "no such column", "42S22"},
    {1, "", "42000"},
    {-1, "", "42000"}, /* the driver's own */
    {5, "", "55P03"},
    {6, "", "55P03"},
    {7, "", "53200"},
    {8, "", "42501"}, /* a read-only file or connection, which no waiting cures */
    {9, "", "57014"},
    {13, "", "53100"},
    {15, "", "55P03"},
    {17, "", "40001"},
    {18, "", "22001"},
    {19, "UNIQUE", "23505"},
    {19, "NOT NULL", "23502"},
    {19, "FOREIGN KEY", "23503"},
    {19, "CHECK", "23514"},
    {19, "", "23000"},
    {20, "", "22018"},
};

static const char *state_on_sqlite(const Error *error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(sqlite_states); i++) {
        if (sqlite_states[i].code == error->native && g_str_has_prefix(error->message, sqlite_states[i].prefix))
            return sqlite_states[i].state;
    }
    return "58030";
}

void classify_error(DbProduct product, bool raised, Error *error)
{
    if (product == DB_SQLITE)
        g_strlcpy(error->sqlstate, state_on_sqlite(error), sizeof error->sqlstate);
    if (raised)
        error->class = g_str_equal(error->sqlstate, "40001") || g_str_equal(error->sqlstate, "40P01") ? ERROR_CONTENTION
                                                                                                      : ERROR_DATA;
    else if (product == DB_MARIADB || product == DB_MYSQL)
        error->class = class_on_mariadb(error);
    else
        error->class = class_of_state(error->sqlstate);
}
