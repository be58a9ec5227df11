#define _DEFAULT_SOURCE
#include "platform/hosted/counter.h"

#include <linux/futex.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "platform/platform.h"

/* Long enough to bridge the gap between calls in a loop, and about what a sleep and wake cost. */
enum { SPIN_NANOSECONDS = 50000, SPINS_PER_CLOCK_READING = 32 };

static int64_t nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static void relax(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

static bool changes_soon(fc_counter *counter, int value) {
    int64_t deadline = nanoseconds() + SPIN_NANOSECONDS;
    do {
        for (int spin = 0; spin < SPINS_PER_CLOCK_READING; spin++) {
            if (atomic_load_explicit(&counter->value, memory_order_relaxed) != value) return true;
            relax();
        }
    } while (nanoseconds() < deadline);
    return false;
}

/* No wake is lost: the kernel reads the value again after the sleeper has been counted. */
void fc_counter_wait(fc_counter *counter, int value) {
    if (changes_soon(counter, value)) return;
    atomic_fetch_add(&counter->sleepers, 1);
    syscall(SYS_futex, &counter->value, FUTEX_WAIT_PRIVATE, value, NULL);
    atomic_fetch_sub(&counter->sleepers, 1);
}

void fc_counter_wake(fc_counter *counter, int threads) {
    if (atomic_load(&counter->sleepers) > 0)
        syscall(SYS_futex, &counter->value, FUTEX_WAKE_PRIVATE, threads);
}

void fc_platform_nap(void) { nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL); }
