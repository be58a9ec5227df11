/* Makes the casts from the dtype being compiled to every other but float16. Its file first defines
 * `item`, `part`, KIND, `scalar_real`, `scalar_imag`, `is_true`, the macro TO_INTEGER(Type, x,
 * least, greatest), and a function `generates_cast` that says which are needed. */
#ifndef FC_KERNELS_GENERATE_CASTS_H
#define FC_KERNELS_GENERATE_CASTS_H

#include "kernels/dtypes.h"
#include "platform/platform.h"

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

/* Like NumPy, it lets pass a float that fits 32 bits, and then one that fits the wider dtype. */
FC_FOLDED void warn_of_invalid(ptrdiff_t count, const item *x, fc_dtype to) {
#if KIND(0, 0, 1, 1)
    if (!fc_is_integer(to)) return;
    part limit = to < FC_UINT32    ? 0x1p31F
                 : to == FC_UINT32 ? 0x1p32F
                 : to == FC_INT64  ? 0x1p63F
                                   : 0x1p64F;
    __typeof__(bits_of(limit)) invalid = 0;
    for (ptrdiff_t i = 0; i < count; i++)
        invalid |= ((scalar_real(x[i]) >= -limit) & (scalar_real(x[i]) < limit)) ? 0 : ~0U;
    if (invalid) fc_warn(FC_WARNING_INVALID_CAST);
#else
    (void)count, (void)x, (void)to;
#endif
}

#define DEFINE_CAST(dtype, Type, value)                                                            \
    FC_KERNEL(convert_to_##dtype, 1, Type, item, item, item, value)                                \
    static bool cast_to_##dtype(ptrdiff_t count, void *out, const void *const *in,                 \
                                unsigned scalars) {                                                \
        if (KIND(0, 0, 0, 1) && (dtype) != FC_BOOL && !fc_is_complex(dtype))                       \
            fc_warn(FC_WARNING_COMPLEX_CAST);                                                      \
        warn_of_invalid(count, in[0], dtype);                                                      \
        return convert_to_##dtype(count, out, in, scalars);                                        \
    }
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
