/* Threads and time, as Linux and macOS both have them. */
#include <pthread.h>
#include <signal.h>
#include <time.h>

#include "platform/hosted/system.h"

int64_t fc_system_nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

void fc_platform_nap(void) { nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL); }

uintptr_t fc_system_this_thread(void) { return (uintptr_t)pthread_self(); }

static void *run_worker(void *unused) {
    fc_pool_serve();
    return unused;
}

/* Faults stay unblocked, or they would end the process without running its handler. */
static bool start_thread(uintptr_t *thread, void *(*run)(void *), void *argument) {
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
    sigset_t blocked, callers;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        (void)sigdelset(&blocked, faults[i]);

    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0) return false;
    pthread_attr_setstacksize(&attributes, FC_WORKER_STACK_BYTES);
    pthread_sigmask(SIG_SETMASK, &blocked, &callers);
    pthread_t worker;
    bool started = pthread_create(&worker, &attributes, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &callers, NULL);
    pthread_attr_destroy(&attributes);
    if (started) *thread = (uintptr_t)worker;
    return started;
}

bool fc_system_start_worker(uintptr_t *thread) { return start_thread(thread, run_worker, NULL); }

typedef struct errand {
    fc_work *work;
    void *job;
} errand;

static void *run_errand(void *data) {
    const errand *given = data;
    given->work(given->job, 1);
    return NULL;
}

bool fc_platform_run_beside(fc_work *work, void *job) {
    errand given = {work, job};
    uintptr_t thread = 0;
    if (!start_thread(&thread, run_errand, &given)) return false;
    work(job, 0);
    fc_system_join_worker(thread);
    return true;
}

const bool fc_system_unloads_workers = true;

void fc_system_join_worker(uintptr_t thread) { pthread_join((pthread_t)thread, NULL); }

void fc_system_at_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void)) {
    pthread_atfork(before, in_parent, in_child);
}
