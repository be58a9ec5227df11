#include "platform/hosted/counter.h"

#include "platform/hosted/system.h"

/* Long enough to bridge the gap between calls in a loop, and about what a sleep and wake cost. */
enum { SPIN_NANOSECONDS = 50000, SPINS_PER_CLOCK_READING = 32 };

static void relax(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

static bool changes_soon(fc_counter *counter, int value) {
    int64_t deadline = fc_system_nanoseconds() + SPIN_NANOSECONDS;
    do {
        for (int spin = 0; spin < SPINS_PER_CLOCK_READING; spin++) {
            if (atomic_load_explicit(&counter->value, memory_order_relaxed) != value) return true;
            relax();
        }
    } while (fc_system_nanoseconds() < deadline);
    return false;
}

/* No wake is lost: the kernel reads the value again after the sleeper has been counted. */
void fc_counter_wait(fc_counter *counter, int value) {
    if (changes_soon(counter, value)) return;
    atomic_fetch_add(&counter->sleepers, 1);
    fc_system_wait(&counter->value, value);
    atomic_fetch_sub(&counter->sleepers, 1);
}

void fc_counter_wake(fc_counter *counter, int threads) {
    if (atomic_load(&counter->sleepers) > 0) fc_system_wake(&counter->value, threads);
}
