/* NumPy's indexing with integer arrays and masks, for reading and for writing.
 *
 * `x[1:, i, None, j]` first takes the view `x[1:, :, None, :]`, then gives each axis of that an
 * index at the rank of the result: `i` and `j` on the axes that they broadcast to, and positions on
 * the others. A mask stands for the indices of its true elements. */
#include "broadcast/masks.h"
#include "expr/lookup.h"
#include "expr/sweep.h"
#include "routines/routine.h"

enum { MOST_ENTRIES = 2 * FC_CONFIG_RANK + 1 };

typedef struct subscript {
    fc_index basic[MOST_ENTRIES];        /* with a whole axis in the place of each array */
    const fc_expr *arrays[MOST_ENTRIES]; /* for each of those, or NULL */
    size_t count;
    int axes; /* of the operand that the entries use up */
} subscript;

static const fc_expr *read_indices(fc_routine_call *call, const fc_argument *argument) {
    const fc_expr *x = fc_argument_value(call, argument);
    if (argument->items && !fc_failed(x) && !x->elements) x = fc_cast(x, FC_INT64);
    if (x->dtype > FC_UINT64)
        return fc_routine_fail(call, FC_ERROR_INDEX, "an index must be an integer or bool, not %s",
                               fc_dtype_name(x->dtype));
    return x;
}

/* A tuple has an entry for each axis, and anything else is the one entry. */
static void read_subscript(fc_routine_call *call, const fc_argument *index, subscript *s) {
    const fc_argument *entries = index->items ? index->items : index;
    s->count = index->items ? index->count : 1;
    s->axes = 0;
    if (s->count > MOST_ENTRIES)
        fc_routine_fail(call, FC_ERROR_INDEX, "there are too many indices");
    for (size_t i = 0; i < s->count && !call->failure; i++) {
        const fc_argument *entry = &entries[i];
        bool is_array = entry->value || entry->items || entry->text || entry->dtype;
        const fc_expr *array = s->arrays[i] = is_array ? read_indices(call, entry) : NULL;
        s->basic[i] = is_array ? FC_WHOLE_AXIS : entry->index ? *entry->index : FC_NEW_AXIS;
        if (!array && s->basic[i].kind == FC_INDEX_AT) {
            s->arrays[i] = fc_int(call->graph, s->basic[i].start);
            s->basic[i] = FC_WHOLE_AXIS;
        }
        bool is_mask = array && array->dtype == FC_BOOL;
        if (is_mask && !array->shape.rank)
            fc_routine_fail(call, FC_ERROR_TYPE, "an index cannot be a single bool");
        s->axes += is_mask ? array->shape.rank : s->basic[i].kind == FC_INDEX_SLICE;
    }
}

static void check_mask(fc_routine_call *call, const fc_expr *mask, const fc_expr *x, int first) {
    bool fits = first + mask->shape.rank <= x->shape.rank &&
                fc_same_shape(mask->shape, (fc_shape){mask->shape.rank, x->shape.lengths + first});
    if (!fits)
        fc_routine_fail(call, FC_ERROR_INDEX, "a mask of %s does not fit %s from axis %d",
                        FC_SHAPE_TEXT(mask->shape), FC_SHAPE_TEXT(x->shape), first);
}

/* The mask, if it is the whole subscript. */
static const fc_expr *sole_mask(fc_routine_call *call, const subscript *s, const fc_expr *x) {
    if (call->failure || s->count != 1 || !s->arrays[0] || s->arrays[0]->dtype != FC_BOOL)
        return NULL;
    check_mask(call, s->arrays[0], x, 0);
    return call->failure ? NULL : s->arrays[0];
}

/* The indices of the true elements of `mask`, one vector for each of its axes. */
static void unmask(const fc_expr *mask, const fc_expr **indices) {
    const fc_expr *flat = fc_selection_of(fc_positions(mask->graph, mask->shape, 0, NULL), mask);
    for (int axis = mask->shape.rank - 1; axis > 0; axis--) {
        ptrdiff_t length = mask->shape.lengths[axis];
        const fc_expr *divisor = fc_int(mask->graph, length ? length : 1);
        indices[axis] = fc_remainder(flat, divisor);
        flat = fc_floor_divide(flat, divisor);
    }
    indices[0] = flat;
}

/* `indices` has an array or NULL for each axis of `table`. The arrays' axes go at `first`. */
static const fc_expr *take_at(const fc_expr *table, const fc_expr **indices, int first,
                              fc_edge edge) {
    int array_rank = 0, rank = 0;
    for (int axis = 0; axis < table->shape.rank; axis++) {
        if (indices[axis] && indices[axis]->shape.rank > array_rank)
            array_rank = indices[axis]->shape.rank;
        rank += !indices[axis];
    }
    rank += array_rank;
    if (rank > FC_CONFIG_RANK) return fc_with_rank(table, rank, 0);
    for (int axis = 0, kept = 0; axis < table->shape.rank; axis++) {
        const fc_expr *index = indices[axis];
        if (!index)
            indices[axis] =
                fc_positions_along(table->graph, rank, kept + (kept < first ? 0 : array_rank), 0,
                                   table->shape.lengths[axis]);
        else if (index->shape.rank)
            indices[axis] = fc_with_rank(index, rank, first + array_rank - index->shape.rank);
        kept += !index;
    }
    return fc_taken(table, indices, edge);
}

