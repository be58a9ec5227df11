/* For Windows 8 and later. */
#include "platform/hosted/system.h"

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include <process.h>

/* ---- The machine ---- */

/* A process whose threads are in several groups of 64 CPUs has no one mask. */
int fc_system_cpus(void) {
    DWORD_PTR own = 0;
    DWORD_PTR all = 0;
    if (GetProcessAffinityMask(GetCurrentProcess(), &own, &all) && own)
        return __builtin_popcountll(own);
    DWORD count = GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
    return count < 1 ? 1 : count < FC_MAX_THREADS ? (int)count : FC_MAX_THREADS;
}

/* Windows never overcommits, so its allocator refuses by itself. */
size_t fc_system_memory(void) { return PTRDIFF_MAX; }

/* Large pages need a privilege that programs seldom have. */
void fc_system_ask_for_huge_pages(void *pages, size_t bytes) { (void)pages, (void)bytes; }

int64_t fc_system_nanoseconds(void) {
    LARGE_INTEGER now;
    LARGE_INTEGER rate;
    QueryPerformanceCounter(&now);
    QueryPerformanceFrequency(&rate);
    return now.QuadPart / rate.QuadPart * 1000000000 +
           now.QuadPart % rate.QuadPart * 1000000000 / rate.QuadPart;
}

void fc_platform_nap(void) { Sleep(1); }

/* ---- Threads ---- */

uintptr_t fc_system_this_thread(void) { return GetCurrentThreadId(); }

fc_stack fc_system_stack(uintptr_t here) {
    (void)here;
    ULONG_PTR low = 0;
    ULONG_PTR high = 0;
    GetCurrentThreadStackLimits(&low, &high);
    return (fc_stack){low, high};
}

static unsigned __stdcall run_worker(void *unused) {
    (void)unused;
    fc_pool_serve();
    return 0;
}

/* Joining a thread while a DLL unloads would deadlock on the loader's lock. So the module that
 * holds the workers' code is pinned instead, and they end with the process. */
bool fc_system_start_worker(uintptr_t *thread) {
    static const char inside_this_module = 0;
    HMODULE module;
    if (!GetModuleHandleExA(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                            &inside_this_module, &module))
        return false;
    *thread = _beginthreadex(NULL, FC_WORKER_STACK_BYTES, run_worker, NULL,
                             STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
    return *thread != 0;
}

typedef struct errand {
    fc_work *work;
    void *job;
} errand;

static unsigned __stdcall run_errand(void *data) {
    const errand *given = data;
    given->work(given->job, 1);
    return 0;
}

bool fc_platform_run_beside(fc_work *work, void *job) {
    errand given = {work, job};
    uintptr_t thread = _beginthreadex(NULL, FC_WORKER_STACK_BYTES, run_errand, &given,
                                      STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
    if (!thread) return false;
    work(job, 0);
    fc_system_join_worker(thread);
    CloseHandle((HANDLE)thread);
    return true;
}

/* A new thread has the process's mask already. */
void fc_system_settle_worker(void) {}

const bool fc_system_unloads_workers = false;

void fc_system_join_worker(uintptr_t thread) { WaitForSingleObject((HANDLE)thread, INFINITE); }

void fc_system_at_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void)) {
    (void)before, (void)in_parent, (void)in_child;
}

void fc_system_wait(atomic_int *word, int value) {
    WaitOnAddress((void *)word, &value, sizeof value, INFINITE);
}

void fc_system_wake(atomic_int *word, int threads) {
    for (int i = 0; i < threads; i++) WakeByAddressSingle((void *)word);
}
