/* Routines that are views, and the measures of an operand as numbers. */
#include "routines/routine.h"

const fc_expr *fc_build_swapaxes(fc_routine_call *call) {
    const fc_expr *x = fc_read_array(call, "a");
    int rank = x->shape.rank, order[FC_CONFIG_RANK];
    int a = fc_read_axis(call, "axis1", rank, 0), b = fc_read_axis(call, "axis2", rank, 0);
    for (int axis = 0; axis < rank; axis++) order[axis] = axis == a ? b : axis == b ? a : axis;
    return fc_transpose(x, order);
}

const fc_expr *fc_build_moveaxis(fc_routine_call *call) {
    const fc_expr *x = fc_read_array(call, "a");
    int rank = x->shape.rank, from[FC_CONFIG_RANK], to[FC_CONFIG_RANK], order[FC_CONFIG_RANK];
    int count = fc_read_axes(call, "source", rank, from);
    if (fc_read_axes(call, "destination", rank, to) != count)
        fc_routine_fail(call, FC_ERROR_VALUE, "each source needs one destination");
    if (call->failure) return NULL;
    uint32_t moved = 0;
    for (int axis = 0; axis < rank; axis++) order[axis] = -1;
    for (int i = 0; i < count; i++) {
        order[to[i]] = from[i];
        moved |= 1U << from[i];
    }
    for (int axis = 0; axis < rank; axis++) {
        if (order[axis] >= 0) continue;
        order[axis] = __builtin_ctz(~moved);
        moved |= 1U << order[axis];
    }
    return fc_transpose(x, order);
}

const fc_expr *fc_build_expand_dims(fc_routine_call *call) {
    const fc_expr *x = fc_read_array(call, "a");
    ptrdiff_t given[FC_CONFIG_RANK];
    int rank = x->shape.rank + fc_read_integers(call, "axis", given), axes[FC_CONFIG_RANK];
    if (rank > FC_CONFIG_RANK) return fc_with_rank(x, rank, 0);
    fc_index indices[FC_CONFIG_RANK];
    for (int axis = 0; axis < rank; axis++) indices[axis] = FC_WHOLE_AXIS;
    for (int i = fc_read_axes(call, "axis", rank, axes); i-- > 0;) indices[axes[i]] = FC_NEW_AXIS;
    return fc_slice(x, indices, (size_t)rank);
}

const fc_expr *fc_build_squeeze(fc_routine_call *call) {
    const fc_expr *x = fc_read_array(call, "a");
    int axes[FC_CONFIG_RANK], count = fc_read_axes(call, "axis", x->shape.rank, axes);
    if (call->failure) return NULL;
    fc_index indices[FC_CONFIG_RANK];
    for (int axis = 0; axis < x->shape.rank; axis++)
        indices[axis] =
            x->shape.lengths[axis] == 1 && !fc_given(call, "axis") ? FC_AT(0) : FC_WHOLE_AXIS;
    for (int i = 0; i < count; i++) {
        if (x->shape.lengths[axes[i]] != 1)
            return fc_routine_fail(call, FC_ERROR_VALUE, "axis %d of %s does not have length 1",
                                   axes[i], FC_SHAPE_TEXT(x->shape));
        indices[axes[i]] = FC_AT(0);
    }
    return fc_slice(x, indices, (size_t)x->shape.rank);
}

const fc_expr *fc_build_ravel(fc_routine_call *call) {
    const fc_expr *x = fc_read_array(call, "a");
    bool fortran = fc_read_choice(call, "order", (const char *const[]){"C", "F", NULL});
    return fc_flattened(fortran ? fc_transpose(x, NULL) : x);
}

const fc_expr *fc_build_broadcast_to(fc_routine_call *call) {
    ptrdiff_t lengths[FC_CONFIG_RANK];
    fc_shape shape = {fc_read_integers(call, "shape", lengths), lengths};
    return fc_broadcast_to(fc_read_array(call, "array"), shape);
}

const fc_expr *fc_build_outer(fc_routine_call *call) {
    const fc_expr *x = fc_read_array(call, "a"), *y = fc_read_array(call, "b");
    int rank = x->shape.rank + y->shape.rank;
    const fc_expr *operands[] = {fc_with_rank(x, rank, 0), fc_with_rank(y, rank, x->shape.rank)};
    return fc_apply(call->function, operands, 2);
}

/* A length that was counted is not a constant: it is counted again whenever it is computed. */
static const fc_expr *length_along(const fc_expr *x, int axis) {
    if (!(x->facts & FC_TREE_SIZED_BY_VALUES))
        return fc_int(x->graph, axis < 0 ? x->elements : x->shape.lengths[axis]);
    const fc_expr *ones = fc_cast(x, FC_BOOL);
    ones = fc_logical_or(ones, fc_truth(x->graph, true));
    if (axis < 0 || x->shape.rank == 1) return fc_reduce(FC_SUM, ones, NULL);
    const fc_expr *length = fc_int(x->graph, x->shape.lengths[axis]);
    return fc_where(fc_reduce(FC_ALL, ones, NULL), length, length);
}

const fc_expr *fc_build_measure(fc_routine_call *call) {
    const fc_expr *x = fc_read_value(call, "a");
    int rank = x->shape.rank, what = call->row->variant;
    int axis = fc_given(call, "axis") ? fc_read_axis(call, "axis", rank, 0) : -1;
    if (what == FC_MEASURE_LENGTH && !rank)
        fc_routine_fail(call, FC_ERROR_TYPE, "a scalar has no length");
    if (call->failure) return NULL;
    if (what == FC_MEASURE_RANK) return fc_int(call->graph, rank);
    if (what != FC_MEASURE_SHAPE) return length_along(x, what == FC_MEASURE_LENGTH ? 0 : axis);
    fc_argument lengths[FC_CONFIG_RANK];
    for (axis = 0; axis < rank; axis++) lengths[axis] = FC_VALUE(length_along(x, axis));
    return fc_cast(fc_argument_value(call, &(fc_argument){.items = lengths, .count = (size_t)rank}),
                   FC_INT64);
}
