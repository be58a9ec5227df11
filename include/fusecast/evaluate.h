/* Running lazy trees.
 *
 * A check that fails leaves every destination untouched. Only a failure that depends on the values
 * (a negative integer exponent, an error from a user function or array type) or a cancellation can
 * leave one partly written. */
#ifndef FUSECAST_EVALUATE_H
#define FUSECAST_EVALUATE_H

#include "fusecast/expr.h"

FC_BEGIN_DECLS

/* One pass and one allocation. The tree's style decides the result's type; a dense result is in C
 * order. The result outlives the graph. */
FC_API fc_array *fc_materialize(const fc_expr *tree, fc_error *error);

/* Several results. Dense ones of one shape share a pass. On failure there is none to release. */
FC_API fc_status fc_materialize_all(const fc_expr *const *trees, size_t count, fc_array **results,
                                    fc_error *error);

/* One pass and no allocation, into an array leaf. The source stretches to the destination and is
 * cast as `same_kind`. The result is that of reading every operand first: one that overlaps the
 * destination in any way but being it is copied. */
FC_API fc_status fc_assign(const fc_expr *destination, const fc_expr *source, fc_error *error);

typedef struct fc_assignment {
    const fc_expr *destination;
    const fc_expr *source;
    fc_casting casting;
} fc_assignment;

/* Simultaneous assignments, like Python's `a, b = b, a + b`. Destinations must not overlap each
 * other. Those of the same shape share a pass. */
FC_API fc_status fc_assign_all(const fc_assignment *assignments, size_t count, fc_error *error);

/* The byte strides, one per axis, of a dense result laid out like the tree's operands: NumPy's
 * order "K", the fastest to assign into. */
FC_API void fc_natural_strides(const fc_expr *tree, ptrdiff_t *strides);

/* ---- Prepared plans ---- */

/* Assignments planned once. A plan is immutable, outlives its graph, and may run on many threads
 * at once. It always uses the fused engine, never a style's own loop. */
typedef struct fc_plan fc_plan;

/* `inputs` lists the leaves that each run supplies: strided arrays, destinations among them, and
 * parameters. Views of an input follow it. Other leaves keep their memory or value. */
FC_API fc_plan *fc_prepare(const fc_assignment *assignments, size_t count,
                           const fc_expr *const *inputs, size_t input_count, fc_error *error);

/* `arguments[i]` is new data with the dtype, shape and strides of `inputs[i]`, or points to a
 * parameter's new value. Overlap and alignment are checked again. */
FC_API fc_status fc_plan_run(const fc_plan *plan, void *const *arguments, fc_error *error);

FC_API void fc_plan_free(fc_plan *plan);

FC_END_DECLS

#endif