/* What the arrays of a subscript index, once its other entries have been applied. */
typedef struct indexing {
    const fc_expr *indices[MOST_ENTRIES + FC_CONFIG_RANK]; /* for each axis of the view, or NULL */
    int count;                                             /* of those that are not NULL */
    int first;                                             /* where their axes go in the result */
    int own_axis; /* the axis of the operand that the first of them indexes */
} indexing;

static const fc_expr *view_to_index(fc_routine_call *call, const fc_expr *x, const subscript *s,
                                    indexing *found) {
    *found = (indexing){0};
    if (s->axes > x->shape.rank)
        return fc_routine_fail(call, FC_ERROR_INDEX, "%d indices are too many for %s", s->axes,
                               FC_SHAPE_TEXT(x->shape));
    fc_index basic[MOST_ENTRIES + FC_CONFIG_RANK];
    const fc_expr **indices = found->indices;
    size_t count = 0;
    int own = 0, axis = 0, groups = 0, ellipses = 0;
    for (size_t i = 0; i < s->count; i++) {
        const fc_expr *array = s->arrays[i];
        bool is_ellipsis = s->basic[i].kind == FC_INDEX_ELLIPSIS;
        int width = array && array->dtype == FC_BOOL ? array->shape.rank : 1;
        if (is_ellipsis && ellipses++)
            return fc_routine_fail(call, FC_ERROR_INDEX, "there can be only one ellipsis");
        if (is_ellipsis) width = x->shape.rank - s->axes;
        if (array && (!i || !s->arrays[i - 1]) && !groups++) {
            found->first = axis;
            found->own_axis = own;
        }
        if (array) found->count += width;
        if (array && array->dtype == FC_BOOL) {
            check_mask(call, array, x, own);
            if (call->failure) return call->failure;
            unmask(array, indices + axis);
        } else if (array) {
            indices[axis] = array;
        }
        for (int k = 0; k < width; k++) basic[count++] = is_ellipsis ? FC_WHOLE_AXIS : s->basic[i];
        own += s->basic[i].kind == FC_INDEX_NEW_AXIS ? 0 : width;
        axis += width;
    }
    bool is_whole = true;
    for (size_t i = 0; i < count; i++)
        is_whole &= basic[i].kind == FC_INDEX_SLICE && basic[i].start == FC_OMITTED &&
                    basic[i].stop == FC_OMITTED && basic[i].step == 1;
    /* Arrays that stand apart put their axes first. */
    if (groups > 1) found->first = 0;
    return is_whole ? x : fc_slice(x, basic, count);
}

static const fc_expr *indexed(const fc_expr *view, indexing *found) {
    if (!found->count || fc_failed(view)) return view;
    return take_at(view, found->indices, found->first, FC_EDGE_RAISE);
}

const fc_expr *fc_build_getitem(fc_routine_call *call) {
    const fc_expr *x = fc_read_array(call, "a");
    subscript s;
    read_subscript(call, fc_given(call, "index"), &s);
    const fc_expr *mask = sole_mask(call, &s, x);
    bool counted = fc_read_flag(call, "counted", true), deferred = call->graph->defers_counts;
    if (call->failure) return NULL;
    indexing found;
    if (!mask || mask->shape.rank != x->shape.rank)
        return indexed(view_to_index(call, x, &s, &found), &found);
    call->graph->defers_counts |= !counted;
    const fc_expr *selection = fc_selection_of(x, mask);
    call->graph->defers_counts = deferred;
    return selection;
}

/* ---- Writing ---- */

/* The positions in `view`, which has one array for an index, as if that were 0 everywhere. */
static const fc_expr *offsets_of(const fc_expr *view, int indexed_axis, fc_shape shape) {
    ptrdiff_t steps[FC_CONFIG_RANK] = {0};
    for (int axis = 0; axis < view->shape.rank; axis++) {
        int place = axis < indexed_axis ? axis : axis + shape.rank - view->shape.rank;
        if (axis != indexed_axis) steps[place] = view->as.array.view.strides[axis];
    }
    return fc_positions(view->graph, shape, view->as.array.offset, steps);
}

