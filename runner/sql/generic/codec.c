/* Values as the driver gives and takes them. Types that drivers are known to change on the way are refused. */
#include <inttypes.h>

#include "odbc/standard.h"
#include "odbc/stream.h"
#include "sql/generic/generic.h"

constexpr int LONGEST_ADOPTED_VARCHAR = 500;
constexpr int USUAL_DIGITS = 38;

static GPtrArray *describe(Session *session, Arena *arena, const char *query, Error **error)
{
    /* A database without the standard's catalog may also learn an expression's type only from its value. */
    const char *few = session_dialect(session)->has_information_schema ? "WHERE 1 = 0" : "LIMIT 1";
    g_autoptr(Rows) described = db_describe_by_running(
        session_db(session), arena_printf(arena, "SELECT * FROM (%s) AS bf_q %s", query, few), error);
    GPtrArray *columns = described ? arena_list(arena) : nullptr;
    for (size_t row = 0; described && row < rows_count(described); row++) {
        const char *name = rows_text(described, row, DESCRIBED_NAME), *type = rows_text(described, row, DESCRIBED_TYPE);
        const Column *plain = generic_declared(arena, name, type);
        if (plain->family == TYPE_INTEGER && rows_int(described, row, DESCRIBED_UNSIGNED) && !plain->is_unsigned)
            type = "DECIMAL(20)";
        /* For a number or text of no declared size, drivers make one up. */
        if (plain->family == TYPE_DECIMAL && session_dialect(session)->has_unbounded_numeric) {
            g_ptr_array_add(columns, generic_declared(arena, name, "NUMERIC"));
            continue;
        }
        if (plain->family == TYPE_TEXT && !plain->length && !(plain->traits & TRAIT_PADDED) &&
            rows_int(described, row, DESCRIBED_SIZE) > LONGEST_ADOPTED_VARCHAR)
            type = session_dialect(session)->text_type;
        Column *column = generic_column(arena, name, type, rows_int(described, row, DESCRIBED_SIZE),
                                        rows_int(described, row, DESCRIBED_SCALE));
        g_ptr_array_add(columns, forced_classify(session, column));
    }
    return columns;
}

static Column *parse_type([[maybe_unused]] Session *session, Arena *arena, const char *name, const char *type,
                          [[maybe_unused]] Error **error)
{
    Column *column = generic_declared(arena, name, type);
    return column->family == TYPE_OTHER ? nullptr : column;
}

static const char *nearest_type(const Dialect *dialect, Arena *arena, const Column *foreign)
{
    switch (foreign->family) {
    case TYPE_INTEGER:
        return codec_signed_bits(foreign) <= 64 ? "BIGINT" : "DECIMAL(20)";
    case TYPE_BOOLEAN:
        return "SMALLINT";
    case TYPE_DECIMAL:
        if (foreign->precision)
            return codec_sized(arena, "DECIMAL", foreign);
        return dialect->has_unbounded_numeric ? "NUMERIC" : "DECIMAL(38,12)";
    case TYPE_FLOAT:
        return "DOUBLE PRECISION";
    case TYPE_DATE:
        return "DATE";
    case TYPE_TIME:
        return "TIME(6)";
    case TYPE_TIMESTAMP:
        return "TIMESTAMP(6)";
    case TYPE_BYTES:
        return dialect->bytes_type;
    default:
        return foreign->length && foreign->length <= LONGEST_ADOPTED_VARCHAR ? codec_sized(arena, "VARCHAR", foreign)
                                                                             : dialect->text_type;
    }
}

static Column *adopt(Session *session, Arena *arena, const Column *foreign)
{
    return generic_declared(arena, foreign->name, nearest_type(session_dialect(session), arena, foreign));
}

/* Two databases without a dialect may have nothing in common. */
static bool knows([[maybe_unused]] Session *session, [[maybe_unused]] Arena *arena,
                  [[maybe_unused]] const Column *foreign)
{
    return false;
}

