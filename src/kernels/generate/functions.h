/* Makes the kernel `kernel_sin` from `scalar_sin`, and so on for each row of functions.def whose
 * domain holds the dtype being compiled. Its file first defines
 *
 *   item, part   the C type of an element, and of its real part
 *   KIND         a macro that picks its own of four arguments: bool, integer, float, complex
 *   generates    a function that says which kernels are needed
 */
#ifndef FC_KERNELS_GENERATE_FUNCTIONS_H
#define FC_KERNELS_GENERATE_FUNCTIONS_H

#include "kernels/dtypes.h"

#define YES(...) __VA_ARGS__
#define NO(...)
#define IN_ANY KIND(YES, YES, YES, YES)
#define IN_NUMBER KIND(NO, YES, YES, YES)
#define IN_ORDERED KIND(YES, YES, YES, NO)
#define IN_REAL KIND(NO, YES, YES, NO)
#define IN_BITS KIND(YES, YES, NO, NO)
#define IN_INTEGER KIND(NO, YES, NO, NO)
#define IN_INEXACT KIND(NO, NO, YES, YES)
#define IN_DOUBLE KIND(NO, NO, YES, YES)
#define IN_FLOAT KIND(NO, NO, YES, NO)
#define IN_TRUTH KIND(YES, NO, NO, NO)

#define RESULT_SAME item
#define RESULT_PART part
#define RESULT_BOOL uint8_t
#define RESULT_COUNT uint8_t

#define TYPE_IF(condition, Type) __typeof__(__builtin_choose_expr(condition, (Type){0}, (item){0}))
#define FIRST_TYPE(op) TYPE_IF((op) == FC_WHERE, uint8_t)
#define SECOND_TYPE(op) TYPE_IF((op) == FC_LDEXP, fc_exponent)

#define CALL_1(function) function(x[i])
#define CALL_2(function) function(x[i], y[i])
#define CALL_3(function) function(x[i], y[i], z[i])

/* Trees spell `round` with `rint`, so its kernel is never handed out. */
#define scalar_round(x, decimals) (x)

#define FC_FUNCTION(number, CONSTANT, name, arity, DOMAIN, RESULT, GROUP)                          \
    IN_##DOMAIN(FC_KERNEL(kernel_##name, arity, RESULT_##RESULT, FIRST_TYPE(number),               \
                          SECOND_TYPE(number), item, CALL_##arity(scalar_##name)))
#include "fusecast/functions.def"
#undef FC_FUNCTION

/* Each condition folds to a constant, so a kernel that is not needed is not compiled. */
static fc_kernel_function *generated_function(fc_op op) {
    switch (op) {
#define FC_FUNCTION(number, CONSTANT, name, arity, DOMAIN, RESULT, GROUP)                          \
    IN_##DOMAIN(case number                                                                        \
                : return (FC_CONFIG_GROUPS & FC_GROUP_##GROUP) && (number) != FC_ROUND &&          \
                                 generates(number)                                                 \
                             ? kernel_##name                                                       \
                             : NULL;)
#include "fusecast/functions.def"
#undef FC_FUNCTION
    default: return NULL;
    }
}

#endif
