/* float16 computes in float32. Here are its casts, and the functions that work on its bits. */
#include "kernels/scalar/half.h"
#include "platform/platform.h"

#ifdef __F16C__
#include <immintrin.h>

static inline void widen_chunk(float *out, const half *x, int lanes) {
#ifdef __AVX512F__
    for (int i = 0; i < lanes; i += 16)
        _mm512_storeu_ps(out + i, _mm512_cvtph_ps(_mm256_loadu_si256((const void *)(x + i))));
#else
    for (int i = 0; i < lanes; i += 8)
        _mm256_storeu_ps(out + i, _mm256_cvtph_ps(_mm_loadu_si128((const void *)(x + i))));
#endif
}

static inline void narrow_chunk(half *out, const float *x, int lanes) {
#ifdef __AVX512F__
    for (int i = 0; i < lanes; i += 16)
        _mm256_storeu_si256((void *)(out + i),
                            _mm512_maskz_cvtps_ph(0xffff, _mm512_loadu_ps(x + i), 0));
#else
    for (int i = 0; i < lanes; i += 8)
        _mm_storeu_si128((void *)(out + i), _mm256_cvtps_ph(_mm256_loadu_ps(x + i), 0));
#endif
}

FC_CHUNK_KERNEL(widen, 1, FC_LANES(float, half), float, half, half, half,
                widen_chunk(out, x, LANES))
FC_CHUNK_KERNEL(narrow, 1, FC_LANES(half, float), half, float, float, float,
                narrow_chunk(out, x, LANES))
#else
FC_KERNEL(widen, 1, float, half, half, half, fc_half_to_float(x[i]))
FC_KERNEL(narrow, 1, half, float, float, float, float_to_half(x[i]))
#endif

#define UNARY(name, Out, expression) FC_KERNEL(name, 1, Out, half, half, half, (Out)(expression))
#define BINARY(name, expression) FC_KERNEL(name, 2, half, half, half, half, (half)(expression))

UNARY(kernel_positive, half, x[i])
UNARY(kernel_negative, half, x[i] ^ HALF_SIGN)
UNARY(kernel_absolute, half, x[i] & HALF_MAGNITUDE)
UNARY(kernel_spacing, half, half_spacing(x[i]))
BINARY(kernel_copysign, (x[i] & HALF_MAGNITUDE) | (y[i] & HALF_SIGN))
BINARY(kernel_nextafter, half_nextafter(x[i], y[i]))
FC_KERNEL(kernel_where, 3, half, uint8_t, half, half, (half)(z[i] ^ ((y[i] ^ z[i]) & -(x[i] != 0))))

static fc_kernel_function *half_function(fc_op op) {
    bool miscellany = FC_HAS_GROUP(MISCELLANY);
    switch (op) {
    case FC_POSITIVE: return kernel_positive;
    case FC_NEGATIVE: return kernel_negative;
    case FC_ABSOLUTE: return kernel_absolute;
    case FC_WHERE: return kernel_where;
    case FC_CONJUGATE:
    case FC_REAL: return miscellany ? kernel_positive : NULL;
    case FC_FABS: return miscellany ? kernel_absolute : NULL;
    case FC_COPYSIGN: return miscellany ? kernel_copysign : NULL;
    case FC_NEXTAFTER: return miscellany ? kernel_nextafter : NULL;
    case FC_SPACING: return miscellany ? kernel_spacing : NULL;
    default: return NULL;
    }
}

FC_KERNEL(double_to_odd, 1, float, double, double, double, rounded_to_odd(x[i]))
FC_KERNEL(complex_to_odd, 1, float, fc_complex128, fc_complex128, fc_complex128,
          rounded_to_odd(x[i].re))

/* Integers that float32 would round are far beyond float16, so they too are rounded only once. */
static fc_kernel_function *first_step(fc_dtype from) {
    if (from == FC_FLOAT16) return widen;
    if (FC_HAS_DTYPE(FC_FLOAT64) && from == FC_FLOAT64) return double_to_odd;
    if (FC_HAS_DTYPE(FC_COMPLEX128) && from == FC_COMPLEX128) return complex_to_odd;
    return FC_ISA_NAME(fc_cast_kernel)(from, FC_FLOAT32).run;
}

static bool cast_through_float(ptrdiff_t count, char *out, const char *in, fc_dtype from,
                               fc_dtype to) {
    enum { RUN = FC_CHUNK_BYTES ? 512 : 16 };
    _Alignas(64) float middle[RUN];
    fc_kernel_function *first = first_step(from);
    fc_kernel_function *second = FC_ISA_NAME(fc_cast_kernel)(FC_FLOAT32, to).run;
    if (fc_is_complex(from)) fc_warn(FC_WARNING_COMPLEX_CAST);
    for (; count > 0; count -= RUN) {
        ptrdiff_t run = FC_SMALLER(count, RUN);
        first(run, middle, (const void *[]){in}, 0);
        second(run, out, (const void *[]){middle}, 0);
        in += (size_t)run * fc_item_size(from);
        out += (size_t)run * fc_item_size(to);
    }
    return true;
}

#define EACH_FAR_DTYPE(X)                                                                          \
    X(FC_BOOL)                                                                                     \
    X(FC_INT8)                                                                                     \
    X(FC_UINT8)                                                                                    \
    X(FC_INT16)                                                                                    \
    X(FC_UINT16)                                                                                   \
    X(FC_INT32) X(FC_UINT32) X(FC_INT64) X(FC_UINT64) X(FC_FLOAT64) X(FC_COMPLEX64) X(FC_COMPLEX128)

#define DEFINE_CAST(name, from, to)                                                                \
    static bool name(ptrdiff_t count, void *out, const void *const *in, unsigned scalars) {        \
        return (void)scalars, cast_through_float(count, out, in[0], from, to);                     \
    }
#define DEFINE_CASTS(dtype)                                                                        \
    DEFINE_CAST(cast_to_##dtype, FC_FLOAT16, dtype)                                                \
    DEFINE_CAST(cast_from_##dtype, dtype, FC_FLOAT16)
EACH_FAR_DTYPE(DEFINE_CASTS)

#define CAST_TO(dtype) [dtype] = FC_HAS_DTYPE(dtype) ? cast_to_##dtype : NULL,
#define CAST_FROM(dtype) [dtype] = FC_HAS_DTYPE(dtype) ? cast_from_##dtype : NULL,

static fc_kernel_function *cast_from_half(fc_dtype to) {
    static fc_kernel_function *const casts[] = {
        [FC_FLOAT16] = kernel_positive, [FC_FLOAT32] = widen, EACH_FAR_DTYPE(CAST_TO)};
    return casts[to];
}

fc_kernel_function *FC_ISA_NAME(fc_cast_to_half)(fc_dtype from) {
    static fc_kernel_function *const casts[] = {
        [FC_FLOAT16] = kernel_positive, [FC_FLOAT32] = narrow, EACH_FAR_DTYPE(CAST_FROM)};
    return casts[from];
}

const fc_dtype_kernels FC_KERNELS_OF(float16) = {half_function, cast_from_half};
