/* What the files that consult styles share. */
#ifndef FC_BROADCAST_HOOKS_H
#define FC_BROADCAST_HOOKS_H

#include "core/array.h"
#include "expr/graph.h"

/* The hook of a style, or NULL. */
#define FC_HOOK(style, hook) ((style).type ? (style).type->hook : NULL)

static inline bool fc_same_style(fc_style a, fc_style b) {
    return a.type == b.type && a.rank == b.rank && a.data == b.data;
}

/* fc_style_combine, but it declines where a free style has no rule. */
fc_status fc_style_join(fc_graph *graph, fc_style left, fc_style right, fc_style *winner,
                        fc_error *error);

/* A hook reports into an error of its own, so that one which declines leaves the caller's
 * untouched and one which gives no reason is still named. This readies and returns `report`. */
static inline fc_error *fc_blank(fc_error *report) {
    report->message[0] = '\0';
    return report;
}

/* Returns `status`, and passes on the report if that is a failure. */
fc_status fc_hook_outcome(fc_status status, const fc_error *report, const char *hook,
                          const char *owner, fc_error *error);

/* The array type of a leaf, or NULL. */
static inline const fc_array_type *fc_leaf_type(const fc_expr *leaf) {
    return leaf->as.array.array ? leaf->as.array.array->type : NULL;
}

/* Whether `style` or the destination's type may want to run the loop. */
static inline bool fc_has_own_loop(fc_style style, const fc_expr *destination) {
    const fc_array_type *type = fc_leaf_type(destination);
    return FC_HOOK(style, copyto) || (type && type->copyto);
}

/* Offers a checked assignment to `style`, then to the destination's type, then to the engine. */
fc_status fc_run_loop(fc_style style, const fc_assignment *assignment, fc_error *error);

/* Makes `leaf` stand for `view` without adding to the graph, which other threads may be reading.
 * It borrows the shape and strides. */
static inline void fc_outside_leaf(fc_expr *leaf, fc_graph *graph, const fc_view *view,
                                   ptrdiff_t elements) {
    *leaf = (fc_expr){.graph = graph,
                      .kind = FC_EXPR_ARRAY,
                      .dtype = view->dtype,
                      .size = 1,
                      .facts = FC_TREE_HAS_ARRAY,
                      .shape = view->shape,
                      .elements = elements,
                      .style = {.rank = view->shape.rank},
                      .as.array = {.view = *view, .base = leaf}};
}

/* Discards what was built in `graph` since `mark` was copied from it. If nothing was, the graph is
 * only read. */
void fc_graph_rewind(fc_graph *graph, const fc_graph *mark);

/* Asks the tree's `similar`, or allocates a dense result. On failure, `*result` may be set and is
 * the caller's to release. */
fc_status fc_allocate_result(const fc_expr *tree, fc_array **result, fc_error *error);

/* Computes `x` into a leaf that its graph keeps, if that keeps `*held` within the memory cap. */
const fc_expr *fc_held_copy(const fc_expr *x, size_t *held);

#endif
