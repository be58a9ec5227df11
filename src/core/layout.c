#include "core/layout.h"

#include "core/dtype.h"
#include "core/shape.h"

static bool span_overflows(const fc_view *view) {
    ptrdiff_t span = (ptrdiff_t)fc_item_size(view->dtype);
    for (int axis = 0; axis < view->shape.rank; axis++) {
        ptrdiff_t reach, last = view->shape.lengths[axis] - 1;
        if (last <= 0) continue;
        if (__builtin_mul_overflow(view->strides[axis] < 0 ? -last : last, view->strides[axis],
                                   &reach) ||
            __builtin_add_overflow(span, reach, &span))
            return true;
    }
    return false;
}

fc_status fc_check_view(const fc_view *view, ptrdiff_t *elements, fc_error *error) {
    if (!view) return fc_fail(error, FC_ERROR_VALUE, "the view is NULL");
    fc_status status = fc_check_dtype(view->dtype, error);
    if (!status) status = fc_check_shape(view->shape, fc_item_size(view->dtype), elements, error);
    if (status) return status;
    if (view->flags & ~(unsigned)(FC_READ_ONLY | FC_BYTE_SWAPPED))
        return fc_fail(error, FC_ERROR_VALUE, "the view has unknown flags: %u", view->flags);
    if (view->strides && span_overflows(view))
        return fc_fail(error, FC_ERROR_LIMIT, "the view's strides overflow the address space");
    return FC_OK;
}

fc_status fc_resolve_axis(int axis, int rank, int *resolved, fc_error *error) {
    if (axis < -rank || axis >= rank)
        return fc_fail(error, FC_ERROR_AXIS, "axis %d is out of bounds for rank %d", axis, rank);
    *resolved = axis < 0 ? axis + rank : axis;
    return FC_OK;
}

static void add_axis(fc_layout *layout, ptrdiff_t length, ptrdiff_t stride) {
    layout->lengths[layout->rank] = length;
    layout->strides[layout->rank++] = stride;
}

/* ---- Slicing ---- */

static ptrdiff_t clamp_bound(ptrdiff_t bound, ptrdiff_t length, ptrdiff_t low, ptrdiff_t high) {
    if (bound < 0) bound += length;
    if (bound < low) return low;
    return bound > high ? high : bound;
}

static fc_selection select_slice(fc_index slice, ptrdiff_t length) {
    ptrdiff_t step = slice.step == FC_OMITTED ? 1 : slice.step;
    ptrdiff_t low = step > 0 ? 0 : -1, high = low + length;
    ptrdiff_t start = step > 0 ? low : high, stop = step > 0 ? high : low;
    if (slice.start != FC_OMITTED) start = clamp_bound(slice.start, length, low, high);
    if (slice.stop != FC_OMITTED) stop = clamp_bound(slice.stop, length, low, high);
    ptrdiff_t distance = step > 0 ? stop - start : start - stop;
    if (distance <= 0) return (fc_selection){0, 1, 0};
    ptrdiff_t count = (distance - 1) / (step > 0 ? step : -step) + 1;
    return (fc_selection){start, count > 1 ? step : 1, count};
}

fc_status fc_select(fc_index index, ptrdiff_t length, int axis, fc_selection *selection,
                    fc_error *error) {
    if (index.kind == FC_INDEX_SLICE) {
        if (index.step == 0) return fc_fail(error, FC_ERROR_VALUE, "a slice's step cannot be 0");
        *selection = select_slice(index, length);
        return FC_OK;
    }
    if (index.start < -length || index.start >= length)
        return fc_fail(error, FC_ERROR_INDEX,
                       "index %td is out of bounds for axis %d, of length %td", index.start, axis,
                       length);
    *selection = (fc_selection){index.start < 0 ? index.start + length : index.start, 1, 1};
    return FC_OK;
}

/* Also finds how many axes no index names, for which an ellipsis stands. */
static fc_status check_indices(int rank, const fc_index *indices, size_t count, int *unnamed,
                               fc_error *error) {
    size_t kinds[FC_INDEX_ELLIPSIS + 1] = {0};
    for (size_t i = 0; i < count; i++) {
        if (!indices || (unsigned)indices[i].kind > FC_INDEX_ELLIPSIS)
            return fc_fail(error, FC_ERROR_VALUE, "index %zu is of no known kind", i);
        kinds[indices[i].kind]++;
    }
    size_t named = kinds[FC_INDEX_SLICE] + kinds[FC_INDEX_AT];
    if (kinds[FC_INDEX_ELLIPSIS] > 1)
        return fc_fail(error, FC_ERROR_INDEX, "an index can have only one ellipsis");
    if (named > (size_t)rank)
        return fc_fail(error, FC_ERROR_INDEX, "too many indices: %zu for rank %d", named, rank);
    size_t new_rank = (size_t)rank - kinds[FC_INDEX_AT] + kinds[FC_INDEX_NEW_AXIS];
    if (new_rank > FC_CONFIG_RANK)
        return fc_fail(error, FC_ERROR_LIMIT, "rank %zu is past the limit of %d", new_rank,
                       FC_CONFIG_RANK);
    *unnamed = rank - (int)named;
    return FC_OK;
}

