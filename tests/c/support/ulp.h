/* Measures the error of kernels against libm's long double functions. */
#ifndef TESTS_SUPPORT_ULP_H
#define TESTS_SUPPORT_ULP_H

#include "support/kernels.h"

typedef struct worst_error {
    double ulps; /* infinite for a NaN in place of a number, or the reverse */
    number x, y; /* where it was met */
} worst_error;

/* Whether `op` has rounding errors of its own in `dtype`, and a reference to measure them by. */
bool has_reference(fc_op op, fc_dtype dtype);

/* Tries about `samples` arguments from the whole domain. A complex error is normwise. */
worst_error measure_error(fc_op op, fc_dtype dtype, long samples);

/* The same for `power` by one whole number, which is computed as products. */
worst_error measure_whole_power(fc_dtype dtype, int exponent, long samples);

#endif
