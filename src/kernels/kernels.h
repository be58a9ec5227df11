/* Element-wise kernels, and the set of all vector code for one instruction set. Every file in
 * kernels/isa/ is compiled once per instruction set, and names what it exports with FC_ISA_NAME. */
#ifndef FC_KERNELS_KERNELS_H
#define FC_KERNELS_KERNELS_H

#include "fusecast/functions.h"
#include "kernels/moves.h"
#include "kernels/reducers.h"
#include "kernels/stages.h"

#define FC_JOIN_(a, b) a##_##b
#define FC_JOIN(a, b) FC_JOIN_(a, b)
#define FC_ISA_NAME(name) FC_JOIN(name, FC_ISA)

/* Computes `count` >= 1 contiguous elements, each aligned to its dtype. If bit i of `scalars` is
 * set, operand i is a single value; at least one is not. `out` may be the very same memory as an
 * operand of its item size. Nothing past either end is read. Bool results are 0 or 1. It returns
 * false only for a negative integer exponent. */
typedef bool fc_kernel_function(ptrdiff_t count, void *out, const void *const *in,
                                unsigned scalars);

typedef struct fc_kernel {
    fc_kernel_function *run; /* NULL if there is none */
    uint8_t scalars;         /* the operands that may be single values, in any combination */
    uint16_t cost;           /* time per element, where 1 is a float64 addition in cache */
} fc_kernel;

/* For `function`: `power` of floats whose exponent has no axes. As in NumPy it takes shortcuts,
 * which show: (-inf)**0.5 is NaN by sqrt, and inf by pow. So shapes decide, and never the layout.
 */
#define FC_POWER_BY_NUMBER ((fc_op)127)

enum { FC_LARGEST_WHOLE_POWER = 32 };

/* Whether that kernel computes this power as products, where vectors have fused multiply-add. */
static inline bool fc_is_multiplied_out(int64_t exponent) {
    return exponent >= -FC_LARGEST_WHOLE_POWER && exponent <= FC_LARGEST_WHOLE_POWER &&
           (exponent < -1 || exponent > 2);
}

typedef struct fc_kernel_set {
    /* `dtype` is the one that the function computes in. The condition of `where` is bool and the
     * exponent of `ldexp` is int64, or int32 in a build without it. Where float16 has no kernel,
     * the planner goes through float32. */
    fc_kernel (*function)(fc_op op, fc_dtype dtype);
    fc_kernel (*cast)(fc_dtype from, fc_dtype to);
    /* NULL for what the tree spells in other terms: mean, var, std, and anything on float16. */
    const fc_reducer *(*reducer)(fc_reduction reduction, fc_dtype dtype);
    /* Of float32 or float64. It is NaN only where there is nothing else. Only with routines. */
    const fc_reducer *(*extreme_of_numbers)(fc_dtype dtype, bool largest);
    /* NULL unless `dtype` is float32 or float64. */
    const fc_stage_set *(*stages)(fc_dtype dtype);
    fc_move_function *move;
    const char *math_library;
} fc_kernel_set;

/* The set for this machine. */
const fc_kernel_set *fc_kernels(void);

/* The members of the set, for the instruction set being compiled. */
#ifdef FC_ISA
fc_kernel FC_ISA_NAME(fc_function_kernel)(fc_op op, fc_dtype dtype);
fc_kernel FC_ISA_NAME(fc_cast_kernel)(fc_dtype from, fc_dtype to);
const fc_reducer *FC_ISA_NAME(fc_reducer)(fc_reduction reduction, fc_dtype dtype);
const fc_reducer *FC_ISA_NAME(fc_extreme_of_numbers_reducer)(fc_dtype dtype, bool largest);
const fc_stage_set *FC_ISA_NAME(fc_stages)(fc_dtype dtype);
void FC_ISA_NAME(fc_move)(const fc_move *move);
#endif

#endif
