/* Running sums and the like, and the methods `accumulate` and `reduce` of a function. */
#include <math.h>

#include "expr/sweep.h"
#include "routines/routine.h"

/* The dtype in which `function` takes and gives its operands, or a failure. */
static fc_dtype running_dtype(fc_routine_call *call, fc_op function, const fc_expr *x) {
    fc_dtype dtype = x->dtype;
    if ((function == FC_ADD || function == FC_MULTIPLY) && dtype < FC_FLOAT16)
        dtype = dtype == FC_BOOL || fc_has_sign(dtype) ? FC_INT64 : FC_UINT64;
    const fc_expr *element = fc_cast(fc_int(call->graph, 0), fc_read_dtype(call, dtype));
    const fc_expr *step = fc_checked(call, fc_binary(function, element, element));
    if (call->failure) return FC_FLOAT64;
    if (step->as.call.takes[0] != step->dtype || step->as.call.takes[1] != step->dtype)
        fc_routine_fail(call, FC_ERROR_TYPE, "the result of one step must fit the next");
    return step->dtype;
}

/* With `keeps_last`, the axis has length 1 in the result. */
static const fc_expr *scanned(fc_routine_call *call, fc_op function, const fc_expr *x, int axis,
                              bool keeps_last) {
    fc_dtype dtype = running_dtype(call, function, x);
    if (call->failure) return call->failure;
    x = fc_cast(x, dtype);
    if (dtype == FC_FLOAT16) x = fc_cast(x, FC_FLOAT32);
    fc_sweep_node how = {.op = FC_SWEEP_SCAN,
                         .name = call->row->name + (*call->row->name == '.'),
                         .function = function,
                         .axis = axis};
    ptrdiff_t lengths[FC_CONFIG_RANK];
    for (int i = 0; i < x->shape.rank; i++)
        lengths[i] = keeps_last && i == axis ? 1 : x->shape.lengths[i];
    const fc_expr *result = fc_sweep(how, &x, 1, x->dtype, (fc_shape){x->shape.rank, lengths});
    return dtype == FC_FLOAT16 ? fc_cast(result, dtype) : result;
}

const fc_expr *fc_build_cumulative(fc_routine_call *call) {
    const fc_expr *x = fc_read_array(call, "a");
    if (!call->failure && (!fc_given(call, "axis") || !x->shape.rank))
        x = fc_checked(call, fc_flattened(x));
    int axis = fc_read_axis(call, "axis", x->shape.rank, 0);
    if (call->failure) return NULL;
    bool multiplies = call->row->variant & FC_MULTIPLIES;
    if (call->row->variant & FC_SKIPS_NAN && x->dtype >= FC_FLOAT16)
        x = fc_where(fc_equal(x, x), x, fc_int(call->graph, multiplies));
    return scanned(call, multiplies ? FC_MULTIPLY : FC_ADD, x, axis, false);
}

const fc_expr *fc_build_accumulate(fc_routine_call *call) {
    const fc_expr *x = fc_read_array(call, "array");
    int axis = fc_read_axis(call, "axis", x->shape.rank, 0);
    return call->failure ? NULL : scanned(call, call->function, x, axis, false);
}

/* `x` after one slice of the scalar `first`. */
static const fc_expr *preceded(const fc_expr *x, const fc_expr *first, int axis) {
    ptrdiff_t lengths[FC_CONFIG_RANK];
    for (int i = 0; i < x->shape.rank; i++) lengths[i] = i == axis ? 1 : x->shape.lengths[i];
    const fc_expr *parts[] = {fc_broadcast_to(first, (fc_shape){x->shape.rank, lengths}), x};
    return fc_join(parts, 2, axis, x->dtype);
}

