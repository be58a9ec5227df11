#define _GNU_SOURCE
#include "platform/hosted/system.h"

#include <pthread.h>
#include <sched.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "platform/linux/quotas.h"

static long long least(long long a, long long b) { return a < b ? a : b; }

/* ---- Memory ---- */

size_t fc_system_memory(void) {
    struct sysinfo machine;
    if (sysinfo(&machine) != 0) return PTRDIFF_MAX;
    long long memory = least((long long)machine.totalram * machine.mem_unit, fc_memory_quota(""));
    return (size_t)least(memory + (long long)machine.totalswap * machine.mem_unit, PTRDIFF_MAX);
}

void fc_system_ask_for_huge_pages(void *pages, size_t bytes) {
    madvise(pages, bytes, MADV_HUGEPAGE);
}

/* ---- CPUs ---- */

enum { MASK_SETS = 8 };

static cpu_set_t cpus_at_load[MASK_SETS];

__attribute__((constructor)) static void note_cpus_at_load(void) {
    sched_getaffinity(getpid(), sizeof cpus_at_load, cpus_at_load);
}

/* The main thread's mask, since the first caller may be a thread pinned to one CPU. */
static int read_process_cpus(cpu_set_t *mask) {
    if (sched_getaffinity(getpid(), sizeof cpus_at_load, mask) != 0) return 0;
    return CPU_COUNT_S(sizeof cpus_at_load, mask);
}

int fc_system_cpus(void) {
    cpu_set_t mask[MASK_SETS];
    int count = read_process_cpus(mask);
    return count ? (int)least(least(count, fc_cpu_quota("")), FC_MAX_THREADS) : 1;
}

/* A thread starts with its creator's mask. A main thread with one CPU has no use for workers
 * there, so it has only pinned itself. */
void fc_system_settle_worker(void) {
    cpu_set_t mask[MASK_SETS];
    sched_setaffinity(0, sizeof mask, read_process_cpus(mask) > 1 ? mask : cpus_at_load);
    pthread_setname_np(pthread_self(), "fusecast");
}

/* ---- Stacks ---- */

/* The kernel puts the program's name at the top of the main thread's stack. Asking pthreads about
 * that stack is slow in glibc, and gives only the part in use in musl. */
static fc_stack main_stack(void) {
    enum { LARGEST = 1 << 30 };
    struct rlimit limit;
    uintptr_t high = getauxval(AT_EXECFN);
    if (!high || getrlimit(RLIMIT_STACK, &limit) != 0) return (fc_stack){0, 0};
    return (fc_stack){high - (limit.rlim_cur < LARGEST ? limit.rlim_cur : LARGEST), high};
}

fc_stack fc_system_stack(uintptr_t here) {
    fc_stack stack = main_stack();
    pthread_attr_t attributes;
    if ((stack.low < here && here < stack.high) ||
        pthread_getattr_np(pthread_self(), &attributes) != 0)
        return stack;
    void *low = NULL;
    size_t size = 0;
    pthread_attr_getstack(&attributes, &low, &size);
    pthread_attr_destroy(&attributes);
    return (fc_stack){(uintptr_t)low, (uintptr_t)low + size};
}

/* ---- Waiting ---- */

/* From <linux/futex.h>, which musl's headers lack. */
enum { WAIT_PRIVATE = 128, WAKE_PRIVATE = 129 };

void fc_system_wait(atomic_int *word, int value) {
    syscall(SYS_futex, word, WAIT_PRIVATE, value, NULL);
}

void fc_system_wake(atomic_int *word, int threads) {
    syscall(SYS_futex, word, WAKE_PRIVATE, threads);
}
