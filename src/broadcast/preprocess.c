/* Readying a tree for a hand-written loop. */
#include "broadcast/check.h"
#include "broadcast/hooks.h"
#include "broadcast/impure.h"
#include "broadcast/rewrite.h"
#include "core/context.h"
#include "core/dtype.h"
#include "core/shape.h"
#include "expr/alias.h"
#include "expr/call.h"
#include "expr/view.h"

typedef struct preprocessor {
    const fc_expr *destination;
    size_t held;
} preprocessor;

static const fc_expr *stretched(const fc_expr *leaf, fc_shape target) {
    if (leaf->shape.rank > target.rank) {
        int extra = leaf->graph->rules & FC_ALIGN_LEADING ? 0 : leaf->shape.rank - target.rank;
        fc_shape trimmed = {target.rank, leaf->shape.lengths + extra};
        leaf = fc_view_of(leaf, &(fc_view_request){FC_VIEW_RESHAPE, .target = trimmed});
    }
    if (fc_same_shape(leaf->shape, target)) return leaf;
    return fc_view_of(leaf, &(fc_view_request){FC_VIEW_BROADCAST, .target = target});
}

/* Whether two overlapping leaves of one shape have each element in the same place. */
static bool coincide(const fc_expr *x, const fc_expr *y) {
    const fc_array_node *a = &x->as.array;
    const fc_array_node *b = &y->as.array;
    if (a->indirect != b->indirect || fc_item_size(x->dtype) != fc_item_size(y->dtype))
        return false;
    for (int axis = 0; axis < x->shape.rank; axis++)
        if (x->shape.lengths[axis] > 1 && a->view.strides[axis] != b->view.strides[axis])
            return false;
    return a->indirect ? a->offset == b->offset : a->view.data == b->view.data;
}

static const fc_expr *ready_term(const fc_expr *term, void *data) {
    preprocessor *p = data;
    if (term->number || term->facts & FC_TREE_FOREIGN) return term;
    if (term->kind == FC_EXPR_ARRAY) {
        const fc_expr *view = stretched(term, p->destination->shape);
        if (fc_failed(view) || !fc_leaves_may_overlap(view, p->destination) ||
            coincide(view, p->destination))
            return view;
    }
    const fc_expr *copy = fc_held_copy(fc_restyle(term, (fc_style){0}), &p->held);
    return fc_failed(copy) ? copy : stretched(copy, p->destination->shape);
}

/* An exponent means something else once it is no longer a scalar. */
static const fc_expr *keep_scalar_exponent(const fc_expr *node, const fc_expr *original,
                                           void *data) {
    (void)data;
    fc_call call;
    if (!fc_expr_call(node, &call) || call.op != FC_POWER ||
        !fc_is_own_scalar(original->operands[1]))
        return NULL;
    const fc_expr *operands[] = {node->operands[0], original->operands[1]};
    call.operands = operands;
    return fc_default_broadcasted(node->style, &call);
}

const fc_expr *fc_preprocess(const fc_expr *destination, const fc_expr *tree) {
    fc_assignment assignment = {destination, tree, FC_CASTING_UNSAFE};
    fc_style winner;
    fc_error error;
    if (fc_align_assignment(&assignment, &winner, &error) ||
        fc_check_styled_assignments(&assignment, 1, &error) ||
        fc_compute_shared_impure(&assignment.source, 1, &error))
        return fc_error_node(fc_expr_graph(tree), &error);

    fc_rewrite_options options = {sizeof options,
                                  fc_is_no_call,
                                  ready_term,
                                  keep_scalar_exponent,
                                  &(preprocessor){assignment.destination, 0},
                                  .styles = FC_KEEP_STYLES};
    return fc_expr_rewrite(tree->graph, assignment.source, &options);
}
