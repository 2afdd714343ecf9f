#include "sql/codec.h"

#include <inttypes.h>

#include "sql/mariadb/reading.h"
#include "sql/mariadb/types.h"
#include "sql/moment.h"
#include "sql/spelling.h"

constexpr int LONGEST_ADOPTED_VARCHAR = 512;
constexpr int MOST_DIGITS = 65;
constexpr int MOST_DECIMALS = 30;
constexpr int LONGEST_HASHED_VALUE = 65535;
constexpr int GROUP_VALUES = 2000;
constexpr int GROUP_BYTES = 1 << 19;

/* The server's own spelling of a type's first words. */
static const char *respelled(Arena *arena, const char *type)
{
    static const char *const synonyms[][2] = {
        {"^(numeric|dec|fixed)\\b", "decimal"},
        {"^(integer|int4)\\b", "int"},
        {"^int8\\b", "bigint"},
        {"^int2\\b", "smallint"},
        {"^bool(ean)?\\b", "tinyint(1)"},
        {"^(double precision\\b|real\\b|float8\\b|float *\\( *(2[5-9]|[3-5]\\d) *\\))", "double"},
        {"^(char(acter)? varying|nvarchar)\\b", "varchar"},
        {"^(character|nchar)\\b", "char"},
        {"^json\\b", "longtext"},
    };
    char *spelled = arena_copy(arena, type);
    for (char *at = spelled; *at && *at != '\''; at++)
        *at = g_ascii_tolower(*at);
    for (size_t i = 0; i < G_N_ELEMENTS(synonyms); i++) {
        g_autoptr(GRegex) synonym = g_regex_new(synonyms[i][0], 0, 0, nullptr);
        spelled =
            arena_keep(arena, g_regex_replace_literal(synonym, spelled, -1, 0, synonyms[i][1], 0, nullptr), g_free);
    }
    return spelled;
}

/* Declaring a variable tries the type without any privilege. */
static Column *parse_type(Session *session, Arena *arena, const char *name, const char *type, Error **error)
{
    Column *column = mariadb_column(arena, name, respelled(arena, type), nullptr);
    if (db_product(session_db(session)) == DB_MYSQL)
        return column->family != TYPE_OTHER ? column : nullptr;
    return session_exec(session, error, "BEGIN NOT ATOMIC DECLARE batchfix_value %s; END", column->type) ? column
                                                                                                         : nullptr;
}

static const char *nearest_type(Arena *arena, const Column *foreign)
{
    const bool is_short = foreign->length && foreign->length <= LONGEST_ADOPTED_VARCHAR;
    switch (foreign->family) {
    case TYPE_INTEGER:
        return codec_signed_bits(foreign) <= 64 ? "bigint" : "bigint unsigned";
    case TYPE_DECIMAL:
        if (foreign->precision && foreign->precision - MIN(foreign->scale, 0) <= MOST_DIGITS &&
            foreign->scale <= MOST_DECIMALS)
            return codec_sized(arena, "decimal", foreign);
        return "decimal(65,30)";
    case TYPE_FLOAT:
        return foreign->precision == 32 ? "float" : "double";
    case TYPE_BOOLEAN:
        return "tinyint(1)";
    case TYPE_UUID:
        return "varchar(36)";
    case TYPE_ENUM:
        return "varchar(255)";
    case TYPE_BYTES:
        return is_short ? codec_sized(arena, "varbinary", foreign) : "longblob";
    case TYPE_DATE:
        return "date";
    case TYPE_TIME:
        return "time(6)";
    case TYPE_TIMESTAMP:
        return "datetime(6)";
    case TYPE_INSTANT:
        return "timestamp(6)";
    default:
        if (foreign->family == TYPE_BIT && foreign->traits & TRAIT_PADDED && foreign->length <= 64)
            return codec_sized(arena, "bit", foreign);
        return is_short ? codec_sized(arena, "varchar", foreign) : "longtext";
    }
}

static Column *adopt(Session *session, Arena *arena, const Column *foreign)
{
    const char *type = nearest_type(arena, foreign);
    Column *column = mariadb_column(arena, foreign->name, type, nullptr);
    const char *exact = db_product(session_db(session)) == DB_MYSQL ? "utf8mb4_0900_bin" : "utf8mb4_nopad_bin";
    return column->family == TYPE_TEXT ? mariadb_column(arena, foreign->name, type, exact) : column;
}

