/* An atomic integer that threads can wait on. They spin briefly, then sleep. */
#ifndef FC_PLATFORM_HOSTED_COUNTER_H
#define FC_PLATFORM_HOSTED_COUNTER_H

#include <stdatomic.h>

typedef struct fc_counter {
    atomic_int value;
    atomic_int sleepers;
} fc_counter;

/* Returns once the value differs from `value`, and sometimes sooner. */
void fc_counter_wait(fc_counter *counter, int value);

/* Call after changing the value. It never blocks, and costs one load if nobody sleeps. */
void fc_counter_wake(fc_counter *counter, int threads);

#endif
