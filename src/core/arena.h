/* Memory that is handed out in order and freed all at once. It may start in a stack buffer. */
#ifndef FC_CORE_ARENA_H
#define FC_CORE_ARENA_H

#include "fusecast/context.h"

#define FC_ARENA_ALIGNMENT _Alignof(max_align_t)

typedef struct fc_arena_chunk fc_arena_chunk;

typedef struct fc_arena {
    char *next;
    size_t left;
    fc_arena_chunk *chunks;
    const fc_allocator *allocator;
} fc_arena;

inline size_t fc_round_up(size_t size, size_t power_of_two) {
    return (size + power_of_two - 1) & ~(power_of_two - 1);
}

/* `buffer` may be NULL, with a size of 0. */
static inline fc_arena fc_arena_over(void *buffer, size_t size, const fc_allocator *allocator) {
    size_t padding = -(uintptr_t)buffer & (FC_ARENA_ALIGNMENT - 1);
    if (size <= padding) return (fc_arena){.allocator = allocator};
    size_t usable = (size - padding) & ~(FC_ARENA_ALIGNMENT - 1);
    return (fc_arena){.next = (char *)buffer + padding, .left = usable, .allocator = allocator};
}

void *fc_arena_grow(fc_arena *arena, size_t bytes);
/* Gives back what was taken since `mark` was copied from the arena. */
void fc_arena_rewind(fc_arena *arena, fc_arena mark);
void fc_arena_free(fc_arena *arena);

/* Uninitialised memory; NULL only when out of memory, even for 0 bytes. */
inline void *fc_arena_take(fc_arena *arena, size_t bytes) {
    if (bytes >= arena->left) return fc_arena_grow(arena, bytes);
    void *memory = arena->next;
    bytes = fc_round_up(bytes, FC_ARENA_ALIGNMENT);
    arena->next += bytes;
    arena->left -= bytes;
    return memory;
}

#define FC_ARENA_NEW(arena, type, count) ((type *)fc_arena_take(arena, sizeof(type) * (count)))

#endif
