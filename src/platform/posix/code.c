/* Memory for compiled loops. A page is never writable and executable at once. */
#define _DEFAULT_SOURCE
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "platform/platform.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool refused;

#if defined(__APPLE__) && defined(__aarch64__)

/* Here each thread sees the pages of MAP_JIT as either writable or executable. A hardened program
 * that is not entitled to them is refused, and runs kernels instead. */
void *fc_platform_map_code(size_t bytes) {
    void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE | PROT_EXEC,
                       MAP_PRIVATE | MAP_ANON | MAP_JIT, -1, 0);
    if (pages == MAP_FAILED) {
        if (errno != ENOMEM) atomic_store_explicit(&refused, true, memory_order_relaxed);
        return NULL;
    }
    pthread_jit_write_protect_np(false);
    return pages;
}

bool fc_platform_seal_code(void *pages, size_t bytes) {
    pthread_jit_write_protect_np(true);
    __builtin___clear_cache(pages, (char *)pages + bytes);
    return true;
}

#else

#ifndef MAP_POPULATE /* Linux alone can save the first fault */
#define MAP_POPULATE 0
#endif

void *fc_platform_map_code(size_t bytes) {
    void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

bool fc_platform_seal_code(void *pages, size_t bytes) {
    __builtin___clear_cache(pages, (char *)pages + bytes);
    if (mprotect(pages, bytes, PROT_READ | PROT_EXEC) == 0) return true;
    if (errno != ENOMEM) atomic_store_explicit(&refused, true, memory_order_relaxed);
    fc_platform_unmap_code(pages, bytes);
    return false;
}

#endif

void fc_platform_unmap_code(void *pages, size_t bytes) { munmap(pages, bytes); }

bool fc_platform_refuses_code(void) { return atomic_load_explicit(&refused, memory_order_relaxed); }

void fc_platform_lock_code(void) { pthread_mutex_lock(&lock); }
void fc_platform_unlock_code(void) { pthread_mutex_unlock(&lock); }

/* A child would otherwise inherit a lock that one of its parent's other threads held. */
__attribute__((constructor)) static void hold_lock_across_forks(void) {
    pthread_atfork(fc_platform_lock_code, fc_platform_unlock_code, fc_platform_unlock_code);
}
