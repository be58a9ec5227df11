/* The maths functions on vectors from SLEEF, or lane by lane from libm in a build without it. */
#ifndef FC_KERNELS_VECTOR_LIBRARY_H
#define FC_KERNELS_VECTOR_LIBRARY_H

#include "kernels/scalar/elementary.h"
#include "kernels/vector/vector.h"

/* Replaces the lanes of `result` that are `wrong` by what a scalar function gives. */
__attribute__((noinline, unused)) static vreal redo_unary(vreal result, vmask wrong,
                                                          real (*scalar)(real), vreal x) {
    for (int i = 0; i < VECTOR_LANES; i++)
        if (has_lane(wrong, i)) result[i] = scalar(x[i]);
    return result;
}

__attribute__((noinline, unused)) static vreal
redo_binary(vreal result, vmask wrong, real (*scalar)(real, real), vreal x, vreal y) {
    for (int i = 0; i < VECTOR_LANES; i++)
        if (has_lane(wrong, i)) result[i] = scalar(x[i], y[i]);
    return result;
}

#if FC_HAVE_SLEEF
#include <sleef.h>

/* The deterministic variants: in the others, one lane's value can change its neighbours' bits. */
#if defined(__AVX512F__)
#define SLEEF(name, ulp)                                                                           \
    BY_PRECISION(Sleef_finz_##name##f16_##ulp##avx512f, Sleef_finz_##name##d8_##ulp##avx512f)
#elif defined(__AVX2__)
#define SLEEF(name, ulp)                                                                           \
    BY_PRECISION(Sleef_finz_##name##f8_##ulp##avx2, Sleef_finz_##name##d4_##ulp##avx2)
#elif defined(__SSE2__)
#define SLEEF(name, ulp)                                                                           \
    BY_PRECISION(Sleef_cinz_##name##f4_##ulp##sse2, Sleef_cinz_##name##d2_##ulp##sse2)
#else
#define SLEEF(name, ulp)                                                                           \
    BY_PRECISION(Sleef_finz_##name##f4_##ulp##advsimd, Sleef_finz_##name##d2_##ulp##advsimd)
#endif
#define UNLESS_SLEEF_FAILS(wrong) (wrong)
#else
#define SLEEF(name, ulp) FIRST_OPERAND
#define FIRST_OPERAND(...) splat(0)
#define UNLESS_SLEEF_FAILS(wrong) ALL_LANES
#endif

/* Defines library_<name>. `wrong` marks the lanes where SLEEF's `result` cannot be trusted. */
#define LIBRARY_1(name, sleef_name, ulp, wrong)                                                    \
    static inline vreal library_##name(vreal x) {                                                  \
        vreal result = SLEEF(sleef_name, ulp)(x);                                                  \
        vmask redo = UNLESS_SLEEF_FAILS(wrong);                                                    \
        return any(redo) ? redo_unary(result, redo, scalar_##name, x) : result;                    \
    }
#define LIBRARY_2(name, sleef_name, ulp, wrong)                                                    \
    static inline vreal library_##name(vreal x, vreal y) {                                         \
        vreal result = SLEEF(sleef_name, ulp)(x, y);                                               \
        vmask redo = UNLESS_SLEEF_FAILS(wrong);                                                    \
        return any(redo) ? redo_binary(result, redo, scalar_##name, x, y) : result;                \
    }

static inline vmask beyond(vreal x, real limit) { return less(splat(limit), magnitude(x)); }

static inline vmask between(vreal x, real low, real high) {
    return less(splat(low), x) & less(x, splat(high));
}

static inline vmask is_tiny(vreal x) {
    return between(magnitude(x), 0, SMALLEST_NORMAL * BY_PRECISION(0x1p26F, 0x1p55));
}

#define NEAR_OVERFLOW(x) between(x, BY_PRECISION(88, 709), BY_PRECISION(90, 711))
#define SQUARE_OVERFLOWS(x) beyond(x, BY_PRECISION(1e19F, 1e154))

LIBRARY_1(exp, exp, u10, NEAR_OVERFLOW(x))
LIBRARY_1(exp2, exp2, u10, NO_LANES)
LIBRARY_1(expm1, expm1, u10, NEAR_OVERFLOW(x))
LIBRARY_1(log, log, u10, NO_LANES)
LIBRARY_1(log2, log2, u10, NO_LANES)
LIBRARY_1(log10, log10, u10, NO_LANES)
LIBRARY_1(log1p, log1p, u10, beyond(x, BY_PRECISION(1e37F, 1e306)) | is_tiny(x))
LIBRARY_1(cbrt, cbrt, u10, NO_LANES)
LIBRARY_1(sin, sin, u10, NO_LANES)
LIBRARY_1(cos, cos, u10, NO_LANES)
LIBRARY_1(tan, tan, u10, is_tiny(x))
LIBRARY_1(arcsin, asin, u10, NO_LANES)
LIBRARY_1(arccos, acos, u10, NO_LANES)
LIBRARY_1(arctan, atan, u10, NO_LANES)
LIBRARY_1(sinh, sinh, u10, NEAR_OVERFLOW(magnitude(x)))
LIBRARY_1(cosh, cosh, u10, NEAR_OVERFLOW(magnitude(x)))
LIBRARY_1(tanh, tanh, u10, is_tiny(x))
LIBRARY_1(arcsinh, asinh, u10, SQUARE_OVERFLOWS(x) | is_tiny(x))
LIBRARY_1(arccosh, acosh, u10, SQUARE_OVERFLOWS(x))
LIBRARY_1(arctanh, atanh, u10, is_tiny(x))
LIBRARY_1(erf, erf, u10, is_tiny(x))
LIBRARY_1(erfc, erfc, u15, NO_LANES)
LIBRARY_1(gamma, tgamma, u10, is_tiny(x) | beyond(x, BY_PRECISION(30, 165)))
LIBRARY_1(gammaln, lgamma, u10, less(x, splat(0)) | is_tiny(x) | SQUARE_OVERFLOWS(x))
LIBRARY_2(power, pow, u10, beyond(result, LARGEST / 2) | beyond(y, BY_PRECISION(1e30F, 1e290)))
LIBRARY_2(arctan2, atan2, u10,
          is_tiny(x) | is_tiny(y) | is_tiny(result) | SQUARE_OVERFLOWS(x) | SQUARE_OVERFLOWS(y))
LIBRARY_2(hypot, hypot, u05, is_tiny(x) | is_tiny(y) | SQUARE_OVERFLOWS(x) | SQUARE_OVERFLOWS(y))

#endif
