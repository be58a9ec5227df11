/* The kernels of complex64 or complex128 that are written with vectors. Their file first defines
 * BITS, the width of a part. */
#ifndef FC_KERNELS_GENERATE_COMPLEX_VECTOR_H
#define FC_KERNELS_GENERATE_COMPLEX_VECTOR_H

#include "kernels/dtypes.h"

#if FC_HAS_VECTOR_FMA
#include "kernels/scalar/complex_elementary.h"
#include "kernels/vector/complex_power.h"
#include "kernels/vector/complex_trigonometry.h"

FC_FOLDED vcomplex load_parts(const item *z) {
    real re[VECTOR_LANES];
    real im[VECTOR_LANES];
    FC_INDEPENDENT for (int i = 0; i < VECTOR_LANES; i++) re[i] = z[i].re, im[i] = z[i].im;
    return (vcomplex){load(re), load(im)};
}

FC_FOLDED void store_parts(item *out, vcomplex z) {
    real re[VECTOR_LANES];
    real im[VECTOR_LANES];
    store(re, z.re);
    store(im, z.im);
    FC_INDEPENDENT for (int i = 0; i < VECTOR_LANES; i++) out[i] = (item){re[i], im[i]};
}

/* Gives the declined lanes to whichever scalar function is not NULL. */
FC_ONE_COPY void store_mended(item *out, complex_attempt fast, const item *x, const item *y,
                              item (*unary)(item), item (*binary)(item, item)) {
    for (int i = 0; i < VECTOR_LANES; i++) {
        if (has_lane(fast.declined, i))
            out[i] = unary ? unary(x[i]) : binary(x[i], y[i]);
        else
            out[i] = (item){fast.value.re[i], fast.value.im[i]};
    }
}

#define COMPLEX_KERNEL(name, arity, call, unary, binary)                                           \
    FC_CHUNK_KERNEL(kernel_##name, arity, VECTOR_LANES, item, item, item, item, {                  \
        complex_attempt fast = call;                                                               \
        if (any(fast.declined))                                                                    \
            store_mended(out, fast, x, y, unary, binary);                                          \
        else                                                                                       \
            store_parts(out, fast.value);                                                          \
    })

/* clang-format off */
#define EACH_UNARY(X) \
    X(FC_EXP, exp)   X(FC_EXP2, exp2)   X(FC_EXPM1, expm1) X(FC_SQRT, sqrt) \
    X(FC_LOG, log)   X(FC_LOG2, log2)   X(FC_LOG10, log10) X(FC_LOG1P, log1p) \
    X(FC_SIN, sin)   X(FC_COS, cos)     X(FC_SINH, sinh)   X(FC_COSH, cosh) \
    X(FC_TAN, tan)   X(FC_TANH, tanh)   X(FC_SINC, sinc)   X(FC_ARCTAN, arctan) \
    X(FC_ARCTANH, arctanh)
/* clang-format on */

#define UNARY_KERNEL(op, name)                                                                     \
    COMPLEX_KERNEL(name, 1, fast_complex_##name(load_parts(x)), scalar_##name, NULL)
EACH_UNARY(UNARY_KERNEL)
COMPLEX_KERNEL(power, 2, fast_complex_power(load_parts(x), load_parts(y)), NULL, scalar_power)

FC_FOLDED void store_angles(real *out, const item *z) {
    vcomplex parts = load_parts(z);
    attempt fast = fast_arctan2(parts.im, parts.re);
    store(out, fast.value);
    for (int i = 0; any(fast.declined) && i < VECTOR_LANES; i++)
        if (has_lane(fast.declined, i)) out[i] = scalar_angle(z[i]);
}

FC_CHUNK_KERNEL(kernel_angle, 1, VECTOR_LANES, real, item, item, item, store_angles(out, x))

/* scalar_multiply, without taking the parts apart. */
#ifdef X86
#if defined(__AVX512F__) && BITS == 32
#define PERMUTE _mm512_permute_ps
#elif defined(__AVX512F__)
#define PERMUTE _mm512_permute_pd
#elif BITS == 32
#define PERMUTE _mm256_permute_ps
#else
#define PERMUTE _mm256_permute_pd
#endif

FC_FOLDED void store_product(item *out, const item *x, const item *y) {
    enum {
        REAL_TWICE = BY_PRECISION(0xa0, 0),
        IMAGINARY_TWICE = BY_PRECISION(0xf5, (1 << VECTOR_LANES) - 1)
    };
    enum { SWAPPED = BY_PRECISION(0xb1, 0x55 & IMAGINARY_TWICE) };
    vreal first = load(&x->re), second = load(&y->re);
    vreal crossed = PERMUTE(first, IMAGINARY_TWICE) * PERMUTE(second, SWAPPED);
    store(&out->re, X86(fmaddsub)(PERMUTE(first, REAL_TWICE), second, crossed));
}

FC_CHUNK_KERNEL(kernel_multiply, 2, VECTOR_LANES / 2, item, item, item, item,
                store_product(out, x, y))
FC_CHUNK_KERNEL(kernel_square, 1, VECTOR_LANES / 2, item, item, item, item,
                store_product(out, x, x))
#endif

static fc_kernel_function *vector_kernel(fc_op op) {
    switch (op) {
#ifdef X86
    case FC_MULTIPLY: return kernel_multiply;
    case FC_SQUARE: return kernel_square;
#endif
#define CHOOSE_KERNEL(op, name)                                                                    \
    case op: return kernel_##name;
        EACH_UNARY(CHOOSE_KERNEL)
    case FC_POWER:
    case FC_FLOAT_POWER: return kernel_power;
    case FC_ANGLE: return kernel_angle;
    default: return NULL;
    }
}
#else
static fc_kernel_function *vector_kernel(fc_op op) { return (void)op, NULL; }
#endif

#endif
