/* Shifts and joins. A roll or a pad reads its operand at positions that run past the ends, and the
 * edge rule of the look-up brings them back. */
#include "expr/lookup.h"
#include "expr/sweep.h"
#include "routines/routine.h"

/* Along each axis, `lengths` elements from position `firsts`. */
static const fc_expr *window(const fc_expr *x, const ptrdiff_t *firsts, const ptrdiff_t *lengths,
                             fc_edge edge) {
    const fc_expr *indices[FC_CONFIG_RANK];
    for (int axis = 0; axis < x->shape.rank; axis++)
        indices[axis] =
            fc_positions_along(x->graph, x->shape.rank, axis, firsts[axis], lengths[axis]);
    return fc_taken(x, indices, edge);
}

/* ---- Rolls ---- */

/* Whether `x` is a roll that no view has been taken of. */
static bool is_roll(const fc_expr *x) {
    if (x->kind != FC_EXPR_LOOKUP || x->as.lookup.op != FC_TAKE ||
        x->as.lookup.edge != FC_EDGE_WRAP || !fc_same_shape(x->shape, x->operands[0]->shape))
        return false;
    for (int axis = 0; axis < x->shape.rank; axis++) {
        const fc_expr *index = x->operands[1 + axis];
        if (!fc_is_positions(index) || index->as.array.step || index->shape.rank != x->shape.rank ||
            index->elements != x->shape.lengths[axis] ||
            index->shape.lengths[axis] != index->elements)
            return false;
    }
    return true;
}

static const fc_expr *rolled(const fc_expr *x, ptrdiff_t *firsts) {
    if (fc_failed(x) || !x->elements) return fc_cast(x, x->dtype);
    bool twice = is_roll(x);
    for (int axis = 0; axis < x->shape.rank; axis++) {
        if (twice) firsts[axis] += x->operands[1 + axis]->as.array.offset;
        firsts[axis] %= x->shape.lengths[axis];
    }
    return window(twice ? x->operands[0] : x, firsts, x->shape.lengths, FC_EDGE_WRAP);
}

const fc_expr *fc_build_roll(fc_routine_call *call) {
    const fc_expr *x = fc_read_array(call, "a");
    ptrdiff_t shifts[FC_CONFIG_RANK], axes[FC_CONFIG_RANK] = {0}, firsts[FC_CONFIG_RANK] = {0};
    bool flat = !fc_given(call, "axis");
    int shift_count = fc_read_integers(call, "shift", shifts);
    int axis_count = flat ? 1 : fc_read_integers(call, "axis", axes);
    if (shift_count != axis_count && shift_count != 1 && axis_count != 1)
        fc_routine_fail(call, FC_ERROR_VALUE, "%d shifts do not go with %d axes", shift_count,
                        axis_count);
    if (call->failure) return NULL;
    const fc_expr *along = fc_checked(call, flat ? fc_flattened(x) : x);
    for (int i = 0; i < (shift_count == 1 ? axis_count : shift_count); i++) {
        int axis = fc_checked_axis(call, axes[axis_count == 1 ? 0 : i], along->shape.rank);
        if (call->failure) return NULL;
        if (x->elements)
            firsts[axis] -= shifts[shift_count == 1 ? 0 : i] % along->shape.lengths[axis];
    }
    const fc_expr *result = along->shape.rank ? rolled(along, firsts) : along;
    return along == x ? result : fc_reshape(result, x->shape);
}

const fc_expr *fc_build_flip(fc_routine_call *call) {
    const fc_expr *x = fc_read_array(call, "m");
    int axes[FC_CONFIG_RANK], count = fc_read_axes(call, "axis", x->shape.rank, axes);
    fc_index indices[FC_CONFIG_RANK];
    for (int axis = 0; axis < x->shape.rank; axis++)
        indices[axis] = FC_SLICE(FC_OMITTED, FC_OMITTED, fc_given(call, "axis") ? 1 : -1);
    for (int i = 0; i < count; i++) indices[axes[i]].step = -1;
    return fc_slice(x, indices, (size_t)x->shape.rank);
}

