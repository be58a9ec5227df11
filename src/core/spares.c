#include "core/spares.h"

/* A block starts with this header, padded to the widest alignment that anyone may ask for. */
typedef struct fc_spare {
    struct fc_spare *next;
    size_t bytes;
} fc_spare;

enum { HEADER_BYTES = 64 };

static void give_back(fc_spares *spares, fc_spare **link) {
    fc_spare *block = *link;
    *link = block->next;
    spares->source.release(spares->source.data, block, HEADER_BYTES + block->bytes);
}

static void *allocate(void *data, size_t bytes, size_t alignment) {
    (void)alignment;
    fc_spares *spares = data;
    fc_spare **link = &spares->idle;
    while (*link && (*link)->bytes < bytes && (*link)->next) link = &(*link)->next;
    fc_spare *block = *link;
    if (block && block->bytes >= bytes) {
        *link = block->next;
        return (char *)block + HEADER_BYTES;
    }
    /* A block that has been outgrown goes, or a length that creeps up would leave one each time. */
    if (block && block->bytes > bytes / 2) give_back(spares, link);
    if (bytes > SIZE_MAX - HEADER_BYTES) return NULL;
    block = spares->source.allocate(spares->source.data, HEADER_BYTES + bytes, HEADER_BYTES);
    if (!block) return NULL;
    block->bytes = bytes;
    return (char *)block + HEADER_BYTES;
}

static void release(void *data, void *memory, size_t bytes) {
    (void)bytes;
    fc_spare *block = (fc_spare *)((char *)memory - HEADER_BYTES);
    fc_spare **link = &((fc_spares *)data)->idle;
    while (*link && (*link)->bytes < block->bytes) link = &(*link)->next;
    block->next = *link;
    *link = block;
}

fc_allocator fc_spares_allocator(fc_spares *spares) {
    return (fc_allocator){allocate, release, spares};
}

void fc_spares_free(fc_spares *spares) {
    while (spares->idle) give_back(spares, &spares->idle);
}
