/* bincount and histogram, which add each element's weight to its bin. */
#include "broadcast/masks.h"
#include "expr/sweep.h"
#include "routines/routine.h"

/* `weights` may be NULL, to count. */
static const fc_expr *totals(fc_sweep_node how, const fc_expr *bins, const fc_expr *weights,
                             ptrdiff_t length) {
    fc_graph *graph = bins->graph;
    fc_dtype dtype =
        !weights || weights->dtype < FC_FLOAT16 ? FC_INT64 : fc_promote(weights->dtype, FC_FLOAT64);
    const fc_expr *values = fc_cast(weights ? weights : fc_int(graph, 1), dtype);
    const fc_expr *operands[] = {fc_int(graph, 0), fc_broadcast_to(values, bins->shape),
                                 fc_cast(bins, FC_INT64)};
    how.function = FC_ADD;
    how.axis = -1;
    return fc_sweep(how, operands, 3, dtype, FC_SHAPE(length));
}

static const fc_expr *read_weights(fc_routine_call *call, const fc_expr *x) {
    const fc_expr *weights = fc_given(call, "weights") ? fc_read_array(call, "weights") : NULL;
    if (weights && !fc_same_shape(weights->shape, x->shape))
        fc_routine_fail(call, FC_ERROR_SHAPE, "the weights have shape %s, and the values %s",
                        FC_SHAPE_TEXT(weights->shape), FC_SHAPE_TEXT(x->shape));
    return weights;
}

const fc_expr *fc_build_bincount(fc_routine_call *call) {
    const fc_expr *x = fc_read_array(call, "x"), *weights = read_weights(call, x);
    ptrdiff_t least = fc_read_integer(call, "minlength", 0), greatest = -1;
    if (x->shape.rank != 1) fc_routine_fail(call, FC_ERROR_VALUE, "the values must have one axis");
    if ((x->dtype > FC_UINT64 && x->elements) || (weights && fc_is_complex(weights->dtype)))
        fc_routine_fail(call, FC_ERROR_TYPE, "the values must be integers, and the weights real");
    if (least < 0) fc_routine_fail(call, FC_ERROR_VALUE, "minlength cannot be negative");
    if (call->failure) return NULL;

    fc_sweep_node how = {.op = FC_SWEEP_SCATTER, .name = "bincount"};
    bool surely_fits = x->dtype == FC_BOOL
                           ? least >= 2
                           : fc_item_size(x->dtype) <= 2 && least >> (8 * fc_item_size(x->dtype));
    if (x->elements && !surely_fits)
        how.length_facts = fc_count_now(fc_reduce(FC_MAX, x, NULL), &greatest, &call->failure);
    /* Where the values cannot be read yet, minlength is the length. A value beyond it is refused.
     */
    if (how.length_facts == FC_TREE_UNCOUNTED && least) how.length_facts = FC_TREE_ASSUMED;
    if (how.length_facts == FC_TREE_COUNTED && (greatest < 0 || greatest == PTRDIFF_MAX))
        fc_routine_fail(call, FC_ERROR_VALUE, "the values must not be negative, or so large");
    if (call->failure) return NULL;
    how.may_be_padded = greatest < least;
    return totals(how, x, weights ? fc_cast(weights, FC_FLOAT64) : NULL,
                  greatest < least ? least : greatest + 1);
}

/* ---- Histograms ---- */

typedef struct even_range {
    const fc_expr *low, *high;
} even_range;

static const fc_expr *even_edges(fc_routine_call *call, const fc_expr *x, ptrdiff_t count,
                                 even_range *found) {
    fc_graph *graph = call->graph;
    const fc_argument *range = fc_given(call, "range");
    if (range && (!range->items || range->count != 2))
        return fc_routine_fail(call, FC_ERROR_TYPE, "the range must be a pair");
    const fc_expr *ends[] = {fc_int(graph, 0), fc_int(graph, 1), x, fc_num(graph, 1)};
    for (int i = 0; i < 2 && (range || x->elements); i++)
        ends[i] = range ? fc_argument_value(call, &range->items[i])
                        : fc_reduce(i ? FC_MAX : FC_MIN, x, NULL);
    if (ends[0]->shape.rank || ends[1]->shape.rank)
        fc_routine_fail(call, FC_ERROR_TYPE, "the ends of the range must be scalars");
    if (call->failure) return call->failure;

    fc_dtype working = fc_promoted_dtype((const fc_expr *[]){ends[0], ends[1], ends[3]}, 3);
    const fc_expr *low = fc_cast(ends[0], working), *high = fc_cast(ends[1], working);
    const fc_expr *margin = fc_multiply(fc_cast(fc_equal(low, high), working), fc_num(graph, 0.5));
    *found = (even_range){fc_subtract(low, margin), fc_add(high, margin)};
    const fc_expr *edges = fc_evenly_spaced(found->low, found->high, count + 1, true);
    const fc_expr *sound =
        fc_logical_and(fc_isfinite(fc_subtract(high, low)), fc_less_equal(low, high));
    return fc_cast(fc_provided(edges, sound, FC_NEEDS_FINITE_RANGE), fc_promoted_dtype(ends, 4));
}