fc_status fc_layout_slice(fc_shape shape, const ptrdiff_t *strides, const fc_index *indices,
                          size_t count, fc_layout *to, fc_error *error) {
    int axis = 0, unnamed = 0;
    fc_status status = check_indices(shape.rank, indices, count, &unnamed, error);
    if (status) return status;
    to->rank = 0;
    to->offset = 0;
    for (size_t i = 0; i < count; i++) {
        if (indices[i].kind == FC_INDEX_NEW_AXIS) {
            add_axis(to, 1, 0);
        } else if (indices[i].kind == FC_INDEX_ELLIPSIS) {
            for (int end = axis + unnamed; axis < end; axis++)
                add_axis(to, shape.lengths[axis], strides[axis]);
        } else {
            fc_selection taken = {0};
            status = fc_select(indices[i], shape.lengths[axis], axis, &taken, error);
            if (status) return status;
            to->offset += taken.start * strides[axis];
            if (indices[i].kind == FC_INDEX_SLICE)
                add_axis(to, taken.length, taken.step * strides[axis]);
            axis++;
        }
    }
    for (; axis < shape.rank; axis++) add_axis(to, shape.lengths[axis], strides[axis]);
    if (fc_shape_size(fc_layout_shape(to)) == 0) to->offset = 0;
    return FC_OK;
}

/* ---- Transposing and stretching ---- */

fc_status fc_layout_transpose(fc_shape shape, const ptrdiff_t *strides, const int *axes,
                              fc_layout *to, fc_error *error) {
    bool taken[FC_CONFIG_RANK] = {false};
    to->rank = 0;
    to->offset = 0;
    for (int i = 0; i < shape.rank; i++) {
        int axis = shape.rank - 1 - i;
        fc_status status = axes ? fc_resolve_axis(axes[i], shape.rank, &axis, error) : FC_OK;
        if (status) return status;
        if (taken[axis]) return fc_fail(error, FC_ERROR_AXIS, "transpose repeats axis %d", axis);
        taken[axis] = true;
        add_axis(to, shape.lengths[axis], strides[axis]);
    }
    return FC_OK;
}

fc_status fc_layout_broadcast_to(fc_shape shape, const ptrdiff_t *strides, size_t item_size,
                                 fc_shape target, unsigned rules, fc_layout *to, fc_error *error) {
    fc_status status = fc_check_shape(target, item_size, NULL, error);
    if (!status) status = fc_check_stretch("broadcast", shape, target, rules, error);
    if (status) return status;
    int first = fc_first_axis(shape, target.rank, rules);
    to->rank = 0;
    to->offset = 0;
    for (int axis = 0; axis < target.rank; axis++) {
        bool stretched = fc_padded_length(shape, target.rank, axis, rules) == 1;
        add_axis(to, target.lengths[axis], stretched ? 0 : strides[axis - first]);
    }
    return FC_OK;
}

/* ---- Reshaping ---- */

static fc_status refuse_reshape(fc_shape shape, fc_shape target, const char *reason,
                                fc_error *error) {
    return fc_fail(error, FC_ERROR_SHAPE, "cannot reshape %s to %s: %s", FC_SHAPE_TEXT(shape),
                   FC_SHAPE_TEXT(target), reason);
}

/* Copies the lengths of `target` to `to`, working out the one that is -1. */
static fc_status resolve_lengths(fc_shape shape, size_t item_size, fc_shape target, fc_layout *to,
                                 fc_error *error) {
    fc_status status = fc_check_rank(target, error);
    if (status) return status;
    int unknown = -1;
    to->rank = target.rank;
    for (int axis = 0; axis < target.rank; axis++) {
        to->lengths[axis] = target.lengths[axis];
        if (target.lengths[axis] >= 0) continue;
        if (unknown >= 0 || target.lengths[axis] < -1)
            return refuse_reshape(shape, target, "one length may be -1, and no other negative",
                                  error);
        unknown = axis;
        to->lengths[axis] = 1;
    }
    ptrdiff_t elements = fc_shape_size(shape), known = 0;
    status = fc_check_shape(fc_layout_shape(to), item_size, &known, error);
    if (status) return status;
    if (unknown >= 0 && known == 0 && elements == 0)
        return refuse_reshape(shape, target, "-1 could be any length", error);
    if (unknown >= 0 && known > 0 && elements % known == 0)
        to->lengths[unknown] = elements / known;
    else if (elements != known)
        return refuse_reshape(shape, target, "the numbers of elements differ", error);
    return FC_OK;
}

/* From the last axis on, each new axis is cut from a run of evenly spaced elements. A run that does
 * not divide by the length takes in the next old axis, which must continue it. */
static bool restride(fc_shape shape, const ptrdiff_t *strides, size_t item_size, fc_layout *to) {
    ptrdiff_t run = 1, stride = (ptrdiff_t)item_size;
    int old = shape.rank;
    for (int axis = to->rank - 1; axis >= 0; axis--) {
        while (run % to->lengths[axis] != 0) {
            if (shape.lengths[--old] == 1) continue;
            ptrdiff_t next;
            if (run == 1)
                stride = strides[old];
            else if (__builtin_mul_overflow(run, stride, &next) || next != strides[old])
                return false;
            run *= shape.lengths[old];
        }
        to->strides[axis] = stride;
        run /= to->lengths[axis];
        /* It overflows only once the run is used up, when only axes of length 1 take it. */
        if (__builtin_mul_overflow(stride, to->lengths[axis], &stride)) stride = 0;
    }
    return true;
}

fc_status fc_layout_reshape(fc_shape shape, const ptrdiff_t *strides, size_t item_size,
                            fc_shape target, fc_layout *to, fc_error *error) {
    fc_status status = resolve_lengths(shape, item_size, target, to, error);
    if (status) return status;
    to->offset = 0;
    if (fc_shape_size(shape) == 0)
        fc_dense_strides(fc_layout_shape(to), item_size, to->strides);
    else if (!restride(shape, strides, item_size, to))
        return refuse_reshape(shape, target, "its strides would need a copy", error);
    return FC_OK;
}
