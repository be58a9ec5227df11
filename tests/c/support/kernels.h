/* Calling kernels directly, on values of any dtype. */
#ifndef TESTS_SUPPORT_KERNELS_H
#define TESTS_SUPPORT_KERNELS_H

#include "core/dtype.h"
#include "kernels/kernels.h"

/* Holds any element exactly, where long double has 64 digits or more. */
typedef struct number {
    long double re, im;
} number;

/* `value` must be in range for an integer dtype. */
void put_number(void *items, ptrdiff_t index, fc_dtype dtype, number value);
number get_number(const void *items, ptrdiff_t index, fc_dtype dtype);

/* The dtypes of a kernel that computes in `dtype`. */
fc_dtype kernel_operand_dtype(fc_op op, fc_dtype dtype, int operand);
fc_dtype kernel_result_dtype(fc_op op, fc_dtype dtype);

/* Runs a kernel on one element. The first ignores operands past the function's arity. */
number apply_kernel(fc_op op, fc_dtype dtype, number x, number y, number z);
number apply_cast(fc_dtype from, fc_dtype to, number x);

/* Equal with the same sign, or both NaN. */
bool is_same_part(long double x, long double y);

#endif
