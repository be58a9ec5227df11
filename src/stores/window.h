/* Windows: how a leaf lies in its store. With `z` of shape (9,4), the leaf `z[1:, ::-1].T` has
 *
 *   axis of z   first   step   length   along
 *   0           1       1      8        1
 *   1           3       -1     4        0
 */
#ifndef FC_STORES_WINDOW_H
#define FC_STORES_WINDOW_H

#include "expr/graph.h"
#include "stores/boxes.h"

/* The store that a leaf is a view of, or NULL. */
static inline const fc_store *fc_store_under(const fc_expr *x) {
    return x->kind == FC_EXPR_ARRAY ? fc_store_of(x->as.array.array) : NULL;
}

/* A leaf of `graph` over the same elements as `leaf`, but `offset` further on and with another
 * layout. Both are in the leaf's own unit, bytes or elements. */
const fc_expr *fc_leaf_with_layout(fc_graph *graph, const fc_expr *leaf, ptrdiff_t offset,
                                   fc_shape shape, const ptrdiff_t *strides);

static inline const fc_expr *fc_same_leaf(fc_graph *graph, const fc_expr *leaf) {
    return fc_leaf_with_layout(graph, leaf, 0, leaf->shape, leaf->as.array.view.strides);
}

/* The lengths that are worth reading together: the chunks, or else a short run in C order. */
void fc_natural_chunks(const fc_store *store, ptrdiff_t *chunks);

/* The axes of a leaf, from that of the longest stride. Those that do not move come first. */
void fc_axes_by_stride(const fc_expr *leaf, int *order);

/* The same elements as a leaf that has a window, on a store that regroups them. */
const fc_expr *fc_regrouped_leaf(const fc_expr *leaf);

#endif
