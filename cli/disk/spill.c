#include "disk/spill.h"

#include "disk/pager.h"
#include "disk/temporary.h"

#define MOST_ON_HEAP ((size_t)48 << 20)

static void *map_new_file(const char *folder, size_t bytes, fc_error *error) {
    temporary *file = temporary_open(folder, 0600, error);
    if (!file) return NULL;
    void *memory = NULL;
    if (temporary_reserve(file, bytes, error) == FC_OK)
        memory = pager_map(temporary_descriptor(file), bytes, true, folder, error);
    temporary_close(file);
    return memory;
}

static void *allocate(void *data, size_t bytes, size_t alignment) {
    spill_area *area = data;
    if (bytes < PAGER_LEAST ||
        (bytes <= MOST_ON_HEAP && area->heap_bytes + bytes <= MOST_ON_HEAP)) {
        const fc_allocator *heap = fc_context_allocator(NULL);
        void *memory = heap->allocate(heap->data, bytes, alignment);
        if (memory) area->heap_bytes += bytes;
        return memory;
    }
    fc_error cause;
    void *memory = map_new_file(area->folder, bytes, &cause);
    if (!memory && !atomic_exchange(&area->failed, true))
        fc_fail(&area->failure, cause.status,
                "a temporary file in %s, for which TMPDIR can name another place: %s", area->folder,
                cause.message);
    return memory;
}

static void release(void *data, void *memory, size_t bytes) {
    spill_area *area = data;
    if (bytes >= PAGER_LEAST && pager_unmap(memory)) return;
    const fc_allocator *heap = fc_context_allocator(NULL);
    heap->release(heap->data, memory, bytes);
    area->heap_bytes -= bytes;
}

fc_allocator spill_allocator(spill_area *area) { return (fc_allocator){allocate, release, area}; }
