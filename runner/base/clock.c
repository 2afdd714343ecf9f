#include "base/clock.h"

#include <glib.h>

void clock_init_condition(pthread_cond_t *condition)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &attributes);
    pthread_condattr_destroy(&attributes);
}

void clock_wait(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t microseconds)
{
    const int64_t deadline = g_get_monotonic_time() + microseconds;
    const struct timespec until = {deadline / G_TIME_SPAN_SECOND, deadline % G_TIME_SPAN_SECOND * 1000};
    pthread_cond_timedwait(condition, lock, &until);
}
