/* Views as arithmetic on a shape and its strides, in any unit: bytes for memory, elements for an
 * array type without it. Each function describes the view in `to`, which must not back its other
 * arguments, and which is unspecified after a failure. */
#ifndef FC_CORE_LAYOUT_H
#define FC_CORE_LAYOUT_H

#include "core/config.h"
#include "fusecast/array.h"

typedef struct fc_layout {
    int rank;
    ptrdiff_t offset; /* from the source's first element to the view's; 0 if the view is empty */
    ptrdiff_t lengths[FC_CONFIG_RANK], strides[FC_CONFIG_RANK];
} fc_layout;

static inline fc_shape fc_layout_shape(const fc_layout *layout) {
    return (fc_shape){layout->rank, layout->lengths};
}

/* The strides of C order, for a shape that has passed fc_check_shape with this `item_size`. */
static inline void fc_dense_strides(fc_shape shape, size_t item_size, ptrdiff_t *strides) {
    ptrdiff_t stride = (ptrdiff_t)item_size;
    for (int axis = shape.rank - 1; axis >= 0; axis--) {
        strides[axis] = stride;
        if (shape.lengths[axis]) stride *= shape.lengths[axis];
    }
}

/* Checks a view that a caller passed: its dtype, flags and shape, and that its strides, which may
 * be NULL, span a size that does not overflow. Its data may be NULL, and so may `elements`. */
fc_status fc_check_view(const fc_view *view, ptrdiff_t *elements, fc_error *error);

/* Turns a possibly negative `axis` into one below `rank`, or reports FC_ERROR_AXIS. */
fc_status fc_resolve_axis(int axis, int rank, int *resolved, fc_error *error);

/* The positions that one index takes from an axis. `step` is 1 unless `length` is 2 or more, and
 * `start` is 0 if `length` is. */
typedef struct fc_selection {
    ptrdiff_t start, step, length;
} fc_selection;

/* For FC_INDEX_SLICE and FC_INDEX_AT on an axis of `length`. `axis` is for the message. */
fc_status fc_select(fc_index index, ptrdiff_t length, int axis, fc_selection *selection,
                    fc_error *error);

/* NumPy's basic indexing. */
fc_status fc_layout_slice(fc_shape shape, const ptrdiff_t *strides, const fc_index *indices,
                          size_t count, fc_layout *to, fc_error *error);

/* `axes` has one entry per axis, each of which may be negative; NULL reverses them. */
fc_status fc_layout_transpose(fc_shape shape, const ptrdiff_t *strides, const int *axes,
                              fc_layout *to, fc_error *error);

/* One length may be -1. It fails with FC_ERROR_SHAPE where the strides would need a copy. */
fc_status fc_layout_reshape(fc_shape shape, const ptrdiff_t *strides, size_t item_size,
                            fc_shape target, fc_layout *to, fc_error *error);

/* Of `rules`, only FC_ALIGN_LEADING counts. */
fc_status fc_layout_broadcast_to(fc_shape shape, const ptrdiff_t *strides, size_t item_size,
                                 fc_shape target, unsigned rules, fc_layout *to, fc_error *error);

#endif
