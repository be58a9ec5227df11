/* Running sums and the like, and the methods `accumulate` and `reduce` of a function. */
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

static const fc_expr *scanned(fc_routine_call *call, fc_op function, const fc_expr *x, int axis) {
    fc_dtype dtype = running_dtype(call, function, x);
    if (call->failure) return call->failure;
    x = fc_cast(x, dtype);
    if (dtype == FC_FLOAT16) x = fc_cast(x, FC_FLOAT32);
    fc_sweep_node how = {.op = FC_SWEEP_SCAN,
                         .name = *call->row->name == '.' ? "accumulate" : call->row->name,
                         .function = function,
                         .axis = axis};
    const fc_expr *result = fc_sweep(how, &x, 1, x->dtype, x->shape);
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
    return scanned(call, multiplies ? FC_MULTIPLY : FC_ADD, x, axis);
}

const fc_expr *fc_build_accumulate(fc_routine_call *call) {
    const fc_expr *x = fc_read_array(call, "array");
    int axis = fc_read_axis(call, "axis", x->shape.rank, 0);
    return call->failure ? NULL : scanned(call, call->function, x, axis);
}

/* For a function that no reduction has: the last element of its scan. */
static const fc_expr *last_of_scan(fc_routine_call *call, const fc_expr *x,
                                   const fc_reduce_options *options) {
    if (!options->axes) x = fc_flattened(x);
    int axis = options->axes ? options->axes[0] : 0;
    if ((options->axes ? options->axis_count != 1 : options->keepdims) ||
        fc_given(call, "initial") || fc_given(call, "where") || !x->elements)
        return fc_routine_fail(call, FC_ERROR_TYPE,
                               "this takes one axis that is not empty, and no initial or where");
    return fc_slice_along(scanned(call, call->function, x, axis), axis,
                          options->keepdims ? FC_SLICE(-1, FC_OMITTED, 1) : FC_AT(-1));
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
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (known[i].function == call->function)
            return fc_reduction_of_call(call, known[i].reduction, x, &options,
                                        call->function == FC_FMIN || call->function == FC_FMAX);
    return last_of_scan(call, x, &options);
}
