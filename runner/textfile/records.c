#include "textfile/records.h"

#include <inttypes.h>

#include "base/text.h"
#include "textfile/attach.h"
#include "textfile/bounds.h"
#include "textfile/date.h"
#include "textfile/number.h"
#include "textfile/splitter.h"

typedef enum {
    USE_AS_IS,
    USE_NUMBER,
    USE_DATE,
    USE_TRIMMED,
    USE_ATTACHMENT,
} Use;

/* One of two ways in which a whole file is written. */
typedef struct {
    int choice;   /* a decimal mark or a DateOrder; 0 while it is open */
    int64_t line; /* that showed it; 0 if an option gave it */
    bool searched;
} Convention;

struct TextRecords {
    TextReader *reader;
    size_t width;
    Use *uses;
    GPtrArray *buffers; /* a GString for each column */
    DateFormat date_format;
    Convention decimal, order;
    int64_t assumed_point_line; /* the first on which 1.234 was read with a decimal point for want of evidence */
    int64_t line;
};

static const char DECIMAL_HINT[] = "Set `decimal` (--decimal) to \".\" or \",\".";
static const char ORDER_HINT[] = "Set `date_format` (--date-format), for example to DD/MM/YYYY or MM/DD/YYYY.";

static Use use_of(const TextColumn *column)
{
    if (column->attach)
        return USE_ATTACHMENT;
    switch (column->family) {
    case TYPE_INTEGER:
    case TYPE_DECIMAL:
    case TYPE_FLOAT:
        return USE_NUMBER;
    case TYPE_DATE:
    case TYPE_TIME:
    case TYPE_TIMESTAMP:
    case TYPE_INSTANT:
        return USE_DATE;
    case TYPE_BOOLEAN:
    case TYPE_UUID:
        return USE_TRIMMED;
    default:
        return USE_AS_IS;
    }
}

static void free_buffer(void *buffer)
{
    g_string_free(buffer, true);
}

static bool take_options(TextRecords *records, Error **error)
{
    const TextFormat *format = text_reader_format(records->reader);
    if (format->decimal && format->decimal != '.' && format->decimal != ',')
        return error_set(error, ERROR_REFUSED, "`decimal` must be \".\" or \",\"");
    records->decimal.choice = (unsigned char)format->decimal;
    if (!date_format_parse(format->date_format, &records->date_format, error))
        return false;
    records->order.choice = (int)records->date_format.order;
    return true;
}

TextRecords *text_records_new(TextReader *reader, const TextColumn *columns, Error **error)
{
    const TextInput *input = text_reader_input(reader);
    g_autoptr(TextRecords) records = g_new0(TextRecords, 1);
    records->reader = reader;
    records->width = text_reader_names(reader)->len;
    records->uses = g_new0(Use, records->width);
    records->buffers = g_ptr_array_new_with_free_func(free_buffer);
    bool any_required = false;
    for (size_t i = 0; i < records->width; i++) {
        if (columns[i].attach && !text_input_folder(input)) {
            error_set(error, ERROR_REFUSED, "`attach` needs the input's folder, and %s has none",
                      text_input_name(input));
            error_hint(error, "Save the input as a file beside its attachments.");
            return nullptr;
        }
        records->uses[i] = use_of(&columns[i]);
        g_ptr_array_add(records->buffers, g_string_new(nullptr));
        any_required |= columns[i].required;
    }
    if (!any_required)
        text_reader_allow_null_rows(reader);
    return take_options(records, error) ? g_steal_pointer(&records) : nullptr;
}

void text_records_free(TextRecords *records)
{
    if (!records)
        return;
    g_free(records->uses);
    g_ptr_array_unref(records->buffers);
    g_free(records);
}

bool text_records_locate(const TextRecords *records, int64_t line, size_t column, Error **error)
{
    return split_locate(text_reader_input(records->reader), line, text_reader_names(records->reader), column, error);
}

static TextStep reject(TextStep step, const Value *value, const char *fact, const char *hint, Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    error_set(error, ERROR_REFUSED, "\"%s\" %s", text_line(arena, value->data, TEXT_SHOWN_CHARACTERS), fact);
    error_hint(error, "%s", hint);
    return step;
}

