#include "engine/halt.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/interrupt.h"
#include "odbc/db.h"

#define LOOK_INTERVAL (200 * G_TIME_SPAN_MILLISECOND)
#define TIDYING_TIME (2 * G_TIME_SPAN_SECOND) /* for a statement that begins after the request */

constexpr int GRACE_SECONDS = 4;

static atomic_bool sheltered;

static void *keep_watch([[maybe_unused]] void *unused)
{
    while (!interrupt_requested() || sheltered)
        g_usleep(LOOK_INTERVAL);
    const int64_t noticed_at = g_get_monotonic_time();
    alarm(GRACE_SECONDS);
    for (;;) {
        g_usleep(LOOK_INTERVAL);
        db_cancel_all(MAX(noticed_at, g_get_monotonic_time() - TIDYING_TIME));
    }
    return nullptr;
}

void halt_watch(void)
{
    pthread_t thread;
    if (pthread_create(&thread, nullptr, keep_watch, nullptr) != 0)
        g_error("cannot start a thread");
    pthread_detach(thread);
}

void halt_shelter(bool is_sheltered)
{
    sheltered = is_sheltered;
}
