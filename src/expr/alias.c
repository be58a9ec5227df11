#include "expr/alias.h"

#include <stdlib.h>

#include "core/array.h"
#include "core/overlap.h"
#include "core/shape.h"

/* Leaves without an address are compared by their offsets in the array or base that they share. */
static fc_view relative_view(const fc_array_node *leaf) {
    fc_view view = leaf->view;
    view.data = (void *)(UINTPTR_MAX / 2 + (uintptr_t)leaf->offset);
    if (leaf->indirect) view.dtype = FC_UINT8;
    return view;
}

static bool touches(const fc_expr *indirect, const fc_expr *strided) {
    const fc_array_type *type = indirect->as.array.array->type;
    const fc_view *memory = &strided->as.array.view;
    return type->touches && memory->data && type->touches(indirect->as.array.array, memory);
}

/* Two array types say only whether they touch given memory. So the addresses are halved, again and
 * again, for as long as both touch a half. Running out of questions counts as overlap. */
static bool both_touch(const fc_array *a, const fc_array *b, uintptr_t start, ptrdiff_t bytes,
                       int *questions) {
    ptrdiff_t stride = 1;
    fc_view memory = {(void *)start, FC_UINT8, FC_READ_ONLY, {1, &bytes}, &stride};
    if (--*questions < 0) return true;
    if (!a->type->touches(a, &memory) || !b->type->touches(b, &memory)) return false;
    ptrdiff_t half = bytes / 2;
    return !half || both_touch(a, b, start, half, questions) ||
           both_touch(a, b, start + (uintptr_t)half, bytes - half, questions);
}

static bool share_hidden_memory(const fc_array *a, const fc_array *b) {
    const ptrdiff_t quarter = PTRDIFF_MAX / 2; /* of all addresses */
    int questions = FC_ROOMY ? 1000 : 0;       /* halving takes more stack than firmware has */
    if (!a->type->touches || !b->type->touches) return false;
    for (uintptr_t i = 0; i < 4; i++)
        if (both_touch(a, b, 1 + i * (uintptr_t)quarter, quarter, &questions)) return true;
    return false;
}

bool fc_leaves_may_overlap(const fc_expr *a, const fc_expr *b) {
    const fc_array_node *x = &a->as.array;
    const fc_array_node *y = &b->as.array;
    if (x->indirect != y->indirect) return x->indirect ? touches(a, b) : touches(b, a);
    if (x->view.data && y->view.data) return fc_may_overlap(&x->view, &y->view);
    if (x->indirect && x->array != y->array) return share_hidden_memory(x->array, y->array);
    if (!x->indirect && x->base != y->base) return false;
    fc_view first = relative_view(x);
    fc_view second = relative_view(y);
    return fc_may_overlap(&first, &second);
}

bool fc_is_same_view(const fc_expr *a, const fc_expr *b) {
    const fc_array_node *x = &a->as.array;
    const fc_array_node *y = &b->as.array;
    if (x->indirect || y->indirect || a->dtype != b->dtype || x->view.data != y->view.data ||
        ((x->view.flags ^ y->view.flags) & FC_BYTE_SWAPPED) || !fc_same_shape(a->shape, b->shape))
        return false;
    if (!x->view.data && (x->base != y->base || x->offset != y->offset)) return false;
    for (int axis = 0; axis < a->shape.rank; axis++)
        if (a->shape.lengths[axis] > 1 && x->view.strides[axis] != y->view.strides[axis])
            return false;
    return true;
}

/* ---- Many destinations ---- */

typedef struct fc_memory_extent {
    uintptr_t low;
    uintptr_t reach; /* the furthest end of this one and of all that start before it */
    size_t assignment;
} extent;

static extent extent_of(const fc_expr *leaf, size_t assignment) {
    const fc_view *view = &leaf->as.array.view;
    fc_span span = fc_view_span(view);
    uintptr_t data = (uintptr_t)view->data;
    return (extent){data + (uintptr_t)span.low, data + (uintptr_t)span.high, assignment};
}

static int by_address(const void *left, const void *right) {
    uintptr_t a = ((const extent *)left)->low, b = ((const extent *)right)->low;
    return (a > b) - (a < b);
}

fc_destinations fc_sort_destinations(const fc_assignment *assignments, size_t count,
                                     fc_arena *arena) {
    const fc_destinations unsorted = {assignments, count, NULL};
    if (!FC_ROOMY || count <= FC_FEW_DESTINATIONS) return unsorted;
    extent *sorted = FC_ARENA_NEW(arena, extent, count);
    if (!sorted) return unsorted;
    for (size_t i = 0; i < count; i++) {
        if (!assignments[i].destination->as.array.view.data) return unsorted;
        sorted[i] = extent_of(assignments[i].destination, i);
    }
    qsort(sorted, count, sizeof *sorted, by_address);
    for (size_t i = 1; i < count; i++)
        if (sorted[i].reach < sorted[i - 1].reach) sorted[i].reach = sorted[i - 1].reach;
    return (fc_destinations){assignments, count, sorted};
}

/* How many start below `address`. */
static size_t count_below(const fc_destinations *destinations, uintptr_t address) {
    size_t low = 0, high = destinations->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (destinations->sorted[middle].low < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool fc_find_overlap(const fc_destinations *destinations, const fc_expr *leaf, size_t end,
                     size_t *found) {
    const extent *sorted = FC_ROOMY && leaf->as.array.view.data ? destinations->sorted : NULL;
    extent own = sorted ? extent_of(leaf, 0) : (extent){0};
    for (size_t i = sorted ? count_below(destinations, own.reach) : end; i-- > 0;) {
        if (sorted && sorted[i].reach <= own.low) break;
        *found = sorted ? sorted[i].assignment : i;
        if (*found < end &&
            fc_leaves_may_overlap(destinations->assignments[*found].destination, leaf))
            return true;
    }
    return false;
}
