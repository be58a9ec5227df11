/* Reductions piece by piece. The variance of 1, 2 | 6 goes like this:
 *
 *            count  value  extra
 *   1, 2       2     1.5    0.5
 *   6          1     6      0
 *   merged     3     3      0.5 + 0 + 4.5**2 * 2*1/3 = 14      finished: 14 / 3
 */
#include "core/dtype.h"
#include "expr/call.h"
#include "expr/reductions.h"
#include "fusecast/reduction.h"

static bool is_spread(fc_reduction r) { return fc_is_among(r, FC_SPREADS); }
static bool is_position(fc_reduction r) { return fc_is_among(r, FC_POSITIONS); }
static bool has_failed(fc_reduction_state state) { return state.value && fc_failed(state.value); }

/* So that rounding comes once, at the end. */
static fc_dtype widened(fc_dtype dtype) {
    return dtype < FC_FLOAT16 ? dtype : fc_is_complex(dtype) ? FC_COMPLEX128 : FC_FLOAT64;
}

static const fc_expr *number(const fc_expr *beside, double value) {
    return fc_num(fc_expr_graph(beside), value);
}

fc_reduction_state fc_reduction_start(const fc_expr *reduction) {
    reduction = fc_or_missing(reduction);
    fc_reduction_state state = {.reduction = reduction};
    if (fc_failed(reduction))
        state.value = reduction;
    else if (reduction->kind != FC_EXPR_REDUCTION)
        state.value = fc_refuse(reduction->graph, FC_ERROR_VALUE, "this node is no reduction");
    else if (is_spread(reduction->as.reduction.reduction) && reduction->dtype < FC_FLOAT16)
        state.value = fc_refuse(reduction->graph, FC_ERROR_UNSUPPORTED,
                                "%s with an integer dtype cannot be computed piece by piece",
                                fc_reduction_name(reduction->as.reduction.reduction));
    return state;
}

/* ---- One piece ---- */

static const fc_expr *along_axes(const fc_expr *node, fc_reduction reduction, const fc_expr *x,
                                 fc_dtype dtype) {
    fc_reduce_options options = fc_reduce_options_of(node);
    options.keepdims = true;
    options.ddof = 0;
    options.dtype = dtype;
    return fc_reduce(reduction, x, &options);
}

/* From a position among the reduced elements of a piece to that among the operand's. */
static const fc_expr *position_in_whole(const fc_expr *node, const fc_expr *piece,
                                        const ptrdiff_t *corner, const fc_expr *within) {
    fc_graph *graph = piece->graph;
    const fc_expr *position = fc_int(graph, 0);
    ptrdiff_t stride = 1;
    uint32_t axes = node->as.reduction.axes;
    for (int axis = piece->shape.rank - 1; axis >= 0; axis--) {
        if (!(axes >> axis & 1)) continue;
        const fc_expr *length = fc_int(graph, piece->shape.lengths[axis]);
        const fc_expr *index =
            fc_add(fc_remainder(within, length), fc_int(graph, corner ? corner[axis] : 0));
        position = fc_add(position, fc_multiply(index, fc_int(graph, stride)));
        within = fc_floor_divide(within, length);
        stride *= node->operands[0]->shape.lengths[axis];
    }
    return axes ? position : within;
}

static void reduce_piece(fc_reduction_state *state, const fc_expr *x, const ptrdiff_t *corner) {
    const fc_expr *node = state->reduction;
    fc_reduction reduction = node->as.reduction.reduction;
    fc_reduction fold = fc_reductions[reduction].fold;
    if (is_position(reduction)) {
        state->value = along_axes(node, fold, x, FC_NO_DTYPE);
        state->extra =
            position_in_whole(node, x, corner, along_axes(node, reduction, x, FC_NO_DTYPE));
    } else if (is_spread(reduction)) {
        x = fc_cast(x, fc_is_complex(x->dtype) ? FC_COMPLEX128 : FC_FLOAT64);
        state->value = along_axes(node, FC_MEAN, x, FC_NO_DTYPE);
        const fc_expr *distance = fc_subtract(x, state->value);
        state->extra = along_axes(node, FC_SUM, fc_squared_magnitude(distance), FC_NO_DTYPE);
        if (fc_part_dtype(node->dtype) == FC_FLOAT64)
            state->residue = along_axes(node, FC_MEAN, distance, FC_NO_DTYPE);
    } else if (fc_is_among(fold, FC_TOTALS)) {
        if (node->as.reduction.requested_dtype) x = fc_cast(x, node->dtype);
        state->value = along_axes(node, fold, x, widened(node->dtype));
    } else {
        state->value = along_axes(node, reduction, x, FC_NO_DTYPE);
    }
    if (state->extra && fc_failed(state->extra)) state->value = state->extra;
}