static const fc_expr *scattered(fc_routine_call *call, const fc_expr *x, const subscript *s,
                                const fc_expr *values, fc_op function) {
    indexing found;
    const fc_expr *view =
        view_to_index(call, fc_positions(call->graph, x->shape, 0, NULL), s, &found);
    const fc_expr *places = indexed(view, &found);
    if (fc_failed(places)) return places;
    while (values->shape.rank > places->shape.rank && values->shape.lengths[0] == 1)
        values = fc_slice_along(values, 0, FC_AT(0));
    const fc_expr *operands[] = {x, fc_broadcast_to(fc_cast(values, x->dtype), places->shape),
                                 places, NULL};
    fc_sweep_node how = {
        .op = FC_SWEEP_SCATTER, .name = "scatter", .function = function, .axis = -1};
    if (found.count != 1 || !places->elements)
        return fc_sweep(how, operands, 3, x->dtype, x->shape);
    /* The kernel follows one array of indices itself, so no place is computed. */
    how.axis = found.own_axis;
    operands[2] = fc_cast(found.indices[found.first], FC_INT64);
    operands[3] = offsets_of(view, found.first, places->shape);
    return fc_sweep(how, operands, 4, x->dtype, x->shape);
}

const fc_expr *fc_build_setitem(fc_routine_call *call) {
    const fc_expr *x = fc_read_array(call, "a"), *values = fc_read_value(call, "value");
    subscript s;
    read_subscript(call, fc_given(call, "index"), &s);
    const fc_expr *mask = sole_mask(call, &s, x);
    if (call->failure) return NULL;
    int rank = x->shape.rank;
    const fc_expr *everywhere = NULL;
    if (mask && values->shape.rank <= rank - mask->shape.rank && !(values->facts & FC_TREE_IMPURE))
        everywhere =
            values->shape.rank ? fc_with_rank(values, rank, rank - values->shape.rank) : values;
    else if (mask && mask->shape.rank == rank)
        everywhere = fc_without_selection(values, &mask);
    if (!everywhere) return scattered(call, x, &s, values, FC_POSITIVE);
    everywhere = fc_cast(everywhere, x->dtype);
    if (everywhere->shape.rank) everywhere = fc_broadcast_to(everywhere, x->shape);
    return fc_where(fc_with_rank(mask, rank, 0), everywhere, x);
}

const fc_expr *fc_build_at(fc_routine_call *call) {
    const fc_expr *x = fc_read_array(call, "a"), *values = fc_read_value(call, "b");
    subscript s;
    read_subscript(call, fc_given(call, "indices"), &s);
    if (call->failure) return NULL;
    const fc_expr *zero = fc_cast(fc_int(call->graph, 0), x->dtype);
    const fc_expr *one_step = fc_checked(call, fc_binary(call->function, zero, values));
    if (call->failure) return NULL;
    if (one_step->dtype != one_step->as.call.takes[1] ||
        !fc_can_cast(one_step->dtype, x->dtype, FC_CASTING_SAME_KIND) ||
        (one_step->dtype != x->dtype && call->function != FC_ADD))
        return fc_routine_fail(call, FC_ERROR_TYPE, "cannot update %s with %s",
                               fc_dtype_name(x->dtype), fc_dtype_name(values->dtype));
    if (x->dtype != FC_FLOAT16) return scattered(call, x, &s, values, call->function);
    return fc_cast(scattered(call, fc_cast(x, FC_FLOAT32), &s, values, call->function), FC_FLOAT16);
}

/* ---- Along one axis ---- */

const fc_expr *fc_build_take(fc_routine_call *call) {
    static const char *const modes[] = {
        [FC_EDGE_RAISE] = "raise", [FC_EDGE_WRAP] = "wrap", [FC_EDGE_CLIP] = "clip", NULL};
    const fc_expr *x = fc_read_array(call, "a");
    if (!fc_given(call, "axis") && !call->failure) x = fc_checked(call, fc_flattened(x));
    const fc_expr *indices[FC_CONFIG_RANK] = {0};
    int axis = fc_read_axis(call, "axis", x->shape.rank, 0);
    indices[axis] = read_indices(call, fc_given(call, "indices"));
    fc_edge edge = (fc_edge)fc_read_choice(call, "mode", modes);
    return call->failure ? NULL : take_at(x, indices, axis, edge);
}

const fc_expr *fc_build_take_along_axis(fc_routine_call *call) {
    const fc_expr *x = fc_read_array(call, "arr");
    const fc_expr *given = read_indices(call, fc_given(call, "indices"));
    if (fc_is_given_as_none(call, "axis") && !call->failure) x = fc_checked(call, fc_flattened(x));
    int rank = x->shape.rank, chosen = fc_read_axis(call, "axis", rank, -1);
    if (given->dtype == FC_BOOL)
        fc_routine_fail(call, FC_ERROR_INDEX, "the indices cannot be bool");
    if (given->shape.rank != rank)
        fc_routine_fail(call, FC_ERROR_VALUE, "the indices need the array's rank, %d", rank);
    if (call->failure) return NULL;
    const fc_expr *indices[FC_CONFIG_RANK];
    for (int axis = 0; axis < rank; axis++)
        indices[axis] =
            axis == chosen ? given
                           : fc_positions_along(call->graph, rank, axis, 0, x->shape.lengths[axis]);
    return fc_taken(x, indices, FC_EDGE_RAISE);
}