/* A value in the form in which the server takes it exactly. */
static Value storable(Arena *arena, const Column *column, Value value)
{
    char digits[FLOAT_TEXT_SIZE];
    if (!value.data || value.kind == VALUE_BYTES)
        return value;
    if (column->family == TYPE_FLOAT && column->precision == 32)
        return value_of(VALUE_TEXT,
                        arena_copy(arena, spell_float((float)g_ascii_strtod(value.data, nullptr), false, digits)));
    if (column->traits & TRAIT_YEAR && g_str_equal(value.data, "0"))
        return value_of(VALUE_TEXT, "0000"); /* as text, a shorter zero means 2000 */
    if (column->family != TYPE_BIT)
        return (Value){column->family == TYPE_BYTES ? VALUE_BYTES : VALUE_TEXT, value.data, value.length};
    const uint64_t bits = GUINT64_TO_BE(g_ascii_strtoull(value.data, nullptr, 2));
    return (Value){VALUE_BYTES, memcpy(arena_alloc(arena, sizeof bits + 1), &bits, sizeof bits), sizeof bits};
}

/* The time in UTC, without its offset; NULL unless `value` is an instant that has one. */
static const char *in_utc(Arena *arena, const Value *value)
{
    Moment moment;
    if (!value->data || !moment_parse(value->data, value->length, &moment) || !moment.has_offset)
        return nullptr;
    moment_set_epoch(&moment, moment_epoch(&moment));
    moment.has_offset = false;
    char text[MOMENT_TEXT_SIZE];
    moment_format(moment, text);
    return arena_copy(arena, text);
}

/* An expression can only hold a time in the session's zone, which cannot name the second pass of a repeated hour.
 * That must fail rather than mean the first, and an overflow is the one error whose message an expression can word. */
static const char *instant_operand(Arena *arena, const char *utc)
{
    const char *given = arena_printf(arena, "CAST(%s AS DATETIME(6))", bind_text(arena, utc));
    const char *local = arena_printf(arena, "CONVERT_TZ(%s, '+00:00', @@time_zone)", given);
    return arena_printf(
        arena,
        "(%s + INTERVAL IF(CONVERT_TZ(%s, @@time_zone, '+00:00') = %s, 0, ~0 +"
        " LENGTH('this time is in a repeated hour: set time_zone to +00:00 in the plan''s session')) SECOND)",
        local, local, given);
}

/* Text is compared with numbers loosely, and computed with in floating point. */
static const char *number_operand(Arena *arena, const Value *value, const char *bound)
{
    if (value->data && is_spelled_integer(value->data, value->length))
        return arena_printf(arena, "CAST(%s AS SIGNED)", bound);
    if (value->data && strpbrk(value->data, "eE"))
        return arena_printf(arena, "CAST(%s AS DOUBLE)", bound);
    const char *point = value->data ? strchr(value->data, '.') : nullptr;
    return arena_printf(arena, "CAST(%s AS DECIMAL(65, %zu))", bound, point ? strlen(point + 1) : 0);
}

static const char *operand(Arena *arena, const Column *column, const Value *value)
{
    const Value stored = storable(arena, column, *value);
    const char *bound = bind_value(arena, &stored);
    const char *utc = column->family == TYPE_INSTANT ? in_utc(arena, value) : nullptr;
    switch (column->family) {
    case TYPE_INTEGER:
    case TYPE_DECIMAL:
        return number_operand(arena, value, bound);
    case TYPE_FLOAT:
        return arena_printf(arena, "CAST(%s AS DOUBLE)", bound);
    case TYPE_BIT:
        return arena_printf(arena, "CAST(CONV(%s, 2, 10) AS UNSIGNED)", bind_text(arena, value->data));
    case TYPE_DATE:
        return arena_printf(arena, "CAST(%s AS DATE)", bound);
    case TYPE_TIME:
        return arena_printf(arena, "CAST(%s AS TIME(6))", bound);
    case TYPE_TIMESTAMP:
    case TYPE_INSTANT:
        return utc ? instant_operand(arena, utc) : arena_printf(arena, "CAST(%s AS DATETIME(6))", bound);
    default:
        return bound;
    }
}

/* An instant takes two parameters: one for a time in UTC, the other for one in the session's zone. */
static void add_arguments(Rows *arguments, Arena *arena, const Column *column, const Value *value)
{
    const char *utc = nullptr;
    if (column->family == TYPE_INSTANT) {
        const bool zero = value->data && g_str_has_prefix(value->data, "0000-00-00");
        utc = zero ? value->data : in_utc(arena, value);
        rows_add_value(arguments, value_of(VALUE_TEXT, utc));
    }
    rows_add_value(arguments, utc ? value_of(VALUE_NULL, nullptr) : storable(arena, column, *value));
}