fc_reduction_state fc_reduction_add(fc_reduction_state state, const fc_expr *piece,
                                    const ptrdiff_t *corner) {
    if (has_failed(state)) return state;
    const fc_expr *node = state.reduction;
    const fc_expr *operand = node->operands[0];
    piece = fc_or_missing(piece);
    if (!fc_failed(piece) &&
        (piece->shape.rank != operand->shape.rank || piece->dtype != operand->dtype))
        piece = fc_refuse(piece->graph, FC_ERROR_VALUE,
                          "a piece needs the rank and the dtype of the reduction's operand");
    if (fc_failed(piece)) return (fc_reduction_state){node, .value = piece};

    fc_reduction_state own = {node, .count = 1};
    for (int axis = 0; axis < piece->shape.rank; axis++)
        if (node->as.reduction.axes >> axis & 1) own.count *= piece->shape.lengths[axis];
    if (own.count) reduce_piece(&own, piece, corner);
    return fc_reduction_merge(state, own);
}

/* ---- Two states ---- */

static void merge_spreads(fc_reduction_state *a, fc_reduction_state b) {
    double share = (double)b.count / ((double)a->count + (double)b.count);
    const fc_expr *distance = fc_subtract(b.value, a->value);
    if (b.residue) distance = fc_add(distance, b.residue);
    if (a->residue) distance = fc_subtract(distance, a->residue);
    const fc_expr *between =
        fc_multiply(fc_squared_magnitude(distance), number(distance, share * (double)a->count));
    const fc_expr *step = fc_multiply(distance, number(distance, share));
    if (a->residue) step = fc_add(step, a->residue);
    const fc_expr *mean = fc_add(a->value, step);
    if (a->residue) a->residue = fc_subtract(step, fc_subtract(mean, a->value));
    a->value = mean;
    a->extra = fc_add(fc_add(a->extra, b.extra), between);
}

/* The join says which value is the extreme, a NaN if there is one. Of two that both are, the lower
 * position wins. */
static void merge_positions(fc_reduction_state *a, fc_reduction_state b, fc_op join) {
    const fc_expr *extreme = fc_apply(join, (const fc_expr *[]){a->value, b.value}, 2);
    const fc_expr *a_has_it = fc_logical_or(fc_isnan(a->value), fc_equal(a->value, extreme));
    const fc_expr *b_has_it = fc_logical_or(fc_isnan(b.value), fc_equal(b.value, extreme));
    const fc_expr *wins =
        fc_where(a_has_it, fc_logical_and(b_has_it, fc_less(b.extra, a->extra)), b_has_it);
    a->value = fc_where(wins, b.value, a->value);
    a->extra = fc_where(wins, b.extra, a->extra);
}

fc_reduction_state fc_reduction_merge(fc_reduction_state a, fc_reduction_state b) {
    if (has_failed(a) || has_failed(b)) return has_failed(a) ? a : b;
    if (!a.count || !b.count) return a.count ? a : b;
    fc_reduction reduction = a.reduction->as.reduction.reduction;
    if (is_spread(reduction))
        merge_spreads(&a, b);
    else if (is_position(reduction))
        merge_positions(&a, b, fc_reductions[reduction].join);
    else
        a.value = fc_apply(fc_reductions[reduction].join, (const fc_expr *[]){a.value, b.value}, 2);
    a.count += b.count;
    if (a.extra && fc_failed(a.extra)) a.value = a.extra;
    return a;
}

/* ---- The result ---- */

static const fc_expr *result_of(fc_reduction_state state) {
    const fc_reduction_node *how = &state.reduction->as.reduction;
    if (is_position(how->reduction)) return state.extra;
    if (!fc_is_average(how->reduction)) return state.value;
    const fc_expr *total = is_spread(how->reduction) ? state.extra : state.value;
    /* Where the engine's float32 squares overflow, so do these. */
    if (is_spread(how->reduction) && fc_part_dtype(state.reduction->dtype) < FC_FLOAT64)
        total = fc_cast(total, FC_FLOAT32);
    fc_dtype quotient = total->dtype < FC_FLOAT16 ? FC_FLOAT64 : total->dtype;
    const fc_expr *average = fc_finish_average(how, total, state.count, quotient);
    return total->style.type ? fc_restyle(average, total->style) : average;
}

const fc_expr *fc_reduction_finish(fc_reduction_state state) {
    const fc_expr *node = state.reduction;
    if (has_failed(state)) return state.value;
    if (!state.count && !node->operands[0]->elements) return node;
    if (!state.count)
        return fc_refuse(node->graph, FC_ERROR_VALUE, "a reduction is finished before any piece");
    const fc_expr *result = fc_cast(result_of(state), node->dtype);
    if (node->as.reduction.keepdims) return result;
    fc_index indices[FC_CONFIG_RANK];
    int rank = node->operands[0]->shape.rank;
    for (int axis = 0; axis < rank; axis++)
        indices[axis] = node->as.reduction.axes >> axis & 1 ? FC_AT(0) : FC_WHOLE_AXIS;
    return fc_slice(result, indices, (size_t)rank);
}
