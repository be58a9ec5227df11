/* The kernels of float32 or float64. Their file first defines BITS. */
#ifndef FC_KERNELS_GENERATE_REAL_H
#define FC_KERNELS_GENERATE_REAL_H

#include "kernels/scalar/elementary.h"
#include "kernels/scalar/real.h"

#define KIND(boolean, integer, real, complex) real

FC_FOLDED bool generates(fc_op op) { return op != FC_FLOAT_POWER || BITS == 64; }
FC_FOLDED bool generates_cast(fc_dtype to) { return FC_HAS_DTYPE(to); }

#include "kernels/generate/casts.h"
#include "kernels/generate/functions.h"

static fc_kernel_function *vector_function(fc_op op) {
    if (!FC_HAS_VECTORS) return NULL;
    return BY_PRECISION(FC_ISA_NAME(fc_vector_float32), FC_ISA_NAME(fc_vector_float64))(op);
}

FC_KERNEL(kernel_one, 1, real, real, real, real, 1)

static bool power_by_number(ptrdiff_t count, void *out, const void *const *in, unsigned scalars) {
    real exponent = *(const real *)in[1];
    if (exponent == 2) return kernel_square(count, out, in, 0);
    if (exponent == (real)0.5) return kernel_sqrt(count, out, in, 0);
    if (exponent == -1) return kernel_reciprocal(count, out, in, 0);
    if (exponent == 1) return kernel_positive(count, out, in, 0);
    if (exponent == 0) return kernel_one(count, out, in, 0);
    bool is_whole = FC_HAS_VECTOR_FMA && MATH(fabs, exponent) <= FC_LARGEST_WHOLE_POWER &&
                    exponent == (real)(int)exponent;
    fc_kernel_function *vector = vector_function(is_whole ? FC_POWER_BY_NUMBER : FC_POWER);
    return (vector ? vector : kernel_power)(count, out, in, scalars);
}

static fc_kernel_function *real_function(fc_op op) {
    if (FC_HAS_GROUP(OPERATORS) && op == FC_POWER_BY_NUMBER) return power_by_number;
    fc_kernel_function *plain = generated_function(op);
    fc_kernel_function *vector = plain ? vector_function(op) : NULL;
    return vector ? vector : plain;
}

#endif
