#include "engine/thread.h"

#include <glib.h>

#include "base/clock.h"
#include "odbc/sever.h"

#define GRACE (3 * G_TIME_SPAN_SECOND)

struct Thread {
    void (*run)(void *context);
    void *context;
    pthread_t id;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool ended;
};

static void *run_thread(void *data)
{
    Thread *thread = data;
    thread->run(thread->context);
    pthread_mutex_lock(&thread->lock);
    thread->ended = true;
    pthread_cond_signal(&thread->changed);
    pthread_mutex_unlock(&thread->lock);
    return nullptr;
}

Thread *thread_start(void (*run)(void *context), void *context)
{
    Thread *thread = g_new(Thread, 1);
    *thread = (Thread){run, context, .ended = false};
    pthread_mutex_init(&thread->lock, nullptr);
    clock_init_condition(&thread->changed);
    if (pthread_create(&thread->id, nullptr, run_thread, thread) != 0)
        g_error("cannot start a thread");
    return thread;
}

static bool ends_within(Thread *thread, int64_t microseconds)
{
    pthread_mutex_lock(&thread->lock);
    if (!thread->ended && microseconds)
        clock_wait(&thread->changed, &thread->lock, microseconds);
    const bool ended = thread->ended;
    pthread_mutex_unlock(&thread->lock);
    return ended;
}

bool thread_has_ended(Thread *thread)
{
    return ends_within(thread, 0);
}

void thread_finish(Thread *thread)
{
    while (!ends_within(thread, GRACE))
        sever_connections();
    pthread_join(thread->id, nullptr);
    pthread_mutex_destroy(&thread->lock);
    pthread_cond_destroy(&thread->changed);
    g_free(thread);
}
