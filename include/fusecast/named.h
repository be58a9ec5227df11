/* Named axes: operands align by name, not by position.
 *
 * A call has the axes of all its operands, in the order in which they first appear. Axes of one
 * name follow the shape rule. An operand without names aligns by position with the result. Names
 * follow reductions, slices and transposes, and an assignment matches them too.
 *
 * The names wrap the operand's own style, which still decides the result: a named sparse matrix
 * times a named vector is a named sparse matrix. */
#ifndef FUSECAST_NAMED_H
#define FUSECAST_NAMED_H

#include "fusecast/expr.h"

FC_BEGIN_DECLS

/* Gives each axis of `x` a name, in place of any that it had. The names are copied into its graph,
 * which must outlive any that the tree is rebuilt in. */
FC_API const fc_expr *fc_named(const fc_expr *x, const char *const *names, size_t count);

#ifndef __cplusplus
/* Expands to both `names` and `count`: `fc_named(x, FC_NAMES("time", "channel"))`. */
#define FC_NAMES(...)                                                                              \
    (const char *const[]){__VA_ARGS__}, sizeof((const char *[]){__VA_ARGS__}) / sizeof(char *)
#endif

/* The same values without names. */
FC_API const fc_expr *fc_unnamed(const fc_expr *x);

/* One name per axis, or NULL for a tree without names. */
FC_API const char *const *fc_expr_names(const fc_expr *x);

/* A tree with names materializes as an array with names, which holds what the tree would have given
 * without them. Both live as long as `array`, and are NULL for an array without names. */
FC_API const char *const *fc_array_names(const fc_array *array);
FC_API const fc_array *fc_array_unnamed(const fc_array *array);

FC_END_DECLS

#endif
