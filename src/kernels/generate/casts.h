/* Makes the casts from the dtype being compiled to every other but float16. Its file first defines
 * `item`, `scalar_real`, `scalar_imag`, `is_true`, the macro TO_INTEGER(Type, x, least, greatest),
 * and a function `generates_cast` that says which are needed. */
#ifndef FC_KERNELS_GENERATE_CASTS_H
#define FC_KERNELS_GENERATE_CASTS_H

#include "kernels/dtypes.h"

#define AS_BOOL is_true(x[i])
#define AS_SIGNED(Type, bits) TO_INTEGER(Type, scalar_real(x[i]), INT##bits##_MIN, INT##bits##_MAX)
#define AS_UNSIGNED(Type, bits) TO_INTEGER(Type, scalar_real(x[i]), 0, UINT##bits##_MAX)
#define AS_FLOAT(Type) (Type) scalar_real(x[i])
#define AS_COMPLEX(Type, Part) ((Type){(Part)scalar_real(x[i]), (Part)scalar_imag(x[i])})

#define EACH_CAST(CAST)                                                                            \
    CAST(FC_BOOL, uint8_t, AS_BOOL)                                                                \
    CAST(FC_INT8, int8_t, AS_SIGNED(int8_t, 8))                                                    \
    CAST(FC_UINT8, uint8_t, AS_UNSIGNED(uint8_t, 8))                                               \
    CAST(FC_INT16, int16_t, AS_SIGNED(int16_t, 16))                                                \
    CAST(FC_UINT16, uint16_t, AS_UNSIGNED(uint16_t, 16))                                           \
    CAST(FC_INT32, int32_t, AS_SIGNED(int32_t, 32))                                                \
    CAST(FC_UINT32, uint32_t, AS_UNSIGNED(uint32_t, 32))                                           \
    CAST(FC_INT64, int64_t, AS_SIGNED(int64_t, 64))                                                \
    CAST(FC_UINT64, uint64_t, AS_UNSIGNED(uint64_t, 64))                                           \
    CAST(FC_FLOAT32, float, AS_FLOAT(float))                                                       \
    CAST(FC_FLOAT64, double, AS_FLOAT(double))                                                     \
    CAST(FC_COMPLEX64, fc_complex64, AS_COMPLEX(fc_complex64, float))                              \
    CAST(FC_COMPLEX128, fc_complex128, AS_COMPLEX(fc_complex128, double))

#define DEFINE_CAST(dtype, Type, value) FC_KERNEL(cast_to_##dtype, 1, Type, item, item, item, value)
EACH_CAST(DEFINE_CAST)

static fc_kernel_function *generated_cast(fc_dtype to) {
    switch (to) {
#define CHOOSE_CAST(dtype, Type, value)                                                            \
    case dtype: return generates_cast(dtype) ? cast_to_##dtype : NULL;
        EACH_CAST(CHOOSE_CAST)
    default: return NULL;
    }
}

#endif
