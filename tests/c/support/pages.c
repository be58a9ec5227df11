#include "support/pages.h"

#ifdef _WIN32
#include <windows.h>
#else
#include <sys/mman.h>
#endif

enum { GUARD = 64 << 10 }; /* whole pages on any system */

char *map_guarded(size_t bytes) {
#ifdef _WIN32
    char *map = VirtualAlloc(NULL, GUARD + bytes + GUARD, MEM_RESERVE, PAGE_NOACCESS);
    return map ? VirtualAlloc(map + GUARD, bytes, MEM_COMMIT, PAGE_READWRITE) : NULL;
#else
    char *map = mmap(NULL, GUARD + bytes + GUARD, PROT_NONE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (map == MAP_FAILED || mprotect(map + GUARD, bytes, PROT_READ | PROT_WRITE)) return NULL;
    return map + GUARD;
#endif
}

void unmap_guarded(char *memory, size_t bytes) {
#ifdef _WIN32
    (void)bytes;
    VirtualFree(memory - GUARD, 0, MEM_RELEASE);
#else
    munmap(memory - GUARD, GUARD + bytes + GUARD);
#endif
}
