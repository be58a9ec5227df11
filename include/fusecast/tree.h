/* Looking into lazy trees and rewriting them. What is returned lives as long as the graph. */
#ifndef FUSECAST_TREE_H
#define FUSECAST_TREE_H

#include "fusecast/style.h"

FC_BEGIN_DECLS

typedef enum fc_expr_kind {
    FC_EXPR_ERROR = 0,
    FC_EXPR_NUMBER = 1, /* a weak number */
    FC_EXPR_ARRAY = 2,  /* wrapped memory, an array, or a view of either */
    FC_EXPR_CALL = 3,
    FC_EXPR_REDUCTION = 4,
    /* Routines make the rest. A style that does not know one computes it whole, as a reduction. */
    FC_EXPR_LOOKUP = 5, /* reads its first operand at places that the others, element-wise, give */
    FC_EXPR_JOIN = 6,   /* its operands end to end */
    FC_EXPR_SWEEP = 7   /* a scan, a selection, a scatter, or quantiles */
} fc_expr_kind;

/* FC_OK, or the error that an error node carries. */
FC_API fc_status fc_expr_status(const fc_expr *x, fc_error *error);

FC_API fc_expr_kind fc_expr_kind_of(const fc_expr *x);
FC_API fc_graph *fc_expr_graph(const fc_expr *x);
FC_API fc_dtype fc_expr_dtype(const fc_expr *x);
FC_API fc_shape fc_expr_shape(const fc_expr *x);
FC_API fc_style fc_expr_style(const fc_expr *x);
/* Whether the tree is pure and holds no parameter and no array, so that its value cannot change. */
FC_API bool fc_expr_is_constant(const fc_expr *x);
/* Whether it is a weak number, or an operator on those alone. */
FC_API bool fc_expr_is_weak(const fc_expr *x);
/* Whether the tree calls no impure function. */
FC_API bool fc_expr_is_pure(const fc_expr *x);

/* A leaf has no operands. */
FC_API size_t fc_expr_operand_count(const fc_expr *x);
FC_API const fc_expr *fc_expr_operand(const fc_expr *x, size_t index);

/* Each is NULL or false for a node that has no such thing. */
FC_API bool fc_expr_call(const fc_expr *x, fc_call *call);
/* It is false too unless the caller has set `options->size`, which says how much to fill in. The
 * axes come back ascending and non-negative. */
FC_API bool fc_expr_reduction(const fc_expr *x, fc_reduction *reduction,
                              fc_reduce_options *options);
/* Of a leaf with strided memory. */
FC_API const fc_view *fc_expr_view(const fc_expr *x);
/* Of a leaf that is a whole array, not a view of one. */
FC_API const fc_array *fc_expr_array(const fc_expr *x);
FC_API const char *fc_expr_label(const fc_expr *x);

/* Visits each distinct node once, operands first and from the left, until one visit returns
 * something other than FC_OK, which is then returned. `error` is filled in for an error node, which
 * is not walked, or when a large tree finds no memory. */
typedef fc_status fc_visitor(const fc_expr *node, void *data);
FC_API fc_status fc_expr_walk(const fc_expr *tree, fc_visitor *visit, void *data, fc_error *error);

/* The leftmost array of `type` in the tree, however deep and under any view. NULL if there is none,
 * or the walk fails. */
FC_API const fc_array *fc_expr_find(const fc_expr *tree, const fc_array_type *type);

typedef const fc_expr *fc_replacer(const fc_expr *leaf, void *data);

/* The style of a node that is made again. */
typedef enum fc_restyling {
    FC_ASK_STYLES = 0,  /* that of its new operands, whose hooks run as for any new node */
    FC_KEEP_STYLES = 1, /* the one that it had, and no hook answers eagerly */
    FC_DROP_STYLES = 2  /* dense */
} fc_restyling;

/* Each callback is optional, and returns NULL to keep what it is given. */
typedef struct fc_rewrite_options {
    size_t size; /* sizeof(fc_rewrite_options) */
    /* Whether to treat a node as a leaf. It may be asked more than once. */
    bool (*stops_at)(const fc_expr *node, void *data);
    /* Asked once for each distinct leaf, from the left. */
    fc_replacer *replace;
    /* Asked once for each distinct node, operands first. `node` is what `original` has become. */
    const fc_expr *(*revise)(const fc_expr *node, const fc_expr *original, void *data);
    void *data;
    /* Whether `x.T` is a view of the leaf `x`, as in fc_expr_rebuild, or a leaf of its own. */
    bool under_views;
    fc_restyling styles;
} fc_rewrite_options;

/* Builds the tree again in `graph`, which may be its own. Shared nodes stay shared, and a subtree
 * in which nothing changes is not copied within a graph. It stops at the first error node. */
FC_API const fc_expr *fc_expr_rewrite(fc_graph *graph, const fc_expr *tree,
                                      const fc_rewrite_options *options);

/* The commonest rewrite: the same tree over other leaves. Views of a leaf become the same views of
 * its replacement, which must keep the leaf's shape if a view of a call moved down to it. `replace`
 * may be NULL. */
FC_API const fc_expr *fc_expr_rebuild(fc_graph *graph, const fc_expr *tree, fc_replacer *replace,
                                      void *data);

/* The same values as one call of one function, whose operands are the tree's distinct arrays and
 * reductions. Numbers are built into the function, which lives as long as the graph. */
FC_API const fc_expr *fc_expr_flatten(const fc_expr *tree);

/* Computes the element at `index`, one entry per axis, as `dtype`. It only reads the graph. */
FC_API fc_status fc_expr_read(const fc_expr *tree, const ptrdiff_t *index, fc_dtype dtype,
                              void *value, fc_error *error);

/* Writes "add(multiply(a, b), c)", then the style, dtype and shape. A tree too long for `buffer`
 * is abridged. Returns `buffer`. */
FC_API const char *fc_expr_text(const fc_expr *tree, char *buffer, size_t size);

FC_END_DECLS

#endif
