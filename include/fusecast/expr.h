/* Building lazy trees.
 *
 * A graph owns every node built in it, so calls nest and there is nothing to free but the graph.
 * A builder never returns NULL: a failure gives an error node, which travels up the tree and is
 * reported once, by evaluation. Where several operands have failed, the leftmost is reported.
 * Nodes are immutable. One thread at a time may build in a graph, which holds up to 100,000. */
#ifndef FUSECAST_EXPR_H
#define FUSECAST_EXPR_H

#include "fusecast/array.h"

FC_BEGIN_DECLS

/* ---- Graphs ---- */

typedef struct fc_graph_options {
    size_t size; /* sizeof(fc_graph_options) */
    const fc_context *context;
    unsigned rules; /* FC_STRICT, FC_ALIGN_LEADING */
    void *buffer;   /* the graph starts here, and allocates only when it is full */
    size_t buffer_size;
} fc_graph_options;

/* NULL when out of memory. Builders accept that NULL and report it as an error node. */
FC_API fc_graph *fc_graph_new(const fc_context *context);
FC_API fc_graph *fc_graph_new_with(const fc_graph_options *options);
FC_API void fc_graph_free(fc_graph *graph);

FC_API const fc_context *fc_graph_context(const fc_graph *graph);
FC_API unsigned fc_graph_rules(const fc_graph *graph);
/* Memory that lives as long as the graph, aligned for any type. NULL when out of memory. */
FC_API void *fc_graph_allocate(fc_graph *graph, size_t bytes);

/* ---- Leaves ---- */

/* Borrow memory, which is read at evaluation. `fc_wrap` takes C order. With NULL for the data, a
 * leaf stands for a layout alone, which is enough to explain a tree or prepare a plan. */
FC_API const fc_expr *fc_wrap(fc_graph *graph, fc_dtype dtype, void *data, fc_shape shape);
FC_API const fc_expr *fc_wrap_const(fc_graph *graph, fc_dtype dtype, const void *data,
                                    fc_shape shape);
FC_API const fc_expr *fc_wrap_view(fc_graph *graph, const fc_view *view);

/* The graph retains the array. */
FC_API const fc_expr *fc_operand(fc_graph *graph, const fc_array *array);

/* Weak numbers, which take on the dtype of the array that they meet, as Python's do in NumPy. An
 * operator, `abs`, `real` or `imag` on weak numbers alone follows Python and stays weak. Integers
 * may then grow to 1,536 bits, or 160 in a build without float64. */
FC_API const fc_expr *fc_num(fc_graph *graph, double value);
FC_API const fc_expr *fc_numf(fc_graph *graph, float value);
FC_API const fc_expr *fc_int(fc_graph *graph, int64_t value);
/* A weak number of the kind of `dtype`, copied from one element at `value`. */
FC_API const fc_expr *fc_weak(fc_graph *graph, fc_dtype dtype, const void *value);
/* The same, but each run of a prepared plan may give it a new value. An error that depends on the
 * value, such as a division by zero, is reported by the evaluation or the run. */
FC_API const fc_expr *fc_parameter(fc_graph *graph, fc_dtype dtype, const void *value);
/* A copy of one element that keeps its dtype in promotion, like `np.float32(2)`. */
FC_API const fc_expr *fc_scalar(fc_graph *graph, fc_dtype dtype, const void *value);

/* Names a leaf in every tree that has it, for printing and explanations, and returns the leaf. The
 * name is copied, and is the one thing about a node that can change. */
FC_API const fc_expr *fc_label(const fc_expr *leaf, const char *name);

/* An error node, for hooks and for builders of your own. */
FC_API const fc_expr *fc_error_node(fc_graph *graph, const fc_error *error);

/* ---- Views ----
 *
 * As in array.h, but `fc_broadcast_to` aligns by the graph's rule. A view of a call or a reduction
 * moves down to its leaves, so only the elements in view are computed, and a reshape that a
 * leaf's strides do not allow holds a copy. A view has the dense style unless a `viewed` hook gives
 * it another. `fc_real` and `fc_imag` of complex memory are views too. */

FC_API const fc_expr *fc_slice(const fc_expr *x, const fc_index *indices, size_t count);
FC_API const fc_expr *fc_transpose(const fc_expr *x, const int *axes);
FC_API const fc_expr *fc_reshape(const fc_expr *x, fc_shape shape);
FC_API const fc_expr *fc_broadcast_to(const fc_expr *x, fc_shape shape);

/* ---- Reductions ---- */

typedef enum fc_reduction {
    FC_SUM = 0,
    FC_PROD = 1,
    FC_MIN = 2,
    FC_MAX = 3,
    FC_MEAN = 4,
    FC_VAR = 5,
    FC_STD = 6,
    FC_ANY = 7,
    FC_ALL = 8,
    FC_ARGMIN = 9,
    FC_ARGMAX = 10
} fc_reduction;

typedef struct fc_reduce_options {
    size_t size;     /* sizeof(fc_reduce_options) */
    const int *axes; /* NULL for all of them; a negative axis counts from the end */
    int axis_count;  /* FC_ARGMIN and FC_ARGMAX take one axis, or all */
    bool keepdims;
    int ddof;       /* for FC_VAR and FC_STD */
    fc_dtype dtype; /* for FC_SUM, FC_PROD and the averages; FC_NO_DTYPE for NumPy's choice */
} fc_reduce_options;

/* NULL options reduce over every axis. FC_VAR and FC_STD read `x` twice, so it must be pure. */
FC_API const fc_expr *fc_reduce(fc_reduction reduction, const fc_expr *x,
                                const fc_reduce_options *options);
FC_API const fc_expr *fc_reduce_axis(fc_reduction reduction, const fc_expr *x, int axis);

/* "sum" and so on; NULL past the last. */
FC_API const char *fc_reduction_name(fc_reduction reduction);

FC_END_DECLS

#endif
