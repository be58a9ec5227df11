/* Weighted averages, ranges, norms and quantiles. */
#include <math.h>

#include "broadcast/masks.h"
#include "expr/lookup.h"
#include "expr/reductions.h"
#include "expr/sweep.h"
#include "routines/routine.h"

/* Weights for the reduced axes alone, in the order that those are given, at the rank of `x`. */
static const fc_expr *placed_weights(fc_routine_call *call, const fc_expr *weights,
                                     const fc_expr *x, const fc_reduce_options *options) {
    if (!options->axes)
        return fc_routine_fail(call, FC_ERROR_TYPE, "weights of another shape need an axis");
    bool fits = weights->shape.rank == options->axis_count;
    int order[FC_CONFIG_RANK];
    for (int axis = 0; axis < x->shape.rank; axis++) order[axis] = -1;
    for (int i = 0; fits && i < options->axis_count; i++) {
        fits = weights->shape.lengths[i] == x->shape.lengths[options->axes[i]];
        order[options->axes[i]] = i;
    }
    if (!fits)
        return fc_routine_fail(call, FC_ERROR_SHAPE, "weights of %s do not fit those axes of %s",
                               FC_SHAPE_TEXT(weights->shape), FC_SHAPE_TEXT(x->shape));
    for (int axis = 0, next = options->axis_count; axis < x->shape.rank; axis++)
        if (order[axis] < 0) order[axis] = next++;
    return fc_transpose(fc_with_rank(weights, x->shape.rank, 0), order);
}

const fc_expr *fc_build_average(fc_routine_call *call) {
    const fc_expr *x = fc_read_array(call, "a");
    int axes[FC_CONFIG_RANK];
    fc_reduce_options options = fc_read_reduce_options(call, x->shape.rank, axes);
    if (!fc_given(call, "weights")) return fc_reduce(FC_MEAN, x, &options);
    const fc_expr *weights = fc_rereadable(fc_read_array(call, "weights"));
    if (call->failure) return NULL;
    if (!fc_same_shape(weights->shape, x->shape))
        weights = placed_weights(call, weights, x, &options);
    if (fc_failed(weights)) return weights;

    fc_dtype dtype = fc_promote(x->dtype, weights->dtype);
    if (x->dtype < FC_FLOAT16) dtype = fc_promote(dtype, FC_FLOAT64);
    weights = fc_cast(weights, dtype);
    const fc_expr *total = fc_reduce(FC_SUM, weights, &options);
    total = fc_provided(total, fc_cast(total, FC_BOOL), FC_NEEDS_WEIGHT);
    return fc_divide(fc_reduce(FC_SUM, fc_multiply(fc_cast(x, dtype), weights), &options), total);
}

const fc_expr *fc_build_ptp(fc_routine_call *call) {
    const fc_expr *x = fc_rereadable(fc_read_array(call, "a"));
    int axes[FC_CONFIG_RANK];
    fc_reduce_options options = fc_read_reduce_options(call, x->shape.rank, axes);
    return fc_subtract(fc_reduce(FC_MAX, x, &options), fc_reduce(FC_MIN, x, &options));
}

const fc_expr *fc_build_norm(fc_routine_call *call) {
    const fc_expr *x = fc_inexact(fc_read_array(call, "x"));
    int axes[FC_CONFIG_RANK];
    fc_reduce_options options = fc_read_reduce_options(call, x->shape.rank, axes);
    int count = options.axes ? options.axis_count : x->shape.rank;
    const fc_argument *given = fc_given(call, "ord");
    bool frobenius = given && given->text && count == 2;
    if (frobenius) fc_read_choice(call, "ord", (const char *const[]){"fro", NULL});
    double order = frobenius ? 2 : fc_read_real(call, "ord", 2);
    if (given && !frobenius && count == 2)
        fc_routine_fail(call, FC_ERROR_TYPE, "of the norms of matrices there is only 'fro'");
    if ((given || options.axes) && count != 1 && count != 2)
        fc_routine_fail(call, FC_ERROR_VALUE, "a norm is along one axis or two, not %d", count);
    if (call->failure) return NULL;

    if (order == 2) return fc_sqrt(fc_reduce(FC_SUM, fc_squared_magnitude(x), &options));
    const fc_expr *size = fc_abs(x);
    if (order == -INFINITY || (order == INFINITY && x->elements))
        return fc_reduce(order > 0 ? FC_MAX : FC_MIN, size, &options);
    if (order == 0) size = fc_cast(fc_cast(x, FC_BOOL), size->dtype);
    if (order == 0 || order == 1 || order == INFINITY) return fc_reduce(FC_SUM, size, &options);
    const fc_expr *total = fc_reduce(FC_SUM, fc_power(size, fc_num(call->graph, order)), &options);
    return fc_power(total, fc_num(call->graph, 1 / order));
}

