/* Broadcast styles and array types: how your own containers take part.
 *
 * Every operand has a style. The styles in a tree combine into one, and the winner decides what
 * the result is and how it is computed. Every hook is optional, may decline, and may call the
 * default that it replaces. Tables are borrowed and usually static. The `error` that a hook
 * receives is never NULL.
 *
 * `align`, `similar`, `copy` and `copyto` run during evaluation. They may build in the tree's
 * graph, and then count as its one building thread. What they build is discarded when the
 * evaluation returns, so a graph does not grow however often its trees are evaluated. */
#ifndef FUSECAST_STYLE_H
#define FUSECAST_STYLE_H

#include "fusecast/evaluate.h"
#include "fusecast/functions.h"

FC_BEGIN_DECLS

typedef struct fc_style_type fc_style_type;

/* A style is a small value. Two are the same when all three fields are. */
typedef struct fc_style {
    const fc_style_type *type; /* NULL is the dense style */
    int rank;                  /* for the dense style and those that track a rank; otherwise 0 */
    const void *data;          /* such as a device or an inner style; it must outlive the graph */
} fc_style;

typedef enum fc_style_kind {
    FC_ARRAY_STYLE = 0,  /* of any rank; beats dense */
    FC_RANKED_STYLE = 1, /* an array style that tracks its rank */
    FC_FREE_STYLE = 2    /* for a type that is no array; beats nothing without a rule */
} fc_style_kind;

/* A binary rule. It is asked in both orders, so it need only know one, and declines pairs that it
 * does not know. `graph` is there to hold the data of a new style. */
typedef fc_status fc_style_rule(fc_graph *graph, fc_style left, fc_style right, fc_style *winner,
                                fc_error *error);

struct fc_style_type {
    size_t size; /* sizeof(fc_style_type) */
    const char *name;
    fc_style_kind kind;
    bool refuses_conflict; /* meeting an array style with no rule is an error, not a dense result */

    /* What a ranked style becomes at a larger rank. */
    fc_style (*at_rank)(fc_style self, int rank);
    /* The style's own rule, asked with this style on the left. Between two styles of this type it
     * is asked once, in the order of the operands. */
    fc_style_rule *rule;

    /* An eager answer while the tree is built, or NULL to decline. */
    const fc_expr *(*broadcasted)(fc_style self, const fc_call *call);
    /* The same for a reduction, whose result is dense by default. */
    const fc_expr *(*reduced)(fc_style self, fc_reduction reduction, const fc_expr *x,
                              const fc_reduce_options *options);
    /* The shape of a call's node, with any checks. The lengths must live as long as the graph. */
    fc_status (*instantiate)(fc_style self, const fc_call *call, fc_shape *shape, fc_error *error);
    /* A view has been taken of a node of this style. Axis i of `view` comes from axis `axes[i]` of
     * that node, or is new (-1). Returns the view under the style that it should have, or NULL. */
    const fc_expr *(*viewed)(fc_style self, const fc_expr *view, const int *axes);
    /* Rewrites an assignment before it is checked, for a style that does not match axes by their
     * position. If that changes the winning style, the new winner takes over. */
    fc_status (*align)(fc_style self, fc_assignment *assignment, fc_error *error);
    /* Allocates the result, with the tree's shape and dtype. */
    fc_status (*similar)(fc_style self, const fc_expr *tree, fc_array **result, fc_error *error);
    /* The whole of materialize, for results sized by their values. */
    fc_status (*copy)(fc_style self, const fc_expr *tree, fc_array **result, fc_error *error);
    /* The loop. Shapes and casting have been checked. */
    fc_status (*copyto)(fc_style self, const fc_expr *destination, const fc_expr *tree,
                        fc_error *error);
};

/* A rule between styles that you do not own. `name` appears in messages. */
FC_API fc_status fc_context_add_rule(fc_context *context, const char *name, fc_style_rule *rule,
                                     fc_error *error);

/* Who wins. With no rule, two array styles give the style named "conflict", whose result is dense,
 * and a free style gives FC_ERROR_STYLE. */
FC_API fc_status fc_style_combine(fc_graph *graph, fc_style left, fc_style right, fc_style *winner,
                                  fc_error *error);

