#include "sql/receiver.h"

#include "sql/moment.h"
#include "sql/spelling.h"

constexpr int CHUNK_BYTES = 1 << 20;

Receiver *receiver_new(TransferSink sink, void *context)
{
    Receiver *receiver = g_new0(Receiver, 1);
    *receiver = (Receiver){.sink = sink, .context = context, .chunk = rows_new(), .scratch = g_string_new(nullptr)};
    return receiver;
}

void receiver_free(Receiver *receiver)
{
    rows_free(receiver->chunk);
    g_string_free(receiver->scratch, true);
    g_free(receiver);
}

void receiver_start(Receiver *receiver, const GPtrArray *columns)
{
    receiver->columns = columns;
    FOR_EACH (const Column, column, columns)
        rows_add_column(receiver->chunk, column->name ? column->name : "");
}

void receiver_add_bytes(Receiver *receiver, ValueKind kind, const char *hex, size_t length)
{
    GString *bytes = g_string_truncate(receiver->scratch, 0);
    unspell_hex(bytes, hex, length);
    rows_add_value(receiver->chunk, (Value){kind, bytes->str, bytes->len});
}

static Value exact_number(const Column *column, const char *text, size_t length)
{
    while (length > 1 && text[0] == '0' && g_ascii_isdigit(text[1])) { /* ZEROFILL */
        text++;
        length--;
    }
    if (g_ascii_isalpha(text[length - 1])) /* NaN, Infinity */
        return (Value){VALUE_FLOAT, text, length};
    const bool integer = column->family == TYPE_INTEGER && (length < 19 || is_spelled_integer(text, length));
    return (Value){integer ? VALUE_INTEGER : VALUE_DECIMAL, text, length};
}

static size_t without_trailing(const char *text, size_t length, char filler)
{
    while (length > 0 && text[length - 1] == filler)
        length--;
    return length;
}

static size_t without_zero_fraction(const char *text, size_t length)
{
    return memchr(text, '.', length) ? without_trailing(text, without_trailing(text, length, '0'), '.') : length;
}

void receiver_add(Receiver *receiver, const Column *column, const char *text, size_t length)
{
    char respelled[MAX(MOMENT_TEXT_SIZE, FLOAT_TEXT_SIZE)];
    Value value = {text ? VALUE_TEXT : VALUE_NULL, text, length};
    Moment moment;
    switch (text ? column->family : TYPE_OTHER) {
    case TYPE_INTEGER:
    case TYPE_DECIMAL:
        value = exact_number(column, text, length);
        break;
    case TYPE_FLOAT:
        value = value_of(VALUE_FLOAT, spell_float(g_ascii_strtod(text, nullptr), column->precision == 32, respelled));
        break;
    case TYPE_BOOLEAN:
        value = value_of(VALUE_BOOLEAN, *text == 't' || *text == '1' ? "1" : "0");
        break;
    case TYPE_TEXT:
        value.length = column->traits & TRAIT_PADDED ? without_trailing(text, length, ' ') : length;
        break;
    case TYPE_BYTES:
        receiver_add_bytes(receiver, VALUE_BYTES, text, length);
        return;
    case TYPE_TIME:
    case TYPE_TIMESTAMP:
        value.length = without_zero_fraction(text, length);
        break;
    case TYPE_INSTANT:
        if (moment_parse(text, length, &moment))
            value = (Value){VALUE_TEXT, respelled, moment_format(moment, respelled)};
        break;
    default:
        break;
    }
    rows_add_value(receiver->chunk, value);
}

static bool deliver(Receiver *receiver, Error **error)
{
    g_autoptr(Error) failure = nullptr;
    const bool wants_more = receiver->sink(receiver->chunk, receiver->context, &failure);
    rows_clear(receiver->chunk);
    receiver->delivered = true;
    receiver->satisfied = !wants_more && !failure;
    return failure ? error_move(error, &failure) : wants_more;
}

bool receiver_end_row(Receiver *receiver, Error **error)
{
    return !receiver->sink || rows_bytes(receiver->chunk) < CHUNK_BYTES || deliver(receiver, error);
}

bool receiver_finish(Receiver *receiver, Error **error)
{
    if (receiver->delivered && rows_count(receiver->chunk) == 0)
        return true;
    return deliver(receiver, error) || receiver->satisfied;
}
