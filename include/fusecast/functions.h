/* Calling element-wise functions, built-in and your own. A call computes nothing: it returns a
 * node. Each row of functions.def gives a builder here: fc_add(x, y), fc_sin(x), fc_where(c, x, y).
 */
#ifndef FUSECAST_FUNCTIONS_H
#define FUSECAST_FUNCTIONS_H

#include "fusecast/expr.h"

FC_BEGIN_DECLS

typedef enum fc_op {
    FC_USER_FUNCTION = 0,
    FC_CAST = 1,
#define FC_FUNCTION(number, CONSTANT, ...) FC_##CONSTANT = (number),
#include "fusecast/functions.def"
#undef FC_FUNCTION
    FC_NO_OP = -1
} fc_op;

/* NULL past the last function. */
FC_API const char *fc_op_name(fc_op op);
FC_API int fc_op_arity(fc_op op);
/* By NumPy's name or one of its aliases, such as "abs" or "atan2"; else FC_NO_OP. */
FC_API fc_op fc_op_named(const char *name);

FC_API const fc_expr *fc_apply(fc_op op, const fc_expr *const *operands, size_t count);

/* Like NumPy's `astype`, but a float that an integer cannot hold saturates, and NaN gives 0. */
FC_API const fc_expr *fc_cast(const fc_expr *x, fc_dtype dtype);

#define FC_BUILDER_1(op, builder)                                                                  \
    static inline const fc_expr *builder(const fc_expr *x) { return fc_apply(op, &x, 1); }
#define FC_BUILDER_2(op, builder)                                                                  \
    static inline const fc_expr *builder(const fc_expr *x, const fc_expr *y) {                     \
        const fc_expr *operands[] = {x, y};                                                        \
        return fc_apply(op, operands, 2);                                                          \
    }
#define FC_BUILDER_3(op, builder)                                                                  \
    static inline const fc_expr *builder(const fc_expr *x, const fc_expr *y, const fc_expr *z) {   \
        const fc_expr *operands[] = {x, y, z};                                                     \
        return fc_apply(op, operands, 3);                                                          \
    }
#define FC_FUNCTION(number, CONSTANT, name, arity, ...) FC_BUILDER_##arity(FC_##CONSTANT, fc_##name)
#include "fusecast/functions.def"
FC_BUILDER_1(FC_ABSOLUTE, fc_abs)
#undef FC_FUNCTION
#undef FC_BUILDER_1
#undef FC_BUILDER_2
#undef FC_BUILDER_3

/* ---- User functions ---- */

/* Computes one element. `operands[i]` points to one element of the i-th operand. */
typedef fc_status fc_scalar_function(void *result, const void *const *operands, void *data,
                                     fc_error *error);

/* Computes `count` elements. All arrays are contiguous and aligned, and `results` may be the very
 * same memory as an operand. */
typedef fc_status fc_block_function(ptrdiff_t count, void *results, const void *const *operands,
                                    void *data, fc_error *error);

/* Give `scalar` or `block`. */
typedef struct fc_signature {
    fc_dtype result;
    const fc_dtype *operands;
    fc_scalar_function *scalar;
    fc_block_function *block;
} fc_signature;

/* A pure function may be called from several threads, and less often than once per element. An
 * impure one runs exactly once per result element, in C order, on the calling thread. A node of it
 * that several passes or reductions read is computed once, at its own shape, and held. */
typedef struct fc_function {
    size_t size; /* sizeof(fc_function) */
    const char *name;
    int arity;
    bool impure;
    const fc_signature *signatures; /* the first to which the operands cast safely is used */
    size_t signature_count;
    void *data;
} fc_function;

/* `function` is borrowed: it must outlive the graphs and plans that use it. */
FC_API const fc_expr *fc_apply_function(fc_graph *graph, const fc_function *function,
                                        const fc_expr *const *operands, size_t count);

/* Lets formulas call `function` by its name. */
FC_API fc_status fc_context_add_function(fc_context *context, const fc_function *function,
                                         fc_error *error);

/* A call as a value: what a node holds, and what a style's hooks are asked about. */
typedef struct fc_call {
    fc_graph *graph;
    fc_op op;
    fc_dtype dtype;              /* the target of FC_CAST */
    const fc_function *function; /* of FC_USER_FUNCTION */
    const fc_expr *const *operands;
    size_t count;
} fc_call;

/* The general builder, behind all of the above. */
FC_API const fc_expr *fc_broadcasted(const fc_call *call);

FC_END_DECLS

#endif
