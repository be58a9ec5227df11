/* Cuts a box of an array into pieces of a few megabytes that split none of its chunks. */
#ifndef CLI_CONTAINERS_BOXES_H
#define CLI_CONTAINERS_BOXES_H

#include "fusecast/array.h"

typedef struct index_box {
    int rank;
    ptrdiff_t start[FC_MAX_RANK], count[FC_MAX_RANK];
} index_box;

index_box whole_box(fc_shape shape);

static inline size_t box_size(const index_box *box) {
    return (size_t)fc_shape_size((fc_shape){box->rank, box->count});
}

typedef struct box_cutter {
    index_box whole, piece;
    ptrdiff_t step[FC_MAX_RANK];
    size_t most; /* elements in any piece */
    bool started;
} box_cutter;

/* With NULL for `chunk`, or with 0 for each length, the pieces follow each other in C order. */
box_cutter cut_box(const index_box *whole, const ptrdiff_t *chunk, size_t element_size);

/* Moves `piece` on. False after the last. */
bool next_piece(box_cutter *cutter);

/* Copies a box with the counts of `size`. A start of NULL is the first element. */
fc_status copy_box(const fc_view *to, const ptrdiff_t *to_start, const fc_view *from,
                   const ptrdiff_t *from_start, const index_box *size, fc_error *error);

#endif
