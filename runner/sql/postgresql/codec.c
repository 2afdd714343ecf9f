#include "sql/codec.h"

#include "sql/postgresql/reading.h"
#include "sql/postgresql/types.h"

constexpr int LONGEST_VARCHAR = 10485760;

static Column *parse_type(Session *session, Arena *arena, const char *name, const char *type, Error **error)
{
    const GPtrArray *columns =
        postgresql_describe(session, arena, arena_printf(arena, "SELECT CAST(NULL AS %s)", type), error);
    if (!columns)
        return nullptr;
    Column *column = columns->pdata[0];
    column->name = arena_copy(arena, name);
    return column;
}

static const char *nearest_type(Arena *arena, const Column *foreign)
{
    const int bits = codec_signed_bits(foreign);
    switch (foreign->family) {
    case TYPE_INTEGER:
        return bits <= 32 ? "integer" : bits <= 64 ? "bigint" : "numeric(20,0)";
    case TYPE_DECIMAL:
        return codec_sized(arena, "numeric", foreign);
    case TYPE_FLOAT:
        return foreign->precision == 32 ? "real" : "double precision";
    case TYPE_BOOLEAN:
        return "boolean";
    case TYPE_TEXT:
        if (foreign->length && foreign->length <= LONGEST_VARCHAR && !(foreign->traits & TRAIT_BYTE_LIMIT))
            return codec_sized(arena, "character varying", foreign);
        return "text";
    case TYPE_UUID:
        return "uuid";
    case TYPE_BYTES:
        return "bytea";
    case TYPE_BIT:
        return codec_sized(arena, "bit varying", foreign);
    case TYPE_DATE:
        return "date";
    case TYPE_TIME:
        return "time without time zone";
    case TYPE_TIMESTAMP:
        return "timestamp without time zone";
    case TYPE_INSTANT:
        return "timestamp with time zone";
    default:
        return "text";
    }
}

static Column *adopt([[maybe_unused]] Session *session, Arena *arena, const Column *foreign)
{
    return postgresql_column(arena, foreign->name, nearest_type(arena, foreign));
}

static bool knows(Session *session, Arena *arena, const Column *foreign)
{
    const char *collate = strstr(foreign->declaration + strlen(foreign->type), " COLLATE ");
    int64_t known = 1;
    if (!collate && !strchr(foreign->type, '.'))
        return true;
    return session_int(session, &known, nullptr,
                       "SELECT (to_regtype(%s) IS NOT NULL AND to_regcollation(%s) IS NOT NULL)::int",
                       bind_text(arena, foreign->type),
                       bind_text(arena, collate ? collate + strlen(" COLLATE ") : "pg_catalog.default")) &&
           known;
}

static const char *operand(Arena *arena, const Column *column, const Value *value)
{
    const bool is_bytes = value->data && (value->kind == VALUE_BYTES || column->family == TYPE_BYTES);
    const Value bound = {!value->data ? VALUE_NULL : is_bytes ? VALUE_BYTES : VALUE_TEXT, value->data, value->length};
    return arena_printf(arena, "CAST(%s AS %s)", bind_value(arena, &bound), postgresql_bare_type(arena, column));
}

static void append_base64(GString *array, const Value *value)
{
    const size_t start = array->len;
    int state = 0, saved = 0;
    char *at = g_string_set_size(array, start + (value->length / 3 + 2) * 4)->str + start;
    size_t length = g_base64_encode_step((const guchar *)value->data, value->length, false, at, &state, &saved);
    length += g_base64_encode_close(false, at + length, &state, &saved);
    g_string_truncate(array, start + length);
}

static void append_element(GString *array, const Column *column, const Value *value)
{
    if (!value->data) {
        g_string_append_len(array, "NULL", 4);
        return;
    }
    if (value->kind == VALUE_INTEGER && column->family == TYPE_INTEGER) {
        g_string_append_len(array, value->data, (gssize)value->length);
        return;
    }
    g_string_append_c(array, '"');
    if (column->family == TYPE_BYTES) {
        append_base64(array, value);
    } else {
        /* A zero byte stays, for the binding to refuse. */
        for (const char *at = value->data, *end = at + value->length; at < end;) {
            const size_t plain = strcspn(at, "\"\\");
            g_string_append_len(array, at, (gssize)plain);
            at += plain;
            if (at < end)
                g_string_append_c(g_string_append_c(array, '\\'), *at++);
        }
    }
    g_string_append_c(array, '"');
}

