/* Timed waits that a change of the wall clock cannot disturb. They use POSIX threads, whose locks ThreadSanitizer sees.
 */
#pragma once

#include <pthread.h>
#include <stdint.h>

void clock_init_condition(pthread_cond_t *condition);
/* Returns when signalled or after `microseconds`. */
void clock_wait(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t microseconds);
