/* Whatever is taken for a date or time is written as ISO 8601, which then reads as itself. */
#include "text_target.h"
#include "textfile/date.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    g_autofree char *text = g_strndup((const char *)data + 1, size - 1);
    DateFormat format;
    date_format_parse(text, &format, nullptr);
    const DateOrder order = ORDER_DAY_FIRST + data[0] % 3;
    format = (DateFormat){order, data[0] & 128};
    Moment moment;
    if (!date_scan(text, &format, &moment) || (moment.has_date && !date_exists(&moment, order)))
        return 0;
    g_autoptr(GString) first = g_string_new(nullptr);
    g_autoptr(GString) second = g_string_new(nullptr);
    date_write(&moment, order, first);
    const bool scanned = date_scan(first->str, &format, &moment);
    g_assert(scanned && date_is_iso(first->str));
    date_write(&moment, moment.order, second);
    g_assert(g_string_equal(first, second));
    return 0;
}