static Value array_of(Arena *arena, const Column *column, const Rows *rows, size_t index)
{
    GString *array = g_string_new(nullptr);
    const size_t count = rows_count(rows), width = rows_width(rows);
    const Value *cells = rows_value(rows, 0, index);
    for (size_t row = 0; row < count; row++)
        append_element(g_string_append_c(array, row ? ',' : '{'), column, &cells[row * width]);
    const size_t length = g_string_append_c(array, '}')->len;
    return (Value){VALUE_TEXT, arena_keep(arena, g_string_free(array, false), g_free), length};
}

static const char *unnested(Arena *arena, const Column *column)
{
    const char *type = postgresql_bare_type(arena, column);
    /* An array cannot hold arrays, and some types have another delimiter. */
    const bool as_text = column->family == TYPE_BYTES || column->family == TYPE_OTHER;
    /* Outside a subquery, the planner would read the array too, for its length. */
    const char *elements =
        arena_printf(arena, "unnest((SELECT CAST(convert_from(?, 'UTF8') AS %s[])))", as_text ? "text" : type);
    if (column->family == TYPE_BYTES)
        elements = arena_printf(arena, "decode(%s, 'base64')", elements);
    return as_text ? arena_printf(arena, "CAST(%s AS %s)", elements, type) : elements;
}

static bool insert(Session *session, Arena *arena, const char *into, const GPtrArray *columns, const Rows *rows,
                   Error **error)
{
    GPtrArray *arrays = arena_list(arena);
    Value *texts = arena_alloc(arena, columns->len * sizeof(Value));
    for (guint i = 0; i < columns->len; i++) {
        texts[i] = array_of(arena, columns->pdata[i], rows, i);
        g_ptr_array_add(arrays, (void *)unnested(arena, columns->pdata[i]));
    }
    const char *sql =
        arena_printf(arena, "%s OVERRIDING SYSTEM VALUE SELECT %s", into, arena_join(arena, arrays, ", "));
    /* The query sends what the session holds back. */
    return session_exec(session, error, "SELECT 1") &&
           db_exec_untouched(session_db(session), sql, texts, columns->len, error);
}

/* The binary form stands in for text that depends on settings. Its first 8 bytes name the type. */
static const char *steady_form(Arena *arena, const Column *column, const char *expression)
{
    switch (column->family) {
    case TYPE_INTEGER:
    case TYPE_DECIMAL:
    case TYPE_BOOLEAN:
    case TYPE_TEXT:
    case TYPE_ENUM:
    case TYPE_UUID:
    case TYPE_BIT:
        return expression;
    default:
        return arena_printf(arena, "encode(substr(record_send(ROW(%s)), 9), 'hex')", expression);
    }
}

static const char *hash(Arena *arena, const Selection *selection)
{
    GPtrArray *forms = arena_list(arena);
    for (guint i = 0; i < selection->columns->len; i++)
        g_ptr_array_add(forms,
                        (void *)steady_form(arena, selection->columns->pdata[i], selection->expressions->pdata[i]));
    const Column *first = selection->columns->pdata[0];
    const bool lone_integer = forms->len == 1 && first->family == TYPE_INTEGER;
    return arena_printf(arena, "hashtextextended(%s(%s)::text COLLATE pg_catalog.\"C\", 0)", lone_integer ? "" : "ROW",
                        arena_join(arena, forms, ", "));
}

const Codec postgresql_codec = {
    .describe = postgresql_describe,
    .parse_type = parse_type,
    .adopt = adopt,
    .knows = knows,
    .read = postgresql_read,
    .stream = postgresql_stream,
    .operand = operand,
    .insert = insert,
    .hash = hash,
};
