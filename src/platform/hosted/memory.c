/* The default allocator: malloc, aligned by hand.
 *
 * glibc reuses a freed block of up to 32 MiB, whose pages need no second fault, but only for
 * malloc. aligned_alloc asks for a little more than it later frees, so it maps every large block
 * afresh. */
#include <stdlib.h>

#include "platform/hosted/system.h"

#ifndef __has_feature
#define __has_feature(feature) 0
#endif
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#include <sanitizer/asan_interface.h>
#define FORBID(memory, bytes) ASAN_POISON_MEMORY_REGION(memory, bytes)
#else
#define FORBID(memory, bytes) ((void)0)
#endif

enum {
    HUGE_PAGE = FC_HUGE_PAGE,
    LARGE = 2 * HUGE_PAGE,
    /* A tail shorter than this is faulted in sooner as small pages than as one huge page. */
    SHORT_TAIL = HUGE_PAGE / 8,
    /* glibc's limit for reuse, less its own header and rounding. */
    REUSED = (32 << 20) - (128 << 10)
};

/* The word before the block remembers what malloc returned. */
static char *allocate_aligned(size_t bytes, size_t alignment) {
    if (alignment < sizeof(void *)) alignment = sizeof(void *);
    char *start = malloc(bytes + alignment);
    if (!start) return NULL;
    size_t padding = alignment - ((uintptr_t)start & (alignment - 1));
    char *memory = start + padding;
    ((void **)(void *)memory)[-1] = start;
    FORBID(start, padding - sizeof(void *));
    FORBID(memory + bytes, alignment - padding);
    return memory;
}

/* Only a hint, for the whole huge pages within the block. */
static void ask_for_huge_pages(char *memory, size_t bytes) {
    size_t head = -(uintptr_t)memory & (HUGE_PAGE - 1);
    fc_system_ask_for_huge_pages(memory + head, (bytes - head) / HUGE_PAGE * HUGE_PAGE);
}

static void *allocate_large(size_t bytes, size_t alignment) {
    size_t tail = bytes % HUGE_PAGE;
    size_t span = tail < SHORT_TAIL ? bytes : bytes - tail + HUGE_PAGE;
    bool padding_prevents_reuse = bytes <= REUSED && span + HUGE_PAGE > REUSED;
    if (padding_prevents_reuse)
        span = bytes;
    else
        alignment = HUGE_PAGE;

    char *memory = allocate_aligned(span, alignment);
    if (!memory) return NULL;
    ask_for_huge_pages(memory, span);
    FORBID(memory + bytes, span - bytes);
    return memory;
}

static size_t machine_memory(void) {
    static atomic_size_t known;
    size_t bytes = atomic_load_explicit(&known, memory_order_relaxed);
    if (!bytes) {
        bytes = fc_system_memory();
        atomic_store_explicit(&known, bytes, memory_order_relaxed);
    }
    return bytes;
}

void *fc_platform_allocate(void *data, size_t bytes, size_t alignment) {
    (void)data;
    if (bytes < LARGE) return allocate_aligned(bytes, alignment);
    /* A kernel that overcommits would grant more, and kill the process as it filled the block. */
    return bytes <= machine_memory() ? allocate_large(bytes, alignment) : NULL;
}

void fc_platform_release(void *data, void *memory, size_t bytes) {
    (void)data, (void)bytes;
    if (memory) free(((void **)memory)[-1]);
}
