/* From a look-up to a value. An index that is a position within range goes into the strides of the
 * table. If all do, as for a view of a held tree, the value is plain memory and needs no step. */
#include <string.h>

#include "core/dtype.h"
#include "expr/lookup.h"
#include "plan/draft.h"

fc_strided *fc_strided_new(fc_planner *planner, fc_strided_function *run, const char *name,
                           fc_dtype dtype, int axis_count) {
    size_t bytes = sizeof(fc_strided) + (size_t)axis_count * sizeof(fc_indexed_axis);
    fc_strided *kernel = fc_planner_take(planner, bytes);
    if (!kernel) return NULL;
    memset(kernel, 0, bytes);
    kernel->run = run;
    kernel->name = name;
    kernel->dtype = dtype;
    return kernel;
}

fc_value *fc_value_address(fc_draft *draft, int origin, uintptr_t offset) {
    fc_value *value = fc_value_new(draft, FC_VALUE_MEMORY, FC_NO_DTYPE, 0);
    if (!value) return NULL;
    value->place.origin = origin;
    value->place.offset = offset;
    return value;
}

/* Moves `place` by `scale` times `position`, for every element. */
static void add_position(fc_place *place, const fc_place *position, ptrdiff_t scale) {
    place->offset += position->offset * (uintptr_t)scale;
    for (fc_axes axes = position->axes; axes && scale; axes &= axes - 1) {
        int axis = fc_lowest_axis(axes);
        place->strides[axis] = fc_stride_along(place, axis) + position->strides[axis] * scale;
        place->axes = place->strides[axis] ? place->axes | fc_axis_bit(axis)
                                           : place->axes & ~fc_axis_bit(axis);
    }
}

static bool is_position(const fc_value *value) {
    return value->kind == FC_VALUE_MEMORY && value->as.array == &fc_positions_array;
}

static bool stays_within(const fc_draft *draft, const fc_place *position, ptrdiff_t length) {
    ptrdiff_t low = (ptrdiff_t)position->offset, high = low;
    for (fc_axes axes = position->axes; axes; axes &= axes - 1) {
        int axis = fc_lowest_axis(axes);
        ptrdiff_t span = position->strides[axis] * (draft->space.lengths[axis] - 1);
        *(span < 0 ? &low : &high) += span;
    }
    return low >= 0 && high < length;
}

/* ---- The table ---- */

static bool is_readable_in_place(const fc_expr *leaf, const fc_value *first) {
    if (leaf->as.array.indirect) return fc_is_positions(leaf);
    if (first->swapped || first->misaligned) return false;
    for (int axis = 0; axis < leaf->shape.rank; axis++)
        if (leaf->as.array.view.strides[axis] % (ptrdiff_t)fc_part_size(leaf->dtype)) return false;
    return true;
}

static bool is_written(const fc_draft *draft, const fc_expr *leaf) {
    for (size_t i = 0; i < draft->written_count; i++)
        if (fc_request_overlap(draft->planner->request, leaf, draft->written[i]->destination))
            return true;
    return false;
}

/* The first element of the table, as a value that is not yet in the draft, and its strides. */
static fc_value *lower_table(fc_draft *draft, const fc_expr *table, bool in_c_order,
                             ptrdiff_t *strides) {
    fc_frame first_element = {.rank = table->shape.rank};
    for (int axis = 0; axis < table->shape.rank; axis++) first_element.axes[axis] = FC_FIXED_AXIS;
    fc_hold_reason reason = FC_HOLD_TABLE;
    if (table->kind == FC_EXPR_ARRAY && !in_c_order) {
        fc_value *first = fc_lower_leaf(draft, &first_element, table);
        if (!first) return NULL;
        if (is_written(draft, table)) {
            reason = FC_HOLD_OVERLAP;
        } else if (is_readable_in_place(table, first)) {
            for (int axis = 0; axis < table->shape.rank; axis++)
                strides[axis] = table->as.array.view.strides[axis];
            return first;
        }
    }
    const fc_hold *hold = fc_hold_whole(draft->planner, table, reason);
    for (int axis = 0; hold && axis < table->shape.rank; axis++)
        strides[axis] = hold->lengths[axis] == 1 ? 0 : hold->strides[axis];
    return fc_lower_hold(draft, &first_element, hold);
}

/* ---- The value ---- */

