#include "base/interrupt.h"

#include <glib.h>
#include <stdatomic.h>

static atomic_bool requested;

bool interrupt_request(void)
{
    return atomic_exchange(&requested, true);
}

bool interrupt_requested(void)
{
    return atomic_load(&requested);
}

bool interrupt_sleep(int64_t microseconds)
{
    const int64_t slice = 50 * G_TIME_SPAN_MILLISECOND;
    for (; microseconds > 0 && !interrupt_requested(); microseconds -= slice)
        g_usleep((gulong)MIN(microseconds, slice));
    return !interrupt_requested();
}
