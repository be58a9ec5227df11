/* Reductions: their table, their axes, shapes and dtypes, and those that are spelt in terms of
 * others. `std(x)` is a node of its own, whose expansion the engine computes:
 *
 *   sqrt(sum(square(x - sum(x) / n)) / n)
 */
#include "core/layout.h"
#include "core/shape.h"
#include "expr/call.h"
#include "expr/reductions.h"
#include "expr/sweep.h"
#include "expr/typing.h"

const fc_reduction_row fc_reductions[] = {
    [FC_SUM] = {"sum", FC_TOTALS, FC_SUM, FC_ADD},
    [FC_PROD] = {"prod", FC_TOTALS, FC_PROD, FC_MULTIPLY},
    [FC_MIN] = {"min", FC_EXTREMES, FC_MIN, FC_MINIMUM},
    [FC_MAX] = {"max", FC_EXTREMES, FC_MAX, FC_MAXIMUM},
    [FC_MEAN] = {"mean", FC_MEANS, FC_SUM, FC_ADD},
    [FC_VAR] = {"var", FC_SPREADS, FC_SUM, FC_ADD},
    [FC_STD] = {"std", FC_SPREADS, FC_SUM, FC_ADD},
    [FC_ANY] = {"any", FC_TRUTHS, FC_ANY, FC_LOGICAL_OR},
    [FC_ALL] = {"all", FC_TRUTHS, FC_ALL, FC_LOGICAL_AND},
    [FC_ARGMIN] = {"argmin", FC_POSITIONS, FC_MIN, FC_MINIMUM},
    [FC_ARGMAX] = {"argmax", FC_POSITIONS, FC_MAX, FC_MAXIMUM},
};

const char *fc_reduction_name(fc_reduction reduction) {
    bool exists = (unsigned)reduction < sizeof fc_reductions / sizeof *fc_reductions;
    return exists ? fc_reductions[reduction].name : NULL;
}

static bool is_position(fc_reduction r) { return fc_is_among(r, FC_POSITIONS); }
static bool is_extreme(fc_reduction r) { return fc_is_among(r, FC_EXTREMES) || is_position(r); }
static bool is_total(fc_reduction r) { return fc_is_among(r, FC_TOTALS); }

static const fc_expr *reduce(const fc_expr *x, fc_reduction_node how);

/* ---- Axes ---- */

static fc_status resolve_axes(fc_reduction reduction, int rank, const fc_reduce_options *options,
                              uint32_t *axes, fc_error *error) {
    const char *name = fc_reduction_name(reduction);
    *axes = fc_all_axes(rank);
    if (!options->axes) return FC_OK;
    int count = options->axis_count;
    if (count < 0) return fc_fail(error, FC_ERROR_VALUE, "%s: a negative count of axes", name);
    /* NumPy lets a scalar stand for a vector of one element here. */
    if (rank == 0 && count == 1 && !fc_is_average(reduction)) rank = 1;

    uint32_t chosen = 0;
    for (int i = 0; i < count; i++) {
        int axis;
        if (fc_resolve_axis(options->axes[i], rank, &axis, error)) return error->status;
        if (chosen >> axis & 1)
            return fc_fail(error, FC_ERROR_VALUE, "%s: axis %d is given twice", name, axis);
        chosen |= 1U << axis;
    }
    if (is_position(reduction) && count != 1 && chosen != *axes)
        return fc_fail(error, FC_ERROR_TYPE, "%s takes one axis, or all of them", name);
    *axes &= chosen;
    return FC_OK;
}

/* How many elements go into each result. */
static ptrdiff_t reduced_count(fc_shape shape, uint32_t axes) {
    ptrdiff_t count = 1;
    for (int axis = 0; axis < shape.rank; axis++)
        if (axes >> axis & 1) count *= shape.lengths[axis];
    return count;
}

static fc_shape reduced_shape(fc_shape shape, const fc_reduction_node *how, ptrdiff_t *lengths) {
    int rank = 0;
    for (int axis = 0; axis < shape.rank; axis++) {
        bool reduced = how->axes >> axis & 1;
        if (!reduced || how->keepdims) lengths[rank++] = reduced ? 1 : shape.lengths[axis];
    }
    return (fc_shape){rank, lengths};
}

/* ---- Dtypes ---- */

static fc_dtype past_float16(fc_dtype dtype) { return dtype == FC_FLOAT16 ? FC_FLOAT32 : dtype; }

