/* The table of node kinds: what code that walks a tree needs to know of a node that it did not
 * make. docs/contributing.md shows how to add a row. */
#ifndef FC_EXPR_KINDS_H
#define FC_EXPR_KINDS_H

#include "expr/graph.h"

/* What happens to a slice, transpose or reshape that meets a node on its way down a tree. */
typedef enum fc_view_passage {
    FC_VIEW_ENDS,        /* at a leaf, which takes it into its strides */
    FC_VIEW_PASSES,      /* into the operands, which broadcast to the node's shape */
    FC_VIEW_PASSES_KEPT, /* into the operand, along the axes that are not reduced */
    FC_VIEW_STOPS        /* the node is held, and the view is one of that memory */
} fc_view_passage;

typedef struct fc_kind {
    fc_view_passage views;
    /* How many operands, from the first, are read whole. Views stay out of those. */
    size_t whole_operands;
    /* What the node is called in printed trees and explanations. NULL for leaves. */
    const char *(*name)(const fc_expr *node);
    /* The same operation on other operands, which are of `graph`. No style is asked, and the result
     * is dense. NULL for leaves. */
    const fc_expr *(*with_operands)(fc_graph *graph, const fc_expr *node,
                                    const fc_expr *const *operands);
} fc_kind;

/* Indexed by fc_expr_kind. */
extern const fc_kind fc_kinds[];

static inline bool fc_is_leaf(const fc_expr *node) {
    return node->kind == FC_EXPR_NUMBER || node->kind == FC_EXPR_ARRAY;
}

static inline size_t fc_whole_operands(const fc_expr *node) {
    size_t count = FC_HAS_GROUP(ROUTINES) ? fc_kinds[node->kind].whole_operands : 0;
    return count < node->operand_count ? count : node->operand_count;
}

/* A reduction's options for an operand that may have another rank. */
fc_reduce_options fc_reduce_options_as_given(const fc_expr *node);

#endif
