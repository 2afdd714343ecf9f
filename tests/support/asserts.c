#include "support/asserts.h"

#include <glib/gprintf.h>
#include <stdlib.h>
#include <string.h>

constexpr int PATIENCE_SECONDS = 90;
constexpr int POLL_MICROSECONDS = 2000;

static void G_GNUC_PRINTF(2, 0) say(const char *label, const char *format, va_list arguments)
{
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    g_fprintf(stderr, "%s: %s\n", label, message);
}

void fail_test(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say("failure", format, arguments);
    va_end(arguments);
    fail();
    abort();
}

void skip_test(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say("skipping", format, arguments);
    va_end(arguments);
    skip();
    abort();
}

void assert_ok_at(const char *place, bool succeeded, Error *const *error)
{
    if (succeeded)
        return;
    if (!*error)
        fail_test("%s: failed without an error", place);
    fail_test("%s: %s %s\n%s", place, (*error)->sqlstate, (*error)->message, (*error)->detail ? (*error)->detail : "");
}

void assert_contains_at(const char *place, const char *text, const char *part, bool wanted)
{
    if (!text || (strstr(text, part) != nullptr) != wanted)
        fail_test("%s: expected %s\"%s\" in:\n%s", place, wanted ? "" : "no ", part, text ? text : "NULL");
}

void keep_waiting(const char *place, const char *condition, int64_t since)
{
    int64_t waited = g_get_monotonic_time() - since;
    if (waited > (int64_t)PATIENCE_SECONDS * G_USEC_PER_SEC)
        fail_test("%s: gave up waiting for %s", place, condition);
    g_usleep(POLL_MICROSECONDS + (gulong)waited / 100);
}
