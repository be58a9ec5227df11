/* What differs between operating systems. linux/, macos/ and windows/ each have all of it, the
 * first two with the help of posix/. */
#ifndef FC_PLATFORM_HOSTED_SYSTEM_H
#define FC_PLATFORM_HOSTED_SYSTEM_H

#include <stdatomic.h>

#include "platform/platform.h"

enum { FC_MAX_THREADS = 1024, FC_WORKER_STACK_BYTES = 8 << 20, FC_HUGE_PAGE = 2 << 20 };

/* ---- The machine ---- */

/* The CPUs that the process may use, from 1 to FC_MAX_THREADS. */
int fc_system_cpus(void);
/* The bytes that the process could ever hold, swap included. */
size_t fc_system_memory(void);
/* Only a hint, for whole huge pages. */
void fc_system_ask_for_huge_pages(void *pages, size_t bytes);

/* On a clock that never goes back. */
int64_t fc_system_nanoseconds(void);

/* ---- Threads ---- */

/* Differs between threads that are alive, and is neither 0 nor all ones. */
uintptr_t fc_system_this_thread(void);

typedef struct fc_stack {
    uintptr_t low, high;
} fc_stack;

/* This thread's stack, of which `here` should be an address. Both ends are 0 if it is unknown. */
fc_stack fc_system_stack(uintptr_t here);

/* Starts a thread that calls fc_pool_serve, and that takes none of the program's signals. */
bool fc_system_start_worker(uintptr_t *thread);
/* Called by a new worker, to name it and let it use all the CPUs of the process. */
void fc_system_settle_worker(void);
/* Whether the workers' code can be unloaded. Only then are they told to end, and waited for. */
extern const bool fc_system_unloads_workers;
void fc_system_join_worker(uintptr_t thread);
void fc_pool_serve(void);

/* Where processes fork, has these called around it. Any may be NULL. */
void fc_system_at_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void));

/* Sleeps while `*word` is `value`, and may return sooner. No wake after a change is lost. */
void fc_system_wait(atomic_int *word, int value);
void fc_system_wake(atomic_int *word, int threads);

#endif
