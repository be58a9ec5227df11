/* Times alternatives side by side, so that only their ratio has to be trusted. */
#ifndef BENCH_TIMING_H
#define BENCH_TIMING_H

#include <time.h>

typedef struct timed {
    void (*run)(void *data);
    void *data;
    double seconds; /* per call, at best */
} timed;

static inline double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Takes turns among the alternatives, in batches of a millisecond or more, for `budget` seconds. */
static inline void time_side_by_side(timed *each, int count, double budget) {
    for (int i = 0; i < count; i++) each[i].seconds = budget * 1e3;
    double end = seconds_now() + budget;
    for (int round = 0; round < 3 || seconds_now() < end; round++) {
        for (int i = 0; i < count; i++) {
            int calls = 1 + (int)(1e-3 / each[i].seconds);
            each[i].run(each[i].data);
            double start = seconds_now();
            for (int call = 0; call < calls; call++) each[i].run(each[i].data);
            double seconds = (seconds_now() - start) / calls;
            if (seconds < each[i].seconds) each[i].seconds = seconds;
        }
    }
}

#endif