static fc_value *strided_value(fc_draft *draft, const fc_strided *kernel, fc_dtype dtype,
                               fc_value *const *operands, int count) {
    if (count >= FC_MAX_PLACES) {
        draft->planner->status = fc_fail(draft->planner->error, FC_ERROR_LIMIT,
                                         "more than %d axes are indexed", FC_MAX_PLACES - 2);
        return NULL;
    }
    fc_value *value = fc_value_new(draft, FC_VALUE_STRIDED, dtype, count);
    if (!value) return NULL;
    value->as.strided = kernel;
    for (int i = 0; i < count; i++) {
        if (!(value->operands[i] = operands[i])) return NULL;
        value->place.axes |= operands[i]->place.axes;
    }
    return fc_value_share(draft, value);
}

static fc_value *position_as_address(fc_draft *draft, const fc_value *position) {
    fc_value *address = fc_value_address(draft, FC_ORIGIN_ZERO, 0);
    if (address) add_position(&address->place, &position->place, 1);
    return fc_value_share(draft, address);
}

static fc_value *lower_take(fc_draft *draft, const fc_expr *node, fc_value *table,
                            const ptrdiff_t *strides, fc_value *const *indices) {
    const fc_expr *whole = node->operands[0];
    bool flat = node->as.lookup.op == FC_TAKE_FLAT;
    int count = (int)node->operand_count - 1;
    fc_strided *kernel = fc_strided_new(draft->planner, fc_take_kernel, "take", node->dtype, count);
    if (!kernel) return NULL;
    fc_value *operands[1 + FC_CONFIG_RANK] = {0};
    for (int i = 0; i < count; i++) {
        ptrdiff_t length = flat ? whole->elements : whole->shape.lengths[i];
        ptrdiff_t stride = flat ? (ptrdiff_t)fc_item_size(node->dtype) : strides[i];
        bool counts = is_position(indices[i]);
        if (counts && stays_within(draft, &indices[i]->place, length)) {
            add_position(&table->place, &indices[i]->place, stride);
            continue;
        }
        fc_indexed_axis *axis = &kernel->axes[kernel->axis_count++];
        axis->length = length;
        axis->stride = stride;
        axis->number = i;
        axis->index_dtype = counts ? FC_NO_DTYPE : indices[i]->dtype;
        operands[kernel->axis_count] = counts ? position_as_address(draft, indices[i]) : indices[i];
        kernel->cost += counts ? 2 : 6;
    }
    if (!kernel->axis_count) return fc_value_share(draft, table);
    kernel->as.take.edge = node->as.lookup.edge;
    kernel->as.take.gives_position = is_position(table);
    table->as.array = NULL;
    table->misaligned = false; /* positions count elements, not bytes */
    table->dtype = FC_NO_DTYPE;
    operands[0] = fc_value_share(draft, table);
    return strided_value(draft, kernel, node->dtype, operands, 1 + kernel->axis_count);
}

static fc_value *lower_search(fc_draft *draft, const fc_expr *node, fc_value *table,
                              ptrdiff_t stride, fc_value *sought) {
    bool hashes = node->as.lookup.op == FC_CONTAINS;
    fc_strided *kernel =
        fc_strided_new(draft->planner, hashes ? fc_contains_kernel : fc_search_kernel,
                       hashes ? "search by hash" : "binary search", table->dtype, 1);
    if (!kernel) return NULL;
    kernel->axis_count = 1;
    kernel->axes[0].length = node->operands[0]->elements;
    kernel->axes[0].stride = stride;
    kernel->as.search.right = node->as.lookup.op == FC_SEARCH_RIGHT;
    kernel->cost = hashes ? 12 : 0;
    for (ptrdiff_t left = kernel->axes[0].length; left && !hashes; left /= 2) kernel->cost += 4;
    table->dtype = FC_NO_DTYPE;
    return strided_value(draft, kernel, node->dtype,
                         (fc_value *[]){fc_value_share(draft, table), sought}, 2);
}

fc_value *fc_lower_lookup(fc_draft *draft, const fc_expr *node, fc_value *const *operands) {
    fc_lookup_op op = node->as.lookup.op;
    const fc_expr *whole = fc_expanded(node->operands[0]);
    ptrdiff_t strides[FC_CONFIG_RANK] = {0};
    bool is_vector = whole->kind == FC_EXPR_ARRAY && !whole->as.array.indirect &&
                     whole->shape.rank == 1 &&
                     whole->as.array.view.strides[0] == (ptrdiff_t)fc_item_size(whole->dtype);
    bool copied = op == FC_TAKE_FLAT || (op != FC_TAKE && !is_vector);
    fc_value *table = lower_table(draft, whole, copied, strides);
    if (!table) return NULL;
    return op <= FC_TAKE_FLAT ? lower_take(draft, node, table, strides, operands)
                              : lower_search(draft, node, table, strides[0], operands[0]);
}