/* MySQL takes no arrays of parameters, so each statement lists many rows. */
static bool insert_in_groups(Db *db, const char *into, const char *places, const Rows *rows, Error **error)
{
    const size_t width = rows_width(rows);
    for (size_t first = 0, count; first < rows_count(rows); first += count) {
        size_t bytes = 0;
        for (count = 0; first + count < rows_count(rows) && count * width < GROUP_VALUES && bytes < GROUP_BYTES;
             count++) {
            for (size_t column = 0; column < width; column++)
                bytes += rows_value(rows, first + count, column)->length;
        }
        g_autoptr(Arena) arena = arena_new();
        g_autoptr(Rows) group = codec_arguments(count * width);
        for (size_t i = 0; i < count * width; i++)
            rows_add_value(group, *rows_value(rows, first + i / width, i % width));
        if (!db_exec_each(db, arena_printf(arena, "%s VALUES %s", into, codec_numbered(arena, places, count)), group,
                          error))
            return false;
    }
    return true;
}

static bool insert(Session *session, Arena *arena, const char *into, const GPtrArray *columns, const Rows *rows,
                   Error **error)
{
    GPtrArray *places = arena_list(arena);
    size_t instants = 0;
    FOR_EACH (const Column, column, columns) {
        instants += column->family == TYPE_INSTANT;
        arena_add(arena, places, column->family == TYPE_INSTANT ? "IFNULL(?, CONVERT_TZ(?, @bf_zone, '+00:00'))" : "?");
    }
    g_autoptr(Rows) arguments = codec_arguments(columns->len + instants);
    for (size_t row = 0; row < rows_count(rows); row++) {
        const Value *cell = rows_value(rows, row, 0);
        FOR_EACH (const Column, column, columns)
            add_arguments(arguments, arena, column, cell++);
    }
    /* Only in UTC does every instant have a time of its own. */
    if (instants && !session_exec(session, error, "SET @bf_zone = @@time_zone, time_zone = '+00:00'"))
        return false;
    const char *row = arena_printf(arena, "(%s)", arena_join(arena, places, ", "));
    Db *db = session_db(session);
    const bool inserted = db_product(db) == DB_MYSQL
                              ? insert_in_groups(db, into, row, arguments, error)
                              : db_exec_each(db, arena_printf(arena, "%s VALUES %s", into, row), arguments, error);
    return (!instants || session_exec(session, inserted ? error : nullptr, "SET time_zone = @bf_zone")) && inserted;
}

/* `arguments` follow the value in a call of `function`. */
static const char *hash_by(Arena *arena, const Selection *selection, const char *function, const char *arguments)
{
    const char *first = selection->expressions->pdata[0];
    /* The usual key is worth sparing a digest. Going through decimal digits makes the upper half non-linear. */
    if (selection->columns->len == 1 && ((const Column *)selection->columns->pdata[0])->family == TYPE_INTEGER)
        return arena_printf(arena, "CRC32(CONCAT(CRC32(%s), %s)) << 32 | CRC32(%s)", first, first, first);
    GPtrArray *cells = arena_list(arena);
    FOR_EACH (const Column, column, selection->columns) {
        const char *exact = mariadb_exact(arena, column, selection->expressions->pdata[cells->len]);
        /* Bytes may hold the separator, and max_allowed_packet limits CONCAT_WS. */
        const bool hashed_alone = column->length > LONGEST_HASHED_VALUE || column->family == TYPE_BYTES;
        arena_add(arena, cells, "IFNULL(%s, " PACKED_NULL ")",
                  hashed_alone ? arena_printf(arena, "%s(%s%s)", function, exact, arguments) : exact);
    }
    return arena_printf(arena, "CAST(CONV(LEFT(%s(CONCAT_WS(" PACKED_SEPARATOR ", %s)%s), 16), 16, 10) AS UNSIGNED)",
                        function, arena_join(arena, cells, ", "), arguments);
}

static const char *hash_by_md5(Arena *arena, const Selection *selection)
{
    return hash_by(arena, selection, "MD5", "");
}

/* Recent releases of MySQL have no MD5. */
static const char *hash_by_sha2(Arena *arena, const Selection *selection)
{
    return hash_by(arena, selection, "SHA2", ", 256");
}

#define SHARED_WAYS                                                                                                    \
    .describe = mariadb_describe, .parse_type = parse_type, .adopt = adopt, .read = mariadb_read,                      \
    .stream = mariadb_stream, .operand = operand, .insert = insert

const Codec mariadb_codec = {SHARED_WAYS, .hash = hash_by_md5};
const Codec mysql_codec = {SHARED_WAYS, .hash = hash_by_sha2};
