#include "core/arena.h"

enum { FIRST_CHUNK_BYTES = 4096, LARGEST_CHUNK_BYTES = 1 << 20 };

struct fc_arena_chunk {
    fc_arena_chunk *previous;
    size_t bytes;
    max_align_t memory[];
};

/* The one copy of each, for where the compiler does not inline them. */
extern size_t fc_round_up(size_t size, size_t power_of_two);
extern void *fc_arena_take(fc_arena *arena, size_t bytes);

void *fc_arena_grow(fc_arena *arena, size_t bytes) {
    if (bytes > SIZE_MAX / 2) return NULL;
    size_t needed = sizeof(fc_arena_chunk) + fc_round_up(bytes + 1, FC_ARENA_ALIGNMENT);
    size_t usual = arena->chunks ? 2 * arena->chunks->bytes : FIRST_CHUNK_BYTES;
    if (usual > LARGEST_CHUNK_BYTES) usual = LARGEST_CHUNK_BYTES;
    size_t size = needed > usual ? needed : usual;

    const fc_allocator *allocator = arena->allocator;
    fc_arena_chunk *chunk = allocator->allocate(allocator->data, size, FC_ARENA_ALIGNMENT);
    if (!chunk) return NULL;
    chunk->previous = arena->chunks;
    chunk->bytes = size;
    arena->chunks = chunk;
    arena->next = (char *)chunk + needed;
    arena->left = size - needed;
    return chunk->memory;
}

void fc_arena_rewind(fc_arena *arena, fc_arena mark) {
    /* The arena itself may live in one of its chunks. */
    fc_arena_chunk *chunk = arena->chunks;
    *arena = mark;
    while (chunk != mark.chunks) {
        fc_arena_chunk *previous = chunk->previous;
        mark.allocator->release(mark.allocator->data, chunk, chunk->bytes);
        chunk = previous;
    }
}

void fc_arena_free(fc_arena *arena) {
    fc_arena_rewind(arena, (fc_arena){.allocator = arena->allocator});
}
