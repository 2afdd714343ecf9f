/* A thread that talks to a database, and that can be ended even while its connection hangs. */
#pragma once

typedef struct Thread Thread;

Thread *thread_start(void (*run)(void *context), void *context);
bool thread_has_ended(Thread *thread);
/* Waits for a thread that has been told to end, and frees it. If that takes seconds, all connections are severed. */
void thread_finish(Thread *thread);