/* ---- Quantiles ---- */

/* The result has the axes of `fractions`, and then those of `x` that are not reduced. */
static const fc_expr *quantiles_of(const fc_expr *x, const fc_expr *fractions,
                                   const fc_reduce_options *options, fc_sweep_node how) {
    int rank = x->shape.rank, kept = 0, order[FC_CONFIG_RANK];
    uint32_t reduced = options->axes ? 0 : fc_all_axes(rank);
    for (int i = 0; options->axes && i < options->axis_count; i++)
        reduced |= 1U << options->axes[i];
    ptrdiff_t lengths[2 * FC_CONFIG_RANK], lines = 1;
    fc_shape shape = {fractions->shape.rank, lengths};
    for (int axis = 0; axis < shape.rank; axis++) lengths[axis] = fractions->shape.lengths[axis];
    for (int axis = 0, last = rank - __builtin_popcount(reduced); axis < rank; axis++) {
        bool goes = reduced >> axis & 1;
        order[goes ? last++ : kept++] = axis;
        if (!goes) lines *= x->shape.lengths[axis];
        if (!goes || options->keepdims) lengths[shape.rank++] = goes ? 1 : x->shape.lengths[axis];
    }
    if (!x->elements) return fc_broadcast_to(fc_num(x->graph, NAN), shape);
    /* The kernel reorders this copy, which nothing else reads. */
    bool is_in_order = reduced == (fc_all_axes(rank) & ~fc_all_axes(kept));
    const fc_expr *moved = is_in_order ? x : fc_transpose(x, order);
    fc_dtype dtype = x->dtype == FC_FLOAT16 || x->dtype == FC_FLOAT32 ? FC_FLOAT32 : FC_FLOAT64;
    const fc_expr *operands[] = {fc_join(&moved, 1, 0, dtype),
                                 fc_held(fc_cast(fractions, FC_FLOAT64)),
                                 fc_positions(x->graph, FC_SHAPE(lines), 0, NULL)};
    return fc_sweep(how, operands, 3, FC_FLOAT64, shape);
}

const fc_expr *fc_build_quantile(fc_routine_call *call) {
    int variant = call->row->variant;
    const fc_expr *x = fc_read_array(call, "a");
    const fc_expr *q = fc_read_optional(call, "q", fc_num(call->graph, 0.5));
    int axes[FC_CONFIG_RANK];
    fc_reduce_options options = fc_read_reduce_options(call, x->shape.rank, axes);
    fc_read_choice(call, "method", (const char *const[]){"linear", NULL});
    if (fc_is_complex(x->dtype) || fc_is_complex(q->dtype))
        fc_routine_fail(call, FC_ERROR_TYPE, "complex numbers have no order");
    if (call->failure) return NULL;

    fc_dtype dtype = x->dtype < FC_FLOAT16 ? FC_FLOAT64 : x->dtype;
    if (!q->number) dtype = fc_promote(dtype, q->dtype < FC_FLOAT16 ? FC_FLOAT64 : q->dtype);
    if (variant & FC_IN_PERCENT) q = fc_divide(q, fc_int(call->graph, 100));
    fc_sweep_node how = {.op = FC_SWEEP_QUANTILES,
                         .name = call->row->name,
                         .skips_nan = variant & FC_SKIPS_NAN,
                         .is_median = variant & FC_IS_MEDIAN};
    const fc_expr *result = quantiles_of(x, q, &options, how);
    return result->dtype == dtype && !result->number ? result : fc_cast(result, dtype);
}
