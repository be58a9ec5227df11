/* Views of leaves, and of whole trees by way of their leaves. None asks a style: a view is dense.
 */
#ifndef FC_EXPR_VIEW_H
#define FC_EXPR_VIEW_H

#include "core/layout.h"
#include "expr/graph.h"

typedef enum fc_view_kind {
    FC_VIEW_SLICE,
    FC_VIEW_TRANSPOSE,
    FC_VIEW_RESHAPE,
    FC_VIEW_BROADCAST,
    FC_VIEW_REAL, /* these two are only for strided leaves of a complex dtype */
    FC_VIEW_IMAG
} fc_view_kind;

typedef struct fc_view_request {
    fc_view_kind kind;
    const fc_index *indices; /* of a slice, with `count` */
    size_t count;
    const int *axes; /* of a transpose */
    fc_shape target; /* of a reshape or a broadcast */
    /* Filled in by fc_view_of. */
    fc_shape source;
    unsigned rules;
} fc_view_request;

/* What becomes of each axis of a node inside a tree that is being viewed. The node's replacement
 * has rank 0 or `rank`: the axes of the view, and then any that reductions above it will remove. */
typedef struct fc_placement {
    uint8_t rank;
    int8_t axes[FC_CONFIG_RANK]; /* an axis of the tree's root, FC_UNIT_AXIS, or FC_KEPT_AT(i) */
} fc_placement;

enum { FC_UNIT_AXIS = -1 };
/* A reduced axis, which the view leaves whole, and which becomes axis `i`. Its own inverse. */
#define FC_KEPT_AT(i) (-2 - (i))

/* How a leaf came to be a view, so that it can be done again to another. */
typedef struct fc_view_step {
    const fc_expr *parent;
    const fc_view_request *request;
    const fc_placement *placement; /* NULL if the view was taken of `parent` itself */
} fc_view_step;

/* What a view or a restyled node was made from, or NULL. */
static inline const fc_expr *fc_origin(const fc_expr *x) {
    if (x->restyled) return x->expansion;
    return x->kind == FC_EXPR_ARRAY && x->as.array.step ? x->as.array.step->parent : NULL;
}

/* Any view of any node. */
const fc_expr *fc_view_of(const fc_expr *x, const fc_view_request *request);

/* Repeats the step of a view that has a placement on `x`, which stands in for its parent. */
const fc_expr *fc_view_again(const fc_expr *view, const fc_expr *x);

/* Whether `leaf` is one of positions, or one that fc_stretch made, and so none of the user's. */
bool fc_is_internal_leaf(const fc_expr *leaf);

/* ---- Between view.c and push.c ---- */

/* Applies a request to its source shape with these strides. */
fc_status fc_view_layout(const fc_view_request *request, const ptrdiff_t *strides, size_t item_size,
                         fc_layout *layout, fc_error *error);

/* The view of `step.parent`, a leaf, that has this layout. */
const fc_expr *fc_view_leaf(fc_view_step step, const fc_layout *layout);

/* `x`, whose rank is 0 or fits `shape`, at that shape. It is still computed at its own. */
const fc_expr *fc_stretch(const fc_expr *x, fc_shape shape);

/* Moves a valid request, which lives in the graph, down to the leaves of `x`. The result has length
 * 1 on the axes along which it does not vary. */
const fc_expr *fc_push_view(const fc_expr *x, const fc_view_request *request,
                            const fc_placement *placement);

#endif
