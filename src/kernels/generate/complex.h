/* The kernels of complex64 or complex128. Their file first defines BITS, the width of a part. */
#ifndef FC_KERNELS_GENERATE_COMPLEX_H
#define FC_KERNELS_GENERATE_COMPLEX_H

#include "kernels/scalar/complex_elementary.h"

#define KIND(boolean, integer, real, complex_number) complex_number

FC_FOLDED bool generates(fc_op op) { return op != FC_FLOAT_POWER || BITS == 64; }
FC_FOLDED bool generates_cast(fc_dtype to) { return FC_HAS_DTYPE(to); }

#include "kernels/generate/casts.h"
#include "kernels/generate/functions.h"

static fc_kernel_function *complex_function(fc_op op) {
    fc_kernel_function *plain = generated_function(op);
    if (!FC_HAS_VECTOR_FMA || !plain) return plain;
    fc_kernel_function *vector =
        BY_PRECISION(FC_ISA_NAME(fc_vector_complex64), FC_ISA_NAME(fc_vector_complex128))(op);
    return vector ? vector : plain;
}

#endif