static bool add_rows(const Rows *rows, void *context, Error **error)
{
    Receiver *receiver = context;
    for (size_t row = 0; row < rows_count(rows); row++) {
        const Value *cell = rows_value(rows, row, 0);
        FOR_EACH (const Column, column, receiver->columns) {
            const bool is_text = column->family == TYPE_TEXT || column->family == TYPE_OTHER;
            if (cell->kind == VALUE_BYTES || column->family == TYPE_BYTES || (is_text && cell->kind != VALUE_TEXT))
                rows_add_value(receiver->chunk, *cell);
            else
                receiver_add(receiver, column, cell->data, cell->length);
            cell++;
        }
        if (!receiver_end_row(receiver, error))
            return false;
    }
    return true;
}

static bool refuse_type(const Column *column, Error **error)
{
    error_set(error, ERROR_REFUSED,
              "the generic dialect cannot read column \"%s\" exactly: drivers alter values of type %s",
              column->name ? column->name : "", column->type);
    return error_hint(error, "Cast it to text in a query, or use SQL that leaves it in the server.");
}

/* What is read here may be written back, or names a row. */
static bool read_selection(Session *session, Arena *arena, const Selection *selection, Receiver *receiver,
                           Error **error)
{
    GPtrArray *exact = arena_list(arena);
    FOR_EACH (const Column, column, selection->columns) {
        if (column->family == TYPE_FLOAT || column->family == TYPE_INSTANT || column->family == TYPE_OTHER)
            return refuse_type(column, error);
        arena_add(arena, exact, "%s", forced_exact(session, arena, column, selection->expressions->pdata[exact->len]));
    }
    const char *query = codec_query_of(arena, &(Selection){exact, selection->columns, selection->rest});
    return db_stream_values(session_db(session), query, add_rows, receiver, error);
}

/* Leaves the query alone if it can, since not every database keeps the order of an inner one. */
static const char *exact_query(const Session *session, Arena *arena, const char *query, const GPtrArray *columns)
{
    GPtrArray *names = arena_list(arena), *cells = arena_list(arena);
    FOR_EACH (const Column, column, columns) {
        arena_add(arena, names, "bf_%u", names->len);
        arena_add(arena, cells, "%s", forced_exact(session, arena, column, names->pdata[cells->len]));
    }
    const char *plain = arena_join(arena, names, ", "), *exact = arena_join(arena, cells, ", ");
    return g_str_equal(plain, exact)
               ? query
               : arena_printf(arena, "WITH bf_q (%s) AS (%s) SELECT %s FROM bf_q", plain, query, exact);
}

static bool stream(Session *session, Arena *arena, const char *query, Receiver *receiver, Error **error)
{
    const GPtrArray *columns = describe(session, arena, query, error);
    if (!columns)
        return false;
    FOR_EACH (const Column, column, columns) {
        if (column->family == TYPE_INSTANT)
            return refuse_type(column, error);
    }
    receiver_start(receiver, columns);
    return db_stream_values(session_db(session), exact_query(session, arena, query, columns), add_rows, receiver,
                            error);
}

const char *generic_operand(Arena *arena, const Column *column, const Value *value)
{
    if (!value->data && column && (column->family == TYPE_INTEGER || column->family == TYPE_DECIMAL))
        return column->family == TYPE_INTEGER ? "CAST(NULL AS INTEGER)" : "CAST(NULL AS DECIMAL)";
    if (!value->data && column && column->family == TYPE_DATE)
        return "CAST(NULL AS DATE)";
    if (value->kind != VALUE_DECIMAL || !value->data)
        return bind_value(arena, value);
    const char *point = strchr(value->data, '.');
    return arena_printf(arena, "CAST(%s AS DECIMAL(%zu, %zu))", bind_text(arena, value->data),
                        MAX(value->length, USUAL_DIGITS), point ? strlen(point + 1) : 0);
}

static bool insert(Session *session, Arena *arena, const char *into, const GPtrArray *columns, const Rows *rows,
                   Error **error)
{
    return db_exec_each(session_db(session),
                        arena_printf(arena, "%s VALUES (%s)", into, codec_numbered(arena, "?", columns->len)), rows,
                        error);
}

const Codec generic_codec = {
    .describe = describe,
    .parse_type = parse_type,
    .adopt = adopt,
    .knows = knows,
    .read = read_selection,
    .stream = stream,
    .operand = generic_operand,
    .insert = insert,
};
