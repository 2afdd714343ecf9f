#include "engine/window.h"

constexpr int DAYS_A_WEEK = 7;

static bool opens_on(const PlanWindow *window, int day)
{
    return window->days & 1U << (unsigned)(day % DAYS_A_WEEK);
}

static bool is_open(const PlanWindow *window, int day, int minute)
{
    const bool has_opened = opens_on(window, day) && minute >= window->from_minute;
    if (window->from_minute < window->to_minute)
        return has_opened && minute < window->to_minute;
    return has_opened || (opens_on(window, day + DAYS_A_WEEK - 1) && minute < window->to_minute);
}

const char *window_hold(const PlanWindow *window, int64_t unix_time, Arena *arena)
{
    static const char *const days[] = {"Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"};
    if (!window)
        return nullptr;
    g_autoptr(GTimeZone) zone = window->zone ? g_time_zone_new_identifier(window->zone) : g_time_zone_new_local();
    if (!zone)
        return arena_printf(arena, "the window, whose time zone \"%s\" cannot be read", window->zone);
    g_autoptr(GDateTime) utc = g_date_time_new_from_unix_utc(unix_time);
    g_autoptr(GDateTime) local = g_date_time_to_timezone(utc, zone);
    const int minute = g_date_time_get_hour(local) * 60 + g_date_time_get_minute(local);
    int day = g_date_time_get_day_of_week(local) - 1;
    if (is_open(window, day, minute))
        return nullptr;
    for (day += minute >= window->from_minute; !opens_on(window, day);)
        day++;
    return arena_printf(arena, "the window, which opens on %s at %02d:%02d %s", days[day % DAYS_A_WEEK],
                        window->from_minute / 60, window->from_minute % 60,
                        window->zone ? window->zone : g_date_time_get_timezone_abbreviation(local));
}
