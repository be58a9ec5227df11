/* Fetching memory before it is needed. */
#ifndef FC_KERNELS_FETCH_H
#define FC_KERNELS_FETCH_H

#include <stddef.h>
#include <stdint.h>

enum { FC_CACHE_LINE = 64, FC_FETCH_DISTANCE = 4096 };

/* Into the second-level cache, which has more misses in flight than the first. Unless this is
 * inlined, gcc takes it for a function without effects and drops the call. */
static inline __attribute__((always_inline)) void fc_fetch_ahead(const char *at, ptrdiff_t bytes) {
    uintptr_t ahead = (uintptr_t)at + FC_FETCH_DISTANCE;
    for (uintptr_t line = 0; line < (uintptr_t)bytes; line += FC_CACHE_LINE)
        __builtin_prefetch((const void *)(ahead + line), 0, 2);
}

#endif
