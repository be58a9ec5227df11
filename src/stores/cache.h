/* Reading each chunk once, though several pieces need it: a stencil's border, a row that is
 * stretched, or an operand whose chunks lie across the others'.
 *
 * The store is read in *blocks* of whole chunks. The cuts say which piece is the last to need a
 * block, and until then it is kept: in memory while there is room, or else in a temporary file. */
#ifndef FC_STORES_CACHE_H
#define FC_STORES_CACHE_H

#include "platform/platform.h"
#include "stores/passes.h"

enum { FC_CACHE_BUCKETS = 1024 };

typedef struct fc_chunk_cache {
    const fc_store_pass *pass;
    const fc_context *context;
    const fc_budget *budget;
    struct fc_block **buckets; /* NULL until a block is kept */
    size_t kept_bytes;         /* in memory */
    fc_part passing;           /* the block that was read last, unless it is kept in memory */
    fc_buffer staging;         /* on the way to and from the file */
    fc_file file;
    uint64_t file_bytes;
    struct fc_block *vacant; /* blocks that are over, for their room in the file */
} fc_chunk_cache;

/* Fills a part whose store and region are set. Pieces must come in the order of their numbers. */
fc_status fc_cache_read(fc_chunk_cache *cache, const fc_store_access *read, ptrdiff_t piece,
                        fc_part *part, fc_error *error);
/* Forgets the blocks that no piece after this one needs. */
void fc_cache_forget(fc_chunk_cache *cache, ptrdiff_t piece);
void fc_cache_free(fc_chunk_cache *cache);

#endif
