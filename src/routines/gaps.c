/* Reductions that skip NaN or take a mask, and other routines that choose between values. */
#include <float.h>
#include <math.h>

#include "broadcast/masks.h"
#include "expr/expand.h"
#include "expr/number.h"
#include "expr/reductions.h"
#include "routines/routine.h"

static const fc_expr *is_number(const fc_expr *x) { return fc_equal(x, x); }

static bool is_extreme(fc_reduction r) { return fc_is_among(r, FC_EXTREMES); }

static const fc_expr *with_initial(fc_reduction reduction, const fc_expr *result,
                                   const fc_expr *initial) {
    if (fc_failed(result)) return result;
    return fc_apply(fc_reductions[reduction].join,
                    (const fc_expr *[]){fc_cast(initial, result->dtype), result}, 2);
}

/* `plain` makes NaN into an infinity, so a second reduction has to tell whether there was a number.
 * That is what styles see. The engine reads `x` once. */
static const fc_expr *extreme_or_nan(const fc_expr *plain, const fc_expr *any, const fc_expr *x) {
    bool reads_once = (x->dtype == FC_FLOAT32 || x->dtype == FC_FLOAT64) && !x->style.type &&
                      plain->kind == FC_EXPR_REDUCTION && !plain->expansion;
    const fc_expr *once = reads_once ? fc_extreme_of_numbers(x, plain) : NULL;
    const fc_expr *result = fc_where(any, plain, fc_num(plain->graph, NAN));
    if (once && !fc_failed(once) && !fc_failed(result)) fc_node_expand((fc_expr *)result, once);
    return result;
}

/* What NumPy's nan functions do where too few numbers are left. */
static const fc_expr *where_too_few(fc_reduction reduction, const fc_expr *result, const fc_expr *x,
                                    const fc_expr *mask, fc_reduce_options options) {
    fc_graph *graph = result->graph;
    if (fc_is_among(reduction, FC_SPREADS)) {
        if (options.ddof <= 0 || result->dtype < FC_FLOAT16) return result;
        const fc_expr *enough =
            fc_greater(fc_count_true(mask, options), fc_int(graph, options.ddof));
        return fc_where(enough, result, fc_num(graph, NAN));
    }
    if (!is_extreme(reduction) && !fc_is_among(reduction, FC_POSITIONS)) return result;
    const fc_expr *any = fc_reduce(FC_ANY, mask, &options);
    if (!is_extreme(reduction)) return fc_provided(result, any, FC_NEEDS_A_NUMBER);
    return extreme_or_nan(result, any, x);
}

const fc_expr *fc_reduction_of_call(fc_routine_call *call, fc_reduction reduction, const fc_expr *x,
                                    const fc_reduce_options *options, bool skips_nan) {
    const fc_expr *mask = fc_read_optional(call, "where", NULL);
    const fc_expr *initial = fc_read_optional(call, "initial", NULL);
    if (mask && fc_is_constant_number(mask) && fc_number_truth(mask->number)) mask = NULL;
    if (mask && mask->dtype != FC_BOOL)
        fc_routine_fail(call, FC_ERROR_TYPE, "`where` must be bool");
    if (initial && initial->shape.rank)
        fc_routine_fail(call, FC_ERROR_VALUE, "`initial` must be a scalar");
    if (mask && !initial && is_extreme(reduction))
        fc_routine_fail(call, FC_ERROR_VALUE, "`where` needs `initial`, for it may select nothing");
    if (call->failure) return NULL;

    skips_nan &= x->dtype >= FC_FLOAT16;
    if (mask || skips_nan) x = fc_rereadable(x);
    if (mask) mask = fc_broadcast_to(fc_rereadable(mask), x->shape);
    if (skips_nan) mask = mask ? fc_logical_and(mask, is_number(x)) : is_number(x);
    if (initial && is_extreme(reduction) && !x->elements)
        return fc_broadcast_to(fc_cast(initial, x->dtype), fc_reduce(FC_ANY, x, options)->shape);
    const fc_expr *result =
        mask ? fc_reduce_where(reduction, x, mask, options) : fc_reduce(reduction, x, options);
    if (initial) return with_initial(reduction, result, initial);
    return skips_nan && !fc_failed(result) ? where_too_few(reduction, result, x, mask, *options)
                                           : result;
}

static const fc_expr *build_reduction(fc_routine_call *call, bool skips_nan) {
    const fc_expr *x = fc_read_array(call, "a");
    int axes[FC_CONFIG_RANK];
    fc_reduce_options options = fc_read_reduce_options(call, x->shape.rank, axes);
    fc_reduction reduction = (fc_reduction)call->row->variant;
    bool averages = reduction == FC_MEAN || reduction == FC_VAR || reduction == FC_STD;
    if (skips_nan && averages && x->dtype >= FC_FLOAT16 && options.dtype &&
        options.dtype < FC_FLOAT16)
        fc_routine_fail(call, FC_ERROR_TYPE, "the dtype must be able to hold NaN");
    const fc_expr *result = fc_reduction_of_call(call, reduction, x, &options, skips_nan);
    if (!result || !skips_nan || !is_extreme(reduction) || x->dtype < FC_FLOAT16) return result;
    return fc_warned_unless(result, is_number(result), FC_WARNING_ALL_NAN);
}

