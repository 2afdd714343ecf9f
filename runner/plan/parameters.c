/* `params`, and --set. */
#include "base/decimal.h"
#include "plan/fields.h"

static Value read_number_setting(Reader *reader, const PlanPair *setting, ValueKind kind)
{
    Decimal number;
    char text[DECIMAL_TEXT_SIZE];
    if (!decimal_parse(setting->text, strlen(setting->text), &number)) {
        field_refuse(reader, nullptr, "--set %s takes a number, not \"%s\"", setting->name, setting->text);
        return value_of(VALUE_NULL, nullptr);
    }
    /* A decimal parameter stays one, so that SQL does not start to divide by it as by an integer. */
    if (kind == VALUE_DECIMAL && number.scale == 0 && number.length < DECIMAL_MAX_DIGITS)
        decimal_round(&number, 1);
    decimal_format(&number, text);
    const bool is_integer = g_ascii_string_to_signed(text, 10, INT64_MIN, INT64_MAX, nullptr, nullptr);
    return value_of(is_integer ? VALUE_INTEGER : VALUE_DECIMAL, arena_copy(reader->arena, text));
}

static Value read_setting(Reader *reader, const PlanPair *setting, ValueKind kind)
{
    if (kind == VALUE_INTEGER || kind == VALUE_DECIMAL)
        return read_number_setting(reader, setting, kind);
    if (kind != VALUE_BOOLEAN)
        return value_of(VALUE_TEXT, setting->text);
    const bool is_true = g_strv_contains(NAMES("true", "1"), setting->text);
    if (!is_true && !g_strv_contains(NAMES("false", "0"), setting->text))
        field_refuse(reader, nullptr, "--set %s takes true or false, not \"%s\"", setting->name, setting->text);
    return value_of(VALUE_BOOLEAN, is_true ? "1" : "0");
}

void read_parameters(Reader *reader, const Node *params)
{
    const GPtrArray *settings = reader->plan->text->settings, *entries = field_entries(reader, params);
    GPtrArray *names = arena_list(reader->arena);
    reader->plan->parameters = arena_list(reader->arena);
    FOR_EACH (const Node, entry, entries) {
        field_check_placeholder(reader, entry);
        PlanParameter *parameter = arena_struct(reader->arena, PlanParameter);
        *parameter = (PlanParameter){entry->name, field_exact_value(reader, entry, "a string, a number or a boolean")};
        const PlanPair *setting = plan_pairs_find(settings, entry->name);
        if (setting)
            parameter->value = read_setting(reader, setting, parameter->value.kind);
        g_ptr_array_add(reader->plan->parameters, parameter);
        g_ptr_array_add(names, (char *)entry->name);
    }
    FOR_EACH (const PlanPair, setting, settings) {
        if (!tree_get(params, setting->name))
            field_refuse_unknown(reader,
                                 arena_printf(reader->arena, "--set: the plan has no parameter \"%s\"", setting->name),
                                 setting->name, names);
    }
}
