/* The thread pool. A caller offers seats at its job, works on it, and then withdraws the seats that
 * nobody took. So it waits only for workers that are really at work, never for one that is still
 * waking or has lost its CPU. There is no lock that a fork could leave held. */
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>

#include "platform/hosted/counter.h"
#include "platform/hosted/threads.h"
#include "platform/platform.h"

enum { NOBODY = 0, CLOSED = -1, CACHE_LINE = 64, STACK_BYTES = 8 << 20 };

/* Only the owner writes what is not atomic, and a worker reads it only while it has a seat. */
static struct {
    _Alignas(CACHE_LINE) fc_counter free_seats; /* or CLOSED */
    fc_work *work;
    void *job;
    _Alignas(CACHE_LINE) fc_counter unfinished_seats;
    _Alignas(CACHE_LINE) atomic_uintptr_t owner;
    int thread_count;
    pthread_t threads[FC_MAX_THREADS - 1];
} pool;

static uintptr_t this_thread(void) { return (uintptr_t)pthread_self(); }

static bool take_pool(void) {
    uintptr_t expected = NOBODY;
    return atomic_compare_exchange_strong(&pool.owner, &expected, this_thread());
}

static void *run_worker(void *unused) {
    (void)unused;
    fc_use_process_cpus();
    pthread_setname_np(pthread_self(), "fusecast");
    for (;;) {
        int seat = atomic_load(&pool.free_seats.value);
        if (seat == CLOSED) return NULL;
        if (seat == 0) {
            fc_counter_wait(&pool.free_seats, 0);
        } else if (atomic_compare_exchange_weak(&pool.free_seats.value, &seat, seat - 1)) {
            pool.work(pool.job, seat);
            if (atomic_fetch_sub(&pool.unfinished_seats.value, 1) == 1)
                fc_counter_wake(&pool.unfinished_seats, 1);
        }
    }
}

/* Starts as many as it can. They leave the program's signals to the program's own threads, but for
 * faults, which would end the process without running its handler if they were blocked. */
static void start_threads(int wanted) {
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
    sigset_t blocked, callers;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) sigdelset(&blocked, faults[i]);

    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0) return;
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_sigmask(SIG_SETMASK, &blocked, &callers);
    while (pool.thread_count < wanted &&
           pthread_create(&pool.threads[pool.thread_count], &attributes, run_worker, NULL) == 0)
        pool.thread_count++;
    pthread_sigmask(SIG_SETMASK, &callers, NULL);
    pthread_attr_destroy(&attributes);
}

static void offer_seats(int seats, fc_work *work, void *job) {
    if (seats > FC_MAX_THREADS - 1) seats = FC_MAX_THREADS - 1;
    if (seats > pool.thread_count) start_threads(seats);
    if (seats > pool.thread_count) seats = pool.thread_count;
    pool.work = work;
    pool.job = job;
    atomic_store_explicit(&pool.unfinished_seats.value, seats, memory_order_relaxed);
    atomic_store(&pool.free_seats.value, seats);
    fc_counter_wake(&pool.free_seats, seats);
}

static void wait_for_workers(void) {
    int withdrawn = atomic_exchange(&pool.free_seats.value, 0);
    if (withdrawn) atomic_fetch_sub(&pool.unfinished_seats.value, withdrawn);
    for (int left; (left = atomic_load(&pool.unfinished_seats.value)) > 0;)
        fc_counter_wait(&pool.unfinished_seats, left);
}

void fc_platform_execute(void *data, int workers, fc_work *work, void *job) {
    (void)data;
    if (workers < 2 || !take_pool()) {
        work(job, 0);
        return;
    }
    offer_seats(workers - 1, work, job);
    work(job, 0);
    wait_for_workers();
    atomic_store_explicit(&pool.owner, NOBODY, memory_order_release);
}

/* A callback that forks takes its evaluation into the child, where no worker would finish its part.
 */
static void before_fork(void) {
    if (atomic_load(&pool.owner) == this_thread()) wait_for_workers();
}

static void forget_threads_in_child(void) {
    pool.thread_count = 0;
    atomic_store(&pool.free_seats.value, 0);
    atomic_store(&pool.free_seats.sleepers, 0);
    atomic_store(&pool.unfinished_seats.sleepers, 0);
    if (atomic_load(&pool.owner) != this_thread()) atomic_store(&pool.owner, NOBODY);
}

__attribute__((constructor)) static void open_pool(void) {
    pthread_atfork(before_fork, NULL, forget_threads_in_child);
}

/* Workers must be gone before dlclose unmaps their code. A busy pool means that the process is
 * exiting during an evaluation, and they end with it. Any later caller works alone. */
__attribute__((destructor)) static void close_pool(void) {
    if (!take_pool()) return;
    atomic_store(&pool.free_seats.value, CLOSED);
    fc_counter_wake(&pool.free_seats, pool.thread_count);
    for (int i = 0; i < pool.thread_count; i++) pthread_join(pool.threads[i], NULL);
    atomic_store(&pool.owner, (uintptr_t)CLOSED);
}