/* ---- Pads ---- */

/* NumPy's forms: one for all, a pair for every axis, or a pair for each. */
static const fc_argument *entry_of_pairs(fc_routine_call *call, const fc_argument *pairs, int rank,
                                         int axis, int side) {
    if (pairs->items && pairs->count && pairs->items->items) {
        if (pairs->count != 1 && pairs->count != (size_t)rank)
            fc_routine_fail(call, FC_ERROR_VALUE, "%zu pairs do not go with %d axes", pairs->count,
                            rank);
        pairs = &pairs->items[pairs->count == (size_t)rank ? axis : 0];
    }
    if (!pairs->items) return pairs;
    if (pairs->count == 1 || pairs->count == 2) return &pairs->items[pairs->count == 2 ? side : 0];
    fc_routine_fail(call, FC_ERROR_VALUE, "an axis has two ends, not %zu", pairs->count);
    return pairs;
}

static const fc_expr *pad_constant(fc_routine_call *call, const fc_expr *x, int axis, int side) {
    const fc_argument *given = fc_given(call, "constant_values");
    const fc_expr *value =
        given ? fc_argument_value(call, entry_of_pairs(call, given, x->shape.rank, axis, side))
              : fc_int(call->graph, 0);
    if (value->shape.rank) fc_routine_fail(call, FC_ERROR_TYPE, "a constant must be a scalar");
    return fc_cast(value, x->dtype);
}

const fc_expr *fc_build_pad(fc_routine_call *call) {
    static const char *const modes[] = {"constant", "wrap", "edge", "reflect", "symmetric", NULL};
    const fc_expr *x = fc_read_array(call, "array");
    int mode = fc_read_choice(call, "mode", modes), rank = x->shape.rank;
    ptrdiff_t firsts[FC_CONFIG_RANK], lengths[FC_CONFIG_RANK];
    for (int axis = 0; axis < rank; axis++) {
        ptrdiff_t widths[2];
        for (int side = 0; side < 2; side++) {
            const fc_argument *width =
                entry_of_pairs(call, fc_given(call, "pad_width"), rank, axis, side);
            widths[side] = fc_argument_integer(call, width, "a width");
            if (widths[side] < 0)
                fc_routine_fail(call, FC_ERROR_VALUE, "a width cannot be negative");
        }
        firsts[axis] = -widths[0];
        if (__builtin_add_overflow(x->shape.lengths[axis], widths[0] + widths[1], &lengths[axis]))
            fc_routine_fail(call, FC_ERROR_OVERFLOW, "a width cannot be so large");
        if (mode && !x->shape.lengths[axis] && lengths[axis])
            fc_routine_fail(call, FC_ERROR_VALUE, "only a constant can extend an empty axis");
    }
    if (mode && fc_given(call, "constant_values"))
        fc_routine_fail(call, FC_ERROR_VALUE, "constant_values needs the mode 'constant'");
    if (call->failure || !rank) return x;
    if (!mode && !fc_given(call, "constant_values") && fc_expr_view(x) && x->elements)
        return window(x, firsts, lengths, FC_EDGE_ZERO);

    const fc_expr *result =
        x->elements
            ? window(x, firsts, lengths, mode ? (fc_edge)mode : FC_EDGE_CLIP)
            : fc_broadcast_to(fc_cast(fc_int(call->graph, 0), x->dtype), (fc_shape){rank, lengths});
    for (int axis = 0; !mode && axis < rank; axis++) {
        const fc_expr *position =
            fc_positions_along(call->graph, rank, axis, firsts[axis], lengths[axis]);
        ptrdiff_t end = x->shape.lengths[axis];
        if (firsts[axis])
            result = fc_where(fc_less(position, fc_int(call->graph, 0)),
                              pad_constant(call, x, axis, 0), result);
        if (firsts[axis] + lengths[axis] > end)
            result = fc_where(fc_less(position, fc_int(call->graph, end)), result,
                              pad_constant(call, x, axis, 1));
    }
    return result;
}

