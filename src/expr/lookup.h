/* Look-ups: nodes that read a table, their first operand, at places that the others give. The table
 * is read whole, so the engine holds one that is not in memory. The others broadcast, as in a call.
 * None of these asks a style. */
#ifndef FC_EXPR_LOOKUP_H
#define FC_EXPR_LOOKUP_H

#include "expr/graph.h"

/* An int64 leaf without memory: its element (i, j) is `first + i * steps[0] + j * steps[1]`, and
 * NULL steps count in C order. As an index it costs nothing, for it goes into the table's strides.
 */
const fc_expr *fc_positions(fc_graph *graph, fc_shape shape, ptrdiff_t first,
                            const ptrdiff_t *steps);
/* `length` positions from `first` along one of `rank` axes. The others have length 1. */
const fc_expr *fc_positions_along(fc_graph *graph, int rank, int axis, ptrdiff_t first,
                                  ptrdiff_t length);

extern const fc_array fc_positions_array;

static inline bool fc_is_positions(const fc_expr *x) {
    return FC_HAS_GROUP(ROUTINES) && x->kind == FC_EXPR_ARRAY &&
           x->as.array.array == &fc_positions_array;
}

/* The error node for an operand whose style would lose its meaning if it were read whole, or for a
 * failed one. Else NULL. */
const fc_expr *fc_whole_operand_fault(const fc_expr *x, const char *operation);

/* FC_TAKE has an integer operand for each axis of the table, and the others have one operand. */
const fc_expr *fc_lookup(fc_lookup_node how, const fc_expr *table, const fc_expr *const *operands,
                         size_t count);

/* The values of `x`, as a node that takes any view without passing it on to `x`. */
const fc_expr *fc_view_barrier(const fc_expr *x);

/* Whether the part of a tree that a view would copy has more than `most` nodes, counting a shared
 * one for each use. It takes time in proportion to `most`. */
bool fc_has_more_nodes(const fc_expr *x, int most);

/* For the table of kinds. */
const char *fc_lookup_name(const fc_expr *node);
const fc_expr *fc_lookup_with(fc_graph *graph, const fc_expr *node, const fc_expr *const *operands);

#endif
