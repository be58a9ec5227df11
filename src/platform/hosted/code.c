/* Memory for compiled loops. A page is never writable and executable at once. */
#define _DEFAULT_SOURCE
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/mman.h>

#include "platform/platform.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool refused;

fc_compiling fc_platform_compiling(void) {
    static atomic_int chosen = -1;
    int choice = atomic_load_explicit(&chosen, memory_order_relaxed);
    if (choice < 0) {
        const char *word = getenv("FUSECAST_COMPILE");
        choice = word && strcasecmp(word, "never") == 0    ? FC_COMPILE_NEVER
                 : word && strcasecmp(word, "always") == 0 ? FC_COMPILE_ALWAYS
                                                           : FC_COMPILE_BY_COST;
        atomic_store_explicit(&chosen, choice, memory_order_relaxed);
    }
    return (fc_compiling)choice;
}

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

void fc_platform_unmap_code(void *pages, size_t bytes) { munmap(pages, bytes); }

bool fc_platform_refuses_code(void) { return atomic_load_explicit(&refused, memory_order_relaxed); }

void fc_platform_lock_code(void) { pthread_mutex_lock(&lock); }
void fc_platform_unlock_code(void) { pthread_mutex_unlock(&lock); }

/* A child would otherwise inherit a lock that one of its parent's other threads held. */
__attribute__((constructor)) static void hold_lock_across_forks(void) {
    pthread_atfork(fc_platform_lock_code, fc_platform_unlock_code, fc_platform_unlock_code);
}
