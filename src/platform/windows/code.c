/* Memory for compiled loops. A page is never writable and executable at once. */
#include <stdatomic.h>

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include "platform/platform.h"

static SRWLOCK lock = SRWLOCK_INIT;
static atomic_bool refused;

void *fc_platform_map_code(size_t bytes) {
    return VirtualAlloc(NULL, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

bool fc_platform_seal_code(void *pages, size_t bytes) {
    DWORD before = 0;
    if (VirtualProtect(pages, bytes, PAGE_EXECUTE_READ, &before) &&
        FlushInstructionCache(GetCurrentProcess(), pages, bytes))
        return true;
    atomic_store_explicit(&refused, true, memory_order_relaxed);
    fc_platform_unmap_code(pages, bytes);
    return false;
}

void fc_platform_unmap_code(void *pages, size_t bytes) {
    (void)bytes;
    VirtualFree(pages, 0, MEM_RELEASE);
}

bool fc_platform_refuses_code(void) { return atomic_load_explicit(&refused, memory_order_relaxed); }

void fc_platform_lock_code(void) { AcquireSRWLockExclusive(&lock); }
void fc_platform_unlock_code(void) { ReleaseSRWLockExclusive(&lock); }