const fc_expr *fc_build_masked_reduction(fc_routine_call *call) {
    return build_reduction(call, false);
}

const fc_expr *fc_build_nan_reduction(fc_routine_call *call) { return build_reduction(call, true); }

const fc_expr *fc_build_count_nonzero(fc_routine_call *call) {
    const fc_expr *x = fc_read_array(call, "a");
    int axes[FC_CONFIG_RANK];
    fc_reduce_options options = fc_read_reduce_options(call, x->shape.rank, axes);
    if (call->failure) return NULL;
    return fc_reduce(FC_SUM, fc_as(x, FC_BOOL), &options);
}

/* ---- Element by element ---- */

static const fc_expr *finite_part(fc_routine_call *call, const fc_expr *x) {
    fc_graph *graph = call->graph;
    double largest = x->dtype == FC_FLOAT16 ? 65504 : x->dtype == FC_FLOAT32 ? FLT_MAX : DBL_MAX;
    const fc_expr *nan = fc_cast(fc_read_optional(call, "nan", fc_int(graph, 0)), x->dtype);
    const fc_expr *high =
        fc_cast(fc_read_optional(call, "posinf", fc_num(graph, largest)), x->dtype);
    const fc_expr *low =
        fc_cast(fc_read_optional(call, "neginf", fc_num(graph, -largest)), x->dtype);
    const fc_expr *result = fc_where(is_number(x), x, nan);
    result = fc_where(fc_equal(x, fc_num(graph, INFINITY)), high, result);
    return fc_where(fc_equal(x, fc_num(graph, -INFINITY)), low, result);
}

const fc_expr *fc_build_nan_to_num(fc_routine_call *call) {
    const fc_expr *x = fc_read_array(call, "x");
    if (!fc_read_flag(call, "copy", true))
        fc_routine_fail(call, FC_ERROR_TYPE, "copy must be True; to write in place, assign");
    if (call->failure || x->dtype < FC_FLOAT16) return fc_cast(x, x->dtype);
    if (!fc_is_complex(x->dtype)) return finite_part(call, x);
    return fc_join_parts(finite_part(call, fc_real(x)), finite_part(call, fc_imag(x)));
}

const fc_expr *fc_build_isclose(fc_routine_call *call) {
    const fc_expr *x = fc_read_value(call, "a"), *y = fc_read_value(call, "b");
    const fc_expr *relative = fc_read_optional(call, "rtol", fc_num(call->graph, 1e-5));
    const fc_expr *absolute = fc_read_optional(call, "atol", fc_num(call->graph, 1e-8));
    bool equal_nan = fc_read_flag(call, "equal_nan", false);
    if (call->failure) return NULL;
    y = y->number ? fc_multiply(y, fc_num(call->graph, 1)) : fc_inexact(y);
    const fc_expr *bound = fc_add(absolute, fc_multiply(relative, fc_abs(y)));
    const fc_expr *near = fc_less_equal(fc_abs(fc_subtract(x, y)), bound);
    const fc_expr *close = fc_logical_or(fc_logical_and(near, fc_isfinite(y)), fc_equal(x, y));
    if (equal_nan) close = fc_logical_or(close, fc_logical_and(fc_isnan(x), fc_isnan(y)));
    return call->row->variant ? fc_reduce(FC_ALL, close, NULL) : close;
}

const fc_expr *fc_build_select(fc_routine_call *call) {
    const fc_argument *conditions = fc_given(call, "condlist"),
                      *choices = fc_given(call, "choicelist");
    if (!conditions->items || !choices->items)
        return fc_routine_fail(call, FC_ERROR_TYPE, "the conditions and choices must be lists");
    if (conditions->count != choices->count || !choices->count)
        return fc_routine_fail(call, FC_ERROR_VALUE,
                               "there must be one choice for each condition, and at least one");
    size_t count = choices->count;
    const fc_expr **values = FC_ARENA_NEW(&call->graph->arena, const fc_expr *, count + 1);
    if (!values) return fc_no_node(NULL);
    for (size_t i = 0; i < count; i++) values[i] = fc_argument_value(call, &choices->items[i]);
    values[count] = fc_read_optional(call, "default", fc_int(call->graph, 0));
    if (call->failure) return NULL;

    fc_dtype dtype = fc_promoted_dtype(values, count + 1);
    const fc_expr *result = fc_cast(values[count], dtype);
    for (size_t i = count; i-- > 0;) {
        const fc_expr *condition = fc_argument_value(call, &conditions->items[i]);
        if (condition->dtype != FC_BOOL)
            return fc_routine_fail(call, FC_ERROR_TYPE, "condition %zu is not bool", i);
        result = fc_where(condition, fc_cast(values[i], dtype), result);
    }
    return result;
}
