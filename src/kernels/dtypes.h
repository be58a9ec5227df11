/* What the file of each dtype in kernels/isa/ exports. Both functions give NULL for "none". */
#ifndef FC_KERNELS_DTYPES_H
#define FC_KERNELS_DTYPES_H

#include "core/dtype.h"
#include "kernels/chunks.h"

typedef struct fc_dtype_kernels {
    fc_kernel_function *(*function)(fc_op op);
    fc_kernel_function *(*cast_to)(fc_dtype to); /* but for float16, see fc_cast_to_half */
} fc_dtype_kernels;

#define FC_KERNELS_OF(dtype) FC_ISA_NAME(FC_JOIN(fc_kernels, dtype))

extern const fc_dtype_kernels FC_KERNELS_OF(boolean), FC_KERNELS_OF(int8), FC_KERNELS_OF(uint8),
    FC_KERNELS_OF(int16), FC_KERNELS_OF(uint16), FC_KERNELS_OF(int32), FC_KERNELS_OF(uint32),
    FC_KERNELS_OF(int64), FC_KERNELS_OF(uint64), FC_KERNELS_OF(float16), FC_KERNELS_OF(float32),
    FC_KERNELS_OF(float64), FC_KERNELS_OF(complex64), FC_KERNELS_OF(complex128);

fc_kernel_function *FC_ISA_NAME(fc_cast_to_half)(fc_dtype from);

/* Kernels written with vectors, which take the place of those made from scalar functions. */
fc_kernel_function *FC_ISA_NAME(fc_vector_float32)(fc_op op);
fc_kernel_function *FC_ISA_NAME(fc_vector_float64)(fc_op op);
fc_kernel_function *FC_ISA_NAME(fc_vector_complex64)(fc_op op);
fc_kernel_function *FC_ISA_NAME(fc_vector_complex128)(fc_op op);

/* The second operand of `ldexp`. */
typedef __typeof__(__builtin_choose_expr(FC_HAS_DTYPE(FC_INT64), (int64_t)0,
                                         (int32_t)0)) fc_exponent;

typedef struct fc_complex64 {
    float re, im;
} fc_complex64;

typedef struct fc_complex128 {
    double re, im;
} fc_complex128;

#endif