/* The only order in which a date of three numbers exists, if there is just one. */
static DateOrder order_shown(const Moment *moment)
{
    if (!moment->has_date || moment->order || moment->short_year)
        return ORDER_UNKNOWN;
    const bool day_first = date_exists(moment, ORDER_DAY_FIRST);
    if (day_first == date_exists(moment, ORDER_MONTH_FIRST))
        return ORDER_UNKNOWN;
    return day_first ? ORDER_DAY_FIRST : ORDER_MONTH_FIRST;
}

static int choice_shown(const TextRecords *records, Use use, const char *text)
{
    Number number;
    Moment moment;
    if (use == USE_NUMBER)
        return number_scan(text, &number) && !number.ambiguous ? number.mark : 0;
    return date_scan(text, &records->date_format, &moment) ? (int)order_shown(&moment) : 0;
}

/* Reads on, once, to the first value that settles the convention. */
static bool look_ahead(const TextRecords *records, Use use, Convention *convention, Error **error)
{
    if (convention->choice || convention->searched)
        return true;
    convention->searched = true;
    g_autoptr(TextReader) reader = text_reader_again(records->reader, error);
    if (!reader)
        return false;
    while (!convention->choice) {
        TextRecord record;
        g_autoptr(Error) fault = nullptr;
        const TextStep step = text_reader_next(reader, &record, &fault);
        if (step == TEXT_END || step == TEXT_FAILED)
            return step == TEXT_END || error_move(error, &fault);
        for (size_t i = 0; step == TEXT_RECORD && !convention->choice && i < records->width; i++) {
            if (records->uses[i] != use || !record.values[i].data)
                continue;
            split_trim(&record.values[i]);
            convention->choice = choice_shown(records, use, record.values[i].data);
            convention->line = record.line;
        }
    }
    return true;
}

/* Holds a value that can only be read as `choice` against what is known. */
static TextStep settle(const TextRecords *records, Convention *convention, int choice, const Value *value,
                       Error **error)
{
    if (!convention->choice)
        *convention = (Convention){choice, records->line, false};
    if (convention->choice == choice)
        return TEXT_RECORD;
    const bool decimal = convention == &records->decimal;
    if (!convention->line)
        return reject(TEXT_BAD_LINE, value, "does not have the decimal mark that `decimal` gives",
                      "Correct the value or the option.", error);
    g_autofree char *fact = g_strdup_printf("has another %s than line %" PRId64,
                                            decimal ? "decimal mark" : "order of day and month", convention->line);
    g_autofree char *hint = g_strconcat("Write them all alike. ", decimal ? DECIMAL_HINT : ORDER_HINT, nullptr);
    return reject(TEXT_FAILED, value, fact, hint, error);
}

static TextStep settle_decimal(TextRecords *records, const Number *number, const Value *value, Error **error)
{
    Convention *decimal = &records->decimal;
    const bool given = decimal->choice && !decimal->line;
    if (number->ambiguous && number->mark == '.' && !given && text_reader_separator(records->reader) == ',') {
        if (decimal->choice)
            return settle(records, decimal, '.', value, error);
        if (!records->assumed_point_line)
            records->assumed_point_line = records->line;
        return TEXT_RECORD;
    }
    if (!number->ambiguous) {
        if (!decimal->choice && records->assumed_point_line && number->mark == ',')
            *decimal = (Convention){'.', records->assumed_point_line, false};
        return settle(records, decimal, number->mark, value, error);
    }
    if (!look_ahead(records, USE_NUMBER, decimal, error))
        return TEXT_FAILED;
    if (!decimal->choice)
        return reject(TEXT_FAILED, value, "could have a decimal mark or a thousands separator", DECIMAL_HINT, error);
    if (decimal->choice == ',' && records->assumed_point_line) {
        *decimal = (Convention){'.', records->assumed_point_line, false};
        return settle(records, decimal, ',', value, error);
    }
    return TEXT_RECORD;
}

