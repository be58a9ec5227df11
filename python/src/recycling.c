/* Keeps the block of the last large result that was freed, for the next of the same size. The
 * kernel clears every fresh page, which costs as much as a simple formula does. */
#include "binding.h"

#ifdef __linux__
#include <sys/mman.h>
#endif

enum {
    BLOCK_ALIGNMENT = 16,
    HUGE_PAGE = 2 << 20,
    SMALLEST_KEPT = 31 << 20, /* malloc reuses smaller ones itself */
    DEFAULT_LIMIT = 256 << 20
};

static void *spare;
static size_t spare_bytes;
static size_t limit = DEFAULT_LIMIT;

static void release(void *block, size_t bytes) {
    const fc_allocator *allocator = fc_context_allocator(NULL);
    allocator->release(allocator->data, block, bytes);
}

static void release_spare(void) {
    if (spare) release(spare, spare_bytes);
    spare = NULL;
}

void *take_block(size_t bytes) {
    if (bytes >= SMALLEST_KEPT) {
        LOCK_UNTIL_RETURN();
        void *block = spare;
        if (block && bytes == spare_bytes) {
            spare = NULL;
            return block;
        }
        release_spare();
    }
    const fc_allocator *allocator = fc_context_allocator(NULL);
    return allocator->allocate(allocator->data, bytes, BLOCK_ALIGNMENT);
}

void give_back_block(void *block, size_t bytes) {
    if (bytes < SMALLEST_KEPT || bytes > limit) {
        release(block, bytes);
        return;
    }
    LOCK_UNTIL_RETURN();
    release_spare();
    spare = block;
    spare_bytes = bytes;
#ifdef __linux__
    /* The kernel may take these pages back if it runs short. */
    size_t head = -(uintptr_t)block % HUGE_PAGE;
    madvise((char *)block + head, (bytes - head) / HUGE_PAGE * HUGE_PAGE, MADV_FREE);
#endif
}

PyObject *set_recycling_limit(PyObject *module, PyObject *bytes) {
    LOCK_UNTIL_RETURN();
    (void)module;
    Py_ssize_t wanted = bytes == Py_None ? DEFAULT_LIMIT : PyNumber_AsSsize_t(bytes, NULL);
    if (wanted == -1 && PyErr_Occurred()) return NULL;
    if (wanted < 0) return PyErr_Format(PyExc_ValueError, "the limit must not be negative");
    size_t before = limit;
    limit = (size_t)wanted;
    release_spare();
    return PyLong_FromSize_t(before);
}
