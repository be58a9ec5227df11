#include <sys/mman.h>

#include "system/missing.h"

void *map_file(int descriptor, size_t bytes, bool writable) {
    void *memory =
        mmap(NULL, bytes, PROT_READ | (writable ? PROT_WRITE : 0), MAP_SHARED, descriptor, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

void unmap_file(void *memory, size_t bytes) { munmap(memory, bytes); }

bool flush_mapping(void *memory, size_t bytes) { return msync(memory, bytes, MS_SYNC) == 0; }
