/* Users' values between a database and this process: exact, in the forms of base/value.h, and in flat memory. */
#pragma once

#include "sql/column.h"
#include "sql/session.h"

/* The columns (Column pointers) that `query` would return, without reading its rows. Works for a read-only login. */
GPtrArray *transfer_describe(Session *session, Arena *arena, const char *query, Error **error);

/* The column that a type written in a plan declares, such as "numeric(12,2)". Anything but a type is ERROR_REFUSED. */
Column *transfer_parse_type(Session *session, Arena *arena, const char *name, const char *type, Error **error);

/* A column of this session's database that holds every value of `foreign`, which was described on `origin`. */
Column *transfer_adopt(Session *session, Arena *arena, const Session *origin, const Column *foreign);

/* Reads `SELECT <expressions> <rest>`, where expression i has the type of column i, into memory. */
Rows *transfer_select(Session *session, const GPtrArray *expressions, const GPtrArray *columns, const char *rest,
                      Error **error);

/* Takes one chunk. Returning false ends the stream: as a failure if it sets `error`, else as "that is enough". */
typedef bool (*TransferSink)(const Rows *chunk, void *context, Error **error);

/* Streams any query, in its own order, from one snapshot. Works on a read-only replica, inside or outside a
 * transaction. `sink` is called at least once, so that it learns the columns, and must not use `session`. */
bool transfer_stream(Session *session, const char *query, TransferSink sink, void *context, Error **error);

/* SQL for `value` as a value of `column`'s type, for a comparison, an argument or an assignment. It never cuts. */
const char *transfer_operand(const Session *session, Arena *arena, const Column *column, const Value *value);

/* Inserts `rows` into `columns` of `table` (quoted SQL) by the fastest exact way. Callers check catalog/fit.h first. */
bool transfer_insert(Session *session, const char *table, const GPtrArray *columns, const Rows *rows, Error **error);

/* A digest of the rows of `SELECT <expressions> <rest>` that depends on neither their order nor the session's settings.
 */
char *transfer_digest(Session *session, const GPtrArray *expressions, const GPtrArray *columns, const char *rest,
                      Error **error);
