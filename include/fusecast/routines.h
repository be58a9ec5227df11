/* NumPy's functions that are neither element-wise nor plain reductions, called by name and with
 * NumPy's arguments. docs/routines.md lists them. Each gives a lazy tree, as any builder does.
 *
 *   fc_routine(g, "roll", FC_ARGUMENTS(FC_VALUE(u), FC_VALUE(fc_int(g, 1)),
 *                                      FC_KEYWORD("axis", fc_int(g, 0))))
 *
 * An axis, a length or a flag is a constant tree, such as that of fc_int. */
#ifndef FUSECAST_ROUTINES_H
#define FUSECAST_ROUTINES_H

#include "fusecast/expr.h"

FC_BEGIN_DECLS

/* One argument. Set one of the fields after `keyword`; with none it is Python's None. */
typedef struct fc_argument {
    const char *keyword; /* NULL for an argument by position; those come first */
    const fc_expr *value;
    const struct fc_argument *items; /* a tuple or a list, of `count` */
    size_t count;
    const char *text; /* such as a mode */
    fc_dtype dtype;
    const fc_index *index; /* a slice or an ellipsis, among the items of an index */
} fc_argument;

#ifndef __cplusplus
#define FC_VALUE(tree) ((fc_argument){.value = (tree)})
#define FC_KEYWORD(name, tree) ((fc_argument){.keyword = (name), .value = (tree)})
/* Expands to both `arguments` and `count`, or to both `items` and `count`. */
#define FC_ARGUMENTS(...)                                                                          \
    (const fc_argument[]){__VA_ARGS__}, sizeof((fc_argument[]){__VA_ARGS__}) / sizeof(fc_argument)
#endif

/* `name` is NumPy's, such as "nanmean", "linalg.norm" or "add.accumulate". Indexing with arrays is
 * "getitem". Those that write in NumPy, "setitem" and "add.at", give the updated array as a tree.
 *
 * An argument that NumPy has and Fusecast lacks is FC_ERROR_TYPE. `x[mask]` and "bincount" read
 * their operands now, to find the length of the result. Evaluating that tree after the length has
 * changed is FC_ERROR_VALUE, and it cannot be prepared. With the keyword "counted" false, `x[mask]`
 * reads nothing, and serves only a reduction of all its elements. */
FC_API const fc_expr *fc_routine(fc_graph *graph, const char *name, const fc_argument *arguments,
                                 size_t count);

/* The names, and NULL past the last. One that starts with a dot follows the name of a function. */
FC_API const char *fc_routine_name(size_t index);

FC_END_DECLS

#endif