/* Writes "dense(2)" or the style's name into `buffer`, and returns `buffer`. */
FC_API const char *fc_style_text(fc_style style, char *buffer, size_t size);

/* The same values under another style. */
FC_API const fc_expr *fc_restyle(const fc_expr *x, fc_style style);

/* ---- The defaults ---- */

FC_API const fc_expr *fc_default_broadcasted(fc_style style, const fc_call *call);
FC_API const fc_expr *fc_default_reduced(fc_reduction reduction, const fc_expr *x,
                                         const fc_reduce_options *options);
FC_API fc_status fc_default_instantiate(const fc_call *call, fc_shape *shape, fc_error *error);
FC_API fc_status fc_default_similar(const fc_expr *tree, fc_array **result, fc_error *error);
/* The style's `similar`, then its `copyto`, then that of the result's type. */
FC_API fc_status fc_default_copy(const fc_expr *tree, fc_array **result, fc_error *error);
/* The fused engine, whatever the styles. It casts as `unsafe`. */
FC_API fc_status fc_default_copyto(const fc_expr *destination, const fc_expr *tree,
                                   fc_error *error);

/* Readies a tree for a hand-written loop: operands that overlap the destination are copied, and
 * every operand, scalars too, can be read at the destination's indices. Each reduction is computed
 * now, once. The copies count towards the memory cap. */
FC_API const fc_expr *fc_preprocess(const fc_expr *destination, const fc_expr *tree);

/* ---- Array types ---- */

/* `count` elements, numbered in C order over the whole array: `first`, `first + step`, and so on.
 * The step may be negative or zero, and a run may cross from one row into the next. */
typedef struct fc_run {
    ptrdiff_t first, step, count;
} fc_run;

typedef struct fc_array_type {
    size_t size; /* sizeof(fc_array_type) */
    const char *name;
    /* The style of its arrays; NULL for dense. */
    const fc_style_type *style;
    /* Instead of `style`, when that depends on the array. */
    fc_style (*style_of)(const fc_array *self);

    /* For a type without strided memory. `values` is contiguous. Several threads may call these at
     * once, for different runs, unless `serial` is set. */
    fc_status (*read)(const fc_array *self, fc_run run, void *values, fc_error *error);
    fc_status (*write)(const fc_array *self, fc_run run, const void *values, fc_error *error);
    bool serial;
    /* Whether `read` or `write` may touch `memory`. Without it, the array overlaps only itself.
     * To compare two such arrays, each is asked about ranges of bytes that need not exist. */
    bool (*touches)(const fc_array *self, const fc_view *memory);

    /* The loop into a destination of this type, asked after the winning style's. */
    fc_status (*copyto)(const fc_expr *destination, const fc_expr *tree, fc_error *error);
    /* Called with the state when the last reference goes. */
    void (*release)(void *state);

    /* For a type without strided memory: takes the fused engine's place, whatever the styles, for
     * checked assignments that read or write such an array at any depth. That is how stores run in
     * pieces. Prepared plans and firmware do not ask it. */
    fc_status (*engine)(const fc_assignment *assignments, size_t count, fc_error *error);
} fc_array_type;

/* An array of `type` over the elements of `storage`, which it retains. `state` is copied. */
FC_API fc_array *fc_array_typed(const fc_array_type *type, const fc_array *storage,
                                const void *state, size_t state_size, fc_error *error);

/* An array of `type` with no strided memory: it has `read`, or is the value of a free style. */
FC_API fc_array *fc_array_custom(const fc_context *context, const fc_array_type *type,
                                 fc_dtype dtype, fc_shape shape, const void *state,
                                 size_t state_size, fc_error *error);

/* NULL for a plain array. */
FC_API const fc_array_type *fc_array_type_of(const fc_array *array);
FC_API void *fc_array_state(const fc_array *array);

/* Where a leaf lies in an array that has `read`: its element (i, j) is the array's element number
 * `*first + i * steps[0] + j * steps[1]`. Returns the steps, or NULL for any other node. */
FC_API const ptrdiff_t *fc_expr_steps(const fc_expr *leaf, ptrdiff_t *first);

FC_END_DECLS

#endif