static fc_dtype result_dtype(const fc_reduction_node *how, fc_dtype dtype) {
    if (how->requested_dtype) return how->requested_dtype;
    if (is_position(how->reduction)) return FC_INT64;
    if (is_extreme(how->reduction)) return dtype;
    if (is_total(how->reduction) && dtype < FC_FLOAT16)
        return dtype == FC_BOOL || fc_has_sign(dtype) ? FC_INT64 : FC_UINT64;
    if (fc_is_average(how->reduction) && dtype < FC_FLOAT16) return fc_dtype_in_build(FC_FLOAT64);
    if (fc_is_among(how->reduction, FC_TRUTHS)) return FC_BOOL;
    return fc_is_among(how->reduction, FC_SPREADS) ? fc_part_dtype(dtype) : dtype;
}

static fc_dtype working_dtype(const fc_reduction_node *how, fc_dtype operand, fc_dtype result) {
    bool own = is_position(how->reduction) ||
               (fc_is_complex(operand) && !how->requested_dtype && fc_is_average(how->reduction));
    return past_float16(own ? operand : result);
}

/* ---- Expansions ---- */

/* Another reduction over the same axes. */
static const fc_expr *over(const fc_reduction_node *how, fc_reduction reduction, const fc_expr *x,
                           fc_dtype dtype, bool keepdims) {
    return reduce(x, (fc_reduction_node){.reduction = reduction,
                                         .axes = how->axes,
                                         .keepdims = keepdims,
                                         .requested_dtype = dtype});
}

const fc_expr *fc_finish_average(const fc_reduction_node *how, const fc_expr *total,
                                 ptrdiff_t count, fc_dtype divided) {
    if (fc_failed(total)) return total;
    uint64_t freedom = count > how->ddof ? (uint64_t)count - (uint64_t)how->ddof : 0;
    const fc_expr *divisor = fc_float_node(total->graph, (fc_float)freedom);
    const fc_expr *quotient = fc_as(fc_binary(FC_DIVIDE, total, divisor), divided);
    return how->reduction == FC_STD ? fc_unary(FC_SQRT, quotient) : quotient;
}

static const fc_expr *average(const fc_reduction_node *how, const fc_expr *terms, fc_dtype dtype) {
    if (fc_failed(terms)) return terms;
    return fc_finish_average(how, over(how, FC_SUM, terms, dtype, how->keepdims),
                             reduced_count(terms->shape, how->axes), dtype);
}

const fc_expr *fc_squared_magnitude(const fc_expr *x) {
    if (!fc_is_complex(x->dtype)) return fc_unary(FC_SQUARE, x);
    const fc_expr *real = fc_unary(FC_SQUARE, fc_unary(FC_REAL, x));
    return fc_binary(FC_ADD, real, fc_unary(FC_SQUARE, fc_unary(FC_IMAG, x)));
}

/* Two passes: the mean of the squares less the square of the mean would cancel. */
static const fc_expr *spread(const fc_reduction_node *how, const fc_expr *x, fc_dtype result) {
    const fc_reduction_node centre = {FC_MEAN, .axes = how->axes, .keepdims = true};
    const fc_expr *mean = average(&centre, x, how->computes_in);
    return average(how, fc_squared_magnitude(fc_binary(FC_SUBTRACT, x, mean)),
                   past_float16(result));
}

static const fc_expr *expand(const fc_reduction_node *how, const fc_expr *x, fc_dtype result) {
    fc_reduction reduction = how->reduction;
    if (x->number) x = fc_as(x, x->dtype);
    if (how->requested_dtype == FC_FLOAT16 && is_total(reduction)) x = fc_as(x, FC_FLOAT16);
    if (reduction == FC_MEAN) return average(how, x, how->computes_in);
    if (fc_is_average(reduction)) return spread(how, x, result);
    if (!how->axes && is_position(reduction)) {
        const fc_expr *truth = fc_as(x, FC_BOOL);
        return fc_binary(FC_LOGICAL_XOR, truth, truth);
    }
    if (!how->axes) return x;
    if (result == FC_FLOAT16)
        return over(how, reduction, fc_as(x, FC_FLOAT32), FC_NO_DTYPE, how->keepdims);
    if (result == FC_BOOL && is_total(reduction))
        return over(how, reduction == FC_SUM ? FC_ANY : FC_ALL, x, FC_NO_DTYPE, how->keepdims);
    return NULL;
}

/* ---- Nodes ---- */