/* For a function that no reduction has: a scan along each axis that keeps only its last values. */
static const fc_expr *last_of_scans(fc_routine_call *call, const fc_expr *x,
                                    const fc_reduce_options *options) {
    fc_op op = call->function;
    bool commutes = op == FC_BITWISE_AND || op == FC_BITWISE_OR || op == FC_BITWISE_XOR ||
                    op == FC_LOGICAL_XOR || op == FC_LOGADDEXP || op == FC_LOGADDEXP2 ||
                    op == FC_HYPOT || op == FC_GCD;
    int count = options->axes ? options->axis_count : x->shape.rank;
    if (count > 1 && !commutes)
        return fc_routine_fail(call, FC_ERROR_VALUE, "the order matters, so it takes one axis");
    const fc_expr *initial = fc_read_optional(call, "initial", NULL);
    const fc_expr *mask = fc_read_optional(call, "where", NULL);
    if ((initial && initial->shape.rank) || (mask && mask->dtype != FC_BOOL))
        fc_routine_fail(call, FC_ERROR_TYPE, "`initial` must be a scalar, and `where` bool");
    if (mask && !commutes)
        fc_routine_fail(call, FC_ERROR_TYPE, "`where` needs a function with an identity");
    fc_dtype dtype = running_dtype(call, op, x);
    if (call->failure) return NULL;

    const fc_expr *identity = op == FC_LOGADDEXP || op == FC_LOGADDEXP2
                                  ? fc_num(call->graph, -INFINITY)
                                  : fc_int(call->graph, op == FC_BITWISE_AND ? -1 : 0);
    identity = fc_cast(fc_cast(identity, op == FC_BITWISE_AND ? FC_INT64 : dtype), dtype);
    x = fc_cast(x, dtype);
    if (mask) x = fc_where(fc_broadcast_to(mask, x->shape), x, identity);
    if (!initial && commutes) initial = identity;
    fc_index kept[FC_CONFIG_RANK];
    for (int axis = 0; axis < x->shape.rank; axis++) kept[axis] = FC_WHOLE_AXIS;
    for (int i = 0; i < count && !fc_failed(x); i++) {
        int axis = options->axes ? options->axes[i] : i;
        bool is_empty = !x->shape.lengths[axis];
        if (is_empty && !initial)
            return fc_routine_fail(call, FC_ERROR_VALUE, "an empty axis needs `initial`");
        if (is_empty || (initial && !commutes))
            x = preceded(x, fc_cast(commutes ? identity : initial, dtype), axis);
        x = fc_failed(x) ? x : scanned(call, op, x, axis, true);
        if (!options->keepdims) kept[axis] = FC_AT(0);
    }
    if (fc_failed(x)) return x;
    if (commutes) x = fc_binary(op, fc_cast(initial, dtype), x);
    return options->keepdims || fc_failed(x) ? x : fc_slice(x, kept, (size_t)x->shape.rank);
}

const fc_expr *fc_build_reduce(fc_routine_call *call) {
    static const struct {
        fc_op function;
        fc_reduction reduction;
    } known[] = {{FC_ADD, FC_SUM},        {FC_MULTIPLY, FC_PROD},  {FC_MINIMUM, FC_MIN},
                 {FC_MAXIMUM, FC_MAX},    {FC_FMIN, FC_MIN},       {FC_FMAX, FC_MAX},
                 {FC_LOGICAL_OR, FC_ANY}, {FC_LOGICAL_AND, FC_ALL}};
    const fc_expr *x = fc_read_array(call, "array");
    int axes[FC_CONFIG_RANK] = {0};
    fc_reduce_options options = fc_read_reduce_options(call, x->shape.rank, axes);
    if (call->failure) return NULL;
    if (!options.axes && !fc_is_given_as_none(call, "axis") && x->shape.rank) {
        options.axes = axes;
        options.axis_count = 1;
    }
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        if (known[i].function != call->function) continue;
        if (options.dtype && known[i].reduction != FC_SUM && known[i].reduction != FC_PROD) {
            x = fc_cast(x, options.dtype);
            options.dtype = FC_NO_DTYPE;
        }
        return fc_reduction_of_call(call, known[i].reduction, x, &options,
                                    call->function == FC_FMIN || call->function == FC_FMAX);
    }
    return last_of_scans(call, x, &options);
}