static TextStep convert_number(TextRecords *records, const Value *value, GString *out, Error **error)
{
    Number number;
    if (!number_scan(value->data, &number))
        return TEXT_RECORD;
    const TextStep step = number.mark ? settle_decimal(records, &number, value, error) : TEXT_RECORD;
    const char decimal = records->decimal.choice == ',' ? ',' : '.';
    if (step == TEXT_RECORD && !(number.plain && (!number.mark || decimal == '.')))
        number_write(&number, decimal, out);
    return step;
}

/* Gives the order in which to read a date whose spelling does not fix one. */
static TextStep settle_order(TextRecords *records, const Moment *moment, const Value *value, DateOrder *order,
                             Error **error)
{
    *order = records->date_format.order;
    if (*order) {
        if (*order != ORDER_YEAR_FIRST || moment->short_year)
            return TEXT_RECORD;
        return reject(TEXT_BAD_LINE, value, "does not begin with the year, as `date_format` says",
                      "Correct the value or the option.", error);
    }
    *order = order_shown(moment);
    if (*order)
        return settle(records, &records->order, (int)*order, value, error);
    *order = ORDER_DAY_FIRST;
    if (moment->parts[0] == moment->parts[1] || !date_exists(moment, *order))
        return TEXT_RECORD;
    if (!look_ahead(records, USE_DATE, &records->order, error))
        return TEXT_FAILED;
    if (!records->order.choice)
        return reject(TEXT_FAILED, value, "could have the day or the month first", ORDER_HINT, error);
    *order = (DateOrder)records->order.choice;
    return TEXT_RECORD;
}

static TextStep convert_date(TextRecords *records, const Value *value, GString *out, Error **error)
{
    Moment moment;
    if (date_is_iso(value->data) || !date_scan(value->data, &records->date_format, &moment))
        return TEXT_RECORD;
    if (moment.short_year && !records->date_format.order)
        return reject(TEXT_FAILED, value, "does not have a year of four digits",
                      "Set `date_format` (--date-format), for example to DD/MM/YY, to read years as 1969 to 2068.",
                      error);
    DateOrder order = moment.order;
    if (moment.has_date) {
        const TextStep step = order ? TEXT_RECORD : settle_order(records, &moment, value, &order, error);
        if (step != TEXT_RECORD)
            return step;
        if (!date_exists(&moment, order))
            return reject(TEXT_BAD_LINE, value, "is not a day of the calendar",
                          "Correct the value, or check `date_format` (--date-format).", error);
    }
    date_write(&moment, order, out);
    return TEXT_RECORD;
}

static TextStep convert(TextRecords *records, size_t column, Value *value, Error **error)
{
    const Use use = records->uses[column];
    GString *out = records->buffers->pdata[column];
    split_trim(value);
    if (!value->length) {
        *value = (Value){VALUE_NULL, nullptr, 0};
        return TEXT_RECORD;
    }
    if (use == USE_ATTACHMENT) {
        if (!attach_read(text_input_folder(text_reader_input(records->reader)), value->data, out, error))
            return TEXT_BAD_LINE;
        *value = (Value){VALUE_BYTES, out->str, out->len};
        return TEXT_RECORD;
    }
    if (use == USE_TRIMMED)
        return TEXT_RECORD;
    g_string_truncate(out, 0);
    const TextStep step = (use == USE_NUMBER ? convert_number : convert_date)(records, value, out, error);
    if (out->len)
        *value = (Value){VALUE_TEXT, out->str, out->len};
    return step;
}

TextStep text_records_next(TextRecords *records, TextRecord *record, Error **error)
{
    TextStep worst = text_reader_next(records->reader, record, error);
    if (worst != TEXT_RECORD)
        return worst;
    records->line = record->line;
    for (size_t i = 0; i < records->width && worst != TEXT_FAILED; i++) {
        if (records->uses[i] == USE_AS_IS || !record->values[i].data)
            continue;
        Error *fault = nullptr;
        const TextStep step = convert(records, i, &record->values[i], &fault);
        if (step == TEXT_RECORD)
            continue;
        if (worst == TEXT_RECORD || step == TEXT_FAILED) {
            worst = step;
            text_records_locate(records, record->line, i, &fault);
            error_move(error, &fault);
        }
        error_clear(&fault);
    }
    return worst;
}
