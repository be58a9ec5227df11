/* The nodes of a lazy tree and the graph that owns them. */
#ifndef FC_EXPR_NODE_H
#define FC_EXPR_NODE_H

#include "core/arena.h"
#include "core/config.h"
#include "core/edge.h"
#include "fusecast/tree.h"

typedef struct fc_number fc_number; /* expr/number.h */

/* Facts that a node inherits from its operands. */
enum {
    FC_TREE_IMPURE = 1,
    FC_TREE_REDUCES = 2, /* or in any other way reads elements at other indices than its own */
    FC_TREE_HAS_ARRAY = 4,
    FC_TREE_HAS_PARAMETER = 8,
    FC_TREE_FOREIGN = 16,    /* a style gave a shape or a value that the engine cannot compute */
    FC_TREE_PERMUTED = 32,   /* the strides of a leaf do not descend, as in Fortran order */
    FC_TREE_COUNTED = 64,    /* a length was computed from values, when the tree was built */
    FC_TREE_UNCOUNTED = 128, /* one should have been, but there were no values yet */
    FC_TREE_ASSUMED = 4096,  /* the same, so it is the least that was asked for, and is checked */
    FC_TREE_SIZED_BY_VALUES = FC_TREE_COUNTED | FC_TREE_UNCOUNTED | FC_TREE_ASSUMED,
    /* One bit, from the lowest, for each view that has moved down through the tree to a leaf. */
    FC_TREE_VIEWED_ONCE = 256,
    FC_TREE_VIEWED = 15 * FC_TREE_VIEWED_ONCE,
    FC_TREE_OWN_ENGINE = 4096 /* the type of a leaf has an `engine` */
};

typedef struct fc_array_node {
    /* For a type with `read`, `view.data` is NULL, and strides and `offset` count elements. */
    fc_view view;
    const fc_array *array; /* NULL for wrapped memory */
    const fc_expr *base;   /* the leaf that this is a view of; itself if it is no view */
    ptrdiff_t offset; /* from the base's first element; `view.data`, unless NULL, includes it */
    bool indirect;    /* elements come through `read` and `write` */
    bool copied;      /* made by fc_scalar: the element lives in the graph */
    const struct fc_view_step *step; /* how a view was made (expr/view.h); NULL if it is none */
} fc_array_node;

typedef struct fc_call_node {
    fc_op op;
    fc_dtype computes_in;        /* selects the kernel of a built-in function */
    const fc_dtype *takes;       /* the dtype that each operand is cast to first */
    const fc_function *function; /* these two for FC_USER_FUNCTION */
    const fc_signature *signature;
    uint32_t first_id; /* of an impure call: that of the node that this is a view of, or its own */
} fc_call_node;

typedef struct fc_reduction_node {
    fc_reduction reduction;
    fc_dtype computes_in; /* the operand is cast to this first */
    uint32_t axes;        /* bit i: axis i of the operand is reduced */
    bool keepdims;
    bool whole; /* no axes were named, so an operand of another rank would lose all of its own */
    bool skips_nan; /* an extreme of floats, and only in an expansion */
    int ddof;
    fc_dtype requested_dtype;
    const int *axis_list; /* the same axes, ascending */
} fc_reduction_node;

typedef enum fc_lookup_op {
    FC_TAKE,
    FC_TAKE_FLAT, /* by one index that counts in C order */
    FC_SEARCH_LEFT,
    FC_SEARCH_RIGHT,
    FC_CONTAINS /* whether the result of an FC_SWEEP_SET has these bits */
} fc_lookup_op;

typedef struct fc_lookup_node {
    fc_lookup_op op;
    fc_edge edge;
} fc_lookup_node;

typedef enum fc_sweep_op {
    FC_SWEEP_SCAN,
    FC_SWEEP_SELECT,
    FC_SWEEP_SCATTER,
    FC_SWEEP_QUANTILES,
    FC_SWEEP_SET
} fc_sweep_op;

typedef struct fc_sweep_node {
    fc_sweep_op op;
    const char *name;      /* static */
    fc_op function;        /* of a scan or a scatter, where FC_POSITIVE overwrites */
    int axis;              /* of a scan */
    unsigned length_facts; /* one of FC_TREE_SIZED_BY_VALUES, or 0 */
    bool may_be_padded;    /* it is as long as was asked for, whatever the values need */
    bool skips_nan, is_median;
} fc_sweep_node;

/* What an error node carries. If a call or a reduction failed, the node has its operands. */
typedef struct fc_failure {
    fc_status status;
    int line, column;
    const char *message;
    const fc_call *call;   /* the call that failed, or NULL */
    const char *operation; /* the name of the function, reduction or view that failed, or NULL */
} fc_failure;

struct fc_expr {
    fc_graph *graph; /* NULL in the error nodes that need no memory */
    fc_expr_kind kind;
    fc_dtype dtype;
    uint32_t id;    /* counts up within a graph, so operands come before their users */
    uint32_t size;  /* an upper bound on the distinct nodes below and including this one, those
                       of expansions too; never more than `id` + 1 */
    unsigned facts; /* FC_TREE_* */
    bool restyled;  /* a copy of `expansion` under another style */
    fc_shape shape;
    ptrdiff_t elements; /* the product of the shape */
    fc_style style;
    const char *label;
    const fc_expr *const *operands;
    size_t operand_count;

    /* Set on every weak node: a number, or an operator on parameters and numbers alone. */
    const fc_number *number;

    /* The same dtype, shape and values in simpler terms, which the engine computes instead: `mean`
     * as a sum and a division, `x**2` as `square(x)`. It is built first, and may itself have one.
     */
    const fc_expr *expansion;

    union {
        fc_array_node array;
        fc_call_node call;
        fc_reduction_node reduction;
        fc_lookup_node lookup;
        int join_axis;
        fc_sweep_node sweep;
        fc_dtype
            parameter_dtype; /* FC_EXPR_NUMBER: what fc_parameter was given, else FC_NO_DTYPE */
        const fc_failure *failure;
    } as;
};

/* While a plan's builder runs. What it computes may shape its trees, so the plan must know. */
typedef struct fc_recording {
    unsigned facts_read; /* of every tree that was computed */
} fc_recording;

struct fc_graph {
    fc_arena arena;
    const fc_context *context; /* never NULL */
    unsigned rules;
    uint32_t node_count;
    uint32_t hidden_count; /* of those, the nodes of expansions, which FC_MAX_NODES leaves out */
    bool has_statements;   /* a formula's were scheduled by how their operands overlap */
    const struct fc_foresight *foresight; /* while statements are due to change values */
    bool defers_counts;                   /* values are not to be read now, even to find a length */
    struct fc_retained *retained;         /* the arrays to release */
    fc_recording *recording;              /* or NULL */
};

static inline void fc_note_computed(const fc_expr *tree) {
    if (tree->graph->recording) tree->graph->recording->facts_read |= tree->facts;
}

/* The node that the engine computes for `x`. */
static inline const fc_expr *fc_expanded(const fc_expr *x) {
    while (x->expansion) x = x->expansion;
    return x;
}

/* Stores a weak number as one element of `dtype`, as NumPy does when it meets an array of that
 * dtype. An integer that does not fit is FC_ERROR_OVERFLOW; a higher kind is cast. */
fc_status fc_number_store(const fc_number *number, fc_dtype dtype, void *element, fc_error *error);

#endif
