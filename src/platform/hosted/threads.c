#include "platform/hosted/threads.h"

#include <stdlib.h>

#include "platform/hosted/system.h"

/* 0 unless it starts with a positive number. OMP_NUM_THREADS may be a list, such as "4,2". */
static int count_in_variable(const char *name) {
    const char *text = getenv(name);
    long long count = text ? strtoll(text, NULL, 10) : 0;
    return count < 0 ? 0 : count < FC_MAX_THREADS ? (int)count : FC_MAX_THREADS;
}

int fc_count_threads(void) {
    int count = count_in_variable("FUSECAST_NUM_THREADS");
    if (!count) count = count_in_variable("OMP_NUM_THREADS");
    return count ? count : fc_system_cpus();
}

int fc_platform_threads(void) {
    static atomic_int known;
    int count = atomic_load_explicit(&known, memory_order_relaxed);
    if (!count) {
        count = fc_count_threads();
        atomic_store_explicit(&known, count, memory_order_relaxed);
    }
    return count;
}
