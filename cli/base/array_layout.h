/* How an array's elements lie in a file. A .npy header says all of that, so it serves every format.
 */
#ifndef CLI_BASE_ARRAY_LAYOUT_H
#define CLI_BASE_ARRAY_LAYOUT_H

#include "fusecast/io.h"
#include "fusecast/store.h"

static inline fc_npy_header layout_of(fc_dtype dtype, fc_shape shape) {
    fc_npy_header layout = {.dtype = dtype, .rank = shape.rank};
    for (int axis = 0; axis < shape.rank; axis++) layout.lengths[axis] = shape.lengths[axis];
    return layout;
}

static inline fc_shape layout_shape(const fc_npy_header *layout) {
    return (fc_shape){layout->rank, layout->lengths};
}

static inline size_t layout_bytes(const fc_npy_header *layout) {
    return (size_t)fc_shape_size(layout_shape(layout)) * fc_dtype_size(layout->dtype);
}

/* Fortran order is C order with the axes reversed. */
static inline fc_npy_header in_c_order(const fc_npy_header *layout) {
    fc_npy_header stored = *layout;
    stored.fortran_order = false;
    for (int axis = 0; layout->fortran_order && axis < layout->rank; axis++)
        stored.lengths[axis] = layout->lengths[layout->rank - 1 - axis];
    return stored;
}

/* A store with no functions yet. It borrows the lengths of `stored`, which is in C order. */
static inline fc_store store_like(const fc_npy_header *stored) {
    return (fc_store){.size = sizeof(fc_store),
                      .dtype = stored->dtype,
                      .flags = stored->byte_swapped ? FC_BYTE_SWAPPED : 0,
                      .shape = layout_shape(stored)};
}

#endif
