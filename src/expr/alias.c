#include "expr/alias.h"

#include "core/array.h"
#include "core/overlap.h"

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

bool fc_leaves_may_overlap(const fc_expr *a, const fc_expr *b) {
    const fc_array_node *x = &a->as.array;
    const fc_array_node *y = &b->as.array;
    if (x->indirect != y->indirect) return x->indirect ? touches(a, b) : touches(b, a);
    if (x->view.data && y->view.data) return fc_may_overlap(&x->view, &y->view);
    if (x->indirect ? x->array != y->array : x->base != y->base) return false;
    fc_view first = relative_view(x);
    fc_view second = relative_view(y);
    return fc_may_overlap(&first, &second);
}