/* Arithmetic finds the bin or, by its rounding, a neighbour. The nearest edge then decides. That is
 * computed as fc_evenly_spaced does it, which costs less than a look-up. */
static const fc_expr *even_bin(const fc_expr *x, const even_range *range, fc_dtype edge_dtype,
                               ptrdiff_t count) {
    fc_graph *graph = x->graph;
    const fc_expr *span = fc_subtract(range->high, range->low), *bins = fc_int(graph, count);
    const fc_expr *scale = fc_divide(bins, fc_cast(span, FC_FLOAT64));
    const fc_expr *nearest =
        fc_rint(fc_multiply(fc_subtract(x, fc_cast(range->low, FC_FLOAT64)), scale));
    const fc_expr *edge =
        fc_add(fc_multiply(fc_cast(nearest, span->dtype), fc_divide(span, bins)), range->low);
    const fc_expr *is_below = fc_less(x, fc_cast(edge, edge_dtype));
    return fc_where(is_below, fc_subtract(nearest, fc_int(graph, 1)), nearest);
}

const fc_expr *fc_build_histogram(fc_routine_call *call) {
    fc_graph *graph = call->graph;
    const fc_expr *x = fc_rereadable(fc_read_array(call, "a")), *weights = read_weights(call, x);
    const fc_expr *edges = fc_read_optional(call, "bins", fc_int(graph, 10));
    bool even = edges->shape.rank == 0, density = fc_read_flag(call, "density", false);
    ptrdiff_t count = even ? fc_read_integer(call, "bins", 10) : edges->elements - 1;
    if (count < 1 || edges->shape.rank > 1)
        fc_routine_fail(call, FC_ERROR_VALUE,
                        "bins must be a positive number, or two or more edges");
    if (fc_is_complex(x->dtype))
        fc_routine_fail(call, FC_ERROR_TYPE, "complex numbers have no order");
    if (call->failure) return NULL;
    if (x->dtype == FC_BOOL) x = fc_cast(x, FC_UINT8);

    const fc_index lower = FC_SLICE(0, -1, 1), upper = FC_SLICE(1, FC_OMITTED, 1);
    even_range range = {0};
    edges = even ? even_edges(call, x, count, &range) : fc_rereadable(edges);
    if (!even) {
        const fc_expr *descends =
            fc_greater(fc_slice_along(edges, 0, lower), fc_slice_along(edges, 0, upper));
        edges = fc_provided(edges, fc_logical_not(fc_reduce(FC_ANY, descends, NULL)),
                            FC_NEEDS_MONOTONIC_BINS);
    }
    if (call->row->variant || fc_failed(edges)) return edges;
    edges = fc_held(edges);

    /* The last bin has both its edges, and one more bin takes all that lies outside. */
    const fc_expr *inside = fc_logical_and(fc_greater_equal(x, fc_slice_along(edges, 0, FC_AT(0))),
                                           fc_less_equal(x, fc_slice_along(edges, 0, FC_AT(-1))));
    const fc_expr *bin = even ? even_bin(x, &range, edges->dtype, count)
                              : fc_subtract(fc_searched(edges, x, true), fc_int(graph, 1));
    const fc_expr *last = fc_int(graph, count - 1);
    bin = fc_where(inside, fc_where(fc_less(bin, last), bin, last), fc_int(graph, count));
    /* Processors convert floats to this more quickly. */
    if (even && count < INT32_MAX) bin = fc_cast(bin, FC_INT32);
    if (fc_failed(bin)) return bin;
    const fc_expr *sums = totals((fc_sweep_node){.op = FC_SWEEP_SCATTER, .name = "histogram"}, bin,
                                 weights, count + 1);
    sums = fc_cast(fc_slice_along(sums, 0, lower), weights ? weights->dtype : FC_INT64);
    if (!density) return sums;
    const fc_expr *widths =
        fc_subtract(fc_slice_along(edges, 0, upper), fc_slice_along(edges, 0, lower));
    return fc_divide(fc_divide(sums, fc_cast(widths, FC_FLOAT64)), fc_reduce(FC_SUM, sums, NULL));
}