static fc_status check(const fc_reduction_node *how, const fc_expr *x, fc_dtype result,
                       fc_error *error) {
    const char *name = fc_reduction_name(how->reduction);
    if (how->requested_dtype && !is_total(how->reduction) && !fc_is_average(how->reduction))
        return fc_fail(error, FC_ERROR_TYPE, "%s takes no dtype", name);
    if (fc_check_dtype(result, error) || fc_check_dtype(how->computes_in, error))
        return error->status;
    bool two_passes = fc_is_among(how->reduction, FC_SPREADS);
    if (how->ddof && !two_passes) return fc_fail(error, FC_ERROR_TYPE, "%s takes no ddof", name);
    bool scalar = !how->keepdims && how->axes == fc_all_axes(x->shape.rank);
    if (how->reduction == FC_STD && result < FC_FLOAT16 && !scalar)
        return fc_fail(error, FC_ERROR_TYPE, "std along axes cannot give %s",
                       fc_dtype_name(result));
    if (two_passes && x->facts & FC_TREE_IMPURE)
        return fc_fail(error, FC_ERROR_VALUE,
                       "%s reads its operand twice, and this one is impure: materialize it first",
                       name);
    if (is_extreme(how->reduction) && reduced_count(x->shape, how->axes) == 0)
        return fc_fail(error, FC_ERROR_VALUE, "%s of no elements: a reduced axis of %s is empty",
                       name, FC_SHAPE_TEXT(x->shape));
    return FC_OK;
}

static const fc_expr *reduce(const fc_expr *x, fc_reduction_node how) {
    if (fc_failed(x)) return x;
    fc_graph *graph = x->graph;
    fc_dtype dtype = result_dtype(&how, x->dtype);
    how.computes_in = working_dtype(&how, x->dtype, dtype);
    ptrdiff_t buffer[FC_CONFIG_RANK], elements;
    fc_shape shape = reduced_shape(x->shape, &how, buffer);
    fc_error error;
    if (check(&how, x, dtype, &error) ||
        fc_check_shape(shape, fc_item_size(dtype), &elements, &error))
        return fc_refuse_on(x, fc_reduction_name(how.reduction), &error);

    uint32_t visible = fc_visible_nodes(graph);
    const fc_expr *expansion = expand(&how, x, dtype);
    if (FC_HAS_GROUP(ROUTINES) && !expansion && !how.skips_nan)
        expansion = fc_reduce_in_parts(&how, x, shape);
    if (expansion) expansion = fc_as(expansion, dtype);
    if (expansion && fc_failed(expansion)) return expansion;
    fc_hide_nodes_since(graph, visible);

    size_t extra = (size_t)shape.rank * sizeof(ptrdiff_t) + (size_t)x->shape.rank * sizeof(int);
    fc_expr *node = fc_node_new(graph, FC_EXPR_REDUCTION, &x, 1, extra);
    if (!node) return fc_no_node(graph);
    ptrdiff_t *lengths = (ptrdiff_t *)(node + 1);
    int *list = (int *)(lengths + shape.rank);
    how.axis_list = list;
    for (int axis = 0; axis < x->shape.rank; axis++)
        if (how.axes >> axis & 1) *list++ = axis;
    node->as.reduction = how;
    node->dtype = dtype;
    node->shape = reduced_shape(x->shape, &how, lengths);
    node->elements = elements;
    node->style.rank = shape.rank;
    node->facts |= FC_TREE_REDUCES;
    if (expansion) fc_node_expand(node, expansion);
    return node;
}

const fc_expr *fc_extreme_of_numbers(const fc_expr *x, const fc_expr *like) {
    fc_reduction_node how = like->as.reduction;
    how.skips_nan = true;
    return reduce(x, how);
}

const fc_expr *fc_plain_reduce(fc_reduction reduction, const fc_expr *x,
                               const fc_reduce_options *options) {
    x = fc_or_missing(x);
    if (fc_failed(x)) return x;
    if (!FC_HAS_GROUP(REDUCTIONS))
        return fc_refuse(x->graph, FC_ERROR_UNSUPPORTED, "reductions are left out of this build");
    if (!fc_reduction_name(reduction))
        return fc_refuse(x->graph, FC_ERROR_VALUE, "there is no reduction number %d",
                         (int)reduction);
    static const fc_reduce_options defaults = {.size = sizeof defaults};
    if (!options) options = &defaults;
    if (options->size != sizeof *options)
        return fc_refuse(x->graph, FC_ERROR_VALUE, "an fc_reduce_options needs its size");
    fc_reduction_node how = {.reduction = reduction,
                             .keepdims = options->keepdims,
                             .whole = !options->axes,
                             .ddof = options->ddof,
                             .requested_dtype = options->dtype};
    fc_error error;
    if (resolve_axes(reduction, x->shape.rank, options, &how.axes, &error))
        return fc_refuse_on(x, fc_reduction_name(reduction), &error);
    return reduce(x, how);
}

fc_reduce_options fc_reduce_options_of(const fc_expr *node) {
    const fc_reduction_node *how = &node->as.reduction;
    return (fc_reduce_options){.size = sizeof(fc_reduce_options),
                               .axes = how->axis_list,
                               .axis_count = __builtin_popcount(how->axes),
                               .keepdims = how->keepdims,
                               .ddof = how->ddof,
                               .dtype = how->requested_dtype};
}
