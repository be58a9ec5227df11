#include "platform/hosted/system.h"

#include <pthread.h>
#include <sys/sysctl.h>

int fc_system_cpus(void) {
    int count = 0;
    size_t size = sizeof count;
    if (sysctlbyname("hw.logicalcpu", &count, &size, NULL, 0) != 0 || count < 1) return 1;
    return count < FC_MAX_THREADS ? count : FC_MAX_THREADS;
}

/* Swap grows on demand there, so it is counted as much again as the memory. */
size_t fc_system_memory(void) {
    uint64_t bytes = 0;
    size_t size = sizeof bytes;
    return sysctlbyname("hw.memsize", &bytes, &size, NULL, 0) == 0 ? 2 * bytes : PTRDIFF_MAX;
}

void fc_system_ask_for_huge_pages(void *pages, size_t bytes) { (void)pages, (void)bytes; }

void fc_system_settle_worker(void) { pthread_setname_np("fusecast"); }

fc_stack fc_system_stack(uintptr_t here) {
    (void)here;
    uintptr_t high = (uintptr_t)pthread_get_stackaddr_np(pthread_self());
    return (fc_stack){high - pthread_get_stacksize_np(pthread_self()), high};
}

/* ---- Waiting. macOS can wait on an address only from 14.4, so all words share a condition. ----
 */

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

void fc_system_wait(atomic_int *word, int value) {
    pthread_mutex_lock(&lock);
    if (atomic_load(word) == value) pthread_cond_wait(&changed, &lock);
    pthread_mutex_unlock(&lock);
}

void fc_system_wake(atomic_int *word, int threads) {
    (void)word, (void)threads;
    pthread_mutex_lock(&lock);
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
}

/* The threads that held the lock or waited are not in the child. */
static void start_afresh(void) {
    pthread_mutex_init(&lock, NULL);
    pthread_cond_init(&changed, NULL);
}

__attribute__((constructor)) static void prepare_for_forks(void) {
    pthread_atfork(NULL, NULL, start_afresh);
}
