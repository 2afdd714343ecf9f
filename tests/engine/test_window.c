#include "engine/window.h"
#include "support/asserts.h"

constexpr int SATURDAY = 1 << 5;
constexpr int SUNDAY = 1 << 6;
constexpr int EVERY_DAY = 0x7F;

/* `opens` is NULL if the window must be open. */
static void check(PlanWindow window, const char *moment, const char *opens)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(moment, nullptr);
    const char *hold = window_hold(&window, g_date_time_to_unix(time), arena);
    if (opens)
        assert_contains(hold, opens);
    else if (hold)
        fail_test("at %s the run waits for %s", moment, hold);
}

static void across_midnight([[maybe_unused]] void **state)
{
    const PlanWindow night = {22 * 60, 5 * 60, "Europe/Berlin", SATURDAY};
    check(night, "2026-01-10T02:00:00+01", "Saturday at 22:00 Europe/Berlin");
    check(night, "2026-01-10T21:59:59+01", "Saturday");
    check(night, "2026-01-10T22:00:00+01", nullptr);
    check(night, "2026-01-11T04:59:59+01", nullptr);
    check(night, "2026-01-11T05:00:00+01", "Saturday");
    check(night, "2026-01-11T23:00:00+01", "Saturday");
    check((PlanWindow){23 * 60, 60, "UTC", SUNDAY}, "2026-01-12T00:30:00Z", nullptr);
}

static void within_a_day([[maybe_unused]] void **state)
{
    const PlanWindow noon = {12 * 60, 13 * 60, "Asia/Kolkata", EVERY_DAY}, sunday = {0, 24 * 60, "UTC", SUNDAY};
    check(noon, "2026-01-11T06:29:59Z", "Sunday at 12:00");
    check(noon, "2026-01-11T06:30:00Z", nullptr);
    check(noon, "2026-01-11T07:30:00Z", "Monday at 12:00");
    check(sunday, "2026-01-10T23:59:59Z", "Sunday at 00:00");
    check(sunday, "2026-01-11T23:59:59Z", nullptr);
    check(sunday, "2026-01-12T00:00:00Z", "Sunday at 00:00");
}

static void across_clock_changes([[maybe_unused]] void **state)
{
    const PlanWindow night = {22 * 60, 5 * 60, "Europe/Berlin", SATURDAY};
    check(night, "2026-03-29T02:59:59Z", nullptr);
    check(night, "2026-03-29T03:00:00Z", "Saturday");
    check(night, "2026-10-25T03:59:59Z", nullptr);
    check(night, "2026-10-25T04:00:00Z", "Saturday");
    const PlanWindow from_skipped_hour = {2 * 60 + 30, 4 * 60, "Europe/Berlin", EVERY_DAY};
    check(from_skipped_hour, "2026-03-29T00:59:59Z", "Sunday at 02:30");
    check(from_skipped_hour, "2026-03-29T01:00:00Z", nullptr);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(across_midnight),
        cmocka_unit_test(within_a_day),
        cmocka_unit_test(across_clock_changes),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
