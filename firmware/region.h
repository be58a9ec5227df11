/* An allocator that hands out a region in order, and takes back the newest block. */
#ifndef REGION_H
#define REGION_H

#include <stddef.h>
#include <stdint.h>

typedef struct region {
    char *next, *end;
} region;

static inline void *region_take(void *data, size_t bytes, size_t alignment) {
    region *r = data;
    size_t padding = -(uintptr_t)r->next & (alignment - 1), left = (size_t)(r->end - r->next);
    if (padding > left || bytes > left - padding) return NULL;
    r->next += padding + bytes;
    return r->next - bytes;
}

static inline void region_give_back(void *data, void *memory, size_t bytes) {
    region *r = data;
    if ((char *)memory + bytes == r->next) r->next = memory;
}

#endif