/* ---- Joins ---- */

const fc_expr *fc_build_join(fc_routine_call *call) {
    bool stacks = call->row->variant;
    const fc_argument *list = fc_given(call, "arrays");
    if (!list->items) return fc_routine_fail(call, FC_ERROR_TYPE, "the arrays must be in a list");
    if (!list->count) return fc_routine_fail(call, FC_ERROR_VALUE, "there must be an array");
    const fc_expr **parts = FC_ARENA_NEW(&call->graph->arena, const fc_expr *, list->count);
    if (!parts) return fc_no_node(NULL);
    bool flat = !stacks && fc_is_given_as_none(call, "axis");
    for (size_t i = 0; i < list->count && !call->failure; i++) {
        parts[i] = fc_argument_value(call, &list->items[i]);
        if (parts[i]->number) parts[i] = fc_cast(parts[i], parts[i]->dtype);
        if (flat) parts[i] = fc_checked(call, fc_flattened(parts[i]));
    }
    if (call->failure) return NULL;
    if (!stacks && !parts[0]->shape.rank)
        return fc_routine_fail(call, FC_ERROR_VALUE, "a scalar has no axis to join along");
    int axis = fc_read_axis(call, "axis", parts[0]->shape.rank + stacks, 0);
    fc_dtype common = fc_promoted_dtype(parts, list->count), dtype = fc_read_dtype(call, common);
    if (!fc_can_cast(common, dtype, FC_CASTING_SAME_KIND))
        fc_routine_fail(call, FC_ERROR_TYPE, "cannot cast %s to %s", fc_dtype_name(common),
                        fc_dtype_name(dtype));
    if (call->failure) return NULL;
    return (stacks ? fc_stacked(parts, list->count, axis, dtype)
                   : fc_join(parts, list->count, axis, dtype));
}

/* `x` with the call's `prepend` and `append`, of which a scalar stands for one slice. */
static const fc_expr *extended(fc_routine_call *call, const fc_expr *x, int axis) {
    ptrdiff_t lengths[FC_CONFIG_RANK];
    for (int i = 0; i < x->shape.rank; i++) lengths[i] = i == axis ? 1 : x->shape.lengths[i];
    const fc_expr *parts[3];
    size_t count = 0;
    if (fc_given(call, "prepend")) parts[count++] = fc_read_array(call, "prepend");
    parts[count++] = x;
    if (fc_given(call, "append")) parts[count++] = fc_read_array(call, "append");
    if (count == 1 || call->failure) return x;
    fc_dtype dtype = fc_promoted_dtype(parts, count);
    for (size_t i = 0; i < count; i++)
        if (!parts[i]->shape.rank)
            parts[i] = fc_broadcast_to(parts[i], (fc_shape){x->shape.rank, lengths});
    return fc_join(parts, count, axis, dtype);
}

const fc_expr *fc_build_diff(fc_routine_call *call) {
    const fc_expr *x = fc_rereadable(fc_read_array(call, "a"));
    ptrdiff_t order = fc_read_integer(call, "n", 1);
    if (order < 0) fc_routine_fail(call, FC_ERROR_VALUE, "the order cannot be negative");
    if (!order) return x;
    int axis = fc_read_axis(call, "axis", x->shape.rank, -1);
    if (call->failure) return NULL;
    x = extended(call, x, axis);
    for (; order-- && !fc_failed(x) && x->shape.lengths[axis];) {
        const fc_expr *later = fc_slice_along(x, axis, FC_SLICE(1, FC_OMITTED, 1));
        const fc_expr *earlier = fc_slice_along(x, axis, FC_SLICE(0, -1, 1));
        x = x->dtype == FC_BOOL ? fc_not_equal(later, earlier) : fc_subtract(later, earlier);
    }
    return x;
}
