#include "engine/fuse.h"

#include "base/clock.h"
#include "engine/thread.h"
#include "odbc/sever.h"
#include "sql/cluster.h"

struct Fuse {
    Thread *thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool is_out;
};

/* Counts seconds one by one, so that time in which the process was frozen is left out. */
static void burn(void *context)
{
    Fuse *fuse = context;
    pthread_mutex_lock(&fuse->lock);
    for (int seconds = 0; !fuse->is_out; seconds++) {
        if (seconds && seconds % HANG_SECONDS == 0)
            sever_connections();
        clock_wait(&fuse->changed, &fuse->lock, G_TIME_SPAN_SECOND);
    }
    pthread_mutex_unlock(&fuse->lock);
}

Fuse *fuse_light(void)
{
    Fuse *fuse = g_new0(Fuse, 1);
    pthread_mutex_init(&fuse->lock, nullptr);
    clock_init_condition(&fuse->changed);
    fuse->thread = thread_start(burn, fuse);
    return fuse;
}

void fuse_put_out(Fuse *fuse)
{
    pthread_mutex_lock(&fuse->lock);
    fuse->is_out = true;
    pthread_cond_signal(&fuse->changed);
    pthread_mutex_unlock(&fuse->lock);
    thread_finish(fuse->thread);
    pthread_mutex_destroy(&fuse->lock);
    pthread_cond_destroy(&fuse->changed);
    g_free(fuse);
}
