/* The thread pool. A caller offers seats at its job, works on it, and then withdraws the seats that
 * nobody took. So it waits only for workers that are really at work, never for one that is still
 * waking or has lost its CPU. There is no lock that a fork could leave held. */
#include "platform/hosted/counter.h"
#include "platform/hosted/system.h"

enum { NOBODY = 0, CLOSED = -1, CACHE_LINE = 64 };

/* Only the owner writes what is not atomic, and a worker reads it only while it has a seat. */
static struct {
    _Alignas(CACHE_LINE) fc_counter free_seats; /* or CLOSED */
    fc_work *work;
    void *job;
    _Alignas(CACHE_LINE) fc_counter unfinished_seats;
    _Alignas(CACHE_LINE) atomic_uintptr_t owner;
    int thread_count;
    uintptr_t threads[FC_MAX_THREADS - 1];
} pool;

static bool take_pool(void) {
    uintptr_t expected = NOBODY;
    return atomic_compare_exchange_strong(&pool.owner, &expected, fc_system_this_thread());
}

void fc_pool_serve(void) {
    fc_system_settle_worker();
    for (;;) {
        int seat = atomic_load(&pool.free_seats.value);
        if (seat == CLOSED) return;
        if (seat == 0) {
            fc_counter_wait(&pool.free_seats, 0);
        } else if (atomic_compare_exchange_weak(&pool.free_seats.value, &seat, seat - 1)) {
            pool.work(pool.job, seat);
            if (atomic_fetch_sub(&pool.unfinished_seats.value, 1) == 1)
                fc_counter_wake(&pool.unfinished_seats, 1);
        }
    }
}

static void offer_seats(int seats, fc_work *work, void *job) {
    if (seats > FC_MAX_THREADS - 1) seats = FC_MAX_THREADS - 1;
    while (pool.thread_count < seats && fc_system_start_worker(&pool.threads[pool.thread_count]))
        pool.thread_count++;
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
    if (atomic_load(&pool.owner) == fc_system_this_thread()) wait_for_workers();
}

static void forget_threads_in_child(void) {
    pool.thread_count = 0;
    atomic_store(&pool.free_seats.value, 0);
    atomic_store(&pool.free_seats.sleepers, 0);
    atomic_store(&pool.unfinished_seats.sleepers, 0);
    if (atomic_load(&pool.owner) != fc_system_this_thread()) atomic_store(&pool.owner, NOBODY);
}

__attribute__((constructor)) static void open_pool(void) {
    fc_system_at_fork(before_fork, NULL, forget_threads_in_child);
}

/* Workers must be gone before dlclose unmaps their code. A busy pool means that the process is
 * exiting during an evaluation, and they end with it. Any later caller works alone. */
__attribute__((destructor)) static void close_pool(void) {
    if (!fc_system_unloads_workers || !take_pool()) return;
    atomic_store(&pool.free_seats.value, CLOSED);
    fc_counter_wake(&pool.free_seats, pool.thread_count);
    for (int i = 0; i < pool.thread_count; i++) fc_system_join_worker(pool.threads[i]);
    atomic_store(&pool.owner, (uintptr_t)CLOSED);
}
