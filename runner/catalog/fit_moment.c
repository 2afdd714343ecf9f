#include "catalog/fitting.h"

#include "sql/moment.h"

constexpr int LONGEST_DURATION_HOURS = 838;
constexpr int LAST_COMMON_YEAR = 9999;

static bool is_midnight(const Moment *moment)
{
    return moment->minute == 0 && moment->second == 0 && moment->fraction_digits == 0 && moment->hour % 24 == 0;
}

static bool is_zero_date(const Value *value)
{
    return g_str_has_prefix(value->data, "0000-00-00") && strspn(value->data, "0-: .") == value->length;
}

/* Text that is on no calendar, but that the column has a place for. */
static bool fit_special(const Fitting *fitting)
{
    Value *value = fitting->value;
    const ColumnTrait traits = fitting->column->traits;
    const bool infinite = g_ascii_strcasecmp(value->data + (*value->data == '-'), "infinity") == 0;
    if ((traits & TRAIT_UNBOUNDED && infinite) || (traits & TRAIT_ZERO_DATE && is_zero_date(value))) {
        value->kind = VALUE_TEXT;
        return true;
    }
    static const char *const examples[] = {
        [TYPE_DATE] = "2024-12-31",
        [TYPE_TIME] = "23:59:59",
        [TYPE_TIMESTAMP] = "2024-12-31 23:59:59",
        [TYPE_INSTANT] = "2024-12-31 23:59:59+01:00",
    };
    fitting_refuse(fitting, "22007", "is not a valid");
    return error_hint(fitting->error, "Write it like %s.", examples[fitting->column->family]);
}

static bool is_in_range(const Column *column, const Moment *moment)
{
    if (column->family == TYPE_TIME && column->traits & TRAIT_DURATION)
        return moment->hour <= LONGEST_DURATION_HOURS;
    if (column->family == TYPE_TIME)
        return !moment->negative && (moment->hour < 24 || (moment->hour == 24 && is_midnight(moment)));
    if (column->traits & TRAIT_UNBOUNDED)
        return true;
    /* Such an instant is 32 bits of seconds. Without an offset, the server knows the last few hours best. */
    if (column->family == TYPE_INSTANT) {
        const int64_t slack = moment->has_offset ? 0 : 86400;
        const int64_t seconds = moment_epoch(moment);
        return seconds + slack > 0 && seconds - slack <= UINT32_MAX;
    }
    return moment->year >= 1 && moment->year <= LAST_COMMON_YEAR;
}

bool fit_moment(const Fitting *fitting)
{
    const Column *column = fitting->column;
    Value *value = fitting->value;
    const bool dynamic = column->traits & TRAIT_DYNAMIC;
    Moment moment;
    if (dynamic && value->kind != VALUE_TEXT && value->kind != VALUE_BYTES)
        return fit_numeric_affinity(fitting);
    if (!moment_parse(value->data, value->length, &moment) || moment.has_date == (column->family == TYPE_TIME))
        return fit_special(fitting);
    if (column->scale >= 0 && moment.fraction_digits > column->scale)
        return fitting_refuse(fitting, "22008", "would be rounded as");
    /* Such a column keeps the text as it is, unless that is all digits. */
    if (dynamic && strpbrk(value->data, "-:")) {
        value->kind = VALUE_TEXT;
        return true;
    }
    if (moment.has_offset && column->family != TYPE_INSTANT)
        return fitting_refuse(fitting, "22007", "would lose its offset as");
    if (column->family == TYPE_DATE && !is_midnight(&moment))
        return fitting_refuse(fitting, "22008", "would lose its time as");
    if (!is_in_range(column, &moment))
        return fitting_refuse(fitting, "22008", "is out of range for");
    char text[MOMENT_TEXT_SIZE];
    moment.has_time = column->family != TYPE_DATE;
    return fitting_accept(fitting, VALUE_TEXT, text, moment_format(moment, text));
}
