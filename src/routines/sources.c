/* Arrays that take no memory: ranges, which are arithmetic on positions, and stretched scalars. */
#include <math.h>

#include "expr/lookup.h"
#include "routines/routine.h"

static ptrdiff_t length_of_integers(fc_routine_call *call, ptrdiff_t start, ptrdiff_t stop,
                                    ptrdiff_t step) {
    if (!step) {
        fc_routine_fail(call, FC_ERROR_ZERO_DIVISION, "the step is 0");
        return 0;
    }
    ptrdiff_t span = step > 0 ? stop - start : start - stop, stride = step > 0 ? step : -step;
    return span > 0 ? (span - 1) / stride + 1 : 0;
}

static ptrdiff_t length_of_reals(fc_routine_call *call, double start, double stop, double step) {
    double length = ceil((stop - start) / step);
    if (step == 0) fc_routine_fail(call, FC_ERROR_ZERO_DIVISION, "the step is 0");
    if (!(fabs(length) < (double)(PTRDIFF_MAX / 16)))
        fc_routine_fail(call, FC_ERROR_VALUE, "the length is too large, or not a number");
    return call->failure || length < 0 ? 0 : (ptrdiff_t)length;
}

const fc_expr *fc_build_arange(fc_routine_call *call) {
    fc_graph *graph = call->graph;
    /* One argument alone is the stop. */
    const char *end = fc_given(call, "stop") ? "stop" : "start";
    bool has_start = fc_given(call, "stop") && fc_given(call, "start");
    if (!fc_given(call, end)) return fc_routine_fail(call, FC_ERROR_TYPE, "the stop is missing");
    const fc_expr *start = has_start ? fc_read_value(call, "start") : fc_int(graph, 0);
    const fc_expr *step = fc_read_optional(call, "step", fc_int(graph, 1));
    bool whole = start->dtype <= FC_UINT64 && step->dtype <= FC_UINT64 &&
                 fc_read_value(call, end)->dtype <= FC_UINT64;
    fc_dtype dtype = fc_read_dtype(call, whole ? FC_INT64 : FC_FLOAT64);
    if (dtype == FC_BOOL) fc_routine_fail(call, FC_ERROR_TYPE, "a range cannot be bool");
    ptrdiff_t length;
    if (whole) {
        ptrdiff_t first = has_start ? fc_read_integer(call, "start", 0) : 0;
        ptrdiff_t stride = fc_read_integer(call, "step", 1);
        length = length_of_integers(call, first, fc_read_integer(call, end, 0), stride);
        if (dtype == FC_INT64) return fc_positions(graph, FC_SHAPE(length), first, &stride);
    } else {
        length = length_of_reals(call, has_start ? fc_read_real(call, "start", 0) : 0,
                                 fc_read_real(call, end, 0), fc_read_real(call, "step", 1));
    }
    if (call->failure) return NULL;
    /* NumPy's step is the distance between the first two elements, once both have the dtype. */
    fc_dtype working = dtype == FC_FLOAT16 ? FC_FLOAT32 : dtype;
    const fc_expr *first = fc_cast(fc_cast(start, dtype), working);
    const fc_expr *second =
        length > 1 ? fc_cast(fc_cast(fc_add(start, step), dtype), working) : first;
    const fc_expr *steps = fc_cast(fc_positions(graph, FC_SHAPE(length), 0, NULL), working);
    return fc_cast(fc_add(first, fc_multiply(steps, fc_subtract(second, first))), dtype);
}

const fc_expr *fc_evenly_spaced(const fc_expr *start, const fc_expr *stop, ptrdiff_t count,
                                bool endpoint) {
    fc_graph *graph = start->graph;
    const fc_expr *kinds[] = {start, stop, fc_num(graph, 1)};
    fc_dtype dtype = fc_promoted_dtype(kinds, 3);
    start = fc_cast(start, dtype);
    stop = fc_cast(stop, dtype);
    const fc_expr *span = fc_subtract(stop, start);
    if (fc_failed(span)) return span;
    int rank = span->shape.rank + 1;
    if (rank > FC_CONFIG_RANK) return fc_with_rank(span, rank, 1);
    if (rank > 1) {
        start = fc_with_rank(fc_broadcast_to(start, span->shape), rank, 1);
        stop = fc_with_rank(fc_broadcast_to(stop, span->shape), rank, 1);
        span = fc_with_rank(span, rank, 1);
    }
    ptrdiff_t intervals = count - endpoint;
    const fc_expr *position = fc_positions_along(graph, rank, 0, 0, count);
    const fc_expr *step = intervals > 0 ? fc_divide(span, fc_int(graph, intervals)) : span;
    const fc_expr *result = fc_add(fc_multiply(fc_cast(position, dtype), step), start);
    if (!endpoint || count < 2) return result;
    return fc_where(fc_equal(position, fc_int(graph, count - 1)), stop, result);
}

const fc_expr *fc_build_linspace(fc_routine_call *call) {
    const fc_expr *start = fc_read_value(call, "start"), *stop = fc_read_value(call, "stop");
    ptrdiff_t count = fc_read_integer(call, "num", 50);
    bool endpoint = fc_read_flag(call, "endpoint", true);
    fc_dtype dtype = fc_read_dtype(call, FC_NO_DTYPE);
    if (count < 0) fc_routine_fail(call, FC_ERROR_VALUE, "num cannot be negative");
    if (fc_read_flag(call, "retstep", false))
        fc_routine_fail(call, FC_ERROR_TYPE, "retstep must be False");
    if (call->failure) return NULL;
    const fc_expr *result = fc_evenly_spaced(start, stop, count, endpoint);
    return !dtype ? result : fc_cast(fc_is_integer(dtype) ? fc_floor(result) : result, dtype);
}

const fc_expr *fc_build_full(fc_routine_call *call) {
    const fc_expr *like = fc_read_optional(call, "a", NULL);
    const fc_expr *value =
        fc_read_optional(call, "fill_value", fc_num(call->graph, call->row->variant));
    ptrdiff_t lengths[FC_CONFIG_RANK];
    fc_shape shape =
        like ? like->shape : (fc_shape){fc_read_integers(call, "shape", lengths), lengths};
    fc_dtype dtype = fc_read_dtype(call, (like ? like : value)->dtype);
    if (call->failure) return NULL;
    value = fc_cast(value, dtype);
    /* What has a style, or a length that was counted, must stay in the tree. */
    bool stays = like && (like->style.type || like->facts & FC_TREE_SIZED_BY_VALUES);
    if (!stays || value->shape.rank) value = fc_broadcast_to(value, shape);
    if (!stays) return value;
    return fc_where(fc_truth(call->graph, true), value, fc_cast(fc_cast(like, FC_BOOL), dtype));
}
